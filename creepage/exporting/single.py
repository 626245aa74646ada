"""One capture, or one wetting test, as a CSV file."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from creepage.atomic import atomic_path, check_writable
from creepage.campaign.records import Capture, Run
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.exporting.delimited import BOM, csv_line
from creepage.exporting.tables import iso_time
from creepage.progress import Progress, no_progress
from creepage.waveform import Waveform

BATCH_SAMPLES = 200_000


def export_capture(
    campaign: Campaign,
    capture_id: str,
    path: Path,
    *,
    replace: bool = False,
    progress: Progress = no_progress,
) -> None:
    """Every sample as it was recorded, in seconds, amperes and volts."""
    capture = campaign.get(Capture, capture_id)
    waveform = campaign.waveform(capture)
    write_waveform(path, waveform, capture.simulated, {}, replace=replace, progress=progress)


def write_waveform(
    path: Path,
    waveform: Waveform,
    simulated: bool,
    labels: Mapping[str, str],
    *,
    replace: bool = False,
    progress: Progress = no_progress,
) -> None:
    """Each label gets a line above the table."""
    check_csv(path, replace)
    # In the names, the mark survives a spreadsheet, and an import finds it again.
    mark = "SIMULATED " if simulated else ""
    names = ["time (s)", *(f"{mark}{c.name} ({c.unit})" for c in waveform.channels)]
    times = waveform.start_s + waveform.interval_s * np.arange(waveform.samples)
    table = pa.table([times, *(channel.values for channel in waveform.channels)], names)
    with atomic_path(path, replace=replace) as temporary, temporary.open("xb") as file:
        for name, text in labels.items():
            file.write(csv_line([f"# {name}: {' '.join(text.split())}"]) + b"\n")
        file.write(",".join(names).encode() + b"\n")
        for start in range(0, len(table), BATCH_SAMPLES):
            progress(start / len(table), f"Writing {path.name}")
            options = pyarrow.csv.WriteOptions(include_header=False)
            pyarrow.csv.write_csv(table.slice(start, BATCH_SAMPLES), file, options)


def export_series(campaign: Campaign, run_id: str, path: Path, *, replace: bool = False) -> None:
    """What a wetting test measured, one line for each record of the scope."""
    check_csv(path, replace)
    run = campaign.get(Run, run_id)
    entries = campaign.journal(run=run.id, kind="monitor")
    if not entries:
        raise CreepageError(f"Run {run.id} has no series: it is not a wetting test.")
    names = list(dict.fromkeys(name for entry in entries for name in entry.data))
    with atomic_path(path, replace=replace) as temporary, temporary.open("xb") as file:
        file.write(BOM + csv_line(["recorded_at", "step", "simulated", *names]) + b"\n")
        for entry in entries:
            values = map(entry.data.get, names)
            cells = [json.dumps(v) if isinstance(v, list | dict) else v for v in values]
            file.write(csv_line([iso_time(entry.at), entry.step, run.simulated, *cells]) + b"\n")


def check_csv(path: Path, replace: bool) -> None:
    if path.suffix.lower() != ".csv":
        raise CreepageError(f"The name {path.name!r} must end in .csv.")
    check_writable(path, replace)
