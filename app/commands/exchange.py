"""Files in and out of a campaign."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from app.cli import (
    CampaignOption,
    CaptureArgument,
    JsonOption,
    OperatorOption,
    ReplaceOption,
    cli,
    print_json,
    progress_bar,
)

if TYPE_CHECKING:
    from creepage.importing.plan import ImportPlan

PreviewOption = Annotated[bool, Option("--preview", help="Show the plan and store nothing.")]
CsvArgument = Annotated[Path, Argument(help="The CSV file to write.")]


@cli.command("import")
def import_manifest(
    manifest: Annotated[
        Path, Argument(help="Columns: file, specimen, coating, voltage_kv, shunt_ohm, esdd_mg_cm2.")
    ],
    campaign: CampaignOption,
    preview: PreviewOption = False,
    operator: OperatorOption = None,
    as_json: JsonOption = False,
) -> None:
    """Import the scope files that a manifest lists."""
    from creepage.importing.files import import_files, preview_files
    from creepage.importing.manifest import read_manifest
    from creepage.importing.plan import destination, for_preview

    rows = read_manifest(manifest)
    with progress_bar() as progress:
        if preview:
            with for_preview(campaign) as existing:
                plan = preview_files(existing, rows, progress)
        else:
            with destination(campaign) as opened:
                plan = import_files(opened, rows, operator=operator, progress=progress)
    _report(plan, preview, as_json)


@cli.command()
def import_washes(
    log: Annotated[Path, Argument(help="The wash log, as CSV or XLSX.")],
    campaign: CampaignOption,
    preview: PreviewOption = False,
    operator: OperatorOption = None,
    as_json: JsonOption = False,
) -> None:
    """Import a wash log, working out each ESDD."""
    from calibration.wash_log import import_wash_log, preview_wash_log
    from creepage.importing.plan import destination, for_preview

    if preview:
        with for_preview(campaign) as existing:
            plan = preview_wash_log(existing, log)
    else:
        with destination(campaign) as opened:
            plan = import_wash_log(opened, log, operator=operator)
    _report(plan, preview, as_json)


@cli.command()
def export(
    out: Annotated[Path, Argument(help="A file that ends in .h5, .csv, .parquet or .mat.")],
    campaign: CampaignOption,
    test_fraction: Annotated[
        float | None, Option(help="Add a column `split` that holds out this share of coatings.")
    ] = None,
    seed: Annotated[int, Option(help="Of the split.")] = 0,
    matrices: Annotated[
        Literal["stockwell", "xst"] | None, Option(help="Add a matrix to each row.")
    ] = None,
    rows: Annotated[int, Option(help="Frequencies in a matrix.")] = 100,
    columns: Annotated[int, Option(help="Times in a matrix.")] = 200,
    fmax_hz: Annotated[float, Option(help="A matrix's top frequency.")] = 2_500,
    replace: ReplaceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Export the labelled set."""
    from creepage import open_campaign
    from creepage.exporting.export import export
    from creepage.exporting.matrices import Matrices, Transform

    with open_campaign(campaign) as opened, progress_bar() as progress:
        done = export(
            opened,
            out,
            replace=replace,
            test_fraction=test_fraction,
            seed=seed,
            matrices=Matrices(Transform(matrices), rows, columns, fmax_hz) if matrices else None,
            progress=progress,
        )
    if as_json:
        print_json({**asdict(done), "files": [str(path) for path in done.files]})
    else:
        print(done.summary)


@cli.command()
def export_capture(
    capture: CaptureArgument,
    out: CsvArgument,
    campaign: CampaignOption,
    replace: ReplaceOption = False,
) -> None:
    """Write one capture's full record as CSV."""
    from creepage import open_campaign
    from creepage.exporting import single

    with open_campaign(campaign) as opened, progress_bar() as progress:
        single.export_capture(opened, capture, out, replace=replace, progress=progress)
    print(f"Wrote {out}.")


@cli.command()
def export_series(
    run: Annotated[str, Argument(help="A run's id, such as R0003.")],
    out: CsvArgument,
    campaign: CampaignOption,
    replace: ReplaceOption = False,
) -> None:
    """Write what one wetting test measured as CSV."""
    from creepage import open_campaign
    from creepage.exporting import single

    with open_campaign(campaign) as opened:
        single.export_series(opened, run, out, replace=replace)
    print(f"Wrote {out}.")


def _report(plan: "ImportPlan", preview: bool, as_json: bool) -> None:
    if as_json:
        print_json({**asdict(plan), "added": dict(plan.added), "preview": preview})
    else:
        for row in plan.rows:
            if preview:
                print(f"{row.where}: {row.action}: {row.text}")
            for warning in row.warnings:
                print(f"{row.where}: warning: {warning}")
        print(f"{'Preview only. ' if preview else ''}{plan.summary}")
    if plan.problems:
        typer.echo(f"Rows to fix before importing: {len(plan.problems)}.", err=True)
        raise typer.Exit(1)
