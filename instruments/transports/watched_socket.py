"""A socket with a deadline. pyvisa-py and pyvicp hang on a closed or a very slow connection."""

import socket
import time
from contextlib import suppress
from typing import Any


class WatchedSocket(socket.socket):
    def __init__(self, plain: socket.socket, timeout_s: float) -> None:
        """It takes over from `plain`."""
        super().__init__(plain.family, plain.type, plain.proto, plain.detach())
        self.settimeout(timeout_s)
        self.restart_deadline()
        # Nagle's algorithm holds a query back for 40 ms when it follows a command.
        with suppress(OSError):  # macOS refuses this on a connection that was itself refused
            self.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    @classmethod
    def to(cls, host: str, port: int, timeout_s: float) -> "WatchedSocket":
        # IPv4, as in pyvisa-py. Windows takes 2 s to give up on a name's IPv6 address.
        connection = cls(socket.socket(socket.AF_INET), timeout_s)
        try:
            connection.connect((host, port))
        except BaseException:
            connection.close()
            raise
        connection.restart_deadline()
        return connection

    def restart_deadline(self) -> None:
        self._deadline = time.monotonic() + (self.gettimeout() or 0)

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
        if time.monotonic() > self._deadline:
            raise TimeoutError
