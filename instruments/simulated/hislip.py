"""The instrument's side of HiSLIP. Each client makes two connections to the one port."""

import struct
from collections.abc import Iterator

from instruments.simulated.framing import LONGEST_COMMAND, Lines

_HEADER = struct.Struct("!2sBBIQ")  # prologue, type, control code, parameter, length
_INITIALIZE, _INITIALIZED, _ERROR, _DATA, _DATA_END = 0, 1, 3, 6, 7
_CLEAR_COMPLETE, _CLEAR_ACKNOWLEDGED = 8, 9
_LARGEST_SIZE, _ASYNC_INITIALIZE = 15, 17
#: On the asynchronous connection: lock, remote or local, size, initialize, clear, status, locks.
_RESPONSES = {4: 5, 10: 11, _LARGEST_SIZE: 16, _ASYNC_INITIALIZE: 18, 19: 23, 21: 22, 24: 25}
_VERSION_AND_SESSION = 0x0100_0001
_FIRST_ID = 0xFFFF_FF00


class Hislip(Lines):
    #: The longest message that it takes or sends, with its header.
    request_size = 1 << 16
    #: In overlapped mode a reply carries the instrument's own count, not its query's.
    overlapped = False
    _reply_id = _FIRST_ID

    @staticmethod
    def address(port: int) -> str:
        return f"TCPIP0::127.0.0.1::hislip0,{port}::INSTR"

    def greet(self) -> bool:
        for kind, _, _ in self._messages():
            if kind == _INITIALIZE:
                self._send(_INITIALIZED, _VERSION_AND_SESSION, control=self.overlapped)
                return True
            size = self.request_size.to_bytes(8) if kind == _LARGEST_SIZE else b""
            self._send(_RESPONSES.get(kind, _ERROR), 0, size)
        return False

    def commands(self) -> Iterator[bytes]:
        message = b""
        for kind, message_id, payload in self._messages():
            if kind == _CLEAR_COMPLETE:
                message, self._reply_id = b"", _FIRST_ID
                self._send(_CLEAR_ACKNOWLEDGED, 0, control=self.overlapped)
            elif kind in (_DATA, _DATA_END):
                message += payload
            if len(message) > LONGEST_COMMAND:
                return
            if kind == _DATA_END:
                self._reply_id = self._reply_id if self.overlapped else message_id
                yield from self.split(message)
                message = b""

    def send(self, reply: bytes, *, whole: bool = True) -> None:
        most = self.request_size - _HEADER.size
        for start in range(0, len(reply), most):
            is_last = whole and start + most >= len(reply)
            self._send(_DATA_END if is_last else _DATA, self._reply_id, reply[start : start + most])
            self._reply_id = (self._reply_id + 2 * self.overlapped) % (1 << 32)

    def _messages(self) -> Iterator[tuple[int, int, bytes]]:
        while header := self.take(_HEADER.size):
            prologue, kind, _, parameter, length = _HEADER.unpack(header)
            if prologue != b"HS" or _HEADER.size + length > self.request_size:
                return
            yield kind, parameter, self.take(length)

    def _send(self, kind: int, parameter: int, payload: bytes = b"", control: int = 0) -> None:
        super().send(_HEADER.pack(b"HS", kind, control, parameter, len(payload)) + payload)
