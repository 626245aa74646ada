"""Keeping every sample of a long test, packed without loss, in a file beside its series."""

import json
import struct
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from creepage.campaign.records import Run, Series
from creepage.campaign.series_file import (
    SeriesFile,
    SeriesHeader,
    open_series,
    samples_id,
    series_path,
)
from creepage.campaign.store import Campaign
from creepage.waveform import Channel, Waveform

#: With its checksum, a frame takes 1,024 bytes.
BODY_BYTES = 1018
#: A block begins with the length of its description in JSON. Each channel's packed codes follow.
_LENGTH = struct.Struct("<I")


class SampleWriter:
    """For a series whose row is stored. It goes on where the file ends. Use it from one thread."""

    def __init__(self, campaign: Campaign, series: Series, coating: str | None = None) -> None:
        self._id = samples_id(series.id)
        specimen = campaign.get(Run, series.run).specimen
        header = SeriesHeader(campaign.uuid, specimen, coating, series, BODY_BYTES)
        self.file = open_series(campaign, series, samples=True) or SeriesFile.create(
            series_path(campaign.folder, self._id), header
        )

    @property
    def sizes(self) -> dict[str, int]:
        """For the journal's checkpoint."""
        return {self._id: self.file.size}

    def add(self, time_s: float, raw: Waveform) -> None:
        """Channels as a capture stores them. They are on disk when this returns."""
        self.append([(time_s, raw)])

    def append(self, stretches: Sequence[tuple[float, Waveform]]) -> None:
        """As `add`, for several, with one wait for the disk."""
        self.file.append(*(_encoded(time_s, raw) for time_s, raw in stretches))


def _encoded(time_s: float, raw: Waveform) -> bytes:
    packed = [_packed(channel.codes) for channel in raw.channels]
    channels = [
        {
            **{"name": each.name, "unit": each.unit, "gain": float(each.gain)},
            **{"offset": float(each.offset), "clipped": bool(each.clipped)},
            **{"type": each.codes.dtype.newbyteorder("<").str, "bytes": len(content)},
        }
        for each, content in zip(raw.channels, packed, strict=True)
    ]
    about = {"time_s": time_s, "interval_s": raw.interval_s, "samples": raw.samples}
    text = json.dumps(about | {"channels": channels}, separators=(",", ":")).encode()
    block = b"".join([_LENGTH.pack(len(text)), text, *packed])
    return block + bytes(-len(block) % BODY_BYTES)


def stored_samples(file: SeriesFile) -> Iterator[tuple[float, Waveform] | None]:
    """Each block's time in the test and its channels as they were given. None stands for damage."""
    for frames in file.sound_chunks():
        if frames is None:
            yield None
            continue
        for first, stop in pairwise([0, *(np.flatnonzero(frames["is_last"]) + 1).tolist()]):
            yield _decoded(frames["body"][first:stop].tobytes())


def _decoded(block: bytes) -> tuple[float, Waveform]:
    at = _LENGTH.size + _LENGTH.unpack_from(block)[0]
    about, channels = json.loads(block[_LENGTH.size : at]), []
    for each in about["channels"]:
        content, at = block[at : at + each["bytes"]], at + each["bytes"]
        codes = _unpacked(content, np.dtype(each["type"]), about["samples"])
        channels.append(
            Channel(
                each["name"], each["unit"], codes, each["gain"], each["offset"], each["clipped"]
            )
        )
    return about["time_s"], Waveform(tuple(channels), about["interval_s"])


def _packed(codes: NDArray[Any]) -> bytes:
    """The steps between codes are small. With the sign moved last, their high bytes are zero."""
    size = codes.itemsize
    words = np.ascontiguousarray(codes, codes.dtype.newbyteorder("<")).view(f"<i{size}")
    steps = np.diff(words, prepend=words.dtype.type(0))
    folded = (steps << 1) ^ (steps >> (8 * size - 1))
    planes = folded.view(np.uint8).reshape(-1, size).T.tobytes()
    return bytes(pa.Codec("zstd", 1).compress(planes, asbytes=True))


def _unpacked(content: bytes, kind: np.dtype[Any], count: int) -> NDArray[Any]:
    size = kind.itemsize
    planes = np.frombuffer(pa.Codec("zstd").decompress(content, count * size), np.uint8)
    folded = planes.reshape(size, count).T.copy().view(f"<u{size}")[:, 0]
    return np.cumsum((folded >> 1) ^ -(folded & 1), dtype=folded.dtype).view(kind)
