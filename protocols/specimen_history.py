"""The specimen register as it is shown: each specimen's state, and all that happened to it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from calibration.register import when
from creepage.campaign.key_words import describe_key
from creepage.campaign.records import (
    Amendment,
    Capture,
    Coating,
    Outcome,
    Photo,
    Purpose,
    Run,
    Specimen,
    Status,
    Wash,
)
from creepage.campaign.specimen_names import names_held, renamings, under_todays_names
from creepage.campaign.store import Campaign
from creepage.condition import describe_voltage
from creepage.severity import scheme_of
from protocols.engine.board import board
from protocols.journal.events import RunEnded
from protocols.journal.history import History
from protocols.specimens import REGISTER, as_typed, require_specimen


@dataclass(frozen=True)
class Registered:
    specimen: Specimen
    coatings: int
    #: As on the board; empty while nothing is in flight.
    state: str


@dataclass(frozen=True)
class PastEvent:
    at: float
    what: str
    record: str
    details: str
    operator: str


@dataclass(frozen=True)
class SpecimenHistory:
    specimen: Specimen
    former_names: list[str]
    photos: list[Photo]
    #: Oldest first.
    events: list[PastEvent]

    @property
    def nameplate(self) -> list[tuple[str, str]]:
        """The label and the text of each value that is known."""
        texts = [(REGISTER[key][0], as_typed(key, getattr(self.specimen, key))) for key in REGISTER]
        texts.append(("Earlier names", ", ".join(self.former_names)))
        return [(label, text) for label, text in texts if text]


def register(campaign: Campaign, now: float) -> list[Registered]:
    with campaign.transaction():
        coatings = Counter(coating.specimen for coating in campaign.all(Coating))
        # The board lists open runs first, and those say most.
        states = {row.specimen: row.state for row in reversed(board(campaign, now))}
        specimens = campaign.all(Specimen)
    return [Registered(each, coatings[each.id], states.get(each.id, "")) for each in specimens]


def history_of(campaign: Campaign, name: str) -> SpecimenHistory:
    with campaign.transaction():
        specimen = require_specimen(campaign, name)
        photos = campaign.all(Photo, specimen=specimen.id)
        events = [
            PastEvent(specimen.at, "Registered", specimen.id, "", specimen.operator),
            *(PastEvent(p.at, "Photo", p.id, p.note or p.source, p.operator) for p in photos),
            *(_test(campaign, run) for run in campaign.all(Run, specimen=specimen.id)),
            *_coatings(campaign, specimen),
        ]
        events += _corrections(campaign, specimen, {event.record for event in events[1:]})
        _, *former = names_held(renamings(campaign), specimen.id)
    return SpecimenHistory(
        specimen,
        [held.name for held in former],
        [photo for photo in photos if not photo.withdrawn],
        sorted(events, key=lambda event: event.at),
    )


def _test(campaign: Campaign, run: Run) -> PastEvent:
    ended = History(campaign, run).last(RunEnded)
    details = [run.recipe["name"], ended.event.ending if ended else "open"]
    for purpose, words in ((Purpose.TEST, "captures"), (Purpose.REFERENCE, "clean references")):
        if count := campaign.count(Capture, run=run.id, purpose=purpose, status=Status.ACCEPTED):
            details.append(f"{words}: {count}")
    return PastEvent(run.at, "Test", run.id, "; ".join(details), run.operator)


def _coatings(campaign: Campaign, specimen: Specimen) -> Iterator[PastEvent]:
    scheme = scheme_of(campaign)
    for coat in campaign.all(Coating, specimen=specimen.id):
        amounts = {"g NaCl": coat.nacl_g, "g kaolin": coat.kaolin_g, "ml water": coat.water_ml}
        details = [f"{value:g} {what}" for what, value in amounts.items() if value is not None]
        details += [f"batch {coat.batch}"] * bool(coat.batch)
        details += [f"class {coat.stated_class}"] * bool(coat.stated_class)
        yield PastEvent(coat.at, "Coating", coat.id, ", ".join(details), coat.operator)
        for wash in campaign.all(Wash, coating=coat.id):
            esdd = f"{wash.esdd_mg_cm2:.4g} mg/cm², class {scheme.classify(wash.esdd_mg_cm2)}"
            yield PastEvent(wash.at, "ESDD", wash.id, f"{coat.id}: {esdd}", wash.operator)
        for test in campaign.all(Outcome, coating=coat.id):
            words = f"{coat.id} at {describe_voltage(test.voltage_kv)}: {test.words}"
            yield PastEvent(test.at, "Outcome", test.id, words, test.operator)


def _corrections(campaign: Campaign, specimen: Specimen, records: set[str]) -> Iterator[PastEvent]:
    """One event for each record that a correction changed."""

    def is_shown(change: Amendment) -> bool:
        if change.table == Specimen.table:
            return change.record == specimen.id
        # A renaming is shown once, and not again for each record that followed it.
        return change.record in records and change.field != "specimen"

    own = filter(is_shown, under_todays_names(campaign.amendments()))
    for (record, reason, *_), group in groupby(
        own, lambda c: (c.record, c.reason, c.operator, when(c.at))
    ):
        changes = list(group)
        told = filter(None, map(describe_change, changes))
        what = "; ".join(told) or ", ".join(describe_key(change.field) for change in changes)
        last = changes[-1]
        yield PastEvent(last.at, "Correction", record, f"{what}. Reason: {reason}", last.operator)


def describe_change(change: Amendment) -> str:
    """Empty for a value that is too long to show, such as the readings of a wash."""
    key, both = change.field, (change.old, change.new)
    if change.table == Specimen.table:
        label = REGISTER[key][0] if key in REGISTER else "Name"
        old, new = (as_typed(key, value) or "none" for value in both)
    elif key in ("esdd_mg_cm2", "nacl_g"):
        label, unit = ("NaCl", "g") if key == "nacl_g" else ("ESDD", "mg/cm²")
        old, new = ("none" if value is None else f"{value:.4g} {unit}" for value in both)
    elif key == "coating":
        label, (old, new) = "Coating", both
    else:
        return ""
    return f"{label}: {old} → {new}"
