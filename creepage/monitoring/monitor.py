"""The running totals and the warning of one wetting test, in constant memory."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol

from creepage.errors import CreepageError
from creepage.monitoring.analyser import BINS_MA, LeakageAnalyser, check_bins, converter_step
from creepage.monitoring.briefs import Briefs
from creepage.monitoring.circuit import Circuit
from creepage.monitoring.current_limit import HeldCurrent
from creepage.monitoring.events import (
    ARCING,
    DRY_BAND,
    FLASHOVER,
    LONGEST_BLIND_S,
    NO_VOLTAGE,
    OVER_LIMIT,
    SEVERE_ARCING,
    begun,
    longest_blind_s,
)
from creepage.monitoring.figures import Reading
from creepage.monitoring.limit_warning import LimitWarner
from creepage.monitoring.record import SQUARE, RecordResult, has_stopped
from creepage.monitoring.record_warning import RecordWarner
from creepage.monitoring.tally import Tally
from creepage.monitoring.warning import DANGER, FORECAST, SECURE, Alert
from creepage.waveform import CURRENT, VOLTAGE, Waveform

OUTCOMES = ("no arc", "arcing without flashover", "severe arcing or flashover")
#: One distorted cycle is not enough, because a step in the current also gives one.
LEAST_ARCING_CYCLES = 2
#: Arcing is severe once it has filled this share of the cycles for this long.
SEVERE_SHARE, SEVERE_S = 0.9, 10.0
#: A digitizer's record of fewer cycles is the remainder before a gap, and too short to judge.
FEWEST_CYCLES = 3
#: A supply's protection trips within this many cycles of a flashover.
TRIP_CYCLES = 5
#: A dry band has opened when the current stays under this share of what the wet layer carried.
DRY_SHARE = 0.2


class Forecaster(Protocol):
    """A model that was trained on the first `cutoff_s` seconds of earlier tests."""

    @property
    def cutoff_s(self) -> float | None: ...

    def predict_outcome(self, inputs: Sequence[float]) -> int | None:
        """The outcome, or None for inputs unlike those it was trained on."""


def require_cutoff(model: Forecaster | None) -> None:
    if model and model.cutoff_s is None:
        raise CreepageError(
            "This model was trained on whole tests, so it cannot predict an outcome."
            " Train one with a cut-off."
        )


def _warner_for(circuit: Circuit) -> RecordWarner | LimitWarner:
    if circuit.limit_ma:
        return LimitWarner(circuit.limit_ma, circuit.limit_s or 0.0)
    return RecordWarner(circuit)


class Monitor:
    """Feed it each record with `add`. To count a test again, feed its series to `restore`."""

    def __init__(
        self, circuit: Circuit, bins_ma: Sequence[float] = BINS_MA, model: Forecaster | None = None
    ) -> None:
        check_bins(bins_ma)
        require_cutoff(model)
        self.circuit, self.bins_ma = circuit, list(bins_ma)
        self.alert = Alert()
        #: Whether the last record under voltage ended in an arc that was large enough for danger.
        self.ended_in_large_arc = False
        self._model = model
        self._asked_model = False
        self._predicted: int | None = None
        self._warner = _warner_for(circuit)
        self._held = HeldCurrent(circuit.limit_s or 0.0)
        self._tally = Tally(circuit.voltage_v, bins_ma)
        self._wet_ma = 0.0
        #: Whether the last record had a cycle that was clipped nearly square.
        self._was_square = False
        #: The range at which the last record was clipped flat up to its end; 0 if it was not.
        self._ended_flat_ma = 0.0
        self._arcing_since_s: float | None = None

    @property
    def suggested_outcome(self) -> int:
        """From the records alone. The operator has the last word."""
        return self._tally.suggested_outcome

    @property
    def flashovers(self) -> int:
        return self._tally.flashovers

    def blind_s(self, time_s: float) -> float:
        """From the end of the last record to this time."""
        return time_s - self._tally.elapsed_s

    @property
    def danger_ma(self) -> float:
        """The peak at which a discharge is a danger."""
        return self._warner.discharge_ma

    def use_circuit(self, circuit: Circuit) -> None:
        """For the next voltage level. The totals go on, and the warning starts afresh."""
        if circuit == self.circuit:
            return
        if circuit.limit_s != self.circuit.limit_s:
            self._held = HeldCurrent(circuit.limit_s or 0.0)
        self.circuit, self._warner, self._wet_ma = circuit, _warner_for(circuit), 0.0

    def add(self, time_s: float, waveform: Waveform, *, after_gap: bool = False) -> RecordResult:
        """Take a calibrated record that began `time_s` after switch-on. Store the result."""
        if waveform.duration_s * self.circuit.mains_hz < 2:
            raise CreepageError("A monitoring record needs at least two mains cycles. Lengthen it.")
        current, voltage = waveform.channel(CURRENT), waveform.find(VOLTAGE)
        analyser = LeakageAnalyser(waveform.rate, 1, self.bins_ma, self.circuit.mains_hz)
        analyser.steps_a[0] = converter_step(current)
        readings = analyser.add(current.values, voltage.values if voltage else None)
        readings += analyser.flush()
        return self.add_readings(time_s, readings, clipped=current.clipped, after_gap=after_gap)

    def add_readings(
        self,
        time_s: float,
        readings: Sequence[Reading],
        *,
        clipped: bool = False,
        after_gap: bool = False,
    ) -> RecordResult:
        """Like `add`, for what an analyser with the same bins has read from one channel.

        `after_gap` tells a scope's lost record from its usual dead time.
        """
        circuit, blind_s = self.circuit, self.blind_s(time_s)
        record = RecordResult.of(time_s, readings, circuit, clipped=clipped)
        after_gap |= blind_s > longest_blind_s(continuous=circuit.continuous)
        if after_gap := after_gap or (circuit.continuous and readings[0].gap_before_s > 0):
            self._held.restart()
        held_ma = 0.0
        if circuit.limit_ma and record.cycles:
            dead_s = 0.0 if circuit.continuous or after_gap else max(blind_s, 0.0)
            held_ma = self._held.add(record.cycles.rms_ma, readings[0].mains_hz, dead_s)
        record = replace(record, held_ma=held_ma, after_gap=after_gap)
        if self._is_remainder(record):
            record = replace(record, ends_live=NO_VOLTAGE not in self._tally.events)
        self._ask_model(record.end_s)
        burnt_s = self._burnt_s(record)
        events = self._detect(record, burnt_s)
        alert = self._warner.update(record, ARCING in events, burnt_s, self._prediction())
        return self._count(replace(record, stage=alert.stage, rule=alert.rule), events)

    def recount(self, record: RecordResult) -> RecordResult:
        """Count a corrected result, and find its events afresh. Its warning stays as it was."""
        return self._count(record, self._detect(record, self._burnt_s(record)))

    def _count(self, record: RecordResult, events: list[str]) -> RecordResult:
        began = begun(events, self._tally.events, self.blind_s(record.time_s))
        result = replace(record, events=events, began=began)
        self.restore(result)
        return result

    def restore(self, result: RecordResult) -> None:
        """Count a result. Its events and its warning stay as they were given at the time."""
        self._tally.add(result, self.circuit.voltage_v)
        self._was_square = result.clipped and result.rms.highest_ma > SQUARE * result.highest_ma
        self._ended_flat_ma = result.highest_ma if self._ends_flat(result) else 0.0
        if result.rms.median_ma > result.floor_ma:
            self._wet_ma = max(self._wet_ma, result.rms.median_ma)
        if result.peak_ma:
            is_large = result.peak_ma[-1] >= self._warner.discharge_ma
            self.ended_in_large_arc = is_large and ARCING in result.events
        self.alert = Alert(result.stage, result.rule, bool(self.circuit.limit_ma))

    def restore_briefs(self, briefs: Briefs) -> None:
        """As `restore` for each of them, and hundreds of times faster."""
        self._tally.add_briefs(briefs, self.circuit.voltage_v)
        last = briefs[-1:]
        is_square = last.milliamperes("rms_highest") > SQUARE * last.peak_ma
        self._was_square = bool((last.has("clipped") & is_square)[0])
        self._ended_flat_ma = 0.0
        median_ma = briefs.milliamperes("rms_median")
        is_wet = median_ma > briefs.milliamperes("floor")
        self._wet_ma = float(median_ma.max(initial=self._wet_ma, where=is_wet))
        stage = next((each for each in (FORECAST, DANGER) if briefs.has(each)[-1]), SECURE)
        self.alert = Alert(stage, "", bool(self.circuit.limit_ma))

    def totals(self) -> dict[str, Any]:
        """The test up to the end of its last record."""
        return self._tally.totals()

    def rules(self) -> list[str]:
        """The warning's rules in words. One that this circuit cannot reach says so."""
        lines = self._warner.rules()
        if self.circuit.limit_ma:
            return lines
        if not self._model:
            return [*lines, "No trained model is in use."]
        if self._asked_model and self._predicted is None:
            return [
                *lines,
                "The trained model gives no prediction: this test is unlike its training tests.",
            ]
        return [*lines, f"A trained model predicts from the first {self._model.cutoff_s:g} s."]

    def _ask_model(self, end_s: float) -> None:
        """Ask the model once, using only the records before its cut-off, as in its training."""
        if self._model and not self._asked_model and end_s > (self._model.cutoff_s or 0):
            self._asked_model = True
            inputs = self._tally.inputs.values()
            self._predicted = self._model.predict_outcome(inputs) if inputs else None

    def _prediction(self) -> Alert | None:
        if not self._predicted:
            return None
        rule = f"The trained model predicts {OUTCOMES[self._predicted]}."
        return Alert(DANGER if self._predicted == 2 else FORECAST, rule)

    def _burnt_s(self, record: RecordResult) -> float:
        """How long nearly every cycle that was seen has arced."""
        if record.after_gap:
            self._arcing_since_s = None
        if self._is_remainder(record):
            return 0.0
        if record.arcing_cycles < max(LEAST_ARCING_CYCLES, SEVERE_SHARE * record.rms.cycles):
            self._arcing_since_s = None
            return 0.0
        if self._arcing_since_s is None or self.blind_s(record.time_s) > LONGEST_BLIND_S:
            self._arcing_since_s = record.time_s
        return record.end_s - self._arcing_since_s

    def _detect(self, record: RecordResult, burnt_s: float) -> list[str]:
        limit_ma = self.circuit.limit_ma
        over = [OVER_LIMIT] if limit_ma and record.held_ma >= limit_ma else []
        if self._is_remainder(record):
            is_adjacent = self.blind_s(record.time_s) <= LONGEST_BLIND_S
            return list(dict.fromkeys([*(self._tally.events if is_adjacent else ()), *over]))
        events = [ARCING] if record.arcing_cycles >= LEAST_ARCING_CYCLES else []
        if burnt_s >= SEVERE_S:
            events.append(SEVERE_ARCING)
        if limit_ma:
            events += [NO_VOLTAGE] * (not record.ends_live) + over
        elif record.shorted or self._opened_the_fuse(record):
            events.append(FLASHOVER)
        elif not record.ends_live:
            events.append(FLASHOVER if self._caused_the_trip(record) else NO_VOLTAGE)
        elif not events and record.rms.cycles and record.rms.highest_ma < DRY_SHARE * self._wet_ma:
            events.append(DRY_BAND)
        return events

    def _is_remainder(self, record: RecordResult) -> bool:
        is_short = record.duration_s * self.circuit.mains_hz < FEWEST_CYCLES
        return self.circuit.continuous and is_short and not record.shorted

    def _ends_flat(self, record: RecordResult) -> bool:
        if not (self.circuit.at_supply and record.clipped and record.cycles) or record.shorted:
            return False
        after_ma = record.cycles.after_flat_ma(self.circuit, record.highest_ma)
        return after_ma is not None and not len(after_ma)

    def _opened_the_fuse(self, record: RecordResult) -> bool:
        """The record before ended in a current far beyond its range, and this one has none."""
        if not (self._ended_flat_ma and record.cycles) or record.after_gap:
            return False
        return not record.harmonics or has_stopped(record.cycles.rms_ma[1:], self._ended_flat_ma)

    def _caused_the_trip(self, record: RecordResult) -> bool:
        """A flashover beyond the input's range leaves a clipped record, and then no voltage."""
        if not self.circuit.at_supply:
            return record.clipped
        # Another position may have tripped the supply, so the clipping must come just before.
        if not record.rms.cycles:
            return self._was_square and not record.after_gap
        if not (record.clipped and record.cycles):
            return False
        live, _ = record.cycles.live_and_shorted(self.circuit, record.highest_ma)
        last = int(live.nonzero()[0][-1])
        near_ma = record.cycles.peak_ma[max(last + 1 - TRIP_CYCLES, 0) :]
        return bool(near_ma.max() > SQUARE * record.highest_ma)
