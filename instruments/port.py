"""Bytes to and from an instrument, through pyvisa."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, Protocol

from instruments.roles import InstrumentError, Unsupported

_ADDRESS_FORMS = "TCPIP0::192.0.2.7::5025::SOCKET, USB0::0x2A8D::0x0396::CN1::INSTR or ASRL3::INSTR"


class SerialFormat(NamedTuple):
    baud: int
    data_bits: int
    parity: str
    stop_bits: int


class Port(Protocol):
    def write(self, data: bytes) -> None: ...

    def read(self, count: int, until: bytes = b"") -> bytes:
        """At most `count` bytes, stopping early after the byte `until`."""

    def close(self) -> None: ...


def take(unread: bytearray, count: int, until: bytes) -> bytes:
    """Remove from `unread` what `Port.read` returns."""
    if until and (end := unread.find(until, 0, count)) >= 0:
        count = end + 1
    data = bytes(unread[:count])
    del unread[:count]
    return data


class _WatchedSocket(socket.socket):
    """Adds a deadline. pyvisa-py and pyvicp hang on a closed or a very slow connection."""

    deadline = float("inf")

    def recv(self, *arguments: Any) -> bytes:
        data = super().recv(*arguments)
        self._check(len(data))
        return data

    def recv_into(self, *arguments: Any, **options: Any) -> int:
        count = super().recv_into(*arguments, **options)
        self._check(count)
        return count

    def _check(self, received: int) -> None:
        if not received:
            raise EOFError
        if time.monotonic() > self.deadline:
            raise TimeoutError


class VisaPort:
    """Every failure is an `InstrumentError` that names the address."""

    def __init__(self, address: str, visa: str, timeout_s: float, serial: SerialFormat) -> None:
        import pyvisa  # Slow to load, and not needed to read a bench file.

        self._constants = pyvisa.constants
        self._address, self._timeout_s = address, timeout_s
        self._until: bytes | None = None
        self._socket: _WatchedSocket | None = None
        try:
            name = pyvisa.rname.parse_resource_name(address)
        except (ValueError, IndexError):
            raise Unsupported(
                f"{address!r} is not a VISA address. Write it like {_ADDRESS_FORMS}."
            ) from None
        try:
            manager = pyvisa.ResourceManager(visa)
        except (OSError, ValueError) as error:
            raise Unsupported(
                f"The VISA library {visa!r} could not be loaded. Install it, "
                'or choose "@py", which is built in.'
            ) from error
        kind = name.interface_type
        self._serial = kind == "ASRL"
        # These links mark the end of each message, and some firmware mishandles short reads.
        self._whole_messages = kind in ("USB", "TCPIP", "VICP") and name.resource_class == "INSTR"
        self._unread = bytearray()
        # One read must fit in the timeout on the slowest link of its kind.
        self._most = {"ASRL": 1 << 9, "TCPIP": 1 << 18, "VICP": 1 << 18}.get(kind, 1 << 16)
        with self._explained("could not be opened"):
            milliseconds = round(timeout_s * 1000)
            self._resource: Any = manager.open_resource(address, open_timeout=milliseconds)
            try:
                self._resource.timeout = milliseconds
                if self._serial:
                    self._set_serial(*serial)
                self._tune_socket()
            except BaseException:
                self.close()
                raise

    def write(self, data: bytes) -> None:
        with self._explained("did not take a command"):
            self._resource.write_raw(data)

    def read(self, count: int, until: bytes = b"") -> bytes:
        if not self._whole_messages:
            return self._receive(min(count, self._most), until)
        if not self._unread:
            self._unread += self._receive(self._most, b"")
        return take(self._unread, count, until)

    def close(self) -> None:
        with suppress(Exception):
            self._resource.close()

    def _receive(self, count: int, until: bytes) -> bytes:
        with self._explained("could not be read"):
            if until != self._until:
                self._stop_reads_at(until)
            if self._socket:
                self._socket.deadline = time.monotonic() + self._timeout_s
            return self._resource.read_bytes(count, count, break_on_termchar=True)

    def _set_serial(self, baud: int, data_bits: int, parity: str, stop_bits: int) -> None:
        self._resource.baud_rate = baud
        self._resource.data_bits = data_bits
        self._resource.parity = self._constants.Parity[parity]
        self._resource.stop_bits = self._constants.StopBits(10 * stop_bits)

    def _stop_reads_at(self, until: bytes) -> None:
        self._resource.read_termination = until.decode("latin-1") or None
        if self._serial:
            ends = self._constants.SerialTermination
            self._resource.end_input = ends.termination_char if until else ends.none
        self._until = until

    def _tune_socket(self) -> None:
        """Fix pyvisa-py's own socket, for which it has no working attributes."""
        session: Any = getattr(self._resource.visalib, "sessions", {}).get(self._resource.session)
        interface = getattr(session, "interface", None)
        if isinstance(interface, socket.socket):
            session.max_recv_size = self._most  # otherwise 4096 bytes a call
            session.interface = self._watch(interface)
        elif interface is not None and self._address.upper().startswith("VICP"):
            interface._socket = self._watch(interface._socket)

    def _watch(self, plain: socket.socket) -> _WatchedSocket:
        self._socket = _WatchedSocket(plain.family, plain.type, plain.proto, plain.detach())
        self._socket.settimeout(self._timeout_s)
        # Nagle's algorithm holds a query back for 40 ms when it follows a command.
        with suppress(OSError):  # macOS refuses this on a connection that was itself refused
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self._socket

    @contextmanager
    def _explained(self, otherwise: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the back ends raise every kind, down to a bare Exception
            cause = self._cause(error, otherwise)
            raise InstrumentError(f"The instrument at {self._address} {cause}") from error

    def _cause(self, error: BaseException, otherwise: str) -> str:
        if error.__context__ and isinstance(error.__context__.__cause__, OSError):
            error = error.__context__.__cause__  # pyvisa-py hides why VICP could not connect
        if isinstance(error, ConnectionRefusedError):
            return "refused the connection. Check the address, the port and its remote settings."
        if isinstance(error, EOFError | ConnectionError):
            return "closed the connection. Check its power, and that no other program is using it."
        if isinstance(error, TimeoutError) or "VI_ERROR_TMO" in str(error):
            return (
                f"did not answer within {self._timeout_s:g} s. "
                "Check its power and cable, and that no other program is using it."
            )
        reason = " ".join(str(error).split())
        return f"{otherwise} ({reason}). Check the address, the cable and the power."
