"""The warning, run over a logged series as if it were live."""

import math
from bisect import bisect_right
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from creepage.errors import CreepageError
from creepage.monitoring.trend import LEVEL_VALUES, Flags, Trend
from creepage.monitoring.warning import (
    DANGER,
    DANGER_PEAK_MA,
    FORECAST,
    STAGE_WORDS,
    Alert,
    Change,
    Evidence,
    Warner,
    first_times,
    peak_evidence,
    trend_evidence,
)
from creepage.progress import Progress, no_progress
from creepage.readers.cells import naming
from creepage.readers.series import RMS, LoggedSeries, read_series
from creepage.waveform import Samples

#: Faster than this, a series is a waveform and not a log of its RMS or peak.
SHORTEST_INTERVAL_S = 0.005
#: A step of more than this many intervals is a gap.
LONGEST_STEP = 1.75
#: The current has stopped after this many values near zero.
STOPPED_VALUES = 5
#: A stop is a flashover in danger, or right after a value of this many times the level.
LAST_SURGE = 2.0
#: A current that is back sooner was not cut off by the supply's protection.
TRIPPED_S = 20.0
FLASHED = Alert(DANGER, "The current stopped as it does after a flashover.")
_BATCH = 30_000


@dataclass(frozen=True)
class Gap:
    """From when the next value was due."""

    time_s: float
    duration_s: float


@dataclass(frozen=True, eq=False)
class WarningReplay:
    #: From the first value.
    time_s: Samples
    current_ma: Samples
    #: What the values are: `RMS` or `PEAK`.
    kind: str
    interval_s: float
    changes: list[Change]
    flashover_s: float | None
    baseline_ma: float | None
    gaps: list[Gap]
    warnings: tuple[str, ...]

    @property
    def duration_s(self) -> float:
        return float(self.time_s[-1]) + self.interval_s

    @property
    def first_s(self) -> dict[str, float]:
        return first_times(self.changes)

    def lines(self) -> list[str]:
        lines = [change_line(change) for change in self.changes]
        if self.flashover_s is not None:
            line = f"Flashover at {self.flashover_s:.10g} s, to judge by the current alone."
            lines.insert(sum(change.time_s <= self.flashover_s for change in self.changes), line)
        danger_s = self.first_s.get(DANGER)
        verdict = "No danger warning" if danger_s is None else f"First danger at {danger_s:.10g} s"
        lines.append(f"{verdict} in a series of {self.duration_s:.10g} s.")
        return lines + [f"Warning: {warning}" for warning in self.warnings]

    def to_json(self) -> dict[str, Any]:
        return {
            "first_danger_s": self.first_s.get(DANGER),
            "first_forecast_s": self.first_s.get(FORECAST),
            "flashover_s": self.flashover_s,
            "duration_s": self.duration_s,
            "baseline_ma": self.baseline_ma,
            "values": self.kind,
            "changes": [change_json(change) for change in self.changes],
            "gaps": [vars(gap) for gap in self.gaps],
            "warnings": list(self.warnings),
        }


def change_line(change: Change) -> str:
    alert = change.alert
    return f"{change.time_s:.10g} s: {STAGE_WORDS[alert.stage]}. {alert.rule}".strip()


def change_json(change: Change) -> dict[str, Any]:
    return {"time_s": change.time_s, **vars(change.alert), "advice": change.alert.advice}


def replay(
    current_ma: Samples,
    interval_s: float,
    progress: Progress = no_progress,
    *,
    kind: str = RMS,
    time_s: Samples | None = None,
) -> WarningReplay:
    """Without `time_s`, the values follow each other with no gap."""
    if not SHORTEST_INTERVAL_S <= interval_s < math.inf:
        raise CreepageError(
            f"The interval must be {SHORTEST_INTERVAL_S * 1e3:g} ms or more. A series holds one"
            " RMS or peak value for each interval, not the waveform."
        )
    current_ma = np.abs(current_ma, dtype=np.float64)
    if time_s is None:
        time_s = np.arange(len(current_ma), dtype=np.float64) * interval_s
    # The trend of a faster series is judged at the end of each second.
    per_second = max(1, round(1 / interval_s))
    seconds = current_ma[: len(current_ma) // per_second * per_second].reshape(-1, per_second)
    means, tops = seconds.mean(axis=1), seconds.max(axis=1)
    trend, warner, changes, is_dead = Trend(), Warner(), [], np.zeros(len(seconds), bool)
    for start in range(0, math.ceil(len(current_ma) / per_second), _BATCH):
        progress(start * per_second / len(current_ma), "Replaying")
        batch = slice(start, start + _BATCH)
        rows = slice(batch.start * per_second, batch.stop * per_second)
        signs, values = trend.add(means[batch], tops[batch], 0 * tops[batch]), current_ma[rows]
        is_dead[batch] = signs.dead
        evidence = peak_evidence(values * (math.sqrt(2) if kind == RMS else 1), DANGER_PEAK_MA)
        evidence += [_at_ends_of_seconds(e, per_second, len(values)) for e in trend_evidence(signs)]
        changes += warner.update(time_s[rows], evidence)
    ends_s = time_s[per_second - 1 :: per_second]
    changes, flashover_s, notes = _with_stops(changes, ends_s, tops, is_dead)
    steps = np.diff(time_s)
    gaps = [
        Gap(float(time_s[at]) + interval_s, float(steps[at]) - interval_s)
        for at in np.flatnonzero(steps > LONGEST_STEP * interval_s)
    ]
    if gaps:
        notes.append(describe_gaps(gaps))
    if trend.baseline is None:
        notes.append("The current was never steady for 60 values, so there is no baseline.")
    return WarningReplay(
        time_s, current_ma, kind, interval_s, changes, flashover_s, trend.baseline, gaps, (*notes,)
    )


def describe_gaps(gaps: list[Gap]) -> str:
    longest = max(gaps, key=lambda gap: gap.duration_s)
    where = f"{longest.duration_s:.6g} s from {longest.time_s:.10g} s"
    if len(gaps) == 1:
        return f"There is a gap of {where}."
    total_s = sum(gap.duration_s for gap in gaps)
    return f"There are {len(gaps)} gaps, {total_s:.6g} s in all. The longest is {where}."


def replay_file(
    path: Path,
    interval_s: float | None = None,
    unit_ma: float | None = None,
    progress: Progress = no_progress,
    *,
    column: str | None = None,
    kind: str | None = None,
) -> WarningReplay:
    """What is given must not contradict the file. Its values are in units of `unit_ma` mA."""
    series = read_series(path, column)
    with naming(path):
        current_ma = series.values * _unit_ma(series, unit_ma)
        interval_s, time_s, notes = _times(series, interval_s)
        if kind and series.kind and kind != series.kind:
            raise CreepageError(
                f"the header gives {series.kind} values, not {kind} values. Leave --values out, or"
                " fix the header."
            )
    found = replay(current_ma, interval_s, progress, kind=kind or series.kind or RMS, time_s=time_s)
    return replace(found, warnings=(*series.warnings, *notes, *found.warnings))


def _unit_ma(series: LoggedSeries, given: float | None) -> float:
    if series.unit is None:
        if given is None:
            raise CreepageError("the values name no unit. Give it, such as --unit mA.")
        return given
    if series.unit != "A" or not math.isclose(series.scale * 1e3, given or series.scale * 1e3):
        wanted = f"{given / 1e3:g} A" if given else "a current"
        raise CreepageError(
            f"the header gives the values in units of {series.scale:g} {series.unit}, not {wanted}."
            " Give the file's own unit, choose another column, or fix its header."
        )
    return series.scale * 1e3


def _times(series: LoggedSeries, given_s: float | None) -> tuple[float, Samples, list[str]]:
    """The interval, the time of each value, and what was assumed."""
    if series.times is None:
        if given_s is None:
            raise CreepageError("there are no times. Give the interval, such as --interval '1 s'.")
        return given_s, (series.rows - series.rows[0]) * float(given_s), []
    steps = np.diff(series.times)
    step = float(steps[steps <= LONGEST_STEP * np.quantile(steps, 0.5, method="lower")].mean())
    if not series.times_are_seconds and given_s is not None:
        return given_s, series.times * (given_s / step), []
    if given_s is not None and not math.isclose(step, given_s, rel_tol=0.05):
        raise CreepageError(
            f"the time column steps by {step:.4g} s, not {given_s:g} s. Leave --interval out, or"
            " fix the file's times."
        )
    assumed = "The times name no unit and are taken as seconds. If they are not, give --interval."
    return round(step, 9), series.times, [] if series.times_are_seconds else [assumed]


def _at_ends_of_seconds(evidence: Evidence, per_second: int, count: int) -> Evidence:
    is_met = np.zeros(count, bool)
    is_met[per_second - 1 :: per_second] = evidence.is_met
    return replace(evidence, is_met=is_met)


def _with_stops(
    changes: list[Change], time_s: Samples, tops_ma: Samples, is_dead: Flags
) -> tuple[list[Change], float | None, list[str]]:
    """No stage falls while there is no current. Also the flashover, and a note on another stop."""
    flashover_s = None
    notes: list[str] = []
    runs = np.flatnonzero(np.diff(is_dead, prepend=False, append=False)).reshape(-1, 2)
    for first, stop in runs[(np.diff(runs)[:, 0] >= STOPPED_VALUES) | (runs[:, 1] == len(time_s))]:
        before = slice(first - LEVEL_VALUES, first)
        if first < LEVEL_VALUES or is_dead[before].mean() > 0.5:
            continue
        level = np.median(tops_ma[before])
        # Noise often doubles, and often comes near zero.
        was_steady = np.sort(tops_ma[before])[1] > level / LAST_SURGE
        seen_s = float(time_s[min(first + STOPPED_VALUES, stop) - 1])
        held = _alert_at(changes, seen_s)
        after_surge = was_steady and tops_ma[before][-2:].max() >= LAST_SURGE * level
        kept = [change for change in changes if change.time_s <= seen_s]
        if after_surge and held.stage != DANGER and stop - first >= STOPPED_VALUES:
            held = FLASHED
            kept = [*(change for change in kept if change.time_s < seen_s), Change(seen_s, held)]
        if stop < len(time_s):
            back_s = float(time_s[stop])
            if (alert := _alert_at(changes, back_s)).stage != held.stage:
                kept.append(Change(back_s, alert))
            kept += [change for change in changes if change.time_s > back_s]
        changes = kept
        if stop < len(time_s) and time_s[stop] - time_s[first] < TRIPPED_S:
            continue
        if after_surge or held.stage == DANGER:
            flashover_s = flashover_s or float(time_s[first])
        elif was_steady and not notes:
            notes.append(f"The current stopped at {time_s[first]:.10g} s, with no sign of why.")
    return changes, flashover_s, notes


def _alert_at(changes: list[Change], time_s: float) -> Alert:
    count = bisect_right(changes, time_s, key=lambda change: change.time_s)
    return changes[count - 1].alert if count else Alert()
