"""One capture or one wetting test as CSV."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from app.cli import CampaignOption, CaptureArgument, ReplaceOption, progress_bar
from creepage import open_campaign
from creepage.exporting import single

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
    run: Annotated[str, Argument(help="A run's id, such as R0003.")],
    out: CsvArgument,
    campaign: CampaignOption,
    replace: ReplaceOption = False,
) -> None:
    with open_campaign(campaign) as opened:
        left_out = single.export_series(opened, run, out, replace=replace)
    print(f"Wrote {out}.", *left_out, sep="\n")
