"""A long test's time under voltage, its gaps and its interruptions, as its journal gives them."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from protocols.journal.events import (
    Event,
    Interrupted,
    Observed,
    RecordsMissed,
    UnderVoltage,
    WettingEnded,
)
from protocols.journal.history import History
from protocols.recipes.recipe import Recipe

#: An analyser counts the last cycles of a second with the next one. They are not lost.
HELD_BACK_S = 0.1
#: The voltage went off by itself, and the records cannot say why.
POSSIBLE_FLASHOVER = "possible flashover"


@dataclass(frozen=True)
class Interruption:
    from_s: float
    #: None while it lasts.
    to_s: float | None
    cause: str


class VoltageTime:
    """Give `note` each event in order. Times are from the test's first record."""

    def __init__(self) -> None:
        self.interruptions: list[Interruption] = []
        #: These are within the time under voltage.
        self.gaps, self.gap_s = 0, 0.0
        self.possible_flashovers = 0
        #: Since when the time is running, if it is.
        self.counting: UnderVoltage | None = None
        self._counted_s: defaultdict[float, float] = defaultdict(float)

    @classmethod
    def of(cls, history: History, until_s: float = math.inf) -> Self:
        """Up to the end of this run's own test, or `until_s`. Other positions may have gone on."""
        time = cls()
        kinds = (UnderVoltage, Interrupted, RecordsMissed, Observed, WettingEnded)
        for logged in history.in_order(*kinds):
            if (logged.event.time_s or 0.0) > until_s:
                continue
            time.note(logged.event)
            if isinstance(logged.event, WettingEnded):
                break
        return time

    def note(self, event: Event) -> None:
        match event:
            case UnderVoltage(time_s=time_s):
                self._stop(time_s)
                if self.interruptions and self.interruptions[-1].to_s is None:
                    self.interruptions[-1] = replace(self.interruptions[-1], to_s=time_s)
                self.counting = event
            case Interrupted(time_s=time_s, cause=cause) if self.counting:
                self._stop(time_s)
                self.interruptions.append(Interruption(time_s, None, cause))
            case RecordsMissed(gap_s=gap_s) if self.counting:
                self.gaps, self.gap_s = self.gaps + 1, self.gap_s + gap_s
            case Observed(event=name) if name == POSSIBLE_FLASHOVER:
                self.possible_flashovers += 1
            case WettingEnded(time_s=float(time_s)):
                self._stop(time_s)

    def seconds(self, now_s: float, kilovolts: float | None = None) -> float:
        """At one level, or at all of them. `now_s` is the end of the latest record."""
        counted = self._counted_s.copy()
        if self.counting:
            counted[self.counting.kilovolts] += max(0.0, now_s - self.counting.time_s)
        return sum(counted.values()) if kilovolts is None else counted[kilovolts]

    def completed_kv(self, recipe: Recipe, now_s: float) -> list[float]:
        """The levels that have had their whole time."""
        assert recipe.long_test is not None
        needed_s = recipe.long_test.duration_h * 3600
        return [kv for kv in recipe.voltage.levels_kv if self.seconds(now_s, kv) >= needed_s]

    def whole_s(self, recipe: Recipe, now_s: float) -> float:
        """What was planned, and the time that levels were held too long before the next."""
        assert recipe.long_test is not None
        needed_s = recipe.long_test.duration_h * 3600
        over_s = (self.seconds(now_s, kv) - needed_s for kv in recipe.voltage.levels_kv[:-1])
        return recipe.planned_s + sum(max(0.0, each) for each in over_s)

    def coverage(self, now_s: float, covered_s: float) -> float:
        """`covered_s` is the length of all records, which a scope takes with dead time between."""
        if not (seconds := self.seconds(now_s)):
            return 0.0
        covered_s += HELD_BACK_S
        return max(0.0, min(covered_s / seconds, 1 - self.gap_s / seconds))

    def _stop(self, time_s: float) -> None:
        if self.counting:
            self._counted_s[self.counting.kilovolts] = self.seconds(time_s, self.counting.kilovolts)
        self.counting = None


def long_totals(
    recipe: Recipe, totals: Mapping[str, Any], time: VoltageTime, end: str, now_s: float = 0.0
) -> dict[str, Any]:
    """A monitor's totals, with what only the journal knows."""
    now_s = max(totals["elapsed_s"], now_s)
    assert recipe.long_test is not None
    return {
        **totals,
        "under_voltage_s": time.seconds(now_s),
        "planned_s": recipe.planned_s,
        "coverage": time.coverage(now_s, totals["covered_s"]),
        "gaps": time.gaps,
        "gap_s": time.gap_s,
        "interruptions": len(time.interruptions),
        "withstood_kv": max(time.completed_kv(recipe, now_s), default=None),
        "levels": len(recipe.voltage.levels_kv),
        "limit_ma": recipe.long_test.limit_ma,
        "flashovers_allowed": recipe.long_test.flashovers_allowed,
        "possible_flashovers": time.possible_flashovers,
        "end": end,
    }
