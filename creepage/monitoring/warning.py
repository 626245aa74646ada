"""The flashover warning: its rules, and the stage that they add up to. It uses only the past."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from creepage.monitoring.trend import JUMP, SURGE, Flags, Signs
from creepage.waveform import Samples

#: The stages as they are stored. No text for a person says "secure": no warning is no promise.
SECURE, FORECAST, DANGER = "secure", "forecast", "danger"
STAGES = (SECURE, FORECAST, DANGER)
STAGE_WORDS = {SECURE: "no warning", FORECAST: "forecast", DANGER: "danger"}
ADVICE = {
    SECURE: "A flashover can still come without one.",
    FORECAST: "Stay at the controls and keep clear of the cage.",
    DANGER: "Flashover may follow at any moment. Be ready to switch off.",
}
LIMIT_ADVICE = {
    SECURE: "The current can still reach the limit without one.",
    FORECAST: ADVICE[FORECAST],
    DANGER: "The specimen fails if this lasts. Watch it for fire.",
}
DANGER_PEAK_MA = 100.0
#: Stage → the level over the baseline at which a restless current reaches it.
GROWTH = {DANGER: 2.0, FORECAST: 1.5}
#: Stage → the separate surges in a minute that reach it.
SURGES = {DANGER: 5, FORECAST: 2}
HOLD_S = 60.0


@dataclass(frozen=True)
class Alert:
    stage: str = SECURE
    #: Why, in words.
    rule: str = ""
    #: It warns of a current limit, and not of a flashover.
    of_limit: bool = False

    @property
    def advice(self) -> str:
        return (LIMIT_ADVICE if self.of_limit else ADVICE)[self.stage]

    @property
    def text(self) -> str:
        headline = f"{STAGE_WORDS[self.stage].upper()}."
        return " ".join(filter(None, (headline, self.rule, self.advice)))


@dataclass(frozen=True, eq=False)
class Evidence:
    """A rule, and for each time whether it is met."""

    alert: Alert
    is_met: Flags | bool
    #: The stage is kept this long after the rule was last met.
    hold_s: float = HOLD_S


@dataclass(frozen=True)
class Change:
    time_s: float
    alert: Alert


def peak_evidence(
    peak_ma: Samples | float, limit_ma: float, hold_s: float = HOLD_S
) -> list[Evidence]:
    return [
        Evidence(Alert(stage, f"A peak reached {ma:.3g} mA."), peak_ma >= ma, hold_s)
        for stage, ma in ((DANGER, limit_ma), (FORECAST, limit_ma / 2))
    ]


def trend_evidence(signs: Signs) -> list[Evidence]:
    found = []
    for stage in (DANGER, FORECAST):
        grown = Alert(
            stage, f"The current is restless, at {GROWTH[stage]:g} × its baseline or more."
        )
        surging = Alert(stage, f"Surges of {SURGE:g} × the current keep coming.")
        found.append(Evidence(grown, signs.restless & (signs.growth >= GROWTH[stage])))
        found.append(Evidence(surging, signs.surges >= SURGES[stage]))
    jump = Alert(FORECAST, f"The current jumped to {JUMP:g} × its level or more.")
    return [*found, Evidence(jump, signs.jumped)]


class Warner:
    """Keeps each stage for a time after its rule was last met."""

    def __init__(self) -> None:
        self.alert = Alert()
        self._until_s: dict[Alert, float] = {}

    def update(self, time_s: Samples, evidence: Sequence[Evidence]) -> list[Change]:
        """Each change of stage at these rising times. Give the same rules every time."""
        ranked = sorted(evidence, key=lambda each: each.alert.stage != DANGER)
        alerts = [*(each.alert for each in ranked), Alert()]
        chosen = np.full(len(time_s), len(ranked))
        for rank, each in reversed(list(enumerate(ranked))):
            held_s = self._until_s.get(each.alert, -math.inf)
            if held_s >= time_s[0] or np.any(each.is_met):
                until_s = np.maximum.accumulate(np.where(each.is_met, time_s + each.hold_s, held_s))
                self._until_s[each.alert] = until_s[-1]
                chosen[time_s <= until_s] = rank
        changes = []
        for at in np.flatnonzero(np.diff(chosen, prepend=-1)).tolist():
            before, self.alert = self.alert, alerts[chosen[at]]
            if self.alert.stage != before.stage:
                changes.append(Change(float(time_s[at]), self.alert))
        return changes


def first_times(changes: Sequence[Change]) -> dict[str, float]:
    """Stage → when it was first reached. Danger includes the forecast."""
    first_s: dict[str, float] = {}
    for change in changes:
        if change.alert.stage != SECURE:
            first_s.setdefault(change.alert.stage, change.time_s)
            first_s.setdefault(FORECAST, change.time_s)
    return first_s
