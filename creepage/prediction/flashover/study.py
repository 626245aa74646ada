"""Scoring the networks on tests that they were not trained on, and training one to keep."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from creepage.atomic import check_writable
from creepage.campaign.products import note_product
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.prediction.flashover.cases import Cases, from_campaign
from creepage.prediction.flashover.fitting import fit_network
from creepage.prediction.flashover.model import FlashoverModel
from creepage.prediction.flashover.results import THRESHOLD, HeldOut, Study, WarningScore
from creepage.prediction.flashover.shapes import TABLE_1, TABLE_2, USUAL, parse_shape
from creepage.prediction.flashover.threshold import threshold_outputs
from creepage.progress import Progress, no_progress, part_of

FOLDS = 5
LEAST_TESTS, MOST_TESTS = 15, 20_000
SWEEP = tuple(dict.fromkeys(TABLE_1 + TABLE_2))


def evaluate(
    cases: Cases, shapes: Sequence[str] = USUAL, *, seed: int = 0, progress: Progress = no_progress
) -> Study:
    """Cross-validate each shape and the threshold baseline. `SWEEP` gives the paper's tables."""
    layers = {name: parse_shape(name) for name in shapes}
    fold_of, groups = _folds(cases, seed)
    inputs, outcomes = cases.inputs, cases.outcomes
    outputs = {name: np.empty(len(outcomes)) for name in [*layers, THRESHOLD]}
    curves: dict[str, list[float]] = {}
    for fold in range(FOLDS):
        held = fold_of == fold
        known = inputs[~held], outcomes[~held]
        outputs[THRESHOLD][held] = threshold_outputs(*known, inputs[held])
        for number, (name, shape) in enumerate(layers.items()):
            pulse = partial(progress, (fold + number / len(layers)) / FOLDS, f"Training {name}")
            fitted = fit_network(shape, *known, seed, pulse)
            outputs[name][held] = fitted.output(inputs[held])
            curves.setdefault(name, fitted.curve.tolist())
    rare = [
        f"Outcome {outcome} has only {count} tests, too few to learn. Collect {FOLDS} or more."
        for outcome, count in enumerate(np.bincount(outcomes, minlength=3))
        if count < FOLDS
    ]
    return Study(
        methods={
            name: HeldOut.of(found, outcomes, groups, curves.get(name, []))
            for name, found in outputs.items()
        },
        outcomes=outcomes.tolist(),
        folds=FOLDS,
        simulated=cases.simulated,
        cutoff_s=cases.cutoff_s,
        warning=WarningScore.of(cases.rows),
        warnings=[*cases.warnings, *rare],
    )


def train(
    cases: Cases,
    path: Path | str,
    shape: str = USUAL[0],
    *,
    replace: bool = False,
    progress: Progress = no_progress,
) -> Study:
    """Save a network trained on every test, with the held-out scores that this returns."""
    path = Path(path)
    check_writable(path, replace)
    study = evaluate(cases, [shape], progress=part_of(progress, 0, 0.8))
    pulse = partial(progress, 0.8, "Training on every test")
    fitted = fit_network(parse_shape(shape), cases.inputs, cases.outcomes, pulse=pulse)
    model = FlashoverModel(fitted, cases.simulated, cases.cutoff_s, cases.sha256, study.to_json())
    model.save(path, replace=replace)
    return study


def train_on_campaign(
    campaign: Campaign,
    path: Path | str,
    shape: str = USUAL[0],
    cutoff_s: float | None = None,
    *,
    replace: bool = False,
    progress: Progress = no_progress,
) -> Study:
    """As `train`, and record the model in the campaign, so that amendments mark it as stale."""
    revision = campaign.revision
    cases = from_campaign(campaign, cutoff_s, progress)
    study = train(cases, path, shape, replace=replace, progress=progress)
    note_product(campaign, "flashover model", Path(path), revision)
    return study


def _folds(cases: Cases, seed: int) -> tuple[NDArray[np.intp], int]:
    """Each test's fold, and the number of groups. A coating or a repeated row stays together."""
    keys = [row.coating or repr(row.inputs) for row in cases.rows]
    _, first, group_of = np.unique(keys, return_index=True, return_inverse=True)
    remarks = " ".join(cases.warnings)
    if len(first) < LEAST_TESTS:
        raise CreepageError(
            f"Different tests with an outcome: {len(first)}. Collect at least"
            f" {LEAST_TESTS}, with some of each outcome. {remarks}".strip()
        )
    if len(keys) > MOST_TESTS:
        raise CreepageError(f"There are over {MOST_TESTS:,} tests. Train on a sample of them.")
    outcomes = cases.outcomes
    if outcomes.min() == outcomes.max():
        raise CreepageError(
            f"Every test has outcome {outcomes[0]}. Collect some with another outcome."
        )
    shuffle = np.random.default_rng(seed).random(len(first))
    rank = np.lexsort((shuffle, outcomes[first])).argsort()
    return (rank % FOLDS)[group_of], len(first)
