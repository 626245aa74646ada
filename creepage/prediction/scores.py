"""Confidence intervals and formats for the scores of both studies."""

import math

Z_95 = 1.96


def confidence(share: float, trials: int) -> tuple[float, float]:
    """Wilson's 95 % interval. SciPy's needs a whole count, and a pooled share is not one."""
    pull = Z_95**2 / trials
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + side * half) / (1 + pull) for side in (-1, 1))
    return max(low, 0), min(high, 1)


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share * 100:.1f}"
