"""Carries a run forward from wherever its journal ends."""

from collections.abc import Callable
from dataclasses import replace

from calibration.register import overdue
from creepage.campaign.records import Capture, Purpose, Run, Specimen, Status
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.monitoring.monitor import Forecaster, require_cutoff
from instruments.roles import InstrumentError
from protocols.bench.climate_log import USUAL_EVERY_S, ActiveRun
from protocols.bench.control import Control, RunFault, Stop, Stopped
from protocols.bench.controller import BenchController
from protocols.bench.status import Activity, StepStatus
from protocols.engine.board import end_washed_runs, find_in_flight, steps_to_do
from protocols.engine.context import StepContext
from protocols.engine.journal import Journal, Listener
from protocols.engine.recovery import recover
from protocols.engine.session import Session
from protocols.engine.steps import outcome, preparing, recording, washing, wetting
from protocols.journal.events import Ending, Gap, RunEnded, RunPaused, StepDone, Warned
from protocols.journal.history import History
from protocols.prompts import PAUSE, Operator, Prompt
from protocols.recipes.plan import Step, plan
from protocols.recipes.recipe import Recipe
from protocols.recipes.suitability import unsuitable
from protocols.specimens import require_testable
from protocols.wording import span

ACTIONS: dict[str, Callable[[Session, Step], None]] = {
    "clean": preparing.clean,
    "coat": preparing.coat,
    "dry": preparing.dry,
    "mount": recording.mount,
    "climate": recording.climate,
    "record": recording.record,
    "monitor": wetting.monitor,
    "outcome": outcome.confirm,
    "isolate": recording.isolate,
    "wash": washing.wash,
    "stand": washing.stand,
    "conductivity": washing.conductivity,
}


def start_run(
    campaign: Campaign, recipe: Recipe, bench: BenchController, specimen: Specimen, operator: str
) -> Run:
    """Freeze the recipe and the bench into a new run. Nothing is switched yet."""
    require_testable(specimen, recipe)
    if reason := unsuitable(bench.settings, recipe):
        raise CreepageError(reason)
    bench.require_same_world(specimen.simulated, f"Specimen {specimen.id}")
    campaign.require_space(recording.SPACE_FOR_A_TEST)
    now = bench.clock.now()
    if busy := find_in_flight(campaign, specimen.id, now):
        raise CreepageError(f"Specimen {specimen.id} is in run {busy.id}. Resume it, or abort it.")
    run = Run(
        specimen=specimen.id,
        recipe=recipe.model_dump(mode="json"),
        bench=bench.settings.model_dump(mode="json"),
        at=now,
        operator=operator,
        simulated=bench.simulated,
    )
    return bench.writer.submit(lambda: campaign.add(run)).result()


def execute(
    campaign: Campaign,
    run: Run,
    bench: BenchController,
    operator: Operator,
    control: Control | None = None,
    listener: Listener = lambda logged: None,
    forecaster: Forecaster | None = None,
) -> Ending:
    """Work until the run ends or is paused. However it stops, the voltage goes off first."""
    bench.require_same_world(run.simulated, f"Run {run.id}")
    require_cutoff(forecaster)
    history, control = History(campaign, run), control or Control()
    if ended := history.last(RunEnded):
        raise CreepageError(f"Run {run.id} is already {ended.event.ending}. Start a new run.")
    with bench.turn(Activity(run.specimen, run.id), control):
        bench.use_campaign(campaign)
        journal = Journal(bench, operator, listener, run.specimen, campaign, run)
        context = StepContext(bench, journal, operator, control)
        session = Session(context, history, forecaster)
        ending = _carry_on(session)
        if ending is Ending.ABORTED:
            outcome.record_if_cut_short(session)
        bench.climate_log.active = None
        text = f"Run {run.id} is {ending}."
        paused = ending is Ending.PAUSED
        context.write(RunPaused(text=text) if paused else RunEnded(text=text, ending=ending))
    return ending


def _carry_on(session: Session) -> Ending:
    try:
        try:
            _work(session)
        finally:
            confirmed_off = session.high_voltage.finish()
    except Stopped:
        # A run whose voltage is in doubt stays on the board.
        meant = confirmed_off and _abort_is_meant(session.context)
        return Ending.ABORTED if meant else Ending.PAUSED
    return Ending.FINISHED


def _work(session: Session) -> None:
    context, done_now = session.context, set[str]()
    opened, fault = False, None
    while True:
        try:
            if fault:
                recover(context, session.high_voltage, fault)
            if not opened:
                _open(session)
                opened = True
            while step := _next_step(session, done_now):
                context.check()
                ACTIONS[step.action](session, step)
                context.write(StepDone())
                done_now.add(step.id)
            return
        except (RunFault, InstrumentError) as error:
            fault = error


def _open(session: Session) -> None:
    context, history = session.context, session.history
    gap_from = context.read(lambda: history.last_at)
    session.high_voltage.begin()
    if gap_from is not None:
        gap_s = context.clock.now() - gap_from
        text = f"Resumed after a gap of {span(gap_s)}, in which nothing was watched."
        if gap_s < 0:
            text = f"Resumed, with the clock {span(gap_s)} behind this run's last entry."
        context.write(Gap(text=text, gap_s=gap_s))
    warned = {logged.event.text for logged in history.all(Warned)}
    for late in overdue(session.campaign, context.clock.now()):
        if late not in warned:
            context.write(Warned(text=late))
    now, name = context.clock.now(), context.operator.name
    context.read(lambda: end_washed_runs(session.campaign, now, name, but=session.run.id))


def _next_step(session: Session, done_now: set[str]) -> Step | None:
    context, history, recipe = session.context, session.history, session.recipe
    to_do, steps, coating = context.read(
        lambda: (steps_to_do(history, recipe, done_now), _progress(session), history.coating)
    )
    context.show(steps=steps, coating=coating)
    if not to_do:
        return None
    session.journal.step = id = to_do[0].id
    context.show(step=id)
    every_s = 60 * recipe.drying.log_every_min if recipe.drying else USUAL_EVERY_S
    context.bench.climate_log.active = ActiveRun(session.run.id, id, every_s)
    return to_do[0]


def _progress(session: Session) -> tuple[StepStatus, ...]:
    done, shown = session.history.done, {step.id: step for step in session.context.activity.steps}
    steps = []
    for step in plan(session.recipe):
        status = shown.get(step.id) or StepStatus(step.id, step.title)
        if status.done_at != done.get(step.id):
            status = replace(status, done_at=done.get(step.id))
            if step.action == "record":
                status = _with_captures(session, status, step.clean)
        steps.append(status)
    return tuple(steps)


def _with_captures(session: Session, status: StepStatus, clean: bool) -> StepStatus:
    purpose = Purpose.REFERENCE if clean else Purpose.TEST
    kept = session.campaign.all(
        Capture, run=session.run.id, step=status.id, purpose=purpose, status=Status.ACCEPTED
    )
    flags = dict.fromkeys(flag.partition(":")[0] for capture in kept for flag in capture.flags)
    return replace(status, captures=tuple(capture.id for capture in kept), flags=tuple(flags))


def _abort_is_meant(context: StepContext) -> bool:
    if context.control.wanted is not Stop.ABORT:
        return False
    text = "End this run for good? Its captures are kept, and its coating can still be washed."
    prompt = Prompt("abort", text, ("End the run", PAUSE), safety=True)
    try:
        return context.operator.ask(prompt, context.supervisor.beat).action != PAUSE
    except Stopped:
        return False
