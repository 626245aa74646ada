"""A form for the bench file, built from its own fields."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabWidget

from app.window.entries import text_of
from app.window.forms import Form
from app.window.pages.equipment.positions_table import PositionsTable
from app.window.widgets import Text, column, pane, scrolling
from creepage.errors import CreepageError
from creepage.settings_file import validated
from instruments.bench import Bench
from instruments.bench_tables import (
    ChamberSettings,
    MeterSettings,
    Position,
    ScopeSettings,
    SourceSettings,
)
from instruments.catalogue import BUILT_IN, MANUAL, driver_names
from instruments.digitizers.settings import DigitizerSettings
from instruments.scopes.connect import scope_driver_names
from protocols.prompts import Field
from protocols.recipes.keys import tables_of

TABLES: dict[str, type[BaseModel]] = {
    "scope": ScopeSettings,
    "digitizer": DigitizerSettings,
    "chamber": ChamberSettings,
    "meter": MeterSettings,
    "source": SourceSettings,
}
CIRCUIT = ""
#: The choice of digitizer that leaves the recording to the oscilloscope.
NO_DIGITIZER = "none"
#: What the first position replaces.
_CURRENT_INPUTS = ("current_channel", "current_input")


class BenchForm(QTabWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.forms: dict[str, Form] = {}
        self._simulation: dict[str, Any] = {}
        for role, model in (TABLES | {CIRCUIT: Bench}).items():
            form = self.forms[role] = Form(_fields(role, model))
            about = Bench.model_fields.get(role)
            note = Text(about.description or "" if about else "How the specimen is wired.", "muted")
            tab = scrolling(pane(column(note, form, None), 8))
            self.addTab(tab, about.title or "" if about else "Circuit")
            form.edited.connect(self._hide_unused)
            form.edited.connect(self.edited)
        self.positions = PositionsTable(_fields("positions", Position))
        self.positions.edited.connect(self._hide_unused)
        self.positions.edited.connect(self.edited)
        about = Bench.model_fields["positions"]
        note = Text(about.description or "", "muted")
        self.addTab(pane(column(note, self.positions), 8), about.title or "")
        self._hide_unused()
        self.mark_saved()

    @property
    def is_changed(self) -> bool:
        return self._typed() != self._saved

    def mark_saved(self) -> None:
        self._saved = self._typed()
        self.edited.emit()

    def bench(self) -> Bench:
        typed = {
            role: {
                name: text
                for name, text in form.values().items()
                if text and name in self._used(role)
            }
            for role, form in self.forms.items()
        }
        del typed["scope" if self._has_digitizer else "digitizer"]
        rest = {"positions": self.positions.values()} | self._simulation
        return validated(Bench, typed.pop(CIRCUIT) | typed | rest, "The bench", _label)

    def holds(self, bench: Bench) -> bool:
        try:
            return self.bench().model_dump() == bench.model_dump()
        except CreepageError:
            return False

    def show_bench(self, bench: Bench) -> None:
        data = bench.model_dump()
        self._simulation = {"simulation": data["simulation"]} if bench.simulation else {}
        for role, form in self.forms.items():
            if table := data.get(role, data):
                texts = _texts(table, TABLES.get(role, Bench))
                form.fill(**{name: texts[name] for name in form.inputs})
            elif role in ("scope", "digitizer"):
                self._clear(role)
            else:
                form.fill(driver=MANUAL)
        self.positions.show_rows([_texts(each, Position) for each in data.get("positions", ())])
        self.mark_saved()

    def clear_bench(self) -> None:
        self._simulation = {}
        for role in self.forms:
            self._clear(role)
        self.positions.show_rows(())

    @property
    def _has_digitizer(self) -> bool:
        return self.forms["digitizer"].values()["driver"] != NO_DIGITIZER

    def _typed(self) -> list[str]:
        rows = [*(form.inputs for form in self.forms.values()), *self.positions.rows]
        return [text_of(entry) for entries in rows for entry in entries.values()]

    def _clear(self, role: str) -> None:
        fields = _fields(role, TABLES.get(role, Bench))
        self.forms[role].fill(**{field.name: field.default for field in fields})

    def _hide_unused(self) -> None:
        for role, form in self.forms.items():
            form.show_only(self._used(role))
        self.setTabVisible(0, not self._has_digitizer)

    def _used(self, role: str) -> list[str]:
        """The keys that the chosen driver reads. One from another package may read any."""
        typed = self.forms[role].values()
        if (driver := typed.get("driver")) in (MANUAL, NO_DIGITIZER):
            return ["driver"]
        if self.positions.rows:
            typed = {name: text for name, text in typed.items() if name not in _CURRENT_INPUTS}
        if driver not in BUILT_IN.get(role, ()):
            return list(typed)
        only_for = getattr(TABLES[role], "only_for", {})
        not_for = getattr(TABLES[role], "not_for", {})
        return [
            name
            for name in typed
            if only_for.get(name, driver) == driver and driver not in not_for.get(name, ())
        ]


def _label(keys: Sequence[Any]) -> str:
    """A key of the bench file, as this form shows it."""
    match keys:
        case [str(role), *rest] if role in TABLES:
            fields = _fields(role, TABLES[role])
            labels = [field.label for field in fields if [field.name] == rest[:1]]
            return " → ".join([Bench.model_fields[role].title or role, *labels])
        case [str(name), *_]:
            return next(
                (f"Circuit → {f.label}" for f in _fields(CIRCUIT, Bench) if f.name == name), ""
            )
    return ""


def _fields(role: str, model: type[BaseModel]) -> list[Field]:
    fields, units = [], _units(model)
    for name, info in model.model_fields.items():
        if name in (*TABLES, "positions", "simulation"):
            continue
        is_open = info.is_required() or name == "rate_hz"  # Its default depends on the positions.
        default = "" if is_open else _text(info.default, units[name])
        choices: tuple[str, ...] = ("no", "yes") if info.annotation is bool else ()
        if name == "driver" and role == "scope":
            choices = tuple(scope_driver_names())
        elif name == "driver" and role == "digitizer":
            default, choices = NO_DIGITIZER, (NO_DIGITIZER, *BUILT_IN[role])
        elif name == "driver":
            default, choices = MANUAL, tuple(dict.fromkeys([MANUAL, *driver_names(role)]))
        label = (info.title or name).removesuffix(f" ({units[name]})")
        fields.append(Field(name, label, default, info.description or "", choices, units[name]))
    return sorted(fields, key=lambda field: field.name != "driver")


def _units(model: type[BaseModel]) -> dict[str, str]:
    return {key.name: key.unit for key in tables_of(model)[0].keys}


def _texts(table: dict[str, Any], model: type[BaseModel]) -> dict[str, str]:
    units = _units(model)
    return {name: _text(value, units.get(name, "")) for name, value in table.items()}


def _text(value: object, unit: str) -> str:
    """Always with its unit, since the chooser may stand at another."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.15g} {unit}".strip()
    return "" if value is None else str(value)
