"""Scoring, training and applying the severity methods."""

from functools import partial
from pathlib import Path
from typing import Any, get_args

from app.window.file_dialogs import file_to_open
from app.window.forms import Task, Values, whole_number
from app.window.pages.models.panel import ModelPanel
from creepage.importing.scope_file import Wiring, read_pair
from creepage.prediction.severity.methods import METHODS, REPEATS, USUAL_METHODS, SavedMethod, Split
from creepage.prediction.severity.results import Study
from creepage.progress import Progress
from creepage.units import parse_quantity
from protocols.prompts import Field

METHOD_SETS = {
    "default and the paper's": USUAL_METHODS,
    "default only": ("default",),
    "every front end": METHODS,
}


class SeverityPanel(ModelPanel):
    kind = "severity"
    fields = (
        Field("methods", "Score", choices=tuple(METHOD_SETS)),
        Field("split", "Split by", choices=get_args(Split)),
        Field("repeats", "Splits", str(REPEATS)),
        Field("method", "Train", choices=get_args(SavedMethod)),
    )
    use = "It estimates each coating on the Bench page, before the wash."

    def extra_actions(self) -> dict[str, Any]:
        return {
            "Predict a capture…": self._predict_capture,
            "Predict a scope file…": self._predict_file,
        }

    def evaluate(self, typed: Values, progress: Progress) -> Study:
        # Imported here, because scikit-learn is slow to load.
        from creepage.prediction.severity.study import evaluate

        options: dict[str, Any] = {
            "split": typed["split"],
            "repeats": whole_number(typed["repeats"]),
        }
        return evaluate(
            self.workspace.campaign, METHOD_SETS[typed["methods"]], **options, progress=progress
        )

    def train(self, typed: Values, path: Path, progress: Progress) -> Study:
        # Imported here, because scikit-learn is slow to load.
        from creepage.prediction.severity.training import train

        options: dict[str, Any] = {
            "method": typed["method"],
            "repeats": whole_number(typed["repeats"]),
        }
        return train(
            self.workspace.campaign, path, **options, replace=True, progress=progress
        ).scores

    def plots(self, study: Study) -> dict[str, Any]:
        # Imported here, because matplotlib is slow to load.
        from app.figures.severity import plot_figure, plot_titles

        return {title: partial(plot_figure, study, title) for title in plot_titles(study)}

    def _predict_capture(self) -> None:
        model, campaign = self.model, self.workspace.campaign

        def work(typed: Values, progress: Progress) -> str:
            estimate = model.predict_capture(campaign, typed["capture"].upper())
            return "\n".join([estimate.text, *estimate.notes, ""])

        Task(self.workspace, "Predict", [Field("capture", "Capture", hint="W000012")], work)

    def _predict_file(self) -> None:
        model = self.model
        coated = file_to_open(self, "Open the scope file of the coated specimen")
        if not coated or not (clean := file_to_open(self, "Open that of the same specimen, clean")):
            return

        def work(typed: Values, progress: Progress) -> str:
            shunt_ohm = parse_quantity(typed["shunt"], "ohm", "shunt") if typed["shunt"] else None
            record, reference = read_pair(
                coated, clean, Wiring(shunt_ohm=shunt_ohm, channel=typed["channel"])
            )
            kilovolts = parse_quantity(typed["voltage"], "kV", "test voltage")
            estimate = model.predict(
                record.waveform, reference.waveform, kilovolts, simulated=record.simulated
            )
            return "\n".join([estimate.text, *estimate.notes, ""])

        fields = (
            Field("voltage", "Test voltage", hint="10 kV"),
            Field("shunt", "Shunt", "10 kΩ", "empty if the files are in amperes"),
            Field("channel", "Current channel", hint="if a file has several"),
        )
        Task(self.workspace, "Predict", fields, work)
