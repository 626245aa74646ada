"""`figures`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli import CampaignOption, JsonOption, ReplaceOption, print_json, progress_bar
from app.commands.severity import RepeatsOption, SimulatedOption
from app.figures.arrester_paper import ImageFormat, write_paper_figures
from creepage import open_campaign
from creepage.prediction.severity.methods import REPEATS


def figures(
    folder: Annotated[Path, Argument(help="The folder for the four images.")],
    campaign: CampaignOption,
    image_format: Annotated[ImageFormat, Option("--format")] = "png",
    repeats: RepeatsOption = REPEATS,
    simulated: SimulatedOption = False,
    replace: ReplaceOption = False,
    as_json: JsonOption = False,
) -> None:
    with open_campaign(campaign) as opened, progress_bar() as progress:
        drawn = write_paper_figures(
            opened,
            folder,
            image_format,
            repeats=repeats,
            simulated=simulated,
            replace=replace,
            progress=progress,
        )
    if as_json:
        print_json({"files": list(map(str, drawn.paths)), "warnings": drawn.warnings})
    else:
        print(*(f"Wrote {path}." for path in drawn.paths), sep="\n")
        for warning in drawn.warnings:
            print(f"\nWarning: {warning}")
