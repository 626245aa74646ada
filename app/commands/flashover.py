"""`train flashover` and `evaluate flashover`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from app.cli import JsonOption, ReplaceOption, print_json, progress_bar
from app.commands.studies import NewModelOption, PlotOption, print_study
from creepage import open_campaign
from creepage.atomic import check_writable
from creepage.errors import CreepageError
from creepage.prediction.flashover import cases, study
from creepage.units import parse_quantity

SHAPE_KEY = "A network is named by its layers: 5-3-1 has 5 inputs, 3 hidden units and 1 output."

TableOption = Annotated[
    Path | None,
    Option(help="CSV or XLSX with voltage_v, initial_ma, mean_ma, max_ma, std_ma and outcome."),
]
TestsOption = Annotated[Path | None, Option(help="A campaign with wetting tests.")]
CutoffOption = Annotated[
    str, Option(help="Use only this much of each test in the campaign, such as '60 s'.")
]


def evaluate_flashover(
    table: TableOption = None,
    campaign: TestsOption = None,
    cutoff: CutoffOption = "",
    sweep: Annotated[bool, Option("--sweep", help="Try every shape of the paper.")] = False,
    seed: Annotated[int, Option(min=0, help="Chooses the folds and the starting weights.")] = 0,
    plot: PlotOption = None,
    replace: ReplaceOption = False,
    as_json: JsonOption = False,
) -> None:
    source, cutoff_s = _source(table, campaign, cutoff)
    if plot:
        check_writable(plot, replace)
    with progress_bar() as progress:
        if table:
            tests = cases.from_table(source)
        else:
            with open_campaign(source) as opened:
                tests = cases.from_campaign(opened, cutoff_s, progress)
        shapes = study.SWEEP if sweep else study.USUAL
        found = study.evaluate(tests, shapes, seed=seed, progress=progress)
    if plot:  # matplotlib is slow to load.
        from app.figures.flashover import study_figure
        from app.figures.waveform import save_figure

        save_figure(study_figure(found), plot, replace=replace)
    if as_json:
        print_json(found.to_json())
    else:
        print_study(found, (t for shape in study.USUAL for t in found.method_tables(shape)))
        print(f"\n{SHAPE_KEY}")


def train_flashover(
    model: NewModelOption,
    table: TableOption = None,
    campaign: TestsOption = None,
    cutoff: CutoffOption = "",
    shape: Annotated[str, Option(help=SHAPE_KEY)] = "5-3-1",
    replace: ReplaceOption = False,
    as_json: JsonOption = False,
) -> None:
    """With --cutoff, the warning can use it during a test."""
    source, cutoff_s = _source(table, campaign, cutoff)
    with progress_bar() as progress:
        if table:
            tests = cases.from_table(source)
            found = study.train(tests, model, shape, replace=replace, progress=progress)
        else:
            with open_campaign(source) as opened:
                found = study.train_on_campaign(
                    opened, model, shape, cutoff_s, replace=replace, progress=progress
                )
    if as_json:
        print_json(found.to_json() | {"model": str(model)})
    else:
        print_study(found, found.method_tables(shape))
        print(f"\n{SHAPE_KEY}\nWrote {model}.")


def _source(table: Path | None, campaign: Path | None, cutoff: str) -> tuple[Path, float | None]:
    """The table or the campaign, and the cut-off in seconds."""
    source = table or campaign
    if source is None or (table and campaign):
        raise CreepageError("Give either --table or --campaign.")
    if table and cutoff:
        raise CreepageError("A table holds whole tests, so --cutoff needs --campaign instead.")
    return source, parse_quantity(cutoff, "s", "the cut-off") if cutoff else None
