"""Energising, waiting for steady state, and recording."""

from creepage.analysis.cycles import cycle_rms
from creepage.campaign.dataset import include
from creepage.campaign.records import Capture, Purpose, Status
from creepage.campaign.references import References
from creepage.capture_flags import WRONG_VOLTAGE
from creepage.condition import describe_voltage
from creepage.waveform import CURRENT, Waveform
from protocols.engine.capture_faults import capture_faults
from protocols.engine.progress import captures_wanted, order_flags
from protocols.engine.review import NEVER_SETTLED, offer_retake
from protocols.engine.session import Session
from protocols.engine.steady import SteadyState
from protocols.journal.events import ChamberMoved, Settling
from protocols.prompts import Prompt
from protocols.recipes.plan import Step
from protocols.recipes.recipe import SWITCHING_S

RETAKE, CHECK_LEADS, KEEP = "Retake", "Switch off and check the leads", "Keep it, flagged"
NOT_MORE_VOLTAGE = (
    "Do not raise the voltage to make up for it: the specimen may be conducting, and loading the"
    " supply."
)


def climate(session: Session, step: Step) -> None:
    session.high_voltage.require_off()
    if not session.chamber.is_set_to(step.climate):
        offer_retake(session, step.group)
    session.journal.post(ChamberMoved())
    session.chamber.await_test_climate(step.climate)


def record(session: Session, step: Step) -> None:
    kilovolts = step.kilovolts
    assert kilovolts is not None
    session.context.show(reference=session.context.read(lambda: _reference(session, step)))
    order = session.context.read(lambda: order_flags(session.history, session.recipe, step))
    while _lacks_captures(session, step):
        if not session.chamber.is_set_to(step.climate):
            session.high_voltage.require_off()
        if not session.high_voltage.may_be_live:
            session.chamber.await_test_climate(step.climate)
            session.campaign.require_space(0)  # The disk may have gone during that wait.
            session.recorder.rehearse()
        hold_s = _settling_s(session, kilovolts) + session.recipe.recording_s + SWITCHING_S
        session.high_voltage.energise(kilovolts, hold_s, session.recipe.voltage.tolerance_pct)
        flags = order if _settle(session, kilovolts) else [NEVER_SETTLED, *order]
        while _lacks_captures(session, step):
            if not _take(session, step, kilovolts, flags):
                break


def isolate(session: Session, step: Step) -> None:
    session.high_voltage.require_off()
    offer_retake(session, step.group)
    session.high_voltage.require_earthed()
    session.chamber.hand_back()


def _purpose(step: Step) -> Purpose:
    return Purpose.REFERENCE if step.clean else Purpose.TEST


def _lacks_captures(session: Session, step: Step) -> bool:
    kept = {"purpose": _purpose(step), "status": Status.ACCEPTED}
    return session.context.read(
        lambda: (
            session.campaign.count(Capture, run=session.run.id, step=step.id, **kept)
            < captures_wanted(session.history, session.recipe, step)
        )
    )


def _reference(session: Session, step: Step) -> Waveform | None:
    if step.clean or step.condition is None:
        return None
    run = session.run
    clean = References(session.campaign).latest(
        run.specimen, step.condition, run.simulated, mains_hz=session.bench.mains_hz
    )
    return session.campaign.waveform(clean) if clean else None


def _settle(session: Session, kilovolts: float) -> bool:
    context, wanted = session.context, session.recipe.steady
    assert wanted is not None
    allowed_s = min(wanted.max_wait_s, _share_of_limit(session, kilovolts))
    start = context.clock.monotonic()
    steady = SteadyState(wanted)
    while True:
        began = context.clock.monotonic()
        context.say(
            f"Waiting for steady state at {describe_voltage(kilovolts)}.",
            (began - start) / wanted.max_wait_s,
        )
        measurement = session.recorder.take()
        current, metrics = measurement.waveform.channel(CURRENT).values, measurement.metrics
        cycles = cycle_rms(current, measurement.waveform.rate, metrics.cycle_hz)
        steady.add(cycles, metrics)
        if wanted.keep_waveforms:
            session.recorder.post(measurement, Purpose.SETTLING, kilovolts, session.chamber.recent)
        harmonics_ma = (metrics.harmonics_a[:7] * 1e3).round(5).tolist()
        context.write(
            Settling(cycle_rms_ma=(cycles * 1e3).round(4).tolist(), harmonics_ma=harmonics_ma)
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
        session.context.supervisor.overvoltage_left_s(level)
        for level in levels[levels.index(kilovolts) :]
    ]
    sharing = max(1, sum(seconds < float("inf") for seconds in left))
    after_s = session.recipe.recording_s + SWITCHING_S
    # A later voltage can cool first, so this one need not go without the time to settle.
    least_s = min(session.recipe.least_settling_s, left[0] - after_s)
    return max(left[0] / sharing - after_s, least_s)


def _settling_s(session: Session, kilovolts: float) -> float:
    """The time to settle for which a specimen cools first, as far as its curve ever allows it."""
    recipe, rating = session.recipe, session.context.read(lambda: session.rating)
    spare_s = rating.allowed_s(kilovolts) - recipe.least_energised_s
    return max(0.0, min(recipe.least_settling_s, spare_s - SWITCHING_S))


def _take(session: Session, step: Step, kilovolts: float, flags: list[str]) -> bool:
    """Store one record, good or bad. False if it is to be taken again."""
    context = session.context
    context.say(f"Recording at {describe_voltage(kilovolts)}.")
    measured_climate = session.chamber.read()
    measurement = session.recorder.take()
    session.high_voltage.confirm_held()
    found = capture_faults(measurement, session.recipe, step, measured_climate, session.bench)
    stored = session.recorder.post(
        measurement,
        _purpose(step),
        kilovolts,
        measured_climate,
        nominal_climate=step.climate,
        flags=flags,
        faults=found,
    )
    context.flush()
    capture = stored.result()
    if found:
        too_low = (measurement.measured_kv or kilovolts) < kilovolts and any(
            fault.startswith(WRONG_VOLTAGE) for fault in found
        )
        advice = NOT_MORE_VOLTAGE if too_low else "Find the cause, then retake."
        text = f"Capture {capture.id} is faulty ({'; '.join(found)}). {advice}"
        action = context.ask(Prompt("retake", text, (RETAKE, CHECK_LEADS, KEEP))).action
        if action == CHECK_LEADS:
            session.high_voltage.require_earthed()
            context.ask(Prompt("leads", "Check the leads, the shunt and the divider.", ("Done",)))
        if action != KEEP:
            return False
        reason = "The operator kept it despite its flags."
        operator = context.operator.name
        capture = context.store(
            lambda _: include(session.campaign, stored.result().id, reason, operator)
        )
    if not step.clean:
        context.show(capture=capture)
    session.steps.show()
    return True
