"""The campaign's specimens and coatings by the lab's own names, plus those an import adds."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeVar

from creepage.campaign.records import Capture, Coating, Record, Specimen, Wash
from creepage.campaign.specimen_names import under_todays_names
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError

R = TypeVar("R", bound=Record)

CLEAN = "clean"
MAX_NAME = 100
#: A typed ESDD is rounded, so it counts as equal to a computed one that is this close.
ROUNDING = 0.01


def folded(name: str) -> str:
    return " ".join(name.casefold().split())


class Known:
    """Labs reuse coating names from specimen to specimen. Those get the id "specimen/name"."""

    def __init__(self, campaign: Campaign | None, pairs: Iterable[tuple[str, str]]) -> None:
        """`pairs` are the specimen and coating names of all rows."""
        self._campaign = campaign
        self.new: list[Record] = []
        self.washes = {wash.coating: wash for wash in self.stored(Wash)}
        self._specimens = {specimen.id: specimen for specimen in self.stored(Specimen)}
        self._earlier: dict[tuple[str, str, str], list[Any]] = defaultdict(list)
        for change in under_todays_names(campaign.amendments()) if campaign else ():
            self._earlier[change.table, change.record, change.field].append(change.old)
        #: Coating → the washes that were stored on it by mistake.
        self._moved: dict[str, list[Wash]] = defaultdict(list)
        for wash in self.washes.values():
            for former in self.ever(wash, "coating")[1:]:
                self._moved[former].append(wash)
        self._named: dict[str, list[Coating]] = defaultdict(list)
        for coating in self.stored(Coating):
            self._index(coating)
        self._users: dict[str, set[str]] = defaultdict(set)
        for specimen, name in pairs:
            self._users[folded(name)].add(folded(specimen))

    def stored(self, kind: type[R]) -> list[R]:
        return self._campaign.all(kind) if self._campaign else []

    def current_channel(self, capture: Capture) -> str | None:
        """The channel of its file that a stored capture was imported from."""
        details = self._campaign.waveform(capture).details if self._campaign else {}
        return details.get("current channel")

    def ever(self, record: Record, field: str) -> list[Any]:
        """The field's value now and before each amendment. An old file may hold any of them."""
        return [getattr(record, field), *self._earlier.get((record.table, record.id, field), ())]

    def refuse_moved_wash(self, coating: Coating, esdd_mg_cm2: float) -> None:
        """Importing an old file again must not put back a label that was withdrawn."""
        for wash in () if coating.id in self.washes else self._moved[coating.id]:
            values = self.ever(wash, "esdd_mg_cm2")
            if any(math.isclose(esdd_mg_cm2, value, rel_tol=ROUNDING) for value in values):
                raise CreepageError(
                    f"this ESDD was moved from coating {coating.id} to {wash.coating}, as wash"
                    f" {wash.id}. Fix the row."
                )

    def specimen(self, wanted: Specimen) -> Specimen:
        """The specimen with the id of `wanted`. If there is none, `wanted` is added."""
        _check_name(wanted)
        alike = (known for id, known in self._specimens.items() if folded(id) == folded(wanted.id))
        renamed = (
            known
            for known in self._specimens.values()
            if folded(wanted.id) in map(folded, self.ever(known, "id"))
        )
        found = self._specimens.get(wanted.id) or next(alike, None) or next(renamed, None)
        if not found:
            self._specimens[wanted.id] = wanted
            self.new.append(wanted)
        return found or wanted

    def coating(self, wanted: Coating) -> Coating:
        """The coating of that name on its specimen. If there is none, `wanted` is added."""
        _check_name(wanted)
        if folded(wanted.id) == CLEAN:
            raise CreepageError(f"{wanted.id!r} marks a reference, and cannot name a coating.")
        for coating in self._named[folded(wanted.id)]:
            if coating.specimen == wanted.specimen:
                return coating
        if self._named[folded(wanted.id)] or len(self._users[folded(wanted.id)]) > 1:
            wanted = replace(wanted, id=f"{wanted.specimen}/{wanted.id}")
        if self._named[folded(wanted.id)]:
            raise CreepageError(f"another specimen has a coating {wanted.id!r}. Rename this one.")
        self.new.append(wanted)
        self._index(wanted)
        return wanted

    def only_coating(self, name: str) -> Coating:
        """The one coating with this name, for a row that names no specimen."""
        found = self._named[folded(name)]
        if len(found) != 1:
            fault = "several specimens have a" if found else "the campaign has no"
            raise CreepageError(f"{fault} coating {name!r}. Check it, or add a column `specimen`.")
        return found[0]

    def _index(self, coating: Coating) -> None:
        short = (coating.id.removeprefix(f"{name}/") for name in self.ever(coating, "specimen"))
        for name in {coating.id, *short}:
            self._named[folded(name)].append(coating)


def _check_name(record: Record) -> None:
    if not record.id.strip() or len(record.id) > MAX_NAME or min(record.id) < " ":
        kind = type(record).__name__.lower()
        raise CreepageError(f"the {kind} needs a name, of up to {MAX_NAME} characters on one line.")
