"""How commands and replies are wrapped on a simulated instrument's socket."""

import errno
import os
import socket
import struct
from collections.abc import Iterator

_LONGEST_COMMAND = 1 << 20


class Lines:
    """A raw socket, on which `end` closes each command."""

    def __init__(self, connection: socket.socket, end: bytes) -> None:
        self._connection, self._end = connection, end

    @staticmethod
    def listen() -> tuple[socket.socket, str]:
        listener = socket.create_server(("127.0.0.1", 0))
        return listener, f"TCPIP0::127.0.0.1::{listener.getsockname()[1]}::SOCKET"

    def commands(self) -> Iterator[bytes]:
        rest = b""
        while len(rest) < _LONGEST_COMMAND and (received := self._connection.recv(1 << 16)):
            *whole, rest = (rest + received).split(self._end)
            yield from whole

    def send(self, reply: bytes) -> None:
        self._connection.sendall(reply)


class Vicp(Lines):
    """LeCroy's protocol: an eight-byte header before each message."""

    _HEADER = struct.Struct("!BBBxI")  # operation, version, sequence number, length
    _DATA, _END = 0x80, 0x01
    _PORT = 1861
    _sequence = 0

    @staticmethod
    def listen() -> tuple[socket.socket, str]:
        # pyvisa-py reaches VICP on its own port only, so each simulator takes a loopback address.
        for host in (f"127.0.0.{last}" for last in range(1, 255)):
            try:
                return socket.create_server((host, Vicp._PORT)), f"VICP::{host}::INSTR"
            except OSError:
                continue
        raise OSError(errno.EADDRINUSE, os.strerror(errno.EADDRINUSE), f"port {Vicp._PORT}")

    def commands(self) -> Iterator[bytes]:
        message = b""
        with self._connection.makefile("rb") as stream:
            while len(header := stream.read(self._HEADER.size)) == self._HEADER.size:
                operation, version, self._sequence, length = self._HEADER.unpack(header)
                if version != 1 or len(message) + length > _LONGEST_COMMAND:
                    return
                message += stream.read(length)
                if operation & self._END:
                    yield message
                    message = b""

    def send(self, reply: bytes) -> None:
        super().send(
            self._HEADER.pack(self._DATA | self._END, 1, self._sequence, len(reply)) + reply
        )
