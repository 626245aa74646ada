"""Which labelled records a model learns from: those with an ESDD, or also those with a class."""

import math
from collections import Counter

from creepage.campaign.dataset import ClassOnly, Labelled
from creepage.errors import CreepageError
from creepage.exporting.splits import first_names
from creepage.severity import ClassScheme

Row = Labelled | ClassOnly

LEAST_COATINGS = 15
LEAST_IN_CLASS = 3


def count_coatings(rows: list[Row]) -> int:
    return len(set(first_names(rows).values()))


def ordering_esdd(row: Row, scheme: ClassScheme) -> float:
    """The ESDD, or the middle of the class. The latter orders the classes, and is never shown."""
    if isinstance(row, Labelled):
        return row.wash.esdd_mg_cm2
    low, high = scheme.bounds(row.severity_class)
    return (low + (2 * low if high == math.inf else high)) / 2


def with_usable_labels(rows: list[Row], scheme: ClassScheme, warnings: list[str]) -> list[Row]:
    """The washed coatings if they are enough and the most, since only they give an ESDD."""
    washed: list[Row] = [row for row in rows if row.wash]
    stated: list[Row] = [row for row in rows if not row.wash]
    if not stated:
        return rows
    count = count_coatings(stated)
    if count_coatings(washed) >= max(count, LEAST_COATINGS):
        warnings.append(f"The {count} coatings that have a class but no ESDD are left out.")
        return washed
    names = {row.severity_class for row in stated if isinstance(row, ClassOnly)}
    if unknown := names - set(scheme.names):
        raise CreepageError(
            f"Some coatings are labelled {min(unknown)}, which is not one of the campaign's"
            " classes. Correct that with `creepage amend coating-class` or `amend classes`."
        )
    warnings.append(f"{count} coatings have a class but no ESDD, so only a class is predicted.")
    if count == len(stated):
        warnings.append(
            "Each of those has one record, and without an ESDD nothing shows whether two are of one"
            " coat. If some are, the scores are optimistic: give them one name, or split by"
            " specimen."
        )
    return rows


def classes_of(rows: list[Row], scheme: ClassScheme, warnings: list[str]) -> list[str]:
    """Those that hold a coating, lightest first. It refuses too few coatings or classes."""
    first = first_names(rows)
    esdds = {first[row.capture.coating or ""]: ordering_esdd(row, scheme) for row in rows}
    if len(esdds) < len(first):
        warnings.append(
            "Records with the same samples, or the same specimen and ESDD, count as one coating,"
            f" so {len(first)} names are {len(esdds)} coatings."
        )
    if len(esdds) < LEAST_COATINGS:
        if not all(row.wash for row in rows):
            warnings.append(
                "Without names, the files of one specimen and one class are one coating. If they"
                " are several, import them into a new campaign with their `coating`."
            )
        raise CreepageError(
            f"Too few coatings: the campaign has {len(esdds)} that are recorded and labelled, and a"
            f" model needs {LEAST_COATINGS}. Collect {LEAST_COATINGS - len(esdds)} more in all."
            f" {' '.join(warnings)}".strip()
        )
    # Copies of one record may have been given different labels.
    labels = {(ordering_esdd(row, scheme), first[row.capture.coating or ""]) for row in rows}
    counts = Counter(scheme.classify(esdd) for esdd, _ in sorted(labels))
    if len(counts) < 2:
        raise CreepageError(
            f"Every coating is in class {min(counts)}, so there is nothing to tell apart. Collect"
            " lighter or heavier coats, or choose other classes with `creepage amend classes`."
        )
    for name in scheme.names:
        if (count := counts[name]) < LEAST_IN_CLASS:
            effect = f"only {count}, so its score says little" if count else "no score"
            warnings.append(
                f"Class {name} ({scheme.describe(name)} mg/cm²) has {effect}. Collect"
                f" {LEAST_IN_CLASS - count} more coatings in it."
            )
    return list(counts)
