"""Paperwork: `report`, `trace` and `labels`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli import CampaignOption, JsonOption, ReplaceOption, cli, print_json, progress_bar

PdfArgument = Annotated[Path, typer.Argument(help="The PDF file to write.")]


@cli.command()
def report(
    out: PdfArgument,
    campaign: CampaignOption,
    coating: Annotated[str | None, typer.Option(help="Report on this coating, in full.")] = None,
    replace: ReplaceOption = False,
) -> None:
    """Write a PDF report of the campaign, or of one coating."""
    from app.report.document import write_report
    from creepage import open_campaign

    with open_campaign(campaign) as opened, progress_bar() as progress:
        pages = write_report(opened, out, coating, replace=replace, progress=progress)
    print(f"Wrote {out}: {pages} page(s).")


@cli.command()
def trace(
    id: Annotated[str, typer.Argument(help="A capture, a coating or a wash.")],
    campaign: CampaignOption,
    json: JsonOption = False,
) -> None:
    """Show everything behind a row of the dataset."""
    from app.report.content.blocks import as_text
    from app.report.content.coating import trace, trace_records
    from app.report.content.snapshot import CampaignSnapshot
    from creepage import open_campaign

    with open_campaign(campaign) as opened:
        if json:
            print_json(trace_records(CampaignSnapshot(opened), id))
        else:
            print(*as_text(trace(CampaignSnapshot(opened), id)), sep="\n")


@cli.command()
def labels(
    out: PdfArgument,
    campaign: CampaignOption,
    coating: Annotated[
        list[str] | None, typer.Option(help="May be repeated. Default: each unwashed coating.")
    ] = None,
    skip_rows: Annotated[int, typer.Option(min=0, max=6, help="Rows used on the sheet.")] = 0,
    replace: ReplaceOption = False,
) -> None:
    """Write printable labels for specimens and their beakers."""
    from app.report.labels import write_labels
    from creepage import open_campaign

    with open_campaign(campaign) as opened:
        count = write_labels(opened, out, coating or (), skip_rows=skip_rows, replace=replace)
    print(f"Wrote {out}: labels for {count} coating(s). Print it at actual size.")
