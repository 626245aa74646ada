"""`creepage captures`: a campaign's captures with their ESDD and class."""

import time
from dataclasses import replace
from typing import Annotated, Any, Literal

from typer import Option

from app.cli import CampaignOption, JsonOption, print_json, progress_bar, with_options
from app.commands.selection import selection
from creepage import open_campaign
from creepage.campaign import listing
from creepage.condition import describe_voltage
from creepage.exporting.selection import Selection
from creepage.text_table import TextTable

#: A field of the listing → its heading, and the factor that puts it in the heading's unit.
LISTED = {
    "id": ("capture", 1),
    "at": ("date", 1),
    "specimen": ("specimen", 1),
    "coating": ("coating", 1),
    "purpose": ("purpose", 1),
    "status": ("status", 1),
    "voltage_kv": ("voltage", 1),
    "temperature_c": ("°C", 1),
    "humidity_pct": ("%RH", 1),
    "esdd_mg_cm2": ("ESDD mg/cm²", 1),
    "severity_class": ("class", 1),
}
MEASURED = {
    "rms_a": ("RMS mA", 1000),
    "offset_a": ("offset mA", 1000),
    "ac_rms_a": ("AC RMS mA", 1000),
    "peak_a": ("peak mA", 1000),
    "thd": ("THD %", 100),
    "third_a": ("3rd harmonic RMS mA", 1000),
    "phase_deg": ("phase lead °", 1),
    "resistive_peak_a": ("resistive peak mA", 1000),
    "resistive_third_a": ("resistive 3rd harmonic RMS mA", 1000),
}


@with_options(selection)
def captures(
    chosen: Selection,
    campaign: CampaignOption,
    status: Literal["accepted", "retaken", "excluded"] | None = None,
    purpose: Literal["test", "reference", "settling", "monitor"] | None = None,
    sort: Annotated[str, Option(help="Any key of the JSON, such as rms_a.")] = "id",
    descending: Annotated[bool, Option("--descending")] = False,
    metrics: Annotated[bool, Option("--metrics", help="Add RMS, THD, phase and more.")] = False,
    as_json: JsonOption = False,
) -> None:
    metrics = metrics or sort in listing.METRIC_FIELDS
    with open_campaign(campaign) as opened, progress_bar() as progress:
        listed = replace(chosen, status=status, purpose=purpose).of(listing.listing(opened))
        if metrics:
            listed = listing.with_metrics(opened, listed, progress)
    listed = listing.ordered(listed, sort, descending)
    if as_json:
        print_json({"captures": [{name: row[name] for name in listing.FIELDS} for row in listed]})
        return
    shown = LISTED | MEASURED if metrics else LISTED
    header = [*(heading for heading, _ in shown.values()), "remarks"]
    rows = [
        [*(_cell(name, row[name], by) for name, (_, by) in shown.items()), row.remarks]
        for row in listed
    ]
    print(*TextTable(header, rows).lines(), sep="\n")


def _cell(name: str, value: Any, factor: float) -> str:
    if name == "at" and value is not None:
        return time.strftime("%Y-%m-%d", time.localtime(value))
    if name == "voltage_kv":
        return describe_voltage(value)
    return f"{value * factor:.4g}" if isinstance(value, float) else str(value or "-")
