"""Mounting, energising, waiting for steady state, and recording."""

from creepage.analysis.cycles import cycle_rms
from creepage.campaign.dataset import References
from creepage.campaign.records import Capture, Purpose, Status
from creepage.waveform import CURRENT
from protocols.engine.capture_faults import capture_faults
from protocols.engine.context import RunFault
from protocols.engine.journal import Kind
from protocols.engine.session import Session
from protocols.engine.steady import SteadyState
from protocols.prompts import Prompt
from protocols.recipes.plan import Step
from protocols.recipes.recipe import SWITCHING_S
from protocols.recipes.suitability import circuit_changes, unsuitable

NEVER_SETTLED = "never settled"
RETAKE, CHECK_LEADS, KEEP = "Retake", "Switch off and check the leads", "Keep it, flagged"
SPACE_FOR_A_TEST = 50_000_000


def mount(session: Session, step: Step) -> None:
    bench = session.station.bench
    if reason := unsuitable(bench, session.recipe):
        raise RunFault(reason)
    session.campaign.require_space(SPACE_FOR_A_TEST)
    session.high_voltage.require_earthed()
    coating = session.coating
    what = f"coating {coating.id}" if coating else "clean"
    text = (
        f"Mount {session.specimen.id} ({what}). Connect one end to the high voltage,"
        " and the other to the shunt."
    )
    session.context.ask(Prompt("mount", text, ("It is mounted",)))
    settings = bench.model_dump(mode="json")
    if changes := ", ".join(circuit_changes(session.journal.bench, settings)):
        session.journal.write(Kind.WARNING, f"The bench file changed during this run: {changes}.")
    session.journal.write(Kind.MOUNTED, bench=settings)
    session.place_on_simulated_rig()
    session.context.display.rms_trend.clear()


def climate(session: Session, step: Step) -> None:
    session.chamber.await_test_climate()


def record(session: Session, step: Step) -> None:
    kilovolts = step.kilovolts
    assert kilovolts is not None
    _show_reference(session, step, kilovolts)
    while _accepted(session, step) < session.recipe.record.segments:
        if not session.high_voltage.may_be_live:
            session.chamber.await_test_climate()
            session.recorder.rehearse()
        hold_s = session.recipe.recording_s + SWITCHING_S
        session.high_voltage.energise(kilovolts, hold_s, session.recorder.measure_kv)
        flags = [] if _settle(session, kilovolts) else [NEVER_SETTLED]
        while _accepted(session, step) < session.recipe.record.segments:
            if not _take(session, step, kilovolts, flags):
                break


def isolate(session: Session, step: Step) -> None:
    session.high_voltage.require_earthed()
    session.chamber.hand_back()


def _accepted(session: Session, step: Step) -> int:
    kept = session.campaign.all(Capture, run=session.run.id, step=step.id, status=Status.ACCEPTED)
    return sum(capture.purpose is not Purpose.SETTLING for capture in kept)


def _show_reference(session: Session, step: Step, kilovolts: float) -> None:
    clean = References(session.campaign).latest(
        session.specimen.id, kilovolts, session.run.simulated
    )
    shown = session.campaign.waveform(clean) if clean and not step.clean else None
    session.recorder.reference = shown


def _settle(session: Session, kilovolts: float) -> bool:
    context, wanted = session.context, session.recipe.steady
    assert wanted is not None
    allowed_s = min(wanted.max_wait_s, _share_of_limit(session, kilovolts))
    start = context.clock.monotonic()
    steady = SteadyState(wanted)
    while True:
        began = context.clock.monotonic()
        context.say(
            f"Waiting for steady state at {kilovolts:g} kV.", (began - start) / wanted.max_wait_s
        )
        shot = session.recorder.take()
        current, metrics = shot.waveform.channel(CURRENT).values, shot.metrics
        cycles = cycle_rms(current, shot.waveform.rate, metrics.fundamental_hz)
        steady.add(cycles, metrics)
        if wanted.keep_waveforms:
            session.recorder.store(shot, Purpose.SETTLING, kilovolts, session.chamber.recent)
        session.journal.write(
            Kind.SETTLING,
            cycle_rms_ma=(cycles * 1e3).round(4),
            harmonics_ma=[round(amperes * 1e3, 5) for amperes in metrics.harmonics_a[:7]],
        )
        if steady.reached:
            return True
        took_s = context.clock.monotonic() - began
        if began + max(wanted.interval_s, took_s) + took_s - start > allowed_s:
            return False
        context.wait(wanted.interval_s - took_s)


def _share_of_limit(session: Session, kilovolts: float) -> float:
    """The overvoltage time that settling may use, leaving as much for each later voltage."""
    levels = session.recipe.voltage.levels_kv
    left = [
        session.high_voltage.overvoltage.left_s(level)
        for level in levels[levels.index(kilovolts) :]
    ]
    sharing = max(1, sum(seconds < float("inf") for seconds in left))
    return left[0] / sharing - session.recipe.recording_s - SWITCHING_S


def _take(session: Session, step: Step, kilovolts: float, flags: list[str]) -> bool:
    """Store one record, good or bad. False if it is to be taken again."""
    context = session.context
    context.say(f"Recording at {kilovolts:g} kV.")
    measured_climate = session.chamber.read()
    shot = session.recorder.take()
    session.high_voltage.confirm_held()
    found = capture_faults(
        shot, session.recipe, kilovolts, measured_climate, session.station.bench.mains_hz
    )
    capture = session.recorder.store(
        shot,
        Purpose.REFERENCE if step.clean else Purpose.TEST,
        kilovolts,
        measured_climate,
        flags=[*flags, *found],
        # A faulty record stays out of the dataset unless someone says otherwise.
        status=Status.RETAKEN if found else Status.ACCEPTED,
        status_reason="; ".join(found),
    )
    if found:
        text = f"Capture {capture.id} is faulty ({'; '.join(found)}). Fix the cause, then retake."
        action = context.ask(Prompt("retake", text, (RETAKE, CHECK_LEADS, KEEP))).action
        if action == CHECK_LEADS:
            session.high_voltage.require_earthed()
            context.ask(Prompt("leads", "Check the leads, the shunt and the divider.", ("Done",)))
        if action != KEEP:
            return False
        reason = "The operator kept it despite its flags."
        capture = session.campaign.amend(
            capture, reason, context.operator.name, status=Status.ACCEPTED, status_reason=""
        )
    if not step.clean:
        context.display.capture = capture
    return True
