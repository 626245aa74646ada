"""Reading and writing registers over Modbus TCP."""

import socket
import struct
from typing import Any

_HEADER = struct.Struct(">HHHB")  # transaction, protocol, length of the rest, unit
_READ, _WRITE, _REFUSED = 3, 16, 0x80


class Refused(Exception):
    """The device understood the request, and will not carry it out."""


class Garbled(Exception):
    """The reply is not Modbus, or not to this request."""


class Modbus:
    """A `layout` is one of `struct`, and big-endian. A dead link raises `OSError`."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self._transaction = 0

    def read(self, address: int, layout: str) -> tuple[Any, ...]:
        size = struct.calcsize(f">{layout}")
        reply = self._exchange(struct.pack(">BHH", _READ, address, size // 2))
        if len(reply) != size + 1 or reply[0] != size:
            raise Garbled
        return struct.unpack(f">{layout}", reply[1:])

    def write(self, address: int, layout: str, *values: float) -> None:
        data = struct.pack(f">{layout}", *values)
        where = struct.pack(">HH", address, len(data) // 2)
        if self._exchange(bytes([_WRITE]) + where + bytes([len(data)]) + data) != where:
            raise Garbled

    def _exchange(self, request: bytes) -> bytes:
        self._transaction = (self._transaction + 1) % 0x10000
        self.connection.sendall(_HEADER.pack(self._transaction, 0, len(request) + 1, 0) + request)
        transaction, protocol, length, _ = _HEADER.unpack(self._exactly(_HEADER.size))
        if transaction != self._transaction or protocol or not 3 <= length <= 260:
            raise Garbled
        reply = self._exactly(length - 1)
        if reply[0] == request[0] | _REFUSED:
            raise Refused
        if reply[0] != request[0]:
            raise Garbled
        return reply[1:]

    def _exactly(self, count: int) -> bytes:
        data = b""
        while len(data) < count:
            if not (piece := self.connection.recv(count - len(data))):
                raise ConnectionResetError
            data += piece
        return data
