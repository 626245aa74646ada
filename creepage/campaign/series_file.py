"""A series file: a header, and then blocks that are only ever added.

A block is one or more frames of a fixed size. Each frame has its own CRC-32, so damage stays where
it is. What a block means is the business of `creepage.monitoring.series_blocks`.
"""

import json
import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
from numpy.typing import NDArray

from creepage.atomic import sync_folder, unguarded_atomic_path
from creepage.campaign.folder import StorageError, require_space
from creepage.campaign.layout import SERIES, SERIES_NAME
from creepage.campaign.queries import RecordQueries
from creepage.campaign.records import Series
from creepage.errors import explain

#: The kind of journal entry that says how long a series file has become.
CHECKPOINT = "checkpoint"
MAGIC = b"Creepage series 1\n"
CHUNK_BYTES = 4_000_000
#: The CRC-32 of anything that is followed by its own CRC-32. Each frame's starts from it, so that
#: one call checks any number of frames.
_RESIDUE = 0x2144DF1C
_U32 = struct.Struct("<I")
_LONGEST_HEADER = 100_000
_SAMPLES = "-samples"
#: What a frame has besides its body.
FRAME_MARKS_BYTES = 6

#: Fields `is_last` (of its block), `number` (its place, modulo 256), `body` and `crc`.
Frames = NDArray[np.void]


@dataclass(frozen=True)
class SeriesHeader:
    """Enough to know what a file belongs to, without the database."""

    campaign_uuid: str
    specimen: str
    coating: str | None
    #: Its row as first stored.
    series: Series
    body_bytes: int

    @property
    def frame(self) -> np.dtype[np.void]:
        body = ("body", np.uint8, (self.body_bytes,))
        return np.dtype([("is_last", np.uint8), ("number", np.uint8), body, ("crc", "<u4")])


def series_path(folder: Path, id: str) -> Path:
    return folder / SERIES / f"{id}.series"


def samples_id(series_id: str) -> str:
    """Of the file that holds every sample of that series, where a test kept them."""
    return f"{series_id}{_SAMPLES}"


def series_id(file_id: str) -> str:
    """Of the series that a file belongs to."""
    return file_id.removesuffix(_SAMPLES)


def series_on_disk(folder: Path) -> list[str]:
    """The ids of the series files, those of samples too."""
    paths = folder.glob(f"{SERIES}/*")
    return sorted(path.stem for path in paths if SERIES_NAME.fullmatch(path.name))


def open_series(
    campaign: RecordQueries, series: Series, *, past_damage: bool = False, samples: bool = False
) -> "SeriesFile | None":
    """Its file, provided that it is this series' and holds all that the journal says it has.

    None if a kill came before its first block. With `past_damage`, its last block may be damaged.
    With `samples`, it is the file of its samples, and None if none were kept.
    """
    path = series_path(campaign.folder, samples_id(series.id) if samples else series.id)
    # The journal is read first, since a writer keeps the file ahead of it.
    noted = campaign.last_entry_with(series.run, CHECKPOINT, ("sizes", path.stem))
    least = noted.data["sizes"][path.stem] if noted else 0
    if not path.exists():
        if least:
            raise _damaged(path, "is missing")
        return None
    file = SeriesFile(path)
    first = file.header.series
    if (file.header.campaign_uuid, first.id, first.at) != (campaign.uuid, series.id, series.at):
        raise _damaged(path, "belongs to another test")
    if past_damage and file.size < least <= file.size + file.torn_bytes:
        file.extend_to(least)
    if file.size < least:
        raise _damaged(path, "was cut short or altered at its end")
    return file


def check_series(
    campaign: RecordQueries, series: Series, *, samples: bool = False
) -> "SeriesFile | None":
    """As `open_series`, and every frame is checked too."""
    if file := open_series(campaign, series, samples=samples):
        file.check()
    return file


class SeriesFile:
    """The file as it was when this was made. It may be read while a test adds to it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._opened() as file:
            self.header, self._start = _read_header(file, path)
            self._frame = self.header.frame
            on_disk = os.fstat(file.fileno()).st_size
            self.frames = self._whole_frames(file, (on_disk - self._start) // self._frame.itemsize)
        #: Up to the end of the last whole block. These bytes never change.
        self.size = self._start + self.frames * self._frame.itemsize
        #: What a kill or a power cut left of one more block, which was never reported as stored.
        self.torn_bytes = on_disk - self.size

    @classmethod
    def create(cls, path: Path, header: SeriesHeader) -> Self:
        text = json.dumps(asdict(header)).encode()
        content = MAGIC + _U32.pack(len(text)) + text
        with _explained(path):
            path.parent.mkdir(exist_ok=True)
            sync_folder(path.parent.parent)
            if path.exists():
                raise StorageError(f"{path} exists already. Run `creepage verify`.")
            with unguarded_atomic_path(path) as temporary:
                temporary.write_bytes(content + _U32.pack(zlib.crc32(content)))
        return cls(path)

    def append(self, *blocks: bytes) -> None:
        """They are on disk when this returns. Each is a whole number of bodies long."""
        frames, step = bytearray(), self.header.body_bytes
        number = self.frames
        for block in blocks:
            for at in range(0, len(block), step):
                frame = bytes([at + step == len(block), number % 256]) + block[at : at + step]
                frames += frame + _U32.pack(zlib.crc32(frame, _RESIDUE))
                number += 1
        with _explained(self.path), self.path.open("r+b") as file:
            require_space(self.path.parent, len(frames))
            if self.torn_bytes:
                file.truncate(self.size)
            self.torn_bytes = len(frames)  # Until the write has succeeded.
            file.seek(self.size)
            file.write(frames)
            file.flush()
            os.fsync(file.fileno())
        self.frames, self.size, self.torn_bytes = number, self.size + len(frames), 0

    def chunks(self) -> Iterator[Frames]:
        """Whole blocks, checked, a few megabytes at a time."""
        for frames in self.sound_chunks():
            if frames is None:
                place = self._start + self.damaged_frames()[0] * self._frame.itemsize
                raise _damaged(self.path, f"is damaged near byte {place}")
            yield frames

    def sound_chunks(self) -> Iterator[Frames | None]:
        """As `chunks`, with None in place of the blocks that a damaged frame may belong to."""
        begun, is_lost = np.empty(0, self._frame), False
        for first, frames in self._unchecked_chunks():
            damaged = [place - first for place in _damaged_among(frames, first)]
            for before, stop in pairwise([-1, *damaged, len(frames)]):
                part = frames[before + 1 : stop]
                part = np.concatenate([begun, part]) if len(begun) else part
                ends = (np.flatnonzero(part["is_last"]) + 1).tolist() or [0]
                if len(blocks := part[ends[0] if is_lost else 0 : ends[-1]]):
                    yield blocks
                begun, is_lost = part[ends[-1] :], is_lost and not ends[-1]
                if stop < len(frames):
                    begun, is_lost = begun[:0], True
                    yield None

    def read(self, first: int, stop: int) -> tuple[Frames, list[int]]:
        """These frames, and the places in the file of those among them that are damaged."""
        with self._opened() as file:
            frames = self._read(file, first, stop - first)
        return frames, _damaged_among(frames, first)

    def extend_to(self, size: int) -> None:
        """These bytes were reported as stored, so they are damaged and not torn."""
        self.frames = (size - self._start) // self._frame.itemsize
        self.size, self.torn_bytes = size, self.size + self.torn_bytes - size

    def check(self) -> None:
        for _ in self.chunks():
            pass

    def damaged_frames(self) -> list[int]:
        chunks = self._unchecked_chunks()
        return [place for first, frames in chunks for place in _damaged_among(frames, first)]

    def _unchecked_chunks(self) -> Iterator[tuple[int, Frames]]:
        step = CHUNK_BYTES // self._frame.itemsize
        with self._opened() as file:
            for first in range(0, self.frames, step):
                yield first, self._read(file, first, min(step, self.frames - first))

    def _read(self, file: BinaryIO, first: int, count: int) -> Frames:
        file.seek(self._start + first * self._frame.itemsize)
        content = file.read(count * self._frame.itemsize)
        if len(content) < count * self._frame.itemsize:
            raise _damaged(self.path, "was cut short")
        return np.frombuffer(content, self._frame)

    def _whole_frames(self, file: BinaryIO, count: int) -> int:
        """Each block is synced before the next is begun, so only the last one can be torn."""
        is_whole = True
        for place in reversed(range(count)):
            frame = self._read(file, place, 1)
            is_sound, is_last = not _damaged_among(frame, place), bool(frame["is_last"][0])
            if is_sound and is_last and place < count - 1:
                return count if is_whole else place + 1
            is_whole &= is_sound and is_last == (place == count - 1)
        return count if is_whole else 0

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        with _explained(self.path), self.path.open("rb") as file:
            yield file


def _damaged_among(frames: Frames, first: int) -> list[int]:
    misplaced = frames["number"] != np.arange(first, first + len(frames)).astype(np.uint8)
    content = frames.view(np.uint8).reshape(len(frames), -1)
    if zlib.crc32(content.data, _RESIDUE) == _RESIDUE and not misplaced.any():
        return []
    return [
        first + at
        for at, frame in enumerate(content)
        if misplaced[at] or zlib.crc32(frame.data, _RESIDUE) != _RESIDUE
    ]


def _read_header(file: BinaryIO, path: Path) -> tuple[SeriesHeader, int]:
    """Also returns its length."""
    start = len(MAGIC) + _U32.size
    content = file.read(start + _LONGEST_HEADER)
    end = start + int.from_bytes(content[len(MAGIC) : start], "little")
    if not content.startswith(MAGIC) or zlib.crc32(content[: end + _U32.size]) != _RESIDUE:
        raise _damaged(path, "has a damaged header")
    found: dict[str, Any] = json.loads(content[start:end])
    series = Series(**found.pop("series"))
    return SeriesHeader(**found, series=series), end + _U32.size


def _damaged(path: Path, how: str) -> StorageError:
    return StorageError(f"Series {path.stem} {how}. Restore {path} from a backup.")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"Series {path.stem} cannot be used: {explain(error)} Check that its disk is connected,"
            " writable and not full."
        ) from error
