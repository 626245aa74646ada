"""Fourier sums that cost in proportion to the bins and points wanted, at any record length.

scipy.signal and scipy.interpolate have some of this, but in double precision and slow to import.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import fft

from creepage.waveform import Samples

Array = NDArray[Any]

#: Up to this many multiplications, BLAS stays on the calling thread.
SMALL_PRODUCT = 262_144


class FourierSeries:
    """Sums Fourier series of one `period` at `count` times: start, start + step, and so on.

    Each row of coefficients holds the harmonics named by `bins`, to be scaled by `gains`.
    """

    def __init__(
        self,
        period: float,
        bins: range,
        start: float,
        step: float,
        count: int,
        dtype: DTypeLike,
        gains: Array | float = 1.0,
    ) -> None:
        self._bins, self._count = bins, count
        harmonics = np.arange(bins.start, bins.stop)
        phases = harmonics * (start / period)
        self._length = points = round(period / step)
        self._chirp = None
        tiles = math.isclose(points * step, period, rel_tol=1e-12)
        if not (tiles and points <= 4 * (count + len(bins)) and is_fast(points)):
            # Bluestein's chirp turns the sum into a convolution, which may have any fast length.
            self._length = fft.next_fast_len(len(bins) + count - 1, real=True)
            half_turn = step / period / 2
            lags = np.arange(len(bins) + count - 1) - (bins.stop - 1)
            phases += half_turn * harmonics**2
            self._chirp = fft.fft(turns(-half_turn * lags**2), self._length).astype(dtype)
            self._after = turns(half_turn * np.arange(count) ** 2).astype(dtype)
        self._before = (gains * turns(phases)).astype(dtype)

    def __call__(self, coefficients: Array, room: Array | None = None) -> Array:
        """Rows × times. It overwrites the coefficients, and uses `room` as a buffer if it fits."""
        length, count = self._length, self._count
        if room is None or room.shape[-1] < max(length, count):
            room = np.empty((*coefficients.shape[:-1], max(length, count)), coefficients.dtype)
        work = room[..., :length]
        work[:] = 0
        coefficients *= self._before
        if self._chirp is not None:
            work[..., : len(self._bins)] = coefficients
            work = fft.fft(work, overwrite_x=True)
            work *= self._chirp
            sums = fft.ifft(work, overwrite_x=True)[..., len(self._bins) - 1 :][..., :count]
            sums *= self._after
            return sums
        # On a grid of M points over one period, harmonics that are M apart alias onto each other.
        done = 0
        while done < len(self._bins):
            at = self._bins[done] % length
            part = coefficients[..., done : done + length - at]
            work[..., at : at + part.shape[-1]] += part
            done += part.shape[-1]
        sums = fft.ifft(work, norm="forward", overwrite_x=True)
        if not np.may_share_memory(sums, work):
            work[:] = sums
        room[..., length:count] = work[..., np.arange(length, count) % length]
        return room[..., :count]


def two_sided(samples: Array, bins: range) -> Array:
    """The Fourier coefficients of real samples at any `bins`, also negative or past Nyquist."""
    count = len(samples)
    half = fft.rfft(samples, norm="forward")
    if bins.start >= 0 and bins.stop <= len(half):
        return half[bins.start : bins.stop]
    whole = np.concatenate([half, half[(count - 1) // 2 : 0 : -1].conj()])
    return whole[np.arange(bins.start, bins.stop) % count]


def lowest_bins(samples: Array, count: int) -> Array:
    """The first few Fourier coefficients of a long record, to single precision.

    Over a block of samples each of these harmonics is nearly a polynomial, so eight weighted sums
    can stand for the block.
    """
    size = len(samples) // (2 * count)
    nodes = chebyshev_nodes(0, size - 1, 8)
    weights = lagrange_weights(nodes, np.arange(size)).astype(samples.dtype)
    whole = len(samples) // size * size
    rest = samples[whole:] @ weights[: len(samples) - whole]
    sums = np.vstack([samples[:whole].reshape(-1, size) @ weights, rest]).T.astype(np.complex64)
    parts = FourierSeries(len(samples), range(sums.shape[1]), 0, size, count, np.complex64)(sums)
    shifts = turns(np.outer(nodes, np.arange(count)) / len(samples))
    return (parts * shifts).sum(axis=0).conj() / len(samples)


def tall_product(tall: Array, small: Array, out: Array) -> None:
    """`tall @ small`, in pieces so small that BLAS starts no threads to compete with ours."""
    size = max(1, SMALL_PRODUCT // small.size)
    for first in range(0, tall.shape[-2], size):
        part = np.s_[..., first : first + size, :]
        np.matmul(tall[part], small, out=out[part])


def turns(fractions: Array) -> Array:
    """exp(2πi × fractions)."""
    return np.exp(2j * np.pi * (fractions - np.rint(fractions)))


def is_fast(length: int) -> bool:
    return fft.next_fast_len(length) == length


def chebyshev_nodes(low: float, high: float, count: int) -> Samples:
    return low + (high - low) * (1 + np.polynomial.chebyshev.chebpts1(count)) / 2


def lagrange_weights(nodes: Array, positions: Array) -> Samples:
    """The matrix, positions × nodes, that interpolates by the polynomial through the nodes."""
    others = np.array([np.delete(nodes, index) for index in range(len(nodes))], dtype=float)
    return np.prod((positions[:, None, None] - others) / (nodes[:, None] - others), axis=2)
