"""Interpolation of a mains signal between its samples."""

import math
from functools import lru_cache

import numpy as np
from numpy import fft

from creepage.waveform import Samples

#: Cubic interpolation on a grid this much finer is within 1 % even at the band's edge.
OVERSAMPLING = 4


@lru_cache
def fast_length(count: int) -> int:
    """As SciPy's `next_fast_len` for real values. Loading SciPy would delay every start."""
    bits = count.bit_length()
    odd_parts = (3**threes * 5**fives for threes in range(bits) for fives in range(bits // 2 + 1))
    return min(odd << ((count - 1) // odd).bit_length() for odd in odd_parts)


def resample(values: Samples, positions: Samples, step: float, period: float) -> Samples:
    """The signal at fractional sample `positions`, low-passed for a spacing of `step` samples.

    Past either end, it carries on as it was one `period` inside, so the filter sees no edge.
    """
    margin = math.ceil(min(period / 2, 100 * max(step, 1)))
    first = math.floor(positions.min()) - margin
    stop = math.ceil(positions.max()) + margin
    count = len(values)
    stretch = np.concatenate(
        [
            _cubic(values, np.arange(first, 0) + period),
            values[max(first, 0) : stop],
            _cubic(values, np.arange(count, stop) - period),
        ]
    )
    level = stretch.mean()
    stretch -= level
    fade = np.hanning(2 * margin)
    stretch[:margin] *= fade[:margin]
    stretch[-margin:] *= fade[margin:]

    length = fast_length(len(stretch))
    # Single precision is twice as quick, and still far finer than any scope.
    spectrum = fft.rfft(stretch.astype(np.float32), length, norm="forward")
    passband = spectrum[: math.ceil(length / max(step, 1) / 2)]
    fine_length = fast_length(2 * OVERSAMPLING * len(passband))
    fine = fft.irfft(passband, fine_length, norm="forward")
    return _cubic(fine, (positions - first) * (fine_length / length)) + level


def _cubic(values: Samples, positions: Samples) -> Samples:
    index = np.clip(positions.astype(np.intp), 1, len(values) - 3)
    x = np.clip(positions - index, -1, 2)
    a, b, c, d = (values[index + shift] for shift in (-1, 0, 1, 2))
    curve = (a + c) / 2 - b
    twist = (d - a) / 6 + (b - c) / 2
    return b + x * (c - b + (x - 1) * (curve + (x + 1) * twist))
