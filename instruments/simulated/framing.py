"""How commands and replies are wrapped on a simulated instrument's socket."""

import errno
import os
import select
import socket
import struct
import threading
import time
from collections.abc import Iterator

LONGEST_COMMAND = 1 << 20


class Lines:
    """A raw socket, on which `end` closes each command."""

    def __init__(self, connection: socket.socket, end: bytes) -> None:
        self._connection, self._end = connection, end

    @classmethod
    def listen(cls) -> tuple[socket.socket, str]:
        listener = socket.create_server(("127.0.0.1", 0))
        return listener, cls.address(listener.getsockname()[1])

    @staticmethod
    def address(port: int) -> str:
        return f"TCPIP0::127.0.0.1::{port}::SOCKET"

    def greet(self) -> bool:
        """Open the conversation, and say whether this connection will carry commands."""
        return True

    def commands(self) -> Iterator[bytes]:
        rest = b""
        while len(rest) < LONGEST_COMMAND and (received := self._connection.recv(1 << 16)):
            *whole, rest = (rest + received).split(self._end)
            yield from whole

    def send(self, reply: bytes, *, whole: bool = True) -> None:
        """A protocol that marks the end of each message leaves the mark off unless `whole`."""
        self._connection.sendall(reply)

    def hold_back(self, seconds: float, closed: threading.Event) -> bool:
        """Delay the next reply, and say whether the client is still there."""
        start, connection = time.monotonic(), self._connection
        stirred = select.select([connection], [], [], seconds)[0]
        if stirred and not connection.recv(1, socket.MSG_PEEK):
            return False
        closed.wait(start + seconds - time.monotonic())
        return True

    def take(self, count: int) -> bytes:
        """Exactly `count` bytes, or none if the client leaves first."""
        data = b""
        while len(data) < count:
            if not (received := self._connection.recv(count - len(data))):
                return b""
            data += received
        return data

    def split(self, message: bytes) -> list[bytes]:
        """The commands of a whole message, whose last needs no `end`."""
        return message.removesuffix(self._end).split(self._end)


class Vicp(Lines):
    """LeCroy's protocol: an eight-byte header before each message."""

    _HEADER = struct.Struct("!BBBxI")  # operation, version, sequence number, length
    _DATA, _END = 0x80, 0x01
    _PORT = 1861
    _sequence = 0

    @classmethod
    def listen(cls) -> tuple[socket.socket, str]:
        # pyvisa-py reaches VICP on its own port only, so each simulator takes a loopback address.
        for host in (f"127.0.0.{last}" for last in range(1, 255)):
            try:
                return socket.create_server((host, Vicp._PORT)), f"VICP::{host}::INSTR"
            except OSError:
                continue
        raise OSError(errno.EADDRINUSE, os.strerror(errno.EADDRINUSE), f"port {Vicp._PORT}")

    def commands(self) -> Iterator[bytes]:
        message = b""
        while header := self.take(self._HEADER.size):
            operation, version, self._sequence, length = self._HEADER.unpack(header)
            if version != 1 or len(message) + length > LONGEST_COMMAND:
                return
            message += self.take(length)
            if operation & self._END:
                yield message
                message = b""

    def send(self, reply: bytes, *, whole: bool = True) -> None:
        operation = self._DATA | self._END * whole
        super().send(self._HEADER.pack(operation, 1, self._sequence, len(reply)) + reply)
