"""Moving the voltage's samples to the instants at which a multiplexer sampled a current."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: The samples that are needed on each side, for a shift of up to one sample either way.
MARGIN = 3
_DITHER = np.random.default_rng(0).uniform(-0.5, 0.5, 10_007).astype(np.float32)


def with_margins(codes: NDArray[Any], before: int, after: int) -> NDArray[np.floating]:
    """`codes` has so many spare samples at each end. Where the stream ends, a cubic goes on."""
    exact = np.float32 if codes.itemsize <= 2 else np.float64
    first, last = _continued(codes[3::-1], MARGIN - before), _continued(codes[-4:], MARGIN - after)
    return np.concatenate([first[::-1], codes, last], dtype=exact)


def shifted(padded: NDArray[np.floating], samples: float, dtype: np.dtype[Any]) -> NDArray[Any]:
    """The codes that a converter would have given `samples` later. It drops the margins."""
    codes = np.correlate(padded, _weights(samples).astype(padded.dtype), "valid")
    # Plain rounding would give back the old code wherever the shift changes it by less than half.
    codes += np.resize(_DITHER, len(codes))
    limits = np.iinfo(dtype)
    return np.rint(codes, out=codes).clip(limits.min, limits.max, out=codes).astype(dtype)


@lru_cache(maxsize=64)
def _weights(samples: float) -> NDArray[np.float64]:
    """Lagrange's, for the polynomial through a sample and its neighbours."""
    places = range(-MARGIN, MARGIN + 1)
    return np.array(
        [
            math.prod((samples - other) / (place - other) for other in places if other != place)
            for place in places
        ]
    )


def _continued(codes: NDArray[Any], count: int) -> NDArray[Any]:
    if not count:
        return np.empty(0)
    curve = np.polyfit(np.arange(len(codes)), codes, len(codes) - 1)
    return np.polyval(curve, len(codes) + np.arange(count))
