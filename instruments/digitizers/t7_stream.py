"""The packets that a LabJack T7 streams, as runs of whole scans with the gaps between them."""

import struct
from collections import deque
from dataclasses import dataclass

import numpy as np

from instruments.digitizers.scale import Codes

BUFFER_BYTES, MOST_PACKET_SAMPLES = 32_768, 512
OVERFLOW = "The digitizer's buffer overflowed."
LOST_PACKET = "A packet from the digitizer was lost."

# Counter, protocol, length, function, type, status and its detail.
_HEADER = struct.Struct(">HHHxBB3xHH")
_FUNCTION, _TYPE = 76, 16
_BUFFER_FULL, _RECOVERED, _TOO_FAST, _GAP_TOO_LONG = 2940, 2941, 2942, 2943
_MARKER = 0xFFFF
#: More lost packets than this could hide a whole overflow.
_MOST_LOST_PACKETS = 8
_UNKNOWN_GAP = "lost an unknown number of samples. Check the network, or lower rate_hz."


class StreamBroken(Exception):
    """The place of later samples is not known. Its text goes on from "The digitizer"."""


@dataclass
class ScanRun:
    #: Of its first scan, counted from the start, lost scans included.
    index: int
    #: Unsigned, with a row for each scan.
    codes: Codes
    #: Why scans are missing before it.
    lost: str = ""


class StreamDecoder:
    """Takes the stream in pieces of any size.

    After an overflow the T7 sends one scan of 0xFFFF in place of those that it skipped, and
    their number in a packet's header. That number is taken to include the marker's own place.
    """

    def __init__(self, channels: int, packet_samples: int) -> None:
        self._channels, self._packet_samples = channels, packet_samples
        self._runs: deque[ScanRun] = deque()
        self._unread = bytearray()
        self._counter = 0
        #: Samples that are not yet placed. They start at scan `_index`.
        self._held: Codes = np.empty(0, np.uint16)
        self._index = 0
        #: The samples still to come of a scan that began in a lost packet.
        self._orphans = 0
        self._lost = ""
        self._is_full = False
        #: Lengths of gaps whose markers have not come, and the samples since the first was told.
        self._gaps: deque[int] = deque()
        self._since_told = 0

    def feed(self, data: bytes) -> None:
        """If it raises `StreamBroken`, what came before can still be taken."""
        self._unread += data
        while len(self._unread) >= _HEADER.size:
            counter, protocol, length, function, kind, status, detail = _HEADER.unpack_from(
                self._unread
            )
            samples, odd = divmod(length - 10, 2)
            is_packet = (protocol, function, kind, odd) == (0, _FUNCTION, _TYPE, 0)
            if not (is_packet and 0 <= samples <= self._packet_samples):
                raise StreamBroken("sent something that is not a stream. Check stream_port.")
            if len(self._unread) < (end := _HEADER.size + 2 * samples):
                return
            codes = np.frombuffer(self._unread[_HEADER.size : end], ">u2")
            del self._unread[:end]
            self._note_status(status, detail, missing=(counter - self._counter) % 0x10000)
            self._counter = counter + 1
            self._place(codes)

    def has(self, scans: int) -> bool:
        """Whether `take` would give that many, or all that there are before a gap."""
        if sum(len(run.codes) for run in self._runs) >= scans:
            return True
        return any(run.lost for run in list(self._runs)[1:])

    def take(self, scans: int) -> ScanRun | None:
        """At most that many, with no gap among them."""
        if not self._runs:
            return None
        first = self._runs.popleft()
        pieces, count = [first.codes], len(first.codes)
        while count < scans and self._runs and not self._runs[0].lost:
            pieces.append(self._runs.popleft().codes)
            count += len(pieces[-1])
        codes = np.concatenate(pieces)
        if count > scans:
            self._runs.appendleft(ScanRun(first.index + scans, codes[scans:]))
        return ScanRun(first.index, codes[:scans], first.lost)

    def _note_status(self, status: int, detail: int, missing: int) -> None:
        if status == _TOO_FAST:
            raise StreamBroken("cannot scan its inputs so fast. Lower rate_hz.")
        if status == _GAP_TOO_LONG:
            raise StreamBroken(_UNKNOWN_GAP)
        if status not in (0, _BUFFER_FULL, _RECOVERED):
            raise StreamBroken(f"stopped its stream with status {status}. Switch it off and on.")
        if missing:
            near_overflow = status or self._is_full or self._gaps or _MARKER in self._held
            if near_overflow or missing > _MOST_LOST_PACKETS:
                raise StreamBroken(_UNKNOWN_GAP)
            self._skip(missing * self._packet_samples)
        self._is_full = status == _BUFFER_FULL
        if status == _RECOVERED:
            self._gaps.append(max(detail, 1))

    def _skip(self, samples: int) -> None:
        """Scans that the lost samples touch are lost whole, so that no channel slips."""
        since_scan = len(self._held) - self._orphans + samples
        self._index += -(-since_scan // self._channels)
        self._orphans = -since_scan % self._channels
        self._held, self._lost = self._held[:0], LOST_PACKET

    def _place(self, codes: Codes) -> None:
        orphans = min(self._orphans, len(codes))
        if _MARKER in codes[:orphans]:
            raise StreamBroken(_UNKNOWN_GAP)
        self._orphans -= orphans
        self._held = np.concatenate([self._held, codes[orphans:]], dtype=np.uint16)
        self._since_told = self._since_told + len(codes) if self._gaps else 0
        while count := len(self._held) // self._channels:
            scans = self._held[: count * self._channels].reshape(count, self._channels)
            at_top = scans == _MARKER
            # Away from any overflow, only a whole scan of the top code can be a marker.
            is_suspect = at_top.any(axis=1) if self._gaps or self._is_full else at_top.all(axis=1)
            good = int(is_suspect.argmax()) if is_suspect.any() else count
            if good:
                self._runs.append(ScanRun(self._index, scans[:good], self._lost))
                self._advance(good, good, "")
            elif self._gaps and at_top[0].all():
                self._advance(1, self._gaps.popleft(), OVERFLOW)
                self._since_told = 0
            elif len(self._held) > 2 * self._packet_samples + self._channels:
                raise StreamBroken(_UNKNOWN_GAP)
            else:
                break  # The gap's length may be in the next packet.
        if self._since_told > BUFFER_BYTES // 2 + self._packet_samples:
            raise StreamBroken(_UNKNOWN_GAP)

    def _advance(self, held_scans: int, true_scans: int, lost: str) -> None:
        self._held = self._held[held_scans * self._channels :]
        self._index += true_scans
        self._lost = lost
