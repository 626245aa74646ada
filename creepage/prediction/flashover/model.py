"""A trained flashover network: its file, and its answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from creepage.campaign.records import Run
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.monitoring.inputs import NAMES
from creepage.monitoring.monitor import OUTCOMES
from creepage.monitoring.recount import current_outcomes
from creepage.prediction.flashover.cases import Case, case_of, table_rows
from creepage.prediction.flashover.fitting import Fitted, nearest_outcome
from creepage.prediction.flashover.network import Network
from creepage.prediction.model_file import ModelFile, load_model, save_model

KIND = "flashover"
#: An input may exceed the training range by MARGIN × its width + TOLERANCE × its maximum.
MARGIN, TOLERANCE = 0.25, 0.05
#: That margin can reach below zero. So these inputs also need this share of their least value in
#: training, which a wrong unit or shunt does not give.
SIZES, LEAST_SHARE = ("voltage_v", "mean_ma", "max_ma"), 0.8
#: Typed values are rounded, so a steady current's mean may exceed its maximum by this factor.
ROUNDING = 1.005
_ARRAYS = ("weights", "lowest", "highest", "curve")


@dataclass(frozen=True)
class Prediction:
    name: str
    #: Both are None if the model declines.
    outcome: int | None
    output: float | None
    text: str


@dataclass(frozen=True)
class FlashoverModel:
    fitted: Fitted
    simulated: bool
    #: The model saw only this much of each test, so it can predict. None means whole tests.
    cutoff_s: float | None
    training_sha256: str
    #: The held-out scores, as JSON.
    scores: dict[str, Any]

    def save(self, path: Path, *, replace: bool = False) -> None:
        about = {name: value for name, value in vars(self).items() if name != "fitted"}
        about["shape"] = self.fitted.network.shape
        arrays = {name: getattr(self.fitted, name) for name in _ARRAYS}
        save_model(ModelFile(KIND, about, arrays), path, replace=replace)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        file = load_model(Path(path), KIND)
        about = dict(file.about)
        return cls(Fitted(Network(tuple(about.pop("shape"))), **file.arrays), **about)

    def require_fit_for(self, simulated: bool) -> None:
        """Refuse to apply a simulated model to real tests."""
        if self.simulated and not simulated:
            raise CreepageError(
                "This model was trained on simulated tests, so it says nothing about real ones."
                " Train one on real tests."
            )

    def predict_outcome(self, inputs: Sequence[float]) -> int | None:
        return self._answer("", inputs, mark="").outcome

    def predict(self, case: Case, *, allow_simulated_model: bool = False) -> Prediction:
        self.require_fit_for(case.simulated or allow_simulated_model)
        return self._answer(
            case.name, case.inputs, "SIMULATED. " * (self.simulated or case.simulated)
        )

    def cases_in_table(self, path: Path | str) -> list[Case]:
        if self.cutoff_s:
            raise CreepageError(
                f"This model needs the first {self.cutoff_s:g} s of a test, which a table does not"
                " give. Name a run and its campaign, or train without a cut-off."
            )
        return table_rows(path, labelled=False)

    def cases_in_run(self, campaign: Campaign, run: str) -> list[Case]:
        outcomes = current_outcomes(campaign, run=campaign.get(Run, run).id)
        cases = [case for each in outcomes if (case := case_of(campaign, each, self.cutoff_s))]
        if not cases:
            lasting = f" that ran past {self.cutoff_s:g} s" if self.cutoff_s else ""
            raise CreepageError(f"Run {run} has no finished wetting test{lasting}. Choose another.")
        return cases

    def _answer(self, name: str, inputs: Sequence[float], mark: str) -> Prediction:
        if why := _impossible(inputs) or self._outside(inputs):
            return Prediction(name, None, None, f"{mark}Outside what I was trained on: {why}.")
        output = self.fitted.output(np.array([inputs], dtype=np.float64))
        outcome = int(nearest_outcome(output)[0])
        text = f"{mark}Outcome {outcome}, {OUTCOMES[outcome]} (network output {output[0]:.2f})."
        return Prediction(name, outcome, float(output[0]), text)

    def _outside(self, inputs: Sequence[float]) -> str:
        ranges = zip(self.fitted.lowest, self.fitted.highest, strict=True)
        for title, value, (low, high) in zip(NAMES, inputs, ranges, strict=True):
            slack = MARGIN * (high - low) + TOLERANCE * high
            least = max(low - slack, LEAST_SHARE * low * (title in SIZES))
            if not least <= value <= high + slack:
                return f"{title} is {value:g}, and the training tests had {low:g} to {high:g}"
        return ""


def _impossible(inputs: Sequence[float]) -> str:
    """Why no test can have given these inputs. Empty if one can."""
    named = dict(zip(NAMES, inputs, strict=True))
    if not named["mean_ma"] > 0:
        return "mean_ma is not above 0, so no current was measured"
    for title in ("initial_ma", "mean_ma", "std_ma"):
        if named[title] > named["max_ma"] * ROUNDING:
            return f"{title} is {named[title]:g}, which is above max_ma ({named['max_ma']:g})"
    return ""
