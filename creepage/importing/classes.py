"""Labels that are only a class, for coatings whose ESDD is not known."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from creepage.campaign.records import CampaignSetting, Coating
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.importing.file_list import FileRow
from creepage.importing.known import Known, folded
from creepage.severity import PAPER, SCHEME_SETTING, SHIPPED, ClassScheme, load_scheme, scheme_of


class StatedClasses:
    """A coating's ESDD, from any row or any wash, goes before a class that a row states."""

    def __init__(
        self,
        campaign: Campaign | None,
        known: Known,
        rows: Iterable[FileRow],
        scheme: ClassScheme | None,
    ) -> None:
        """`scheme` is for a campaign that has no coatings yet."""
        self._known = known
        self._scheme = scheme_of(campaign) if campaign else PAPER
        if scheme and scheme != self._scheme:
            if known.stored(Coating) or self._scheme is not PAPER:
                raise CreepageError(
                    f"The campaign has the classes {self._scheme.name}. Change them first, with"
                    " `creepage amend classes`."
                )
            self._scheme = scheme
            known.new.append(
                CampaignSetting(id=SCHEME_SETTING, value=scheme.model_dump(mode="json"))
            )
        self._esdds = {_key(row): row.esdd_mg_cm2 for row in rows if row.esdd_mg_cm2 is not None}
        self._stated: dict[str, str] = {}
        #: Stored coatings, and the class that each lacked until now.
        self.completed: list[tuple[Coating, str]] = []

    def doubt(self, coating: Coating, row: FileRow) -> str:
        """Empty unless the row's class and the coating's ESDD disagree."""
        esdd = self._esdd(coating, row)
        if not row.severity_class or esdd is None:
            return ""
        found = self._scheme.classify(esdd)
        if folded(found) in (
            folded(row.severity_class),
            folded(row.severity_class.replace("_", " ")),
        ):
            return ""
        return f"The class {row.severity_class} is not used: the ESDD is in class {found}."

    def labels(self, coating: Coating, row: FileRow) -> bool:
        """Whether the row gives the coating a class that it lacked."""
        if not row.severity_class or self._esdd(coating, row) is not None:
            return False
        try:
            name = self._scheme.named(row.severity_class)
        except CreepageError as error:
            raise CreepageError(f"{error} {_other_classes(row.severity_class)}") from None
        had = self._stated.get(coating.id) or coating.stated_class
        if had and name not in (had, *self._known.ever(coating, "stated_class")):
            raise CreepageError(
                f"coating {coating.id} is in class {name} here, but {had} elsewhere. A coating has"
                " one class: fix the row, or amend the coating's class."
            )
        if had:
            return False
        self._stated[coating.id] = name
        if coating in self._known.new:
            self._known.new[self._known.new.index(coating)] = replace(coating, stated_class=name)
        else:
            self.completed.append((coating, name))
        return True

    def _esdd(self, coating: Coating, row: FileRow) -> float | None:
        wash = self._known.washes.get(coating.id)
        return wash.esdd_mg_cm2 if wash else self._esdds.get(_key(row))


def _other_classes(name: str) -> str:
    how = "with --classes, or on the Coatings page"
    for shipped in SHIPPED:
        with suppress(CreepageError):
            load_scheme(shipped).named(name)
            return f"Or choose the scheme {shipped}, {how}."
    return f"Or give the campaign your own scheme, {how}. `creepage classes --save` starts one."


def _key(row: FileRow) -> tuple[str, str]:
    return folded(row.specimen), folded(row.coating)
