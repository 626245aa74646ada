"""The warning where there are waveforms, which show whether a large current is a discharge."""

import math
from dataclasses import replace
from statistics import median

import numpy as np

from creepage.monitoring.circuit import Circuit
from creepage.monitoring.record import RecordResult
from creepage.monitoring.trend import SURGE, Trend
from creepage.monitoring.warning import (
    DANGER,
    DANGER_PEAK_MA,
    FORECAST,
    GROWTH,
    SURGES,
    Alert,
    Evidence,
    Warner,
    peak_evidence,
    trend_evidence,
)

#: An arc can grow to flashover from this share of the critical current.
CRITICAL_SHARE = 0.9
#: A peak this many times the usual one of its record is a discharge, even in one half cycle.
STANDS_OUT = 2.0
#: An arc that has burnt this long without a break is likely to become severe.
LASTING_ARC_S = 8.0
#: Discharges come in bursts, with minutes of quiet between them.
DISCHARGE_HOLD_S = 300.0


class RecordWarner:
    def __init__(self, circuit: Circuit) -> None:
        critical_ma = CRITICAL_SHARE * circuit.critical_a * 1e3
        self.discharge_ma = min(DANGER_PEAK_MA, critical_ma)
        #: A current with no discharge is in danger only if any arc in it could flash over.
        self._any_ma = critical_ma if circuit.creepage_mm else DANGER_PEAK_MA
        self._most_ma = circuit.short_circuit_a * math.sqrt(2) * 1e3
        self._trend, self._warner = Trend(), Warner()

    def update(
        self, record: RecordResult, arcs: bool, burnt_s: float, model: Alert | None
    ) -> Alert:
        """`burnt_s` is how long the arc has lasted, and `model` what a trained model predicts."""
        stands_out = record.highest_ma > STANDS_OUT * median(record.peak_ma or [math.inf])
        discharge_ma = record.highest_ma if arcs or stands_out or record.shorted else 0.0
        too_high = Alert(DANGER, f"The current reached {self._any_ma:.3g} mA at its peak.")
        lasting = Alert(DANGER, f"An arc has burnt for {LASTING_ARC_S:g} s.")
        evidence = [
            *peak_evidence(discharge_ma, self.discharge_ma, DISCHARGE_HOLD_S),
            Evidence(too_high, record.highest_ma >= self._any_ma),
            Evidence(lasting, burnt_s >= LASTING_ARC_S),
            *([Evidence(model, True)] if model else []),
            Evidence(Alert(FORECAST, "The surface is arcing."), arcs, DISCHARGE_HOLD_S),
        ]
        self._warner.update(np.array([record.end_s]), evidence + self._trend_evidence(record))
        return self._warner.alert

    def _trend_evidence(self, record: RecordResult) -> list[Evidence]:
        if not record.rms_ma:  # Time without voltage is no part of the specimen's past.
            no_signs = self._trend.add(*np.empty((3, 0)))
            return [replace(each, is_met=False) for each in trend_evidence(no_signs)]
        level_ma, top_ma = median(record.rms_ma), record.highest_ma / math.sqrt(2)
        return trend_evidence(self._trend.add(*np.c_[[level_ma, top_ma, record.floor_ma]]))

    def rules(self) -> list[str]:
        """Each rule in words. One that this circuit cannot reach says so."""
        peaks = [
            ("Forecast at a discharge", self.discharge_ma / 2),
            ("Danger at a discharge", self.discharge_ma),
        ]
        if self._any_ma <= max(self._most_ma, DANGER_PEAK_MA):
            peaks.append(("Danger at any peak", self._any_ma))
        beyond = f": unreachable, since the series resistance allows {self._most_ma:.0f} mA"
        return [
            *(f"{what} of {ma:.3g} mA{beyond * (ma > self._most_ma)}." for what, ma in peaks),
            f"Forecast while the surface arcs, and danger when an arc lasts {LASTING_ARC_S:g} s.",
            *(
                f"{stage.capitalize()} at a restless current of {GROWTH[stage]:g} × its baseline,"
                f" or at {SURGES[stage]} surges of {SURGE:g} × the current in a minute."
                for stage in (FORECAST, DANGER)
            ),
        ]
