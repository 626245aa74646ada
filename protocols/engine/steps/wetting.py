"""A wetting test: watched from switch-on until dry band, flashover or its time limit."""

import math

from creepage.condition import describe_voltage
from creepage.monitoring.findings import TIME_LIMIT, WARNING
from creepage.monitoring.monitor import DRY_BAND, FLASHOVER, LONGEST_BLIND_S, NO_VOLTAGE, Monitor
from creepage.monitoring.record import RecordResult
from creepage.monitoring.warning import DANGER
from creepage.monitoring.withstand import LONGEST_GAP_S
from creepage.waveform import CURRENT
from instruments.scopes.ranging import RangeFollower
from protocols.bench.control import RunFault
from protocols.bench.status import HighVoltageState, Measurement
from protocols.engine.outcomes import circuit_of
from protocols.engine.retention import WaveformRetention
from protocols.engine.series_log import SeriesLog
from protocols.engine.session import Session
from protocols.engine.timers import count_down
from protocols.engine.wetting_display import WettingDisplay
from protocols.journal.events import (
    AlertChanged,
    RecordsMissed,
    TimerSet,
    VoltageChanged,
    WettingEnded,
)
from protocols.prompts import Prompt
from protocols.recipes.plan import Step
from protocols.recipes.recipe import Wetting
from protocols.tasks import Wet
from protocols.wording import span

SWITCH_ON_S = 120
#: The next record waits this long for the disk. Usually, then, a kill loses only the one in hand.
DISK_WAIT_S = 0.1
#: The test counts from the first record at this share of its voltage.
SWITCHED_ON = 0.9


def monitor(session: Session, step: Step) -> None:
    wanted, kilovolts, context = session.recipe.wetting, step.kilovolts, session.context
    assert wanted is not None and kilovolts is not None
    if _layer_is_used(session):
        return
    watch, retention = new_monitor(session), WaveformRetention(session, wanted, kilovolts)
    display = WettingDisplay(session, wanted, watch)
    ranges = session.recorder.follower(wanted.first_range_ma, kilovolts)
    _energise(session, wanted, kilovolts)
    with context.bench.acquisition.reserved():
        record = _await_voltage(session, wanted, kilovolts, ranges)
        start = context.clock.monotonic() - record.raw.duration_s
        series = SeriesLog(session, wanted, record)
        limit_s, dry_s = wanted.duration_min * 60, 0.0
        while True:
            elapsed_s = context.clock.monotonic() - start
            time_s = max(0.0, elapsed_s - record.raw.duration_s)
            if (gap_s := watch.blind_s(time_s)) > LONGEST_BLIND_S:
                session.journal.post(_gap(time_s - gap_s, gap_s))
                dry_s = 0.0
            result = _account(session, watch, series, record, time_s)
            display.add(record, result)
            retention.offer(record, result)
            dry_s = dry_s + record.raw.duration_s if DRY_BAND in result.events else 0.0
            if end := _reason_to_stop(wanted, result, elapsed_s >= limit_s, dry_s):
                break
            if writing := session.journal.last_job:
                writing.is_done_within(DISK_WAIT_S)
            context.tick()
            ranges.follow(record.raw)
            record = session.recorder.take_next(ranges)
    series.checkpoint()
    session.journal.post(WettingEnded(text=f"The test ended at {span(elapsed_s)}: {end}.", end=end))
    retention.keep(record, end)
    session.high_voltage.require_off()


def _gap(time_s: float, gap_s: float) -> RecordsMissed:
    text = f"Nothing was recorded for {span(gap_s)}, from {span(time_s)} into the test."
    if gap_s > LONGEST_GAP_S:
        text += " So this test cannot count as a withstand."
    return RecordsMissed(text=text, time_s=time_s, gap_s=gap_s)


def _account(
    session: Session, watch: Monitor, series: SeriesLog, record: Measurement, time_s: float
) -> RecordResult:
    stage = watch.alert.stage
    result = watch.add(time_s, record.waveform)
    series.add(result, record.measured_kv)
    if watch.alert.stage != stage:
        session.journal.post(AlertChanged(text=watch.alert.text, stage=watch.alert.stage))
    return result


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


def new_monitor(session: Session) -> Monitor:
    wanted = session.recipe.wetting
    assert wanted is not None
    (kilovolts,) = session.recipe.voltage.levels_kv
    circuit = circuit_of(session.history.bench, kilovolts, session.specimen.creepage_mm)
    return Monitor(circuit, wanted.surge_bins_ma, session.forecaster)


def _energise(session: Session, wanted: Wetting, kilovolts: float) -> None:
    session.recorder.rehearse()
    if not _fog_was_started(session):
        session.chamber.await_test_climate()
        if wanted.procedure == "a":
            text = "Start the fog, with the voltage off."
            session.context.ask(Prompt("fog", text, ("The fog is on",), tasks=(Wet(),)))
    if wanted.procedure == "a":
        count_down(session, wanted.fog_first_min * 60, "Wetting the layer")
    voltage = describe_voltage(kilovolts)
    text = f"Start recording. Then switch on at once, at {voltage} rms.{_then_fog(wanted)}"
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
        context.say(
            f"Recording. Switch on now, at {describe_voltage(kilovolts)}.{_then_fog(wanted)}"
        )
        record = session.recorder.take_next(ranges)
        if record.raw.channel(CURRENT).clipped:
            return record
        if record.measured_kv is None:
            if record.metrics.harmonics_a[0] * 1e3 >= session.recipe.record.min_current_ma:
                return record
        elif record.measured_kv >= SWITCHED_ON * kilovolts:
            return record
    raise RunFault(
        f"The scope saw no {describe_voltage(kilovolts)} within {span(SWITCH_ON_S)}."
        " Check the leads."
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
