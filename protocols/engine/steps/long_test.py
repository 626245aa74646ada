"""A long test: timed under voltage, level by level, until each specimen has failed or stood it.

Every interruption leaves this step. It then starts again from the journal, as after a crash.
"""

import math
from functools import partial

from creepage.campaign.records import Coating
from creepage.condition import describe_voltage
from creepage.durations import hours
from creepage.monitoring.findings import TIME_LIMIT
from creepage.monitoring.monitor import FLASHOVER, OVER_LIMIT
from creepage.monitoring.record import HALF, RecordResult
from instruments.roles import InstrumentError, Unsupported
from protocols.bench.control import RunFault, SourceFault, Stopped
from protocols.bench.feed import Feed, Segment
from protocols.bench.worker import Job
from protocols.engine.exposure import Exposure
from protocols.engine.exposure_requests import Interrupt
from protocols.engine.journal import Note
from protocols.engine.position import Position
from protocols.engine.session import Session
from protocols.engine.step_control import StepsChanged
from protocols.engine.steps.long_outcome import RESULTS, Verdict, recorded_failure, store_verdict
from protocols.engine.steps.mounting import mount_again
from protocols.engine.timers import count_down
from protocols.engine.voltage_time import POSSIBLE_FLASHOVER, VoltageTime, long_totals
from protocols.journal.events import Coated, Event, Interrupted, Observed, UnderVoltage
from protocols.prompts import Prompt
from protocols.recipes.plan import Step
from protocols.tasks import Wet
from protocols.wording import span

#: The voltage may be out of tolerance for this long, and its time still counts. Once it has been
#: gone for as long, the operator has to energise again.
DIP_S = 10.0
#: Dips beyond twice the tolerance add up to that time. Each second that is not one forgives this.
FORGIVEN_S = 0.1
CRASHED = "Creepage or its computer stopped."
NEXT_LEVEL = "The source was switched off for the next voltage."


def endure(session: Session, step: Step) -> None:
    session.high_voltage.require_off()
    test = _LongTest(session)
    try:
        test.carry_on()
    except SourceFault as fault:
        if fault.is_off:
            test.doubt_trip()
        raise
    session.high_voltage.require_off()


class _LongTest:
    def __init__(self, session: Session) -> None:
        assert session.recipe.long_test is not None
        self._session, self._context = session, session.context
        self._wanted, self._levels_kv = session.recipe.long_test, session.recipe.voltage.levels_kv
        self._context.say("Reading what has been recorded.")
        self._exposure = exposure = Exposure(session)
        last_out = max(exposure.positions, key=lambda each: each.monitor.totals()["elapsed_s"])
        self._time = VoltageTime.of([*exposure.active, last_out][0].history)
        #: While the operator raises the voltage, the level that it is raised to.
        self._next_kv: float | None = None
        #: Since when the voltage has been out of tolerance, and since when it has been gone.
        self._off_level_s: float | None = None
        self._gone_s: float | None = None
        self._sagged_s = 0.0
        self._job: Job[Segment] | None = None
        self._heard_s = 0.0
        self._is_recording = False
        self._kilovolts = self._level_due() or self._levels_kv[-1]

    def carry_on(self) -> None:
        exposure = self._exposure
        self._stop_counting(CRASHED)
        for position in exposure.active:  # A crash may have come between a record and its verdict.
            self._end_if_failed(position)
        self._end_if_time_is_up()
        self._show()
        if not exposure.active:
            return
        with exposure.serving(self._end, self._after_request):
            self._energise()
            with self._context.bench.riding_out_gaps(), exposure.recording(self._kilovolts) as feed:
                try:
                    self._record(feed)
                except Exception as error:
                    self._stop_counting(_cause_of(error) + self._after_flashover())
                    raise
                finally:
                    self._is_recording = False
                    self._show()

    def doubt_trip(self) -> None:
        """Nothing is recorded on a source's ramp, or between a scope's records."""
        if self._wanted.limit_ma or self._just_flashed():
            return
        text = (
            "The voltage went off by itself. It may have flashed over, though no record shows it."
        )
        doubt = Observed(text=text, time_s=self._exposure.time_s, event=POSSIBLE_FLASHOVER)
        self._time.note(doubt)
        for position in self._exposure.active:
            position.post(doubt)

    def _energise(self) -> None:
        session, exposure, wanted = self._session, self._exposure, self._wanted
        interruptions = self._time.interruptions
        is_next_level = bool(interruptions) and interruptions[-1].cause == NEXT_LEVEL
        if session.history.was_monitored and not (is_next_level and session.steps.in_place):
            why = interruptions[-1].cause if interruptions else ""
            text = f"The test is interrupted after {self._progress()}. {why}".strip()
            mount_again(session, [position.history for position in exposure.active], text)
        session.recorder.rehearse()
        session.chamber.await_test_climate()
        self._context.ask(Prompt("wet", wanted.wetting, ("It is running",), tasks=(Wet(),)))
        if wanted.wet_first_min:
            count_down(session, wanted.wet_first_min * 60, "Wetting the specimens")
        text = (
            f"Start recording. Then bring the voltage to {describe_voltage(self._kilovolts)} rms."
        )
        by_hand = Prompt("energise", text, ("Start recording",), safety=True)
        session.high_voltage.energise(self._kilovolts, 0, by_hand=by_hand)

    def _record(self, feed: Feed) -> None:
        exposure = self._exposure
        first = exposure.await_voltage(feed, self._kilovolts)
        for position in exposure.active:
            self._session.journal.post_change(partial(self._coat, position), only=position.run)
        exposure.begin(first, self._kilovolts)
        self._is_recording = True
        self._take(first)
        while exposure.active:
            if (due_kv := self._level_due()) and due_kv != self._kilovolts:
                self._raise_to(due_kv, feed)
            exposure.tick()
            self._fetch(feed, wait=True)

    def _coat(self, position: Position, note: Note) -> None:
        """Its contaminant stands for a coating, to which its waveforms and its outcome belong."""
        if position.history.coating is None:
            stamp, specimen = self._session.journal.stamp(), position.run.specimen
            coating = Coating(**stamp, specimen=specimen, note=self._wanted.wetting)
            note(Coated(coating=self._session.campaign.add(coating).id))

    def _raise_to(self, kilovolts: float, feed: Feed) -> None:
        """A programmable source ramps only from zero. By hand, the recording goes on meanwhile."""
        session, watchers = self._session, self._context.watchers
        if session.bench.source:
            self._interrupt(NEXT_LEVEL)
        self._next_kv = kilovolts
        watchers.append(fetch := partial(self._fetch_while_asking, feed))
        try:
            session.high_voltage.energise(kilovolts, 0, self._tolerance_pct(kilovolts))
        finally:
            watchers.remove(fetch)
        self._next_kv = None
        self._use_level(kilovolts)

    def _use_level(self, kilovolts: float) -> None:
        if kilovolts != self._kilovolts:
            self._kilovolts = kilovolts
            self._exposure.use_level(kilovolts)

    def _fetch_while_asking(self, feed: Feed) -> None:
        self._fetch(feed, wait=not self._context.clock.flows)
        if not self._exposure.active:
            raise StepsChanged

    def _fetch(self, feed: Feed, wait: bool) -> None:
        job = self._job = self._job or feed.next()
        if not (wait or job.done()):
            return
        self._job = None
        try:
            segment = self._context.result(job, despite_trip=True)
        except Unsupported:
            raise
        except InstrumentError as error:
            return self._ride_out(error)
        self._take(segment)

    def _ride_out(self, error: InstrumentError) -> None:
        """Giving up would not switch a manual supply off. It would only end the recording."""
        self._context.show(problem=f"{error} Reconnecting.")
        if self._context.clock.monotonic() - self._heard_s > self._wanted.longest_gap_s:
            if self._session.bench.source:
                raise RunFault(self._gap_was_too_long(str(error)))
            self._stop_counting(self._gap_was_too_long(str(error)))
            self._show()
        if not self._session.bench.digitizer:  # A stream's attempts are paced by its own thread.
            self._context.clock.sleep(1)

    def _gap_was_too_long(self, why: str) -> str:
        return f"Nothing was recorded for over {span(self._wanted.longest_gap_s)}. {why}".strip()

    def _take(self, segment: Segment) -> None:
        exposure = self._exposure
        self._heard_s = self._context.clock.monotonic()
        if gap := exposure.gap_before(segment):
            if gap.gap_s > self._wanted.longest_gap_s:
                self._stop_counting(self._gap_was_too_long(segment.lost))
            self._note(gap)
        records = exposure.add(segment)
        if records and (measured_kv := records[-1][0].measured_kv) is not None:
            self._follow_voltage(measured_kv, records[-1][1])
        for position in dict.fromkeys(position for position, _ in records):
            self._end_if_failed(position)
        self._end_if_time_is_up()
        self._show()
        if not exposure.active:
            return
        if overload := exposure.overload:
            self._interrupt(overload)
        if self._gone_s is not None and exposure.time_s - self._gone_s >= DIP_S:
            self._interrupt("The voltage has gone.")

    def _follow_voltage(self, measured_kv: float, record: RecordResult) -> None:
        top_kv = self._next_kv or self._kilovolts
        if measured_kv >= self._least_kv(top_kv):  # The question may still be on screen.
            self._use_level(top_kv)
        level_kv, tolerance = self._kilovolts, self._session.recipe.voltage.tolerance_pct / 100
        is_deep = HALF * level_kv <= measured_kv < level_kv * (1 - 2 * tolerance)
        sagged_s = self._sagged_s + record.duration_s * (1 if is_deep else -FORGIVEN_S)
        self._sagged_s = min(max(sagged_s, 0.0), DIP_S)
        if self._least_kv(level_kv) <= measured_kv <= top_kv * (1 + tolerance):
            self._off_level_s = self._gone_s = None
            counting = self._time.counting
            if not (counting and counting.kilovolts == level_kv):
                text = f"Under voltage at {describe_voltage(level_kv)}."
                self._note(UnderVoltage(text=text, time_s=record.time_s, kilovolts=level_kv))
            return
        if self._off_level_s is None:
            self._off_level_s = record.time_s
        if measured_kv < HALF * level_kv:
            bench = self._session.bench
            # A source tells of its own trip, and a digitizer misses nothing.
            if self._time.counting and not (bench.source or bench.digitizer):
                self.doubt_trip()
            self._gone_s = record.time_s if self._gone_s is None else self._gone_s
            self._stop_counting(f"The voltage vanished.{self._after_flashover()}")
            return
        self._gone_s = None
        if max(record.end_s - self._off_level_s, self._sagged_s) >= DIP_S:
            measured, wanted = describe_voltage(measured_kv, ".3g"), describe_voltage(level_kv)
            self._stop_counting(f"The voltage was {measured}, and not {wanted}.")

    def _least_kv(self, level_kv: float) -> float:
        return level_kv * (1 - self._tolerance_pct(level_kv) / 100)

    def _tolerance_pct(self, kilovolts: float) -> float:
        """The level before must not pass for this one, however small the step."""
        before_kv = max((kv for kv in self._levels_kv if kv < kilovolts), default=0)
        return min(self._session.recipe.voltage.tolerance_pct, 50 * (1 - before_kv / kilovolts))

    def _level_due(self) -> float | None:
        now_s, needed_s = self._exposure.time_s, self._wanted.duration_h * 3600
        if self._time.counting and self._off_level_s is not None:
            now_s = self._off_level_s
        return next(
            (kv for kv in self._levels_kv if self._time.seconds(now_s, kv) < needed_s), None
        )

    def _end_if_failed(self, position: Position) -> None:
        if OVER_LIMIT in position.monitor.totals()["first_events_s"]:
            self._end(position, OVER_LIMIT)
        elif position.monitor.flashovers > self._wanted.flashovers_allowed:
            self._end(position, FLASHOVER)

    def _end_if_time_is_up(self) -> None:
        for position in self._exposure.active if self._level_due() is None else ():
            self._end(position, TIME_LIMIT)

    def _end(self, position: Position, end: str, reason: str = "") -> None:
        if position.rest() and end not in (OVER_LIMIT, FLASHOVER):
            self._end_if_failed(position)  # Its very last cycles count too.
        if position.end:
            return
        store, time_s, totals = None, self._exposure.time_s, position.monitor.totals()
        if end in RESULTS:  # It gets its outcome now, and not only when the others have ended.
            recipe, level_kv = self._session.recipe, self._next_kv or self._kilovolts
            summary = long_totals(recipe, totals, self._time, end, time_s)
            failure = recorded_failure(recipe, summary, position.steady_kv, level_kv)
            verdict = failure or Verdict(RESULTS[end], reason)
            stamp = self._session.journal.stamp()
            store = partial(store_verdict, position.history, summary, verdict, stamp)
        position.finish(end, time_s, reason, store)

    def _after_request(self, interrupt: Interrupt | None) -> None:
        self._show()
        if interrupt and self._is_recording:
            why = interrupt.reason.strip().rstrip(".")
            self._interrupt(f"The operator interrupted it{f': {why}' if why else ''}.")
        if not (self._is_recording and self._exposure.active):
            raise StepsChanged  # The question on screen may name a specimen that has left.

    def _interrupt(self, cause: str) -> None:
        self._stop_counting(cause)
        self._context.supervisor.raise_alarm(cause)
        raise StepsChanged

    def _stop_counting(self, cause: str) -> None:
        if (counting := self._time.counting) and self._exposure.active:
            time_s = self._exposure.time_s if self._off_level_s is None else self._off_level_s
            time_s = max(time_s, counting.time_s)
            self._note(Interrupted(text=f"Interrupted. {cause}", time_s=time_s, cause=cause))

    def _just_flashed(self) -> Position | None:
        now_s, positions = self._exposure.time_s, self._exposure.positions
        return next((each for each in positions if now_s - each.flashed_s < DIP_S), None)

    def _after_flashover(self) -> str:
        if position := self._just_flashed():
            return f" {position.name} flashed over."
        arcs = [each.name for each in self._exposure.active if each.monitor.ended_in_large_arc]
        return f" {arcs[0]} had a large arc, and may have flashed over." if arcs else ""

    def _note(self, event: Event) -> None:
        self._time.note(event)
        self._session.journal.post(event)

    def _progress(self) -> str:
        under_voltage_s = self._time.seconds(self._exposure.time_s)
        return f"{hours(under_voltage_s)} of {hours(self._whole_s())} under voltage"

    def _whole_s(self) -> float:
        return self._time.whole_s(self._session.recipe, self._exposure.time_s)

    def _show(self) -> None:
        exposure, now_s = self._exposure, self._exposure.time_s
        covered_s = max(each.monitor.totals()["covered_s"] for each in exposure.positions)
        under_voltage_s, coverage = self._time.seconds(now_s), self._time.coverage(now_s, covered_s)
        is_counting = self._is_recording and self._time.counting is not None
        exposure.show(self._kilovolts, under_voltage_s, self._whole_s(), coverage, is_counting)
        if not self._is_recording or self._next_kv:
            return
        doing = f"{self._progress()}, {math.floor(100 * coverage + 1e-9)} % of it recorded."
        if not is_counting:
            doing += f" The time counts only at {describe_voltage(self._kilovolts)}."
        self._context.say(doing, under_voltage_s / self._whole_s())


def _cause_of(error: Exception) -> str:
    return "The operator paused it." if isinstance(error, Stopped) else str(error) or repr(error)
