"""The width of the default method's interval, from its errors on coatings that it did not see."""

import math

import numpy as np

from creepage.prediction.severity.examples import Indices
from creepage.waveform import Samples

COVERAGE = 0.9
#: How much the circuit's doubt may count, where that doubt is typical.
DOUBT_WEIGHTS = np.array([0, 0.3, 0.6, 1, 2])


def widening(doubts: Samples, weight: float) -> Samples:
    """The factor on the interval of each record. A dry coat shows less than a damp one."""
    return np.hypot(1, weight * doubts)


def doubt_weight(residuals: Samples, doubts: Samples) -> float:
    """The weight for which `widening` best follows the sizes of the errors."""

    def cost(weight: float) -> float:
        factors = widening(doubts, weight)
        return np.log(np.mean(np.abs(residuals) / factors) + 1e-12) + np.log(factors).mean()

    return float(min(DOUBT_WEIGHTS / np.median(doubts), key=cost))


def margin_of(residuals: Samples, coatings: Indices) -> float:
    """Coatings are exchangeable and records are not, so each coating gives its worst error."""
    sizes = np.abs(residuals)
    return bound_of([sizes[coatings == each].max() for each in np.unique(coatings)])


def bound_of(errors: list[float]) -> float:
    """The bound that a new error of the same kind stays under, with probability `COVERAGE`."""
    rank = math.ceil(COVERAGE * (len(errors) + 1) - 1e-9)
    return float(sorted(errors)[min(rank, len(errors)) - 1])
