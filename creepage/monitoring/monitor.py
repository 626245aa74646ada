"""The running totals and the warning of one wetting test, in constant memory."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol

from creepage.errors import CreepageError
from creepage.monitoring.analyser import BINS_MA, LeakageAnalyser, check_bins, converter_step
from creepage.monitoring.circuit import Circuit
from creepage.monitoring.current_limit import HeldCurrent
from creepage.monitoring.figures import Reading
from creepage.monitoring.inputs import NAMES, RunningInputs
from creepage.monitoring.record import RecordResult
from creepage.monitoring.record_warning import RecordWarner
from creepage.monitoring.warning import DANGER, FORECAST, Alert, Change, first_times
from creepage.waveform import CURRENT, VOLTAGE, Waveform

ARCING, SEVERE_ARCING, DRY_BAND = "arcing", "severe arcing", "dry band"
FLASHOVER, NO_VOLTAGE, OVER_LIMIT = "flashover", "no voltage", "over the limit"
OUTCOMES = ("no arc", "arcing without flashover", "severe arcing or flashover")
#: One distorted cycle is not enough, because a step in the current also gives one.
LEAST_ARCING_CYCLES = 2
#: Arcing is severe once it has filled this share of the cycles for this long.
SEVERE_SHARE, SEVERE_S = 0.9, 10.0
#: A longer time between records is a gap, after which an arc or a dry band is timed afresh.
LONGEST_BLIND_S = 15.0
#: The same for a digitizer. Its records end at a zero of the mains, which shifts them a little.
LONGEST_SEAM_S = 0.05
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


def begun(events: Sequence[str], earlier: Sequence[str], blind_s: float) -> list[str]:
    """The events that the record before lacked. A flashover after a long gap is another one."""
    again = (FLASHOVER, OVER_LIMIT) if blind_s > LONGEST_BLIND_S else ()
    return [event for event in events if event not in earlier or event in again]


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
        self.flashovers = 0
        self._model = model
        self._asked_model = False
        self._predicted: int | None = None
        self._warner = RecordWarner(circuit)
        self._held = HeldCurrent(circuit.limit_s or 0.0)
        self._inputs = RunningInputs(circuit.voltage_v)
        self._without_current_s = self._longest_without_current_s = 0.0
        self._surges = [0] * len(bins_ma)
        self._covered_s = self._positive_c = self._negative_c = 0.0
        self._arcing_cycles = self._clipped_records = 0
        self._capacitive_removed = True
        self._elapsed_s = self._longest_gap_s = self._peak_ma = self._wet_ma = 0.0
        self._arcing_since_s: float | None = None
        self._events: Sequence[str] = ()
        self._first_s: dict[str, float] = {}
        self._first_stage_s: dict[str, float] = {}

    @property
    def suggested_outcome(self) -> int:
        """From the records alone. The operator has the last word."""
        if self._first_s.keys() & {FLASHOVER, SEVERE_ARCING}:
            return 2
        return int(ARCING in self._first_s)

    def blind_s(self, time_s: float) -> float:
        """From the end of the last record to this time."""
        return time_s - self._elapsed_s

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
        self.circuit, self._warner, self._wet_ma = circuit, RecordWarner(circuit), 0.0
        self._inputs.voltage_v = circuit.voltage_v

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
        after_gap |= blind_s > (LONGEST_SEAM_S if circuit.continuous else LONGEST_BLIND_S)
        if after_gap := after_gap or (circuit.continuous and readings[0].gap_before_s > 0):
            self._held.restart()
        held_ma = 0.0
        if circuit.limit_ma and record.cycles:
            dead_s = 0.0 if circuit.continuous or after_gap else max(blind_s, 0.0)
            held_ma = self._held.add(record.cycles.rms_ma, readings[0].mains_hz, dead_s)
        record = replace(record, held_ma=held_ma, after_gap=after_gap)
        self._ask_model(record.end_s)
        burnt_s = self._burnt_s(record)
        events = self._detect(record, burnt_s)
        alert = self._warner.update(record, ARCING in events, burnt_s, self._prediction())
        return self._count(replace(record, stage=alert.stage, rule=alert.rule), events)

    def recount(self, record: RecordResult) -> RecordResult:
        """Count a corrected result, and find its events afresh. Its warning stays as it was."""
        return self._count(record, self._detect(record, self._burnt_s(record)))

    def _count(self, record: RecordResult, events: list[str]) -> RecordResult:
        began = begun(events, self._events, self.blind_s(record.time_s))
        result = replace(record, events=events, began=began)
        self.restore(result)
        return result

    def restore(self, result: RecordResult) -> None:
        """Count a result. Its events and its warning stay as they were given at the time."""
        blind_s = self.blind_s(result.time_s)
        self.flashovers += FLASHOVER in begun(result.events, self._events, blind_s)
        if result.harmonics:
            self._without_current_s = 0.0
        elif result.rms.cycles:
            self._without_current_s += result.covered_s
        self._longest_without_current_s = max(
            self._longest_without_current_s, self._without_current_s
        )
        self._longest_gap_s = max(self._longest_gap_s, blind_s)
        self._elapsed_s = max(self._elapsed_s, result.end_s)
        self._covered_s += result.covered_s
        self._positive_c += result.positive_c
        self._negative_c += result.negative_c
        self._arcing_cycles += result.arcing_cycles
        self._clipped_records += result.clipped
        self._surges = [a + b for a, b in zip(self._surges, result.surges, strict=True)]
        self._capacitive_removed &= result.capacitive_removed
        self._inputs.add(result.rms_ma, result.rms)
        self._peak_ma = max(self._peak_ma, result.highest_ma)
        if result.rms.median_ma > result.floor_ma:
            self._wet_ma = max(self._wet_ma, result.rms.median_ma)
        if result.peak_ma:
            is_large = result.peak_ma[-1] >= self._warner.discharge_ma
            self.ended_in_large_arc = is_large and ARCING in result.events
        self._events, self.alert = result.events, Alert(result.stage, result.rule)
        for event in result.events:
            self._first_s.setdefault(event, result.end_s)
        self._first_stage_s = first_times([Change(result.end_s, self.alert)]) | self._first_stage_s

    def totals(self, elapsed_s: float = 0.0) -> dict[str, Any]:
        """The test so far. Give `elapsed_s` if it ran on after the last record."""
        elapsed_s = max(elapsed_s, self._elapsed_s)
        unknown = (self.circuit.voltage_v, None, None, None, None)
        inputs: Sequence[float | None] = self._inputs.values() or unknown
        return dict(zip(NAMES, inputs, strict=True)) | {
            "elapsed_s": elapsed_s,
            "covered_s": self._covered_s,
            "coverage": min(self._covered_s / elapsed_s, 1.0) if elapsed_s else 0.0,
            "longest_gap_s": max(self._longest_gap_s, self.blind_s(elapsed_s)),
            "longest_without_current_s": self._longest_without_current_s,
            "flashovers": self.flashovers,
            "cycles_seen": self._inputs.cycles,
            "arcing_cycles_seen": self._arcing_cycles,
            "bins_ma": self.bins_ma,
            "surges_seen": self._surges,
            "positive_c_seen": self._positive_c,
            "negative_c_seen": self._negative_c,
            "capacitive_removed": self._capacitive_removed,
            "peak_ma": self._peak_ma,
            "clipped_records": self._clipped_records,
            "first_events_s": dict(self._first_s),
            "first_forecast_s": self._first_stage_s.get(FORECAST),
            "first_danger_s": self._first_stage_s.get(DANGER),
            "suggested_outcome": self.suggested_outcome,
        }

    def rules(self) -> list[str]:
        """The warning's rules in words. One that this circuit cannot reach says so."""
        lines = self._warner.rules()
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
            inputs = self._inputs.values()
            self._predicted = self._model.predict_outcome(inputs) if inputs else None

    def _prediction(self) -> Alert | None:
        if not self._predicted:
            return None
        rule = f"The trained model predicts {OUTCOMES[self._predicted]}."
        return Alert(DANGER if self._predicted == 2 else FORECAST, rule)

    def _burnt_s(self, record: RecordResult) -> float:
        """How long nearly every cycle that was seen has arced."""
        if record.arcing_cycles < max(LEAST_ARCING_CYCLES, SEVERE_SHARE * record.rms.cycles):
            self._arcing_since_s = None
            return 0.0
        if self._arcing_since_s is None or self.blind_s(record.time_s) > LONGEST_BLIND_S:
            self._arcing_since_s = record.time_s
        return record.end_s - self._arcing_since_s

    def _detect(self, record: RecordResult, burnt_s: float) -> list[str]:
        events = [ARCING] if record.arcing_cycles >= LEAST_ARCING_CYCLES else []
        if burnt_s >= SEVERE_S:
            events.append(SEVERE_ARCING)
        if limit_ma := self.circuit.limit_ma:
            events += [NO_VOLTAGE] * (not record.ends_live)
            events += [OVER_LIMIT] * (record.held_ma >= limit_ma)
        elif record.shorted:
            events.append(FLASHOVER)
        elif not record.ends_live:
            # A flashover beyond the scope's range leaves a clipped record, and then the trip.
            events.append(FLASHOVER if record.clipped else NO_VOLTAGE)
        elif not events and record.rms.cycles and record.rms.highest_ma < DRY_SHARE * self._wet_ma:
            events.append(DRY_BAND)
        return events
