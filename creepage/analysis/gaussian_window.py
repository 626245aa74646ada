"""The generalised Gaussian window of the Stockwell transform."""

import math
from dataclasses import dataclass

import numpy as np

from creepage.analysis.fourier import Array
from creepage.errors import CreepageError
from creepage.waveform import Samples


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


def check_window(window: Window) -> None:
    if not isinstance(window, Window):
        raise CreepageError(f"The window must be a Window, such as PAPER, not {window!r}.")
