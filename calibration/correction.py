"""What every correction shares: one transaction, a reason, and an account of what it changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from calibration.register import when
from creepage.campaign.dataset import stated_classes
from creepage.campaign.products import Product, amended_since, products
from creepage.campaign.records import Amendment, Record, Wash
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.name_lists import some
from creepage.severity import scheme_of


@dataclass
class Correction:
    campaign: Campaign
    reason: str
    operator: str | None
    #: What could not be recomputed, in words.
    left: list[str] = field(default_factory=list)
    # The rest is filled in when the correction ends.
    amendments: list[Amendment] = field(default_factory=list)
    #: (coating, old class, new class)
    reclassified: list[tuple[str, str, str]] = field(default_factory=list)
    stale: list[Product] = field(default_factory=list)

    def amend(self, record: Record, **changes: Any) -> None:
        self.campaign.amend(record, self.reason, self.operator, **changes)

    @property
    def summary(self) -> str:
        records = list(dict.fromkeys(amendment.record for amendment in self.amendments))
        return f"Amended {some(records)}." if records else "Nothing was changed."

    @property
    def renamings(self) -> list[str]:
        return [f"{a.old} is now called {a.new}." for a in self.amendments if a.field == "id"]

    @property
    def esdds(self) -> list[tuple[str, str, str]]:
        """(wash, old ESDD, new ESDD), in mg/cm²."""
        changed = [each for each in self.amendments if each.field == "esdd_mg_cm2"]
        return [(each.record, f"{each.old:.4g}", f"{each.new:.4g}") for each in changed]

    def lines(self) -> list[str]:
        return [
            self.summary,
            *self.renamings,
            *(f"{wash}: ESDD {old} → {new} mg/cm²" for wash, old, new in self.esdds),
            *(f"{coating}: class {old} → {new}" for coating, old, new in self.reclassified),
            *self.left,
            *(f"Now stale: {each.kind} {each.path} of {when(each.at)}" for each in self.stale),
        ]


@contextmanager
def correcting(campaign: Campaign, reason: str, operator: str | None) -> Iterator[Correction]:
    """One transaction: either every amendment made inside it is stored, or none is."""
    if not reason.strip():
        raise CreepageError("An amendment needs a reason. Say what was wrong.")
    correction = Correction(campaign, reason.strip(), operator)
    with campaign.transaction():
        revision, before = campaign.revision, _classes(campaign)
        yield correction
        correction.amendments = [each for each in campaign.amendments() if each.number > revision]
        correction.left += _new_doubts(correction.amendments)
        after = _classes(campaign)
        classes = ((c, before.get(c, "none"), after.get(c, "none")) for c in before | after)
        correction.reclassified = [(c, old, new) for c, old, new in classes if old != new]
        if amended_since(campaign, revision):
            correction.stale = products(campaign)


def _new_doubts(amendments: list[Amendment]) -> list[str]:
    """The flags that came with a new ESDD, since a correction can be a slip too."""
    recomputed = {each.record for each in amendments if each.field == "esdd_mg_cm2"}
    return [
        f"{each.record}: {flag}"
        for each in amendments
        if each.field == "flags" and each.record in recomputed
        for flag in each.new
        if flag not in each.old
    ]


def _classes(campaign: Campaign) -> dict[str, str]:
    scheme = scheme_of(campaign)
    washed = {wash.coating: scheme.classify(wash.esdd_mg_cm2) for wash in campaign.all(Wash)}
    return stated_classes(campaign) | washed
