"""The waveforms of some runs in one HDF5 file, in amperes and volts with today's gains."""

from collections.abc import Callable, Sequence
from pathlib import Path

import h5py
import numpy as np

from creepage.campaign.folder import StorageError
from creepage.campaign.records import Capture, Purpose, Run, Series
from creepage.campaign.series_file import SeriesFile, open_series
from creepage.campaign.store import Campaign
from creepage.exporting.hdf5 import ShieldedFile
from creepage.exporting.tables import iso_time
from creepage.monitoring.samples import stored_samples
from creepage.progress import Progress, part_of
from creepage.waveform import calibrated

CHUNK_SAMPLES = 65_536
BLOCK = np.dtype(
    [
        *[("time_s", "<f8"), ("interval_s", "<f8"), ("first", "<i8"), ("samples", "<i8")],
        *[("gap_before_s", "<f8"), ("clipped", "?")],
    ]
)


def write(campaign: Campaign, runs: Sequence[Run], path: Path, progress: Progress) -> list[str]:
    """Returns what was left out."""
    left_out = []
    with ShieldedFile(path, "x+") as target:

        def carry_on(share: float, doing: str) -> None:
            target.check()
            progress(share, doing)

        with h5py.File(target, "w") as file:
            file.attrs.update(simulated=any(r.simulated for r in runs), exposure=runs[0].exposure)
            for done, run in enumerate(runs):
                its_part = part_of(carry_on, done / len(runs), (done + 1) / len(runs))
                left_out += _write_run(campaign, run, file.create_group(run.id), its_part)
        target.check()
    return left_out


def _write_run(campaign: Campaign, run: Run, group: h5py.Group, progress: Progress) -> list[str]:
    rows = campaign.all(Series, run=run.id)
    captures = campaign.all(Capture, run=run.id, purpose=Purpose.MONITOR)
    began_at = next((each.at for each in (*rows, *captures)), run.at)
    group.attrs.update(
        specimen=_text(run.specimen),
        position=run.position,
        simulated=run.simulated,
        started_at=iso_time(began_at),
        voltage_at_supply=any(series.at_supply for series in rows),
    )
    left_out, kept = [], group.create_group("captures")
    for done, capture in enumerate(captures):
        progress(0.5 * done / len(captures), f"Writing {capture.id}")
        try:
            _write_capture(campaign, capture, began_at, kept)
        except StorageError as error:
            left_out.append(str(error))
    for done, series in enumerate(rows):
        try:
            file = open_series(campaign, series, past_damage=True, samples=True)
        except StorageError as error:
            left_out.append(str(error))
            continue

        def say(share: float = 0.5 + 0.5 * done / len(rows)) -> None:
            progress(share, f"Writing every sample of run {run.id}")

        if file and not _write_samples(file, series, group, say):
            left_out.append(
                f"Some samples of series {series.id} are damaged, and are left as a gap. Restore"
                f" {file.path} from a backup."
            )
    return left_out


def _write_capture(campaign: Campaign, capture: Capture, began_at: float, kept: h5py.Group) -> None:
    waveform = campaign.waveform(capture)
    group = kept.create_group(capture.id)
    group.attrs.update(
        time_s=capture.at - began_at,
        started_at=iso_time(capture.at),
        interval_s=waveform.interval_s,
        nominal_kv=capture.voltage_kv,
        reason=_text(capture.note),
        status=str(capture.status),
    )
    for channel in waveform.channels:
        values = group.create_dataset(channel.name, data=channel.values.astype(np.float32))
        values.attrs.update(units=channel.unit, clipped=channel.clipped)


def _write_samples(
    file: SeriesFile, series: Series, run: h5py.Group, say: Callable[[], None]
) -> bool:
    """Add them to those of the run's earlier series. Returns whether none were damaged."""
    group, is_whole = run.require_group("samples"), True
    blocks = _growing(group, "blocks", BLOCK, 1024)
    last, datasets = (blocks[-1] if len(blocks) else np.zeros((), BLOCK)), {}
    for stored in stored_samples(file):
        say()
        if stored is None:
            is_whole = False
            continue
        time_s, waveform = (
            stored[0],
            calibrated(stored[1], series.current_gain, series.voltage_gain),
        )
        first = int(last["first"] + last["samples"])
        for channel in waveform.channels:
            if channel.name not in datasets:
                datasets[channel.name] = _growing(group, channel.name, np.dtype("<f4"))
                datasets[channel.name].attrs["units"] = channel.unit
            _put(datasets[channel.name], first, channel.values.astype(np.float32))
        gap_s = time_s - (last["time_s"] + last["samples"] * last["interval_s"])
        gap_s = gap_s if gap_s > waveform.interval_s / 2 else 0.0
        clipped = any(channel.clipped for channel in waveform.channels)
        last = np.array(
            (time_s, waveform.interval_s, first, waveform.samples, gap_s, clipped), BLOCK
        )
        _put(blocks, len(blocks), last[None])
    return is_whole


def _growing(
    group: h5py.Group, name: str, kind: np.dtype, chunk: int = CHUNK_SAMPLES
) -> h5py.Dataset:
    if name not in group:
        # Where a series has no voltage, its samples must not read as 0 V.
        missing = np.nan if kind.kind == "f" else None
        group.create_dataset(name, (0,), kind, maxshape=(None,), chunks=(chunk,), fillvalue=missing)
    return group[name]


def _put(dataset: h5py.Dataset, first: int, values: np.ndarray) -> None:
    dataset.resize((first + len(values),))
    dataset[first:] = values


def _text(text: str) -> str:
    return text.replace("\0", "")
