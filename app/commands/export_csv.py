"""Exports of one capture or one test."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from app.cli import CampaignOption, CaptureArgument, ReplaceOption, progress_bar
from creepage import open_campaign
from creepage.exporting import series, single

CsvArgument = Annotated[Path, Argument(help="The CSV file to write.")]


def export_capture(
    capture: CaptureArgument,
    out: CsvArgument,
    campaign: CampaignOption,
    replace: ReplaceOption = False,
) -> None:
    with open_campaign(campaign) as opened, progress_bar() as progress:
        single.export_capture(opened, capture, out, replace=replace, progress=progress)
    print(f"Wrote {out}.")


def export_series(
    test: Annotated[
        str, Argument(help="A run's id, such as R0003, or an exposure's, such as X0001.")
    ],
    out: Annotated[
        Path, Argument(help="A .csv or .parquet file for the figures, or .h5 for the waveforms.")
    ],
    campaign: CampaignOption,
    replace: ReplaceOption = False,
) -> None:
    with open_campaign(campaign) as opened, progress_bar() as progress:
        left_out = series.export_series(opened, test, out, replace=replace, progress=progress)
    print(f"Wrote {out}.", *left_out, sep="\n")
