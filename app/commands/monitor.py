"""`creepage monitor`: the flashover warning over a logged series."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from app.cli import JsonOption, ReplaceOption, print_json, progress_bar
from app.commands.studies import PlotOption
from creepage.monitoring.replay import replay_file
from creepage.units import optional_quantity


def monitor(
    replay: Annotated[Path, Option(help="A logged series of RMS or peak current.")],
    interval: Annotated[
        str | None, Option(help="The time between values, such as '1 s', if the file has no times.")
    ] = None,
    unit: Annotated[
        str | None, Option(help="The unit of the values, such as mA, if the file names none.")
    ] = None,
    column: Annotated[
        str | None, Option(help="The column of values: its name, or its place from 1.")
    ] = None,
    values: Annotated[
        Literal["rms", "peak"] | None, Option(help="Default: what the header says, or else rms.")
    ] = None,
    plot: PlotOption = None,
    replace: ReplaceOption = False,
    as_json: JsonOption = False,
) -> None:
    interval_s = optional_quantity(interval, "s", "the interval")
    unit_ma = optional_quantity(unit and f"1 {unit}", "mA", "the unit")
    with progress_bar() as progress:
        found = replay_file(replay, interval_s, unit_ma, progress, column=column, kind=values)
    if plot:  # matplotlib is slow to load.
        from app.figures.flashover import replay_figure
        from app.figures.waveform import save_figure

        save_figure(replay_figure(found, replay.name), plot, replace=replace)
    if as_json:
        print_json(found.to_json())
    else:
        print("\n".join(found.lines()))
