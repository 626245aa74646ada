"""The totals of a test, from one record at a time or from many in brief."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from creepage.monitoring.briefs import Briefs
from creepage.monitoring.events import (
    ARCING,
    EVENTS,
    FLASHOVER,
    LONGEST_BLIND_S,
    SEVERE_ARCING,
    begun,
)
from creepage.monitoring.inputs import INITIAL_CYCLES, NAMES, RmsSummary, RunningInputs
from creepage.monitoring.record import RecordResult
from creepage.monitoring.warning import DANGER, FORECAST, Alert, Change, first_times


class Tally:
    def __init__(self, voltage_v: float, bins_ma: Sequence[float]) -> None:
        self.inputs, self._bins_ma = RunningInputs(voltage_v), list(bins_ma)
        self.elapsed_s, self.flashovers = 0.0, 0
        #: Those of the last record.
        self.events: Sequence[str] = ()
        self._surges = [0] * len(bins_ma)
        self._covered_s = self._positive_c = self._negative_c = 0.0
        self._arcing_cycles = self._clipped_records = 0
        self._capacitive_removed = True
        self._longest_gap_s = self._peak_ma = 0.0
        self._without_current_s = self._longest_without_current_s = 0.0
        self._first_s: dict[str, float] = {}
        self._first_stage_s: dict[str, float] = {}

    @property
    def suggested_outcome(self) -> int:
        if self._first_s.keys() & {FLASHOVER, SEVERE_ARCING}:
            return 2
        return int(ARCING in self._first_s)

    def add(self, result: RecordResult, voltage_v: float) -> None:
        """`voltage_v` is its nominal voltage. The totals name that of the last record."""
        self.inputs.voltage_v = voltage_v
        blind_s = result.time_s - self.elapsed_s
        self.flashovers += FLASHOVER in begun(result.events, self.events, blind_s)
        if result.harmonics:
            self._without_current_s = 0.0
        elif result.rms.cycles:
            self._without_current_s += result.covered_s
        self._longest_without_current_s = max(
            self._longest_without_current_s, self._without_current_s
        )
        self._longest_gap_s = max(self._longest_gap_s, blind_s)
        self.elapsed_s = max(self.elapsed_s, result.end_s)
        self._covered_s += result.covered_s
        self._positive_c += result.positive_c
        self._negative_c += result.negative_c
        self._arcing_cycles += result.arcing_cycles
        self._clipped_records += result.clipped
        self._add_surges(result.surges)
        self._capacitive_removed &= result.capacitive_removed
        self.inputs.add(result.rms_ma, result.rms)
        self._peak_ma = max(self._peak_ma, result.highest_ma)
        self.events = result.events
        for event in result.events:
            self._first_s.setdefault(event, result.end_s)
        reached = first_times([Change(result.end_s, Alert(result.stage))])
        self._first_stage_s = reached | self._first_stage_s

    def add_briefs(self, briefs: Briefs, voltage_v: float) -> None:
        """The same as `add` for each of them."""
        self.inputs.voltage_v = voltage_v
        ends_s = np.maximum.accumulate(np.append(self.elapsed_s, briefs.end_s))
        blind_s, flashed = briefs.start_s - ends_s[:-1], briefs.has(FLASHOVER)
        goes_on = np.append(FLASHOVER in self.events, flashed[:-1]) & (blind_s <= LONGEST_BLIND_S)
        self.flashovers += int(np.count_nonzero(flashed & ~goes_on))
        self._time_without_current(briefs)
        self._longest_gap_s = max(self._longest_gap_s, float(blind_s.max()))
        self.elapsed_s = float(ends_s[-1])
        self._covered_s += float(briefs.duration_s.sum())
        self._positive_c += float(briefs.positive_c.sum())
        self._negative_c += float(briefs.negative_c.sum())
        self._arcing_cycles += int(briefs.rows["arcing_cycles"].sum())
        self._clipped_records += int(briefs.has("clipped").sum())
        self._add_surges([int(counts.sum()) for counts in briefs.rows["surges"].T])
        self._capacitive_removed &= bool(briefs.has("capacitive_removed").all())
        self._add_rms(briefs)
        self._peak_ma = max(self._peak_ma, float(briefs.peak_ma.max()))
        self.events = [event for event in EVENTS if briefs.has(event)[-1]]
        for firsts, name, is_so in (
            *((self._first_s, event, briefs.has(event)) for event in EVENTS),
            (self._first_stage_s, FORECAST, briefs.has(FORECAST, DANGER)),
            (self._first_stage_s, DANGER, briefs.has(DANGER)),
        ):
            if is_so.any():
                firsts.setdefault(name, float(briefs.end_s[is_so.argmax()]))

    def totals(self) -> dict[str, Any]:
        elapsed_s = self.elapsed_s
        unknown = (self.inputs.voltage_v, None, None, None, None)
        inputs: Sequence[float | None] = self.inputs.values() or unknown
        return dict(zip(NAMES, inputs, strict=True)) | {
            "elapsed_s": elapsed_s,
            "covered_s": self._covered_s,
            "coverage": min(self._covered_s / elapsed_s, 1.0) if elapsed_s else 0.0,
            "longest_gap_s": self._longest_gap_s,
            "longest_without_current_s": self._longest_without_current_s,
            "flashovers": self.flashovers,
            "cycles_seen": self.inputs.cycles,
            "arcing_cycles_seen": self._arcing_cycles,
            "bins_ma": self._bins_ma,
            "surges_seen": self._surges,
            "positive_c_seen": self._positive_c,
            "negative_c_seen": self._negative_c,
            "capacitive_removed": self._capacitive_removed,
            "peak_ma": self._peak_ma,
            "clipped_records": self._clipped_records,
            "first_events_s": dict(sorted(self._first_s.items(), key=lambda first: first[1])),
            "first_forecast_s": self._first_stage_s.get(FORECAST),
            "first_danger_s": self._first_stage_s.get(DANGER),
            "suggested_outcome": self.suggested_outcome,
        }

    def _add_surges(self, counts: Sequence[int]) -> None:
        self._surges = [a + b for a, b in zip(self._surges, counts, strict=True)]

    def _time_without_current(self, briefs: Briefs) -> None:
        lacks = (briefs.cycles > 0) & ~briefs.has_current
        so_far_s = self._without_current_s + np.cumsum(briefs.duration_s * lacks)
        so_far_s -= np.maximum.accumulate(so_far_s * briefs.has_current)
        self._without_current_s = float(so_far_s[-1])
        self._longest_without_current_s = max(
            self._longest_without_current_s, float(so_far_s.max())
        )

    def _add_rms(self, briefs: Briefs) -> None:
        cycles = briefs.cycles.copy()
        mean, std, top = map(briefs.milliamperes, ("rms_mean", "rms_std", "rms_highest"))
        # The initial current is of the first cycles, so these records go in one by one.
        while self.inputs.cycles < INITIAL_CYCLES and cycles.any():
            at = int((cycles > 0).argmax())
            self.inputs.add((), RmsSummary(*(each[at].item() for each in (cycles, mean, std, top))))
            cycles[at] = 0
        if count := int(cycles.sum()):
            overall = float(np.sum(cycles * mean)) / count
            spread = float(np.sum(cycles * (std**2 + (mean - overall) ** 2)) / count) ** 0.5
            self.inputs.add((), RmsSummary(count, overall, spread, float(top.max())))
