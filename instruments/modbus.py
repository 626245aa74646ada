"""pymodbus's client over a `Link`, which gives it our addresses, timeouts and transcripts."""

from pymodbus import ModbusException, ModbusPdu
from pymodbus.client.mixin import ModbusClientMixin
from pymodbus.framer import FramerRTU, FramerSocket
from pymodbus.pdu import PDUexception

from instruments.clock import Clock
from instruments.driver import wait_until
from instruments.link import Link
from instruments.roles import InstrumentError

_READ, _EXCEPTION = 3, 0x80
#: Silence parts RTU frames, and a device needs a moment to turn its line round.
_GAP_S = 0.02


class Refused(InstrumentError):
    """The device answered with a Modbus exception."""

    def __init__(self, register: int, code: int) -> None:
        super().__init__(f"Register 0x{register:04X} was refused with Modbus exception {code}.")
        self.register, self.code = register, code


class Modbus(ModbusClientMixin[ModbusPdu]):
    def __init__(self, link: Link, clock: Clock, *, rtu: bool) -> None:
        self._link, self._clock, self._rtu = link, clock, rtu
        self._framer = (FramerRTU if rtu else FramerSocket)(False, None)
        self._transaction = 0

    def execute(self, no_response_expected: bool, request: ModbusPdu) -> ModbusPdu:
        """A reply that does not fit `request` is an error."""
        if self._rtu:
            wait_until(self._clock, self._clock.monotonic() + _GAP_S)
        self._transaction = self._framer.next_transaction_id(self._transaction)
        request.transaction_id = self._transaction
        meaning = f"Modbus function {request.function_code} at 0x{request.address:04X}"
        self._link.write_bytes(self._framer.buildFrame(request), meaning)
        frame = self._read_rtu() if self._rtu else self._read_tcp()
        try:
            reply = self._framer.handleFrame(frame, request.dev_id, self._transaction)[1]
        except ModbusException:
            reply = None
        # The framer skips noise to find a frame. Here noise means that replies are out of step.
        if reply is None or self._framer.buildFrame(reply) != frame:
            raise self._link.garbled(frame.hex(" "))
        if isinstance(reply, PDUexception):
            raise Refused(request.address, reply.exception_code)
        if not _answers(reply, request):
            raise self._link.garbled(frame.hex(" "))
        return reply

    def _read_rtu(self) -> bytes:
        _, function, count = head = self._link.read_bytes(3)
        rest = 2 if function & _EXCEPTION else count + 2 if function == _READ else 5
        return head + self._link.read_bytes(rest)

    def _read_tcp(self) -> bytes:
        head = self._link.read_bytes(6)
        return head + self._link.read_bytes(0 if any(head[2:5]) else head[5])


def _answers(reply: ModbusPdu, request: ModbusPdu) -> bool:
    if reply.function_code != request.function_code:
        return False
    if request.function_code == _READ:
        return len(reply.registers) == request.count
    return reply.address == request.address
