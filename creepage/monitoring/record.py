"""What one record of a wetting test shows, as plain JSON values."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from creepage.analysis.cycles import Timing
from creepage.analysis.metrics import Phasors, phasors
from creepage.errors import CreepageError
from creepage.monitoring.circuit import Circuit
from creepage.waveform import CURRENT, VOLTAGE, Samples, Waveform

#: A cycle is arcing if its third harmonic has this share and sharpens the peaks. Clipping also adds
#: a third harmonic, but that one flattens them.
ARCING_THIRD = 0.08
#: The voltage is on above this share of nominal. The specimen is shorted above this share of the
#: short-circuit current.
HALF = 0.5


def measure_record(
    waveform: Waveform, circuit: Circuit, bins_ma: Sequence[float]
) -> dict[str, Any]:
    """Figures over the whole half cycles of a record of amperes and, if recorded, volts."""
    timing = Timing.of(waveform, circuit.mains_hz)
    count = int((waveform.samples - timing.first_edge) / timing.period)
    if count < 1 or not timing.whole_cycles:
        raise CreepageError("A monitoring record needs at least two mains cycles. Lengthen it.")
    channel = waveform.channel(CURRENT)
    current = channel.values * 1e3
    half = timing.period / 2
    # Half cycle `lead` is the first positive one.
    lead, start = divmod(timing.first_edge, half)
    edges = np.rint(np.arange(start, waveform.samples + 0.5, half)).astype(np.intp)
    cycle_edges = edges[int(lead) :: 2][: count + 1]

    half_peaks = _each(np.maximum, np.abs(current), edges)
    # Between two zeros of the voltage, a capacitance takes no net charge and noise cancels.
    charges_c = _each(np.add, current, edges) * waveform.interval_s / 1e3
    rms = _rms(current, cycle_edges)
    peaks = half_peaks[int(lead) :][: 2 * count].reshape(-1, 2).max(axis=1)

    shorted = rms > HALF * circuit.short_circuit_a * 1e3
    live = ~shorted
    if voltage := waveform.find(VOLTAGE):
        live &= _rms(voltage.values, cycle_edges) > HALF * circuit.voltage_v

    step_ma = abs(channel.gain) * 1e3 if channel.codes.dtype.kind in "iu" else 0.0
    noise_ma = float(np.diff(current[:4096], 2).std()) / math.sqrt(6)
    floor_ma = max(5 * noise_ma, 2 * step_ma)
    spectra = phasors(timing.cycles(current, count))
    least_third_ma = max(9 * noise_ma / math.sqrt(timing.period), step_ma / 2)
    surges = np.searchsorted(bins_ma, half_peaks[half_peaks > floor_ma], side="right")
    return {
        "duration_s": waveform.duration_s,
        "covered_s": float(edges[-1] - edges[0]) * waveform.interval_s,
        "rms_ma": _brief(rms[live]),
        "peak_ma": _brief(peaks[live]),
        "floor_ma": floor_ma,
        "surges": np.bincount(surges, minlength=len(bins_ma) + 1)[1:].tolist(),
        "positive_c": float(charges_c[int(lead) :: 2].sum()),
        "negative_c": float(-charges_c[1 - int(lead) :: 2].sum()),
        "capacitive_removed": voltage is not None,
        "harmonics": _ratios(spectra[live], least_third_ma),
        "arcing_cycles": int(np.sum(live & _arcing(spectra, least_third_ma))),
        "shorted": bool(shorted.any()),
        "ends_live": bool(live[-1]),
        "clipped": channel.clipped,
    }


def _each(operation: np.ufunc, values: Samples, edges: NDArray[np.intp]) -> Samples:
    return operation.reduceat(values[: edges[-1]], edges[:-1])


def _rms(values: Samples, edges: NDArray[np.intp]) -> Samples:
    return np.sqrt(_each(np.add, np.square(values), edges) / np.diff(edges))


def _arcing(spectra: Phasors, least_third_ma: float) -> NDArray[np.bool_]:
    first, third = spectra[:, 0], spectra[:, 2]
    sharpening = (third * np.exp(-3j * np.angle(first))).real
    return (sharpening > ARCING_THIRD * np.abs(first)) & (sharpening > least_third_ma)


def _ratios(spectra: Phasors, least_ma: float) -> dict[str, float] | None:
    """None where the current is lost in the noise."""
    if not len(spectra):
        return None
    sizes = np.sqrt(np.mean(np.abs(spectra) ** 2, axis=0))
    first, third, fifth, seventh = sizes[:7:2]
    if first <= least_ma or not third:
        return None
    ratios = np.array([np.linalg.norm(sizes[1:]), third, fifth, fifth + seventh])
    ratios /= [first, first, first, third]
    names = ("thd", "third", "fifth", "fifth_and_seventh_over_third")
    return dict(zip(names, _brief(ratios), strict=True))


def _brief(values: Samples) -> list[float]:
    """Round to four digits. That keeps the journal small, and is finer than a scope resolves."""
    return [float(f"{value:.4g}") for value in values.tolist()]
