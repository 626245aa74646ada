"""The paper's fitted classifier as plain arrays, which outlive any version of scikit-learn."""

from dataclasses import dataclass

from scipy.special import expit

from creepage.prediction.severity.examples import Indices
from creepage.prediction.severity.front_ends import Picture
from creepage.prediction.severity.kernels import rbf
from creepage.waveform import Samples


@dataclass(frozen=True, eq=False)
class Vote:
    """One RBF machine for each class against the rest. The most confident wins."""

    labels: Indices
    gamma: float
    vectors: Samples
    #: Vectors × classes.
    weights: Samples
    intercepts: Samples

    def predict(self, X: Samples) -> Indices:
        kernel = rbf(X, self.vectors, self.gamma)
        return self.labels[(kernel @ self.weights + self.intercepts).argmax(axis=1)]


@dataclass(frozen=True, eq=False)
class PaperClassifier:
    """The selected hidden units, with the levelling and the scaling folded into their weights."""

    weights: Samples
    biases: Samples
    means: Samples
    spreads: Samples
    vote: Vote
    #: The parts of the climate that its pictures end with.
    climate: list[str]

    def predict(self, picture: Picture) -> int:
        hidden = expit(picture[None] @ self.weights + self.biases)
        return int(self.vote.predict((hidden - self.means) / self.spreads)[0])
