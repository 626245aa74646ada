"""HiSLIP, with pyvisa-py's messages.

Its own session ignores the timeout while it connects, and cannot read an instrument that prefers
overlapped mode.
"""

from contextlib import ExitStack

from pyvisa_py.protocols import hislip

from instruments.transports.transport import Received
from instruments.transports.watched_socket import WatchedSocket

_VERSION_AND_VENDOR = int.from_bytes(b"\x01\x00xx")
_FIRST_ID, _ANY_ID = 0xFFFF_FF00, 0xFFFF_FFFF
_LONGEST_MESSAGE = 1 << 20
_LONGEST_READ = 1 << 18


class Hislip:
    has_messages = True

    def __init__(self, host: str, device: str, timeout_s: float) -> None:
        """`device` is such as `hislip0`, and may end in a comma and a port."""
        device, _, typed_port = device.partition(",")
        port = int(typed_port or hislip.PORT)
        with ExitStack() as opened:
            self.socket = opened.enter_context(WatchedSocket.to(host, port, timeout_s))
            hislip.send_msg(self.socket, "Initialize", 0, _VERSION_AND_VENDOR, device.encode())
            session = hislip.InitializeResponse(self.socket)
            side = opened.enter_context(WatchedSocket.to(host, port, timeout_s))
            hislip.send_msg(side, "AsyncInitialize", 0, session.session_id)
            hislip.AsyncInitializeResponse(side)
            hislip.send_msg(side, "AsyncMaxMsgSize", 0, 0, _LONGEST_MESSAGE.to_bytes(8))
            largest = hislip.AsyncMaxMsgSizeResponse(side).max_msg_size
            self._opened = opened.pop_all()
        self._most = max(largest - hislip.HEADER_SIZE, 1)
        self._overlapped = session.overlap
        self._message_id = _FIRST_ID - 2
        #: What is left of the message being read, and whether that message ends a reply.
        self._left, self._is_last = 0, False
        self._delivered = False

    def set_timeout(self, seconds: float) -> None:
        self.socket.settimeout(seconds)

    def send(self, data: bytes) -> None:
        while data:
            piece, data = data[: self._most], data[self._most :]
            self._message_id = (self._message_id + 2) % (1 << 32)
            kind = "Data" if data else "DataEnd"
            hislip.send_msg(self.socket, kind, self._delivered, self._message_id, piece)
            self._delivered = False

    def receive(self, count: int, until: bytes) -> Received:
        self.socket.restart_deadline()
        if not self._left:
            self._await_reply()
        data = hislip.receive_exact(self.socket, min(count, self._left, _LONGEST_READ))
        self._left -= len(data)
        self._delivered = self._is_last and not self._left
        return Received(bytes(data), self._delivered)

    def close(self) -> None:
        self._opened.close()

    def _await_reply(self) -> None:
        while True:
            header = hislip.RxHeader(self.socket)
            if header.msg_type in ("Error", "FatalError"):
                text = hislip.receive_exact(self.socket, min(header.payload_length, 200))
                raise OSError(f"HiSLIP error {header.control_code}: {text.decode('latin-1')}")
            # In overlapped mode the instrument numbers its replies by itself.
            is_due = self._overlapped or header.message_parameter in (self._message_id, _ANY_ID)
            if is_due and header.msg_type in ("Data", "DataEnd"):
                self._left, self._is_last = header.payload_length, header.msg_type == "DataEnd"
                return
            hislip.receive_flush(self.socket, header.payload_length)
