"""Training a model on a whole campaign, and saving it with its held-out scores."""

import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, get_args

from creepage.analysis.stockwell import PAPER
from creepage.atomic import check_writable
from creepage.campaign.products import note_product
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.prediction.severity import conformal, front_ends, paper, regression
from creepage.prediction.severity.choices import Choice, choices_for, usable_groups
from creepage.prediction.severity.envelope import Envelope
from creepage.prediction.severity.jobs import Tick, run_jobs
from creepage.prediction.severity.methods import REPEATS, SavedMethod, chosen_methods, front_ends_of
from creepage.prediction.severity.model import Origin, SeverityModel
from creepage.prediction.severity.regression import Regression
from creepage.prediction.severity.splits import check_repeats
from creepage.prediction.severity.study import run_study
from creepage.prediction.severity.training_set import training_set
from creepage.progress import Progress, no_progress, part_of


def train(
    campaign: Campaign,
    path: Path | str,
    method: SavedMethod = "default",
    *,
    repeats: int = REPEATS,
    simulated: bool = False,
    replace: bool = False,
    progress: Progress = no_progress,
) -> SeverityModel:
    """`repeats` splits by coating give the scores; the model itself learns from every coating."""
    if method not in get_args(SavedMethod):
        saved = " or ".join(get_args(SavedMethod))
        raise CreepageError(f"The method {method!r} cannot be saved as a model. Choose {saved}.")
    path = Path(path)
    check_writable(path, replace)
    check_repeats(repeats)
    methods = chosen_methods([method])
    data = training_set(campaign, front_ends_of(methods), simulated, part_of(progress, 0, 0.3))
    scores = run_study(data, methods, repeats, "coating", 0, part_of(progress, 0.3, 0.8))
    examples, regressions, classifier = data.examples, [], None
    finish = partial(run_jobs, doing="Fitting on every coating", progress=part_of(progress, 0.8, 1))
    fit = partial(Regression.fit, examples, gives_esdd=data.gives_esdd)
    if method == "default":
        choices = choices_for(examples, usable_groups(examples))
        regressions = finish([partial(fit, choice) for choice in choices])
    else:
        jobs: list[Callable[[Tick], Any]] = [
            partial(paper.fit_xst_svm, examples, data.climate),
            partial(fit, Choice(["current", *data.climate], [])),
        ]
        classifier, *regressions = finish(jobs)
    specimens = sorted({each.specimen for each in examples})
    origin = Origin(
        data.sha256, campaign.uuid, data.revision, data.coatings, specimens, time.time()
    )
    model = SeverityModel(
        method=method,
        settings=_settings(method),
        simulated=data.simulated,
        training_set=origin,
        scores=scores,
        scheme=data.scheme,
        envelope=Envelope.of(examples, data.scheme),
        regressions=regressions,
        classifier=classifier,
    )
    model.save(path, replace=replace)
    note_product(campaign, "severity model", path, data.revision)
    return model


def _settings(method: SavedMethod) -> dict[str, Any]:
    if method == "default":
        return {
            "coverage": conformal.COVERAGE,
            "folds": regression.FOLDS,
            "candidates": list(regression.CANDIDATES),
        }
    return {
        "window": asdict(PAPER),
        "rows": front_ends.ROWS.tolist(),
        "columns": front_ends.COLUMNS,
        "autoencoder": paper.SparseAutoencoder().get_params(),
        "selection": paper.AnovaSelector().get_params(),
        "grid": {"C": paper.PENALTIES, "gamma": paper.GAMMAS},
    }
