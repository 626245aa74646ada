"""A first estimate of ESDD from an equivalent circuit, for the regression to refine.

The fundamental is √(capacitive² + (blocks + surface)²), and the surface current is a power of the
ESDD times a factor for the conditions. Fitting that to the training records finds the clean
current, also where no clean record was taken.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logsumexp, softmax

from creepage.prediction.severity.examples import Example
from creepage.prediction.severity.features import Observation
from creepage.waveform import Samples

#: The effect of humidity is a broken line through at most this many humidities, this far apart.
MOST_KNOTS, LEAST_KNOT_STEP_PCT = 7, 3.0
GRID_POINTS = 600
#: The training coats are blurred by this much of log ESDD to give the prior.
PRIOR_WIDTH = 0.3
#: The relative errors that are tried, for the instrument and for the coat.
ERRORS = np.geomspace(3e-4, 1, 28)
REWEIGHTINGS = 3
LEAST_VARIANCE = 1e-5


class _Terms(NamedTuple):
    """For each record, what the logarithm of each current is linear in."""

    #: The logarithms of the fundamental and of the clean reference's, over the voltage.
    measured: Samples
    clean: Samples
    capacitive: Samples
    blocks: Samples
    surface: Samples


@dataclass(frozen=True, eq=False)
class Circuit:
    groups: list[str]
    #: These get their own capacitance and housing.
    specimens: list[str]
    humidity_knots: Samples
    #: The middle of the training records, from which the terms are counted.
    usual_kv: float
    usual_c: float
    usual_a_per_kv: float
    usual_mg_cm2: float
    #: Those of the capacitive, blocks and surface terms, then the power of ESDD.
    weights: Samples
    #: The relative scatter of the whole current, and that of the surface current.
    instrument_error: float
    coat_error: float
    #: Values of log(ESDD / usual), and the logarithm of how likely each is beforehand.
    grid: Samples
    prior: Samples

    def estimate(
        self, seen: Sequence[Observation], specimens: Sequence[str | None], offset_mg_cm2: float
    ) -> tuple[Samples, Samples]:
        """The mean and standard deviation of log(ESDD + offset), given the fundamental.

        On a dry or light coat the surface current is lost in the rest, and the deviation is large.
        """
        terms = self._terms(seen, specimens)
        expected, (_, _, share) = _currents(self.weights, terms, self.grid[:, None])
        scatter = np.hypot(self.instrument_error, self.coat_error * share)
        fit = -np.square((expected - terms.measured) / scatter) / 2 - np.log(scatter)
        levels = np.log(self.usual_mg_cm2 * np.exp(self.grid) + offset_mg_cm2)
        chances = softmax(fit + self.prior[:, None], axis=0)
        mean = levels @ chances
        return mean, np.sqrt(np.maximum(levels**2 @ chances - mean**2, LEAST_VARIANCE))

    @classmethod
    def fit(cls, examples: Sequence[Example], groups: list[str], specimens: list[str]) -> Self:
        seen = [each.seen for each in examples]
        esdd = np.array([each.esdd_mg_cm2 for each in examples])
        usual = float(esdd.mean()) + 1e-9
        levels = np.log(esdd / usual + 1e-3)
        grid = np.linspace(levels.min() - 1, levels.max() + 1.5, GRID_POINTS)
        blank = cls(
            groups=groups,
            specimens=specimens,
            humidity_knots=_knots(_column(seen, groups, "humidity")),
            usual_kv=float(np.median([each.voltage_kv for each in seen])),
            usual_c=float(_column(seen, groups, "temperature").mean()),
            usual_a_per_kv=float(np.quantile([e.fundamental_a / e.voltage_kv for e in seen], 0.1)),
            usual_mg_cm2=usual,
            weights=np.empty(0),
            instrument_error=0.05,
            coat_error=0.0,
            grid=grid,
            prior=logsumexp(-np.square((grid[:, None] - levels) / PRIOR_WIDTH) / 2, axis=1),
        )
        return blank._fitted(blank._terms(seen, [each.specimen for each in examples]), levels)

    def _fitted(self, terms: _Terms, levels: Samples) -> Self:
        from scipy import optimize  # It is slow to load, and a prediction does not need it.

        usual, spreads = self._expected_weights()
        columns = (terms.capacitive, terms.blocks, np.column_stack([terms.surface, levels]))

        def misses(weights: Samples, scatter: Samples) -> Samples:
            expected, _ = _currents(weights, terms, levels)
            return np.append((expected - terms.measured) / scatter, (weights - usual) / spreads)

        def slopes(weights: Samples, scatter: Samples) -> Samples:
            shares = _currents(weights, terms, levels)[1]
            parts = [(s / scatter)[:, None] * c for s, c in zip(shares, columns, strict=True)]
            return np.vstack([np.hstack(parts), np.diag(1 / spreads)])

        weights, errors = usual, (self.instrument_error, self.coat_error)
        share = np.zeros(len(levels))
        for _ in range(REWEIGHTINGS):
            scatter = np.hypot(errors[0], errors[1] * share)
            weights = optimize.least_squares(
                misses,
                weights,
                slopes,
                loss="soft_l1",
                f_scale=2,
                ftol=1e-4,
                max_nfev=30,
                args=(scatter,),
            ).x
            expected, (_, _, share) = _currents(weights, terms, levels)
            errors = _likeliest_errors(expected - terms.measured, share)
        return replace(self, weights=weights, instrument_error=errors[0], coat_error=errors[1])

    def _expected_weights(self) -> tuple[Samples, Samples]:
        """Each weight's usual value, and how far it may stray. The order is that of `_terms`."""
        count, between_specimens = len(self.specimens), 0.03 if "current" in self.groups else 0.3
        capacitive = [(0, 1), (0, 0.3), *[(0, between_specimens)] * count]
        blocks = [(-3, 2), (0, 5)]
        surface = [*[(0, 3)] * len(self.humidity_knots), (0, 2), (0, 0.05), *[(0, 0.1)] * count]
        usual, spreads = np.transpose([*capacitive, *blocks, *surface, (1, 1)])
        return usual, spreads

    def _terms(self, seen: Sequence[Observation], specimens: Sequence[str | None]) -> _Terms:
        kv, ones = np.array([each.voltage_kv for each in seen]), np.ones(len(seen))
        voltage, usual_a = np.log(kv / self.usual_kv), kv * self.usual_a_per_kv
        own = np.array([[name == known for known in self.specimens] for name in specimens], float)
        humidity, knots = _column(seen, self.groups, "humidity"), self.humidity_knots
        wetness = [np.interp(humidity, knots, corner) for corner in np.eye(len(knots))]
        warmth = _column(seen, self.groups, "temperature") - self.usual_c
        clean_a = [each.clean_fundamental_a for each in seen]
        return _Terms(
            measured=np.log(np.array([each.fundamental_a for each in seen]) / usual_a),
            clean=np.log(np.array(clean_a) / usual_a) if "current" in self.groups else 0 * ones,
            capacitive=np.column_stack([ones, voltage, own]),
            blocks=np.column_stack([ones, voltage]),
            surface=np.column_stack([*wetness, voltage, warmth, own]),
        )


def _currents(
    weights: Samples, terms: _Terms, levels: Samples
) -> tuple[Samples, tuple[Samples, Samples, Samples]]:
    """The logarithm of the fundamental, and its slope by the logarithm of each of its parts."""
    first, last = terms.capacitive.shape[1], -1 - terms.surface.shape[1]
    of_capacitive, of_blocks, of_surface = weights[:first], weights[first:last], weights[last:-1]
    # The limits keep a wild step of the fit finite.
    capacitive, blocks, surface = (
        np.exp(logarithm.clip(-30, 30))
        for logarithm in (
            terms.clean + terms.capacitive @ of_capacitive,
            terms.blocks @ of_blocks,
            terms.surface @ of_surface + weights[-1] * levels,
        )
    )
    square = capacitive**2 + (blocks + surface) ** 2
    resistive = (blocks + surface) / square
    return np.log(square) / 2, (capacitive**2 / square, blocks * resistive, surface * resistive)


def _likeliest_errors(misses: Samples, share: Samples) -> tuple[float, float]:
    """Judged by absolute misses, so that a few wrong labels count for little."""
    scatter = np.hypot(ERRORS[:, None, None], ERRORS[:, None] * share)
    cost = (np.abs(misses) / scatter + np.log(scatter)).sum(axis=2)
    instrument, coat = np.sqrt(np.pi / 2) * ERRORS[list(divmod(int(cost.argmin()), len(ERRORS)))]
    return float(instrument), float(coat)


def _column(seen: Sequence[Observation], groups: list[str], name: str) -> Samples:
    """A part of the climate. One that is not used is 0."""
    return np.array([each.features[name][name] if name in groups else 0.0 for each in seen])


def _knots(humidities: Samples) -> Samples:
    first, *inner, last = np.quantile(humidities, np.linspace(0, 1, MOST_KNOTS), method="nearest")
    knots = [first]
    for value in inner:
        if min(value - knots[-1], last - value) >= LEAST_KNOT_STEP_PCT:
            knots.append(value)
    return np.unique([*knots, last])
