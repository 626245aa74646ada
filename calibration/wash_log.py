"""Importing a lab's wash log: one row for each beaker, worked out like any other wash."""

import math
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from calibration.register import meter_doubts
from calibration.typed_surface import TypedSurface
from calibration.wash import record_wash, work_out
from calibration.wash_columns import NEEDED, PLAIN, wash_columns
from calibration.wash_inputs import Surface, WashInputs
from creepage.campaign.records import Coating, Specimen, Wash, login_name
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.importing.cells import is_yes, quantity_text
from creepage.importing.known import ROUNDING, Known, folded
from creepage.importing.plan import Action, ImportPlan, PlannedRow
from creepage.readers.table import Row, read_table
from creepage.severity import PAPER, scheme_of


@dataclass(frozen=True)
class _Planned:
    coating: Coating
    inputs: WashInputs
    facts: dict[str, Any]
    #: An ESDD that was imported without its readings, and now gets them.
    bare: Wash | None


def preview_wash_log(campaign: Campaign | None, path: Path) -> ImportPlan:
    """What `import_wash_log` would do. None stands for a new campaign."""
    return _WashLogPlanner(campaign, path, login_name()).plan


def import_wash_log(
    campaign: Campaign, path: Path | str, *, operator: str | None = None
) -> ImportPlan:
    """Store all that is new, or nothing if any row has a problem."""
    path = Path(path)
    log = _WashLogPlanner(campaign, path, operator or login_name())
    log.plan.require_sound()
    with campaign.transaction():
        for record in log.known.new:
            campaign.add(record)
        for wash in log.washes:
            if wash.bare:
                fields = work_out(wash.inputs, log.scheme).wash_fields()
                fields["flags"] += meter_doubts(campaign, wash.facts["at"])
                campaign.amend(wash.bare, f"Readings from {path.name}.", operator, **fields)
            else:
                record_wash(campaign, wash.coating.id, wash.inputs, **wash.facts)
    return log.plan


class _WashLogPlanner:
    def __init__(self, campaign: Campaign | None, path: Path, operator: str) -> None:
        self._columns, unused = wash_columns(path)
        self._operator = operator
        table = read_table(path, ["coating", *(h.text for h in self._columns.values())], PLAIN)
        self.scheme = scheme_of(campaign) if campaign else PAPER
        self.known = Known(campaign, [(r.text("specimen"), r.text("coating")) for r in table])
        self.plan = ImportPlan(unused_columns=unused)
        self.washes: list[_Planned] = []
        beakers: dict[str, dict[str, Surface]] = defaultdict(dict)
        firsts: dict[str, tuple[Coating, Row, str]] = {}
        for row in table:
            with self.plan.examining(where := f"{path.name}, line {row.line}"):
                coating = self._coating(row)
                surface = self._surface(row, coating)
                _add_beaker(beakers[coating.id], surface, coating)
                firsts.setdefault(coating.id, (coating, row, where))
        for coating, row, where in firsts.values():
            with self.plan.examining(where):
                self._examine(coating, WashInputs(tuple(beakers[coating.id].values())), row, where)
        self.plan.added.update(record.table for record in self.known.new)
        self.plan.added[Wash.table] = len(self.washes)

    def _facts(self, row: Row) -> dict[str, Any]:
        return {
            "at": row.date("date").timestamp() if row.text("date") else time.time(),
            "operator": row.text("operator") or self._operator,
            "simulated": is_yes(row.text("simulated"), "simulated"),
        }

    def _coating(self, row: Row) -> Coating:
        facts, name = self._facts(row), row.text("coating")
        if not row.text("specimen"):
            return self.known.only_coating(name)
        specimen = self.known.specimen(Specimen(id=row.text("specimen"), **facts))
        return self.known.coating(Coating(id=name, specimen=specimen.id, **facts))

    def _surface(self, row: Row, coating: Coating) -> Surface:
        typed = {name: quantity_text(row, h.text, h.unit) for name, h in self._columns.items()}
        if empty := [name for name in NEEDED if not typed[name]]:
            raise row.error(f"{empty[0]} is empty. Fill it in, or delete the row.")
        name = folded(row.text("surface"))
        whole_cm2 = None if name else self.known.specimen(Specimen(id=coating.specimen)).area_cm2
        if not (typed.get("area") or whole_cm2):
            raise row.error("the washed area is needed. Give it in a column such as `area (cm2)`.")
        surface = TypedSurface(name=name, **typed).surface(whole_cm2)
        surface.check()
        return surface

    def _examine(self, coating: Coating, inputs: WashInputs, row: Row, where: str) -> None:
        result, stored = work_out(inputs, self.scheme), self.known.washes.get(coating.id)
        self.known.refuse_moved_wash(coating, result.esdd_mg_cm2)
        if stored and not any(
            math.isclose(result.esdd_mg_cm2, value, rel_tol=1e-9 if stored.inputs else ROUNDING)
            for value in self.known.ever(stored, "esdd_mg_cm2")
        ):
            raise CreepageError(
                f"coating {coating.id} works out at {result.esdd_mg_cm2:.4g} mg/cm² here, but"
                f" wash {stored.id} gave it {stored.esdd_mg_cm2:.4g}. A coating has one ESDD:"
                " fix the row, or amend the wash."
            )
        # If the label was amended after an earlier import, keep the amendment.
        is_new = not stored or not (stored.inputs or self.known.ever(stored, "esdd_mg_cm2")[1:])
        if is_new:
            facts = {**self._facts(row), "note": row.text("note")}
            self.washes.append(_Planned(coating, inputs, facts, stored))
        read = ", ".join(name for name, heading in self._columns.items() if row.text(heading.text))
        text = f"specimen {coating.specimen}, coating {coating.id}: {result.summary}, from {read}"
        action = Action.ADD if is_new else Action.SKIP
        self.plan.rows.append(
            PlannedRow(where, action, text, tuple(result.flags) if is_new else ())
        )


def _add_beaker(beakers: dict[str, Surface], surface: Surface, coating: Coating) -> None:
    if beakers.setdefault(surface.name, surface) != surface or ("" in beakers and len(beakers) > 1):
        raise CreepageError(
            f"coating {coating.id} has other readings on an earlier line. Keep one row, or name"
            " each row's part, such as top and bottom, in a column `surface`."
        )
