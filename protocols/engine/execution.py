"""Carries a run forward from wherever its journal ends."""

from collections.abc import Callable
from enum import StrEnum

from calibration.register import overdue
from creepage.campaign.records import Entry, Run, Specimen
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.monitoring.monitor import Forecaster
from instruments.roles import InstrumentError
from instruments.station import Station
from protocols.bench.display import Display, span
from protocols.bench.high_voltage import SourceFault
from protocols.engine.board import find_in_flight, steps_to_do
from protocols.engine.context import Control, RunFault, StepContext, Stop, Stopped
from protocols.engine.journal import Journal, Kind
from protocols.engine.session import Session
from protocols.engine.steps import preparing, recording, washing, wetting
from protocols.prompts import PAUSE, Operator, Prompt
from protocols.recipes.plan import Step, plan
from protocols.recipes.recipe import Recipe
from protocols.recipes.suitability import require_same_world, unsuitable
from protocols.specimens import require_testable

ACTIONS: dict[str, Callable[[Session, Step], None]] = {
    "clean": preparing.clean,
    "coat": preparing.coat,
    "dry": preparing.dry,
    "mount": recording.mount,
    "climate": recording.climate,
    "record": recording.record,
    "monitor": wetting.monitor,
    "outcome": wetting.outcome,
    "isolate": recording.isolate,
    "wash": washing.wash,
    "stand": washing.stand,
    "conductivity": washing.conductivity,
}


class Ending(StrEnum):
    FINISHED = "finished"
    PAUSED = "paused"
    ABORTED = "aborted"


def start_run(
    campaign: Campaign, recipe: Recipe, station: Station, specimen: Specimen, operator: str
) -> Run:
    """Freeze the recipe and the bench into a new run. Nothing is switched yet."""
    require_testable(specimen, recipe)
    if reason := unsuitable(station.bench, recipe):
        raise CreepageError(reason)
    require_same_world(specimen.simulated, f"Specimen {specimen.id}", station)
    now = station.clock.now()
    if busy := find_in_flight(campaign, specimen.id, now):
        raise CreepageError(f"Specimen {specimen.id} is in run {busy.id}. Resume it, or abort it.")
    return campaign.add(
        Run(
            specimen=specimen.id,
            recipe=recipe.model_dump(mode="json"),
            bench=station.bench.model_dump(mode="json"),
            at=now,
            operator=operator,
            simulated=station.simulated,
        )
    )


def execute(
    campaign: Campaign,
    run: Run,
    station: Station,
    operator: Operator,
    display: Display | None = None,
    control: Control | None = None,
    listener: Callable[[Entry], None] = lambda entry: None,
    forecaster: Forecaster | None = None,
) -> Ending:
    """Work until the run ends or is paused. However it stops, the voltage goes off first."""
    require_same_world(run.simulated, f"Run {run.id}", station)
    journal = Journal(campaign, run, station.clock, lambda: operator.name, listener)
    if ended := journal.last(Kind.ENDED):
        raise CreepageError(f"Run {run.id} is already {ended.data['ending']}. Start a new run.")
    context = StepContext(station, journal, operator, display or Display(), control or Control())
    session = Session(context, forecaster)
    try:
        try:
            _open(session)
            _work(session)
        finally:
            confirmed_off = session.high_voltage.switch_off()
        ending = Ending.FINISHED
    except Stopped:
        # A run whose voltage is in doubt stays on the board.
        ending = Ending.ABORTED if confirmed_off and _abort_is_meant(context) else Ending.PAUSED
    finally:
        context.say("")
    if ending is Ending.ABORTED:
        wetting.record_if_cut_short(session)
    kind = Kind.PAUSED if ending is Ending.PAUSED else Kind.ENDED
    journal.write(kind, f"Run {run.id} is {ending}.", ending=ending)
    return ending


def _open(session: Session) -> None:
    context, journal = session.context, session.journal
    context.display.steps = {step.id: step.title for step in plan(session.recipe)}
    context.display.done, context.display.problem = journal.done, ""
    context.display.frame = context.display.capture = context.display.alert = None
    context.display.totals = ()
    context.display.rms_trend.clear()
    gap_from = journal.last_at
    session.high_voltage.require_off()
    if gap_from is not None:
        gap_s = context.clock.now() - gap_from
        text = f"Resumed after a gap of {span(gap_s)}, in which nothing was watched."
        if gap_s < 0:
            text = f"Resumed, with the clock {span(gap_s)} behind this run's last entry."
        journal.write(Kind.RESUMED, text, gap_s=gap_s)
    warned = {entry.data["text"] for entry in journal.entries(Kind.WARNING)}
    for late in overdue(session.campaign, context.clock.now()):
        if late not in warned:
            journal.write(Kind.WARNING, late)


def _work(session: Session) -> None:
    done_now: set[str] = set()
    fault: CreepageError | None = None
    while True:
        try:
            if fault:
                _recover(session, fault)
            while step := _next_step(session, done_now):
                session.journal.step = session.context.display.step = step.id
                session.context.check_stop()
                ACTIONS[step.action](session, step)
                session.journal.write(Kind.DONE)
                done_now.add(step.id)
            return
        except (RunFault, InstrumentError) as error:
            fault = error


def _next_step(session: Session, done_now: set[str]) -> Step | None:
    session.context.display.done = session.journal.done
    return next(iter(steps_to_do(session.journal, session.recipe, done_now)), None)


def _recover(session: Session, fault: CreepageError) -> None:
    context = session.context
    context.display.problem = str(fault)
    confirmed_off = session.high_voltage.switch_off()
    session.journal.write(Kind.FAULT, str(fault))
    if not confirmed_off:
        context.pause()
    of_source = isinstance(fault, SourceFault)
    retry = "Reset the source and try again" if of_source else "Try again"
    context.ask_or_pause(Prompt("fault", f"The run has stopped. {fault}", (retry, PAUSE)))
    context.display.problem = ""
    if of_source:
        session.high_voltage.reset_trip()


def _abort_is_meant(context: StepContext) -> bool:
    if context.control.wanted is not Stop.ABORT:
        return False
    text = "End this run for good? Its captures are kept, and its coating can still be washed."
    prompt = Prompt("abort", text, ("End the run", PAUSE))
    try:
        return context.operator.ask(prompt, lambda: None).action != PAUSE
    except Stopped:
        return False
