"""The default method: ESDD by regression, with an interval calibrated on unseen coatings."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from creepage.prediction.severity.examples import Example, Indices, coatings_of, folds, thinned
from creepage.prediction.severity.features import Observation
from creepage.prediction.severity.gaussian_process import GaussianProcess
from creepage.waveform import Samples

COVERAGE = 0.9
FOLDS = 5
SPECIMEN_FOLDS = 8
#: Keeps a feature that hardly varied in training from being blown up in a new record.
LEAST_SPREAD = 0.005
#: Fitting time grows with the cube of the records, and more than this many add little.
MOST_RECORDS = 1_200
#: Errors are relative above this share of the median ESDD, and absolute below it.
KNEE = 0.15
#: Candidates whose error is within this factor of the best are averaged.
NEARLY_BEST = 1.05
#: A group of features is used if this share of the records has it.
LEAST_SHARE = 0.8
#: A coating is suspect beyond this many robust standard deviations, and beyond this factor.
SUSPECT_SIGMAS, SUSPECT_FACTOR = 4.0, 1.3
SIZES = ("test voltage", "RMS", "clean RMS", "RMS above clean", "RMS added in quadrature")


class Candidate(NamedTuple):
    curved: bool
    #: None for every feature.
    features: tuple[str, ...] | None


CANDIDATES = {
    "plane through all features": Candidate(False, None),
    "surface through all features": Candidate(True, None),
    "surface through the RMS values": Candidate(True, SIZES),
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
class Regression:
    """Predicts log(ESDD + offset) from some groups of features."""

    groups: list[str]
    names: list[str]
    means: Samples
    spreads: Samples
    offset_mg_cm2: float
    #: The candidates that were chosen, by name.
    members: dict[str, GaussianProcess]
    specimens: list[str]
    #: Half the interval's width, on the logarithmic scale: for trained specimens, and for new ones.
    margin: float
    stranger_margin: float
    suspects: list[Suspect]

    def predict(self, seen: Observation, specimen: str | None) -> Interval:
        values = _values(seen, self.groups)
        X = (np.array([[values[name] for name in self.names]]) - self.means) / self.spreads
        level = np.mean(
            [fit.predict(_columns(X, self.names, n)) for n, fit in self.members.items()]
        )
        margin = self.margin if specimen in self.specimens else self.stranger_margin
        # The cap only keeps the exponential finite for a record that is declined anyway.
        levels = np.minimum(level + np.array([0, -margin, margin]), 20)
        return Interval(*np.maximum(np.exp(levels) - self.offset_mg_cm2, 0).tolist())

    @classmethod
    def fit(
        cls,
        examples: Sequence[Example],
        groups: list[str],
        tick: Callable[[], None],
        for_new_specimens: bool = True,
    ) -> Self:
        """With `for_new_specimens`, also calibrate by leaving out whole specimens."""
        data = _Data([e for e in examples if set(groups) <= e.seen.features.keys()], groups, tick)
        fold_of = folds(data.examples, FOLDS)
        unseen = {name: data.residuals(name, fold_of) for name in CANDIDATES}
        errors = {name: np.abs(residuals).mean() for name, residuals in unseen.items()}
        chosen = [name for name in errors if errors[name] <= NEARLY_BEST * min(errors.values())]
        residuals = np.mean([unseen[name] for name in chosen], axis=0)
        margin = stranger_margin = _conformal_margin(residuals, data.coatings)

        specimens, numbers = np.unique([e.specimen for e in data.examples], return_inverse=True)
        if for_new_specimens and len(specimens) > 1:
            left_out = np.mean(
                [data.residuals(n, numbers % SPECIMEN_FOLDS) for n in chosen], axis=0
            )
            # A specimen's coatings share its error, so each specimen counts once.
            masks = [numbers == number for number in range(len(specimens))]
            margins = [_conformal_margin(left_out[own], data.coatings[own]) for own in masks]
            stranger_margin = max(margin, _conformal_bound(margins))

        suspects = data.suspects(residuals)
        doubted = {suspect.coating for suspect in suspects}
        trusted = np.flatnonzero([each.coating not in doubted for each in data.examples])
        return cls(
            groups=groups,
            names=data.names,
            means=data.means,
            spreads=data.spreads,
            offset_mg_cm2=data.offset,
            members={name: data.fitted(name, trusted) for name in chosen},
            specimens=specimens.tolist(),
            margin=margin,
            stranger_margin=stranger_margin,
            suspects=suspects,
        )


class _Data:
    """Training records as standardised features and log(ESDD + offset)."""

    def __init__(self, examples: list[Example], groups: list[str], tick: Callable[[], None]):
        self.examples, self.coatings, self._tick = examples, coatings_of(examples), tick
        self.names = list(_values(examples[0].seen, groups))
        X = np.array([list(_values(each.seen, groups).values()) for each in examples])
        self.means, self.spreads = X.mean(axis=0), X.std(axis=0) + LEAST_SPREAD
        self._X = (X - self.means) / self.spreads
        esdd = np.array([each.esdd_mg_cm2 for each in examples])
        self.offset = KNEE * float(np.median(esdd)) + 1e-6
        self._y = np.log(esdd + self.offset)

    def fitted(self, candidate: str, rows: Indices) -> GaussianProcess:
        self._tick()
        rows = rows[thinned([self.examples[row] for row in rows], MOST_RECORDS)]
        X, curved = _columns(self._X[rows], self.names, candidate), CANDIDATES[candidate].curved
        return GaussianProcess.fit(X, self._y[rows], self.coatings[rows], curved)

    def residuals(self, candidate: str, fold_of: Indices) -> Samples:
        """Each record's error under a fit to the other folds."""
        residuals = -self._y
        for fold in np.unique(fold_of):
            held = fold_of == fold
            fit = self.fitted(candidate, np.flatnonzero(~held))
            residuals[held] += fit.predict(_columns(self._X[held], self.names, candidate))
        return residuals

    def suspects(self, residuals: Samples) -> list[Suspect]:
        """The worst first."""
        misses = np.bincount(self.coatings, residuals) / np.bincount(self.coatings)
        sizes = np.abs(misses)
        limit = max(SUSPECT_SIGMAS * 1.4826 * np.median(sizes), np.log(SUSPECT_FACTOR))
        suspects = []
        for coating in np.argsort(-sizes)[: np.count_nonzero(sizes > limit)]:
            row = int(np.argmax(self.coatings == coating))
            example, estimate = self.examples[row], math.exp(self._y[row] + misses[coating])
            suspects.append(
                Suspect(example.coating, example.esdd_mg_cm2, max(estimate - self.offset, 0))
            )
        return suspects


def usable_groups(examples: Sequence[Example]) -> list[list[str]]:
    """Each choice of feature groups that enough of the records have, the richest first."""
    optional = ("voltage", "climate")
    choices = [["current", *more] for n in (2, 1, 0) for more in combinations(optional, n)]
    return [
        groups
        for groups in choices
        if np.mean([set(groups) <= each.seen.features.keys() for each in examples]) >= LEAST_SHARE
    ]


def richest(choices: Iterable[list[str]], seen: Observation) -> int:
    """The first choice of groups that this record has."""
    return next(i for i, groups in enumerate(choices) if set(groups) <= seen.features.keys())


def _values(seen: Observation, groups: list[str]) -> dict[str, float]:
    return {name: value for group in groups for name, value in seen.features[group].items()}


def _columns(X: Samples, names: list[str], candidate: str) -> Samples:
    wanted = CANDIDATES[candidate].features
    return X if wanted is None else X[:, [names.index(name) for name in wanted]]


def _conformal_margin(residuals: Samples, coatings: Indices) -> float:
    """Coatings are exchangeable and records are not, so each coating gives its worst error."""
    sizes = np.abs(residuals)
    return _conformal_bound([sizes[coatings == each].max() for each in np.unique(coatings)])


def _conformal_bound(errors: list[float]) -> float:
    """The bound that a new error of the same kind stays under, with probability `COVERAGE`."""
    rank = math.ceil(COVERAGE * (len(errors) + 1) - 1e-9)
    return float(sorted(errors)[min(rank, len(errors)) - 1])
