"""The usual figures of a leakage current."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy import fft
from numpy.typing import NDArray

from creepage.analysis.checks import check_units
from creepage.analysis.cycles import CYCLE_SLACK, Timing
from creepage.capture_flags import has_open_lead
from creepage.waveform import CURRENT, VOLTAGE, Samples, Waveform

Phasors = NDArray[np.complex128]

ORDERS = np.arange(1, 26)
#: Cycles are averaged in groups of about this many, so that drift cannot smear a long record.
GROUP_CYCLES = 10


@dataclass(frozen=True, eq=False)
class Metrics:
    """A figure that the record does not show is NaN, or None if it needs a voltage channel."""

    rms_a: float
    peak_a: float
    #: The mean, and the RMS without it.
    offset_a: float
    ac_rms_a: float
    fundamental_hz: float
    #: The frequency whose cycles were counted: as measured, or else as stated, or else 50 Hz.
    cycle_hz: float
    #: Orders 2 to 25 over the fundamental, as a fraction.
    thd: float
    #: RMS of orders 1 to 25.
    harmonics_a: Samples
    #: RMS of the whole current's third harmonic.
    third_a: float
    #: How far the current's fundamental leads the voltage's: 90 is capacitive, 0 resistive.
    phase_deg: float | None
    resistive_peak_a: float | None
    #: RMS.
    resistive_third_a: float | None
    voltage_rms_v: float | None

    @property
    def resistive_is_estimate(self) -> bool:
        """True where the resistive current could only be guessed, and so is not given."""
        return self.phase_deg is None


def measure(waveform: Waveform, mains_hz: float | None = None) -> Metrics:
    """Figures over all the whole cycles of channel `current`, and of `voltage` if it is there."""
    check_units(waveform)
    timing = Timing.of(waveform, mains_hz)
    amperes = waveform.channel(CURRENT).values
    volts = channel.values if (channel := waveform.find(VOLTAGE)) else None
    is_sampled = timing.period / 2 > ORDERS
    harmonics = np.full(len(ORDERS), np.nan)
    thd, phase_deg, resistive_peak, resistive_third = math.nan, None, None, None
    offset, rms = _mean_and_rms(amperes, timing)
    ac_rms = math.sqrt(max(rms**2 - offset**2, 0))
    # The mean of a part of a cycle is no offset.
    if waveform.samples < (1 - CYCLE_SLACK) * timing.period:
        offset = ac_rms = math.nan
    if timing.whole_cycles and (timing.source or mains_hz):
        current = _harmonics(amperes, timing) * is_sampled
        harmonics[is_sampled] = _rms_of(current)[is_sampled]
        # The voltage may show the mains while the current, on an open lead, is only noise.
        group_samples = timing.period * timing.whole_cycles / len(current)
        flows = timing.source == CURRENT or harmonics[0] > _noise_limit(
            harmonics, rms, ac_rms, group_samples
        )
        if timing.source and flows and is_sampled[2]:
            thd = float(np.linalg.norm(harmonics[is_sampled][1:]) / harmonics[0])
        if volts is not None and timing.source == VOLTAGE:
            voltage = _harmonics(volts, timing) * is_sampled
            lead = np.angle(np.vdot(voltage[:, 0], current[:, 0]), deg=True)
            phase_deg = float(lead) if flows else math.nan
            resistive = resistive_part(current, voltage)
            resistive_peak = float(np.abs(one_cycle(resistive, 512)).max(axis=1).mean())
            resistive_third = float(_rms_of(resistive)[2]) if is_sampled[2] else math.nan
    return Metrics(
        rms_a=rms,
        peak_a=float(max(amperes.max(), -amperes.min())),
        offset_a=offset,
        ac_rms_a=ac_rms,
        fundamental_hz=timing.fundamental_hz if timing.source else math.nan,
        cycle_hz=timing.fundamental_hz,
        thd=thd,
        harmonics_a=harmonics,
        third_a=float(harmonics[2]),
        phase_deg=phase_deg,
        resistive_peak_a=resistive_peak,
        resistive_third_a=resistive_third,
        voltage_rms_v=None if volts is None else _mean_and_rms(volts, timing)[1],
    )


def trusted_metrics(
    waveform: Waveform, mains_hz: float | None, flags: Sequence[str] = ()
) -> Metrics:
    """For tables: without the figures that clipping, or an open lead among `flags`, has spoilt.

    `measure` keeps a clipped channel's figures, as the least that was there.
    """
    metrics = measure(waveform, mains_hz)
    clipped = {channel.name for channel in waveform.channels if channel.clipped}
    if clipped or has_open_lead(flags):
        metrics = replace(metrics, phase_deg=None, resistive_peak_a=None, resistive_third_a=None)
    if VOLTAGE in clipped:
        metrics = replace(metrics, voltage_rms_v=None)
    if CURRENT in clipped:
        nan = math.nan
        metrics = replace(metrics, rms_a=nan, peak_a=nan, offset_a=nan, ac_rms_a=nan, thd=nan)
        metrics = replace(metrics, third_a=nan, harmonics_a=metrics.harmonics_a * nan)
    return metrics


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


def _harmonics(values: Samples, timing: Timing) -> Phasors:
    """One row of phasors for each group of cycles."""
    count = timing.whole_cycles
    cycles, parts = timing.cycles(values, count), count // GROUP_CYCLES
    groups = np.array_split(cycles, parts) if parts > 1 else [cycles]
    return phasors(np.array([group.mean(axis=0) for group in groups]))


def _noise_limit(harmonics: Samples, rms: float, ac_rms: float, samples: float) -> float:
    """The most that noise or rounding could add to a harmonic that is measured over `samples`."""
    noise = math.sqrt(max(ac_rms**2 - np.nansum(harmonics**2), 0))
    return 4 * noise * math.sqrt(2 / samples) + 1e-4 * rms


def _rms_of(groups: Phasors) -> Samples:
    return np.sqrt(np.mean(np.abs(groups) ** 2, axis=0) / 2)


def _mean_and_rms(values: Samples, timing: Timing) -> tuple[float, float]:
    """Over the whole cycles, or over the record if it shows none."""
    span = timing.whole_cycles * timing.period if timing.source else 0
    span = span or len(values)
    count = min(int(span), len(values))
    # The last cycle may end after sample `count`. Take that part from one cycle earlier.
    rest = values[max(0, round(count - timing.period)) :][: math.ceil(span - count)]
    weight, whole = (span - count) / max(len(rest), 1), values[:count]
    total = whole.sum() + weight * rest.sum()
    squares = np.einsum("i,i", whole, whole) + weight * np.square(rest).sum()
    return float(total / span), math.sqrt(squares / span)
