"""A specimen's time above its continuous operating voltage, and its cooling afterwards."""

import math
from dataclasses import replace

from creepage.condition import describe_voltage
from creepage.overvoltage import OvervoltageRating
from instruments.clock import Instant
from protocols.bench.status import HighVoltageState
from protocols.journal.events import VoltageChanged
from protocols.wording import span


class OvervoltageTimer:
    """All time above Uc counts against the limit of the highest voltage since the last cooling."""

    def __init__(
        self, rating: OvervoltageRating, last: VoltageChanged | None, now: Instant, cooling_s: float
    ) -> None:
        """It carries on from `last`, the latest that is on record of this specimen's voltage."""
        self.rating = rating
        self._spent_s = last.overvoltage_s if last else 0.0
        self._highest_kv = max(last.highest_kv, last.kilovolts) if last else 0.0
        self._above_since: Instant | None = None
        self._kilovolts = 0.0
        self._on = last is not None and last.state.in_doubt
        self._own_cooling_s = cooling_s
        #: The time that is spent may have been spent under a recipe that asks for a longer rest.
        self.cooling_s = max(cooling_s, last.cooling_s if last and last.highest_kv else 0.0)
        off_at = now.at if self._on else last.off_at if last else 0.0
        self._off = Instant(off_at, now.monotonic - (now.at - off_at))
        # After a crash nobody knows how long it stayed on, so take the whole limit as spent.
        if last and self._on and math.isfinite(rating.allowed_s(last.kilovolts)):
            self._spent_s = max(self._spent_s, self.limit_s)

    @property
    def limit_s(self) -> float:
        return self.rating.allowed_s(self._highest_kv)

    def spent_s(self, now: Instant) -> float:
        return self._spent_s + (now.longest_since(self._above_since) if self._above_since else 0)

    def left_s(self, kilovolts: float, now: Instant) -> float:
        """How much longer the specimen may stand this voltage."""
        allowed_s = self.rating.allowed_s(kilovolts)
        return (
            math.inf if math.isinf(allowed_s) else min(allowed_s, self.limit_s) - self.spent_s(now)
        )

    def follow(self, kilovolts: float, may_be_on: bool, now: Instant) -> None:
        """The voltage from now on."""
        self._kilovolts = kilovolts
        if math.isfinite(self.rating.allowed_s(kilovolts)):
            self._above_since = self._above_since or now
            self._highest_kv = max(self._highest_kv, kilovolts)
        else:
            self._spent_s, self._above_since = self.spent_s(now), None
        if self._on and not may_be_on:
            self._off = now
        self._on = may_be_on

    def excess(self, now: Instant) -> str:
        """Why the voltage must go off; empty while there is time left."""
        if self._above_since is None or self.spent_s(now) < self.limit_s:
            return ""
        if not self.limit_s:
            return "The voltage rose beyond what the specimen's overvoltage curve allows."
        return (
            "The specimen has been above its continuous operating voltage of"
            f" {describe_voltage(self.rating.continuous_kv or 0)}"
            f" for the {span(self.limit_s)} that are allowed."
            f" It must cool for {span(self.cooling_s)} before it is above that voltage again."
        )

    def rested_s(self, now: Instant) -> float:
        return max(0.0, now.shortest_since(self._off))

    def has_cooled(self, now: Instant) -> bool:
        return not self._on and self.rested_s(now) >= self.cooling_s

    def cooled(self) -> None:
        self._spent_s = self._highest_kv = 0.0
        self.cooling_s = self._own_cooling_s

    def stamp(self, change: VoltageChanged, now: Instant) -> VoltageChanged:
        """With what the next timer needs to carry on."""
        # A voltage that nobody asked for, and that is left on, is known only by its measurement.
        left_on = change.state is HighVoltageState.UNKNOWN and self._above_since is not None
        return replace(
            change,
            kilovolts=self._kilovolts if left_on else change.kilovolts,
            overvoltage_s=self.spent_s(now),
            highest_kv=self._highest_kv,
            off_at=self._off.at,
            cooling_s=self.cooling_s,
        )
