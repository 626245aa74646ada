"""A small copy of a series' course, so that a test of weeks opens and zooms at once.

It lies in the campaign's cache, in volts at the input, and is made again from the series whenever
it does not fit. It is a row of pages. Each page follows from a fixed range of the series' frames
alone, so a reader and the writer may both add it: they write the same bytes to the same place.
"""

import struct
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from creepage.campaign.layout import CACHE
from creepage.campaign.series_file import Frames, SeriesFile
from creepage.monitoring.briefs import Briefs
from creepage.monitoring.events import longest_blind_s
from creepage.monitoring.series_blocks import TICKS_PER_S, Gains, briefs_of

ROW_FRAMES, PAGE_FRAMES = 64, 4096
_VERSION = b"Creepage summary 1"
#: The number of rows and the CRC of the series' frame at the page's end. The rows follow, and then
#: a CRC-32 that goes on from that of the page before.
_PAGE_HEAD, _CRC = struct.Struct("<II"), struct.Struct("<I")

#: Records with no gap between them. `frame` is the place in the file of the first one's brief.
STRETCH = np.dtype(
    [
        *((name, "<u4") for name in ("frame", "start", "end")),
        *((name, "<f4") for name in ("peak", "rms", "charge", "third")),
        *[("records", "u1"), ("after_gap", "?")],
    ]
)
Stretches = NDArray[np.void]


def single_records(file: SeriesFile, first: int, stop: int) -> Stretches:
    """A stretch for each record that ends among these frames. Damage is left as a gap."""
    frames, damaged = file.read(first, stop)
    return _single_records(file, frames, first, damaged)


def _single_records(file: SeriesFile, frames: Frames, first: int, damaged: list[int]) -> Stretches:
    series = file.header.series
    if damaged:
        frames = frames.copy()
        frames["is_last"][np.subtract(damaged, first)] = 0
    briefs, scale = Briefs(briefs_of(frames, series), series), Gains.of(series).milliamperes
    found = np.empty(len(briefs), STRETCH)
    found["frame"], found["records"] = first + np.flatnonzero(frames["is_last"]), 1
    found["start"], found["end"] = briefs.rows["ticks"], np.rint(briefs.end_s * TICKS_PER_S)
    found["peak"], found["rms"] = briefs.rows["highest"], briefs.rms_ma / scale
    found["charge"], found["third"] = briefs.charge_c / scale, briefs.harmonic(1)
    found["after_gap"] = briefs.has("after_gap")
    blind_s = briefs.start_s[1:] - briefs.end_s[:-1]
    found["after_gap"][1:] |= blind_s > longest_blind_s(continuous=series.continuous)
    return found


def merged(stretches: Stretches, firsts: NDArray[np.intp]) -> Stretches:
    """One for those from each of these places to the next, with the highest of their figures."""
    found = stretches[firsts]
    if len(found):
        for name in ("end", "peak", "rms", "third"):
            found[name] = np.fmax.reduceat(stretches[name], firsts)
        found["charge"] = np.add.reduceat(stretches["charge"].astype(float), firsts)
        found["records"] = np.add.reduceat(stretches["records"].astype(int), firsts).clip(max=255)
    return found


class SeriesSummary:
    def __init__(self, folder: Path, file: SeriesFile) -> None:
        self._path = folder / CACHE / f"{file.path.stem}.summary"
        header = file.header
        self._seed = zlib.crc32(_VERSION + f"{header.campaign_uuid} {header.series.at}".encode())
        #: How far the pages reach in the series, and in this file.
        self._frames = self._size = 0
        self._crc, self._is_stored = self._seed, True

    def load(self, file: SeriesFile) -> list[Stretches]:
        """The stored pages that fit the file. Call it once, first."""
        try:
            content = memoryview(self._path.read_bytes())
        except OSError:
            return []
        pages, anchor = list[Stretches](), 0
        while len(pages) < file.frames // PAGE_FRAMES and self._size + _PAGE_HEAD.size < len(
            content
        ):
            count, last_crc = _PAGE_HEAD.unpack_from(content, self._size)
            end = self._size + _PAGE_HEAD.size + count * STRETCH.itemsize
            crc = zlib.crc32(content[self._size : end], self._crc)
            if content[end : end + _CRC.size] != _CRC.pack(crc):
                break
            pages.append(np.frombuffer(content, STRETCH, count, self._size + _PAGE_HEAD.size))
            self._size, self._crc, anchor = end + _CRC.size, crc, last_crc
        self._frames = len(pages) * PAGE_FRAMES
        # A series that was restored from a backup may have gone on in another way.
        if pages and file.read(self._frames - 1, self._frames)[0]["crc"][0] != anchor:
            self._frames, self._size, self._crc = 0, 0, self._seed
            return []
        return pages

    def catch_up(self, file: SeriesFile) -> list[Stretches]:
        """The pages that the file has filled since. They are stored too, where that is possible."""
        pages = []
        while self._frames + PAGE_FRAMES <= file.frames:
            rows, last_crc, is_sound = self._next_page(file)
            # What was damaged may yet be restored from a backup.
            self._is_stored = self._is_stored and is_sound and self._store(rows, last_crc)
            self._frames += PAGE_FRAMES
            pages.append(rows)
        return pages

    def rest(self, file: SeriesFile) -> Stretches:
        """What follows the last whole page."""
        return self._next_page(file)[0] if file.frames > self._frames else np.empty(0, STRETCH)

    def _next_page(self, file: SeriesFile) -> tuple[Stretches, int, bool]:
        frames, damaged = file.read(self._frames, min(self._frames + PAGE_FRAMES, file.frames))
        records = _single_records(file, frames, self._frames, damaged)
        is_first = np.diff(records["frame"].astype(int) // ROW_FRAMES, prepend=-1) > 0
        rows = merged(records, np.flatnonzero(is_first | records["after_gap"]))
        return rows, int(frames["crc"][-1]), not damaged

    def _store(self, rows: Stretches, last_crc: int) -> bool:
        page = _PAGE_HEAD.pack(len(rows), last_crc) + rows.tobytes()
        crc = zlib.crc32(page, self._crc)
        with suppress(OSError):
            self._path.parent.mkdir(exist_ok=True)
            self._path.touch()
            with self._path.open("r+b") as file:
                file.seek(self._size)
                self._size += file.write(page + _CRC.pack(crc))
            self._crc = crc
            return True
        return False
