"""A trained network with its input scaling, and how one is trained."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from creepage.prediction.flashover import marquardt
from creepage.prediction.flashover.network import Network
from creepage.waveform import Samples

LOW, HIGH = 0.2, 0.8
#: Each start gets a few epochs, and the most promising are trained to the end.
STARTS, TRIAL_EPOCHS, FINALISTS = 12, 16, 4


def scaled(inputs: Samples, lowest: Samples, highest: Samples) -> Samples:
    """The training range maps to 0.2–0.8. An input that never varied sits in the middle."""
    span = highest - lowest
    share = np.divide(inputs - lowest, span, out=np.full(inputs.shape, 0.5), where=span > 0)
    return LOW + (HIGH - LOW) * share


def nearest_outcome(outputs: Samples) -> NDArray[np.int64]:
    return np.rint(outputs).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Fitted:
    network: Network
    weights: Samples
    lowest: Samples
    highest: Samples
    #: The training MSE by epoch.
    curve: Samples

    def output(self, inputs: Samples) -> Samples:
        """From 0 to 2."""
        plain = scaled(inputs, self.lowest, self.highest)
        return self.network.output(self.weights, plain).clip(0, 2)


def fit_network(
    shape: tuple[int, ...],
    inputs: Samples,
    outcomes: NDArray[np.int64],
    seed: int = 0,
    pulse: Callable[[], None] = lambda: None,
) -> Fitted:
    """Train from several starts. `pulse` is called between them, and raises to cancel."""
    network, random = Network(shape), np.random.default_rng(seed)
    lowest, highest = inputs.min(axis=0), inputs.max(axis=0)
    plain = scaled(inputs, lowest, highest)
    # Standardise the inputs, so that weight decay treats them all alike.
    centre, spread = plain.mean(axis=0), np.where(highest > lowest, plain.std(axis=0), 1)
    rows, targets = (plain - centre) / spread, outcomes.astype(np.float64) - 1
    fits = [
        marquardt.start(network, network.random_weights(random), rows, targets)
        for _ in range(STARTS)
    ]
    # BLAS threads only slow down matrices this small.
    with threadpool_limits(1, "blas"):
        for epochs, kept in ((TRIAL_EPOCHS, FINALISTS), (marquardt.MOST_EPOCHS, 1)):
            for place, fit in enumerate(fits):
                pulse()
                fits[place] = marquardt.train(network, fit, rows, targets, epochs)
            fits = sorted(fits, key=lambda fit: -fit.evidence)[:kept]
    # Fold the standardising into the weights, which then take the inputs at 0.2–0.8.
    weights = fits[0].weights.copy()
    first, *_, last = network.layers(weights)
    first[:-1] /= spread[:, None]
    first[-1] -= centre @ first[:-1]
    last[-1] += 1
    return Fitted(network, weights, lowest, highest, np.array(fits[0].curve))
