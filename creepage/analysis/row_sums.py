"""Three ways to sum a block of the Stockwell transform's rows at every sample.

The direct way is one inverse FFT for each row. But a low row changes slowly in time, and a high row
differs little from its neighbours. So a few sums and a matrix product can give the whole block.
"""

import math
from abc import ABC, abstractmethod
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from creepage.analysis.fourier import (
    Array,
    FourierSeries,
    chebyshev_nodes,
    is_fast,
    lagrange_weights,
    tall_product,
    turns,
)
from creepage.analysis.gaussian_window import Window

#: By bytes in a complex number: the weight at which a window is cut, the error allowed in an
#: interpolated weight, and the spline's taps.
LEAST_WEIGHT = {16: 1e-9, 8: 1e-7}
WEIGHT_ERROR = {16: 1e-8, 8: 3e-8}
TAPS = {16: 7, 8: 6}
#: With those taps, this keeps the error under 2e-8 in double and 3e-7 in single precision.
OVERSAMPLING = 1.9
COARSE_STEPS = (80, 64, 40, 32, 20, 16, 12, 10, 8, 6, 5, 4, 3)
MOST_NODES = 32
#: A larger block does not fit the processor's cache together with its phases.
MOST_CACHED_VALUES = 300_000
#: A block that costs less than this many values by FFT gains nothing from interpolation.
LEAST_INTERPOLATED_VALUES = 30_000


class RowSums(ABC):
    def __init__(self, count: int, rows: range, window: Window, dtype: np.dtype) -> None:
        self.rows, self._count, self._window, self._dtype = rows, count, window, dtype
        self._real = np.finfo(dtype).dtype
        self.weight_count = len(rows) * count

    @abstractmethod
    def weights(self) -> Array:
        """The window, in the form that `fill` needs."""

    @abstractmethod
    def fill(self, out: Array, shifted: Array, weights: Array) -> None:
        """Both arrays are records × rows × count. In `shifted`, each row starts at its own bin."""


class DirectSums(RowSums):
    def weights(self) -> Array:
        offsets = _centred(np.arange(self._count, dtype=self._real), self._count)
        return self._window.weights(np.array(self.rows), offsets)

    def fill(self, out: Array, shifted: Array, weights: Array) -> None:
        np.multiply(shifted, weights, out=out)
        sums = fft.ifft(out, norm="forward", overwrite_x=True)
        if not np.may_share_memory(sums, out):
            out[:] = sums


class SumsBetweenRows(RowSums):
    """Sums a few rows at Chebyshev nodes, and interpolates across frequency.

    That works while all rows take their phase from the first. Each gets its own phase afterwards.
    """

    def __init__(
        self, count: int, rows: range, window: Window, dtype: np.dtype, nodes: int
    ) -> None:
        super().__init__(count, rows, window, dtype)
        self._nodes = chebyshev_nodes(rows[0], rows[-1], nodes)
        self._mix = lagrange_weights(self._nodes, np.array(rows))
        self.weight_count = nodes * count

    def is_accurate(self) -> bool:
        """Tried on the rows at the ends, where the error is greatest, and on one between."""
        tried = [0, len(self.rows) // 2, -1]
        rows = np.array(self.rows)[tried]
        reach = min(self._window.reach(rows, LEAST_WEIGHT[16]).min(), self._count)
        bins = np.arange(0, self._count, math.ceil(reach / 100))
        exact = self._weights_at(rows, bins)
        error = np.abs(self._mix[tried] @ self._weights_at(self._nodes, bins) - exact).max()
        return bool(error < WEIGHT_ERROR[self._dtype.itemsize])

    def weights(self) -> Array:
        weights = self._weights_at(self._nodes, np.arange(self._count))
        # An FFT of a slow length rounds more, so these few sums are then made in double precision.
        return weights.astype(self._real) if is_fast(self._count) else weights

    def _weights_at(self, rows: Array, bins: Array) -> Array:
        offsets = bins - (rows - self.rows.start)[:, None].astype(float)
        return self._window.weights(rows, _centred(offsets, self._count))

    def fill(self, out: Array, shifted: Array, weights: Array) -> None:
        sums = fft.ifft(shifted[:, :1] * weights, norm="forward", overwrite_x=True)
        # Real and imaginary parts lie side by side, and a real product treats both alike.
        tall, flat = (
            sums.astype(self._dtype, copy=False).view(self._real).mT,
            out.view(self._real).mT,
        )
        tall_product(tall, self._mix.astype(self._real, copy=False).T, flat)
        out *= _phases(self._count, len(self.rows), self._dtype)


class SumsBetweenTimes(RowSums):
    """Sums each row at every `step`-th sample, and interpolates the samples between."""

    def __init__(self, count: int, rows: range, window: Window, dtype: np.dtype, step: int) -> None:
        super().__init__(count, rows, window, dtype)
        self._grid = _coarse_grid(count, step, dtype)
        self.weight_count = len(rows) * len(self._grid.bins)

    def weights(self) -> Array:
        offsets = np.arange(self._grid.bins.start, self._grid.bins.stop, dtype=self._real)
        return self._window.weights(np.array(self.rows), offsets)

    def fill(self, out: Array, shifted: Array, weights: Array) -> None:
        grid, kernel = self._grid, self._grid.kernel
        under = np.concatenate((shifted[..., grid.bins.start :], shifted[..., : grid.bins.stop]), 2)
        under *= weights
        # Working inside the result saves the page faults of fresh memory.
        coarse = grid.series(under, room=out)
        inputs, width = kernel.shape
        runs = sliding_window_view(coarse, inputs // 2, axis=2)[:, :, :: grid.steps_in_block]
        # Copied as one opaque item each, which is far quicker than number by number.
        blocks = runs.view(f"V{inputs * kernel.itemsize}").copy().view(kernel.dtype)
        flat = out.view(kernel.dtype)
        whole, rest = divmod(flat.shape[2], width)
        target = flat[..., : whole * width].reshape(*out.shape[:2], whole, width)
        tall_product(blocks[:, :, :whole], kernel, target)
        if rest:
            flat[..., -rest:] = blocks[:, :, whole] @ kernel[:, :rest]


class _CoarseGrid:
    def __init__(self, count: int, step: int, dtype: np.dtype) -> None:
        reach, taps = int(count / (2 * OVERSAMPLING * step)), TAPS[dtype.itemsize]
        self.bins = range(-reach, reach + 1)
        self.steps_in_block = steps = math.ceil(16 / step)
        lags = np.arange(steps * step) / step - np.arange(steps + taps - 1)[:, None]
        # One copy of the spline for the real parts, and one for the imaginary parts.
        kernel = np.kron(_b_spline(lags + taps - 1, taps), np.eye(2))
        self.kernel = kernel.astype(np.finfo(dtype).dtype)
        points = math.ceil(count / (steps * step)) * steps + taps - 1
        # The spline damps high frequencies, so they are raised by as much beforehand.
        gains = np.sinc(np.array(self.bins) * step / count) ** -taps
        self.series = FourierSeries(
            count, self.bins, (1 - taps / 2) * step, step, points, dtype, gains
        )


_coarse_grid = lru_cache(maxsize=32)(_CoarseGrid)


def quickest_sums(count: int, rows: range, window: Window, dtype: np.dtype) -> list[RowSums]:
    """The block as a whole, or in parts. Costs are measured ones, relative to a fast FFT."""
    block = count, rows, window, dtype
    fft_cost = _fft_cost(count)
    if len(rows) * count * fft_cost < LEAST_INTERPOLATED_VALUES:
        return [DirectSums(*block)]
    reach = window.reach(np.array(rows), LEAST_WEIGHT[dtype.itemsize])
    step_costs = {
        # A step that divides the record needs one short FFT, and any other needs two longer ones.
        step: 0.5 + (1.7 if count % step == 0 and is_fast(count // step) else 4.3) / step
        for step in COARSE_STEPS
        if 2 * max(reach.max(), 1) * OVERSAMPLING * step <= count
    }
    cost = min([fft_cost, *step_costs.values()])
    nodes = _nodes_needed(len(rows) / reach.mean(), WEIGHT_ERROR[dtype.itemsize])
    phase_cost = 0.3 if len(rows) * count < MOST_CACHED_VALUES else 0.55
    if nodes and phase_cost + nodes * (0.01 + fft_cost / len(rows)) < cost:
        between_rows = SumsBetweenRows(*block, nodes)
        if between_rows.is_accurate():
            return [between_rows]
    if cost < fft_cost:
        return [SumsBetweenTimes(*block, min(step_costs, key=step_costs.__getitem__))]
    if fft_cost > 1 and len(rows) > MOST_NODES:
        halves = rows[: len(rows) // 2], rows[len(rows) // 2 :]
        return [part for half in halves for part in quickest_sums(count, half, window, dtype)]
    return [DirectSums(*block)]


def _fft_cost(count: int) -> float:
    """Prime factors above 11 slow an FFT, until it changes to a method that costs about 4."""
    rest, cost = count, 1.0
    for factor in range(2, 100):
        while rest % factor == 0:
            rest, cost = rest // factor, cost + (factor > 11) * factor / 32
    return min(cost, 4) if rest == 1 else 4


def _nodes_needed(span: float, error: float) -> int | None:
    """Chebyshev's error bound, fitted to a Gaussian that moves by `span` times its reach."""
    for nodes in range(4, MOST_NODES + 1):
        if (2.1 * min(span, 10)) ** nodes / math.sqrt(math.factorial(nodes)) < error / 4:
            return nodes
    return None


@lru_cache(maxsize=8)
def _phases(count: int, rows: int, dtype: np.dtype) -> Array:
    """exp(−2πi·n·j / count), for the first few rows n and all samples j."""
    samples = np.arange(count)
    circle = turns(-samples / count).astype(dtype)
    return circle[np.outer(np.arange(rows), samples) % count]


def _centred(offsets: Array, count: int) -> Array:
    """Distances between bins, taken the shorter way round the spectrum."""
    return np.minimum(offsets, count - offsets)


def _b_spline(x: Array, order: int) -> Array:
    """The B-spline that is not zero from 0 to `order`."""
    if order == 1:
        return (x >= 0) & (x < 1)
    return (x * _b_spline(x, order - 1) + (order - x) * _b_spline(x - 1, order - 1)) / (order - 1)
