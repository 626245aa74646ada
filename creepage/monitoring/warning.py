"""The flashover warning. It is given one reading at a time, so it can only use the past."""

import math
from bisect import bisect_left, insort
from collections import deque
from dataclasses import dataclass

SECURE, FORECAST, DANGER = "secure", "forecast", "danger"
ADVICE = {
    SECURE: "Carry on.",
    FORECAST: "Discharges are building up. Stay at the controls and keep clear of the cage.",
    DANGER: "Flashover may follow at any moment. Be ready to switch off.",
}
#: The danger peak is 100 mA, or this share of the critical current where that is less.
DANGER_PEAK_MA, CRITICAL_SHARE = 100.0, 0.9
#: Stage → the ratio of sustained current to the specimen's baseline that triggers it.
GROWTH = {DANGER: 3.3, FORECAST: 2.0}
BASELINE_S = 60.0
#: The sustained current is the median over this long, which lone surges do not move.
SUSTAINED_S = 10.0
#: Both medians take at least this many readings, however slowly they come.
LEAST_READINGS = 3
#: A stage is kept this long after its rule last fired.
HOLD_S = 60.0


@dataclass(frozen=True)
class Alert:
    stage: str = SECURE
    #: Why, in words.
    rule: str = ""

    @property
    def advice(self) -> str:
        return ADVICE[self.stage]

    @property
    def text(self) -> str:
        return " ".join(filter(None, (f"{self.stage.upper()}.", self.rule, self.advice)))


class _Median:
    def __init__(self) -> None:
        self.readings: deque[tuple[float, float]] = deque()
        self._sorted: list[float] = []

    def add(self, time_s: float, value: float) -> None:
        self.readings.append((time_s, value))
        insort(self._sorted, value)

    def forget_before(self, time_s: float) -> None:
        while len(self.readings) > LEAST_READINGS and self.readings[0][0] <= time_s:
            del self._sorted[bisect_left(self._sorted, self.readings.popleft()[1])]

    @property
    def value(self) -> float:
        return self._sorted[(len(self._sorted) - 1) // 2]


class Warner:
    def __init__(self, critical_ma: float = math.inf) -> None:
        danger_ma = min(DANGER_PEAK_MA, CRITICAL_SHARE * critical_ma)
        self._peak_ma = {DANGER: danger_ma, FORECAST: danger_ma / 2}
        self.alert = Alert()
        #: Stage → when it was first reached.
        self.first_s: dict[str, float] = {}
        self.baseline_ma: float | None = None
        self._opening, self._recent = _Median(), _Median()
        self._until_s = {DANGER: -math.inf, FORECAST: -math.inf}
        self._alerts: dict[str, Alert] = {}

    def update(
        self, time_s: float, level_ma: float, peak_ma: float, floor_ma: float = 0.0
    ) -> Alert:
        """Take one reading. `floor_ma` is the least current that could have been resolved."""
        growth = self._growth(time_s, level_ma, floor_ma)
        for stage in (DANGER, FORECAST):
            if peak_ma >= self._peak_ma[stage]:
                self.fire(time_s, stage, f"A peak reached {self._peak_ma[stage]:.3g} mA.")
                break
            if growth >= GROWTH[stage]:
                self.fire(time_s, stage, f"The current grew to {GROWTH[stage]:g} × its baseline.")
                break
        self._choose(time_s)
        return self.alert

    def fire(self, time_s: float, stage: str, rule: str) -> None:
        """Raise the warning to a stage. Evidence other than the current's size can do so too."""
        if time_s > self._until_s[stage] or self._alerts[stage].rule != rule:
            self._alerts[stage] = Alert(stage, rule)
            self.first_s.setdefault(stage, time_s)
            self.first_s.setdefault(FORECAST, time_s)
        self._until_s[stage] = time_s + HOLD_S
        self._choose(time_s)

    def rules(self, most_peak_ma: float) -> list[str]:
        """Each rule in words, given the highest peak that the circuit can drive."""
        lines = []
        for stage in (FORECAST, DANGER):
            line = f"{stage.capitalize()} at a peak of {self._peak_ma[stage]:.3g} mA"
            if most_peak_ma < self._peak_ma[stage]:
                line += f": unreachable, since the series resistance allows {most_peak_ma:.0f} mA"
            lines.append(f"{line}.")
            lines.append(
                f"{stage.capitalize()} at {GROWTH[stage]:g} × the current of the first"
                f" {BASELINE_S:g} s, sustained."
            )
        return lines

    def _choose(self, time_s: float) -> None:
        for stage, until_s in self._until_s.items():
            if time_s <= until_s:
                self.alert = self._alerts[stage]
                return
        if self.alert.stage != SECURE:
            self.alert = Alert()

    def _growth(self, time_s: float, level_ma: float, floor_ma: float) -> float:
        self._recent.add(time_s, level_ma)
        self._recent.forget_before(time_s - SUSTAINED_S)
        if self.baseline_ma is not None:
            # Round, so that a unit conversion cannot move a reading across a threshold.
            return round(self._recent.value / max(self.baseline_ma, floor_ma), 9)
        # A logger that was started before switch-on reads zero.
        if level := max(level_ma, floor_ma):
            self._opening.add(time_s, level)
            opening = self._opening.readings
            if len(opening) >= LEAST_READINGS and time_s - opening[0][0] >= BASELINE_S:
                self.baseline_ma = self._opening.value
        return 0.0
