"""The warning, run over a logged series as if it were live."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from creepage.errors import CreepageError
from creepage.monitoring.warning import BASELINE_S, DANGER, FORECAST, SECURE, Alert, Warner
from creepage.progress import Progress, no_progress
from creepage.readers.series import read_series
from creepage.waveform import Samples

#: Faster than this, a series is a waveform and not a log of its RMS or peak.
SHORTEST_INTERVAL_S = 0.005
_BATCH = 5_000


@dataclass(frozen=True, eq=False)
class WarningReplay:
    current_ma: Samples
    interval_s: float
    #: Each change of stage, and when it came. The first value is at 0 s.
    changes: list[tuple[float, Alert]]
    first_s: dict[str, float]
    baseline_ma: float | None
    warnings: tuple[str, ...]

    @property
    def duration_s(self) -> float:
        return len(self.current_ma) * self.interval_s

    def lines(self) -> list[str]:
        lines = [
            " ".join(f"{at:.10g} s: {alert.stage}. {alert.rule} {alert.advice}".split())
            for at, alert in self.changes
        ]
        danger_s = self.first_s.get(DANGER)
        verdict = "No danger" if danger_s is None else f"First danger at {danger_s:.10g} s"
        lines.append(f"{verdict} in a series of {self.duration_s:.10g} s.")
        return lines + [f"Warning: {warning}" for warning in self.warnings]

    def to_json(self) -> dict[str, Any]:
        return {
            "first_danger_s": self.first_s.get(DANGER),
            "first_forecast_s": self.first_s.get(FORECAST),
            "duration_s": self.duration_s,
            "baseline_ma": self.baseline_ma,
            "changes": [
                {"time_s": at, "stage": alert.stage, "rule": alert.rule, "advice": alert.advice}
                for at, alert in self.changes
            ],
            "warnings": list(self.warnings),
        }


def replay(
    current_ma: Samples,
    interval_s: float,
    progress: Progress = no_progress,
    warnings: tuple[str, ...] = (),
) -> WarningReplay:
    """Run the warning over a series. Each value is used as both the RMS and the peak."""
    if not SHORTEST_INTERVAL_S <= interval_s < math.inf:
        raise CreepageError(
            f"The interval must be {SHORTEST_INTERVAL_S * 1e3:g} ms or more. A series holds one"
            " RMS or peak value for each interval, not the waveform."
        )
    current_ma = np.abs(current_ma)
    warner, stage, changes = Warner(), SECURE, []
    for start in range(0, len(current_ma), _BATCH):
        progress(start / len(current_ma), "Replaying")
        for number, value in enumerate(current_ma[start : start + _BATCH].tolist(), start):
            alert = warner.update(number * interval_s, value, value)
            if alert.stage != stage:
                stage = alert.stage
                changes.append((number * interval_s, alert))
    if warner.baseline_ma is None:
        warnings += (f"Under {BASELINE_S:g} s of current gives no baseline to compare with.",)
    return WarningReplay(
        current_ma, interval_s, changes, warner.first_s, warner.baseline_ma, warnings
    )


def replay_file(
    path: Path, interval_s: float, unit_ma: float, progress: Progress = no_progress
) -> WarningReplay:
    """Replay a file whose values are in units of `unit_ma` mA. The file must not say otherwise."""
    series = read_series(path)
    if series.unit and (series.unit != "A" or not math.isclose(series.scale * 1e3, unit_ma)):
        raise CreepageError(
            f"{path.name}: the header gives the values in units of {series.scale:g} {series.unit},"
            f" not {unit_ma / 1e3:g} A. Give the file's own unit, or fix its header."
        )
    if series.interval_s and not math.isclose(series.interval_s, interval_s, rel_tol=0.01):
        raise CreepageError(
            f"{path.name}: the time column steps by {series.interval_s:.4g} s, not"
            f" {interval_s:g} s. Give the file's own interval, or fix its times."
        )
    return replay(series.values * unit_ma, interval_s, progress, series.warnings)
