"""The ways to hold records out of training."""

from collections.abc import Sequence
from datetime import UTC, datetime

from creepage.errors import CreepageError
from creepage.exporting.splits import held_out_coatings
from creepage.prediction.severity.examples import LEAST_TRAINING_COATINGS, Example, labels_of
from creepage.prediction.severity.methods import Split

TEST_SHARE = 0.3
MOST_REPEATS = 1_000


def check_repeats(repeats: int) -> None:
    if not 1 <= repeats <= MOST_REPEATS:
        raise CreepageError(f"Choose from 1 to {MOST_REPEATS} repeats, not {repeats}.")


def splits_of(
    examples: Sequence[Example], split: Split, repeats: int, seed: int
) -> list[tuple[list[Example], list[Example]]]:
    """The records to train on and those to score, for each split."""
    unit = {"coating": "coating", "specimen": "specimen", "date": "coating", "record": "capture"}
    if split not in unit:
        raise CreepageError(f"There is no split by {split!r}. Choose from {', '.join(unit)}.")
    units = [getattr(each, unit[split]) for each in examples]
    if split == "specimen":
        held_out = [{specimen} for specimen in sorted(set(units))]
    elif split == "date":
        held_out = [_latest_coatings(examples)]
    else:
        classes = {name: str(each.label) for name, each in zip(units, examples, strict=True)}
        seeds = range(seed * MOST_REPEATS, seed * MOST_REPEATS + repeats)
        held_out = [held_out_coatings(classes, TEST_SHARE, each) for each in seeds]
    splits = []
    for held in held_out:
        train = [each for name, each in zip(units, examples, strict=True) if name not in held]
        test = [each for name, each in zip(units, examples, strict=True) if name in held]
        if split == "specimen":  # A record may have been filed under two specimens.
            tested = {each.coating for each in test}
            train = [each for each in train if each.coating not in tested]
        coatings = {each.coating for each in train}
        if len(coatings) < LEAST_TRAINING_COATINGS or len(set(labels_of(train))) < 2:
            without = f"Without {min(held)}" if split == "specimen" else f"In a split by {split}"
            where = {"specimen": " on other specimens", "date": " on earlier days"}.get(split)
            raise CreepageError(
                f"{without}, {len(coatings)} coatings are left to train on. Collect at least"
                f" {LEAST_TRAINING_COATINGS}, of several classes"
                + (f",{where}; or split by coating." if where else ".")
            )
        splits.append((train, test))
    return splits


def _latest_coatings(examples: Sequence[Example]) -> set[str]:
    """The coatings whose last record is from the last days, about `TEST_SHARE` of all."""
    dated = sorted((each.at, each.coating) for each in examples if each.at is not None)
    if undated := [each.capture for each in examples if each.at is None]:
        raise CreepageError(
            f"{len(undated)} of {len(examples)} records, such as {min(undated)}, have no date, so"
            " they cannot be split by date. Exclude them, import the files into a new campaign"
            " with a `date` column, or split by coating."
        )
    days = {coating: datetime.fromtimestamp(at, UTC).astimezone().date() for at, coating in dated}
    # Within a day, imported records are in the order of their names, so no day is cut.
    parts = [
        {coating for coating, day in days.items() if day >= first}
        for first in sorted(set(days.values()))[1:]
    ]
    if not parts:
        raise CreepageError(
            "Every coating has the same date, so they cannot be split by date. Split by coating."
        )
    return min(parts, key=lambda part: abs(len(part) - TEST_SHARE * len(days)))
