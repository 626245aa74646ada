"""The course of a wetting test, in arrays that a plot can zoom through."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from creepage.monitoring.monitor import LONGEST_BLIND_S, Monitor
from creepage.monitoring.record import RecordResult
from creepage.monitoring.summary import describe_totals
from creepage.monitoring.warning import STAGES
from creepage.waveform import Samples

#: About two days of them. Past that, only the records are kept.
MOST_CYCLES = 10_000_000


@dataclass(frozen=True, eq=False)
class Cycles:
    """Each whole mains cycle."""

    time_s: Samples
    rms_ma: NDArray[np.float32]
    peak_ma: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Course:
    """One value for each record, or NaN where it has none. None is a quantity that is not known."""

    start_s: Samples
    end_s: Samples
    rms_ma: Samples | None = None
    peak_ma: Samples | None = None
    #: Both directions together, since the start.
    charge_c: Samples | None = None
    third_pct: Samples | None = None
    cycles: Cycles | None = None
    #: Times at which records are damaged. Each is a gap, however short.
    lost_s: Sequence[float] = ()
    #: The warning as it was given, as its place in `STAGES`.
    stage: Samples | None = None

    def warns_from_s(self, stage: str, peak_ma: float) -> float:
        """From when each such peak brought that warning. A steady current is no discharge."""
        if self.stage is None or self.peak_ma is None:
            return 0.0
        unwarned = (self.peak_ma >= peak_ma) & (self.stage < STAGES.index(stage))
        if len(unwarned) and unwarned[-1]:
            return math.inf
        return float(self.end_s.max(initial=0.0, where=unwarned))

    @property
    def duration_s(self) -> float:
        return float(self.end_s[-1]) if len(self.end_s) else 0.0

    @cached_property
    def gaps(self) -> Samples:
        """The start and the end of each, in rows."""
        is_gap = self.start_s[1:] - self.end_s[:-1] > LONGEST_BLIND_S
        lost = self.start_s.searchsorted(self.lost_s) - 1
        is_gap[lost[(lost >= 0) & (lost < len(is_gap))]] = True
        before = np.flatnonzero(is_gap)
        return np.column_stack([self.end_s[before], self.start_s[before + 1]])


class _Columns:
    """It only grows, so another thread can keep reading what it was given earlier."""

    def __init__(self, count: int, kind: type) -> None:
        self._room: NDArray[Any] = np.empty((count, 256), kind)
        self._used = 0

    @property
    def filled(self) -> NDArray[Any]:
        return self._room[:, : self._used]

    def extend(self, columns: Sequence[Any]) -> None:
        used = self._used + len(columns[0])
        if used > self._room.shape[1]:
            larger = np.empty((len(columns), 2 * used), self._room.dtype)
            larger[:, : self._used] = self.filled
            self._room = larger
        self._room[:, self._used : used] = columns
        self._used = used


class CourseRecorder:
    def __init__(self, mains_hz: float, most_cycles: int = MOST_CYCLES) -> None:
        self._cycles_left = most_cycles
        self._period_s, self._charge_c = 1 / mains_hz, 0.0
        self._records = _Columns(7, np.float64)
        self._cycle_times, self._cycles = _Columns(1, np.float64), _Columns(2, np.float32)

    def add(self, result: RecordResult) -> None:
        # A journal of format 1 has only the cycles that were under voltage.
        cycles, rms = result.cycles or result, result.rms
        count = len(cycles.rms_ma)
        rms_ma = math.hypot(rms.mean_ma, rms.std_ma) if rms.cycles else math.nan
        self._charge_c += abs(result.positive_c) + abs(result.negative_c)
        third_pct = 100 * result.harmonics.third if result.harmonics else math.nan
        point = (result.time_s, result.end_s, rms_ma, result.highest_ma, self._charge_c, third_pct)
        self._records.extend([[value] for value in (*point, STAGES.index(result.stage))])
        self._cycles_left -= count
        if self._cycles_left < 0:
            return
        period_s = min(self._period_s, result.duration_s / max(count, 1))
        self._cycle_times.extend([result.time_s + period_s * (np.arange(count) + 0.5)])
        self._cycles.extend([cycles.rms_ma, cycles.peak_ma])

    def course(self) -> Course:
        start_s, end_s, rms_ma, peak_ma, charge_c, third_pct, stage = self._records.filled
        cycles = Cycles(self._cycle_times.filled[0], *self._cycles.filled)
        return Course(
            start_s,
            end_s,
            rms_ma,
            peak_ma,
            charge_c,
            third_pct,
            cycles if self._cycles_left >= 0 else None,
            stage=stage,
        )


@dataclass(frozen=True, eq=False)
class WettingFigures:
    """All that is shown of one specimen's test, whether it is live, stored or from a file."""

    course: Course
    elapsed_s: float
    #: The share of that time which was recorded.
    coverage: float
    peak_ma: float
    #: Some records ran off the scope's screen, so the peak reads low.
    clipped: bool
    #: The peak at which a discharge is a danger. Half of it gives the forecast.
    danger_ma: float
    bins_ma: Sequence[float] = ()
    surges: Sequence[int] = ()
    #: The totals and the warning's rules, as names and values.
    rows: Sequence[Sequence[str]] = ()

    @classmethod
    def of(cls, monitor: Monitor, course: Course) -> Self:
        return cls.of_totals(monitor.totals(), course, monitor.danger_ma, monitor.rules())

    @classmethod
    def of_totals(
        cls, totals: Mapping[str, Any], course: Course, danger_ma: float, rules: Sequence[str] = ()
    ) -> Self:
        return cls(
            course=course,
            elapsed_s=totals["elapsed_s"],
            coverage=totals["coverage"],
            peak_ma=totals["peak_ma"],
            clipped=totals["clipped_records"] > 0,
            danger_ma=danger_ma,
            bins_ma=totals["bins_ma"],
            surges=totals["surges_seen"],
            rows=[*describe_totals(totals), *(("Warning rule", rule) for rule in rules)],
        )
