"""The labelled set: accepted captures of washed coatings, each with its clean reference."""

import math
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass

from creepage.campaign.records import Capture, Coating, Purpose, Status, Wash
from creepage.campaign.store import Campaign
from creepage.severity import ClassScheme

#: Archives often give the voltage as it was read: 10.02 kV is the level of 10 kV.
SAME_VOLTAGE = 0.01


@dataclass(frozen=True)
class Labelled:
    capture: Capture
    wash: Wash
    reference: Capture | None

    @property
    def simulated(self) -> bool:
        return self.capture.simulated or self.wash.simulated


@dataclass(frozen=True)
class ClassOnly:
    """A capture whose coating has a stated class, but no wash and so no ESDD."""

    capture: Capture
    severity_class: str
    reference: Capture | None
    wash: None = None

    @property
    def simulated(self) -> bool:
        return self.capture.simulated


class References:
    """Finds the clean reference of the same specimen at the same voltage."""

    def __init__(self, campaign: Campaign) -> None:
        self._known: dict[tuple[str, float, bool], list[Capture]] = defaultdict(list)
        accepted = campaign.all(Capture, purpose=Purpose.REFERENCE, status=Status.ACCEPTED)
        for clean in sorted(accepted, key=lambda clean: clean.at):
            self._known[clean.specimen, clean.voltage_kv, clean.simulated].append(clean)

    def latest(
        self, specimen: str, voltage_kv: float, simulated: bool, before: float = float("inf")
    ) -> Capture | None:
        """The last one taken before the given time, or else the first one after it."""
        levels = [kv for name, kv, mark in self._known if (name, mark) == (specimen, simulated)]
        nearest = min(levels, key=lambda kv: abs(kv - voltage_kv), default=math.inf)
        if not math.isclose(nearest, voltage_kv, rel_tol=SAME_VOLTAGE):
            return None
        candidates = self._known[specimen, nearest, simulated]
        earlier = bisect_right(candidates, before, key=lambda clean: clean.at)
        return candidates[max(earlier - 1, 0)]

    def of(self, capture: Capture) -> Capture | None:
        return self.latest(capture.specimen, capture.voltage_kv, capture.simulated, capture.at)


def labelled(campaign: Campaign) -> list[Labelled]:
    with campaign.transaction():
        campaign.check_afresh(Capture)
        washes = {wash.coating: wash for wash in campaign.all(Wash)}
        captures = campaign.all(Capture, purpose=Purpose.TEST, status=Status.ACCEPTED)
        references = References(campaign)
    return [
        Labelled(capture, washes[capture.coating], references.of(capture))
        for capture in captures
        if capture.coating in washes
    ]


def class_only(campaign: Campaign) -> list[ClassOnly]:
    with campaign.transaction():
        classes = stated_classes(campaign)
        if not classes:
            return []
        captures = campaign.all(Capture, purpose=Purpose.TEST, status=Status.ACCEPTED)
        references = References(campaign)
    return [
        ClassOnly(capture, classes[capture.coating], references.of(capture))
        for capture in captures
        if capture.coating in classes
    ]


def stated_classes(campaign: Campaign) -> dict[str, str]:
    """Each coating that has only a class → that class."""
    washed = {wash.coating for wash in campaign.all(Wash)}
    return {
        c.id: c.stated_class for c in campaign.all(Coating) if c.stated_class and c.id not in washed
    }


def class_of(row: Labelled | ClassOnly, scheme: ClassScheme) -> str:
    return (
        row.severity_class if isinstance(row, ClassOnly) else scheme.classify(row.wash.esdd_mg_cm2)
    )


def exclude(campaign: Campaign, id: str, reason: str, operator: str | None = None) -> Capture:
    """Leave a capture out of exports and models. It stays in the campaign."""
    capture = campaign.get(Capture, id)
    return campaign.amend(capture, reason, operator, status=Status.EXCLUDED, status_reason=reason)


def include(campaign: Campaign, id: str, reason: str, operator: str | None = None) -> Capture:
    """Accept a capture that was excluded or retaken."""
    capture = campaign.get(Capture, id)
    return campaign.amend(capture, reason, operator, status=Status.ACCEPTED, status_reason="")
