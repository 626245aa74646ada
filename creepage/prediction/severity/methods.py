"""The names of the methods and of the ways to split, light enough for a menu to import."""

from collections.abc import Iterable
from typing import Literal

from creepage.errors import CreepageError

Split = Literal["coating", "specimen", "date", "record"]
SavedMethod = Literal["default", "xst-svm"]

FRONT_ENDS = {"xst": "XST", "st": "ST", "cwt": "CWT"}
CLASSIFIERS = {"svm": "SVM", "knn": "kNN", "gnb": "Naive Bayes", "rf": "Random forest"}
METHODS = ("default", "rms", *(f"{front}-{name}" for front in FRONT_ENDS for name in CLASSIFIERS))
USUAL_METHODS = METHODS[: 2 + len(CLASSIFIERS)]
REPEATS = 20


def chosen_methods(names: Iterable[str]) -> list[str]:
    """In the usual order, with "all" expanded. The baseline is always among them."""
    names = names.split(",") if isinstance(names, str) else names
    wanted = {name.strip().lower() for name in names} - {""}
    if unknown := wanted - {"all", *METHODS}:
        raise CreepageError(
            f"There is no method {min(unknown)!r}. Choose from: {', '.join(METHODS)}, or all."
        )
    return [name for name in METHODS if wanted & {name, "all"} or name == "rms"]


def front_ends_of(methods: Iterable[str]) -> list[str]:
    return [front for front in FRONT_ENDS if any(name.startswith(f"{front}-") for name in methods)]
