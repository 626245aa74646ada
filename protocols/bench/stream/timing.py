"""When a digitizer's samples were taken, by the computer's clocks."""

import time
from collections import deque
from dataclasses import dataclass

from creepage.waveform import Waveform
from instruments.clock import Clock, Instant
from instruments.roles import SampleBlock

#: A block may wait in a buffer for ten seconds. One of those in a longer span came promptly.
LAG_SPAN_S = 12.0
#: What was buffered before the computer slept has been read this long after it wakes.
CALENDAR_SPAN_S = 2.0
LEAST_SKIP_S, LEAST_SLEEP_S = 0.05, 5.0
SKIPPED = "The simulated clock skipped ahead."
SLEPT = "The computer slept, or its clock was set."
MISSING = "The digitizer left samples out."


@dataclass(frozen=True, eq=False)
class TimedBlock:
    waveform: Waveform
    skews_s: tuple[float, ...]
    #: Its first sample by the calendar, by the bench's monotonic clock, and by `time.monotonic`.
    at: float
    monotonic: float
    real_s: float
    #: The same by the count of samples, and by the clock across a break of unknown length.
    counted_s: float
    #: Its first sample comes straight after the last of the block before.
    follows: bool
    #: Why time is missing before it. A simulated clock may skip between samples that follow.
    lost: str


class Timeline:
    """It is given each block as it arrives."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._lags, self._calendar = _Least(LAG_SPAN_S), _Least(CALENDAR_SPAN_S)
        #: How far a simulated clock is ahead of real time.
        self._ahead_s = 0.0
        self._last: TimedBlock | None = None
        #: The index that is due next, or None after a restart; and the counted time of index 0.
        self._due: int | None = None
        self._origin_s = 0.0
        self._cause = ""

    def restart(self, cause: str) -> None:
        """The count of samples is lost, and begins again."""
        if self._due is not None:
            self._cause = cause
        self._due = None
        self._lags, self._calendar = _Least(LAG_SPAN_S), _Least(CALENDAR_SPAN_S)

    def timed(self, block: SampleBlock) -> TimedBlock:
        before_s, now, after_s = time.monotonic(), Instant.of(self._clock), time.monotonic()
        skipped_s = self._skipped_s(now.monotonic - after_s, now.monotonic - before_s)
        first_s = block.index * block.waveform.interval_s
        end_s = first_s + block.waveform.duration_s
        real_s = first_s + self._lags.after(end_s, before_s - end_s)
        monotonic = real_s + self._ahead_s
        at = monotonic + self._calendar.after(before_s, now.at - now.monotonic)
        follows = block.index == self._due
        if self._due is None:
            counted_s, lost = self._after_restart(Instant(at, monotonic))
            self._origin_s = counted_s - first_s
        else:
            self._origin_s += skipped_s
            lost = (SKIPPED if skipped_s else "") if follows else block.lost or MISSING
        self._due = block.index + block.waveform.samples
        counted_s = self._origin_s + first_s
        self._last = TimedBlock(
            block.waveform, block.skews_s, at, monotonic, real_s, counted_s, follows, lost
        )
        return self._last

    def _skipped_s(self, least_ahead_s: float, most_ahead_s: float) -> float:
        """The clock is read at some moment between two readings of real time."""
        was_s = self._ahead_s
        if self._clock.skips and not least_ahead_s - LEAST_SKIP_S <= was_s <= most_ahead_s:
            self._ahead_s = least_ahead_s
        return max(self._ahead_s - was_s, 0.0)

    def _after_restart(self, first: Instant) -> tuple[float, str]:
        if (last := self._last) is None:
            return first.monotonic, ""
        before = Instant(last.at, last.monotonic)
        since_s = max(first.longest_since(before), last.waveform.duration_s)
        cause = SLEPT if first.jump_since(before) > LEAST_SLEEP_S else self._cause
        return last.counted_s + since_s, cause


class _Least:
    """The least of the values of the latest span of time."""

    def __init__(self, span_s: float) -> None:
        self._span_s = span_s
        self._rising: deque[tuple[float, float]] = deque()

    def after(self, time_s: float, value: float) -> float:
        rising = self._rising
        while rising and rising[-1][1] >= value:
            rising.pop()
        rising.append((time_s, value))
        while rising[0][0] < time_s - self._span_s:
            rising.popleft()
        return rising[0][1]
