"""PDF files: `report` and `labels`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli import CampaignOption, ReplaceOption, progress_bar
from app.report.document import write_report
from app.report.labels import write_labels
from creepage import open_campaign

PdfArgument = Annotated[Path, typer.Argument(help="The PDF file to write.")]


def report(
    out: PdfArgument,
    campaign: CampaignOption,
    coating: Annotated[str | None, typer.Option(help="Report on this coating, in full.")] = None,
    replace: ReplaceOption = False,
) -> None:
    with open_campaign(campaign) as opened, progress_bar() as progress:
        pages = write_report(opened, out, coating, replace=replace, progress=progress)
    print(f"Wrote {out}: {pages} page(s).")


def labels(
    out: PdfArgument,
    campaign: CampaignOption,
    coating: Annotated[
        list[str] | None, typer.Option(help="May be repeated. Default: each unwashed coating.")
    ] = None,
    skip_rows: Annotated[int, typer.Option(min=0, max=6, help="Rows used on the sheet.")] = 0,
    replace: ReplaceOption = False,
) -> None:
    with open_campaign(campaign) as opened:
        count = write_labels(opened, out, coating or (), skip_rows=skip_rows, replace=replace)
    print(f"Wrote {out}: labels for {count} coating(s). Print it at actual size.")
