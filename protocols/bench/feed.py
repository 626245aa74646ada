"""What a wetting test or a long test is fed with: segments of every position's samples."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from creepage.waveform import Waveform
from protocols.bench.worker import Job


@dataclass(frozen=True, eq=False)
class Segment:
    #: The calendar time of its first sample.
    at: float
    #: The same on the clock's monotonic axis; by the count of samples in an unbroken stream.
    start_s: float
    #: Its first sample comes straight after the last of the segment before.
    follows: bool
    #: It is known to have no sample straight after it, as a scope's record never has.
    is_last: bool
    #: Why samples are missing before it. Empty for a scope's usual dead time.
    lost: str
    #: For each position its current, and the voltage at the same instants, as captures store them.
    raws: Mapping[int, Waveform]

    @property
    def duration_s(self) -> float:
        return next(iter(self.raws.values())).duration_s


class Feed(Protocol):
    def next(self) -> Job[Segment]:
        """The job raises `InstrumentError` for each failed attempt. Then ask again."""
