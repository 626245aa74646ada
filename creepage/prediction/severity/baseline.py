"""The method that the others have to beat: what an RMS meter alone would give."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from creepage.prediction.severity.examples import Example, Indices, labels_of
from creepage.waveform import Samples


def rms_baseline(train: Sequence[Example], test: Sequence[Example]) -> Indices:
    """Classify by thresholds on the record's RMS, fitted separately for each nominal voltage."""
    (known_kv, known), (asked_kv, asked) = _readings(train), _readings(test)
    voltages, labels = np.unique(known_kv), labels_of(train)
    nearest = voltages[np.abs(asked_kv[:, None] - voltages).argmin(axis=1)]
    predicted = np.empty(len(test), dtype=np.intp)
    for kv in np.unique(nearest):
        rows, wanted = known_kv == kv, nearest == kv
        predicted[wanted] = _by_borders(known[rows], labels[rows], asked[wanted])
    return predicted


def _readings(examples: Sequence[Example]) -> tuple[Samples, Samples]:
    voltages_kv = np.array([each.seen.voltage_kv for each in examples])
    return voltages_kv, np.log([[each.seen.rms_a] for each in examples])


def _by_borders(known: Samples, labels: Indices, asked: Samples) -> Indices:
    if labels.min() == labels.max():
        return np.full(len(asked), labels[0])
    mean, spread = known.mean(), known.std() or 1.0
    borders = LogisticRegression(C=1e3, max_iter=1000).fit((known - mean) / spread, labels)
    return borders.predict((asked - mean) / spread)
