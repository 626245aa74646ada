"""The Stockwell transform at the size of a plot.

Each column shows the peak of its stretch of time, so that a short pulse cannot fall between
columns. Neighbouring rows are much alike: a few in each octave are summed, and a matrix product
gives the others.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from creepage.analysis.checks import (
    check_band,
    check_count,
    check_rate,
    checked_records,
    checked_samples,
    empty_result,
)
from creepage.analysis.fourier import (
    Array,
    FourierSeries,
    chebyshev_nodes,
    lagrange_weights,
    lowest_bins,
    tall_product,
    turns,
    two_sided,
)
from creepage.analysis.gaussian_window import Window, check_window
from creepage.analysis.stockwell import CLASSIC, TimeFrequency
from creepage.errors import CreepageError
from creepage.progress import Progress, no_progress
from creepage.waveform import Samples

#: A row is sampled this often in each of its cycles, so a pulse keeps at least 91 % of its peak.
POINTS_PER_CYCLE = 1.18
#: Where a window is cut: at this weight in frequency, and this many cycles away in time.
LEAST_WEIGHT = 1e-6
MARGIN_CYCLES = 5
#: A band with fewer rows than this is not worth its overhead.
LEAST_BAND_ROWS = 21
#: A long view is computed in pieces of this many cycles of its top row, to bound the memory.
PIECE_CYCLES = 20_000
#: Rows more than this factor below the top are computed separately: they need wide margins.
WIDEST_RATIO = 1_000
#: Rows are mixed and reduced this many values at a time, which stay in the processor's cache.
CACHED_VALUES = 100_000
OVERVIEW_COLUMNS = 65_536
#: The usual rows fall on 50 Hz, 60 Hz and all their harmonics, which so read their true size.
USUAL_STEP_HZ = 10.0
USUAL_ROWS = 256

Spacing = Literal["linear", "log"]


def spectrogram(
    samples: ArrayLike,
    rate: float,
    fmin: float | None = None,
    fmax: float | None = None,
    rows: int | None = None,
    columns: int = 1_000,
    start_s: float | None = None,
    stop_s: float | None = None,
    *,
    spacing: Spacing = "linear",
    window: Window = CLASSIC,
) -> TimeFrequency:
    """Magnitudes from `fmin` to `fmax`. `start_s` and `stop_s` zoom; `times` are column centres."""
    values = checked_records(samples)
    frequencies = _frequencies(rate, fmin, fmax, rows, spacing)
    span = _span(values.shape[-1], rate, start_s, stop_s)
    if values.ndim == 1:
        return _view([values], rate, frequencies, columns, span, window)
    check_count("columns", columns)
    batch = empty_result(
        len(values) * len(frequencies), columns, np.float32, "Pass fewer records at a time."
    ).reshape(len(values), -1, columns)
    for record, out in zip(values, batch, strict=True):
        out[:] = _view([record], rate, frequencies, columns, span, window).values
    return TimeFrequency(batch, frequencies, _centres(span, columns) / rate)


def cross_spectrogram(
    samples: ArrayLike,
    reference: ArrayLike,
    rate: float,
    fmin: float | None = None,
    fmax: float | None = None,
    rows: int | None = None,
    columns: int = 1_000,
    start_s: float | None = None,
    stop_s: float | None = None,
    *,
    spacing: Spacing = "linear",
    window: Window = CLASSIC,
) -> TimeFrequency:
    """S(samples) × conj(S(reference)), where its magnitude peaks within each column."""
    pair = [checked_samples(samples), checked_samples(reference)]
    if len(pair[0]) != len(pair[1]):
        raise CreepageError(
            f"The record has {len(pair[0])} samples and its reference {len(pair[1])}. Bring both"
            " to the same form with analysis_record()."
        )
    frequencies = _frequencies(rate, fmin, fmax, rows, spacing)
    span = _span(len(pair[0]), rate, start_s, stop_s)
    return _view(pair, rate, frequencies, columns, span, window)


class ZoomableSpectrogram:
    """One record and band, kept for zooming. Wide views of a long record come from an overview."""

    def __init__(
        self,
        samples: ArrayLike,
        rate: float,
        fmin: float | None = None,
        fmax: float | None = None,
        rows: int | None = None,
        progress: Progress = no_progress,
        *,
        spacing: Spacing = "linear",
        window: Window = CLASSIC,
    ) -> None:
        self._values, self._rate, self._window = checked_samples(samples), rate, window
        self._frequencies = _frequencies(rate, fmin, fmax, rows, spacing)
        self._overview = None
        count = len(self._values)
        if (cycles := count / rate * self._frequencies[-1]) > PIECE_CYCLES:
            columns = min(OVERVIEW_COLUMNS, round(cycles / 4))
            self._overview = _view(
                [self._values], rate, self._frequencies, columns, (0, count), window, progress
            ).values

    def view(
        self, start_s: float | None = None, stop_s: float | None = None, columns: int = 1_000
    ) -> TimeFrequency:
        check_count("columns", columns)
        span = _span(len(self._values), self._rate, start_s, stop_s)
        frequencies = self._frequencies.copy()  # The caller may change what it is given.
        if self._overview is not None:
            first, last = np.multiply(span, self._overview.shape[1] / len(self._values))
            if last - first >= 2 * columns:
                edges = np.rint(np.linspace(first, last, columns + 1)).astype(np.intp)
                peaks = np.maximum.reduceat(self._overview[:, : edges[-1]], edges[:-1], axis=1)
                return TimeFrequency(peaks, frequencies, _centres(span, columns) / self._rate)
        return _view([self._values], self._rate, frequencies, columns, span, self._window)


def _frequencies(
    rate: float, fmin: float | None, fmax: float | None, rows: int | None, spacing: Spacing
) -> Samples:
    check_rate(rate)
    if spacing not in ("linear", "log"):
        raise CreepageError(f"The spacing must be 'linear' or 'log', not {spacing!r}.")
    steps = int(min(USUAL_ROWS, rate / 2 / USUAL_STEP_HZ))
    if fmin is None and fmax is None and rows is None and spacing == "linear" and steps >= 10:
        return np.linspace(USUAL_STEP_HZ, steps * USUAL_STEP_HZ, steps, dtype=float)
    if fmax is None:
        fmax = min(2_500.0, rate / 2)
    if fmin is None:
        fmin = 25.0 if fmax > 25 else fmax / 100
    if rows is None:
        rows = USUAL_ROWS
    check_band(fmin, fmax, rate)
    check_count("rows", rows)
    if rows > 100_000:
        raise CreepageError(f"{rows:,} rows are too many for a plot. Ask for 100,000 at most.")
    if spacing == "linear":
        return np.linspace(fmin, fmax, rows, dtype=float)
    if fmin <= 0:
        raise CreepageError("Rows with log spacing cannot start at 0 Hz. Raise fmin.")
    return np.geomspace(fmin, fmax, rows, dtype=float)


def _span(
    count: int, rate: float, start_s: float | None, stop_s: float | None
) -> tuple[float, float]:
    """The part of the view that the record covers, in samples."""
    start = 0 if start_s is None else max(start_s * rate, 0)
    stop = count if stop_s is None else min(stop_s * rate, count)
    if not start < stop:
        raise CreepageError(
            f"The view from {start_s} to {stop_s} s holds nothing. Choose start_s < stop_s within"
            f" the record's {count / rate:g} s."
        )
    return start, stop


def _centres(span: tuple[float, float], columns: int) -> Samples:
    return span[0] + (np.arange(columns) + 0.5) * (span[1] - span[0]) / columns


def _view(
    signals: Sequence[Array],
    rate: float,
    frequencies: Samples,
    columns: int,
    span: tuple[float, float],
    window: Window,
    progress: Progress = no_progress,
) -> TimeFrequency:
    check_window(window)
    check_count("columns", columns)
    dtype = np.float32 if len(signals) == 1 else np.complex64
    out = empty_result(len(frequencies), columns, dtype, "Ask for fewer rows or columns.")
    cycles = frequencies / rate
    stop = len(cycles)
    while stop and cycles[stop - 1] > 0:
        first = int(np.searchsorted(cycles, cycles[stop - 1] / WIDEST_RATIO))
        if window == CLASSIC:
            _fill(out[first:stop], signals, cycles[first:stop], span, progress)
        else:
            _fill_each_row(out[first:stop], signals, cycles[first:stop], span, window, progress)
        stop = first
    if stop:
        means = [values.mean(dtype=np.float64) for values in signals]
        out[:stop] = abs(means[0]) if len(signals) == 1 else math.prod(means)
    return TimeFrequency(out, frequencies, _centres(span, columns) / rate)


def _fill(
    out: Array,
    signals: Sequence[Array],
    cycles: Samples,
    span: tuple[float, float],
    progress: Progress,
) -> None:
    """Compute the rows, a piece of the record at a time. `cycles` is in cycles per sample."""
    count, columns = len(signals[0]), out.shape[1]
    width = (span[1] - span[0]) / columns
    parts = math.ceil(width * cycles[-1] / PIECE_CYCLES)
    if parts > 1:
        finer = np.empty((len(out), columns * parts), out.dtype)
        _fill(finer, signals, cycles, span, progress)
        out[:] = _strongest(finer.reshape(len(out), columns, parts).swapaxes(1, 2))
        return
    piece = math.ceil(columns / math.ceil(columns * width * cycles[-1] / PIECE_CYCLES))
    margin = math.ceil(MARGIN_CYCLES / cycles[0])
    needed = math.ceil(piece * width) + 2 * margin
    length = count if needed >= count else min(count, fft.next_fast_len(needed, real=True))
    plan = _plan(length, tuple(cycles.tolist()), width, piece)
    for first in range(0, columns, piece):
        progress(first / columns, "Computing the spectrogram")
        start = span[0] + first * width
        origin = 0 if length == count else int(start) - margin
        spectra = [plan.spectrum(_cut(x, origin, length), start - origin) for x in signals]
        for band in plan.bands:
            band.fill(out[band.rows, first : first + piece], spectra)


def _fill_each_row(
    out: Array,
    signals: Sequence[Array],
    cycles: Samples,
    span: tuple[float, float],
    window: Window,
    progress: Progress,
) -> None:
    """For any window. Its width depends on the record's length, so the record is not cut up."""
    count, columns = len(signals[0]), out.shape[1]
    width = (span[1] - span[0]) / columns
    spectra = [fft.fft(values.astype(np.float32), norm="forward") for values in signals]
    centres = cycles * count
    points_per_reach = POINTS_PER_CYCLE / CLASSIC.reach(np.ones(1), LEAST_WEIGHT)[0]
    for row, reach in enumerate(window.reach(centres, LEAST_WEIGHT)):
        progress(row / len(out), "Computing the spectrogram")
        nearest, half = round(centres[row]), math.ceil(reach) + 1
        bins = range(nearest - min(half, count // 2), nearest + min(half, (count + 1) // 2))
        numbers = np.arange(bins.start, bins.stop)
        weights = window.weights(centres[[row]], (numbers - centres[row]).astype(np.float32))
        points = math.ceil(points_per_reach * min(reach, count) * width / count)
        step = width / points
        series = FourierSeries(
            count, bins, span[0] + step / 2, step, points * columns, np.complex64
        )
        sums = [series(weights * spectrum[numbers % count]) for spectrum in spectra]
        values = np.abs(sums[0]) if len(sums) == 1 else sums[0] * sums[1].conj()
        out[row] = _strongest(values.reshape(1, columns, points).swapaxes(1, 2))[0]


def _cut(values: Array, origin: int, length: int) -> Array:
    """A slice that wraps around the ends of the record, because the transform is circular."""
    stretch = values[origin % len(values) :][:length]
    missing = length - len(stretch)
    return np.concatenate([stretch, values[:missing]]) if missing else stretch


def _strongest(values: Array) -> Array:
    """Of rows × candidates × columns, the candidate of greatest magnitude."""
    return np.take_along_axis(values, np.abs(values).argmax(axis=1, keepdims=True), axis=1)[:, 0]


@dataclass(frozen=True, eq=False)
class _Band:
    """Some neighbouring rows, each sampled at `points` times in every column."""

    rows: slice
    bins: slice
    weights: Array
    series: FourierSeries
    points: int
    #: The matrix that interpolates all rows from the few that are summed.
    mix: Array

    def fill(self, out: Array, spectra: Sequence[Array]) -> None:
        summed = [self._summed(spectrum, out.shape[1]) for spectrum in spectra]
        size = max(1, CACHED_VALUES // (self.points * out.shape[1]))
        for first in range(0, len(out), size):
            part = slice(first, first + size)
            rows = [
                self._mixed(each, part).reshape(-1, self.points, out.shape[1]) for each in summed
            ]
            if len(rows) == 1:
                np.abs(rows[0]).max(axis=1, out=out[part])
            else:
                out[part] = _strongest(rows[0] * rows[1].conj())

    def _mixed(self, summed: Array, part: slice) -> Array:
        mix = self.mix[part]
        rows = np.empty((len(mix), summed.shape[1]), np.float32)
        tall_product(summed.T, mix.T, rows.T)
        return rows.view(np.complex64)

    def _summed(self, spectrum: Array, columns: int) -> Array:
        """The summed rows, as points × columns. That order makes each column's maximum quick."""
        rows = self.series(self.weights * spectrum[self.bins])[:, : columns * self.points]
        spread = rows.reshape(len(rows), columns, self.points).swapaxes(1, 2)
        return np.ascontiguousarray(spread).reshape(len(rows), -1).view(np.float32)


class _Plan:
    """What does not depend on the samples, for a stretch of `length` and columns of `width`."""

    def __init__(self, length: int, cycles: tuple[float, ...], width: float, columns: int) -> None:
        self._length = length
        centres = np.array(cycles) * length
        self._bins = self._under(centres)
        points = POINTS_PER_CYCLE * width * np.array(cycles)
        self.bands = [
            self._band(centres, rows, math.ceil(points[rows][-1]), width, columns)
            for rows in _octaves(points)
        ]

    def spectrum(self, stretch: Array, start: float) -> Array:
        """The bins that the rows need, with time counted from sample `start`."""
        bins = self._bins
        if self._length > 48 * bins.stop:
            spectrum = lowest_bins(stretch, bins.stop)[bins.start :]
        else:
            spectrum = two_sided(stretch.astype(np.float32, copy=False), bins)
        if start:
            spectrum = spectrum * turns(np.arange(bins.start, bins.stop) * (start / self._length))
        return spectrum.astype(np.complex64, copy=False)

    def _under(self, centres: Samples) -> range:
        reach = CLASSIC.reach(centres, LEAST_WEIGHT)
        return range(int(centres[0] - reach[0]), math.ceil(centres[-1] + reach[-1]) + 1)

    def _band(
        self, centres: Samples, rows: slice, points: int, width: float, columns: int
    ) -> _Band:
        wanted = summed = centres[rows]
        logs = np.log2(wanted)
        # This many summed rows keep the error near 1e-4 of the band's strongest component.
        needed = math.ceil(4 + 9 * (logs[-1] - logs[0]))
        if len(wanted) > needed:
            nodes = chebyshev_nodes(logs[0] - 1e-3, logs[-1] + 1e-3, needed)
            summed, mix = np.exp2(nodes), lagrange_weights(nodes, logs)
        else:
            mix = np.eye(len(wanted))
        bins = self._under(wanted)
        offsets = np.arange(bins.start, bins.stop) - summed[:, None]
        step = width / points
        return _Band(
            rows,
            slice(bins.start - self._bins.start, bins.stop - self._bins.start),
            CLASSIC.weights(summed, offsets.astype(np.float32)),
            FourierSeries(self._length, bins, step / 2, step, points * columns, np.complex64),
            points,
            mix.astype(np.float32),
        )


def _octaves(points: Samples) -> Iterator[slice]:
    """Split the rows into octaves, by the number of points that each needs in a column."""
    octaves = np.ceil(np.log2(points))
    stop = len(points)
    while stop:
        first = max(
            0, min(int(np.searchsorted(octaves, octaves[stop - 1])), stop - LEAST_BAND_ROWS)
        )
        yield slice(first, stop)
        stop = first


_plan = lru_cache(maxsize=8)(_Plan)
