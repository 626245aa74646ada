"""A wetting test: watched from switch-on until dry band, flashover or its time limit."""

import math

from creepage.campaign.records import Outcome
from creepage.monitoring.monitor import DRY_BAND, FLASHOVER, NO_VOLTAGE, OUTCOMES, Monitor
from creepage.monitoring.record import RecordResult
from creepage.monitoring.summary import describe_totals
from creepage.monitoring.warning import DANGER
from creepage.waveform import CURRENT
from instruments.scopes.ranging import RangeFollower
from protocols.bench.control import RunFault
from protocols.bench.status import HighVoltageState, Measurement
from protocols.engine.capture_faults import wrong_voltage
from protocols.engine.journal import Note
from protocols.engine.outcomes import circuit_of, wetting_tests
from protocols.engine.retention import WaveformRetention
from protocols.engine.session import Session
from protocols.engine.timers import count_down
from protocols.journal.events import (
    AlertChanged,
    Labelled,
    Monitored,
    TimerSet,
    VoltageChanged,
    WettingEnded,
)
from protocols.prompts import Field, Prompt
from protocols.recipes.plan import Step
from protocols.recipes.recipe import Wetting
from protocols.tasks import Wet
from protocols.wording import span

SWITCH_ON_S = 120
#: The next record waits this long for the disk. Usually, then, a kill loses only the one in hand.
DISK_WAIT_S = 0.1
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
    watch, retention = _new_monitor(session), WaveformRetention(session, wanted, kilovolts)
    ranges = session.recorder.follower(wanted.first_range_ma, kilovolts)
    _energise(session, wanted, kilovolts)
    with context.bench.acquisition.reserved():
        record = _await_voltage(session, wanted, kilovolts, ranges)
        start = context.clock.monotonic() - record.raw.duration_s
        limit_s, dry_s = wanted.duration_min * 60, 0.0
        while True:
            elapsed_s = context.clock.monotonic() - start
            result = _account(session, watch, record, elapsed_s)
            retention.offer(record, result)
            _show(session, watch, elapsed_s, limit_s)
            dry_s = dry_s + record.raw.duration_s if DRY_BAND in result.events else 0.0
            if end := _reason_to_stop(wanted, result, elapsed_s >= limit_s, dry_s):
                break
            if writing := session.journal.last_job:
                writing.is_done_within(DISK_WAIT_S)
            context.tick()
            ranges.follow(record.raw)
            record = session.recorder.take_next(ranges)
    session.journal.post(WettingEnded(text=f"The test ended at {span(elapsed_s)}: {end}.", end=end))
    retention.keep(record, end)
    session.high_voltage.require_off()


def _account(
    session: Session, watch: Monitor, record: Measurement, elapsed_s: float
) -> RecordResult:
    stage = watch.alert.stage
    result = watch.add(max(0.0, elapsed_s - record.raw.duration_s), record.waveform)
    session.journal.post(Monitored(measured_kv=record.measured_kv, result=result))
    if watch.alert.stage != stage:
        session.journal.post(AlertChanged(text=watch.alert.text, stage=watch.alert.stage))
    return result


def outcome(session: Session, step: Step) -> None:
    if session.campaign.find(Outcome, run=session.run.id):
        return
    watch, stopped = _restored(session), session.history.last(WettingEnded)
    choices = list(CHOICES)
    if stopped and stopped.event.end == NO_VOLTAGE and watch.ended_in_large_arc:
        text = "The voltage vanished just after a large arc. Did it flash over?"
        actions: tuple[str, ...] = (choices[2], ABORTED)
    elif not stopped or stopped.event.end not in PROPER_ENDS:
        text = "The test was cut short, so it cannot count as a withstand. Did it flash over?"
        actions = (ABORTED, choices[2])
    elif wrong := _wrong_voltage(session, flashed=stopped.event.end == FLASHOVER):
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
    if session.history.was_monitored and not session.campaign.find(Outcome, run=session.run.id):
        stopped = session.history.last(WettingEnded)
        flashed = stopped and stopped.event.end == FLASHOVER
        _record(session, _restored(session), 2 if flashed else None, "")


def _layer_is_used(session: Session) -> bool:
    """An interrupted test is not energised again: its layer is no longer what was prepared."""
    if session.history.was_monitored:
        return True
    changes = session.history.all(VoltageChanged, step=session.journal.step)
    if any(change.event.state is HighVoltageState.LIVE for change in changes):
        text = "Nothing was recorded last time. Has this layer had voltage, or flashed over?"
        used, unused = "It has had voltage", "It has had none"
    elif _fog_was_started(session):
        text = "The run stopped in the fog. Has the fog stopped since, or run for too long?"
        used, unused = "The layer is spoilt", "The fog is on, and the layer is as it should be"
    else:
        return False
    return session.context.ask(Prompt("layer-used", text, (used, unused))).action == used


def _fog_was_started(session: Session) -> bool:
    return session.history.last(TimerSet, step=session.journal.step) is not None


def _wrong_voltage(session: Session, flashed: bool) -> str:
    """Leakage makes the voltage sag, so the highest record is the one to judge."""
    voltage, (kilovolts,) = session.recipe.voltage, session.recipe.voltage.levels_kv
    measured = [record.measured_kv for record in session.history.monitored()]
    # What flashed over at less would have done so at the full voltage.
    highest = max(filter(None, [*measured, flashed * kilovolts]), default=None)
    found = wrong_voltage(highest, kilovolts, voltage)
    return f"The test had its {found}." if found else ""


def _new_monitor(session: Session) -> Monitor:
    wanted = session.recipe.wetting
    assert wanted is not None
    (kilovolts,) = session.recipe.voltage.levels_kv
    circuit = circuit_of(session.history.bench, kilovolts, session.specimen.creepage_mm)
    return Monitor(circuit, wanted.surge_bins_ma, session.forecaster)


def _restored(session: Session) -> Monitor:
    watch = _new_monitor(session)
    for record in session.history.monitored():
        watch.restore(record.result)
    return watch


def _energise(session: Session, wanted: Wetting, kilovolts: float) -> None:
    session.recorder.rehearse()
    if not _fog_was_started(session):
        session.chamber.await_test_climate()
        if wanted.procedure == "a":
            text = "Start the fog, with the voltage off."
            session.context.ask(Prompt("fog", text, ("The fog is on",), tasks=(Wet(),)))
    if wanted.procedure == "a":
        count_down(session, wanted.fog_first_min * 60, "Wetting the layer")
    text = f"Start recording. Then switch on at once, at {kilovolts:g} kV rms.{_then_fog(wanted)}"
    by_hand = Prompt("energise", text, ("Start recording",), safety=True)
    session.high_voltage.energise(kilovolts, 0, by_hand=by_hand, tasks=(Wet(),))


def _then_fog(wanted: Wetting) -> str:
    return " Then start the fog." if wanted.procedure == "b" else ""


def _await_voltage(
    session: Session, wanted: Wetting, kilovolts: float, ranges: RangeFollower
) -> Measurement:
    """The first record at the test voltage, or of a flashover on the way there."""
    context = session.context
    deadline = context.clock.monotonic() + SWITCH_ON_S
    while context.clock.monotonic() < deadline:
        context.tick()
        context.say(f"Recording. Switch on now, at {kilovolts:g} kV.{_then_fog(wanted)}")
        record = session.recorder.take_next(ranges)
        if record.raw.channel(CURRENT).clipped:
            return record
        if record.measured_kv is None:
            if record.metrics.harmonics_a[0] * 1e3 >= session.recipe.record.min_current_ma:
                return record
        elif record.measured_kv >= SWITCHED_ON * kilovolts:
            return record
    raise RunFault(
        f"The scope saw no {kilovolts:g} kV within {span(SWITCH_ON_S)}. Check the leads."
    )


def _reason_to_stop(wanted: Wetting, result: RecordResult, time_up: bool, dry_s: float) -> str:
    reasons = {
        FLASHOVER: FLASHOVER in result.events,
        NO_VOLTAGE: NO_VOLTAGE in result.events,
        DRY_BAND: dry_s >= (wanted.stop_after_dry_band_s or math.inf),
        TIME_LIMIT: time_up,
        WARNING: wanted.trip_on_danger and result.stage == DANGER,
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def _show(session: Session, watch: Monitor, elapsed_s: float, limit_s: float) -> None:
    totals = watch.totals()
    rows = (f"{name}: {value}" for name, value in describe_totals(totals))
    session.context.show(alert=watch.alert, totals=(*rows, "", *watch.rules()))
    wanted = session.recipe.wetting
    fog = " The fog must be on." if wanted and wanted.procedure == "b" else ""
    covered = f"{math.floor(100 * totals['coverage'])} % of it recorded"
    session.context.say(
        f"{span(elapsed_s)} of {span(limit_s)}, {covered}.{fog}", elapsed_s / limit_s
    )


def _record(session: Session, watch: Monitor, number: int | None, dry_band: str) -> None:
    stopped, coating = session.history.last(WettingEnded), session.history.coating
    assert coating is not None
    outcome = Outcome(
        **session.journal.stamp(),
        run=session.run.id,
        coating=coating,
        voltage_kv=session.recipe.voltage.levels_kv[0],
        outcome=number,
        summary=watch.totals() | {"end": stopped.event.end if stopped else "interrupted"},
        note=f"Dry band: {dry_band}" if dry_band else "",
    )

    def store(note: Note) -> None:
        session.campaign.add(outcome)
        note(Labelled(text=wetting_tests(session.campaign)[-1].text))

    session.context.store(store)
