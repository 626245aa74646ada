"""A resource of a VISA library: sockets, VICP and serial ports, and all that a vendor's offers."""

import socket
from typing import Any

from pyvisa import ResourceManager, constants

from instruments.roles import Unsupported
from instruments.transports.transport import Received, SerialFormat
from instruments.transports.watched_socket import WatchedSocket


class VisaResource:
    def __init__(self, name: Any, visa: str, timeout_s: float, serial: SerialFormat) -> None:
        """`name` is the address as pyvisa parsed it."""
        try:
            manager = ResourceManager(visa)
        except (OSError, ValueError) as error:
            raise Unsupported(
                f"The VISA library {visa!r} could not be loaded. Install it, "
                'or choose "@py", which is built in.'
            ) from error
        kind = self._kind = name.interface_type
        self.has_messages = kind in ("USB", "TCPIP", "VICP") and name.resource_class == "INSTR"
        self.socket: WatchedSocket | None = None
        self._most = {"ASRL": 1 << 9, "TCPIP": 1 << 18, "VICP": 1 << 18}.get(kind, 1 << 16)
        self._until: bytes | None = None
        self._resource: Any = manager.open_resource(name.user, open_timeout=round(timeout_s * 1000))
        try:
            self._watch_socket(timeout_s)
            self.set_timeout(timeout_s)
            if kind == "ASRL":
                self._set_serial(*serial)
        except BaseException:
            self.close()
            raise

    def set_timeout(self, seconds: float) -> None:
        self._resource.timeout = round(seconds * 1000)
        if self.socket:
            self.socket.settimeout(seconds)

    def send(self, data: bytes) -> None:
        self._resource.write_raw(data)

    def receive(self, count: int, until: bytes) -> Received:
        count = min(count, self._most)
        if until != self._until:
            self._stop_reads_at(until)
        if self.socket:
            self.socket.restart_deadline()
        data = self._resource.read_bytes(count, count, break_on_termchar=True)
        is_short = len(data) < count and not (until and data.endswith(until))
        # On a socket or a serial port, a vendor's library may also stop at a pause in a reply.
        return Received(data, is_short and (self.has_messages or self._kind == "GPIB"))

    def close(self) -> None:
        self._resource.close()

    def _set_serial(self, baud: int, data_bits: int, parity: str, stop_bits: int) -> None:
        self._resource.baud_rate = baud
        self._resource.data_bits = data_bits
        self._resource.parity = constants.Parity[parity]
        self._resource.stop_bits = constants.StopBits(10 * stop_bits)

    def _stop_reads_at(self, until: bytes) -> None:
        self._resource.read_termination = until.decode("latin-1") or None
        if self._kind == "ASRL":
            ends = constants.SerialTermination
            self._resource.end_input = ends.termination_char if until else ends.none
        self._until = until

    def _watch_socket(self, timeout_s: float) -> None:
        """Fix pyvisa-py's own socket, for which it has no working attributes."""
        session: Any = getattr(self._resource.visalib, "sessions", {}).get(self._resource.session)
        interface = getattr(session, "interface", None)
        if isinstance(interface, socket.socket):
            session.max_recv_size = self._most  # otherwise 4096 bytes a call
            session.interface = self.socket = WatchedSocket(interface, timeout_s)
        elif interface is not None and self._kind == "VICP":
            interface._socket = self.socket = WatchedSocket(interface._socket, timeout_s)
