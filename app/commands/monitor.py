"""`creepage monitor`: the flashover warning over a logged series."""

from pathlib import Path
from typing import Annotated

from typer import Option

from app.cli import JsonOption, ReplaceOption, print_json, progress_bar
from app.commands.studies import PlotOption
from creepage.monitoring.replay import replay_file
from creepage.units import parse_quantity


def monitor(
    replay: Annotated[Path, Option(help="A logged series of RMS or peak current.")],
    interval: Annotated[str, Option(help="The time between its values, such as '1 s'.")],
    unit: Annotated[str, Option(help="The unit of its values, such as mA.")],
    plot: PlotOption = None,
    replace: ReplaceOption = False,
    as_json: JsonOption = False,
) -> None:
    interval_s = parse_quantity(interval, "s", "the interval")
    unit_ma = parse_quantity(f"1 {unit}", "mA", "the unit")
    with progress_bar() as progress:
        found = replay_file(replay, interval_s, unit_ma, progress)
    if plot:  # matplotlib is slow to load.
        from app.figures.flashover import replay_figure
        from app.figures.waveform import save_figure

        save_figure(replay_figure(found, replay.name), plot, replace=replace)
    if as_json:
        print_json(found.to_json())
    else:
        print("\n".join(found.lines()))
