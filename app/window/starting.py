"""Starting a run, or resuming one, and handing it to the engine."""

from collections.abc import Callable, Mapping
from concurrent.futures import wait
from functools import partial
from typing import TypeVar

from app.window.widgets import confirm
from app.window.workspace import Workspace
from creepage.campaign.records import Run
from creepage.errors import CreepageError
from creepage.monitoring.monitor import Forecaster, require_cutoff
from protocols.bench.control import Control
from protocols.bench.controller import BenchController
from protocols.engine.execution import execute, start_run
from protocols.engine.journal import Stamp
from protocols.exposures import require_exposure, start_exposure
from protocols.journal.events import Ending
from protocols.journal.history import History, recipe_of
from protocols.recipes.recipe import Recipe
from protocols.specimens import register_alike, register_specimen
from protocols.wording import CUT_SHORT

T = TypeVar("T")
#: Hears why a run did not start.
Refused = Callable[[str], object]


def start_test(
    workspace: Workspace, recipe: Recipe, name: str, nameplate: Mapping[str, str], refused: Refused
) -> None:
    campaign, operator = workspace.writer, workspace.operator

    def create(bench: BenchController) -> Run:
        specimen = register_specimen(campaign, recipe, name, nameplate, **_stamp(bench, operator))
        return start_run(campaign, recipe, bench, specimen, operator)

    start_new(workspace, recipe, create, refused)


def start_at_positions(
    workspace: Workspace,
    recipe: Recipe,
    names: Mapping[int, str],
    nameplate: Mapping[str, str],
    refused: Refused,
) -> None:
    """The nameplate is for those that lack one."""
    campaign, operator = workspace.writer, workspace.operator
    require_exposure(recipe, workspace.bench_for(recipe), names)

    def create(bench: BenchController) -> Run:
        specimens = register_alike(campaign, recipe, names, nameplate, **_stamp(bench, operator))
        return start_exposure(campaign, recipe, bench, specimens, operator)[0]

    start_new(workspace, recipe, create, refused)


def start_new(
    workspace: Workspace, recipe: Recipe, create: Callable[[BenchController], Run], refused: Refused
) -> None:
    """`create` stores a run, or a batch, and is called off the window's thread."""

    def begin(bench: BenchController, forecaster: Forecaster | None) -> None:
        carry_out = partial(_carry_out, workspace, bench, forecaster)
        _before_run(workspace, partial(create, bench), carry_out, refused)

    _prepare(workspace, recipe, begin)


def resume_run(workspace: Workspace, run_id: str) -> None:
    def found(run: Run) -> None:
        _prepare(workspace, recipe_of(run), partial(_carry_out, workspace, run=run))

    campaign = workspace.writer
    _before_run(workspace, lambda: campaign.get(Run, run_id), found, workspace.jobs.complain)


def _stamp(bench: BenchController, operator: str) -> Stamp:
    return Stamp(at=bench.clock.now(), operator=operator, simulated=bench.simulated)


def _prepare(
    workspace: Workspace, recipe: Recipe, then: Callable[[BenchController, Forecaster | None], None]
) -> None:
    """Connect to the recipe's bench, and settle which model predicts a flashover."""

    def connect(model: Forecaster | None) -> None:
        workspace.require_free_bench()
        if demo := workspace.demo:
            demo.switch_off()
            demo.recipe = recipe
        then(workspace.connect_bench(), model)

    workspace.require_free_bench()
    model = workspace.models.get("flashover") if recipe.wetting else None
    try:
        require_cutoff(model)
        if model and model.simulated and workspace.bench().simulation is None:
            raise CreepageError("It was trained on simulated data, and this bench is real.")
    except CreepageError as error:
        text = f"The flashover model in use cannot follow this test. {error}"
        confirm(workspace.jobs, text, "Go on without it", partial(connect, None))
    else:
        connect(model)


def _before_run(
    workspace: Workspace, work: Callable[[], Run], then: Callable[[Run], object], refused: Refused
) -> None:
    """Only Switch off may take the bench in the meantime."""

    def end(tell: Callable[[T], object], outcome: T) -> None:
        workspace.is_starting = False
        tell(outcome)

    workspace.require_free_bench()
    workspace.is_starting = True
    done, failed = partial(end, then), partial(end, refused)
    workspace.jobs.start("Starting the run", lambda _: work(), done, failed)


def _carry_out(
    workspace: Workspace, bench: BenchController, forecaster: Forecaster | None, run: Run
) -> None:
    campaign, runner = workspace.writer, workspace.runner
    if runner.active:  # Switch off was pressed while the run was being stored.
        return workspace.said.emit(f"The run of {run.specimen} has not started. Resume it later.")

    def work(control: Control) -> str:
        if workspace.demo:  # Or the run would begin by asking for the showpiece to be switched off.
            wait([bench.next_record()], timeout=1)
        ending = execute(
            campaign,
            run,
            bench,
            runner,
            control,
            runner.logged.emit,
            forecaster,
            runner.requests,
            runner.turned.emit,
        )
        return _in_words(History(campaign, run), ending)

    runner.start(work, run)
    workspace.changed.emit()
    workspace.wants_page.emit("Bench")


def _in_words(history: History, ending: Ending) -> str:
    run, is_paused = history.run, ending is Ending.PAUSED
    if run.batch and is_paused and not history.coating:
        return f"Batch {run.batch} is paused."
    what = f"Test {run.exposure}" if run.exposure else f"The run of {run.specimen}"
    return f"{what} is {ending}.{CUT_SHORT * (is_paused and history.was_cut_short)}"
