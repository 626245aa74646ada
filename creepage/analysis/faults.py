"""What is wrong with a record, whether a scope has just taken it or a file holds it.

Each fault starts with a fixed phrase and a colon, so that a dataset can be filtered by it.
"""

import math

from creepage.analysis.cycles import nominal_hz
from creepage.analysis.leads import can_check, crossed_leads, fundamentals
from creepage.analysis.metrics import Metrics
from creepage.capture_flags import open_lead
from creepage.waveform import Waveform

MAINS_TOLERANCE = 0.03
#: In fewer cycles, even a sound record may not show its frequency.
_CYCLES_FOR_FREQUENCY = 3


def clipped_channels(waveform: Waveform) -> list[str]:
    return [
        f"clipped: the {channel.name} channel went beyond its range"
        for channel in waveform.channels
        if channel.clipped
    ]


def mains_fault(
    waveform: Waveform, metrics: Metrics, least_ma: float, mains_hz: float | None
) -> str:
    """Empty if enough current flows at the mains frequency. None stands for 50 or 60 Hz."""
    if no_current := open_lead(mains_ma(metrics), least_ma):
        return no_current
    if math.isnan(metrics.fundamental_hz):
        if waveform.duration_s * metrics.cycle_hz < _CYCLES_FOR_FREQUENCY:
            return ""
        wanted = f"{mains_hz:g}" if mains_hz else "50 or 60"
        return f"no mains: the record shows no {wanted} Hz, so a lead is open or the supply differs"
    expected_hz = mains_hz or nominal_hz(metrics.fundamental_hz)
    if abs(metrics.fundamental_hz / expected_hz - 1) > MAINS_TOLERANCE:
        return f"wrong frequency: {metrics.fundamental_hz:.1f} Hz, not {expected_hz:g} Hz"
    return ""


def mains_ma(metrics: Metrics) -> float:
    """The current at mains frequency, or the most that it could be."""
    bounds = (float(metrics.harmonics_a[0]), metrics.ac_rms_a)
    return 1e3 * next((bound for bound in bounds if not math.isnan(bound)), metrics.rms_a)


def lead_fault(waveform: Waveform, metrics: Metrics) -> str:
    """An open, reversed or swapped lead, as far as the voltage channel shows it."""
    if metrics.phase_deg is None or not can_check(waveform, metrics.cycle_hz):
        return ""
    current, voltage = fundamentals(waveform, metrics.cycle_hz)
    if current.rms < 4 * current.noise:
        return "no mains: the current is only noise, so its lead may be open"
    if not (voltage and voltage.is_clear and current.is_clear) or clipped_channels(waveform):
        return ""
    return crossed_leads(current, voltage) if current.is_steady or voltage.is_steady else ""
