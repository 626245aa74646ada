"""`creepage export`: the labelled set."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from app.cli import CampaignOption, JsonOption, ReplaceOption, print_json, progress_bar
from creepage import open_campaign
from creepage.exporting.export import export
from creepage.exporting.matrices import Matrices, Transform


def export_set(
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
