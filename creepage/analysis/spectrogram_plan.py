"""The rows of a spectrogram, in bands.

Neighbouring rows are much alike: a few in each octave are summed, and a matrix product gives the
others.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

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
from creepage.analysis.stockwell import CLASSIC
from creepage.waveform import Samples

#: A row is sampled this often in each of its cycles, so a pulse keeps at least 91 % of its peak.
POINTS_PER_CYCLE = 1.18
#: A band with fewer rows than this is not worth its overhead.
LEAST_BAND_ROWS = 21
#: Rows are mixed and reduced this many values at a time, which stay in the processor's cache.
CACHED_VALUES = 100_000
#: In frequency, a window is cut at this weight.
LEAST_WEIGHT = 1e-6


def strongest(values: Array) -> Array:
    """Of rows × candidates × columns, the candidate of greatest magnitude."""
    return np.take_along_axis(values, np.abs(values).argmax(axis=1, keepdims=True), axis=1)[:, 0]


@dataclass(frozen=True, eq=False)
class Band:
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
                out[part] = strongest(rows[0] * rows[1].conj())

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


class Plan:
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

    def _band(self, centres: Samples, rows: slice, points: int, width: float, columns: int) -> Band:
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
        return Band(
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


cached_plan = lru_cache(maxsize=8)(Plan)
