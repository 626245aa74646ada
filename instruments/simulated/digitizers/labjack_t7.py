"""A simulated LabJack T7: its registers over Modbus TCP, and its stream on a second port."""

import socket
import struct
import threading
from collections import deque
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from creepage.waveform import Samples
from instruments.simulated.digitizers.server import DigitizerServer, Scan, Signal, StreamFault

#: One unit's constants at ±10 V: volts a code above and below the centre, centre, and offset.
CALIBRATION = (3.16212e-4, -3.16118e-4, 33497.3, -10.5891)
_FLASH = {0x3C4000: b"".join(struct.pack(">4f", *CALIBRATION) for _ in range(4))}
_WRITABLE = (range(4002, 4026), range(4100, 4356), range(40000, 40028), range(41000, 41014))
_ALREADY_STREAMING, _BAD_SCAN, _TOO_FAST, _NOT_STREAMING = 2605, 2607, 2608, 2620


class _Refusal(Exception):
    """Its argument is the code for the register of the last error."""


class T7Simulator(DigitizerServer):
    chunk_s = 0.05

    def __init__(self, signal: Signal, wiring: Mapping[int, int], *, product: int = 7) -> None:
        super().__init__(signal, wiring)
        #: The whole Modbus map, with two bytes at each address.
        self._memory = bytearray(2 * 0x10000)
        self._put(60000, "f", product)
        self._put(60028, "I", 470_012_345)
        self._put(60500, "50s", b"SIMULATED")
        self._put(55100, "I", 0x00112233)
        self._connections: set[socket.socket] = set()
        self._reader: socket.socket | None = None
        self._reset_stream()
        self._commands = socket.create_server(("127.0.0.1", 0))
        self._streams = socket.create_server(("127.0.0.1", 0))
        self._streams.setblocking(False)
        self.address = f"TCPIP0::127.0.0.1::{self._commands.getsockname()[1]}::SOCKET"
        self.stream_port: int = self._streams.getsockname()[1]
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def close(self) -> None:
        super().close()
        with suppress(OSError):  # Closing a listener does not wake `accept` everywhere.
            socket.create_connection(self._commands.getsockname(), timeout=1).close()
        self._acceptor.join(1)
        with self._changed:
            self._hang_up()
            self._commands.close()
            self._streams.close()

    def _accept(self) -> None:
        while not self._is_closed:
            with suppress(OSError):
                connection, _ = self._commands.accept()
                if self._is_refusing:
                    connection.close()
                else:
                    self._connections.add(connection)
                    threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        with suppress(OSError, struct.error), connection, connection.makefile("rb") as requests:
            while True:
                transaction, _, length, unit = struct.unpack(">HHHB", requests.read(7))
                request = requests.read(max(length - 1, 0))
                with self._changed:
                    reply = self._answer(request)
                connection.sendall(
                    struct.pack(">HHHB", transaction, 0, len(reply) + 1, unit) + reply
                )
        self._connections.discard(connection)

    def _answer(self, request: bytes) -> bytes:
        function, address, count = struct.unpack_from(">BHH", request)
        try:
            if function == 3 and count <= 127:
                return bytes([3, 2 * count]) + self._read(address, 2 * count)
            if function != 16 or len(request) != 6 + 2 * count:
                return bytes([function | 0x80, 1])
            self._write(address, request[6:])
            return request[:5]
        except _Refusal as refusal:
            self._put(55000, "H", *refusal.args)
            return bytes([function | 0x80, 4])

    def _read(self, address: int, size: int) -> bytes:
        if address == 61812:
            return _FLASH.get(int(self._get(61810, "I")), b"").ljust(size, b"\xff")[:size]
        return bytes(self._memory[2 * address : 2 * address + size])

    def _write(self, address: int, data: bytes) -> None:
        if address == 4990:
            self._enable(any(data))
        elif address != 61810 and not any(address in block for block in _WRITABLE):
            raise _Refusal(2)
        elif self._scan and address != 61810:
            raise _Refusal(_ALREADY_STREAMING)
        self._memory[2 * address : 2 * address + len(data)] = data
        if address == 4002 and (asked_hz := self._get(4002, "f")) >= 1:
            self._put(4002, "f", 1e7 / max(round(1e7 / asked_hz), 1))

    def _enable(self, on: bool) -> None:
        if on == bool(self._scan):
            raise _Refusal(_ALREADY_STREAMING if on else _NOT_STREAMING)
        if not on:
            self._scan = None
            return
        rate_hz, count = self._get(4002, "f"), int(self._get(4004, "I"))
        if not (rate_hz >= 1 and 1 <= count <= 128 and 1 <= self._get(4006, "I") <= 512):
            raise _Refusal(_BAD_SCAN)
        if rate_hz * count > 100_500:
            raise _Refusal(_TOO_FAST)
        inputs = [int(self._get(4100 + 2 * place, "I")) // 2 for place in range(count)]
        step_s = 8e-6 if rate_hz * count > 60_000 else 15e-6
        self._reset_stream()
        self._take_newest_reader()
        skews_s = [step_s * place for place in range(count)]
        self._start(Scan(inputs, round(1e7 / rate_hz) / 1e7, skews_s))

    def _take_newest_reader(self) -> None:
        with suppress(OSError):
            while True:
                reader, _ = self._streams.accept()
                if self._reader:
                    self._reader.close()
                self._reader = reader
                reader.setblocking(False)
                reader.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 16_384)
                reader.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _reset_stream(self) -> None:
        self._buffer, self._unsent = bytearray(), b""
        self._packets = self._bytes_packed = 0
        #: Scans that were skipped in the present overflow, and those that a fault has yet to skip.
        self._skipped = self._to_skip = 0
        #: Where each marker starts among all the bytes of samples, and the scans it stands for.
        self._markers: deque[tuple[int, int]] = deque()
        self._packets_to_lose, self._is_stalled = 0, False

    def _acquire(self, volts: Samples) -> None:
        above, below, centre, _ = CALIBRATION
        codes = np.rint(centre + volts.T / np.where(volts.T < 0, -below, above))
        scans = codes.clip(0, 0xFFFE).astype(">u2")
        scan_bytes, size = 2 * len(volts), int(self._get(4012, "I")) or 4096
        forced = min(self._to_skip, len(scans))
        self._to_skip -= forced
        self._skipped += forced
        scans = scans[forced:]
        self._send()
        if self._skipped and len(scans) and len(self._buffer) <= size // 2:
            # The marker stands in the place of one more scan.
            self._markers.append((self._bytes_packed + len(self._buffer), self._skipped + 1))
            self._buffer += b"\xff" * scan_bytes
            self._skipped, scans = 0, scans[1:]
        room = 0 if self._skipped else max(size - len(self._buffer), 0) // scan_bytes
        self._buffer += scans[:room].tobytes()
        self._skipped += len(scans[room:])
        self._send()

    def _send(self) -> None:
        size = 2 * int(self._get(4006, "I"))
        with suppress(OSError):  # The reader takes no more, or has gone.
            while self._reader and not self._is_stalled and self._get(4016, "I") == 1:
                if self._unsent:
                    self._unsent = self._unsent[self._reader.send(self._unsent) :]
                elif len(self._buffer) < size:
                    return
                elif self._packets_to_lose and not self._markers:
                    self._packets_to_lose -= 1
                    self._packet(size)
                else:
                    self._unsent = self._packet(size)

    def _packet(self, size: int) -> bytes:
        data = bytes(self._buffer[:size])
        del self._buffer[:size]
        self._bytes_packed += size
        status, detail = (2940 if self._skipped or self._markers else 0), 0
        if self._markers and self._markers[0][0] < self._bytes_packed:
            skipped = self._markers.popleft()[1]
            status, detail = (2941, skipped) if skipped <= 0xFFFF else (2943, 0)
        counter, self._packets = self._packets & 0xFFFF, self._packets + 1
        header = (counter, 0, 10 + size, 1, 76, 16, 0, len(self._buffer), status, detail)
        return struct.pack(">HHHBBBBHHH", *header) + data

    def _upset(self, fault: StreamFault, delay_s: float) -> None:
        if fault is StreamFault.OVERFLOW and self._scan:
            self._to_skip += max(round(delay_s / self._scan.interval_s) - 1, 1)
        elif fault is StreamFault.LOST_PACKET:
            self._packets_to_lose += 1
        elif fault is StreamFault.STALL:
            self._is_stalled = True
        else:
            self._hang_up()

    def _hang_up(self) -> None:
        """The stream runs on, as on a real T7."""
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        if self._reader:
            self._reader.close()
            self._reader = None

    def _get(self, address: int, layout: str) -> float:
        return struct.unpack_from(f">{layout}", self._memory, 2 * address)[0]

    def _put(self, address: int, layout: str, value: float | bytes) -> None:
        struct.pack_into(f">{layout}", self._memory, 2 * address, value)
