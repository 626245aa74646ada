"""One specimen under voltage: from its samples to its figures, its files and its alarms."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from creepage.campaign.records import Purpose, Series
from creepage.monitoring.analyser import LeakageAnalyser, converter_step
from creepage.monitoring.circuit import circuit_of_series
from creepage.monitoring.figures import Reading
from creepage.monitoring.monitor import ARCING, FLASHOVER, OVER_LIMIT
from creepage.monitoring.record import RecordResult
from creepage.monitoring.series import EVERY_CYCLE_UP_TO_S
from creepage.monitoring.warning import DANGER
from creepage.waveform import CURRENT, VOLTAGE
from protocols.bench.feed import Segment
from protocols.bench.status import PositionStatus
from protocols.captures import CaptureLabels, store_capture
from protocols.engine.journal import Note
from protocols.engine.measured import measured_so_far
from protocols.engine.position_alarm import PositionAlarm
from protocols.engine.retention import GRAVE_EVENTS, WaveformRetention
from protocols.engine.series_log import SeriesLog
from protocols.engine.session import Session
from protocols.engine.stretch import Stretch
from protocols.journal.events import AlertChanged, Event, Observed, Stored, Warned, WettingEnded
from protocols.journal.history import History
from protocols.wording import span

#: A peak this near the highest of a clipped stretch is clipped too. The two ends of a range
#: differ: a T7's are +10.1 V and −10.6 V.
NEAR_CLIPPING = 0.9
NO_CURRENT = "no current"


class Position:
    """Make it while the voltage is off, since it reads what its run has recorded before."""

    def __init__(self, session: Session, history: History) -> None:
        wanted = session.recipe.watched
        assert wanted is not None
        self.history, self.run, self.number = history, history.run, history.run.position
        self.bench = session.bench.at(self.number)
        self.name = session.name_of(history)
        self._session, self._wanted, self._journal = session, wanted, session.journal
        self._is_long = session.recipe.long_test is not None
        before = measured_so_far(history, None if self._is_long else session.forecaster)
        self.monitor = before.monitor
        self._journal.post_change(before.note_in_journal, only=self.run)
        ended = history.last(WettingEnded)
        #: Why its test ended; empty while it goes on.
        self.end = ended.event.end if ended else ""
        self.latest: RecordResult | None = None
        self.measured_kv: float | None = None
        #: The same, of the latest record that had its voltage to the end.
        self.steady_kv = before.stress.steady_kv
        #: When it last flashed over, in this session.
        self.flashed_s = -math.inf
        self._earlier = self.monitor.totals()
        self._observed = set(self._earlier["first_events_s"])
        self._longest_without_current_s = self._earlier["longest_without_current_s"]
        self._series = SeriesLog(
            self._journal, history.campaign, self.run, before.sizes, wanted.keep_everything
        )
        self._retention = WaveformRetention(self._store, wanted.keep_every_s, is_long=self._is_long)
        self._alarm = PositionAlarm(session.context.bench.alarms, history, self.monitor)
        self._analyser: LeakageAnalyser | None = None
        #: The analyser holds back the end of each stretch, so a record can reach into two.
        self._stretches: list[Stretch] = []
        self._origin_s = self._kilovolts = 0.0
        self._after_gap = False

    def begin_series(self, kilovolts: float, started_at: float) -> None:
        """At each energising, and at each new level."""
        session, bench, long_test = self._session, self.bench, self._session.recipe.long_test
        limit_ma = long_test.limit_ma if long_test else None
        series = Series(
            at=started_at,
            operator=self._journal.stamp()["operator"],
            simulated=self.run.simulated,
            run=self.run.id,
            step=self._journal.step,
            position=self.number,
            voltage_kv=kilovolts,
            mains_hz=bench.mains_hz,
            series_ohm=bench.series_ohm,
            shunt_ohm=bench.shunt_ohm,
            current_gain=bench.current_gain,
            voltage_gain=bench.voltage_gain,
            bins_ma=self._wanted.surge_bins_ma,
            every_cycle=session.recipe.planned_s <= EVERY_CYCLE_UP_TO_S,
            continuous=bench.digitizer is not None,
            at_supply=bench.voltage_at_supply,
            limit_ma=limit_ma,
            limit_s=long_test.limit_s if long_test and limit_ma else None,
        )
        creepage_mm = self.monitor.circuit.creepage_mm
        self.monitor.use_circuit(replace(circuit_of_series(series), creepage_mm=creepage_mm))
        self._kilovolts = kilovolts
        self._series.begin(series, lambda: self.history.coating)

    def stretch_of(self, segment: Segment, time_s: float) -> Stretch:
        return Stretch.of(segment.raws[self.number], self.bench, segment.at, time_s)

    def add(self, segment: Segment, time_s: float) -> list[RecordResult]:
        """Analyse and store it. `time_s` is its start, from the test's first record."""
        results = [] if segment.follows else self._flush()
        stretch = self.stretch_of(segment, time_s)
        if self._analyser is None:
            bins_ma, mains_hz = self._wanted.surge_bins_ma, self.bench.mains_hz
            self._analyser = LeakageAnalyser(stretch.raw.rate, 1, bins_ma, mains_hz)
            self._origin_s, self._after_gap, self._stretches = time_s, bool(segment.lost), []
        self._series.add_samples(time_s, stretch.raw)
        self._stretches = [*self._stretches[-1:], stretch]
        current, voltage = stretch.waveform.channel(CURRENT), stretch.waveform.find(VOLTAGE)
        self._analyser.steps_a[0] = converter_step(current)
        readings = self._analyser.add(stretch.amperes, voltage.values if voltage else None)
        if segment.is_last:
            readings += self._analyser.flush()
            self._analyser = None
        return results + self._count(readings)

    def rest(self) -> list[RecordResult]:
        """The samples stop here, for now or for good."""
        results = self._flush()
        self._retention.keep_highest()
        self._series.checkpoint()
        return results

    def finish(
        self, end: str, time_s: float, reason: str = "", also: Callable[[Note], None] | None = None
    ) -> None:
        """After `rest`. What `also` stores is committed together with the end."""
        self.end = end
        text = f"The test ended at {span(time_s)}: {end}." + f" Reason: {reason}" * bool(reason)
        ended = self._named(WettingEnded(text=text, end=end, time_s=time_s))

        def store(note: Note) -> None:
            note(ended)
            if also:
                also(note)

        self._journal.post_change(store, only=self.run)
        if self._stretches:
            self._retention.keep(self._stretches[-1], end)

    def post(self, event: Event) -> None:
        """To this run's journal alone."""
        named = self._named(event)
        self._journal.post_change(lambda note: note(named), only=self.run)

    def status(self) -> PositionStatus:
        totals, latest = self.monitor.totals(), None if self.end else self.latest
        return PositionStatus(
            self.number,
            self.run.specimen,
            self.run.id,
            rms_ma=_rms_ma(latest) if latest else None,
            clipped=bool(latest and latest.clipped),
            arcing=bool(latest and ARCING in latest.events),
            alert=None if self.end else self.monitor.alert,
            end=self.end,
            peak_ma=totals["peak_ma"],
            flashovers=self.monitor.flashovers,
            bins_ma=tuple(totals["bins_ma"]),
            surges=tuple(totals["surges_seen"]),
        )

    def _flush(self) -> list[RecordResult]:
        analyser, self._analyser = self._analyser, None
        return self._count(analyser.flush()) if analyser else []

    def _count(self, readings: Sequence[Reading]) -> list[RecordResult]:
        if not readings:
            return []
        stretch, stage = self._stretches[-1], self.monitor.alert.stage
        peak_ma = max(reading.peak_ma for reading in readings)
        clipped = any(s.clipped and peak_ma >= NEAR_CLIPPING * s.peak_ma for s in self._stretches)
        time_s = self._origin_s + readings[0].start_s
        result = self.latest = self.monitor.add_readings(
            time_s, readings, clipped=clipped, after_gap=self._after_gap
        )
        self._after_gap = False
        assert result.cycles is not None
        if (volts := result.cycles.voltage_v) is not None and len(volts):
            self.measured_kv = math.sqrt(volts @ volts / len(volts)) / 1e3
            if result.is_steady:
                self.steady_kv = self.measured_kv
        if FLASHOVER in result.events:
            self.flashed_s = result.end_s
        self._series.add(result, self.measured_kv)
        self._journal_news(result, stage)
        self._watch_for_no_current(result.end_s)
        self._alarm.add(stretch, result)
        self._retention.offer(stretch, result)
        return [result]

    def _journal_news(self, result: RecordResult, stage_before: str) -> None:
        alert, time_s = self.monitor.alert, result.time_s
        # Over weeks, a forecast comes and goes thousands of times. The series keeps each.
        is_news = DANGER in (alert.stage, stage_before) or not self._is_long
        if alert.stage != stage_before and is_news:
            self.post(AlertChanged(text=alert.text, stage=alert.stage, time_s=time_s))
        for event in result.began:
            words = f"First {event}"
            if event == FLASHOVER and self._is_long:
                words = f"Flashover {self.monitor.flashovers}"
            elif event == OVER_LIMIT:
                words = event.capitalize()
            if event in GRAVE_EVENTS or event not in self._observed:
                self.post(Observed(text=f"{words} at {span(time_s)}.", time_s=time_s, event=event))
            self._observed.add(event)

    def _watch_for_no_current(self, now_s: float) -> None:
        """The operator is warned while the test of this specimen can still be saved."""
        wanted = self._session.recipe.long_test
        if not (wanted and (most_s := wanted.longest_without_current_s)):
            return
        before_s, totals = self._longest_without_current_s, self.monitor.totals()
        seconds = self._longest_without_current_s = totals["longest_without_current_s"]
        if before_s <= most_s / 2 < seconds:
            text = (
                f"It has carried no current for {span(seconds)}. After {span(most_s)} it cannot"
                " count as withstood. Interrupt the test, and check its relay, lead and wetting."
            )
            self.post(Warned(text=text))
        if before_s <= most_s < seconds:
            before_break_s = seconds - (totals["covered_s"] - self._earlier["covered_s"])
            since_s = now_s - seconds
            if before_break_s >= 0:
                since_s = self._earlier["elapsed_s"] - before_break_s
            text = f"No current from {span(since_s)}, so it cannot count as withstood."
            self.post(Observed(text=text, time_s=since_s, event=NO_CURRENT))

    def _named(self, event: Event) -> Event:
        is_one_of_several = bool(self._journal.partners)
        return replace(event, text=f"{self.name}: {event.text}") if is_one_of_several else event

    def _store(self, stretch: Stretch, why: str) -> None:
        session = self._session
        labels = CaptureLabels(
            specimen=self.run.specimen,
            coating=None,
            purpose=Purpose.MONITOR,
            voltage_kv=self._kilovolts,
            climate=session.chamber.recent if session.recipe.climate else None,
            operator=self._journal.stamp()["operator"],
            simulated=self.run.simulated,
            run=self.run.id,
            step=self._journal.step,
            note=why,
            flags=("clipped",) * (stretch.clipped or stretch.voltage_clipped),
        )

        def store(note: Note) -> None:
            coated = replace(labels, coating=self.history.coating)
            capture = store_capture(self.history.campaign, self.bench, stretch, coated)
            note(Stored(capture=capture.id, time_s=stretch.time_s))
            session.context.bench.acquisition.mark_stored(stretch.at, capture.id)

        self._journal.post_change(store, only=self.run)


def _rms_ma(result: RecordResult) -> float | None:
    return math.hypot(result.rms.mean_ma, result.rms.std_ma) if result.rms.cycles else None
