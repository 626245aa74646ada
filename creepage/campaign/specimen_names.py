"""Renaming a specimen. Its name is its id, so every record that names it is amended with it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from creepage.campaign.records import Amendment, Capture, Coating, Photo, Run, Specimen
from creepage.campaign.store import Campaign


@dataclass(frozen=True)
class HeldName:
    """A name that one specimen had. Afterwards another specimen may have it."""

    name: str
    since: float
    until: float


def rename(
    campaign: Campaign, specimen: Specimen, name: str, reason: str, operator: str | None
) -> Specimen:
    with campaign.transaction():
        campaign.query("PRAGMA defer_foreign_keys = ON")  # Until this transaction ends.
        renamed = campaign.amend(specimen, reason, operator, id=name)
        for kind in (Coating, Run, Capture, Photo):
            for record in campaign.all(kind, specimen=specimen.id):
                campaign.amend(record, reason, operator, specimen=name)
    return renamed


def renamings(campaign: Campaign) -> list[Amendment]:
    return campaign.amendments(table=Specimen.table, field="id")


def names_held(renamed: Sequence[Amendment], name: str) -> list[HeldName]:
    """Of the specimen that has this name today, the newest first."""
    held, until = [], math.inf
    for change in reversed(renamed):
        if name in (change.new, change.old):
            held.append(HeldName(name, change.at, until))
            if change.old == name:  # It was registered after another gave that name up.
                return held
            name, until = change.old, change.at
    return [*held, HeldName(name, -math.inf, until)]


def name_at(campaign: Campaign, name: str, revision: int) -> str | None:
    """What the specimen was called at that revision; None if that name was then another's."""
    later = [change for change in renamings(campaign) if change.number > revision]
    first = names_held(later, name)[-1]
    return first.name if first.since == -math.inf else None


def under_todays_names(amendments: Sequence[Amendment]) -> list[Amendment]:
    """An amendment is stored under the name that its specimen had at the time."""
    today: dict[str, str] = {}
    found = []
    for change in reversed(amendments):
        if change.table == Specimen.table:
            if change.field == "id":
                today[change.old] = today.pop(change.new, change.new)
            change = replace(change, record=today.get(change.record, change.record))
        found.append(change)
    return found[::-1]
