"""The default method: ESDD by regression, with an interval calibrated on unseen coatings."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from creepage.prediction.severity.choices import Choice, having
from creepage.prediction.severity.circuit import Circuit
from creepage.prediction.severity.conformal import bound_of, doubt_weight, margin_of, widening
from creepage.prediction.severity.examples import (
    Example,
    Indices,
    coatings_of,
    folds,
    labels_of,
    thinned,
)
from creepage.prediction.severity.features import STRETCHES, Observation
from creepage.prediction.severity.gaussian_process import GaussianProcess
from creepage.waveform import Samples

FOLDS = 5
SPECIMEN_FOLDS = 8
#: Keeps a feature that hardly varied in training from being blown up in a new record.
LEAST_SPREAD = 0.005
LEAST_SPREAD_OF = {"temperature": 1.0, "humidity": 1.0, "test voltage": 0.1}
#: Fitting time grows with the cube of the records, and more than this many add little.
MOST_RECORDS = 1_200
#: Errors are relative above this share of the median ESDD, and absolute below it.
KNEE = 0.15
#: Candidates whose error is within this factor of the best are averaged.
NEARLY_BEST = 1.05
#: A coating is suspect beyond this many robust standard deviations, and beyond this factor.
SUSPECT_SIGMAS, SUSPECT_FACTOR = 4.0, 1.3
CIRCUIT = "the circuit's estimate"
SIZES = (
    *(CIRCUIT, "test voltage", "temperature", "humidity", "size"),
    *("RMS", "clean RMS", "RMS above clean", "RMS added in quadrature"),
    *(f"{whole}resistive current, {part}" for whole in ("", "whole ") for part in STRETCHES),
)


class Candidate(NamedTuple):
    curved: bool
    #: None for every feature.
    features: tuple[str, ...] | None


CANDIDATES = {
    "plane through all features": Candidate(False, None),
    "surface through all features": Candidate(True, None),
    "surface through the sizes": Candidate(True, SIZES),
}


class Interval(NamedTuple):
    """mg/cm²."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Suspect:
    """A coating whose measured ESDD disagrees with the held-out estimate from its waveforms."""

    coating: str
    measured_mg_cm2: float
    estimated_mg_cm2: float


@dataclass(frozen=True, eq=False)
class Member:
    """A fitted candidate."""

    names: list[str]
    process: GaussianProcess


@dataclass(frozen=True, eq=False)
class Regression:
    """Predicts log(ESDD + offset) from one choice of inputs."""

    choice: Choice
    names: list[str]
    means: Samples
    spreads: Samples
    offset_mg_cm2: float
    #: None in a model of format 1.
    circuit: Circuit | None
    members: list[Member]
    #: Half the interval's width, on the logarithmic scale, before `widening`.
    margin: float
    doubt_weight: float
    suspects: list[Suspect]
    #: If it learnt from classes, the typical held-out level of each, by label. Its estimates are
    #: then no ESDD, and serve only for `nearest_label`.
    class_levels: dict[int, float] = field(default_factory=dict)

    def nearest_label(self, interval: Interval) -> int:
        level = math.log(interval.estimate + self.offset_mg_cm2)
        return min(self.class_levels, key=lambda label: abs(self.class_levels[label] - level))

    def predict(self, seen: Observation, specimen: str | None) -> Interval:
        specimens = [specimen if self.choice.specimens else None]
        values, margin = seen.values(self.choice.groups), self.margin
        if self.circuit:
            (values[CIRCUIT],), doubts = self.circuit.estimate(
                [seen], specimens, self.offset_mg_cm2
            )
            margin *= widening(doubts, self.doubt_weight)[0]
        X = (np.array([[values[name] for name in self.names]]) - self.means) / self.spreads
        level = np.mean(
            [m.process.predict(_columns(X, self.names, m.names), specimens) for m in self.members]
        )
        # The cap only keeps the exponential finite for a record that is declined anyway.
        levels = np.minimum(level + np.array([0, -margin, margin]), 20)
        return Interval(*np.maximum(np.exp(levels) - self.offset_mg_cm2, 0).tolist())

    @classmethod
    def fit(
        cls,
        examples: Sequence[Example],
        choice: Choice,
        tick: Callable[[], None],
        gives_esdd: bool = True,
    ) -> Self:
        data = _Data(having(examples, choice.groups), choice, tick)
        unseen, doubts = data.residuals(list(CANDIDATES), folds(data.examples, FOLDS))
        errors = np.abs(unseen).mean(axis=1)
        best = errors <= NEARLY_BEST * errors.min()
        chosen, residuals = list(compress(CANDIDATES, best)), unseen[best].mean(axis=0)
        weight = doubt_weight(residuals, doubts)
        factors = widening(doubts, weight)
        margin = margin_of(residuals / factors, data.coatings)

        specimens, numbers = np.unique([e.specimen for e in data.examples], return_inverse=True)
        class_levels = {} if gives_esdd else data.class_levels(residuals)
        if not (choice.specimens or class_levels) and len(specimens) > 1:
            unseen, doubts = data.residuals(chosen, numbers % SPECIMEN_FOLDS)
            left_out = unseen.mean(axis=0) / widening(doubts, weight)
            # A specimen's coatings share its error, so each specimen counts once.
            masks = [numbers == number for number in range(len(specimens))]
            margins = [margin_of(left_out[own], data.coatings[own]) for own in masks]
            margin = max(margin, bound_of(margins))

        suspects = [] if class_levels else data.suspects(residuals, factors)
        doubted = {suspect.coating for suspect in suspects}
        trusted = np.flatnonzero([each.coating not in doubted for each in data.examples])
        fit = data.fitted(chosen, trusted)
        return cls(
            choice=choice,
            names=data.names,
            means=data.means,
            spreads=data.spreads,
            offset_mg_cm2=data.offset,
            circuit=fit.circuit,
            members=fit.members,
            margin=margin,
            doubt_weight=weight,
            suspects=suspects,
            class_levels=class_levels,
        )


class _Fit(NamedTuple):
    circuit: Circuit
    members: list[Member]
    #: For all the records, also those that it was not fitted to.
    inputs: Samples
    doubts: Samples


class _Data:
    """Training records as standardised features and log(ESDD + offset)."""

    def __init__(self, examples: list[Example], choice: Choice, tick: Callable[[], None]):
        self.examples, self.coatings = examples, coatings_of(examples)
        self._choice, self._tick = choice, tick
        self._specimens = [each.specimen if choice.specimens else None for each in examples]
        esdd = np.array([each.esdd_mg_cm2 for each in examples])
        self.offset = KNEE * float(np.median(esdd)) + 1e-6
        self._y = np.log(esdd + self.offset)
        self.names = [CIRCUIT, *examples[0].seen.values(choice.groups)]
        self._X = np.array([list(each.seen.values(choice.groups).values()) for each in examples])
        # The circuit's estimate is on the scale of what it estimates.
        self.means = np.append(self._y.mean(), self._X.mean(axis=0))
        least = [LEAST_SPREAD_OF.get(name, LEAST_SPREAD) for name in self.names]
        self.spreads = np.append(self._y.std(), self._X.std(axis=0)) + least

    def fitted(self, candidates: list[str], rows: Indices) -> _Fit:
        rows = rows[thinned([self.examples[row] for row in rows], MOST_RECORDS)]
        known = [self.examples[row] for row in rows]
        circuit = Circuit.fit(known, self._choice.groups, self._choice.specimens)
        first, doubts = circuit.estimate(
            [e.seen for e in self.examples], self._specimens, self.offset
        )
        X = (np.column_stack([first, self._X]) - self.means) / self.spreads
        varying = list(compress(self.names, [True, *(np.ptp(self._X[rows], axis=0) > 0)]))
        members = []
        for curved, features in (CANDIDATES[name] for name in candidates):
            self._tick()
            names = [name for name in varying if features is None or name in features]
            process = GaussianProcess.fit(
                _columns(X[rows], self.names, names),
                self._y[rows],
                self.coatings[rows],
                [each.specimen for each in known],
                curved,
            )
            members.append(Member(names, process))
        return _Fit(circuit, members, X, doubts)

    def residuals(self, candidates: list[str], fold_of: Indices) -> tuple[Samples, Samples]:
        """Under a fit to the other folds: candidates × records of errors, and the doubts."""
        residuals, doubts = np.tile(-self._y, (len(candidates), 1)), np.empty(len(self._y))
        for fold in np.unique(fold_of):
            held = fold_of == fold
            fit = self.fitted(candidates, np.flatnonzero(~held))
            doubts[held], specimens = fit.doubts[held], list(compress(self._specimens, held))
            for errors, member in zip(residuals, fit.members, strict=True):
                inputs = _columns(fit.inputs[held], self.names, member.names)
                errors[held] += member.process.predict(inputs, specimens)
        return residuals, doubts

    def class_levels(self, residuals: Samples) -> dict[int, float]:
        levels, labels = self._y + residuals, labels_of(self.examples)
        return {int(k): float(np.median(levels[labels == k])) for k in np.unique(labels)}

    def suspects(self, residuals: Samples, factors: Samples) -> list[Suspect]:
        """The worst first. `factors` say how much less sure each record is than the surest."""
        weights = np.bincount(self.coatings, factors**-2)
        misses = np.bincount(self.coatings, residuals / factors**2) / weights
        sizes = np.abs(misses) * np.sqrt(weights / np.bincount(self.coatings))
        unusual = sizes > SUSPECT_SIGMAS * 1.4826 * np.median(sizes)
        suspects = []
        for coating in np.argsort(-sizes):
            if unusual[coating] and abs(misses[coating]) > math.log(SUSPECT_FACTOR):
                row = int(np.argmax(self.coatings == coating))
                example, estimate = self.examples[row], math.exp(self._y[row] + misses[coating])
                suspects.append(
                    Suspect(example.coating, example.esdd_mg_cm2, max(estimate - self.offset, 0))
                )
        return suspects


def _columns(X: Samples, names: list[str], wanted: list[str]) -> Samples:
    return X[:, [names.index(name) for name in wanted]]
