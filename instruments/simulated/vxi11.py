"""The instrument's side of VXI-11: remote procedure calls on a TCP socket."""

import select
import socket
import struct
import threading
import time
from collections import deque
from collections.abc import Iterator

from instruments.simulated.framing import LONGEST_COMMAND, Lines

_PORT_MAPPER, _CORE = 100_000, 395_183
_GET_PORT, _CREATE_LINK, _WRITE, _READ, _STATUS_BYTE, _CLEAR = 3, 10, 11, 12, 13, 15
#: Trigger, remote, local, lock, unlock and destroy_link only need a yes.
_GRANTED = (14, 16, 17, 18, 19, 23)
_LAST_FRAGMENT = 1 << 31
_FLAG_END, _FLAG_TERMINATOR = 8, 128
_REASON_COUNT, _REASON_TERMINATOR, _REASON_END = 1, 2, 4
_BAD_PARAMETER, _TIMED_OUT = 5, 15
_NO_SUCH_PROCEDURE = 3


def _words(*numbers: int) -> bytes:
    return struct.pack(f"!{len(numbers)}I", *numbers)


class Vxi11(Lines):
    """Its one port also answers as the port mapper, which a real instrument has on port 111."""

    #: The `maxRecvSize` that it states. No request carries more, in either direction.
    request_size = 1 << 16
    #: How long a read takes, if the client's timeout allows it.
    read_s = 0.0

    def __init__(self, connection: socket.socket, end: bytes) -> None:
        super().__init__(connection, end)
        self._message = b""
        self._commands: list[bytes] = []
        #: What is left of each reply, and whether END closes it.
        self._replies: deque[tuple[memoryview, bool]] = deque()
        self._ready_at = 0.0

    @staticmethod
    def address(port: int) -> str:
        return f"TCPIP0::127.0.0.1,{port}::INSTR"

    def commands(self) -> Iterator[bytes]:
        while (call := self._next_call()) and len(self._message) < LONGEST_COMMAND:
            try:
                reply = self._answer(call)
            except struct.error:
                return
            self._connection.sendall(_words(_LAST_FRAGMENT | len(reply)) + reply)
            commands, self._commands = self._commands, []
            yield from commands

    def send(self, reply: bytes, *, whole: bool = True) -> None:
        self._replies.append((memoryview(reply), whole))

    def hold_back(self, seconds: float, closed: threading.Event) -> bool:
        self._ready_at = time.monotonic() + seconds
        return True

    def _next_call(self) -> bytes:
        call = b""
        while mark := int.from_bytes(self.take(4)):
            if len(call) + mark % _LAST_FRAGMENT > LONGEST_COMMAND:
                break
            call += self.take(mark % _LAST_FRAGMENT)
            if mark & _LAST_FRAGMENT:
                return call
        return b""

    def _answer(self, call: bytes) -> bytes:
        number, program, procedure = struct.unpack_from("!I8xI4xI", call)
        start = 24
        for _ in ("credentials", "verifier"):
            (length,) = struct.unpack_from("!4xI", call, start)
            start += 8 + length + -length % 4
        result = None
        if (program, procedure) == (_PORT_MAPPER, _GET_PORT):
            result = _words(self._connection.getsockname()[1])
        elif program == _CORE:
            result = self._perform(procedure, call[start:])
        accepted = _words(number, 1, 0, 0, 0)
        return accepted + (_words(_NO_SUCH_PROCEDURE) if result is None else _words(0) + result)

    def _perform(self, procedure: int, arguments: bytes) -> bytes | None:
        if procedure == _CREATE_LINK:
            return _words(0, 1, 0, self.request_size)
        if procedure == _WRITE:
            flags, length = struct.unpack_from("!12xII", arguments)
            return self._write(arguments[20 : 20 + length], flags)
        if procedure == _READ:
            return self._read(*struct.unpack_from("!4xII4xI3xB", arguments))
        if procedure == _STATUS_BYTE:
            return _words(0, 16 if self._replies else 0)
        if procedure == _CLEAR:
            self._message = b""
            self._replies.clear()
        return _words(0) if procedure in (_CLEAR, *_GRANTED) else None

    def _write(self, data: bytes, flags: int) -> bytes:
        if len(data) > self.request_size:
            return _words(_BAD_PARAMETER, 0)
        self._message += data
        if flags & _FLAG_END:
            self._commands, self._message = self.split(self._message), b""
        return _words(0, len(data))

    def _read(self, count: int, timeout_ms: int, flags: int, terminator: int) -> bytes:
        needed_s = max(self.read_s, self._ready_at - time.monotonic())
        too_late = not self._replies or needed_s > timeout_ms / 1000
        if wait_s := timeout_ms / 1000 if too_late else needed_s:
            too_late |= self._client_stirs_within(wait_s)
        if too_late:
            return _words(_TIMED_OUT, 0, 0)
        reply, whole = self._replies.popleft()
        data, reason = bytes(reply[: min(count, self.request_size)]), 0
        if flags & _FLAG_TERMINATOR and terminator in data:
            data, reason = data[: data.index(terminator) + 1], _REASON_TERMINATOR
        if len(data) < len(reply):
            self._replies.appendleft((reply[len(data) :], whole))
        elif whole:
            reason |= _REASON_END
        reason |= _REASON_COUNT if len(data) == count else 0
        return _words(0, reason, len(data)) + data + bytes(-len(data) % 4)

    def _client_stirs_within(self, seconds: float) -> bool:
        return bool(select.select([self._connection], [], [], min(seconds, 3600))[0])
