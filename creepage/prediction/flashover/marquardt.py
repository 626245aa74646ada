"""Levenberg–Marquardt training, with a weight decay that the data choose.

SciPy's cannot stop at an error goal, change the decay on the way, or fit more weights than rows.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from creepage.prediction.flashover.network import Network
from creepage.waveform import Samples

GOAL_MSE = 1e-4
MOST_EPOCHS = 500
FIRST_DECAY, LEAST_DECAY = 0.03, 1e-3
#: The decay is estimated anew after each round of this many epochs.
ROUND = 8
#: Training ends when a round adds less than this to the log evidence, for each test.
STALLED = 0.00125


@dataclass(frozen=True, eq=False)
class Fit:
    weights: Samples
    #: The training MSE before the first epoch and after each.
    curve: list[float]
    decay: float
    #: MacKay's log evidence: how well the fit explains the data, less a price for complexity.
    evidence: float


def start(network: Network, weights: Samples, inputs: Samples, targets: Samples) -> Fit:
    mse = float(np.mean(_errors(network, weights, inputs, targets) ** 2))
    return Fit(weights, [mse], FIRST_DECAY, -math.inf)


def train(network: Network, fit: Fit, inputs: Samples, targets: Samples, epochs: int) -> Fit:
    """Carry on until the goal is met, nothing improves, or the fit has had `epochs` in all."""
    while len(fit.curve) <= epochs and fit.curve[-1] > GOAL_MSE:
        before = fit
        fit = _round(network, fit, inputs, targets, min(ROUND, epochs + 1 - len(fit.curve)))
        if fit.evidence < before.evidence + STALLED * len(targets):
            break
    return fit


def _round(network: Network, fit: Fit, inputs: Samples, targets: Samples, epochs: int) -> Fit:
    weights, curve, decay, damping = fit.weights, list(fit.curve), fit.decay, 0.1
    identity = np.eye(network.size)
    errors = _errors(network, weights, inputs, targets)
    for _ in range(epochs):
        missed = errors != 0
        jacobian = network.jacobian(weights, inputs[missed])
        curvature, gradient = jacobian @ jacobian.T, jacobian @ errors[missed] + decay * weights
        cost = errors @ errors + decay * weights @ weights
        while damping < 1e10:
            damped = (curvature + (decay + damping) * identity).T
            trial = weights - lapack.dposv(damped, gradient, lower=True, overwrite_a=True)[1]
            trial_errors = _errors(network, trial, inputs, targets)
            if trial_errors @ trial_errors + decay * trial @ trial < cost:
                weights, errors, damping = trial, trial_errors, damping / 3
                break
            damping *= 4
        curve.append(float(np.mean(errors**2)))
        if curve[-1] <= GOAL_MSE:
            break
    factor = lapack.dpotrf(curvature + decay * identity, lower=True)[0]
    inverse = lapack.dtrtri(factor, lower=True)[0]
    # MacKay's effective number of parameters: the weights that the data determine.
    determined = network.size - decay * float(np.sum(inverse**2))
    misfit, length = float(errors @ errors), float(weights @ weights)
    complexity = float(np.log(np.diag(factor) / math.sqrt(decay)).sum())
    evidence = -len(targets) / 2 * math.log(misfit + decay * length) - complexity
    noise = misfit / max(len(targets) - determined, 1)
    return Fit(weights, curve, max(noise * determined / length, LEAST_DECAY), evidence)


def _errors(network: Network, weights: Samples, inputs: Samples, targets: Samples) -> Samples:
    """Targets are −1, 0 and 1. An output below a target of −1, or above one of 1, is no error."""
    errors = network.output(weights, inputs) - targets
    errors[errors * targets > 0] = 0
    return errors
