"""Carries a run forward from wherever its journal ends."""

from collections.abc import Callable, Sequence
from contextlib import closing

from calibration.register import overdue
from creepage.campaign.records import Run, Specimen
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.monitoring.monitor import Forecaster, require_cutoff
from instruments.roles import InstrumentError
from protocols.bench.climate_log import USUAL_EVERY_S, ActiveRun
from protocols.bench.control import Control, RunFault, Stop, Stopped
from protocols.bench.controller import BenchController
from protocols.bench.status import Activity
from protocols.engine import batch
from protocols.engine.board import end_washed_runs, find_in_flight
from protocols.engine.context import StepContext
from protocols.engine.disk_space import disk_estimate
from protocols.engine.handover import show_handover
from protocols.engine.journal import Journal, Listener
from protocols.engine.progress import in_place_after, steps_to_do
from protocols.engine.recovery import recover
from protocols.engine.session import Session
from protocols.engine.step_control import StepRequests, StepsChanged
from protocols.engine.steps import (
    long_test,
    mounting,
    outcome,
    preparing,
    recording,
    washing,
    wetting,
)
from protocols.journal.events import Answered, Ending, Gap, RunEnded, RunPaused, StepDone, Warned
from protocols.journal.history import History, open_partners
from protocols.prompts import PAUSE, Answer, Field, Operator, Prompt, ask_until_valid
from protocols.recipes.plan import Step
from protocols.recipes.recipe import Recipe
from protocols.recipes.suitability import unsuitable
from protocols.specimens import require_testable
from protocols.wording import CUT_SHORT, span

END_RUN, KEEP_GOING = "End the run", "Keep going"

ACTIONS: dict[str, Callable[[Session, Step], None]] = {
    "clean": preparing.clean,
    "coat": preparing.coat,
    "dry": preparing.dry,
    "mount": mounting.mount,
    "climate": recording.climate,
    "record": recording.record,
    "monitor": wetting.monitor,
    "endure": long_test.endure,
    "outcome": outcome.confirm,
    "isolate": recording.isolate,
    "wash": washing.wash,
    "stand": washing.stand,
    "conductivity": washing.conductivity,
}


def start_run(
    campaign: Campaign, recipe: Recipe, bench: BenchController, specimen: Specimen, operator: str
) -> Run:
    """Nothing is switched yet."""
    run = new_run(campaign, recipe, bench, specimen, operator)
    return bench.writer.submit(lambda: campaign.add(run)).result()


def new_run(
    campaign: Campaign,
    recipe: Recipe,
    bench: BenchController,
    specimen: Specimen,
    operator: str,
    position: int = 1,
) -> Run:
    """Freeze the recipe and the bench into a run that is not stored yet."""
    require_testable(specimen, recipe)
    if reason := unsuitable(bench.settings, recipe, position):
        raise CreepageError(reason)
    bench.require_same_world(specimen.simulated, f"Specimen {specimen.id}")
    campaign.require_space(disk_estimate(recipe, bench.settings))
    now = bench.clock.now()
    if busy := find_in_flight(campaign, specimen.id, now):
        raise CreepageError(f"Specimen {specimen.id} is in run {busy.id}. Resume it, or abort it.")
    return Run(
        specimen=specimen.id,
        recipe=recipe.model_dump(mode="json"),
        bench=bench.settings.at(position).model_dump(mode="json"),
        position=position,
        at=now,
        operator=operator,
        simulated=bench.simulated,
    )


def execute(
    campaign: Campaign,
    run: Run,
    bench: BenchController,
    operator: Operator,
    control: Control | None = None,
    listener: Listener = lambda logged: None,
    forecaster: Forecaster | None = None,
    requests: StepRequests | None = None,
    turned_to: Callable[[Run], object] = lambda run: None,
) -> Ending:
    """Work until the run ends or is paused. However it stops, the voltage goes off first.

    The first run of an exposure does the steps that they share. After that, and before a batch is
    coated, each run gets the bench in turn, and `turned_to` hears which.
    """
    bench.require_same_world(run.simulated, f"Run {run.id}")
    require_cutoff(forecaster)
    run = campaign.get(Run, run.id)  # Its specimen may have been renamed.
    history, control = History(campaign, run), control or Control()
    if ended := history.last(RunEnded):
        raise CreepageError(f"Run {run.id} is already {ended.event.ending}. Start a new run.")
    requests = requests or StepRequests()

    def work_on(
        each: Run, follows_on: bool, until_coat: bool = False, partners: Sequence[Run] = ()
    ) -> Ending:
        with bench.turn(Activity(each.specimen, each.id, len(partners)), control, follows_on):
            bench.use_campaign(campaign)
            journal = Journal(bench, operator, listener, each.specimen, campaign, each)
            journal.partners = partners
            context = StepContext(bench, journal, operator, control)
            session = Session(context, History(campaign, each), forecaster, requests)
            last = _carry_on(session, until_coat, is_resumed=not (follows_on and each.exposure))
            ending = last.ending if isinstance(last, RunEnded) else Ending.PAUSED
            if ending is Ending.ABORTED:
                outcome.record_if_cut_short(session)
            bench.climate_log.active = None
            context.write(last)
        return ending

    with closing(requests):
        if together := _still_together(history):
            lead, *partners = together
            turned_to(lead)
            ending = work_on(lead, follows_on=False, partners=partners)
            for each in partners:
                if ending is Ending.FINISHED:
                    turned_to(each)
                    ending = work_on(each, follows_on=True)
            return ending
        mains_hz = bench.settings.mains_hz
        first = batch.to_prepare_first(history, mains_hz)
        for each in first:
            turned_to(each)
            ending = work_on(each, follows_on=each is not first[0], until_coat=True)
            waits = batch.waits_for_its_coat(History(campaign, each), mains_hz)
            if control.wanted or not (ending is Ending.PAUSED and waits):
                return ending if each.id == run.id else Ending.PAUSED
        if first:
            turned_to(run)
        return work_on(run, follows_on=bool(first))


def _still_together(history: History) -> list[Run]:
    """The runs of its exposure that have shared steps left, by position. Empty if it has none."""

    def has_shared_steps(run: Run) -> bool:
        to_do = steps_to_do(History(history.campaign, run), history.recipe, None)
        return any(step.is_shared for step in to_do)

    if not (history.run.exposure and has_shared_steps(history.run)):
        return []
    partners = filter(has_shared_steps, open_partners(history.campaign, history.run))
    return sorted([history.run, *partners], key=lambda run: run.position)


def _carry_on(session: Session, until_coat: bool, is_resumed: bool) -> RunEnded | RunPaused:
    context, opened = session.context, False

    def open_once() -> None:
        nonlocal opened
        if not opened:
            _open(session, is_resumed)
            opened = True

    while True:
        try:
            try:
                _work(session, open_once, until_coat)
            finally:
                confirmed_off = session.high_voltage.finish()
                name = _name(session)
        except Stopped:
            # A run whose voltage is in doubt stays on the board.
            aborting = confirmed_off and context.control.wanted is Stop.ABORT
            answer = _ask_about_abort(context) if aborting else Answer(PAUSE)
        else:
            if until_coat:
                return RunPaused(text=f"{name} waits to be coated with batch {session.run.batch}.")
            return RunEnded(text=f"{name} is finished.", ending=Ending.FINISHED)
        if answer.action == PAUSE:
            is_cut_short = any(each.was_cut_short for each in session.histories)
            return RunPaused(text=f"{name} is paused.{CUT_SHORT * is_cut_short}")
        if answer.action == END_RUN:
            reason = answer.values["reason"].strip()
            text = f"{name} is aborted. Reason: {reason}"
            return RunEnded(text=text, ending=Ending.ABORTED, reason=reason)
        context.go_on()
        text = "An abort was asked for, and the operator chose to keep going."
        context.journal.add(Answered(text=text, key="abort", action=KEEP_GOING))


def _name(session: Session) -> str:
    run = session.run
    return f"Exposure {run.exposure}" if session.journal.partners else f"Run {run.id}"


def _work(session: Session, open_once: Callable[[], None], until_coat: bool) -> None:
    context, fault = session.context, None
    while True:
        try:
            if fault:
                recover(context, session.high_voltage, fault)
            open_once()
            upcoming = session.steps.next_step()
            show_handover(context, session.history, bool(upcoming and upcoming.id == "wash"))
            while step := session.steps.next_step():
                if until_coat and context.read(
                    lambda: batch.waits_for_its_coat(session.history, session.bench.mains_hz)
                ):
                    break
                _do(session, step)
            session.journal.partners = ()
            return
        except (RunFault, InstrumentError) as error:
            fault = error


def _open(session: Session, is_resumed: bool) -> None:
    context, history = session.context, session.history
    gap_from = context.read(lambda: history.last_at)
    session.high_voltage.begin()
    if gap_from is not None and is_resumed:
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


def _do(session: Session, step: Step) -> None:
    context, recipe = session.context, session.recipe
    session.journal.step = step.id
    if not step.is_shared:
        session.journal.partners = ()
    context.show(step=step.id)
    every_s = 60 * recipe.drying.log_every_min if recipe.drying else USUAL_EVERY_S
    partners = tuple(run.id for run in session.journal.partners)
    context.bench.climate_log.active = ActiveRun(session.run.id, step.id, every_s, partners)
    context.check()
    try:
        with session.steps.doing(step):
            session.steps.serve()
            ACTIONS[step.action](session, step)
    except StepsChanged:
        session.high_voltage.require_off()
    else:
        context.write(StepDone())
        session.steps.in_place = in_place_after(step, session.steps.in_place)


def _ask_about_abort(context: StepContext) -> Answer:
    """The voltage is off by now. A pause, or a closed window, withdraws the question."""
    control = context.control
    control.wanted = None

    def waiting() -> None:
        context.supervisor.beat()
        if control.wanted is Stop.PAUSE:
            raise Stopped
        control.wanted = None  # A second press of Abort must not hide a later Pause.

    def checked(answer: Answer) -> Answer:
        if answer.action == END_RUN and not answer.values["reason"].strip():
            raise CreepageError("Say why the run ends. The reason goes into its journal.")
        return answer

    text = "End this run for good? Its captures are kept, and its coating can still be washed."
    if context.journal.partners:
        text = "End the runs of all positions for good? What they have recorded is kept."
    actions, fields = (END_RUN, KEEP_GOING, PAUSE), (Field("reason", "Reason", hint="why it ends"),)
    prompt = Prompt("abort", text, actions, fields, safety=True)
    try:
        return ask_until_valid(prompt, lambda asked: context.operator.ask(asked, waiting), checked)
    except Stopped:
        return Answer(PAUSE)
