"""VXI-11, with pyvisa-py's remote procedure calls.

Its own session runs out of time on an instrument that takes small requests, and waits 5 s or more
on a dead link whatever the timeout.
"""

import os
from contextlib import closing, suppress
from typing import Any

from pyvisa_py.protocols import rpc, vxi11

from instruments.roles import InstrumentError
from instruments.transports.transport import Received
from instruments.transports.watched_socket import WatchedSocket

_LONGEST_REQUEST = 1 << 18
_GOODBYE_S = 0.25


class _Silent(Exception):
    """A timeout. pyvisa-py would turn a `TimeoutError` into the code of some other failure."""


class _Caller(rpc.RawTCPClient):
    sock: Any

    def connect(self, timeout: float = 5.0) -> None:
        self.sock = WatchedSocket.to(self.host, self.port, timeout)

    def do_call(self) -> None:
        self.timeout = self.sock.gettimeout()
        self.sock.restart_deadline()
        try:
            super().do_call()
        except TimeoutError as error:
            raise _Silent from error


class _PortMapper(_Caller, rpc.TCPPortMapperClient):
    pass


class _Core(_Caller, vxi11.CoreClient):
    def __init__(self, host: str, port: int, timeout_s: float) -> None:
        self.packer, self.unpacker = vxi11.Vxi11Packer(), vxi11.Vxi11Unpacker(b"")
        program = vxi11.DEVICE_CORE_PROG, vxi11.DEVICE_CORE_VERS
        rpc.RawTCPClient.__init__(self, host, *program, port, timeout_s * 1000)


class Vxi11:
    has_messages = True

    def __init__(self, host: str, device: str, timeout_s: float) -> None:
        """`host` may end in a comma and a port. Otherwise the instrument is asked for its port."""
        host, _, port = host.partition(",")
        self._core = _Core(host, int(port or _ask_port(host, timeout_s)), timeout_s)
        self.socket: WatchedSocket = self._core.sock
        self.set_timeout(timeout_s)
        try:
            self._link, _, size = _call(self._core.create_link, os.getpid(), 0, 0, device)
        except BaseException:
            self._core.close()
            raise
        self._most = min(size or _LONGEST_REQUEST, _LONGEST_REQUEST)

    def set_timeout(self, seconds: float) -> None:
        self._timeout_ms = round(seconds * 1000)
        self.socket.settimeout(seconds)

    def send(self, data: bytes) -> None:
        while data:
            piece, flags = data[: self._most], vxi11.OP_FLAG_END * (len(data) <= self._most)
            (taken,) = _call(self._core.device_write, self._link, self._timeout_ms, 0, flags, piece)
            if not taken:
                raise TimeoutError
            data = data[taken:]

    def receive(self, count: int, until: bytes) -> Received:
        size = min(count, self._most)
        reason, data = _call(self._core.device_read, self._link, size, self._timeout_ms, 0, 0, 0)
        return Received(data, bool(reason & vxi11.RX_END))

    def close(self) -> None:
        # An instrument has few links, and some free one only when told to.
        with closing(self._core), suppress(_Silent):
            self.socket.settimeout(min(_GOODBYE_S, self._timeout_ms / 1000))
            self._core.destroy_link(self._link)


def _ask_port(host: str, timeout_s: float) -> int:
    wanted = (vxi11.DEVICE_CORE_PROG, vxi11.DEVICE_CORE_VERS, rpc.IPPROTO_TCP, 0)
    try:
        with closing(_PortMapper(host, timeout_s * 1000)) as mapper:
            port = mapper.get_port(wanted)
    except ConnectionRefusedError:
        port = 0
    except _Silent:
        raise TimeoutError from None
    if not port:
        raise InstrumentError(
            f"The instrument at {host} does not offer VXI-11. Switch VXI-11 or LXI on in its"
            f" remote settings, or add its port to the address, as in {host}:5025."
        )
    return port


def _call(procedure: Any, *arguments: object) -> list[Any]:
    """The results that follow the error code."""
    try:
        error, *results = procedure(*arguments)
    except _Silent:
        raise TimeoutError from None
    if error == vxi11.ErrorCodes.io_timeout:
        raise TimeoutError
    if error:
        names = {code.value: code.name.replace("_", " ") for code in vxi11.ErrorCodes}
        raise OSError(f"VXI-11 error {error}: {names.get(error, 'unknown')}")
    return results
