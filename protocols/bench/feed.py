"""What a wetting test or a long test is fed with: segments of every position's samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from creepage.waveform import Waveform
from protocols.bench.worker import Job

#: A test counts from the first record at this share of its voltage.
SWITCHED_ON = 0.9


@dataclass(frozen=True)
class FeedRequest:
    positions: Sequence[int]
    #: Of a scope's segments. A digitizer's are one second long.
    duration_s: float
    min_rate_hz: float
    #: A scope keeps this range until it sees `kilovolts` or, with no voltage channel,
    #: `least_current_ma`. Then it follows the current, down to `least_range_ma`.
    first_range_ma: float
    kilovolts: float
    least_current_ma: float = 0.0
    least_range_ma: float = 0.0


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
