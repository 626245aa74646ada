"""Tests that are guided from the terminal: `run`, `resume`, `energise` and `switch-off`."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from app.cli import BenchOption, CampaignOption, OperatorOption
from app.commands.exposure_words import EXPOSURE_HELP
from app.commands.terminal import TerminalOperator, at_the_bench
from creepage.campaign.records import Run, Specimen
from creepage.campaign.store import Campaign, open_campaign
from creepage.errors import CreepageError
from creepage.monitoring.monitor import require_cutoff
from protocols import manual
from protocols.bench.control import Stopped
from protocols.bench.controller import BenchController
from protocols.engine.board import NOT_CONFIRMED_OFF, find_in_flight, require_in_flight
from protocols.engine.disk_space import describe_disk_space
from protocols.engine.execution import execute, start_run
from protocols.exposures import require_exposure, start_exposure
from protocols.journal.events import Ending
from protocols.journal.history import recipe_of, shares_the_rig
from protocols.prompts import Answer, Field, Prompt, ask_until_valid
from protocols.recipes.recipe import Recipe, load_recipe
from protocols.recipes.suitability import unsuitable
from protocols.specimens import checked_name, find_specimen, register_specimen, specimen_fields
from protocols.technician import with_nameplate

ModelOption = Annotated[
    Path | None, typer.Option(help="A flashover model with a cut-off, for a wetting test.")
]
SpecimenOption = Annotated[str | None, typer.Option(help="Its name. Default: ask.")]
HOW_TO_STOP = "Type pause or abort at any time. Neither is an emergency stop."
HOW_TO_CHANGE = (
    "Type steps to list them, or retake CAPTURE, add STEP, repeat STEP or skip STEP REASON."
)


def run(
    recipe: Annotated[str, typer.Argument(help="A TOML file, or the name of a shipped recipe.")],
    bench: BenchOption,
    campaign: CampaignOption,
    specimen: Annotated[
        list[str] | None,
        typer.Option(help="Its name. Repeat it for several positions. Default: ask."),
    ] = None,
    position: Annotated[
        list[int] | None,
        typer.Option(min=1, help="Where each specimen is, in their order. Default: 1, 2, ..."),
    ] = None,
    operator: OperatorOption = None,
    model: ModelOption = None,
) -> None:
    """Type pause or abort at any time, or steps to see what can be retaken, repeated or skipped."""
    names = specimen or []
    places = position or range(1, len(names) + 1)
    if len(places) != len(names) or len(set(places)) < len(names):
        raise CreepageError("Give one --position for each --specimen, and each position once.")
    choose = partial(_start, load_recipe(recipe), dict(zip(places, names, strict=True)))
    guide(bench, campaign, operator, model, choose, is_new=True)


def resume(
    specimen: Annotated[str, typer.Argument(help="The specimen, coating or run to go on with.")],
    bench: BenchOption,
    campaign: CampaignOption,
    operator: OperatorOption = None,
    model: ModelOption = None,
) -> None:
    def choose(opened: Campaign, connected: BenchController, _: TerminalOperator) -> Run:
        return require_in_flight(opened, checked_name(specimen), connected.clock.now())

    guide(bench, campaign, operator, model, choose, is_new=False)


def energise(
    bench: BenchOption,
    voltage: Annotated[str, typer.Option(help='Such as "9 kV". Default: ask.')] = "",
    specimen: SpecimenOption = None,
    campaign: Annotated[
        Path | None, typer.Option(help="A campaign that has the specimen's nameplate.")
    ] = None,
    operator: OperatorOption = None,
) -> None:
    """The arming, the ceiling and the time above Uc are those of a recipe. Nothing is recorded."""
    with (
        open_campaign(campaign) if campaign else nullcontext() as opened,
        at_the_bench(bench, operator) as (connected, person),
    ):
        _introduce(connected, person)
        person.show(HOW_TO_STOP)
        is_off = manual.drive_by_hand(
            connected, person, person.control, person.show_event, opened, specimen or "", voltage
        )
    if not is_off:
        raise CreepageError(NOT_CONFIRMED_OFF)


def switch_off(bench: BenchOption, operator: OperatorOption = None) -> None:
    """It commands a programmable source off, or asks you to. This is not an emergency stop."""
    with at_the_bench(bench, operator) as (connected, person):
        is_off = manual.switch_off(connected, person, person.control, person.show_event)
    if not is_off:
        raise CreepageError(NOT_CONFIRMED_OFF)


def guide(
    bench_file: Path,
    folder: Path,
    name: str | None,
    model: Path | None,
    choose_run: Callable[[Campaign, BenchController, TerminalOperator], Run],
    *,
    is_new: bool,
) -> None:
    forecaster = None
    if model:
        # Few runs use a model, and it takes long to load its libraries.
        from creepage.prediction.flashover.model import FlashoverModel

        forecaster = FlashoverModel.load(model)
        require_cutoff(forecaster)
    with at_the_bench(bench_file, name) as (bench, operator):
        if is_new or forecaster:  # A resumed run may only have to switch off, or wash.
            bench.identify()
        _introduce(bench, operator)
        if forecaster:
            forecaster.require_fit_for(bench.simulated)
        with open_campaign(folder, write=True, create=is_new) as campaign:
            try:
                run = choose_run(campaign, bench, operator)
            except Stopped:
                return
            is_exposure = run.exposure or recipe_of(run).long_test
            operator.show(f"{HOW_TO_STOP}\n{EXPOSURE_HELP if is_exposure else HOW_TO_CHANGE}")
            try:
                ending = execute(
                    campaign,
                    run,
                    bench,
                    operator,
                    operator.control,
                    operator.show_event,
                    forecaster,
                    operator.requests,
                )
            finally:
                bench.use_campaign(None)
    if ending is Ending.PAUSED:
        operator.show(
            f'To go on: creepage resume {run.id} --bench "{bench_file}" --campaign "{folder}"'
        )
    elif run.batch:
        operator.show(f"`creepage board` lists any other open runs of batch {run.batch}.")


def _introduce(bench: BenchController, operator: TerminalOperator) -> None:
    if bench.simulated:
        operator.show("SIMULATED bench.")


def _ask(operator: TerminalOperator, prompt: Prompt) -> Answer:
    def waiting() -> None:
        if operator.control.wanted:
            raise Stopped

    return operator.ask(prompt, waiting)


def _start(
    recipe: Recipe,
    names: dict[int, str],
    campaign: Campaign,
    bench: BenchController,
    operator: TerminalOperator,
) -> Run:
    """`names` are by position. A specimen that is in a run already goes on with that."""
    names = names or _ask_names(recipe, bench, operator)
    require_exposure(recipe, bench.settings, names)
    names = {position: checked_name(name) for position, name in names.items()}
    in_flight = [find_in_flight(campaign, name, bench.clock.now()) for name in names.values()]
    if (first := in_flight[0]) and all(run and shares_the_rig(run, first) for run in in_flight):
        operator.show(f"Going on with run {first.id}, under the recipe that it began with.")
        return first
    for position in names:  # Before a nameplate is typed for each.
        if reason := unsuitable(bench.settings, recipe, position):
            raise CreepageError(reason)
    known = {at: registered(campaign, bench, operator, recipe, name) for at, name in names.items()}
    if list(known) == [1] and not recipe.long_test:
        return start_run(campaign, recipe, bench, known[1], operator.name)
    operator.show(describe_disk_space(campaign.folder, recipe, bench.settings, len(known)))
    return start_exposure(campaign, recipe, bench, known, operator.name)[0]


def _ask_names(
    recipe: Recipe, bench: BenchController, operator: TerminalOperator
) -> dict[int, str]:
    count = bench.settings.position_count if recipe.watched else 1
    text = "Which specimen?"
    fields: tuple[Field, ...] = (Field("1", "Name", hint="A1"),)
    if count > 1:
        text = "Which specimen is at each position?"
        fields = tuple(
            Field(str(at), f"Position {at}", hint="empty for none") for at in range(1, count + 1)
        )

    def read(answer: Answer) -> dict[int, str]:
        typed = {int(at): name for at, name in answer.values.items() if name.strip() or count == 1}
        require_exposure(recipe, bench.settings, typed)
        return typed

    prompt = Prompt("specimen", text, ("Go on",), fields)
    return ask_until_valid(prompt, partial(_ask, operator), read)


def registered(
    campaign: Campaign,
    bench: BenchController,
    operator: TerminalOperator,
    recipe: Recipe,
    name: str,
) -> Specimen:
    """It asks for whatever the register lacks for this recipe."""
    known, now = find_specimen(campaign, name), bench.clock.now()
    if (fields := specimen_fields(recipe, known)) or known is None:
        stamp = {"at": now, "operator": operator.name, "simulated": bench.simulated}
        offered = with_nameplate(fields) if bench.simulated else fields
        known = ask_until_valid(
            Prompt("register", f"Register {name}.", ("Register",), offered),
            partial(_ask, operator),
            lambda answer: register_specimen(campaign, recipe, name, answer.values, **stamp),
        )
    return known
