"""The paper's sparse autoencoder (Eqs. 12 to 15)."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

Array = NDArray[Any]


def sigmoid(x: Array) -> Array:
    """In place, and several times quicker than SciPy's."""
    x *= 0.5
    np.tanh(x, out=x)
    x += 1
    x *= 0.5
    return x


class SparseAutoencoder(TransformerMixin, BaseEstimator):
    """One sigmoid layer each way, for inputs from 0 to 1. `curve_` is the MSE of each epoch."""

    def __init__(
        self,
        units: int = 50,
        epochs: int = 200,
        l2: float = 0.005,
        sparsity_weight: float = 4.0,
        sparsity: float = 0.01,
        random_state: int = 0,
    ) -> None:
        self.units, self.epochs, self.l2 = units, epochs, l2
        self.sparsity_weight, self.sparsity = sparsity_weight, sparsity
        self.random_state = random_state

    def fit(
        self, X: Array, y: object = None, each_epoch: Callable[[], None] = lambda: None
    ) -> Self:
        X = validate_data(self, X, dtype=np.float32)
        # Centring changes only the encoder's bias, and makes training converge far better.
        mean = X.mean(axis=0)
        cost = Cost(X, self.units, self.l2, self.sparsity_weight, self.sparsity)
        weights = cost.start(np.random.default_rng(self.random_state))
        self.curve_ = []
        for _ in islice(descend(cost, weights), self.epochs):
            self.curve_.append(cost.mse)
            each_epoch()
        encoder, bias, _, _ = cost.unpack(weights)
        self.weights_, self.bias_ = encoder, bias - mean @ encoder
        return self

    def transform(self, X: Array) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float32, reset=False)
        return sigmoid(X @ self.weights_.astype(float) + self.bias_)


class Cost:
    """Eq. 15 and its gradient, over all the weights as one vector."""

    def __init__(self, X: Array, units: int, l2: float, sparsity_weight: float, sparsity: float):
        self._X, self._centred = X, X - X.mean(axis=0)
        self._units, self._l2, self._beta, self._rho = units, l2, sparsity_weight, sparsity
        self._output, self._error = np.empty_like(X), np.empty_like(X)
        #: At the weights last tried.
        self.mse = np.nan

    def unpack(self, vector: Array) -> tuple[Array, Array, Array, Array]:
        """Views of the encoder's weights and bias, then the decoder's."""
        units, size = self._units, self._units * self._X.shape[1]
        encoder, decoder = vector[:size].reshape(-1, units), vector[size : 2 * size]
        biases = vector[2 * size :]
        return encoder, biases[:units], decoder.reshape(units, -1), biases[units:]

    def start(self, random: np.random.Generator) -> Array:
        """Small weights, and biases that already give the sparsity and the mean picture."""
        inputs = self._X.shape[1]
        limit = np.sqrt(6 / (inputs + self._units))
        weights = random.uniform(-limit, limit, 2 * inputs * self._units)
        levels = np.append(np.full(self._units, self._rho), self._X.mean(axis=0).clip(0.01, 0.99))
        return np.append(weights, np.log(levels / (1 - levels))).astype(self._X.dtype)

    def __call__(self, vector: Array) -> tuple[float, Array]:
        encoder, encoder_bias, decoder, decoder_bias = self.unpack(vector)
        records, rho = len(self._X), self._rho
        hidden = sigmoid(self._centred @ encoder + encoder_bias)
        output = np.matmul(hidden, decoder, out=self._output)
        output += decoder_bias
        error = np.subtract(sigmoid(output), self._X, out=self._error)
        squared = float(np.einsum("ij,ij->i", error, error).sum(dtype=float))
        self.mse = squared / error.size
        active = hidden.mean(axis=0, dtype=float).clip(1e-7, 1 - 1e-7)
        divergence = rho * np.log(rho / active) + (1 - rho) * np.log((1 - rho) / (1 - active))
        decayed = vector[: 2 * encoder.size]
        cost = squared / records / 2 + self._l2 / 2 * float(decayed @ decayed)

        error *= output
        error *= np.subtract(1, output, out=output)
        at_hidden = error @ decoder.T
        at_hidden += self._beta * ((1 - rho) / (1 - active) - rho / active)
        at_hidden *= hidden * (1 - hidden)
        gradient = np.empty_like(vector)
        parts = self.unpack(gradient)
        np.matmul(self._centred.T, at_hidden, out=parts[0])
        at_hidden.sum(axis=0, out=parts[1])
        np.matmul(hidden.T, error, out=parts[2])
        error.sum(axis=0, out=parts[3])
        gradient /= records
        gradient[: len(decayed)] += self._l2 * decayed
        return cost + self._beta * float(divergence.sum()), gradient


def descend(cost: Callable[[Array], tuple[float, Array]], point: Array) -> Iterator[None]:
    """L-BFGS steps that move `point`, until none helps.

    SciPy's was far too slow: it works in double precision and spends most of its time on bounds.
    """
    history: deque[tuple[Array, Array, float]] = deque(maxlen=5)
    value, gradient = cost(point)
    scale = 1 / max(float(np.linalg.norm(gradient)), 1.0)
    while True:
        step, shares = -gradient, []
        for moved, changed, curvature in reversed(history):
            shares.append(float(moved @ step) / curvature)
            step -= shares[-1] * changed
        step *= scale
        for moved, changed, curvature in history:
            step += (shares.pop() - float(changed @ step) / curvature) * moved
        for _ in range(20):
            new_value, new_gradient = cost(point + step)
            if new_value < value + 1e-4 * float(gradient @ step):
                break
            step *= 0.3
        else:
            return
        changed = new_gradient - gradient
        if (curvature := float(step @ changed)) > 0:
            history.append((step, changed, curvature))
            scale = curvature / float(changed @ changed)
        point += step
        value, gradient = new_value, new_gradient
        yield
