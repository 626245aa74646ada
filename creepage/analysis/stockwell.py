"""The Stockwell transform, with a generalised Gaussian window.

A row at a low frequency changes slowly. So it is summed on a coarse grid, from the few bins under
its window, and a matrix product interpolates that straight into the result.
"""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from creepage.analysis.checks import (
    check_band,
    check_count,
    check_rate,
    checked_samples,
    empty_result,
)
from creepage.analysis.fourier import Array, FourierSeries, is_fast, tall_product, two_sided
from creepage.errors import CreepageError
from creepage.waveform import Samples

#: By bytes in a complex number: the weight at which a window is cut, and the spline's taps.
ACCURACY = {16: (1e-9, 7), 8: (1e-7, 6)}
#: With those taps, this keeps the error under 2e-8 in double and 3e-7 in single precision.
OVERSAMPLING = 1.9
COARSE_STEPS = (80, 64, 40, 32, 20, 16, 12, 10, 8, 6, 5, 4, 3)
#: Shorter records gain nothing from a coarse grid.
LEAST_COARSE_SAMPLES = 1024
#: Rows are taken in batches of about this many values.
BATCH_VALUES = 650_000


@dataclass(frozen=True)
class Window:
    """The weight exp(−2π²·p²·F / (a + (b·n^c)²)) at p bins from row n."""

    F: float = 1.0
    a: float = 0.0
    b: float = 1.0
    c: float = 1.0

    def __post_init__(self) -> None:
        finite = all(map(math.isfinite, (self.F, self.a, self.b, self.c)))
        if not (finite and self.F > 0 and self.a >= 0 and (self.a or self.b)):
            raise CreepageError(f"{self} has no width. It needs F > 0, a ≥ 0, and a or b above 0.")

    def weights(self, rows: Array, offsets: Array) -> Array:
        """Rows × offsets, in the precision of `offsets`. Doubled, so that a unit sine reads 1."""
        exponents = -self._sharpness(rows).astype(offsets.dtype)[:, None] * np.square(offsets)
        # Subnormal numbers would slow everything that follows.
        np.maximum(exponents, -40, out=exponents)
        exponents += math.log(2)
        return np.exp(exponents, out=exponents)

    def reach(self, rows: Array, least_weight: float) -> Samples:
        """How many bins from each row the weight falls to `least_weight`."""
        return np.sqrt(-math.log(least_weight) / self._sharpness(rows))

    def _sharpness(self, rows: Array) -> Samples:
        return 2 * np.pi**2 * self.F / (self.a + (self.b * rows.astype(float) ** self.c) ** 2)


CLASSIC = Window()
PAPER = Window(F=1, a=0, b=1.2, c=1.5)


@dataclass(frozen=True, eq=False)
class TimeFrequency:
    #: Frequencies × times.
    values: Array
    #: Hz.
    frequencies: Samples
    #: Seconds from the first sample.
    times: Samples


def stockwell(
    samples: ArrayLike,
    rate: float,
    fmin: float = 0.0,
    fmax: float | None = None,
    *,
    window: Window = CLASSIC,
    workers: int | None = None,
) -> TimeFrequency:
    """The complex transform at every sample and every Fourier bin from `fmin` to `fmax`.

    The row at 0 Hz holds the mean. Float32 samples give a single-precision result.
    """
    values = checked_samples(samples)
    count = len(values)
    rows = _rows_in_band(count, rate, fmin, fmax)
    workers = min(os.cpu_count() or 1, 8) if workers is None else workers
    check_count("workers", workers)
    result = empty_result(
        len(rows),
        count,
        np.result_type(values, np.complex64),
        "Lower fmax, pass a shorter stretch or float32 samples, or use spectrogram() for a plot.",
    )
    # Row n finds its bins, n − N/2 to n + N/2, at index n.
    spectra = sliding_window_view(
        two_sided(values, range(-(count // 2), rows.stop + count // 2)), count
    )
    size = max(4, BATCH_VALUES // count // 4 * 4)

    def fill(first: int) -> None:
        batch = range(first, min(first + size, rows.stop))
        out = result[first - rows.start :][: len(batch)]
        _fill_rows(out, spectra[first : batch.stop], np.array(batch), window)

    if rows.start == 0:
        result[0] = values.mean(dtype=np.float64)
    batches = range(max(rows.start, 1), rows.stop, size)[::-1]
    with ThreadPoolExecutor(workers) as pool:
        list((pool.map if workers > 1 and len(batches) > 1 else map)(fill, batches))
    return TimeFrequency(result, np.array(rows) * rate / count, np.arange(count) / rate)


class SampledRows:
    """Chosen rows at `points` evenly spaced times, in single precision, for many like records."""

    def __init__(self, count: int, rows: Array, points: int, window: Window) -> None:
        reach = math.ceil(window.reach(rows, ACCURACY[8][0]).max())
        offsets = range(-min(reach, count // 2), min(reach + 1, (count + 1) // 2))
        self._rows, self._bins = rows, range(offsets.start, offsets.stop + rows.max())
        self._weights = window.weights(rows, np.array(offsets, dtype=np.float32))
        self._series = FourierSeries(count, offsets, 0, count / points, points, np.complex64)

    def __call__(self, samples: Array) -> Array:
        spectrum = two_sided(samples.astype(np.float32), self._bins)
        under = sliding_window_view(spectrum, self._weights.shape[1])[self._rows]
        under *= self._weights
        return self._series(under)


def _rows_in_band(count: int, rate: float, fmin: float, fmax: float | None) -> range:
    check_rate(rate)
    fmax = rate / 2 if fmax is None else fmax
    check_band(fmin, fmax, rate)
    bin_hz = float(rate) / count
    rows = range(math.ceil(fmin / bin_hz - 1e-6), min(int(fmax / bin_hz + 1e-6), count // 2) + 1)
    if not rows:
        raise CreepageError(
            f"No row lies between {fmin:g} and {fmax:g} Hz: this record has one every"
            f" {bin_hz:g} Hz. Widen the band, or pass a longer record."
        )
    return rows


def _fill_rows(out: Array, spectra: Array, rows: Array, window: Window) -> None:
    count = out.shape[1]
    reach = window.reach(rows, ACCURACY[out.itemsize][0]).max()
    grid = _grid(count, _step(count, reach), out.dtype)
    under = spectra[:, count // 2 + grid.bins.start : count // 2 + grid.bins.stop]
    grid.fill(out, under * window.weights(rows, grid.offsets))


def _step(count: int, reach: float) -> int:
    """The longest step that samples a row finely enough; if possible, one that tiles the record."""
    steps = [step for step in COARSE_STEPS if 2 * reach * OVERSAMPLING * step <= count]
    if count < LEAST_COARSE_SAMPLES or not steps:
        return 1
    return next((s for s in steps[:3] if count % s == 0 and is_fast(count // s)), steps[0])


class _Grid:
    """Sums rows at every `step`-th sample, and interpolates the samples between."""

    def __init__(self, count: int, step: int, dtype: np.dtype) -> None:
        real = np.finfo(dtype).dtype
        self._step = step
        if step == 1:
            self.bins = range(-(count // 2), (count + 1) // 2)
            self._series = FourierSeries(count, self.bins, 0, 1, count, dtype)
        else:
            reach = int(count / (2 * OVERSAMPLING * step))
            self.bins = range(-reach, reach + 1)
            self._plan_interpolation(count, dtype)
        self.offsets = np.arange(self.bins.start, self.bins.stop, dtype=real)

    def _plan_interpolation(self, count: int, dtype: np.dtype) -> None:
        step, taps = self._step, ACCURACY[dtype.itemsize][1]
        self._steps_in_block = steps = math.ceil(16 / step)
        lags = np.arange(steps * step) / step - np.arange(steps + taps - 1)[:, None]
        # Real and imaginary parts lie side by side, and a real product treats both alike.
        kernel = np.kron(_b_spline(lags + taps - 1, taps), np.eye(2))
        self._kernel = kernel.astype(np.finfo(dtype).dtype)
        points = math.ceil(count / (steps * step)) * steps + taps - 1
        # The spline smooths, and this undoes that beforehand.
        gains = np.sinc(np.array(self.bins) * step / count) ** -taps
        self._series = FourierSeries(
            count, self.bins, (1 - taps / 2) * step, step, points, dtype, gains
        )

    def fill(self, out: Array, coefficients: Array) -> None:
        # Working inside the result saves the page faults of fresh memory.
        coarse = self._series(coefficients, room=out)
        if self._step == 1:
            out[:] = coarse
            return
        kernel = self._kernel
        inputs, width = kernel.shape
        runs = sliding_window_view(coarse, inputs // 2, axis=1)[:, :: self._steps_in_block]
        # Copied as one opaque item each, which is far quicker than number by number.
        blocks = runs.view(f"V{inputs * kernel.itemsize}").copy().view(kernel.dtype)
        flat = out.view(kernel.dtype)
        whole, rest = divmod(flat.shape[1], width)
        target = flat[:, : whole * width].reshape(len(out), whole, width)
        tall_product(blocks[:, :whole], kernel, target)
        if rest:
            flat[:, -rest:] = blocks[:, whole] @ kernel[:, :rest]


def _b_spline(x: Array, order: int) -> Array:
    """The B-spline that is not zero from 0 to `order`."""
    if order == 1:
        return (x >= 0) & (x < 1)
    return (x * _b_spline(x, order - 1) + (order - x) * _b_spline(x - 1, order - 1)) / (order - 1)


_grid = lru_cache(maxsize=32)(_Grid)
