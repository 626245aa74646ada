"""Bytes to and from the instrument at a VISA address."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Protocol

from instruments.roles import InstrumentError, Unsupported
from instruments.transports.transport import Received, SerialFormat, Transport

_ADDRESS_FORMS = "TCPIP0::192.0.2.7::5025::SOCKET, USB0::0x2A8D::0x0396::CN1::INSTR or ASRL3::INSTR"
_WHOLE_MESSAGE = 1 << 18
#: pyvisa-py's words for a time-out. On Windows it does not notice a refusal, and says this too.
_NO_CONNECTION = "could not connect: -1073807339"


class Port(Protocol):
    def write(self, data: bytes) -> None: ...

    def read(self, count: int, until: bytes = b"") -> bytes:
        """At most `count` bytes, stopping early after the byte `until`.

        It gives none, once, where the instrument marked the end of its message.
        """

    def close(self) -> None: ...


def take(unread: bytearray, count: int, until: bytes) -> bytes:
    """Remove from `unread` what `Port.read` returns."""
    if until and (end := unread.find(until, 0, count)) >= 0:
        count = end + 1
    data = bytes(unread[:count])
    del unread[:count]
    return data


def _open(address: str, visa: str, timeout_s: float, serial: SerialFormat) -> Transport:
    # These are slow to load, and not needed to read a bench file.
    from pyvisa.rname import parse_resource_name

    from instruments.transports import hislip, usbtmc, vxi11
    from instruments.transports.visa import VisaResource

    try:
        name: Any = parse_resource_name(address)
    except (ValueError, IndexError):
        raise Unsupported(
            f"{address!r} is not a VISA address. Write it like {_ADDRESS_FORMS}."
        ) from None
    built_in = visa == "@py" and name.resource_class == "INSTR"
    if built_in and name.interface_type == "TCPIP":
        kind = hislip.Hislip if name.lan_device_name.lower().startswith("hislip") else vxi11.Vxi11
        return kind(name.host_address, name.lan_device_name, timeout_s)
    if built_in and name.interface_type == "USB":
        ids = int(name.manufacturer_id, 0), int(name.model_code, 0)
        return usbtmc.Usbtmc(*ids, name.serial_number, timeout_s)
    return VisaResource(name, visa, timeout_s, serial)


class VisaPort:
    """Every failure is an `InstrumentError` that names the address."""

    def __init__(self, address: str, visa: str, timeout_s: float, serial: SerialFormat) -> None:
        self._address, self._timeout_s = address, timeout_s
        self._unread = bytearray()
        self._message_ends = False
        with self._explained("could not be opened"):
            self._transport = _open(address, visa, timeout_s, serial)

    def write(self, data: bytes) -> None:
        self._message_ends &= bool(self._unread)
        with self._explained("did not take a command"):
            self._transport.send(data)

    def read(self, count: int, until: bytes = b"") -> bytes:
        if not self._unread and not self._message_ends:
            if not self._transport.has_messages:
                data, ends = self._receive(count, until)
                self._message_ends = ends and bool(data)
                return data
            # Some firmware mishandles short reads, so messages are taken whole.
            data, self._message_ends = self._receive(_WHOLE_MESSAGE, b"")
            self._unread += data
        self._message_ends &= bool(self._unread)
        return take(self._unread, count, until)

    def close(self) -> None:
        with suppress(Exception):
            self._transport.close()

    def _receive(self, count: int, until: bytes) -> Received:
        deadline = time.monotonic() + self._timeout_s
        with self._explained("could not be read"):
            while not any(received := self._transport.receive(count, until)):
                if time.monotonic() > deadline:
                    raise TimeoutError
            return received

    @contextmanager
    def _explained(self, otherwise: str) -> Iterator[None]:
        try:
            yield
        except InstrumentError:
            raise
        except Exception as error:  # the back ends raise every kind, down to a bare Exception
            cause = self._cause(error, otherwise)
            raise InstrumentError(f"The instrument at {self._address} {cause}") from error

    def _cause(self, error: BaseException, otherwise: str) -> str:
        if error.__context__ and isinstance(error.__context__.__cause__, OSError):
            error = error.__context__.__cause__  # pyvisa-py hides why VICP could not connect
        if isinstance(error, ConnectionRefusedError):
            return "refused the connection. Check the address, the port and its remote settings."
        if str(error) == _NO_CONNECTION:
            return (
                f"refused the connection, or did not answer within {self._timeout_s:g} s."
                " Check the address, the port, the cable and its remote settings."
            )
        if isinstance(error, EOFError | ConnectionError):
            return (
                "closed the connection. Check its power and its address, and that no other"
                " program is using it."
            )
        if isinstance(error, TimeoutError) or "VI_ERROR_TMO" in str(error):
            return (
                f"did not answer within {self._timeout_s:g} s. "
                "Check its power, cable and address, and that no other program is using it."
            )
        if isinstance(error, socket.gaierror):
            return "has a name that this computer does not know. Give its IP address."
        reason = " ".join(str(error).split())
        if self._address.upper().startswith("ASRL"):
            return (
                f"{otherwise} ({reason}). Close any other program that uses the port."
                " `creepage devices` lists the ports of this computer."
            )
        return f"{otherwise} ({reason}). Check the address, the cable and the power."
