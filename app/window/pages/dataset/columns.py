"""The columns of the table of captures."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from app.window.plots.esdd import Point
from app.window.tables import Cell, Voltage
from creepage.campaign.listing import Listed
from creepage.campaign.records import Status

#: Heading → the listing's field, and the factor that puts it in the heading's unit.
FACTS = {
    "Capture": ("id", None),
    "Date": ("at", None),
    "Specimen": ("specimen", None),
    "Coating": ("coating", None),
    "Status": ("status", None),
    "Voltage": ("voltage_kv", None),
    "°C": ("temperature_c", 1.0),
    "%RH": ("humidity_pct", 1.0),
    "ESDD": ("esdd_mg_cm2", 1.0),
    "Class": ("severity_class", None),
}
FIGURES = {
    "RMS mA": ("rms_a", 1e3),
    "Peak mA": ("peak_a", 1e3),
    "AC RMS mA": ("ac_rms_a", 1e3),
    "Offset mA": ("offset_a", 1e3),
    "THD %": ("thd", 100.0),
    "3rd harmonic mA": ("third_a", 1e3),
    "Phase °": ("phase_deg", 1.0),
    "Resistive peak mA": ("resistive_peak_a", 1e3),
    "Resistive 3rd harmonic mA": ("resistive_third_a", 1e3),
}
HEADINGS = (*FACTS, *FIGURES, "Remarks")


@dataclass(frozen=True)
class CaptureRows:
    by_id: dict[str, Listed]
    cells: list[tuple[Cell, ...]]

    def points(self, ids: Sequence[str], heading: str) -> list[Point]:
        """Of those captures that have an ESDD and the figure under this heading."""
        name, factor = FIGURES[heading]
        return [
            Point(id, esdd, value * factor, each.capture.status is Status.ACCEPTED)
            for id in sorted(ids)
            if (esdd := (each := self.by_id[id])["esdd_mg_cm2"])
            and (value := each[name]) is not None
        ]


def capture_rows(listed: Sequence[Listed]) -> CaptureRows:
    columns = [*FACTS.values(), *FIGURES.values()]
    cells = [(*(_cell(each, *how) for how in columns), each.remarks) for each in listed]
    return CaptureRows({each.capture.id: each for each in listed}, cells)


def _cell(each: Listed, name: str, factor: float | None) -> Cell:
    value = each[name]
    if name == "coating":
        return value or "clean"
    if name == "voltage_kv":
        return Voltage(value)
    if name == "at" and value is not None:
        return time.strftime("%Y-%m-%d %H:%M", time.localtime(value))
    return value * factor if factor and value is not None else value
