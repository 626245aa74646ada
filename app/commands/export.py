"""`creepage export`: the labelled set."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from app.cli import (
    CampaignOption,
    JsonOption,
    ReplaceOption,
    print_json,
    progress_bar,
    with_options,
)
from app.commands.selection import selection
from creepage import open_campaign
from creepage.campaign.listing import listing
from creepage.exporting.export import export
from creepage.exporting.matrices import Matrices, Transform
from creepage.exporting.selection import Selection


@with_options(selection)
def export_set(
    chosen: Selection,
    out: Annotated[Path, Argument(help="A file that ends in .h5, .csv, .parquet, .mat or .xlsx.")],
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
    with open_campaign(campaign) as opened, progress_bar() as progress:
        is_all = chosen == Selection()
        done = export(
            opened,
            out,
            replace=replace,
            test_fraction=test_fraction,
            seed=seed,
            matrices=Matrices(Transform(matrices), rows, columns, fmax_hz) if matrices else None,
            only=None if is_all else {each.capture.id for each in chosen.of(listing(opened))},
            progress=progress,
        )
    if as_json:
        print_json({**asdict(done), "files": [str(path) for path in done.files]})
    else:
        print(done.summary)
