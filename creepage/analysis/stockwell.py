"""The Stockwell transform and its inverse, with a generalised Gaussian window."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import fft

from creepage.analysis.checks import (
    check_band,
    check_count,
    check_rate,
    checked_records,
    empty_result,
)
from creepage.analysis.fourier import Array, FourierSeries, two_sided
from creepage.analysis.gaussian_window import Window, check_window
from creepage.analysis.row_sums import LEAST_WEIGHT, RowSums, quickest_sums
from creepage.analysis.small_transform import small_transform
from creepage.errors import CreepageError
from creepage.waveform import Samples

#: The least and the most values in one piece of work.
LEAST_TASK_VALUES, MOST_TASK_VALUES = 100_000, 650_000
#: Fewer values than this are not worth starting a thread.
LEAST_THREAD_VALUES = 200_000
#: A window with up to this many weights is kept for the next record of the same length.
MOST_KEPT_WEIGHTS = 2_000_000
#: The plan of a longer record is not kept: its time axis is large, and costs little to make.
LONGEST_SHORT_RECORD = 10_000
_CORES = min(os.cpu_count() or 1, 8)

CLASSIC = Window()
PAPER = Window(F=1, a=0, b=1.2, c=1.5)


@dataclass(frozen=True, eq=False)
class TimeFrequency:
    #: Frequencies × times, or records × frequencies × times for a batch.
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

    `samples` is one record, or records × samples. The row at 0 Hz holds the mean. Float32 samples
    give a single-precision result.
    """
    values = checked_records(samples)
    if workers is not None:
        check_count("workers", workers)
    count = values.shape[-1]
    settings = count, rate, fmin, fmax, window, values.itemsize
    try:
        plan = _kept_plan(*settings) if count <= LONGEST_SHORT_RECORD else _Plan(*settings)
    except TypeError:  # A list or an array cannot be looked up. The plan's checks will name it.
        plan = _Plan(*settings)
    return TimeFrequency(
        plan.transform(values, workers), plan.frequencies.copy(), plan.times.copy()
    )


def inverse_stockwell(transform: TimeFrequency) -> Array:
    """The samples of a `stockwell` result, with any window. Rows that it lacks count as zero."""
    rows = _rows_of(transform)
    values = transform.values
    count = values.shape[-1]
    spectrum = np.zeros((*values.shape[:-2], count // 2 + 1), values.dtype)
    # A row's mean over time is its Fourier coefficient, doubled in all rows but the first.
    spectrum[..., rows] = values.mean(axis=-1)
    spectrum[..., 1:] /= 2
    return fft.irfft(spectrum, count, norm="forward")


class SampledRows:
    """Chosen rows at `points` evenly spaced times, in single precision, for many like records."""

    def __init__(self, count: int, rows: Array, points: int, window: Window) -> None:
        reach = math.ceil(window.reach(rows, LEAST_WEIGHT[8]).max())
        offsets = range(-min(reach, count // 2), min(reach + 1, (count + 1) // 2))
        self._rows, self._bins = rows, range(offsets.start, offsets.stop + rows.max())
        self._weights = window.weights(rows, np.array(offsets, dtype=np.float32))
        self._series = FourierSeries(count, offsets, 0, count / points, points, np.complex64)

    def __call__(self, samples: Array) -> Array:
        spectrum = two_sided(samples.astype(np.float32), self._bins)
        under = sliding_window_view(spectrum, self._weights.shape[1])[self._rows]
        under *= self._weights
        return self._series(under)


class _Plan:
    """What does not depend on the samples. For a short record, that is most of the work."""

    def __init__(
        self, count: int, rate: float, fmin: float, fmax: float | None, window: Window, size: int
    ) -> None:
        """`size` is that of one sample, in bytes."""
        rows = _rows_in_band(count, rate, fmin, fmax)
        check_window(window)
        self._rows, self._window, self._dtype = rows, window, np.dtype(f"c{2 * size}")
        self.frequencies = np.arange(rows.start, rows.stop, dtype=float) * rate / count
        self.times = np.arange(count, dtype=float) / rate
        self._small = small_transform(count, rows, window, self._dtype)

    def transform(self, values: Array, workers: int | None) -> Array:
        if self._small and values.ndim == 1:
            return self._small(values)
        records = values.reshape(-1, len(self.times))
        result = empty_result(
            len(records) * len(self._rows),
            len(self.times),
            self._dtype,
            "Lower fmax, pass fewer or float32 samples, or use spectrogram() for a plot.",
        ).reshape(len(records), len(self._rows), -1)
        _fill(result, records, self._rows, self._window, workers or _CORES)
        return result if values.ndim == 2 else result[0]


_kept_plan = lru_cache(maxsize=32, typed=True)(_Plan)


def _rows_in_band(count: int, rate: float, fmin: float, fmax: float | None) -> range:
    if fmax is None:
        check_rate(rate)
        fmax = rate / 2
    check_band(fmin, fmax, rate)
    bin_hz = float(rate) / count
    rows = range(math.ceil(fmin / bin_hz - 1e-6), min(int(fmax / bin_hz + 1e-6), count // 2) + 1)
    if not rows:
        raise CreepageError(
            f"No row lies between {fmin:g} and {fmax:g} Hz: this record has one every"
            f" {bin_hz:g} Hz. Widen the band, or pass a longer record."
        )
    return rows


def _rows_of(transform: TimeFrequency) -> Array:
    """The Fourier bin of each row."""
    if isinstance(transform, TimeFrequency) and np.iscomplexobj(transform.values):
        times, count = transform.times, len(transform.times)
        fits = transform.values.shape[-2:] == (len(transform.frequencies), count)
        if fits and count > 1 and times[0] == 0:
            bins = transform.frequencies * times[1] * count
            rows = np.rint(bins).astype(int)
            if np.allclose(bins, rows, 0, 1e-6) and np.all((rows >= 0) & (rows <= count // 2)):
                return rows
    raise CreepageError(
        "Only a result of stockwell() can be inverted, with all its times and its complex values."
        " To filter, change its values in place."
    )


def _fill(result: Array, records: Array, rows: range, window: Window, workers: int) -> None:
    count = records.shape[1]
    spectra = fft.fft(records.astype(float, copy=False), norm="forward")
    if rows.start == 0:
        result[:, 0] = spectra[:, :1].real
    # shifted[:, n] is the spectrum from bin n round to bin n − 1. It is a view, not a copy.
    repeated = np.concatenate((spectra, spectra), axis=1, dtype=result.dtype)
    shape, size = (len(records), count // 2 + 1, count), repeated.itemsize
    shifted = np.ndarray(shape, repeated.dtype, repeated, 0, (repeated.strides[0], size, size))

    blocks = _row_blocks(count, rows, window, result.dtype)
    group = max(1, LEAST_TASK_VALUES // (len(rows) * count))
    tasks = product(range(0, len(records), group), blocks)

    def work() -> None:
        for start, (block, weights) in tasks:
            some, first, stop = slice(start, start + group), block.rows.start, block.rows.stop
            out = result[some, first - rows.start : stop - rows.start]
            block.fill(
                out, shifted[some, first:stop], block.weights() if weights is None else weights
            )

    _run_on_threads(work, min(workers, result.size // LEAST_THREAD_VALUES))


def _run_on_threads(work: Callable[[], None], threads: int) -> None:
    """The calling thread is one of them, so the work goes on even if the other cores are busy."""
    if threads < 2:
        return work()
    with ThreadPoolExecutor(threads - 1) as pool:
        others = [pool.submit(work) for _ in range(threads - 1)]
        work()
        for other in others:
            other.result()


@lru_cache(maxsize=8)
def _row_blocks(
    count: int, rows: range, window: Window, dtype: np.dtype
) -> list[tuple[RowSums, Array | None]]:
    """Each block of neighbouring rows, with its weights if they are few enough to keep."""
    values = min(max(len(rows) * count // 16, LEAST_TASK_VALUES), MOST_TASK_VALUES)
    size = max(4, values // count // 4 * 4)
    blocks = [
        block
        for first in range(max(rows.start, 1), rows.stop, size)
        for block in quickest_sums(count, range(first, min(first + size, rows.stop)), window, dtype)
    ]
    keep = sum(block.weight_count for block in blocks) <= MOST_KEPT_WEIGHTS
    return [(block, block.weights() if keep else None) for block in blocks]
