"""The mains frequency of a record, its whole cycles, and the fixed analysis record."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy import fft
from numpy.typing import ArrayLike, NDArray

from creepage.analysis.checks import check_rate, check_waveform, checked_samples
from creepage.analysis.resampling import fast_length, resample
from creepage.errors import CreepageError
from creepage.waveform import CURRENT, VOLTAGE, Samples, Waveform

RECORD_SAMPLES = 10_000
RECORD_S = 0.2
POINTS_PER_CYCLE = 64
USUAL_MAINS_HZ = 50.0
#: A last cycle that lacks less than this share still counts as whole.
CYCLE_SLACK = 0.05
#: The frequency is sought in block means at about this rate.
SEARCH_RATE_HZ = 5_000
#: Supplies range from 16.7 Hz on railways to 400 Hz in aircraft. Below this band is only drift.
SUPPLY_BAND_HZ = (10, 1_000)
#: No fundamental is weaker than this share of the strongest line in that band.
LEAST_FUNDAMENTAL = 0.2
#: With no supply stated, the same share of a higher line that is not one of its odd harmonics.
LEAST_UNSTATED = 0.8


@dataclass(frozen=True)
class Timing:
    """Where the cycles of a waveform lie, in samples."""

    fundamental_hz: float
    period: float
    #: The first rising zero crossing of the fundamental.
    first_edge: float
    whole_cycles: int
    #: The channel that set the frequency and phase; None if neither shows the mains.
    source: str | None

    @classmethod
    def of(cls, waveform: Waveform, mains_hz: float | None = None) -> Self:
        """From the voltage where that shows the mains, and otherwise from the current."""
        for source in (VOLTAGE, CURRENT) if waveform.find(VOLTAGE) else (CURRENT,):
            blocks = _Blocks(waveform.channel(source).values, waveform.rate)
            if measured := blocks.mains_hz(mains_hz):
                break
        hz = measured or mains_hz or USUAL_MAINS_HZ
        period = waveform.rate / hz
        whole = int(waveform.samples / period + CYCLE_SLACK) if period >= 4 else 0
        return cls(hz, period, blocks.first_edge(hz), whole, source if measured else None)

    def cycles(self, values: Samples, count: int) -> Samples:
        """`count` cycles from the first edge, as rows of `POINTS_PER_CYCLE`."""
        return self.resampled(values, count, count * POINTS_PER_CYCLE).reshape(count, -1)

    def resampled(self, values: Samples, count: int, samples: int) -> Samples:
        """`count` cycles from the first edge on `samples` points; a short record wraps round."""
        step = count * self.period / samples
        positions = self.first_edge + step * np.arange(samples)
        span = self.whole_cycles * self.period
        positions[positions >= span] %= span
        return resample(values, positions, step, self.period)


@dataclass(frozen=True, eq=False)
class AnalysisRecord:
    """10 cycles at 50 Hz or 12 at 60 Hz, from a rising zero crossing, on 10,000 samples."""

    current: Samples
    voltage: Samples | None
    rate: float
    fundamental_hz: float
    warnings: tuple[str, ...] = ()
    #: The channel that set the frequency and phase; None if neither shows the mains.
    source: str | None = None

    @property
    def is_in_phase(self) -> bool:
        """Whether it starts with the voltage. Only such records can be compared in phase."""
        return self.source == VOLTAGE

    @property
    def cycles(self) -> int:
        return round(self.fundamental_hz * len(self.current) / self.rate)


def analysis_record(waveform: Waveform, mains_hz: float | None = None) -> AnalysisRecord:
    """The start of a waveform, resampled so that sample rate and trigger phase do not matter."""
    check_waveform(waveform)
    timing = Timing.of(head(waveform, 2.0), mains_hz)
    require_cycle(waveform, timing)
    count = round(nominal_hz(timing.fundamental_hz) * RECORD_S)
    needed = head(waveform, (count + 2) / timing.fundamental_hz)
    resampled = {
        name: timing.resampled(channel.values, count, RECORD_SAMPLES)
        for name in (CURRENT, VOLTAGE)
        if (channel := needed.find(name))
    }
    warnings = []
    if timing.source is None:
        warnings.append(
            f"The mains frequency could not be measured; {timing.fundamental_hz:g} Hz is assumed."
        )
    elif timing.source == CURRENT and VOLTAGE in resampled:
        warnings.append("The voltage channel shows no mains, so the current sets the phase.")
    if timing.whole_cycles < count:
        warnings.append(
            f"The record holds {timing.whole_cycles} of the {count} whole cycles needed, so cycles"
            " were repeated."
        )
    rate = RECORD_SAMPLES * timing.fundamental_hz / count
    return AnalysisRecord(
        resampled[CURRENT],
        resampled.get(VOLTAGE),
        rate,
        timing.fundamental_hz,
        tuple(warnings),
        timing.source,
    )


def head(waveform: Waveform, duration_s: float) -> Waveform:
    count = max(2, math.ceil(duration_s * waveform.rate))
    return replace(
        waveform, channels=tuple(replace(c, codes=c.codes[:count]) for c in waveform.channels)
    )


def require_cycle(waveform: Waveform, timing: Timing) -> None:
    if not timing.whole_cycles:
        raise CreepageError(
            f"The record ({waveform.duration_s * 1e3:.3g} ms at {waveform.rate:.4g} samples a"
            " second) does not show one whole mains cycle. Record at least 0.2 s at 50 kS/s."
        )


def nominal_hz(measured_hz: float) -> float:
    """50 or 60 for a mains supply; any other frequency as it is."""
    if 40 <= measured_hz <= 75:
        return 50.0 if measured_hz < 55 else 60.0
    return measured_hz


def fundamental_hz(values: ArrayLike, rate: float, mains_hz: float | None = None) -> float:
    """The measured mains frequency; `mains_hz`, or else 50, where the record does not show it."""
    return _Blocks(values, rate).mains_hz(mains_hz) or mains_hz or USUAL_MAINS_HZ


def cycle_edges(values: ArrayLike, rate: float, fundamental_hz: float) -> NDArray[np.intp]:
    """The samples at which the fundamental rises through zero. Each starts a cycle."""
    return np.rint(_edges(checked_samples(values), rate, fundamental_hz)).astype(np.intp)


def cycle_rms(values: ArrayLike, rate: float, fundamental_hz: float) -> Samples:
    """The RMS between each pair of `cycle_edges`."""
    samples = checked_samples(values)
    energy = _running_sum(
        np.square(samples, dtype=np.float64), _edges(samples, rate, fundamental_hz)
    )
    return np.sqrt(np.maximum(np.diff(energy), 0) * fundamental_hz / rate)


def _edges(samples: Samples, rate: float, hz: float) -> Samples:
    return np.arange(_Blocks(samples, rate).first_edge(hz), len(samples) + 0.5, rate / hz)


def _running_sum(values: NDArray, positions: Samples) -> NDArray:
    """The sum of the values up to each fractional position."""
    index = np.minimum(positions.astype(np.intp), len(values) - 1)
    return np.cumsum(values)[index] + (positions - index - 1) * values[index]


def _is_of_other_supply(spectrum: Samples, peak: int, step_hz: float) -> bool:
    """Whether a line is only the skirt of a stronger one, or a harmonic of a lower one."""
    first, last = (round(hz / step_hz) for hz in SUPPLY_BAND_HZ)
    if spectrum[peak] < LEAST_FUNDAMENTAL * spectrum[min(first, peak) : max(last, peak) + 1].max():
        return True
    # A drift is strong at low frequencies too, but it grows on towards 0 Hz.
    lower = [round(peak / order) for order in (2, 3)]
    return any(spectrum[at] > max(spectrum[peak], 2 * spectrum[at // 3]) for at in lower)


def _is_hum(spectrum: Samples, peak: int, step_hz: float) -> bool:
    """Whether a faster supply is stronger. Only an odd harmonic can outgrow its fundamental."""
    strongest = peak + int(
        spectrum[peak : max(round(SUPPLY_BAND_HZ[1] / step_hz), peak) + 1].argmax()
    )
    is_odd_harmonic = abs(strongest / peak % 2 - 1) < 0.25
    return not is_odd_harmonic and spectrum[peak] < LEAST_UNSTATED * spectrum[strongest]


class _Blocks:
    """A record reduced to block means, with no offset. That is enough to find the timing."""

    def __init__(self, values: ArrayLike, rate: float) -> None:
        samples = checked_samples(values)
        check_rate(rate)
        self.size = max(1, min(int(rate / SEARCH_RATE_HZ), len(samples) // 2))
        self.rate = rate / self.size
        whole = samples[: len(samples) // self.size * self.size].reshape(-1, self.size)
        means = whole @ np.full(self.size, 1 / self.size)
        self.values = means - means[0]
        self.values -= self.values.mean()

    def mains_hz(self, nominal: float | None) -> float | None:
        # The band holds both 50 and 60 Hz, so a bench file that names the wrong one does no harm.
        low, high = (0.8 * nominal, 1.25 * nominal) if nominal else (40, 75)
        hz = self._strongest_hz(low, high, is_stated=bool(nominal))
        for _ in range(30):
            if hz is None or not low / 2 < hz < 2 * high or self._cycles(hz) < 1.05:
                return None
            error = self._error_hz(hz)
            hz += error
            if abs(error) < 1e-5:
                break
        return hz if hz and low <= hz <= high else None

    def first_edge(self, hz: float) -> float:
        """In samples of the record, from the phase of its first 0.2 s."""
        period = self.rate / hz
        cycles = max(1, min(int(self._cycles(hz)), round(hz * RECORD_S)))
        turned = self._turned(hz, math.ceil(cycles * period))
        phasor = _running_sum(turned, np.array([min(cycles * period, len(turned))]))[0]
        edge = (-np.angle(phasor) / (2 * np.pi) - 0.25) * period
        return float((edge * self.size + (self.size - 1) / 2) % (period * self.size))

    def _cycles(self, hz: float) -> float:
        return len(self.values) * hz / self.rate

    def _turned(self, hz: float, count: int | None = None) -> NDArray[np.complex128]:
        values = self.values[:count]
        return values * np.exp(-2j * np.pi * hz / self.rate * np.arange(len(values)))

    def _strongest_hz(self, low: float, high: float, is_stated: bool) -> float | None:
        """The highest line in the band, if it stands clear of the noise."""
        count = len(self.values)
        if self.rate < 2 * high or self._cycles(high) < 1:
            return None
        length = fast_length(max(2 * count, round(self.rate)))
        taper = np.sin(np.pi * (np.arange(count) + 0.5) / count)
        spectrum = np.abs(fft.rfft(self.values * taper, length))
        first, last = math.ceil(low * length / self.rate), int(high * length / self.rate)
        peak = first + int(spectrum[first : last + 1].argmax())
        middle = len(spectrum) // 2
        if spectrum[peak] <= 5 * np.partition(spectrum, middle)[middle]:
            return None
        step_hz = self.rate / length
        if _is_of_other_supply(spectrum, peak, step_hz):
            return None
        return peak * step_hz if is_stated or not _is_hum(spectrum, peak, step_hz) else None

    def _error_hz(self, hz: float) -> float:
        """How fast the phase turns from one-cycle window to one-cycle window.

        Such a window rejects every harmonic and the offset once `hz` is right, so the estimate
        is unbiased however short or distorted the record is.
        """
        period = self.rate / hz
        starts = np.linspace(0, len(self.values) - period, 4 * int(self._cycles(hz)))
        ends, beginnings = _running_sum(self._turned(hz), np.stack([starts + period, starts]))
        phasors = ends - beginnings
        lag = min(2 * len(starts) // 3, 120)
        # Where the signal fills only a part of the record, a long lag would pair it with noise.
        least = np.vdot(phasors, phasors).real / len(phasors) / 4
        while abs(pairs := np.vdot(phasors[:-lag], phasors[lag:])) < least * (len(starts) - lag):
            if lag < 8:
                break
            lag //= 2
        turn = np.angle(pairs)
        return float(turn / (2 * np.pi) * self.rate / starts[lag])
