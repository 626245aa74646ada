"""The Stockwell transform at the size of a plot.

Each column shows the peak of its stretch of time, so that a short pulse cannot fall between
columns.
"""

import math
from collections.abc import Sequence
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
from creepage.analysis.fourier import Array, FourierSeries
from creepage.analysis.gaussian_window import Window, check_window
from creepage.analysis.spectrogram_plan import (
    LEAST_WEIGHT,
    POINTS_PER_CYCLE,
    cached_plan,
    strongest,
)
from creepage.analysis.stockwell import CLASSIC, TimeFrequency
from creepage.errors import CreepageError
from creepage.progress import Progress, no_progress
from creepage.waveform import Samples

#: A window is cut this many cycles away.
MARGIN_CYCLES = 5
#: A long view is computed in pieces of this many cycles of its top row, to bound the memory.
PIECE_CYCLES = 20_000
#: Rows more than this factor below the top are computed separately: they need wide margins.
WIDEST_RATIO = 1_000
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
        out[:] = strongest(finer.reshape(len(out), columns, parts).swapaxes(1, 2))
        return
    piece = math.ceil(columns / math.ceil(columns * width * cycles[-1] / PIECE_CYCLES))
    margin = math.ceil(MARGIN_CYCLES / cycles[0])
    needed = math.ceil(piece * width) + 2 * margin
    length = count if needed >= count else min(count, fft.next_fast_len(needed, real=True))
    plan = cached_plan(length, tuple(cycles.tolist()), width, piece)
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
        out[row] = strongest(values.reshape(1, columns, points).swapaxes(1, 2))[0]


def _cut(values: Array, origin: int, length: int) -> Array:
    """A slice that wraps around the ends of the record, because the transform is circular."""
    stretch = values[origin % len(values) :][:length]
    missing = length - len(stretch)
    return np.concatenate([stretch, values[:missing]]) if missing else stretch
