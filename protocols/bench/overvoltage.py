"""A specimen's time above its continuous operating voltage, and its cooling afterwards."""

import math
from typing import Any

from protocols.bench.display import IN_DOUBT, span
from protocols.engine.context import RunFault, StepContext
from protocols.recipes.recipe import Voltage


class Overvoltage:
    """It carries on from `last`, the journal's latest word on this specimen's voltage."""

    def __init__(
        self,
        context: StepContext,
        limits: Voltage,
        continuous_kv: float | None,
        last: dict[str, Any],
    ) -> None:
        self._context = context
        self._limit_s = context.display.overvoltage_limit_s = limits.overvoltage_limit_s
        self._cooling_s = limits.cooling_min * 60
        self._continuous_kv = continuous_kv or math.inf
        self._above_since: float | None = None
        self._was_on = last.get("state") in IN_DOUBT
        self._off_at: float = last.get("off_at", 0.0)
        self._spent_s: float = last.get("overvoltage_s", 0.0)
        # After a crash nobody knows how long it stayed on, so take the whole limit as spent.
        if self._was_on and last["kilovolts"] > self._continuous_kv:
            self._spent_s = self._limit_s

    def left_s(self, kilovolts: float) -> float:
        """How much longer the specimen may stand this voltage."""
        return self._limit_s - self._total_s() if kilovolts > self._continuous_kv else math.inf

    def note(self, kilovolts: float, may_be_on: bool) -> dict[str, float]:
        """Count a change of voltage. The result goes in the journal."""
        clock = self._context.clock
        self._spent_s = self._total_s()
        self._above_since = clock.monotonic() if kilovolts > self._continuous_kv else None
        if self._was_on and not may_be_on:
            self._off_at = clock.now()
        self._was_on = may_be_on
        return {"overvoltage_s": self._spent_s, "off_at": self._off_at}

    def show(self) -> None:
        self._context.display.overvoltage_s = self._total_s()

    def watch(self) -> None:
        self.show()
        if self._above_since is not None and self._total_s() >= self._limit_s:
            raise RunFault(
                f"The specimen has been above its continuous operating voltage of"
                f" {self._continuous_kv:g} kV for the {span(self._limit_s)}"
                " that the recipe allows. It must cool before the test goes on."
            )

    def cool(self, kilovolts: float, needed_s: float) -> None:
        """With the voltage off, wait until the specimen can stand it for `needed_s`."""
        context = self._context
        left = min(self._cooling_s, self._off_at + self._cooling_s - context.clock.now())
        if left > 0 and self.left_s(kilovolts) >= needed_s:
            return
        end = context.clock.monotonic() + left
        while (left := end - context.clock.monotonic()) > 0:
            doing = f"The specimen has used its time at overvoltage. Cooling: {span(left)} left."
            context.say(doing, 1 - left / self._cooling_s)
            context.wait(min(left, 10))
        self._spent_s = 0.0

    def _total_s(self) -> float:
        if self._above_since is None:
            return self._spent_s
        return self._spent_s + self._context.clock.monotonic() - self._above_since
