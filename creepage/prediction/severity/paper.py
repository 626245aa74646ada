"""The arrester paper's stages after the transform, as scikit-learn estimators."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import false_discovery_control
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectorMixin, f_classif
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from creepage.prediction.severity.autoencoder import SparseAutoencoder
from creepage.prediction.severity.examples import Example, Indices, folds, labels_of, thinned
from creepage.prediction.severity.front_ends import CELLS, CONDITIONS
from creepage.prediction.severity.kernels import rbf
from creepage.prediction.severity.results import AnovaRow
from creepage.prediction.severity.svm_vote import PaperClassifier, Vote
from creepage.waveform import Samples

#: A condition that varies by much less than 1 % gets no slope.
LEVELLING_PENALTY = 0.01
PENALTIES = (1.0, 10.0, 100.0)
GAMMAS = (0.03, 0.2, 1.0)
GRID_FOLDS = 3
MOST_IN_GRID_SEARCH = 600


class Leveller(TransformerMixin, BaseEstimator):
    """Takes from each cell of a picture what its conditions explain within a class.

    The sparse code keeps little but a picture's size, so it would mistake them for pollution.
    """

    def __init__(self, conditions: int = CONDITIONS) -> None:
        self.conditions = conditions

    def fit(self, X: Samples, y: Indices) -> Self:
        within = X.astype(float)
        for label in np.unique(y):
            within[y == label] -= within[y == label].mean(axis=0)
        cells, conditions = np.hsplit(within, [-self.conditions])
        ridge = Ridge(LEVELLING_PENALTY, fit_intercept=False)
        self.slopes_ = ridge.fit(conditions, cells).coef_.T
        return self

    def transform(self, X: Samples) -> Samples:
        cells, conditions = np.hsplit(X, [-self.conditions])
        return cells - conditions @ self.slopes_


class AnovaSelector(SelectorMixin, BaseEstimator):
    """Keeps the `count` features of highest F. `passed_` is how many pass after FDR correction."""

    def __init__(self, count: int = 10, p_value: float = 1e-6) -> None:
        self.count, self.p_value = count, p_value

    def fit(self, X: Samples, y: Indices) -> Self:
        self.n_features_in_ = X.shape[1]
        self.scores_, p_values = np.zeros(X.shape[1]), np.ones(X.shape[1])
        if (varying := np.ptp(X, axis=0) > 0).any():
            # A unit's activity can vary by a millionth of its mean, which sums of squares lose.
            centred = X[:, varying] - X[:, varying].mean(axis=0)
            self.scores_[varying], p_values[varying] = f_classif(centred, y)
        self.p_values_ = np.nan_to_num(p_values)
        self.adjusted_p_values_ = false_discovery_control(self.p_values_)
        self.passed_ = int(np.sum(self.adjusted_p_values_ < self.p_value))
        return self

    def rows(self) -> list[AnovaRow]:
        """Highest F first."""
        kept, f_values = self.get_support(), np.nan_to_num(self.scores_)
        return [
            AnovaRow(
                int(unit) + 1,
                float(f_values[unit]),
                float(self.p_values_[unit]),
                float(self.adjusted_p_values_[unit]),
                bool(kept[unit]),
            )
            for unit in np.argsort(-self.scores_)
        ]

    def _get_support_mask(self) -> NDArray[np.bool_]:
        return np.isin(np.arange(len(self.scores_)), np.argsort(-self.scores_)[: self.count])


class GridSearchedSvm(ClassifierMixin, BaseEstimator):
    """RBF, one against all. `cv` holds pairs of rows to fit and to score.

    All the machines of one width share one kernel matrix, which GridSearchCV cannot arrange.
    """

    def __init__(self, cv: Sequence[tuple[Indices, Indices]]) -> None:
        self.cv = cv

    def fit(self, X: Samples, y: Indices) -> Self:
        hits = dict.fromkeys(product(PENALTIES, GAMMAS), 0)
        for (train, test), gamma in product(self.cv, GAMMAS):
            votes = _votes(X[train], y[train], gamma, PENALTIES)
            for penalty, vote in zip(PENALTIES, votes, strict=True):
                hits[penalty, gamma] += int(np.sum(vote.predict(X[test]) == y[test]))
        self.penalty_, gamma = max(hits, key=hits.__getitem__)
        (self.vote_,) = _votes(X, y, gamma, [self.penalty_])
        self.classes_ = self.vote_.labels
        return self

    def predict(self, X: Samples) -> Indices:
        return self.vote_.predict(X)


def _votes(X: Samples, y: Indices, gamma: float, penalties: Sequence[float]) -> list[Vote]:
    labels, kernel = np.unique(y), rbf(X, X, gamma)
    votes = []
    for penalty in penalties:
        weights, intercepts = np.zeros((len(y), len(labels))), np.zeros(len(labels))
        for column, label in enumerate(labels if len(labels) > 1 else ()):
            machine = SVC(C=penalty, kernel="precomputed").fit(kernel, y == label)
            weights[machine.support_, column] = machine.dual_coef_[0]
            intercepts[column] = machine.intercept_[0]
        votes.append(Vote(labels, gamma, X, weights, intercepts))
    return votes


def pictures_of(examples: Sequence[Example], front_end: str) -> NDArray[np.float32]:
    return np.array([each.pictures[front_end] for each in examples])


def deep_features(
    examples: Sequence[Example], front_end: str, tick: Callable[[], None]
) -> tuple[Pipeline, Samples]:
    """The fitted stages from a picture to the selected features, and the examples' features."""
    pictures, labels = pictures_of(examples, front_end), labels_of(examples)
    leveller = Leveller(pictures.shape[1] - CELLS)
    stages = make_pipeline(
        leveller, MinMaxScaler(), SparseAutoencoder(), AnovaSelector(), StandardScaler()
    )
    return stages, stages.fit_transform(pictures, labels, sparseautoencoder__each_epoch=tick)


def classifier(name: str, examples: Sequence[Example]) -> Any:
    """Not yet fitted. The examples say which records belong together."""
    if name == "svm":
        rows = thinned(examples, MOST_IN_GRID_SEARCH)
        fold = folds([examples[row] for row in rows], GRID_FOLDS)
        return GridSearchedSvm([(rows[fold != k], rows[fold == k]) for k in range(GRID_FOLDS)])
    return {
        "knn": KNeighborsClassifier(5, algorithm="kd_tree"),
        "gnb": GaussianNB(),
        "rf": RandomForestClassifier(100, random_state=0),
    }[name]


def fit_xst_svm(
    examples: Sequence[Example], climate: list[str], tick: Callable[[], None]
) -> PaperClassifier:
    stages, features = deep_features(examples, "xst", tick)
    leveller, scaler, autoencoder, selector, standardiser = (stage for _, stage in stages.steps)
    units = selector.get_support()
    weights = autoencoder.weights_[:, units].astype(float)
    of_cells = scaler.scale_[:, None] * weights
    return PaperClassifier(
        np.vstack([of_cells, -leveller.slopes_ @ of_cells]),
        autoencoder.bias_[units] + scaler.min_ @ weights,
        standardiser.mean_,
        standardiser.scale_,
        classifier("svm", examples).fit(features, labels_of(examples)).vote_,
        climate,
    )
