"""What a study found, as plain data and as tables of text."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from creepage.prediction.scores import confidence, percent
from creepage.prediction.severity.conformal import COVERAGE
from creepage.prediction.severity.methods import CLASSIFIERS, FRONT_ENDS, Split, front_ends_of
from creepage.prediction.severity.regression import Suspect
from creepage.text_table import NOTHING, TextTable

SPLITS = {
    "coating": "70:30 by coating",
    "specimen": "each leaving one specimen out",
    "date": "by date, holding out the latest 30 % of coatings",
    "record": "70:30 by record (OPTIMISTIC: a coating's records fall on both sides)",
}
RATES = ["Accuracy %", "Sensitivity %", "Specificity %", "Precision %"]


@dataclass(frozen=True)
class Rates:
    """Fractions. None where nothing was there to count."""

    accuracy: float
    sensitivity: float | None
    specificity: float | None
    precision: float | None

    def cells(self) -> list[str]:
        rates = (self.accuracy, self.sensitivity, self.specificity, self.precision)
        return [percent(rate) for rate in rates]


@dataclass(frozen=True)
class Score(Rates):
    """Over all the splits. Sensitivity, specificity and precision are means over the classes."""

    #: 95 % confidence.
    accuracy_low: float
    accuracy_high: float
    #: Each class against the rest.
    per_class: dict[str, Rates]
    #: Measured class × predicted class, in records.
    confusion: list[list[int]]
    #: The accuracy in each split.
    by_split: list[float] = field(default_factory=list)

    @property
    def class_accuracy(self) -> float:
        """The paper's measure: the mean accuracy of each class against the rest. It is higher."""
        present = [rates for rates in self.per_class.values() if rates.sensitivity is not None]
        return sum(rates.accuracy for rates in present) / len(present)

    @property
    def spread(self) -> float | None:
        """The standard deviation of the accuracy between splits."""
        return float(np.std(self.by_split, ddof=1)) if len(self.by_split) > 1 else None

    @classmethod
    def of(cls, confusions: NDArray[np.int_], classes: list[str], coatings: int) -> Self:
        """`confusions` holds a matrix for each split."""
        confusion = confusions.sum(axis=0)
        by_split = (confusions.trace(axis1=1, axis2=2) / confusions.sum(axis=(1, 2))).tolist()
        total = int(confusion.sum())
        per_class = {}
        for index, name in enumerate(classes):
            hits, actual = int(confusion[index, index]), int(confusion[index].sum())
            claimed = int(confusion[:, index].sum())
            rejected = total - actual - claimed + hits
            per_class[name] = Rates(
                (hits + rejected) / total,
                _share(hits, actual),
                _share(rejected, total - actual),
                _share(hits, claimed),
            )
        present = [rates for rates in per_class.values() if rates.sensitivity is not None]
        sensitivity, specificity, precision = (
            sum(getattr(rates, name) or 0 for rates in present) / len(present)
            for name in ("sensitivity", "specificity", "precision")
        )
        accuracy = int(confusion.trace()) / total
        # Splits reuse the same coatings, so only distinct coatings count as trials.
        low, high = confidence(accuracy, coatings)
        return cls(
            accuracy,
            sensitivity,
            specificity,
            precision,
            low,
            high,
            per_class,
            confusion.tolist(),
            by_split,
        )


@dataclass(frozen=True)
class Calibration:
    """How the default method's estimates of ESDD fared."""

    #: The share of held-out coatings for which every record's interval holds the measured ESDD.
    coverage: float
    coverage_of_records: float
    #: Medians, as shares of the measured ESDD.
    error: float
    width: float
    #: The share of records that a trained model would decline. They are scored all the same.
    declined: float


@dataclass(frozen=True)
class RecordPrediction:
    """What was said of one record, over the splits that held it out."""

    capture: str
    specimen: str
    coating: str
    #: None if only the class is known.
    measured_mg_cm2: float | None
    measured_class: str
    held_out: int
    #: Method → the class that it gave most often.
    classes: dict[str, str]
    #: Medians of the default method's estimate and interval. None without that method.
    estimated_mg_cm2: float | None = None
    low_mg_cm2: float | None = None
    high_mg_cm2: float | None = None


@dataclass(frozen=True)
class AnovaRow:
    #: The autoencoder's hidden unit, counted from 1.
    feature: int
    f_value: float
    p_value: float
    #: After the Benjamini–Hochberg correction.
    adjusted_p_value: float
    kept: bool


@dataclass(frozen=True)
class Study:
    methods: dict[str, Score]
    classes: list[str]
    split: Split
    splits: int
    records: int
    coatings: int
    simulated: bool
    #: None without the default method, which also finds the suspects.
    interval: Calibration | None
    suspects: list[Suspect]
    #: Front end → its autoencoder's mean squared error at each epoch, in the first split.
    curves: dict[str, list[float]]
    #: Front end → its features, in the first split.
    anova: dict[str, list[AnovaRow]]
    predictions: list[RecordPrediction]
    warnings: list[str]

    @property
    def summary(self) -> str:
        mark = "SIMULATED data, which says nothing about real arresters. " * self.simulated
        return (
            f"{mark}{self.records} records of {self.coatings} coatings;"
            f" {self.splits} split{'s' * (self.splits > 1)}, {SPLITS[self.split]}."
        )

    @property
    def comparison(self) -> dict[str, dict[str, Score]]:
        """Classifier → front end → score; empty unless several front ends were tried."""
        if len(front_ends_of(self.methods)) < 2:
            return {}
        found = {
            title: {
                shown: self.methods[method]
                for front, shown in FRONT_ENDS.items()
                if (method := f"{front}-{name}") in self.methods
            }
            for name, title in CLASSIFIERS.items()
        }
        return {title: scores for title, scores in found.items() if scores}

    def to_json(self) -> dict[str, Any]:
        found: dict[str, Any] = asdict(self) | {"optimistic": self.split == "record"}
        for name, score in self.methods.items():
            found["methods"][name] |= {
                "class_accuracy": score.class_accuracy,
                "spread": score.spread,
            }
        return found

    def tables(self) -> list[TextTable]:
        """The scores, and whichever of the interval, the front ends and the suspects there are."""
        rows = [
            [
                name,
                *score.cells(),
                f"{percent(score.accuracy_low)}–{percent(score.accuracy_high)}",
                percent(score.spread),
                percent(score.class_accuracy),
            ]
            for name, score in self.methods.items()
        ]
        header = ["Method", *RATES, "95 % CI", "SD of splits", "Per-class accuracy %"]
        tables = [TextTable(header, rows, "Held-out scores")]
        if found := self.interval:
            shares = {
                f"Coatings inside the {COVERAGE * 100:g} % interval": found.coverage,
                "Records inside it": found.coverage_of_records,
                "Its median width, of the ESDD": found.width,
                "Median error, of the ESDD": found.error,
                "Records that a model would decline": found.declined,
            }
            rows = [[name, percent(share)] for name, share in shares.items()]
            tables.append(TextTable(["Held out", "%"], rows, "ESDD by the default method"))
        if self.comparison:
            fronts = list(FRONT_ENDS.values())
            rows = [
                [title, *(percent(scores[f].accuracy if f in scores else None) for f in fronts)]
                for title, scores in self.comparison.items()
            ]
            tables.append(TextTable(["Classifier", *fronts], rows, "Accuracy in % by front end"))
        if self.suspects:
            header = ["Coating", "Measured mg/cm²", "From its waveforms mg/cm²"]
            rows = [
                [each.coating, f"{each.measured_mg_cm2:.3g}", f"{each.estimated_mg_cm2:.3g}"]
                for each in self.suspects
            ]
            tables.append(TextTable(header, rows, "Likely mislabelled: check these washes"))
        return tables

    def method_tables(self, method: str) -> list[TextTable]:
        """One method's rates for each class, and its confusion matrix."""
        score = self.methods[method]
        rates = [[name, *each.cells()] for name, each in score.per_class.items()]
        counts = [
            [name, *map(str, row)] for name, row in zip(self.classes, score.confusion, strict=True)
        ]
        return [
            TextTable(["Class", *RATES], rates, f"{method}: each class against the rest"),
            TextTable(["Measured", *self.classes], counts, f"{method}: records by predicted class"),
        ]

    def detail_tables(self) -> list[TextTable]:
        """The tables of every method, and the ANOVA of every front end."""
        return [table for method in self.methods for table in self.method_tables(method)] + [
            TextTable(
                ["Feature", "F", "p", "p after FDR correction", "Kept"],
                [
                    [
                        str(row.feature),
                        f"{row.f_value:.4g}",
                        f"{row.p_value:.2g}",
                        f"{row.adjusted_p_value:.2g}",
                        "yes" if row.kept else "no",
                    ]
                    for row in rows
                ],
                f"ANOVA of the {FRONT_ENDS[front]} features, first split",
            )
            for front, rows in self.anova.items()
        ]

    def prediction_table(self) -> TextTable:
        header = ["Capture", "Specimen", "Coating", "Measured mg/cm²", "Estimated mg/cm²", "Class"]
        rows = [
            [
                each.capture,
                each.specimen,
                each.coating,
                *(
                    NOTHING if v is None else f"{v:.3g}"
                    for v in (each.measured_mg_cm2, each.estimated_mg_cm2)
                ),
                each.measured_class,
                *each.classes.values(),
            ]
            for each in self.predictions
        ]
        return TextTable([*header, *self.methods], rows, "Each record, when held out")


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
