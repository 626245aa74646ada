"""PDF files: `report` and `labels`."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli import CampaignOption, ReplaceOption, progress_bar
from app.report.content.reports import WHOLE_CAMPAIGN, Kind, Subject
from app.report.details import LOGO_LIMITS, offered_details, read_logo
from app.report.issuing import write_report
from app.report.labels import write_labels
from creepage import open_campaign
from creepage.errors import CreepageError

PdfArgument = Annotated[Path, typer.Argument(help="The PDF file to write.")]


def report(
    out: PdfArgument,
    campaign: CampaignOption,
    coating: Annotated[str | None, typer.Option(help="Report on this coating, in full.")] = None,
    test: Annotated[
        str | None, typer.Option(help="Report on this run's wetting or long test.")
    ] = None,
    exposure: Annotated[str | None, typer.Option(help="Report on all of its positions.")] = None,
    series: Annotated[str | None, typer.Option(help="Report on this withstand series.")] = None,
    number: Annotated[str | None, typer.Option(help="Default: the next report number.")] = None,
    customer: Annotated[
        list[str] | None, typer.Option(help="Repeat it for each line. It is remembered.")
    ] = None,
    lab: Annotated[str | None, typer.Option(help="The lab's name. It is remembered.")] = None,
    address: Annotated[
        list[str] | None, typer.Option(help="The lab's. Repeat it for each line. It is remembered.")
    ] = None,
    logo: Annotated[
        str | None, typer.Option(help=f"The lab's: {LOGO_LIMITS}. It is remembered.")
    ] = None,
    replace: ReplaceOption = False,
) -> None:
    """To clear a remembered option, give it an empty value."""
    named = {Kind.COATING: coating, Kind.TEST: test, Kind.EXPOSURE: exposure, Kind.SERIES: series}
    subject, *others = [Subject(k, id) for k, id in named.items() if id is not None] or [
        WHOLE_CAMPAIGN
    ]
    if others:
        raise CreepageError("Give only one of --coating, --test, --exposure and --series.")
    given: dict[str, Any] = {
        "number": number,
        "customer": "\n".join(customer) if customer else None,
        "lab": lab,
        "address": "\n".join(address) if address else None,
        "logo": None if logo is None else read_logo(Path(logo)) if logo else b"",
    }
    with open_campaign(campaign) as opened, progress_bar() as progress:
        changes = {name: value for name, value in given.items() if value is not None}
        details = dataclasses.replace(offered_details(opened), **changes)
        said = write_report(opened, out, subject, details, replace=replace, progress=progress)
    print(said)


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
    print(f"Wrote {out}: stickers for {count} coating(s). Print it at actual size.")
