"""A wetting test: watched from switch-on until dry band, flashover or its time limit."""

import math

from creepage.condition import describe_voltage
from creepage.monitoring.findings import TIME_LIMIT, WARNING
from creepage.monitoring.monitor import DRY_BAND, FLASHOVER, NO_VOLTAGE
from creepage.monitoring.record import RecordResult
from creepage.monitoring.warning import DANGER
from protocols.bench.feed import Segment
from protocols.bench.status import HighVoltageState
from protocols.engine.exposure import Exposure
from protocols.engine.exposure_requests import Interrupt
from protocols.engine.position import Position
from protocols.engine.session import Session
from protocols.engine.step_control import StepsChanged
from protocols.engine.timers import count_down
from protocols.engine.wetting_display import WettingDisplay
from protocols.journal.events import TimerSet, VoltageChanged
from protocols.prompts import Prompt
from protocols.recipes.plan import Step
from protocols.recipes.recipe import Wetting
from protocols.tasks import Wet
from protocols.wording import span

OVERLOAD = "another specimen was not disconnected"
NO_INTERRUPTION = "A wetting test uses its layer once, so it cannot be interrupted. End it instead."


def monitor(session: Session, step: Step) -> None:
    wanted, kilovolts = session.recipe.wetting, step.kilovolts
    assert wanted is not None and kilovolts is not None
    if not _layer_is_used(session):
        test = _WettingTest(session, wanted, kilovolts)
        _energise(session, wanted, kilovolts)
        test.watch()
        session.high_voltage.require_off()


class _WettingTest:
    def __init__(self, session: Session, wanted: Wetting, kilovolts: float) -> None:
        self._session, self._wanted, self._kilovolts = session, wanted, kilovolts
        self._exposure = Exposure(session)
        first, *others = self._exposure.positions
        self._display = None if others else WettingDisplay(session, first)
        self._dry_s = dict.fromkeys(self._exposure.positions, 0.0)

    def watch(self) -> None:
        exposure = self._exposure
        with exposure.recording(self._kilovolts) as feed:
            segment = exposure.await_voltage(feed, self._kilovolts, _then_fog(self._wanted))
            exposure.begin(segment, self._kilovolts)
            with exposure.serving(self._end, self._after_request):
                self._take(segment)
                while exposure.active:
                    self._take(exposure.next_segment(feed))

    def _take(self, segment: Segment) -> None:
        exposure = self._exposure
        if gap := exposure.gap_before(segment):
            self._session.journal.post(gap)
            self._dry_s = dict.fromkeys(self._dry_s, 0.0)
        records = exposure.add(segment)
        is_warned = self._wanted.trip_on_danger and any(r.stage == DANGER for _, r in records)
        for position, result in records:
            if self._display:
                self._display.add(result)
            is_dry = DRY_BAND in result.events
            self._dry_s[position] = self._dry_s[position] + result.duration_s if is_dry else 0.0
            if not position.end and (end := self._reason_to_stop(position, result, is_warned)):
                self._end(position, end)
        for position in exposure.active if exposure.overload else ():
            self._session.context.supervisor.raise_alarm(exposure.overload)
            self._end(position, OVERLOAD)
        self._show()

    def _reason_to_stop(self, position: Position, result: RecordResult, is_warned: bool) -> str:
        reasons = {
            FLASHOVER: FLASHOVER in result.events,
            NO_VOLTAGE: NO_VOLTAGE in result.events,
            DRY_BAND: self._dry_s[position] >= (self._wanted.stop_after_dry_band_s or math.inf),
            TIME_LIMIT: self._exposure.time_s >= self._session.recipe.planned_s,
            WARNING: is_warned,
        }
        return next((reason for reason, holds in reasons.items() if holds), "")

    def _end(self, position: Position, end: str, reason: str = "") -> None:
        if any(FLASHOVER in last_cycles.events for last_cycles in position.rest()):
            end = FLASHOVER
        position.finish(end, self._exposure.time_s, reason)

    def _after_request(self, interrupt: Interrupt | None) -> None:
        if interrupt:
            self._session.requests.refused(NO_INTERRUPTION)
        self._show()
        if not self._exposure.active:
            raise StepsChanged

    def _show(self) -> None:
        exposure, planned_s = self._exposure, self._session.recipe.planned_s
        totals = (position.monitor.totals() for position in exposure.active or exposure.positions)
        coverage = max(each["coverage"] for each in totals)
        if not self._display:
            planned_s, is_counting = self._session.recipe.planned_s, bool(exposure.active)
            exposure.show(self._kilovolts, exposure.time_s, planned_s, coverage, is_counting)
        fog = " The fog must be on." if self._wanted.procedure == "b" else ""
        covered = f"{math.floor(100 * coverage)} % of it recorded"
        self._session.context.say(
            f"{span(exposure.time_s)} of {span(planned_s)}, {covered}.{fog}",
            exposure.time_s / planned_s,
        )


def _layer_is_used(session: Session) -> bool:
    """An interrupted test is not energised again: its layer is no longer what was prepared."""
    if any(history.was_monitored for history in session.histories):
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
