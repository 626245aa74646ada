"""Held-out scores. Everything that learns is fitted afresh on the training part of each split."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.prediction.severity import paper
from creepage.prediction.severity.baseline import rms_baseline
from creepage.prediction.severity.choices import choices_for, usable_groups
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
from creepage.prediction.severity.regression import Interval, Regression
from creepage.prediction.severity.results import (
    AnovaRow,
    Calibration,
    RecordPrediction,
    Score,
    Study,
)
from creepage.prediction.severity.splits import check_repeats, splits_of
from creepage.prediction.severity.training_set import TrainingSet, training_set
from creepage.progress import Progress, no_progress, part_of


@dataclass
class _Trial:
    """One split, and what each method said of its held-out records."""

    train: list[Example]
    test: list[Example]
    predicted: dict[str, list[str]] = field(default_factory=dict)
    intervals: list[Interval] = field(default_factory=list)
    declined: int = 0
    curves: dict[str, list[float]] = field(default_factory=dict)
    anova: dict[str, list[AnovaRow]] = field(default_factory=dict)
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


def _possible(methods: list[str], data: TrainingSet) -> tuple[list[str], list[str]]:
    """The methods that these records allow, and a warning about what a missing reference costs."""
    if not data.missing_references:
        return methods, []
    possible = [name for name in methods if not name.startswith("xst-")]
    if possible == methods:
        return methods, [f"{data.missing_references} The chosen methods do without."]
    if possible == ["rms"]:
        raise CreepageError(
            f"{data.missing_references} The xst methods need one. Record or import it, exclude the"
            " captures that lack it, or choose the method `default`."
        )
    return possible, [
        f"{data.missing_references} The xst methods need one, so they are left out; `default` and"
        " the st and cwt methods do not."
    ]


def run_study(
    data: TrainingSet, methods: list[str], repeats: int, split: Split, seed: int, progress: Progress
) -> Study:
    methods, of_references = _possible(methods, data)
    trials = [_Trial(*parts) for parts in splits_of(data.examples, split, repeats, seed)]
    group_sets, suspects = usable_groups(data.examples), []

    def find_suspects(tick: Tick) -> None:
        # The first choice that covers every record.
        groups = next(g for g in group_sets if all(each.seen.has(g) for each in data.examples))
        choice = choices_for(data.examples, [groups])[0]
        suspects.extend(Regression.fit(data.examples, choice, tick).suspects)

    jobs = [
        partial(_try_paper, t, data, front, methods)
        for t in trials
        for front in front_ends_of(methods)
    ]
    jobs += [partial(_try_baseline, trial, data) for trial in trials]
    with_esdd = "default" in methods and data.gives_esdd
    if with_esdd:
        jobs.append(partial(find_suspects))
    if "default" in methods:
        jobs += [partial(_try_default, trial, data, group_sets) for trial in trials]
    run_jobs(jobs, f"Fitting on {len(trials)} splits", progress)

    # A prediction can fall in a gap of the scheme where no coating lies.
    said = {name for trial in trials for names in trial.predicted.values() for name in names}
    classes = data.classes + sorted(said - set(data.classes))
    warnings = data.warnings + of_references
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
        interval=_calibration(trials) if with_esdd else None,
        suspects=suspects,
        curves={front: trials[0].curves[front] for front in front_ends_of(methods)},
        anova={front: trials[0].anova[front] for front in front_ends_of(methods)},
        predictions=_predictions(trials, methods, classes),
        warnings=warnings,
    )


def _try_baseline(trial: _Trial, data: TrainingSet, tick: Tick) -> None:
    labels = rms_baseline(trial.train, trial.test, data.climate)
    trial.predicted["rms"] = [data.classes[label] for label in labels]


def _try_paper(
    trial: _Trial, data: TrainingSet, front: str, methods: list[str], tick: Tick
) -> None:
    stages, known = paper.deep_features(trial.train, front, tick)
    asked = stages.transform(paper.pictures_of(trial.test, front))
    trial.curves[front] = stages["sparseautoencoder"].curve_
    trial.anova[front] = stages["anovaselector"].rows()
    if stages["anovaselector"].passed_ < known.shape[1]:
        trial.weak.append(front)
    for name in CLASSIFIERS:
        if (method := f"{front}-{name}") in methods:
            tick()
            fitted = paper.classifier(name, trial.train).fit(known, labels_of(trial.train))
            trial.predicted[method] = [data.classes[i] for i in fitted.predict(asked)]


def _try_default(trial: _Trial, data: TrainingSet, group_sets: list[list[str]], tick: Tick) -> None:
    choices, envelope = choices_for(trial.train, group_sets), Envelope.of(trial.train, data.scheme)
    regression = cache(
        lambda place: Regression.fit(trial.train, choices[place], tick, data.gives_esdd)
    )
    said = trial.predicted["default"] = []
    for each in trial.test:
        place = [choice.suits(each.seen, each.specimen) for choice in choices].index(True)
        fit = regression(place)
        interval = fit.predict(each.seen, each.specimen)
        if fit.class_levels:
            said.append(data.classes[fit.nearest_label(interval)])
        else:
            said.append(data.scheme.classify(interval.estimate))
            trial.intervals.append(interval)
            trial.declined += bool(envelope.outside(each.seen, interval.estimate))


def _score(trials: Sequence[_Trial], method: str, classes: list[str]) -> Score:
    confusions = np.zeros((len(trials), len(classes), len(classes)), dtype=int)
    for confusion, trial in zip(confusions, trials, strict=True):
        for each, name in zip(trial.test, trial.predicted[method], strict=True):
            confusion[each.label, classes.index(name)] += 1
    return Score.of(confusions, classes, len({e.coating for trial in trials for e in trial.test}))


def _predictions(
    trials: Sequence[_Trial], methods: list[str], classes: list[str]
) -> list[RecordPrediction]:
    places = defaultdict(list)
    for trial in trials:
        for place, each in enumerate(trial.test):
            places[each].append((trial, place))
    predictions = []
    for each, held in sorted(places.items(), key=lambda item: item[0].capture):
        said = {m: Counter(trial.predicted[m][place] for trial, place in held) for m in methods}
        intervals = [trial.intervals[place] for trial, place in held if trial.intervals]
        prediction = RecordPrediction(
            each.capture,
            each.specimen,
            each.coating,
            each.esdd_mg_cm2 if each.measured else None,
            classes[each.label],
            len(held),
            {method: counts.most_common(1)[0][0] for method, counts in said.items()},
            *(np.median(intervals, axis=0).tolist() if intervals else ()),
        )
        predictions.append(prediction)
    return predictions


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
