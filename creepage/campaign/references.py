"""Pairing a capture with a clean reference of the same specimen, at the same condition."""

import math
from bisect import bisect_right
from collections import defaultdict
from enum import IntEnum
from itertools import combinations

from creepage.campaign.records import Capture, Purpose, Run, Status
from creepage.campaign.store import Campaign
from creepage.condition import Condition

#: Archives often give the voltage as it was read: 10.02 kV is the level of 10 kV.
SAME_VOLTAGE = 0.01
SAME_FREQUENCY = 0.03
#: Two readings of one climate differ by this much if a chamber holds it to 1.5 K and 2 %RH.
SAME_TEMPERATURE_K, SAME_HUMIDITY_PCT = 3.0, 4.0
#: As a share of those tolerances: what converting a recipe's units can leave.
ROUNDING = 0.001


class _Match(IntEnum):
    """How well two climates agree, best first."""

    SAME = 0
    WITHIN_TOLERANCE = 1
    #: Only one of the two has a temperature, or a humidity.
    UNKNOWN = 2
    OTHER = 3


class References:
    def __init__(self, campaign: Campaign) -> None:
        self._campaign = campaign
        self._run_climates: dict[str, tuple[float, float] | None] = {}
        self._serving: dict[tuple[object, ...], tuple[_Match, list[Capture]]] = {}
        self._known: dict[tuple[str, bool], list[tuple[Capture, Condition]]] = defaultdict(list)
        accepted = campaign.all(Capture, purpose=Purpose.REFERENCE, status=Status.ACCEPTED)
        for clean in sorted(accepted, key=lambda clean: clean.at):
            self._known[clean.specimen, clean.simulated].append((clean, self._condition(clean)))

    def of(self, capture: Capture) -> Capture | None:
        condition = self._condition(capture)
        facts = (capture.simulated, capture.at, capture.mains_hz)
        found = self.latest(capture.specimen, condition, *facts)
        if found or capture.run:
            return found
        # Nobody can add to an archive, and many measured each clean specimen in just one climate.
        any_climate = Condition(condition.voltage_kv)
        only = self.latest(capture.specimen, any_climate, *facts)
        return only if only and not only.run else None

    def latest(
        self,
        specimen: str,
        condition: Condition,
        simulated: bool,
        before: float = math.inf,
        mains_hz: float | None = None,
    ) -> Capture | None:
        """The last one taken before the given time, or else the first one after it."""
        _, serving = self._best(specimen, condition, simulated, mains_hz)
        earlier = bisect_right(serving, before, key=lambda clean: clean.at)
        return serving[max(earlier - 1, 0)] if serving else None

    def latest_certain(
        self, specimen: str, condition: Condition, simulated: bool, mains_hz: float | None = None
    ) -> Capture | None:
        """The last one that is known to be of this climate, so that no new one is needed."""
        match, serving = self._best(specimen, condition, simulated, mains_hz)
        return serving[-1] if match is _Match.SAME else None

    def _condition(self, capture: Capture) -> Condition:
        condition = capture.condition
        if not condition.nominal and capture.run and (climate := self._only_climate(capture.run)):
            return Condition(capture.voltage_kv, *climate, nominal=True)
        return condition

    def _only_climate(self, run: str) -> tuple[float, float] | None:
        """Captures of campaign format 1 have no nominal climate, but their recipe has just one."""
        if run not in self._run_climates:
            found = self._campaign.find(Run, id=run)
            climate = found.recipe.get("climate") if found else None
            self._run_climates[run] = None
            if climate:
                pair = (climate["temperature_c"], climate["humidity_pct"])
                if not any(isinstance(value, list) for value in pair):
                    self._run_climates[run] = pair
        return self._run_climates[run]

    def _best(
        self, specimen: str, wanted: Condition, simulated: bool, mains_hz: float | None
    ) -> tuple[_Match, list[Capture]]:
        """The references that serve equally well, oldest first."""
        if (key := (specimen, simulated, wanted, mains_hz)) not in self._serving:
            known = self._known[specimen, simulated]
            known = [pair for pair in known if _same_supply(pair[0].mains_hz, mains_hz)]
            self._serving[key] = _choose(known, wanted)
        return self._serving[key]


def differ_in_climate(capture: Capture, reference: Capture) -> bool:
    """Only an imported capture can have such a reference."""
    return not capture.run and _match(capture.condition, reference.condition) is _Match.OTHER


def _same_supply(one_hz: float | None, other_hz: float | None) -> bool:
    """A capacitive current grows with the frequency. None is for one that is not known."""
    return not (one_hz and other_hz) or math.isclose(one_hz, other_hz, rel_tol=SAME_FREQUENCY)


def _choose(
    known: list[tuple[Capture, Condition]], wanted: Condition
) -> tuple[_Match, list[Capture]]:
    rated = [
        (_match(condition, wanted), clean, condition)
        for clean, condition in known
        if math.isclose(condition.voltage_kv, wanted.voltage_kv, rel_tol=SAME_VOLTAGE)
    ]
    best = min((match for match, _, _ in rated), default=_Match.OTHER)
    chosen = [(clean, condition) for match, clean, condition in rated if match is best]
    if best is _Match.UNKNOWN:
        # With references of several climates, and no climate to choose by, any pair is a guess.
        pairs = combinations({condition for _, condition in chosen}, 2)
        best = max([best, *(_match(*pair) for pair in pairs)])
    if best is _Match.OTHER:
        return best, []
    level = min((each.voltage_kv for _, each in chosen), key=lambda kv: abs(kv - wanted.voltage_kv))
    return best, [clean for clean, condition in chosen if condition.voltage_kv == level]


def _match(one: Condition, other: Condition) -> _Match:
    pairs = (
        (one.temperature_c, other.temperature_c, SAME_TEMPERATURE_K),
        (one.humidity_pct, other.humidity_pct, SAME_HUMIDITY_PCT),
    )
    shares = [abs(a - b) / allowed for a, b, allowed in pairs if a is not None and b is not None]
    apart = max(shares, default=0)
    if apart > (0 if one.nominal and other.nominal else 1) + ROUNDING:
        return _Match.OTHER
    if any((a is None) != (b is None) for a, b, _ in pairs):
        return _Match.UNKNOWN
    return _Match.SAME if apart <= 0.5 + ROUNDING else _Match.WITHIN_TOLERANCE
