"""The manifest: a table that says what each scope file is a recording of."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from creepage.importing.cells import flag, quantity
from creepage.importing.known import CLEAN, folded
from creepage.importing.plan import ImportPlan
from creepage.importing.scope_file import Wiring
from creepage.readers.table import Row, read_table

REQUIRED = ("file", "specimen", "coating", "voltage_kv", "shunt_ohm", "esdd_mg_cm2")
OPTIONAL = (
    *("channel", "unit", "voltage_channel", "divider_ratio", "input_ohm", "interval_s", "date"),
    *("temperature", "temperature_c", "humidity", "humidity_pct", "operator", "note", "simulated"),
)


@dataclass(frozen=True, kw_only=True)
class FileRow:
    """One file and its facts, from a manifest or from a form."""

    file: Path
    specimen: str
    #: "clean" marks a reference.
    coating: str
    voltage_kv: float
    wiring: Wiring = field(default_factory=Wiring)
    #: None for a coating that is not washed yet, or that another row labels.
    esdd_mg_cm2: float | None = None
    #: None for the time of the import.
    at: float | None = None
    temperature_c: float | None = None
    humidity_pct: float | None = None
    operator: str = ""
    note: str = ""
    simulated: bool = False
    #: How messages name the row, if not by its file.
    where: str = ""


def read_manifest(path: Path) -> list[FileRow]:
    rows, faults = [], ImportPlan()
    for row in read_table(path, REQUIRED, OPTIONAL):
        with faults.examining(where := f"{path.name}, line {row.line}"):
            rows.append(_file_row(row, path.parent, where))
    faults.require_sound()
    return rows


def _file_row(row: Row, folder: Path, where: str) -> FileRow:
    def either(short: str, long: str, unit: str) -> float | None:
        return quantity(row, short if row.text(short) else long, unit)

    voltage_kv, input_ohm = quantity(row, "voltage_kv", "kV"), quantity(row, "input_ohm", "ohm")
    if voltage_kv is None or not row.text("file"):
        raise row.error(f"{'voltage_kv' if row.text('file') else 'file'} is empty. Fill it in.")
    # People fill a reference's ESDD with a dash or a word.
    is_unlabelled = folded(row.text("coating")) == CLEAN and not re.search(
        "[0-9]", row.text("esdd_mg_cm2")
    )
    return FileRow(
        file=folder / row.text("file").replace("\\", "/"),
        specimen=row.text("specimen"),
        coating=row.text("coating"),
        voltage_kv=voltage_kv,
        wiring=Wiring(
            shunt_ohm=quantity(row, "shunt_ohm", "ohm"),
            input_ohm=Wiring.input_ohm if input_ohm is None else input_ohm,
            channel=row.text("channel"),
            unit=row.text("unit"),
            voltage_channel=row.text("voltage_channel"),
            divider_ratio=row.number("divider_ratio") if row.text("divider_ratio") else None,
            interval_s=quantity(row, "interval_s", "s"),
        ),
        esdd_mg_cm2=None if is_unlabelled else quantity(row, "esdd_mg_cm2", "mg/cm^2"),
        at=row.date("date").timestamp() if row.text("date") else None,
        temperature_c=either("temperature", "temperature_c", "degC"),
        humidity_pct=either("humidity", "humidity_pct", "percent"),
        operator=row.text("operator"),
        note=row.text("note"),
        simulated=flag(row, "simulated"),
        where=where,
    )
