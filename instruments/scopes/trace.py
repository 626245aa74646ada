"""One channel's record as a scope sent it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from instruments.roles import InstrumentError, Unsupported

Codes = NDArray[np.integer[Any]]


def bad_record(what: str) -> InstrumentError:
    return InstrumentError(
        f"The oscilloscope sent a record that cannot be trusted: {what}. It was discarded. "
        "Leave the front panel alone, check the cable, and capture again."
    )


def require_volts(unit: str, channel: int) -> None:
    """A channel that shows amperes has applied a factor of its own."""
    if unit.upper() not in ("V", "VOLT", "VOLTS"):
        raise Unsupported(
            f"The oscilloscope shows channel {channel} in {unit[:20]!a}, not in volts. In that "
            "channel's menu, choose a voltage probe and switch off any conversion."
        )


@dataclass(frozen=True, eq=False)
class Trace:
    """Volts are codes × gain + offset."""

    codes: Codes
    gain: float
    offset: float
    interval_s: float
    start_s: float
    #: The scope itself says that the input was over range.
    overloaded: bool = False

    def __post_init__(self) -> None:
        if not len(self.codes):
            raise bad_record("it is empty")
        scaling = (self.gain, self.offset, self.interval_s, self.start_s)
        if not all(map(math.isfinite, scaling)) or self.gain <= 0 or self.interval_s <= 0:
            raise bad_record("its scaling is impossible")

    @property
    def clipped(self) -> bool:
        """Whether a code is within an 8-bit step of its limits, where 8-bit converters saturate."""
        limits = np.iinfo(self.codes.dtype)
        step = 1 << (limits.bits - 8)
        low, high = limits.min + step, limits.max + 1 - step
        return self.overloaded or bool(self.codes.min() <= low or self.codes.max() >= high)


def decode(data: bytes, dtype: str, points: float | None = None) -> Codes:
    """The codes in a block, which must hold `points` of them if that is known."""
    count, odd = divmod(len(data), np.dtype(dtype).itemsize)
    if odd or points not in (None, count):
        raise bad_record(f"its {len(data):,} bytes are not the stated number of points")
    return np.frombuffer(data, dtype)


def read_in_chunks(points: int, chunk_from: Callable[[int], Codes]) -> Codes:
    """Ask again from where each chunk ended, since a scope may send fewer points than asked."""
    chunks = [chunk_from(0)]
    received = len(chunks[0])
    while received < points and len(chunks[-1]):
        chunks.append(chunk_from(received))
        received += len(chunks[-1])
    if received > points:
        raise bad_record("it has more points than the scope stated")
    return np.concatenate(chunks)
