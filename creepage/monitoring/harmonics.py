"""The harmonics of each cycle, and whether they show an arc."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from creepage.waveform import Samples

ORDERS = 25
#: A cycle arcs when a third harmonic of this share sharpens its peaks. Clipping flattens them.
ARCING_THIRD = 0.08
#: No supply has a larger third harmonic. Its channel may be clipped, so the current must confirm.
MOST_SUPPLY_THIRD = 0.05
#: With more distortion than this, a cycle is noise or ripple, and does not follow the mains.
MOST_THD = 2.0
#: Periods that differ by less than this share use the same fit.
_SAME_PERIOD = 2e-4

CyclePhasors = NDArray[np.complex64]


@dataclass(frozen=True)
class HarmonicRatios:
    #: Orders 2 to 25 over the fundamental.
    thd: float
    third: float
    fifth: float
    fifth_and_seventh_over_third: float

    @classmethod
    def of(cls, sizes: Samples, least: float) -> Self | None:
        """From the size of each order. None where the fundamental is not above `least`."""
        first, third, fifth, seventh = sizes[:7:2].tolist()
        if first <= least or not third:
            return None
        thd = float(np.linalg.norm(sizes[1:])) / first
        return cls(thd, third / first, fifth / first, (fifth + seventh) / third)


def cycle_phasors(cycles: NDArray[np.float32], period: float) -> CyclePhasors:
    """Peak phasors of orders 1 to 25, for rows that each hold a cycle to the nearest sample."""
    length = cycles.shape[-1]
    fit = _fit(length, round(math.log(period) / _SAME_PERIOD))
    phasors = (cycles.reshape(-1, length) @ fit).view(np.complex64)
    return phasors.reshape(*cycles.shape[:-1], ORDERS)


def mean_admittance(current: CyclePhasors, voltage: CyclePhasors) -> tuple[NDArray[Any], float]:
    """Of each channel over all the cycles, and the size of the voltage's fundamental."""
    weights = np.abs(voltage[0, :, 0]).astype(np.float64) ** 2
    total = max(weights.sum(), 1e-30)
    return _admittance(current, voltage) @ weights / total, math.sqrt(total / max(len(weights), 1))


def _admittance(current: CyclePhasors, voltage: CyclePhasors) -> NDArray[Any]:
    """Conductance + j × susceptance of each cycle, at the fundamental."""
    first = voltage[..., 0].astype(np.complex128)
    return current[..., 0] * first.conj() / np.maximum(np.abs(first) ** 2, 1e-30)


def arcing_cycles(
    current: CyclePhasors, voltage: CyclePhasors | None, least_third: Samples
) -> NDArray[np.bool_]:
    """`least_third` is the smallest third harmonic that the noise of each channel lets through."""
    first, third = current[..., 0], current[..., 2]
    size, turn = np.abs(first), np.exp(-3j * np.angle(first))
    least = np.maximum(ARCING_THIRD * size, least_third[:, None])
    arcing = (third * turn).real > least
    if voltage is not None:
        # A resistance passes the supply's own third harmonic on, and a capacitance triples it.
        linear = _admittance(current, voltage)
        own = third - voltage[..., 2] * (linear.real + 3j * linear.imag)
        is_plausible = np.abs(voltage[..., 2]) <= MOST_SUPPLY_THIRD * np.abs(voltage[..., 0])
        arcing = (arcing | is_plausible) & ((own * turn).real > least)
    return arcing & (np.vecdot(current, current).real <= (1 + MOST_THD**2) * size**2)


@lru_cache(maxsize=64)
def _fit(length: int, period_step: int) -> NDArray[np.float32]:
    """Least squares, since a cycle is no whole number of samples. Orders too fast stay zero."""
    period = math.exp(period_step * _SAME_PERIOD)
    orders = np.arange(1, min(ORDERS, int(0.45 * period)) + 1)
    waves = np.exp(-1j * math.tau / period * np.outer(np.arange(length), orders))
    model = np.column_stack([waves.view(np.float64), np.ones(length)])
    fit = np.zeros((length, 2 * ORDERS), np.float32)
    fit[:, : 2 * len(orders)] = np.linalg.solve(model.T @ model, model.T)[:-1].T
    return fit
