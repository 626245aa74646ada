"""A stretch of samples cut at the zeros of the mains, and the figures of each piece.

Positions are in samples, and sample n stands for the time from n − ½ to n + ½.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from creepage.monitoring.mains import MainsPhase
from creepage.waveform import Samples

#: Channels × samples.
Block = NDArray[np.float32]

#: This near a zero, in half cycles, a sample belongs to the half cycle of its own polarity. So a
#: surge that runs over a zero is counted once. A current's own zeros can be 90° from the voltage's.
NEAR_VOLTAGE_ZERO, NEAR_CURRENT_ZERO = 0.125, 0.5
#: Less than this share of a half cycle is joined to its neighbour.
SLIVER = 0.125


@dataclass(frozen=True)
class Seam:
    """The rising zero at which one stretch ends and the next begins."""

    zero: float
    #: The samples that are near it.
    first: int
    stop: int

    def moved(self, samples: int) -> "Seam":
        return Seam(self.zero + samples, self.first + samples, self.stop + samples)


@dataclass(frozen=True, eq=False)
class HalfCycles:
    #: One more than there are half cycles. At the start or end of the samples, one is no zero.
    edges: Samples
    #: +1 or −1 for each half cycle.
    polarity: Samples
    #: For each edge, the first sample near it and the first that no longer is.
    bounds: NDArray[np.intp]
    period: float
    #: The first half cycle of each whole cycle, and its first sample.
    cycles: NDArray[np.intp]
    cycle_starts: NDArray[np.intp]

    @classmethod
    def cut(
        cls, phase: MainsPhase, period: float, count: int, seam: Seam | None, near: float, end: bool
    ) -> Self:
        """From the seam, or the first of `count` samples, to a later seam or else to the `end`."""
        zeros, rising = phase.zeros()
        start, sliver = seam.zero if seam else -0.5, SLIVER * period / 2
        first = int(zeros.searchsorted(start + sliver))
        first += bool(seam and rising[first])
        if end:
            stop = max(first, int(zeros.searchsorted(count - 0.5 - sliver)))
            edges = np.concatenate([[start], zeros[first:stop], [count - 0.5] * 2])
        else:
            stop = int(zeros.searchsorted(count - 1)) - 1
            stop -= not rising[stop - 1]
            edges = np.concatenate([[start], zeros[first : stop + 1]])
        # The one edge too many tells how far the samples near the last edge reach.
        reach = near * np.diff(edges)
        edges = edges[:-1]
        if not seam:
            reach[0] = near * period / 2
        if end:
            reach[-2] = near * period / 2
        bounds = (
            np.ceil([edges - np.append(0, reach[:-1]), edges + reach]).astype(np.intp).T.ravel()
        )
        if end:
            bounds[-2:] = count
        bounds[:2] = (seam.first, seam.stop) if seam else 0
        polarity = np.where((np.arange(len(edges) - 1) % 2 == 0) != rising[first], 1.0, -1.0)
        cycles = np.flatnonzero(polarity[:-1] > 0)
        starts = np.ceil(edges[cycles]).astype(np.intp)
        is_whole = edges[cycles + 2] - edges[cycles] > period - sliver
        is_whole |= (cycles > 0) & (cycles + 2 < len(polarity))
        is_whole &= count >= round(period)
        return cls(
            edges,
            polarity,
            np.maximum.accumulate(bounds.clip(0, count)),
            period,
            cycles[is_whole],
            np.minimum(starts[is_whole], count - round(period)),
        )

    @property
    def seam(self) -> Seam:
        return Seam(float(self.edges[-1]), *self.bounds[-2:].tolist())

    def peaks(self, values: Block, signs: Samples) -> Samples:
        """The largest size in each half cycle. `signs` is the polarity that its current has."""
        highs, lows = (_each(extreme, values, self.bounds) for extreme in (np.maximum, np.minimum))
        # Even pieces lie round the edges, and odd pieces between them.
        sizes = np.maximum(highs, -lows)
        before = np.where(signs > 0, highs[:, :-1:2], -lows[:, :-1:2])
        after = np.where(signs > 0, highs[:, 2::2], -lows[:, 2::2])
        return np.maximum(sizes[:, 1::2], np.maximum(before, after))

    def sums(self, values: Block) -> Samples:
        """Over each half cycle. The sample at an edge is shared between both sides."""
        at = np.minimum((self.edges + 0.5).astype(np.intp), values.shape[1] - 1)
        return _each(np.add, values, at) + np.diff(values[:, at] * (self.edges + 0.5 - at))

    def at_edges(self, values: NDArray[np.float32]) -> Samples:
        last = len(values) - 1
        before = self.edges.astype(np.intp).clip(0, max(last - 1, 0))
        low, high = values[before], values[np.minimum(before + 1, last)]
        return low + (high - low) * (self.edges - before)

    def whole_cycles(self, values: Block) -> NDArray[np.float32]:
        """Channels × cycles × the samples of a cycle."""
        length = round(self.period)
        if not len(self.cycles):
            return np.empty((len(values), 0, length), np.float32)
        windows = sliding_window_view(values, length, axis=1)
        return windows[np.arange(len(values))[:, None], self.cycle_starts]

    def rms(self, cycles: NDArray[Any]) -> Samples:
        lacking = self.period - cycles.shape[-1]
        squares = np.vecdot(cycles, cycles) + lacking * cycles[..., 0] * cycles[..., -1]
        return np.sqrt(np.maximum(squares, 0, dtype=np.float64) / self.period)

    def harmonic_noise(self, noise: Samples) -> Samples:
        """The standard deviation that this noise gives to one cycle's phasors."""
        return noise * math.sqrt(2 / self.period)


def _each(operation: np.ufunc, values: Block, bounds: NDArray[np.intp]) -> Samples:
    """Over the samples from each bound to the next; 0 where there are none."""
    is_filled = np.diff(bounds) > 0
    found = np.zeros((len(values), len(is_filled)))
    found[:, is_filled] = operation.reduceat(
        values[:, : bounds[-1]], bounds[:-1][is_filled], axis=1
    )
    return found
