"""The checks of a live capture, for a record that comes from a file."""

import math
from dataclasses import dataclass

from creepage.analysis.cycles import head, nominal_hz
from creepage.analysis.faults import clipped_channels, lead_fault, mains_fault
from creepage.analysis.metrics import measure
from creepage.capture_flags import IMPORT_TOLERANCE_PCT, least_imported_ma, voltage_out_of_tolerance
from creepage.waveform import VOLTAGE, Waveform

#: Below these, no mains cycle can be analysed.
LEAST_CYCLES, LEAST_SAMPLES_A_CYCLE = 0.995, 6
TOO_SHORT = "too short: it does not show one whole mains cycle"
#: The start of a long record shows its mains as well as all of it.
_CHECKED_S = 2.0


@dataclass(frozen=True)
class Quality:
    #: Each keeps the capture out of the dataset.
    faults: list[str]
    measured_kv: float | None
    #: The nominal frequency of the supply, if the record shows it.
    mains_hz: float | None = None


def check_record(waveform: Waveform, voltage_kv: float, mains_hz: float | None) -> Quality:
    start = head(waveform, _CHECKED_S)
    metrics = measure(start, mains_hz)
    cycles, period = start.duration_s * metrics.cycle_hz, start.rate / metrics.cycle_hz
    measured_kv = None
    if (voltage := start.find(VOLTAGE)) and not voltage.clipped and cycles >= LEAST_CYCLES:
        measured_kv = float(voltage.values[: round(max(int(cycles), 1) * period)].std()) / 1000
    if cycles < LEAST_CYCLES or period < LEAST_SAMPLES_A_CYCLE * 0.99:
        return Quality([TOO_SHORT], measured_kv)
    faults = [
        *clipped_channels(start),
        mains_fault(start, metrics, least_imported_ma(voltage_kv), mains_hz)
        or lead_fault(start, metrics),
        voltage_out_of_tolerance(measured_kv, voltage_kv, IMPORT_TOLERANCE_PCT),
    ]
    shown_hz = None if math.isnan(metrics.fundamental_hz) else nominal_hz(metrics.fundamental_hz)
    return Quality([fault for fault in faults if fault], measured_kv, shown_hz)
