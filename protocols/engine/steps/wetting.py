"""A wetting test: watched from switch-on until dry band, flashover or its time limit."""

import math
from typing import Any

from creepage.campaign.records import Outcome
from creepage.monitoring.monitor import DRY_BAND, FLASHOVER, NO_VOLTAGE, OUTCOMES, Monitor
from creepage.monitoring.summary import describe_totals
from creepage.monitoring.warning import DANGER
from creepage.waveform import CURRENT
from instruments.scopes.ranging import RangeFollower
from protocols.bench.display import HighVoltageState, span
from protocols.bench.recorder import Measurement
from protocols.engine.capture_faults import wrong_voltage
from protocols.engine.context import RunFault
from protocols.engine.journal import Kind
from protocols.engine.outcomes import circuit_of, wetting_tests
from protocols.engine.retention import WaveformRetention
from protocols.engine.session import Session
from protocols.prompts import Field, Prompt
from protocols.recipes.plan import Step
from protocols.recipes.recipe import Wetting

SWITCH_ON_S = 120
#: The test counts from the first record at this share of its voltage.
SWITCHED_ON = 0.9
TIME_LIMIT, WARNING = "time limit", "danger warning"
#: Any other end cuts the test short.
PROPER_ENDS = (TIME_LIMIT, DRY_BAND, FLASHOVER)
CHOICES = {f"{number}: {words}": number for number, words in enumerate(OUTCOMES)}
ABORTED = "Aborted: no outcome"


def monitor(session: Session, step: Step) -> None:
    wanted, kilovolts, context = session.recipe.wetting, step.kilovolts, session.context
    assert wanted is not None and kilovolts is not None
    if _layer_is_used(session):
        return
    watch = _new_monitor(session)
    ranges = session.recorder.follower(wanted.first_range_ma, kilovolts)
    shot = _switch_on(session, wanted, kilovolts, ranges)
    keeper = WaveformRetention(session, wanted, kilovolts)
    start = context.clock.monotonic() - shot.raw.duration_s
    limit_s, dry_s, stage = wanted.duration_min * 60, 0.0, watch.alert.stage
    while True:
        elapsed_s = context.clock.monotonic() - start
        result = watch.add(max(0.0, elapsed_s - shot.raw.duration_s), shot.waveform)
        session.journal.write(Kind.MONITOR, measured_kv=shot.measured_kv, **result)
        if watch.alert.stage != stage:
            stage, alert = watch.alert.stage, watch.alert
            session.journal.write(Kind.ALERT, alert.text, stage=stage)
        keeper.offer(shot, result)
        _show(session, watch, elapsed_s, limit_s)
        dry_s = dry_s + shot.raw.duration_s if DRY_BAND in result["events"] else 0.0
        if end := _reason_to_stop(wanted, result, elapsed_s >= limit_s, dry_s):
            break
        context.tick()
        ranges.follow(shot.raw)
        shot = session.recorder.take_next(ranges)
    session.journal.write(Kind.STOPPED, f"The test ended at {span(elapsed_s)}: {end}.", end=end)
    try:
        session.high_voltage.require_off()
    finally:
        keeper.keep(shot, end)


def outcome(session: Session, step: Step) -> None:
    if session.campaign.find(Outcome, run=session.run.id):
        return
    watch, stopped = _restored(session), session.journal.last(Kind.STOPPED)
    choices = list(CHOICES)
    if not stopped or stopped.data["end"] not in PROPER_ENDS:
        text = "The test was cut short, so it cannot count as a withstand. Did it flash over?"
        actions: tuple[str, ...] = (ABORTED, choices[2])
    elif wrong := _wrong_voltage(session, flashed=stopped.data["end"] == FLASHOVER):
        text, actions = f"{wrong} It should not count. What did you see?", (ABORTED, *choices)
    else:
        seen = choices.pop(watch.suggested_outcome)
        text = "What did you see? The records suggest the first."
        actions = (seen, *choices, ABORTED)
    number = CHOICES.get(session.context.ask(Prompt("outcome", text, actions)).action)
    fields = (Field("position", "Position", hint="optional, such as 4 cm from the pin"),)
    band = Prompt("dry-band", "Where did the dry band form, if one did?", ("Record it",), fields)
    _record(session, watch, number, session.context.ask(band).values["position"])


def record_if_cut_short(session: Session) -> None:
    """An aborted run keeps what its test measured. It is no withstand, but a flashover counts."""
    if session.journal.was_monitored and not session.campaign.find(Outcome, run=session.run.id):
        stopped = session.journal.last(Kind.STOPPED)
        flashed = stopped and stopped.data["end"] == FLASHOVER
        _record(session, _restored(session), 2 if flashed else None, "")


def _layer_is_used(session: Session) -> bool:
    """An interrupted test is not energised again: its layer is no longer what was prepared."""
    journal = session.journal
    if journal.was_monitored:
        return True
    changes = journal.entries(Kind.VOLTAGE, step=journal.step)
    if any(change.data["state"] == HighVoltageState.LIVE for change in changes):
        text = "Nothing was recorded last time. Has this layer had voltage, or flashed over?"
        used, unused = "It has had voltage", "It has had none"
    elif _fog_was_started(session):
        text = "The run stopped in the fog. Has the fog stopped since, or run for too long?"
        used, unused = "The layer is spoilt", "The fog is on, and the layer is as it should be"
    else:
        return False
    return session.context.ask(Prompt("layer-used", text, (used, unused))).action == used


def _fog_was_started(session: Session) -> bool:
    return session.journal.last(Kind.TIMER, step=session.journal.step) is not None


def _wrong_voltage(session: Session, flashed: bool) -> str:
    """Leakage makes the voltage sag, so the highest record is the one to judge."""
    voltage, (kilovolts,) = session.recipe.voltage, session.recipe.voltage.levels_kv
    measured = [result.get("measured_kv") for result in session.journal.monitored()]
    # What flashed over at less would have done so at the full voltage.
    highest = max(filter(None, [*measured, flashed * kilovolts]), default=None)
    found = wrong_voltage(highest, kilovolts, voltage)
    return f"The test had its {found}." if found else ""


def _new_monitor(session: Session) -> Monitor:
    wanted = session.recipe.wetting
    assert wanted is not None
    (kilovolts,) = session.recipe.voltage.levels_kv
    circuit = circuit_of(session.journal.bench, kilovolts, session.specimen.creepage_mm)
    return Monitor(circuit, wanted.surge_bins_ma, session.forecaster)


def _restored(session: Session) -> Monitor:
    watch = _new_monitor(session)
    for result in session.journal.monitored():
        watch.restore(result)
    return watch


def _switch_on(
    session: Session, wanted: Wetting, kilovolts: float, ranges: RangeFollower
) -> Measurement:
    """The first record at the test voltage, or of a flashover on the way there."""
    context, remote = session.context, session.station.remote
    session.recorder.rehearse()
    if not _fog_was_started(session):
        session.chamber.await_test_climate()
        if wanted.procedure == "a":
            context.ask(Prompt("fog", "Start the fog, with the voltage off.", ("The fog is on",)))
    if wanted.procedure == "a":
        if remote:
            remote.wet()
        context.count_down(wanted.fog_first_min * 60, "Wetting the layer")
    fog = " Then start the fog." if wanted.procedure == "b" else ""
    text = f"Start recording. Then switch on at once, at {kilovolts:g} kV rms.{fog}"
    by_hand = Prompt("energise", text, ("Start recording",))
    session.high_voltage.energise(kilovolts, 0, session.recorder.measure_kv, by_hand)
    if remote and wanted.procedure != "a":
        remote.wet()
    deadline = context.clock.monotonic() + SWITCH_ON_S
    while context.clock.monotonic() < deadline:
        context.tick()
        context.say(f"Recording. Switch on now, at {kilovolts:g} kV.{fog}")
        shot = session.recorder.take_next(ranges)
        if shot.raw.channel(CURRENT).clipped:
            return shot
        if shot.measured_kv is None:
            if shot.metrics.harmonics_a[0] * 1e3 >= session.recipe.record.min_current_ma:
                return shot
        elif shot.measured_kv >= SWITCHED_ON * kilovolts:
            return shot
    raise RunFault(
        f"The scope saw no {kilovolts:g} kV within {span(SWITCH_ON_S)}. Check the leads."
    )


def _reason_to_stop(wanted: Wetting, result: dict[str, Any], time_up: bool, dry_s: float) -> str:
    reasons = {
        FLASHOVER: FLASHOVER in result["events"],
        NO_VOLTAGE: NO_VOLTAGE in result["events"],
        DRY_BAND: dry_s >= (wanted.stop_after_dry_band_s or math.inf),
        TIME_LIMIT: time_up,
        WARNING: wanted.trip_on_danger and result["stage"] == DANGER,
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def _show(session: Session, watch: Monitor, elapsed_s: float, limit_s: float) -> None:
    totals, display = watch.totals(), session.context.display
    rows = (f"{name}: {value}" for name, value in describe_totals(totals))
    display.alert, display.totals = watch.alert, (*rows, "", *watch.rules())
    wanted = session.recipe.wetting
    fog = " The fog must be on." if wanted and wanted.procedure == "b" else ""
    covered = f"{math.floor(100 * totals['coverage'])} % of it recorded"
    session.context.say(
        f"{span(elapsed_s)} of {span(limit_s)}, {covered}.{fog}", elapsed_s / limit_s
    )


def _record(session: Session, watch: Monitor, number: int | None, dry_band: str) -> None:
    stopped, coating = session.journal.last(Kind.STOPPED), session.journal.coating
    assert coating is not None
    with session.campaign.transaction():
        session.campaign.add(
            Outcome(
                **session.journal.stamp(),
                run=session.run.id,
                coating=coating,
                voltage_kv=session.recipe.voltage.levels_kv[0],
                outcome=number,
                summary=watch.totals() | {"end": stopped.data["end"] if stopped else "interrupted"},
                note=f"Dry band: {dry_band}" if dry_band else "",
            )
        )
        session.journal.write(Kind.LABEL, wetting_tests(session.campaign)[-1].text)
