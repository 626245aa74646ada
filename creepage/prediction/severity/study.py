"""Held-out scores. Everything that learns is fitted afresh on the training part of each split."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.exporting.splits import held_out_coatings
from creepage.prediction.severity import paper
from creepage.prediction.severity.baseline import rms_baseline
from creepage.prediction.severity.envelope import Envelope
from creepage.prediction.severity.examples import Example, labels_of
from creepage.prediction.severity.jobs import Tick, run_jobs
from creepage.prediction.severity.methods import (
    CLASSIFIERS,
    FRONT_ENDS,
    REPEATS,
    USUAL_METHODS,
    Split,
    chosen_methods,
    front_ends_of,
)
from creepage.prediction.severity.regression import Interval, Regression, richest, usable_groups
from creepage.prediction.severity.results import Calibration, Score, Study
from creepage.prediction.severity.training_set import TrainingSet, training_set
from creepage.progress import Progress, no_progress, part_of

TEST_SHARE = 0.3
MOST_REPEATS = 1_000
LEAST_TRAINING_COATINGS = 9


@dataclass
class _Trial:
    """One split, and what each method said of its held-out records."""

    train: list[Example]
    test: list[Example]
    predicted: dict[str, list[str]] = field(default_factory=dict)
    intervals: list[Interval] = field(default_factory=list)
    declined: int = 0
    curves: dict[str, list[float]] = field(default_factory=dict)
    #: The front ends for which too few features passed the ANOVA.
    weak: list[str] = field(default_factory=list)


def evaluate(
    campaign: Campaign,
    methods: Iterable[str] = USUAL_METHODS,
    *,
    repeats: int = REPEATS,
    split: Split = "coating",
    seed: int = 0,
    simulated: bool = False,
    progress: Progress = no_progress,
) -> Study:
    """Of a campaign with real and simulated records, `simulated` takes the simulated ones."""
    names = chosen_methods(methods)
    check_repeats(repeats)
    data = training_set(campaign, front_ends_of(names), simulated, part_of(progress, 0, 0.2))
    return run_study(data, names, repeats, split, seed, part_of(progress, 0.2, 1))


def check_repeats(repeats: int) -> None:
    if not 1 <= repeats <= MOST_REPEATS:
        raise CreepageError(f"Choose from 1 to {MOST_REPEATS} repeats, not {repeats}.")


def run_study(
    data: TrainingSet, methods: list[str], repeats: int, split: Split, seed: int, progress: Progress
) -> Study:
    trials = _trials(data.examples, split, repeats, seed)
    suspects = []

    def find_suspects(tick: Tick) -> None:
        groups = usable_groups(data.examples)[0]
        suspects.extend(
            Regression.fit(data.examples, groups, tick, for_new_specimens=False).suspects
        )

    jobs = [
        partial(_try_paper, t, data, front, methods)
        for t in trials
        for front in front_ends_of(methods)
    ]
    jobs += [partial(_try_baseline, trial, data) for trial in trials]
    if "default" in methods:
        jobs += [partial(find_suspects), *(partial(_try_default, t, data) for t in trials)]
    run_jobs(jobs, f"Fitting on {len(trials)} splits", progress)

    # A prediction can fall in a gap of the scheme where no coating lies.
    said = {name for trial in trials for names in trial.predicted.values() for name in names}
    classes = data.classes + sorted(said - set(data.classes))
    warnings = list(data.warnings)
    for front, title in FRONT_ENDS.items():
        if count := sum(front in trial.weak for trial in trials):
            warnings.append(
                f"In {count} of {len(trials)} splits, fewer than 10 {title} features passed the"
                " ANOVA, so the best 10 were used."
            )
    return Study(
        methods={name: _score(trials, name, classes) for name in methods},
        classes=classes,
        split=split,
        splits=len(trials),
        records=len(data.examples),
        coatings=len({each.coating for each in data.examples}),
        simulated=data.simulated,
        interval=_calibration(trials) if "default" in methods else None,
        suspects=suspects,
        curves={front: trials[0].curves[front] for front in front_ends_of(methods)},
        warnings=warnings,
    )


def _trials(examples: list[Example], split: Split, repeats: int, seed: int) -> list[_Trial]:
    units = {
        "coating": [each.coating for each in examples],
        "specimen": [each.specimen for each in examples],
        "record": [str(number) for number in range(len(examples))],
    }[split]
    if split == "specimen":
        held_out = [{specimen} for specimen in sorted(set(units))]
    else:
        classes = {unit: str(each.label) for unit, each in zip(units, examples, strict=True)}
        seeds = range(seed * MOST_REPEATS, seed * MOST_REPEATS + repeats)
        held_out = [held_out_coatings(classes, TEST_SHARE, each) for each in seeds]
    trials = []
    for held in held_out:
        trial = _Trial([], [])
        for unit, each in zip(units, examples, strict=True):
            (trial.test if unit in held else trial.train).append(each)
        coatings, labels = {each.coating for each in trial.train}, set(labels_of(trial.train))
        if len(coatings) < LEAST_TRAINING_COATINGS or len(labels) < 2:
            raise CreepageError(
                f"Without {', '.join(sorted(held))}, {len(coatings)} coatings are left to train on."
                f" Collect at least {LEAST_TRAINING_COATINGS}, of several classes, on other"
                " specimens; or split by coating."
            )
        trials.append(trial)
    return trials


def _try_baseline(trial: _Trial, data: TrainingSet, tick: Tick) -> None:
    trial.predicted["rms"] = [data.classes[i] for i in rms_baseline(trial.train, trial.test)]


def _try_paper(
    trial: _Trial, data: TrainingSet, front: str, methods: list[str], tick: Tick
) -> None:
    stages, known = paper.deep_features(trial.train, front, tick)
    asked = stages.transform(paper.pictures_of(trial.test, front))
    trial.curves[front] = stages["sparseautoencoder"].curve_
    if stages["anovaselector"].passed_ < known.shape[1]:
        trial.weak.append(front)
    for name in CLASSIFIERS:
        if (method := f"{front}-{name}") in methods:
            tick()
            fitted = paper.classifier(name, trial.train).fit(known, labels_of(trial.train))
            trial.predicted[method] = [data.classes[i] for i in fitted.predict(asked)]


def _try_default(trial: _Trial, data: TrainingSet, tick: Tick) -> None:
    choices, envelope = usable_groups(trial.train), Envelope.of(trial.train)
    new_specimens = not {e.specimen for e in trial.test} <= {e.specimen for e in trial.train}
    regression = cache(
        lambda choice: Regression.fit(trial.train, choices[choice], tick, new_specimens)
    )
    for each in trial.test:
        interval = regression(richest(choices, each.seen)).predict(each.seen, each.specimen)
        trial.intervals.append(interval)
        trial.declined += bool(envelope.outside(each.seen, interval.estimate))
    trial.predicted["default"] = [data.scheme.classify(i.estimate) for i in trial.intervals]


def _score(trials: Sequence[_Trial], method: str, classes: list[str]) -> Score:
    confusion = np.zeros((len(classes), len(classes)), dtype=int)
    for trial in trials:
        for each, name in zip(trial.test, trial.predicted[method], strict=True):
            confusion[each.label, classes.index(name)] += 1
    return Score.of(confusion, classes, len({e.coating for trial in trials for e in trial.test}))


def _calibration(trials: Sequence[_Trial]) -> Calibration:
    inside, errors, widths = defaultdict(list), [], []
    for number, trial in enumerate(trials):
        for each, (estimate, low, high) in zip(trial.test, trial.intervals, strict=True):
            inside[number, each.coating].append(low <= each.esdd_mg_cm2 <= high)
            if each.esdd_mg_cm2:
                errors.append(abs(estimate / each.esdd_mg_cm2 - 1))
                widths.append((high - low) / each.esdd_mg_cm2)
    records = [hit for hits in inside.values() for hit in hits]
    return Calibration(
        coverage=sum(map(all, inside.values())) / len(inside),
        coverage_of_records=sum(records) / len(records),
        error=float(np.median(errors or [0])),
        width=float(np.median(widths or [0])),
        declined=sum(trial.declined for trial in trials) / len(records),
    )
