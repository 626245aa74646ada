"""One capture, or one wetting test, as a CSV file."""

import json
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from creepage.atomic import atomic_path, check_writable
from creepage.campaign.records import Capture, Run
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.exporting.delimited import BOM, csv_line
from creepage.exporting.tables import iso_time
from creepage.monitoring.record import StoredRecord
from creepage.monitoring.series import stored_series
from creepage.monitoring.warning import STAGE_WORDS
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


def export_records(campaign: Campaign, run: Run, path: Path, *, replace: bool = False) -> list[str]:
    """What a wetting test measured, with the cycles of each record. Returns what was left out."""
    check_csv(path, replace)
    stored = stored_series(campaign, run.id, past_damage=True)
    records, losses = (stored.records(), stored.losses()) if stored else (iter(()), [])
    if not (first := next(records, None)):
        if losses:
            raise CreepageError(losses[0].text)
        raise CreepageError(f"Run {run.id} has no record yet.")
    with atomic_path(path, replace=replace) as temporary, temporary.open("xb") as file:
        file.write(BOM + csv_line(list(_series_cells(run, first))) + b"\n")
        for record in chain([first], records):
            file.write(csv_line(list(_series_cells(run, record).values())) + b"\n")
    return [loss.text for loss in losses]


def _series_cells(run: Run, record: StoredRecord) -> dict[str, Any]:
    rms, data = record.result.rms, record.result.to_data()
    data["stage"] = STAGE_WORDS[record.result.stage]
    for name in ("rms_ma", "peak_ma"):  # Four digits are more than a scope resolves.
        data[name] = [float(f"{value:.4g}") for value in data[name]]
    return {
        "recorded_at": iso_time(record.at),
        "step": record.step,
        "simulated": run.simulated,
        "measured_kv": record.measured_kv,
        **{name: json.dumps(v) if isinstance(v, list | dict) else v for name, v in data.items()},
        "mean_rms_ma": rms.mean_ma if rms.cycles else None,
        "highest_rms_ma": rms.highest_ma if rms.cycles else None,
    }


def check_csv(path: Path, replace: bool) -> None:
    if path.suffix.lower() != ".csv":
        raise CreepageError(f"The name {path.name!r} must end in .csv.")
    check_writable(path, replace)
