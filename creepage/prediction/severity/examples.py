"""Labelled records, and splits that keep each coating's records together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from creepage.prediction.severity.features import Observation
from creepage.prediction.severity.front_ends import Picture

Indices = NDArray[np.intp]

LEAST_TRAINING_COATINGS = 9


@dataclass(frozen=True, eq=False)
class Example:
    specimen: str
    #: The first of the names that its coat has, as `first_names` gives it.
    coating: str
    esdd_mg_cm2: float
    #: Its class, counted from the lightest.
    label: int
    seen: Observation
    #: By front end.
    pictures: dict[str, Picture]
    capture: str = ""
    #: None if it was imported without a date.
    at: float | None = None
    #: False if only its class is known. `esdd_mg_cm2` is then the middle of that class.
    measured: bool = True


def labels_of(examples: Sequence[Example]) -> Indices:
    return np.array([example.label for example in examples])


def coatings_of(examples: Sequence[Example]) -> Indices:
    """A number for each record's coating, counted from 0."""
    return np.unique([example.coating for example in examples], return_inverse=True)[1]


def folds(examples: Sequence[Example], count: int) -> Indices:
    """A fold for each record.

    Coatings are assigned in order of ESDD, so each fold spans the range.
    """
    order = sorted({(example.esdd_mg_cm2, example.coating) for example in examples})
    dealt = {coating: place % count for place, (_, coating) in enumerate(order)}
    return np.array([dealt[example.coating] for example in examples])


def thinned(examples: Sequence[Example], most: int) -> Indices:
    """About `most` records at most, as whole coatings from the whole range of ESDD."""
    if len(examples) <= most:
        return np.arange(len(examples))
    places = folds(examples, len(examples))
    return np.flatnonzero(places * most % len(examples) < most)
