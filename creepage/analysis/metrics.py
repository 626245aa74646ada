"""The usual figures of a leakage current."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from creepage.analysis.cycles import Timing
from creepage.waveform import CURRENT, VOLTAGE, Samples, Waveform

Phasors = NDArray[np.complex128]

ORDERS = np.arange(1, 26)
#: Cycles are averaged in groups of about this many, so that drift cannot smear a long record.
GROUP_CYCLES = 10
#: Below this share of the fundamental, the third harmonic cannot locate the voltage's peak.
LEAST_THIRD = 0.002


@dataclass(frozen=True, eq=False)
class Metrics:
    """In a record shorter than one cycle, whatever needs harmonics is NaN."""

    rms_a: float
    peak_a: float
    fundamental_hz: float
    #: Orders 2 to 25 over the fundamental, as a fraction.
    thd: float
    #: RMS of orders 1 to 25.
    harmonics_a: Samples
    #: How far the current's fundamental leads the voltage's: 90 is capacitive, 0 resistive.
    phase_deg: float | None
    resistive_peak_a: float
    #: RMS.
    resistive_third_a: float
    resistive_is_estimate: bool
    voltage_rms_v: float | None


def measure(waveform: Waveform, mains_hz: float | None = None) -> Metrics:
    """Figures over all the whole cycles of channel `current`, and of `voltage` if it is there."""
    timing = Timing.of(waveform, mains_hz)
    amperes = waveform.channel(CURRENT).values
    volts = channel.values if (channel := waveform.find(VOLTAGE)) else None
    current = _harmonics(amperes, timing)
    if volts is not None and timing.source == VOLTAGE:
        voltage = _harmonics(volts, timing)
        phase_deg = float(np.angle(np.vdot(voltage[:, 0], current[:, 0]), deg=True))
    else:
        voltage, phase_deg = _likely_voltage(current), None
    resistive = resistive_part(current, voltage)
    harmonics = _rms_of(current)
    return Metrics(
        rms_a=_rms(amperes, timing),
        peak_a=float(max(amperes.max(), -amperes.min())),
        fundamental_hz=timing.fundamental_hz,
        thd=float(np.linalg.norm(harmonics[1:]) / harmonics[0]) if harmonics[0] else 0.0,
        harmonics_a=harmonics,
        phase_deg=phase_deg,
        resistive_peak_a=float(np.abs(one_cycle(resistive, 512)).max(axis=1).mean()),
        resistive_third_a=float(_rms_of(resistive)[2]),
        resistive_is_estimate=phase_deg is None,
        voltage_rms_v=None if volts is None else _rms(volts, timing),
    )


def phasors(cycles: Samples) -> Phasors:
    """Peak phasors of orders 1 to 25, for each row of one cycle."""
    return 2 * fft.rfft(cycles, norm="forward")[..., ORDERS]


def one_cycle(harmonics: Phasors, points: int) -> Samples:
    """The inverse of `phasors`."""
    return fft.irfft(np.insert(harmonics, 0, 0, axis=-1), points, norm="forward") / 2


def resistive_part(current: Phasors, voltage: Phasors) -> Phasors:
    """The current less C·dv/dt, for the C that leaves its fundamental in phase with the voltage."""
    fundamental = voltage[..., :1]
    weight = np.maximum(np.abs(fundamental) ** 2, np.finfo(float).tiny)
    susceptance = (current[..., :1] * fundamental.conj()).imag / weight
    return current - 1j * ORDERS * susceptance * voltage


def _likely_voltage(current: Phasors) -> Phasors:
    """Estimate the voltage as a sine. Varistor and arc currents peak when the voltage does."""
    first, third = current[:, 0], current[:, 2]
    # The third harmonic fixes the phase to within 120°, and a current leads by 0° to 90°.
    lead = (np.angle(first, deg=True) - np.angle(third, deg=True) / 3 + 15) % 120 - 15
    lead = np.where(np.abs(third) > LEAST_THIRD * np.abs(first), np.clip(lead, 0, 90), 90)
    voltage = np.zeros_like(current)
    voltage[:, 0] = np.exp(1j * (np.angle(first) - np.radians(lead)))
    return voltage


def _harmonics(values: Samples, timing: Timing) -> Phasors:
    """One row of phasors for each group of cycles."""
    count = timing.whole_cycles
    if not count:
        return np.full((1, len(ORDERS)), np.nan, dtype=np.complex128)
    groups = np.array_split(timing.cycles(values, count), max(1, count // GROUP_CYCLES))
    return phasors(np.array([group.mean(axis=0) for group in groups]))


def _rms_of(groups: Phasors) -> Samples:
    return np.sqrt(np.mean(np.abs(groups) ** 2, axis=0) / 2)


def _rms(values: Samples, timing: Timing) -> float:
    span = timing.whole_cycles * timing.period or len(values)
    count = min(int(span), len(values))
    # The last cycle may end after sample `count`. Take that part from one cycle earlier.
    rest = values[max(0, round(count - timing.period)) :][: math.ceil(span - count)]
    beyond = (span - count) * np.square(rest).sum() / max(len(rest), 1)
    return math.sqrt((np.square(values[:count]).sum() + beyond) / span)
