"""The method that the others have to beat: what an RMS meter alone would give."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from creepage.campaign.references import SAME_VOLTAGE
from creepage.prediction.severity.examples import Example, Indices, labels_of
from creepage.waveform import Samples


def rms_baseline(
    train: Sequence[Example], test: Sequence[Example], climate: Sequence[str] = ()
) -> Indices:
    """Classify by thresholds on the record's RMS and `climate`, fitted for each nominal voltage."""
    (known_kv, known), (asked_kv, asked) = (_readings(part, climate) for part in (train, test))
    read_kv, labels = np.unique(known_kv), labels_of(train)
    # Archives often give the voltage as it was read, so values that lie close are one level.
    apart = np.diff(read_kv) > SAME_VOLTAGE * read_kv[1:]
    borders_kv = ((read_kv[1:] + read_kv[:-1]) / 2)[apart]
    levels, nearest = np.digitize(known_kv, borders_kv), np.digitize(asked_kv, borders_kv)
    predicted = np.empty(len(test), dtype=np.intp)
    for level in np.unique(nearest):
        rows, wanted = levels == level, nearest == level
        predicted[wanted] = _by_borders(known[rows], labels[rows], asked[wanted])
    return predicted


def _readings(examples: Sequence[Example], climate: Sequence[str]) -> tuple[Samples, Samples]:
    voltages_kv = np.array([each.seen.voltage_kv for each in examples])
    rows = [[np.log(e.seen.rms_a), *e.seen.values(climate).values()] for e in examples]
    return voltages_kv, np.array(rows)


def _by_borders(known: Samples, labels: Indices, asked: Samples) -> Indices:
    if labels.min() == labels.max():
        return np.full(len(asked), labels[0])
    mean, spread = known.mean(axis=0), known.std(axis=0) + 1e-6
    borders = LogisticRegression(C=1e3, max_iter=1000).fit((known - mean) / spread, labels)
    return borders.predict((asked - mean) / spread)
