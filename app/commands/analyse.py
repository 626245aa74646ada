"""`creepage analyse`: the figures of a wetting test, from a long recording."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli import JsonOption, ReplaceOption, print_json, progress_bar
from app.commands.studies import PlotOption
from creepage.atomic import check_writable
from creepage.monitoring.recording import analyse_recording
from creepage.monitoring.recording_setup import RecordingSetup


def analyse(
    file: Annotated[Path, Argument(help="A recording of one or more leakage currents.")],
    *,
    channels: Annotated[str, Option(help="The currents, such as CH1,CH2. Default: all.")] = "",
    voltage_channel: Annotated[str, Option(help="The voltage, if the file does not say.")] = "",
    voltage: Annotated[str, Option(help="The test voltage, such as '8 kV'.")] = "",
    shunt: Annotated[str, Option(help="For currents in volts, such as '10 ohm'.")] = "",
    unit: Annotated[str, Option(help="Of currents that name none, such as mA or '2.5 V'.")] = "",
    interval: Annotated[str, Option(help="For a file with no times, such as '20 us'.")] = "",
    series: Annotated[str, Option(help="The series resistance, to tell a flashover.")] = "",
    creepage: Annotated[str, Option(help="Of the specimens, such as '320 mm'.")] = "",
    bins: Annotated[str, Option(help="The surge bins in mA, such as '1 5 10'.")] = "",
    plot: PlotOption = None,
    replace: ReplaceOption = False,
    as_json: JsonOption = False,
) -> None:
    setup = RecordingSetup.typed(
        channels=channels,
        voltage_channel=voltage_channel,
        voltage=voltage,
        shunt=shunt,
        unit=unit,
        interval=interval,
        series=series,
        creepage=creepage,
        bins=bins,
    )
    if plot:
        check_writable(plot, replace)
    with progress_bar() as progress:
        found = analyse_recording(file, setup, progress)
    if plot:  # matplotlib is slow to load.
        from app.figures.recording import recording_figure
        from app.figures.waveform import save_figure

        save_figure(recording_figure(found, file.name), plot, replace=replace)
    if as_json:
        print_json(found.to_json())
    else:
        print("\n".join(found.lines()))
