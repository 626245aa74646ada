"""Regression by a Gaussian process: a plane plus a smooth surface, with a weight for each input.

Each specimen adds an offset. Without that, a feature that merely tells the specimens apart would
be made to explain their housings, and would mislead on a new specimen.

scikit-learn's builds a records × records gradient for each weight, and gives its plane no weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from creepage.prediction.severity.kernels import rbf
from creepage.waveform import Samples

#: The weights are learnt on at most this many records of each layer.
MOST_IN_LAYER = 250
#: How far the logarithm of a weight is expected to stray from its start.
PRIOR_SPREAD = 2.0


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    """A fitted process, for standardised inputs."""

    scales: Samples
    centres: Samples
    heights: Samples
    slopes: Samples
    level: float
    #: By specimen.
    offsets: dict[str, float]

    def predict(self, X: Samples, specimens: Sequence[str | None]) -> Samples:
        offsets = np.array([self.offsets.get(name or "", 0.0) for name in specimens])
        surface = rbf(X * self.scales, self.centres) @ self.heights
        return self.level + X @ self.slopes + surface + offsets

    @classmethod
    def fit(
        cls,
        X: Samples,
        y: Samples,
        coatings: NDArray[np.intp],
        specimens: Sequence[str],
        curved: bool,
    ) -> Self:
        # Imported here, because these are slow to load and a prediction needs neither.
        from scipy import linalg, optimize

        level, spread = y.mean(), y.std() or 1.0
        y = (y - level) / spread
        names, numbers = np.unique(specimens, return_inverse=True)
        shared = (numbers[:, None] == numbers).astype(float)
        layers = [(X[rows], y[rows], shared[np.ix_(rows, rows)]) for rows in _layers(coatings)]
        inputs = X.shape[1]
        start = np.log(
            [0.3 / inputs**0.5] * inputs + [0.5 / inputs**0.5] * inputs + [0.5, 0.1, 0.25]
        )
        found = optimize.minimize(
            _cost,
            start,
            (start, layers, curved),
            "L-BFGS-B",
            jac=True,
            bounds=[(-8, 2)] * (len(start) - 1) + [(-4.5, 1)],
            options={"maxiter": 15, "ftol": 1e-4},
        )
        slopes, scales, height, offset, noise = _unpack(found.x, curved)
        covariance = sum(_kernels(X, slopes, scales, height)) + offset**2 * shared
        # A coating's records share its error, so together they count as one.
        variances = noise**2 * np.bincount(coatings)[coatings]
        weights = linalg.solve(covariance + np.diag(variances), y, assume_a="pos") * spread
        offsets = offset**2 * np.bincount(numbers, weights)
        return cls(
            scales,
            X * scales,
            weights * height**2,
            slopes**2 * (weights @ X),
            float(level),
            dict(zip(names.tolist(), offsets.tolist(), strict=True)),
        )


def _layers(coatings: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    """Two samples with one record of each coating. Two of one coating would hide the noise."""
    random = np.random.default_rng(0)
    order = random.permutation(len(coatings))
    return [
        rows[random.permutation(np.unique(coatings[rows], return_index=True)[1])[:MOST_IN_LAYER]]
        for rows in (order, order[::-1])
    ]


def _unpack(logs: Samples, curved: bool) -> tuple[Samples, Samples, float, float, float]:
    slopes, scales = np.exp(logs[:-3]).reshape(2, -1)
    height, offset, noise = np.exp(logs[-3:])
    return slopes, scales, height * curved, offset, noise


def _kernels(
    X: Samples, slopes: Samples, scales: Samples, height: float
) -> tuple[Samples, Samples]:
    sloped, scaled = X * slopes, X * scales
    return sloped @ sloped.T, height**2 * rbf(scaled, scaled)


def _cost(
    logs: Samples, usual: Samples, layers: list[tuple[Samples, Samples, Samples]], curved: bool
) -> tuple[float, Samples]:
    """The negative log posterior of the weights, and its gradient."""
    from scipy.linalg import lapack  # As in `fit`.

    slopes, scales, height, offset, noise = _unpack(logs, curved)
    cost, gradient = 0.0, np.zeros_like(logs)
    for X, y, shared in layers:
        plane, surface = _kernels(X, slopes, scales, height)
        root = np.linalg.cholesky(plane + surface + offset**2 * shared + noise**2 * np.eye(len(y)))
        inverse_root = lapack.dtrtri(root, lower=True)[0]
        inverse = inverse_root.T @ inverse_root
        weights = inverse @ y
        cost += y @ weights / 2 + np.log(np.diag(root)).sum()
        pull = inverse - np.outer(weights, weights)
        bend = pull * surface
        by_slopes = slopes**2 * (X * (pull @ X)).sum(axis=0)
        by_scales = scales**2 * ((X * (bend @ X)).sum(axis=0) - bend.sum(axis=1) @ X**2)
        by_sizes = [bend.sum(), offset**2 * np.vdot(pull, shared), noise**2 * np.trace(pull)]
        gradient += np.concatenate([by_slopes, by_scales, by_sizes])
    away = (logs - usual) / PRIOR_SPREAD
    return float(cost / len(layers) + away @ away / 2), gradient / len(layers) + away / PRIOR_SPREAD
