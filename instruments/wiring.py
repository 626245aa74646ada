"""What one record says about the wiring of the bench.

These checks cannot see a scale error that leaves the figures possible, such as most wrong probe
factors.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from creepage.analysis.faults import MAINS_TOLERANCE
from creepage.analysis.leads import can_check, crossed_leads, fundamentals
from creepage.analysis.metrics import Metrics
from creepage.waveform import Waveform

if TYPE_CHECKING:
    from instruments.bench import Bench

#: At the scope's input, less than this may be hum that a lead has picked up.
HUM_V = 0.01
#: From `LEAST_TEST_V` up, even a clean, dry specimen draws the current of this capacitance.
LEAST_F, LEAST_TEST_V = 3e-12, 1e3
MOST_F, MOST_TEST_V = 10e-9, 1.2e6
NO_CURRENT = (
    "Voltage without current: even a clean, dry specimen would draw more. Check the lead from the"
    " shunt, the current channel's number, and that the specimen is earthed only through the shunt."
)
NO_VOLTAGE = (
    "Current without voltage: the voltage channel shows no test voltage. Check the lead from the"
    " divider, the voltage channel's number, and that the two channels are not swapped."
)


@dataclass(frozen=True)
class WiringCheck:
    #: Each names the fault, then a colon, the evidence and the fix. Steady faults keep their text.
    doubts: tuple[str, ...]
    #: Whether the channel shows the mains, clear of noise and hum.
    has_current: bool
    has_voltage: bool
    #: What the specimen appears to have, where its current is largely capacitive.
    capacitance_f: float | None = None


def check_wiring(waveform: Waveform, metrics: Metrics, bench: Bench) -> WiringCheck:
    """Of a calibrated record. One with no signal raises no doubt."""
    hz = metrics.cycle_hz
    if not can_check(waveform, hz):
        return WiringCheck((), has_current=False, has_voltage=False)
    current, voltage = fundamentals(waveform, hz)
    hum_a = HUM_V * bench.inputs.current_probe / bench.shunt_ohm
    hum_v = HUM_V * bench.inputs.voltage_probe * bench.divider_ratio
    has_voltage = voltage is not None and voltage.is_clear and voltage.rms > hum_v
    # Beside a test voltage, a current as small as hum is taken to be the specimen's.
    has_current = current.is_clear and (has_voltage or current.rms > hum_a)
    if any(channel.clipped for channel in waveform.channels):
        return WiringCheck((), has_current, has_voltage)  # A flashover breaks every rule.

    steady = [
        each
        for each, seen in ((current, has_current), (voltage, has_voltage))
        if each and seen and each.is_steady
    ]
    doubts, capacitance_f = [], None
    if voltage and has_voltage and steady:
        per_farad = math.tau * hz * voltage.rms
        if voltage.rms >= LEAST_TEST_V and current.most < LEAST_F * per_farad:
            if has_current and current.rms > hum_a:
                doubts.append(_scale_doubt("the current is too small for this voltage"))
            else:
                doubts.append(NO_CURRENT)
        elif has_current:
            lead = np.angle(current.phasor / voltage.phasor)
            doubts.append(crossed_leads(current, voltage))
            if math.radians(30) < lead < math.radians(105) and not any(doubts):
                capacitance_f = current.rms * math.sin(lead) / per_farad
        if not (any(doubts) or voltage.is_coarse):
            doubts.append(_wrong_scale(metrics.rms_a, voltage.rms, capacitance_f, bench))
    elif voltage and has_current and voltage.most < hum_v:
        # A few volts of test voltage are real only if they could drive this current.
        too_low = voltage.most < 2 * current.rms * bench.shunt_ohm or current.rms > 300 * hum_a
        if too_low or voltage.rms < 5 * voltage.noise:
            doubts.append(NO_VOLTAGE)
    elif steady and not voltage:
        doubts.append(_wrong_scale(metrics.rms_a, None, None, bench))
    timed_by = current if metrics.phase_deg is None else voltage
    if timed_by in steady and abs(hz / bench.mains_hz - 1) > MAINS_TOLERANCE:
        doubts.append(
            f"Wrong mains frequency: the signal is at {hz:.0f} Hz, but the bench says"
            f" {bench.mains_hz:g} Hz. Correct the bench's mains frequency, or the source's."
        )
    return WiringCheck(tuple(filter(None, doubts)), has_current, has_voltage, capacitance_f)


def _wrong_scale(amperes: float, volts: float | None, farads: float | None, bench: Bench) -> str:
    ceiling_v = 1.25e3 * bench.source.max_kv if bench.source else MOST_TEST_V
    if volts and volts > ceiling_v:
        evidence = "the voltage is more than the source can give"
    elif bench.shunt_rated_ma and amperes * 1e3 > bench.shunt_rated_ma:
        evidence = "the current is more than the shunt's rating"
    elif volts and amperes * bench.series_ohm > 10 * volts:
        evidence = "the series resistor would take ten times the voltage that is shown"
    elif farads and farads > MOST_F:
        evidence = f"the specimen would have more than {MOST_F * 1e9:g} nF"
    else:
        return ""
    return _scale_doubt(evidence)


def _scale_doubt(evidence: str) -> str:
    return (
        f"Wrong probe or ratio: {evidence}. Compare the bench's probe factors, divider ratio,"
        " shunt and series resistor with the real ones."
    )
