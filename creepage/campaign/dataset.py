"""The labelled set: accepted captures of washed coatings, each with its clean reference."""

from dataclasses import dataclass

from creepage.campaign.records import Capture, Coating, Purpose, Status, Wash
from creepage.campaign.references import References
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.severity import ClassScheme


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
    if capture.status is Status.LOST:
        raise CreepageError(f"Capture {id} is written off as lost, so it is left out already.")
    return campaign.amend(capture, reason, operator, status=Status.EXCLUDED, status_reason=reason)


def include(campaign: Campaign, id: str, reason: str, operator: str | None = None) -> Capture:
    """Accept a capture that was excluded or retaken, or whose lost file has been found."""
    capture = campaign.get(Capture, id)
    if capture.status is Status.LOST:
        campaign.checked_content(capture)
    return campaign.amend(capture, reason, operator, status=Status.ACCEPTED, status_reason="")
