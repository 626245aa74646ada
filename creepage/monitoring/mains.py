"""Where the half cycles of the mains lie, in a voltage or a current whose frequency drifts."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from creepage.analysis.cycles import fundamental_hz
from creepage.waveform import Samples

#: The phase is followed in block means at about this rate.
FOLLOW_RATE_HZ = 2_000
#: The frequency is sought between these multiples of the nominal one, which holds 50 and 60 Hz.
LOWEST, HIGHEST = 0.7, 1.4
#: A cycle shows the mains when its fundamental is this many times what noise would give.
CLEAR_OF_NOISE = 4.0
SETTLED_HZ = 0.02
#: In fewer cycles than this, the phase of one cycle cannot be compared with enough others.
FEW_CYCLES = 6
_MEDIAN_OF_SIZE = 0.6745


@dataclass(frozen=True, eq=False)
class MainsPhase:
    """The phase at some sample positions, in half cycles. It is even at a rising zero."""

    hz: float
    positions: Samples
    half_cycles: Samples
    #: False where the samples show no mains, and the phase only runs on.
    is_seen: bool

    def zeros(self) -> tuple[Samples, NDArray[np.bool_]]:
        """The position of each zero of the fundamental, and whether it rises there."""
        numbers = np.arange(math.ceil(self.half_cycles[0]), self.half_cycles[-1])
        return np.interp(numbers, self.half_cycles, self.positions), numbers % 2 == 0


def follow_mains(
    values: NDArray[Any],
    rate: float,
    nominal_hz: float,
    last_hz: float,
    last_rise: float,
    *,
    is_voltage: bool,
) -> MainsPhase:
    """The phase from two cycles before the values to two after them.

    Where they show no mains, it runs on from the last frequency and the last rising zero.
    """
    size = max(1, min(int(rate / FOLLOW_RATE_HZ), len(values)))
    blocks = values[: len(values) // size * size].reshape(-1, size)
    means = (blocks @ np.full(size, 1 / size, values.dtype)).astype(np.float64)
    hz = last_hz
    if 1 < len(values) * hz / rate < FEW_CYCLES:
        hz = fundamental_hz(means, rate / size, last_hz)
    centres, phasors = np.empty(0), np.empty(0, np.complex128)
    if len(values) * hz / rate > 1 + size * hz / rate:
        hz, centres, phasors = _lock(means, rate / size, nominal_hz, hz, is_voltage)
    half = rate / hz / 2
    if len(phasors):
        # The phasor of a sine lies a quarter of a cycle behind its phase.
        offsets = np.unwrap(np.angle(phasors)) / np.pi + 0.5
        centres = centres * size + (size - 1) / 2
        offsets -= (size - 1) / 2 / half
    else:
        centres, offsets = np.zeros(1), np.array([-last_rise / half])
    positions = np.concatenate([[-4 * half], centres, [len(values) + 4 * half]])
    offsets = np.concatenate([offsets[:1], offsets, offsets[-1:]])
    return MainsPhase(hz, positions, positions / half + offsets, len(phasors) > 0)


def noise_of(values: NDArray[Any], period: float, points: int = 1_024) -> Samples:
    """The standard deviation of each row's noise. A median keeps surges from raising it."""
    count = values.shape[-1] - 3
    if count < 1:
        return np.zeros(values.shape[:-1])
    a, b, c, d = (values[..., at : at + count : max(1, count // points)] for at in range(4))
    # These weights cancel both an offset and a sine of this period.
    weight = 1 + 2 * math.cos(math.tau / period)
    rest = np.abs(a - d + weight * (c - b))
    return _middle(rest) / (_MEDIAN_OF_SIZE * math.sqrt(2 + 2 * weight**2))


def _lock(
    means: Samples, rate: float, nominal_hz: float, hz: float, is_voltage: bool
) -> tuple[float, Samples, NDArray[np.complex128]]:
    """The frequency, and the centre and phasor of each one-cycle window that shows the mains."""
    means = means - _middle(means)
    noise = max(float(noise_of(means, rate / hz)), 1e-5 * np.abs(means).max())
    least = CLEAR_OF_NOISE * noise * math.sqrt(rate / hz)
    if not is_voltage:
        hz = (
            _strongest_hz(
                means / (np.abs(means) + CLEAR_OF_NOISE * noise + 1e-30), rate, nominal_hz
            )
            or hz
        )
    for _ in range(8):
        centres, phasors = _cycle_phasors(means, rate / hz)
        sizes = np.abs(phasors)
        clear = sizes > least
        if is_voltage and len(phasors):
            # A window in which the voltage comes or goes has a wrong phase.
            around = np.pad(sizes, 2, "edge")
            clear &= np.minimum(around[:-4], around[4:]) > 0.1 * sizes.max()
        # The phase seems to turn where a surge starts or ends, so only steady cycles count here.
        three = np.array([sizes[:-2], sizes[1:-1], sizes[2:]])
        steady = clear[:-2] & clear[2:] & (three.min(axis=0) > 0.7 * three.max(axis=0))
        if np.count_nonzero(steady) < max(4, len(steady) / 4):
            break
        turn = float(_middle(np.angle(phasors[2:] * phasors[:-2].conj())[steady]))
        better_hz = min(max(hz * (1 + turn / math.tau), LOWEST * nominal_hz), HIGHEST * nominal_hz)
        phasors *= np.exp(-1j * math.tau * (better_hz - hz) / rate * centres)
        hz, is_settled = better_hz, abs(better_hz - hz) < SETTLED_HZ
        if is_settled:
            break
    if len(phasors) > 2:
        phasors = np.convolve(phasors, [1, 2, 1], "same")
    return hz, centres[clear], phasors[clear]


def _strongest_hz(levelled: Samples, rate: float, nominal_hz: float) -> float | None:
    """The line that stands out in a current whose half cycles were all made the same size."""
    length = 2 ** math.ceil(math.log2(8 * rate))
    first, stop = (round(share * nominal_hz * length / rate) for share in (LOWEST, HIGHEST))
    band = np.abs(np.fft.rfft(levelled, length)[first:stop])
    is_clear = len(levelled) * nominal_hz / rate > FEW_CYCLES and band.max() > 2.2 * _middle(band)
    return (first + int(band.argmax())) * rate / length if is_clear else None


def _cycle_phasors(means: Samples, period: float) -> tuple[Samples, NDArray[np.complex128]]:
    """A window of one cycle rejects harmonics and an offset. One starts each half cycle."""
    index = np.arange(len(means) + 1)
    sums = np.zeros(len(index), np.complex128)
    np.cumsum(means * np.exp(-1j * math.tau / period * index[:-1]), out=sums[1:])
    bounds = np.arange(0, len(means), period / 2)
    at_bounds = np.interp(bounds, index, sums)
    return bounds[1:-1] - 0.5, at_bounds[2:] - at_bounds[:-2]


def _middle(values: NDArray[Any]) -> NDArray[Any]:
    """The median along the last axis, several times faster than NumPy's for short rows."""
    return np.sort(values)[..., values.shape[-1] // 2]
