"""What a flashover study found, as plain data and as tables of text."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import median
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from creepage.monitoring.monitor import OUTCOMES
from creepage.prediction.flashover.cases import Case, ending_s
from creepage.prediction.flashover.fitting import nearest_outcome
from creepage.prediction.flashover.shapes import TABLE_1, TABLE_2, USUAL
from creepage.prediction.scores import confidence, percent
from creepage.text_table import TextTable
from creepage.waveform import Samples

THRESHOLD = "threshold"


@dataclass(frozen=True)
class HeldOut:
    """One method's predictions, each from a model that was not trained on that test."""

    accuracy: float
    #: 95 % confidence.
    accuracy_low: float
    accuracy_high: float
    mse: float
    rmse: float
    r2: float
    #: Observed outcome × predicted outcome.
    confusion: list[list[int]]
    outputs: list[float]
    #: The training MSE by epoch, in the first fold.
    curve: list[float]

    @classmethod
    def of(
        cls, outputs: Samples, outcomes: NDArray[np.int64], groups: int, curve: list[float]
    ) -> Self:
        confusion = np.bincount(3 * outcomes + nearest_outcome(outputs), minlength=9).reshape(3, 3)
        accuracy = int(confusion.trace()) / len(outcomes)
        low, high = confidence(accuracy, groups)
        mse = float(np.mean((outputs - outcomes) ** 2))
        return cls(
            accuracy=accuracy,
            accuracy_low=low,
            accuracy_high=high,
            mse=mse,
            rmse=math.sqrt(mse),
            r2=1 - mse / float(outcomes.var()),
            confusion=confusion.tolist(),
            outputs=outputs.round(4).tolist(),
            curve=curve,
        )


@dataclass(frozen=True)
class WarningScore:
    """How the danger warning did while the tests ran."""

    flashovers: int
    warned: int
    median_lead_s: float | None
    others: int
    false_alarms: int
    false_alarm_rate: float | None

    @classmethod
    def of(cls, rows: Sequence[Case]) -> Self | None:
        watched = [row for row in rows if "first_danger_s" in row.totals]
        if not watched:
            return None
        alarmed = [row for row in watched if row.totals["first_danger_s"] is not None]
        severe = [row.totals for row in alarmed if row.outcome == 2]
        leads = [ending_s(totals) - totals["first_danger_s"] for totals in severe]
        leads = [lead for lead in leads if lead > 0]
        others, false = sum(row.outcome != 2 for row in watched), len(alarmed) - len(severe)
        return cls(
            flashovers=len(watched) - others,
            warned=len(leads),
            median_lead_s=median(leads) if leads else None,
            others=others,
            false_alarms=false,
            false_alarm_rate=false / others if others else None,
        )

    def table(self) -> TextTable:
        lead = "-" if self.median_lead_s is None else f"{self.median_lead_s:.0f} s"
        rows = [
            ["Outcome 2, warned beforehand", f"{self.warned} of {self.flashovers}"],
            ["Median lead time", lead],
            ["False alarms in the other tests", f"{self.false_alarms} of {self.others}"],
        ]
        return TextTable(["Measure", "Result"], rows, "The danger warning")


@dataclass(frozen=True)
class Study:
    methods: dict[str, HeldOut]
    outcomes: list[int]
    folds: int
    simulated: bool
    cutoff_s: float | None
    #: None for a plain table, which does not say when a warning came.
    warning: WarningScore | None
    warnings: list[str]

    @property
    def summary(self) -> str:
        mark = "SIMULATED data, which says nothing about real specimens. " * self.simulated
        span = (
            f"The inputs cover the first {self.cutoff_s:g} s."
            if self.cutoff_s
            else "The inputs span each whole test, so they describe it but predict nothing."
        )
        return (
            f"{mark}{len(self.outcomes)} tests, each held out in one of {self.folds} folds. {span}"
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"tests": len(self.outcomes)}

    def tables(self) -> list[TextTable]:
        """The scores, and whichever of the sweeps and the warning's score there are."""
        if self.methods.keys() >= {*TABLE_1, *TABLE_2}:
            tables = [
                self._scores("Held-out scores", [*USUAL, THRESHOLD]),
                self._scores("Units in one hidden layer", TABLE_1),
                self._scores("Number of hidden layers", TABLE_2),
            ]
        else:
            tables = [self._scores("Held-out scores", list(self.methods))]
        return tables + ([self.warning.table()] if self.warning else [])

    def method_tables(self, method: str) -> list[TextTable]:
        """One method's confusion matrix."""
        rows = [
            [f"{outcome} {OUTCOMES[outcome]}", *map(str, counts)]
            for outcome, counts in enumerate(self.methods[method].confusion)
        ]
        return [
            TextTable(["Observed", "0", "1", "2"], rows, f"{method}: tests by predicted outcome")
        ]

    def _scores(self, title: str, names: Sequence[str]) -> TextTable:
        rows = []
        for name in names:
            found = self.methods[name]
            interval = f"{percent(found.accuracy_low)}–{percent(found.accuracy_high)}"
            errors = [f"{value:.4f}" for value in (found.mse, found.rmse, found.r2)]
            rows.append([name, percent(found.accuracy), interval, *errors])
        return TextTable(["Method", "Accuracy %", "95 % CI", "MSE", "RMSE", "R²"], rows, title)
