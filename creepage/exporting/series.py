"""Exporting what a wetting test or a long test recorded, for one run or for a whole exposure."""

from pathlib import Path

from creepage.atomic import atomic_path, check_writable
from creepage.campaign.folder import StorageError
from creepage.campaign.records import Run
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.exporting import series_table, series_waveforms, single
from creepage.monitoring.series import series_of, stored_series
from creepage.progress import Progress, no_progress

SUFFIXES = {
    ".csv": "The figures of each second, as CSV",
    ".parquet": "The figures of each second, as Parquet",
    ".h5": "The waveforms, as HDF5",
}


def export_series(
    campaign: Campaign,
    test: str,
    path: Path,
    *,
    replace: bool = False,
    progress: Progress = no_progress,
) -> list[str]:
    """`test` is the id of a run or of an exposure. Returns what was left out, in words."""
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise CreepageError(
            f"The name {path.name!r} must end in .csv or .parquet for the figures, or in .h5 for"
            " the waveforms."
        )
    check_writable(path, replace)
    runs = _runs_with_series(campaign, test)
    if suffix == ".csv" and not runs[0].exposure:
        return single.export_records(campaign, runs[0], path, replace=replace)
    if suffix == ".h5":
        with atomic_path(path, replace=replace) as temporary:
            return series_waveforms.write(campaign, runs, temporary, progress)
    readable, left_out = [], []
    for run in runs:
        try:
            if stored := stored_series(campaign, run.id, past_damage=True):
                left_out += [loss.text for loss in stored.losses()]
                readable.append((run, stored))
        except StorageError as error:  # The other positions are still worth having.
            left_out.append(f"Run {run.id} is left out. {error}")
    if not readable:
        raise StorageError(left_out[0])
    with atomic_path(path, replace=replace) as temporary:
        series_table.write(readable, temporary, progress, as_csv=suffix == ".csv")
    return left_out


def _runs_with_series(campaign: Campaign, test: str) -> list[Run]:
    runs = campaign.all(Run, id=test) or (campaign.all(Run, exposure=test) if test else [])
    if not runs:
        raise CreepageError(
            f"The campaign has no run or exposure {test!r}. Give an id such as R0003 or X0001."
        )
    if not (recorded := [run for run in runs if series_of(campaign, run.id)]):
        raise CreepageError(
            f"{test} has no series: it is not a wetting test or a long test, or has not begun."
        )
    return sorted(recorded, key=lambda run: run.position)
