import numpy as np
import pytest
from scipy.optimize import check_grad
from sklearn.base import clone
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from creepage import stockwell
from creepage.analysis.cycles import analysis_record
from creepage.analysis.stockwell import PAPER
from creepage.prediction.severity import front_ends, gaussian_process
from creepage.prediction.severity.autoencoder import Cost, SparseAutoencoder
from creepage.prediction.severity.baseline import rms_baseline
from creepage.prediction.severity.examples import Example, folds, labels_of, thinned
from creepage.prediction.severity.features import Cycles, Observation, observe
from creepage.prediction.severity.paper import AnovaSelector, GridSearchedSvm, Leveller
from creepage.prediction.severity.results import Score
from tests.analysis.signals import angles, waveform
from tests.prediction.severity.generator import Lab


def gradient_error(cost, point):
    error = check_grad(lambda x: cost(x)[0], lambda x: cost(x)[1], point)
    return error / np.linalg.norm(cost(point)[1])


def test_the_autoencoder_gradient():
    random = np.random.default_rng(0)
    cost = Cost(random.random((12, 7)), 4, l2=0.005, sparsity_weight=4, sparsity=0.01)
    start = cost.start(random)
    assert gradient_error(cost, start + random.normal(0, 0.5, len(start))) < 1e-5


@pytest.mark.parametrize("curved", [True, False])
def test_the_gaussian_process_gradient(curved):
    random = np.random.default_rng(0)
    shared = np.kron(np.eye(3), np.ones((5, 5)))
    layers = [(random.normal(size=(15, 3)), random.normal(size=15), shared) for _ in range(2)]

    def cost(logs):
        return gaussian_process._cost(logs, np.zeros(9), layers, curved)

    assert gradient_error(cost, random.normal(-0.5, 0.3, 9)) < 1e-5


def test_the_autoencoder_is_sparse_and_keeps_the_information():
    level = np.random.default_rng(0).random(100)
    pictures = level[:, None] ** np.linspace(0.5, 2, 300)
    autoencoder = clone(SparseAutoencoder())
    hidden = autoencoder.fit_transform(pictures)
    assert autoencoder.curve_[-1] < pictures.var(axis=0).mean() / 5
    assert hidden.mean() < 0.03
    assert max(abs(np.corrcoef(unit, level)[0, 1]) for unit in hidden.T) > 0.8


def test_levelling_removes_the_conditions_but_not_a_class_that_goes_with_them():
    labels = np.arange(300) % 3
    conditions = np.random.default_rng(0).normal(0, 0.1, (300, 2)) + 0.1 * labels[:, None]
    cells = labels[:, None] + conditions @ [[3, 0, 1], [-1, 2, 0]]
    levelled = Leveller().fit_transform(np.hstack([cells, conditions]), labels)
    np.testing.assert_allclose(levelled, np.tile(labels[:, None], 3), atol=0.02)


def test_the_baseline_reads_the_rms_against_its_own_voltage():
    def examples(*readings):
        return [
            Example("A", "C", 0, label, Observation({}, rms_a, kv, 50, None, None, 1, None), {})
            for kv, rms_a, label in readings
        ]

    train = examples((10, 1, 0), (10, 2, 1), (11, 2, 0), (11.02, 4, 1), (20, 9, 2))
    test = examples((10, 2, 1), (11, 2, 0), (10.1, 1.9, 1), (11.5, 2.1, 0), (20, 1, 2))
    np.testing.assert_array_equal(rms_baseline(train, test), labels_of(test))


def test_anova_keeps_the_best_and_counts_those_that_pass():
    labels = np.arange(90) % 3
    features = np.random.default_rng(0).normal(size=(90, 20))
    features[:, [4, 9]] += 3 * labels[:, None]
    features[:, 0] = 1
    selector = AnovaSelector().fit(features, labels)
    kept = set(selector.get_support(indices=True))
    assert selector.passed_ == 2
    assert len(kept) == 10 and {4, 9} <= kept and 0 not in kept
    first, *_, last = selector.rows()
    assert first.kept and first.feature in (5, 10) and first.p_value < first.adjusted_p_value < 1e-6
    assert (last.feature, last.kept, last.adjusted_p_value) == (1, False, 1)


def test_the_svm_equals_scikit_learns_one_against_all():
    random = np.random.default_rng(0)
    labels = np.arange(200) % 4
    features = random.normal(size=(200, 3)) + labels[:, None]
    ours = GridSearchedSvm([(np.arange(100), np.arange(100, 150))]).fit(
        features[:150], labels[:150]
    )
    theirs = OneVsRestClassifier(SVC(C=ours.penalty_, gamma=ours.vote_.gamma))
    theirs.fit(features[:150], labels[:150])
    np.testing.assert_array_equal(ours.predict(features[150:]), theirs.predict(features[150:]))


def test_the_picture_is_the_papers_transform():
    record = Lab().record(0, 11, 0.3)
    current = analysis_record(record).current
    full = stockwell((current - current.mean()) * 1e3, 50_000, fmax=1250, window=PAPER).values
    expected = np.abs(full[front_ends.ROWS, ::10])
    np.testing.assert_allclose(front_ends.magnitudes(record, None, "xst"), expected, atol=1e-5)


@pytest.mark.parametrize(("rate", "trigger", "offset", "sign"), [(1e4, 2, 0, 1), (2e5, 4, 3, -1)])
def test_features_ignore_rate_trigger_offset_and_polarity(rate, trigger, offset, sign):
    def features(rate, trigger, offset, sign):
        def cycles(surface):
            angle = angles(50.1, rate, 0.2, trigger)
            current = np.cos(angle) + surface * np.sin(angle) + 0.3 * np.sin(angle) ** 9
            return Cycles.of(waveform(sign * current + offset, np.sin(angle), rate))

        found = observe(cycles(0.8), cycles(0), 10, None, None).features
        return {k: v for group in found.values() for k, v in group.items()}

    assert features(rate, trigger, offset, sign) == pytest.approx(features(5e4, 0, 0, 1), abs=0.01)


def test_folds_and_thinning_keep_a_coating_whole():
    examples = [Example("A", f"C{n // 2}", n // 2 / 100, 0, None, {}) for n in range(200)]
    assert (np.ptp(folds(examples, 5).reshape(-1, 2), axis=1) == 0).all()
    kept = thinned(examples, 60)
    assert len(kept) == 60 and len(set(kept // 2)) == 30 and kept.max() > 190


def test_rates_from_a_confusion_matrix():
    score = Score.of(
        np.array([[[8, 0, 0], [1, 1, 0], [0, 0, 0]], [[0, 2, 0], [0, 8, 0], [0, 5, 0]]]),
        ["a", "b", "c"],
        coatings=25,
    )
    assert score.accuracy == 17 / 25
    assert (score.accuracy_low, score.accuracy_high) == pytest.approx((0.484, 0.828), abs=1e-3)
    assert score.per_class["a"].cells() == ["88.0", "80.0", "93.3", "88.9"]
    assert score.per_class["c"].precision is None
    assert score.sensitivity == pytest.approx(1.7 / 3)
    assert score.class_accuracy == pytest.approx((22 + 17 + 20) / 75)
    assert score.by_split == [9 / 10, 8 / 15]
    assert score.spread == pytest.approx((9 / 10 - 8 / 15) / 2**0.5)
