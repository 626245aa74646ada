"""A Binder MB2 or MB1 controller: Modbus, with the low word of each float first.

A command is a request's unit, function and data, written in hexadecimal.
"""

import struct
from collections.abc import Iterator
from typing import Literal

from instruments.simulated.chambers.cabinet import Cabinet
from instruments.simulated.framing import Lines
from instruments.simulated.rig import Rig

_NO_FUNCTION, _NO_ADDRESS, _OUT_OF_RANGE, _DENIED = 1, 2, 3, 5
#: Where each reads temperature, humidity and their set points.
_READINGS = {"MB2": (0x1004, 0x100A, 0x10B2, 0x10B4), "MB1": (0x11A9, 0x11CD, 0x1077, 0x1079)}
#: The temperature set point of manual mode. Humidity's follows it.
_MANUAL = {"MB2": 0x114C, "MB1": 0x1581}
_STATE = {"MB2": (0x1292, 0x1158), "MB1": (0x1A22,)}
_MB1_BASIC = 0x156F
#: A real one has no identity, but simulated data must be marked.
_MARK = 0xFF00


def _crc(data: bytes) -> bytes:
    remainder = 0xFFFF
    for bit in (byte >> place & 1 for byte in data for place in range(8)):
        remainder = remainder >> 1 ^ (0xA001 if remainder & 1 != bit else 0)
    return remainder.to_bytes(2, "little")


def _swap_words(data: bytes) -> bytes:
    return data[2:] + data[:2]


class RtuFrames(Lines):
    def commands(self) -> Iterator[bytes]:
        while request := self.take(6):
            if request[1] == 16:
                request += (count := self.take(1)) + self.take(int.from_bytes(count))
            if self.take(2) == _crc(request):
                yield request.hex().encode()


class TcpFrames(Lines):
    _transaction = b""

    def commands(self) -> Iterator[bytes]:
        while header := self.take(6):
            self._transaction = header[:4]
            yield self.take(header[5]).hex().encode()

    def send(self, reply: bytes, *, whole: bool = True) -> None:
        """The header takes the place of the checksum."""
        length = len(reply) - 2 if whole else len(reply) + 1
        super().send(self._transaction + length.to_bytes(2) + reply[:length])


class _Refusal(Exception):
    pass


class BinderSimulator(Cabinet):
    framing = RtuFrames

    def __init__(self, rig: Rig, *, model: Literal["MB1", "MB2"] = "MB2", unit: int = 1) -> None:
        super().__init__(rig)
        self.model, self.unit = model, unit
        #: Remote changes are locked on the panel.
        self.protected = False
        #: The MB2's operation lines other than humidity off and idle.
        self.other_lines = 0

    def handle(self, command: str) -> bytes | None:
        request = bytes.fromhex(command)
        if len(request) < 6 or request[0] != self.unit:
            return None
        try:
            reply = request[:2] + self._perform(request)
        except _Refusal as refusal:
            reply = bytes([self.unit, request[1] | 128, *refusal.args])
        return reply + _crc(reply)

    def _perform(self, request: bytes) -> bytes:
        function, address, number = struct.unpack_from(">xBHH", request)
        if function in (3, 4):
            words = self._words()
            wanted = range(address, address + number)
            if not all(each in words for each in wanted):
                raise _Refusal(_NO_ADDRESS)
            return bytes([2 * number]) + b"".join(words[each] for each in wanted)
        if function not in (6, 16):
            raise _Refusal(_NO_FUNCTION)
        if self.protected:
            raise _Refusal(_DENIED)
        data = request[4:6] if function == 6 else request[7:]
        if address == _STATE[self.model][-1] and len(data) == 2:
            self._switch(int.from_bytes(data))
        elif len(data) % 4:
            raise _Refusal(_NO_ADDRESS)
        for start in range(0, len(data) - 3, 4):
            self._set(address + start // 2, *struct.unpack(">f", _swap_words(data[start:][:4])))
        return request[2:6]

    def _words(self) -> dict[int, bytes]:
        air, manual = self.air, _MANUAL[self.model]
        values = air.temperature_c, air.humidity_pct, *(air.target_c, air.target_pct) * 2
        if self.model == "MB2":
            state = self.other_lines + (not air.humidity_on) + 2 * (not air.running)
        else:
            state = 0x0400 if self.program else 0x0800 * air.running
        words = dict.fromkeys(_STATE[self.model], state.to_bytes(2))
        for address, value in zip(
            (*_READINGS[self.model], manual, manual + 2), values, strict=True
        ):
            packed = struct.pack(">f", value)
            words |= {address: packed[2:], address + 1: packed[:2]}
        return words | {_MARK + at: bytes([0, letter]) for at, letter in enumerate(b"SIMULATED")}

    def _set(self, address: int, value: float) -> None:
        try:
            if address == _MANUAL[self.model]:
                self.air.set(target_c=self.target_c(str(value)))
            elif address == _MANUAL[self.model] + 2:
                self.air.set(target_pct=self.target_pct(str(value)))
            elif self.model != "MB1" or address not in (_MB1_BASIC, _MB1_BASIC + 2):
                raise _Refusal(_NO_ADDRESS)
        except ValueError:
            raise _Refusal(_OUT_OF_RANGE) from None

    def _switch(self, state: int) -> None:
        if self.model == "MB2":
            self.other_lines = state // 4 * 4
        self.air.set(humidity_on=self.model == "MB1" or state % 2 == 0)
        if state & 0x0800 if self.model == "MB1" else not state & 2:
            self.run()
        else:
            self.stop()
