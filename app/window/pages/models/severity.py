"""Scoring, training and applying the severity methods."""

from functools import partial
from pathlib import Path
from typing import Any, get_args

from app.report.content.blocks import Chapter, Text
from app.window.document import Answer
from app.window.file_dialogs import file_to_open, file_to_save, folder_to_fill
from app.window.forms import Task, Values, whole_number
from app.window.pages.models.panel import ModelPanel
from creepage.errors import CreepageError
from creepage.importing.scope_file import Wiring
from creepage.prediction.severity.methods import METHODS, REPEATS, USUAL_METHODS, SavedMethod, Split
from creepage.prediction.severity.results import Study
from creepage.progress import Progress
from creepage.text_table import TextTable
from creepage.units import optional_quantity, parse_number, parse_quantity
from protocols.prompts import Field

METHOD_SETS = {
    "default and the paper's": USUAL_METHODS,
    "default only": ("default",),
    "every front end": METHODS,
}
CLIMATE_FIELDS = (
    Field("humidity", "Humidity", hint="70 %", unit="%"),
    Field("temperature", "Temperature", hint="28 °C", unit="°C"),
)
#: Nothing is filled in, because a guessed shunt would give a wrong ESDD.
WIRING_FIELDS = (
    Field("shunt", "Shunt", hint="empty if the files are in amperes", unit="kΩ"),
    Field("probe_ratio", "Probe ratio", hint="if the shunt has a probe"),
    Field("channel", "Current channel", hint="if a file has several"),
    Field("unit", "Its unit", hint="if the files name none"),
    Field("interval", "Sample interval", hint="if the files have no times, such as 20 us"),
    Field("voltage_channel", "Voltage channel", hint="if there is one"),
    Field("divider_ratio", "Divider ratio", hint="for that channel"),
)


def _wiring(typed: Values) -> Wiring:
    def ratio(name: str) -> float | None:
        return parse_number(typed[name]) if typed[name] else None

    return Wiring(
        shunt_ohm=optional_quantity(typed["shunt"], "ohm", "shunt"),
        probe_ratio=ratio("probe_ratio"),
        interval_s=optional_quantity(typed["interval"], "s", "interval"),
        channel=typed["channel"],
        unit=typed["unit"],
        voltage_channel=typed["voltage_channel"],
        divider_ratio=ratio("divider_ratio"),
    )


class SeverityPanel(ModelPanel):
    kind = "severity"
    fields = (
        Field("methods", "Score", choices=tuple(METHOD_SETS)),
        Field("split", "Split by", choices=get_args(Split)),
        Field("repeats", "Splits", str(REPEATS)),
        Field("method", "Train", choices=get_args(SavedMethod)),
    )
    use = "It estimates each coating on the Bench page, before the wash."
    about = "Each split holds some data out, trains on the rest, and scores on what it held out."

    def extra_actions(self) -> dict[str, Any]:
        return {
            "Predict a capture…": self._predict_capture,
            "Predict a scope file…": self._predict_file,
            "Save the predictions…": self._save_predictions,
            "Draw the paper's figures…": self._draw_figures,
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

    def details(self, study: Study) -> list[TextTable]:
        return [study.prediction_table(), *study.detail_tables()]

    def _save_predictions(self) -> None:
        if not (study := self.study):
            raise CreepageError("Score or train first. That gives the predictions.")
        if not (
            path := file_to_save(self, "Save the predictions", "predictions.csv", "CSV (*.csv)")
        ):
            return

        def write(progress: Progress) -> None:
            # Imported here, because pyarrow is slow to load.
            from creepage.prediction.severity.prediction_file import write_predictions

            write_predictions(study, path, replace=True)

        self.workspace.save(path, write)

    def _draw_figures(self) -> None:
        campaign, repeats = self.workspace.campaign, whole_number(self.form.values()["repeats"])
        if not (folder := folder_to_fill(self, "Choose a folder for Figures 7 to 10")):
            return

        def work(progress: Progress) -> str:
            # Imported here, because matplotlib and scikit-learn are slow to load.
            from app.figures.arrester_paper import write_paper_figures

            drawn = write_paper_figures(campaign, folder, repeats=repeats, progress=progress)
            return "\n".join([f"Figures 7 to 10 are in {folder}.", *drawn.warnings])

        self.workspace.do("Drawing the figures", work)

    def _predict_capture(self) -> None:
        model, campaign = self.model, self.workspace.campaign

        def work(typed: Values, progress: Progress) -> Answer:
            estimate = model.predict_capture(
                campaign,
                typed["capture"].upper(),
                temperature_c=optional_quantity(typed["temperature"], "degC", "temperature"),
                humidity_pct=optional_quantity(typed["humidity"], "percent", "humidity"),
            )
            return [Chapter(estimate.text), *map(Text, estimate.notes)]

        fields = (Field("capture", "Capture", hint="such as W000012"), *CLIMATE_FIELDS)
        Task(
            self.workspace, "Predict", fields, work, "State a climate only if the capture has none."
        )

    def _predict_file(self) -> None:
        model = self.model
        if not (coated := file_to_open(self, "Open the scope file of the coated specimen")):
            return
        clean = file_to_open(self, "Open that of the same specimen, clean. Cancel if there is none")

        def work(typed: Values, progress: Progress) -> Answer:
            # Imported here, because a model's libraries are slow to load.
            from creepage.prediction.severity.from_files import predict_file

            estimate = predict_file(
                model,
                coated,
                clean,
                _wiring(typed),
                parse_quantity(typed["voltage"], "kV", "test voltage"),
                optional_quantity(typed["temperature"], "degC", "temperature"),
                optional_quantity(typed["humidity"], "percent", "humidity"),
                specimen=typed["specimen"] or None,
            )
            return [Chapter(estimate.text), *map(Text, estimate.notes)]

        fields = (
            Field("voltage", "Test voltage", hint="10 kV", unit="kV"),
            *CLIMATE_FIELDS,
            Field("specimen", "Specimen", hint="if the model was trained on it"),
            *WIRING_FIELDS,
        )
        Task(self.workspace, "Predict", fields, work)
