"""A train/test split that keeps each coating on one side."""

import hashlib
from collections.abc import Iterable, Mapping

from creepage.campaign.dataset import ClassOnly, Labelled
from creepage.errors import CreepageError


def first_names(rows: Iterable[Labelled | ClassOnly]) -> dict[str, str]:
    """Each coating → the first with the same specimen and ESDD, or with the same samples.

    Two coats never wash to the very same ESDD, so those are one coat under several names.
    Many coats share a class, so that joins none.
    """
    joined: dict[str, str] = {}
    owners: dict[object, str] = {}

    def first(coating: str) -> str:
        while (earlier := joined.setdefault(coating, coating)) != coating:
            coating = earlier
        return coating

    for row in rows:
        coating = row.capture.coating or ""
        label = row.wash and (row.capture.specimen, row.wash.esdd_mg_cm2)
        for fact in filter(None, (label or coating, row.capture.samples_sha256)):
            names = first(coating), first(owners.setdefault(fact, coating))
            joined[max(names)] = min(names)
    return {coating: first(coating) for coating in sorted(joined)}


def held_out_coatings(classes: Mapping[str, str], fraction: float, seed: int) -> set[str]:
    """That share of the coatings (id → class), spread evenly over the classes."""
    if not 0 < fraction < 1:
        raise CreepageError(f"A test fraction of {fraction:g} must lie between 0 and 1, like 0.2.")
    if len(classes) < 2:
        raise CreepageError("A split needs at least two washed coatings. Export without one.")
    # A hash, not a generator, so that the same seed gives the same split in any version.
    order = sorted(
        classes, key=lambda id: (classes[id], hashlib.sha256(f"{seed} {id}".encode()).digest())
    )
    count = min(max(round(fraction * len(order)), 1), len(order) - 1)
    return {order[int((place + 0.5) * len(order) / count)] for place in range(count)}
