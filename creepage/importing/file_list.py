"""The files of an import with their facts: first as text that can be edited, then as values."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from creepage.errors import CreepageError
from creepage.importing.cells import is_bare_number, is_yes
from creepage.importing.columns import COLUMNS, RATIOS, named_column
from creepage.importing.known import CLEAN, folded
from creepage.importing.scope_file import Wiring, is_wav
from creepage.readers.dates import parse_date
from creepage.units import parse_number, parse_quantity, require_between

#: What people write in a cell that they have no value for.
_NO_VALUE = {"-", "–", "—", "?", "na", "n/a", "n.a.", "none", "unknown"}
_NEEDED = {"specimen": "A1", "voltage_kv": "10"}


@dataclass(frozen=True, kw_only=True)
class FileRow:
    """One file and its facts."""

    file: Path
    specimen: str
    #: "clean" marks a reference.
    coating: str
    voltage_kv: float
    wiring: Wiring = field(default_factory=Wiring)
    #: None for a coating that is not washed yet, or that another row labels.
    esdd_mg_cm2: float | None = None
    severity_class: str = ""
    #: None for 50 or 60 Hz, whichever the record shows.
    mains_hz: float | None = None
    #: None if it is not known.
    at: float | None = None
    temperature_c: float | None = None
    humidity_pct: float | None = None
    operator: str = ""
    note: str = ""
    simulated: bool = False
    #: How messages name the row, if not by its file.
    where: str = ""
    #: Whether the interval was set for many files, so that it is no fault if this one has its own.
    is_interval_preset: bool = False


@dataclass(frozen=True)
class TypedRow:
    """What a manifest's row or a file's name says, as text under the names of `COLUMNS`."""

    where: str
    #: The column `file` starts here.
    folder: Path
    cells: Mapping[str, str]
    #: A column → why its cell cannot be used as it stands.
    faults: Mapping[str, str] = field(default_factory=dict)
    #: The columns that a setting filled.
    preset: frozenset[str] = frozenset()

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def edited(self, column: str, text: str) -> Self:
        faults = {name: fault for name, fault in self.faults.items() if name != column}
        cells = {**self.cells, column: text.strip()}
        return replace(self, cells=cells, faults=faults, preset=self.preset - {column})

    def file_row(self) -> FileRow:
        for fault in self.faults.values():
            raise CreepageError(fault)
        voltage_kv = self._number("voltage_kv")
        if voltage_kv is None or not self.text("file"):
            empty = "voltage_kv" if self.text("file") else "file"
            raise CreepageError(f"{empty} is empty. Fill it in.")
        coating, esdd = self._coating_and_esdd()
        date = self.text("date")
        return FileRow(
            file=self.folder / self.text("file"),
            specimen=self.text("specimen"),
            coating=coating,
            voltage_kv=voltage_kv,
            wiring=self._wiring(),
            esdd_mg_cm2=esdd,
            severity_class="" if folded(coating) == CLEAN else self._value("class"),
            mains_hz=self._number("mains_hz"),
            at=parse_date(date, None).timestamp() if date else None,
            temperature_c=self._number("temperature"),
            humidity_pct=self._number("humidity"),
            operator=self.text("operator"),
            note=self.text("note"),
            simulated=is_yes(self.text("simulated"), "simulated"),
            where=self.where,
            is_interval_preset=bool(self.preset & {"interval_s", "rate_hz"}),
        )

    def _coating_and_esdd(self) -> tuple[str, float | None]:
        """A coating with no name is known by its label, so that its records stay together."""
        coating, typed, named_class = (
            self.text("coating"),
            self.text("esdd_mg_cm2"),
            self._value("class"),
        )
        if not coating and CLEAN in (folded(typed), folded(named_class)):
            coating = CLEAN
        # People fill a reference's ESDD with a dash or a word.
        if folded(coating) == CLEAN and not re.search("[0-9]", typed):
            return coating, None
        esdd = self._number("esdd_mg_cm2")
        if coating:
            return coating, esdd
        if esdd is not None:
            return f"ESDD {esdd:.10g}" if esdd else CLEAN, esdd
        if named_class:
            return f"class {named_class}", None
        raise CreepageError(
            "the coating needs a name, an ESDD or a class. For a reference, the coating is clean."
        )

    def _wiring(self) -> Wiring:
        interval_s, rate_hz = self._number("interval_s"), self._number("rate_hz")
        if rate_hz is not None:
            require_between(rate_hz, 1, 1e12, "Hz", "A sample rate")
            if interval_s is not None and abs(interval_s * rate_hz - 1) > 0.01:
                raise CreepageError("interval_s and rate_hz disagree. Give one of them.")
            interval_s = 1 / rate_hz
        return Wiring(
            shunt_ohm=self._number("shunt_ohm"),
            input_ohm=self._number("input_ohm"),
            probe_ratio=self._number("probe_ratio"),
            probe_setting=self._number("probe_setting"),
            channel=self.text("channel"),
            unit=self.text("unit"),
            is_unit_preset="unit" in self.preset,
            voltage_channel=self.text("voltage_channel"),
            divider_ratio=self._number("divider_ratio"),
            interval_s=interval_s,
        )

    def _value(self, column: str) -> str:
        return "" if folded(self.text(column)) in _NO_VALUE else self.text(column)

    def _number(self, column: str) -> float | None:
        if not (cell := self._value(column)):
            return None
        if column in RATIOS:
            cell = re.sub(r"(?i)^[x×] *| *([x×]|: *1)$", "", cell)
        elif COLUMNS[column].unit == "ohm":
            cell = re.sub(r"(?<=[0-9 ])([kK]|M)$", r"\1ohm", cell)
        try:
            if column in RATIOS or is_bare_number(cell):
                return parse_number(cell)
            return parse_quantity(cell, COLUMNS[column].unit)
        except CreepageError as error:
            raise CreepageError(f"{column} {error}") from None


@dataclass(frozen=True)
class FileList:
    """All that one import is asked to store, and what was passed over on the way."""

    rows: tuple[TypedRow, ...]
    unused_columns: tuple[str, ...] = ()
    unmatched_files: tuple[str, ...] = ()

    def with_settings(self, settings: Mapping[str, str]) -> Self:
        """Each setting fills its column in the rows that leave it empty.

        Where WAV files lie among others, a `unit` such as "2.5 V" is their full scale, and one
        such as "mV" is for the others. Given to the wrong kind, either would scale it wrongly.
        """
        is_mixed = len({is_wav(row.text("file")) for row in self.rows}) > 1

        def filled(row: TypedRow) -> TypedRow:
            for column, text in settings.items():
                is_scale = bool(re.match("[0-9.,]", text))
                if column == "unit" and is_mixed and is_scale != is_wav(row.text("file")):
                    continue
                if not row.text(column):
                    row = replace(row.edited(column, text), preset=row.preset | {column})
            return row

        return replace(self, rows=tuple(map(filled, self.rows)))

    def require_columns(self) -> None:
        """One message for a fact that every row lacks."""
        if not self.rows:
            raise CreepageError("There are no files to import. Choose at least one.")
        for column, example in _NEEDED.items():
            if not any(column in row.cells for row in self.rows):
                raise CreepageError(
                    f"Nothing gives the {column}. Add it to the manifest or the pattern, or set"
                    f" it for all files, such as {column}={example}."
                )


def loose_files(paths: Iterable[Path]) -> FileList:
    """Files with no facts yet."""
    return FileList(tuple(TypedRow(str(p), p.parent, {"file": p.name}) for p in paths))


def parse_settings(texts: Iterable[str]) -> dict[str, str]:
    """From texts such as "shunt_ohm=10000"."""
    settings: dict[str, str] = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.partition("="))
        if not (name and value):
            raise CreepageError(f"{text!r} is no setting. Write it like shunt_ohm=10000.")
        column, unit = named_column(name)
        value = f"{value} {unit}" if unit and is_bare_number(value) else value
        if settings.setdefault(column, value) != value:
            raise CreepageError(f"{column} is set twice. Keep one.")
    return settings
