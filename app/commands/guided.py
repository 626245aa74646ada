"""A run guided from the terminal."""

import sys
from pathlib import Path

from app.commands.terminal import TerminalOperator, pause_on_signals
from creepage.campaign.records import Run, login_name
from creepage.campaign.store import Campaign, open_campaign
from creepage.errors import CreepageError
from instruments.bench import load_bench
from instruments.station import Station
from protocols.bench.display import Display
from protocols.engine.board import find_in_flight, require_in_flight
from protocols.engine.context import Control, Stopped
from protocols.engine.execution import Ending, execute, start_run
from protocols.prompts import Answer, Field, Prompt, ask_until_valid
from protocols.recipes.recipe import Recipe
from protocols.specimens import checked_name, find_specimen, register_specimen, specimen_fields


def guide(
    bench_file: Path,
    folder: Path,
    name: str | None,
    recipe: Recipe | None,
    specimen: str | None,
    model: Path | None,
) -> None:
    """Start a run of `recipe`, or with None go on with the specimen's open run."""
    bench = load_bench(bench_file)
    forecaster = None
    if model:
        from creepage.prediction.flashover.model import FlashoverModel

        forecaster = FlashoverModel.load(model)
    if not sys.stdin.isatty():
        raise CreepageError(
            "A run needs a person at a terminal, because energising is a human act. Run this"
            " without a pipe, or use `creepage demo --headless` for a scripted, simulated session."
        )
    display, control = Display(), Control()
    operator = TerminalOperator(name or login_name(), display, control)
    with (
        Station(bench) as station,
        open_campaign(folder, write=True, create=recipe is not None) as campaign,
    ):
        if recipe or forecaster:
            station.scope()  # Its identity tells whether the bench is a simulated one.
        if forecaster:
            forecaster.require_fit_for(station.simulated)
        if station.simulated:
            operator.show("SIMULATED bench.")
        try:
            run = _choose_run(campaign, station, operator, recipe, specimen, control)
        except Stopped:
            return
        operator.show("Type pause or abort at any time. Neither is an emergency stop.")
        with pause_on_signals(control):
            ending = execute(
                campaign, run, station, operator, display, control, operator.show_entry, forecaster
            )
    if ending is Ending.PAUSED:
        operator.show(
            f'To go on: creepage resume {run.id} --bench "{bench_file}" --campaign "{folder}"'
        )


def _choose_run(
    campaign: Campaign,
    station: Station,
    operator: TerminalOperator,
    recipe: Recipe | None,
    specimen: str | None,
    control: Control,
) -> Run:
    def waiting() -> None:
        if control.wanted:
            raise Stopped

    def ask(prompt: Prompt) -> Answer:
        return operator.ask(prompt, waiting)

    if specimen is None:
        prompt = Prompt(
            "specimen", "Which specimen?", ("Go on",), (Field("name", "Name", hint="A1"),)
        )
        specimen = ask_until_valid(prompt, ask, lambda answer: checked_name(answer.values["name"]))
    name, now = checked_name(specimen), station.clock.now()
    if recipe is None:
        return require_in_flight(campaign, name, now)
    if in_flight := find_in_flight(campaign, name, now):
        operator.show(f"Going on with run {in_flight.id}, under the recipe that it began with.")
        return in_flight
    known = find_specimen(campaign, name)
    if (fields := specimen_fields(recipe, known)) or known is None:
        stamp = {"at": now, "operator": operator.name, "simulated": station.simulated}
        known = ask_until_valid(
            Prompt("register", f"Register {name}.", ("Register",), fields),
            ask,
            lambda answer: register_specimen(campaign, recipe, name, answer.values, **stamp),
        )
    return start_run(campaign, recipe, station, known, operator.name)
