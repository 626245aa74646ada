"""The running totals and the warning of one wetting test, in constant memory."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import Any, Protocol

from creepage.errors import CreepageError
from creepage.monitoring.circuit import Circuit
from creepage.monitoring.inputs import NAMES, RunningInputs
from creepage.monitoring.record import measure_record
from creepage.monitoring.warning import DANGER, FORECAST, Alert, Warner
from creepage.waveform import Waveform

BINS_MA = (1.0, 5.0, 10.0, 20.0, 50.0, 100.0, 250.0, 500.0)
ARCING, SEVERE_ARCING, DRY_BAND = "arcing", "severe arcing", "dry band"
FLASHOVER, NO_VOLTAGE = "flashover", "no voltage"
OUTCOMES = ("no arc", "arcing without flashover", "severe arcing or flashover")
#: One distorted cycle is not enough, because a step in the current also gives one.
LEAST_ARCING_CYCLES = 2
#: Arcing is severe once it has filled this share of the cycles for this long.
SEVERE_SHARE, SEVERE_S = 0.9, 10.0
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


class Monitor:
    """Feed it each record with `add`. After a crash, feed it the journal with `restore`."""

    def __init__(
        self, circuit: Circuit, bins_ma: Sequence[float] = BINS_MA, model: Forecaster | None = None
    ) -> None:
        if not bins_ma or not all(low < high < math.inf for low, high in pairwise([0, *bins_ma])):
            raise CreepageError("The surge bins must be rising currents above 0, such as 1, 5, 10.")
        require_cutoff(model)
        self.circuit, self.bins_ma = circuit, list(bins_ma)
        self._model = model
        self._asked_model = False
        self._predicted: int | None = None
        self._warner = Warner(circuit.critical_a * 1e3)
        self._inputs = RunningInputs(circuit.voltage_v)
        self._surges = [0] * len(bins_ma)
        self._sums = dict.fromkeys(
            ("covered_s", "positive_c", "negative_c", "arcing_cycles", "clipped"), 0
        )
        self._capacitive_removed = True
        self._elapsed_s = self._peak_ma = self._wet_ma = 0.0
        self._arcing_since_s: float | None = None
        self._events: list[str] = []
        self._first_s: dict[str, float] = {}

    @property
    def alert(self) -> Alert:
        return self._warner.alert

    @property
    def suggested_outcome(self) -> int:
        """The outcome that the records show. The operator confirms or changes it."""
        if self._first_s.keys() & {FLASHOVER, SEVERE_ARCING}:
            return 2
        return int(ARCING in self._first_s)

    def add(self, time_s: float, waveform: Waveform) -> dict[str, Any]:
        """Take a calibrated record that began `time_s` after switch-on. Journal the result.

        Its `events` are what this record shows, and `began` those that the last one did not.
        """
        result = {"time_s": time_s} | measure_record(waveform, self.circuit, self.bins_ma)
        before = self._events
        self.restore(result)
        return result | {
            "events": self._events,
            "began": [event for event in self._events if event not in before],
            "stage": self.alert.stage,
            "rule": self.alert.rule,
        }

    def restore(self, result: dict[str, Any]) -> None:
        """Count a result that `add` gave earlier."""
        end_s = result["time_s"] + result["duration_s"]
        self._elapsed_s = max(self._elapsed_s, end_s)
        for name in self._sums:
            self._sums[name] += result[name]
        self._surges = [a + b for a, b in zip(self._surges, result["surges"], strict=True)]
        self._capacitive_removed &= result["capacitive_removed"]
        self._ask_model(end_s)
        self._inputs.add(result["rms_ma"])
        if result["rms_ma"]:
            level_ma, peak_ma = median(result["rms_ma"]), max(result["peak_ma"])
            self._peak_ma = max(self._peak_ma, peak_ma)
            if level_ma > result["floor_ma"]:
                self._wet_ma = max(self._wet_ma, level_ma)
            self._warner.update(end_s, level_ma, peak_ma, result["floor_ma"])
        self._events = self._detect(result, end_s)
        for event in self._events:
            self._first_s.setdefault(event, end_s)
        if ARCING in self._events:
            self._warner.fire(end_s, FORECAST, "The surface is arcing.")
        if self._predicted:
            rule = f"The trained model predicts {OUTCOMES[self._predicted]}."
            self._warner.fire(end_s, DANGER if self._predicted == 2 else FORECAST, rule)

    def totals(self, elapsed_s: float = 0.0) -> dict[str, Any]:
        """The test so far. Give `elapsed_s` if it ran on after the last record."""
        elapsed_s = max(elapsed_s, self._elapsed_s)
        unknown = (self.circuit.voltage_v, None, None, None, None)
        inputs: Sequence[float | None] = self._inputs.values() or unknown
        return dict(zip(NAMES, inputs, strict=True)) | {
            "elapsed_s": elapsed_s,
            "covered_s": self._sums["covered_s"],
            "coverage": min(self._sums["covered_s"] / elapsed_s, 1.0) if elapsed_s else 0.0,
            "cycles_seen": self._inputs.cycles,
            "arcing_cycles_seen": self._sums["arcing_cycles"],
            "bins_ma": self.bins_ma,
            "surges_seen": self._surges,
            "positive_c_seen": self._sums["positive_c"],
            "negative_c_seen": self._sums["negative_c"],
            "capacitive_removed": self._capacitive_removed,
            "peak_ma": self._peak_ma,
            "clipped_records": self._sums["clipped"],
            "first_events_s": dict(self._first_s),
            "first_forecast_s": self._warner.first_s.get(FORECAST),
            "first_danger_s": self._warner.first_s.get(DANGER),
            "suggested_outcome": self.suggested_outcome,
        }

    def rules(self) -> list[str]:
        """The warning's rules in words. One that this circuit cannot reach says so."""
        lines = self._warner.rules(self.circuit.short_circuit_a * math.sqrt(2) * 1e3)
        lines.append("Forecast while the surface arcs.")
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

    def _detect(self, result: dict[str, Any], end_s: float) -> list[str]:
        rms_ma, arcing_cycles = result["rms_ma"], result["arcing_cycles"]
        events = [ARCING] if arcing_cycles >= LEAST_ARCING_CYCLES else []
        if not events or arcing_cycles < SEVERE_SHARE * len(rms_ma):
            self._arcing_since_s = None
        elif self._arcing_since_s is None:
            self._arcing_since_s = result["time_s"]
        elif end_s - self._arcing_since_s >= SEVERE_S:
            events.append(SEVERE_ARCING)
        if result["shorted"]:
            events.append(FLASHOVER)
        elif not result["ends_live"]:
            # If a flashover falls between records or off the screen, only the source's trip shows
            # it.
            arced = events or result["clipped"] or self._first_s.keys() & {ARCING, FLASHOVER}
            events.append(FLASHOVER if arced or self.alert.stage == DANGER else NO_VOLTAGE)
        elif not events and rms_ma and max(rms_ma) < DRY_SHARE * self._wet_ma:
            events.append(DRY_BAND)
        return events
