"""`creepage inspect`: what is in a scope file."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli import JsonOption, ReplaceOption, print_json
from creepage.readers.reading import read_waveform
from creepage.readers.summary import summary, summary_lines
from creepage.units import parse_quantity


def inspect(
    file: Annotated[Path, typer.Argument(help="A recording from a scope or a logger.")],
    as_json: JsonOption = False,
    plot: Annotated[
        Path | None, typer.Option(help="Save the waveform and spectrogram as this PNG.")
    ] = None,
    interval: Annotated[
        str | None, typer.Option(help="The sample interval of a file with none, such as '20 us'.")
    ] = None,
    replace: ReplaceOption = False,
) -> None:
    interval_s = None if interval is None else parse_quantity(interval, "s", "the interval")
    waveform = read_waveform(file, interval_s)
    if plot:  # matplotlib is slow to load.
        from app.figures.waveform import save_figure, waveform_figure

        save_figure(waveform_figure(waveform, file.name), plot, replace=replace)
    if as_json:
        print_json(summary(waveform))
    else:
        print("\n".join(summary_lines(waveform)))
