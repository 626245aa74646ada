"""The Stockwell transform of one short record, where each call into NumPy costs more than its sums.

All that does not depend on the samples is worked out beforehand.
"""

from collections.abc import Callable

import numpy as np
from scipy import fft

from creepage.analysis.fourier import Array, turns
from creepage.analysis.gaussian_window import Window
from creepage.analysis.row_sums import DirectSums

#: The most values in a small result.
MOST_VALUES = 10_000
#: A larger matrix does not fit the processor's cache.
MOST_MATRIX_VALUES = 65_000
#: Up to this length, a matrix gives the spectrum sooner than a call of the FFT.
MOST_MATRIX_SAMPLES = 100
#: A window is cut where its weight is lost in rounding.
LEAST_WEIGHT = 1e-15

Transform = Callable[[Array], Array]


def small_transform(count: int, rows: range, window: Window, dtype: np.dtype) -> Transform | None:
    """A function from the samples to rows × times. None if that result is not small."""
    if len(rows) * count > MOST_VALUES:
        return None
    centres = np.maximum(rows, 1)
    bins = int(min((centres + window.reach(centres, LEAST_WEIGHT)).max(), count // 2)) + 1
    if 4 * bins * len(rows) * count > MOST_MATRIX_VALUES:
        return _by_fft(count, rows, window, dtype)
    return _by_matrices(_by_fft(count, rows, window, np.dtype(complex)), count, bins, dtype)


def _by_fft(count: int, rows: range, window: Window, dtype: np.dtype) -> Transform:
    under = np.add.outer(rows, np.arange(count)) % count
    weights = np.zeros(under.shape, dtype)
    has_mean = rows.start == 0
    weights[0, 0] = has_mean
    weights[has_mean:] = DirectSums(count, rows[has_mean:], window, dtype).weights()
    to_bins = _fourier_matrix(count, count) if count <= MOST_MATRIX_SAMPLES else None

    def transform(samples: Array) -> Array:
        double = samples.astype(float, copy=False)
        spectrum = fft.fft(double) if to_bins is None else double.dot(to_bins).view(complex)
        weighted = spectrum.astype(dtype, copy=False)[under]
        weighted *= weights
        return fft.ifft(weighted, overwrite_x=True)

    return transform


def _by_matrices(linear: Transform, count: int, bins: int, dtype: np.dtype) -> Transform:
    """One matrix gives the lowest bins. The other holds the transform of each sine and cosine."""
    real = np.finfo(dtype).dtype
    to_bins = _fourier_matrix(count, bins).astype(real)
    waves = fft.irfft(np.eye(2 * bins).view(complex), count)
    transforms = np.array([linear(wave) for wave in waves], dtype)
    matrix, shape = transforms.view(real).reshape(len(waves), -1), transforms.shape[1:]
    return lambda samples: np.ndarray(shape, dtype, samples.dot(to_bins).dot(matrix))


def _fourier_matrix(count: int, bins: int) -> Array:
    """Samples × the lowest bins, with the real and imaginary part of each side by side."""
    return turns(-np.outer(np.arange(count), np.arange(bins)) / count).view(float)
