"""Scoring, training and applying the flashover network."""

from functools import partial
from pathlib import Path
from typing import Any

from app.window.document import Answer
from app.window.file_dialogs import file_to_open
from app.window.forms import Values
from app.window.pages.models.panel import ModelPanel
from creepage.errors import CreepageError
from creepage.prediction.flashover import cases, study
from creepage.prediction.flashover.cases import Cases
from creepage.prediction.flashover.results import Study
from creepage.progress import Progress
from creepage.text_table import TextTable
from creepage.units import parse_quantity
from protocols.engine.outcomes import wetting_tests
from protocols.prompts import Field

SWEEP = "the paper's sweeps"
NETWORKS = {"1 hidden layer (5-3-1)": "5-3-1", "3 hidden layers (5-3-8-11-1)": "5-3-8-11-1"}
TABLES = "Tables (*.csv *.txt *.xlsx)"


class FlashoverPanel(ModelPanel):
    kind = "flashover"
    fields = (
        Field("table", "Table", hint="empty for this campaign's tests"),
        Field("cutoff", "Cut-off", hint="to warn during a test", unit="s"),
        Field("shapes", "Score", choices=("both networks", SWEEP)),
        Field("shape", "Train", choices=tuple(NETWORKS)),
    )
    use = "If it has a cut-off, it adds to the warning during wetting tests."
    about = "A network's name gives its layers: 5-3-1 has 5 inputs, 3 hidden units and 1 output."

    def extra_actions(self) -> dict[str, Any]:
        return {"Choose a table…": self._choose_table, "Predict the tests": self._predict}

    def evaluate(self, typed: Values, progress: Progress) -> Study:
        cutoff_s = _cutoff_s(typed)
        if typed["table"]:
            tests: Cases = cases.from_table(Path(typed["table"]))
        else:
            tests = cases.from_campaign(self.workspace.campaign, cutoff_s, progress)
        shapes = study.SWEEP if typed["shapes"] == SWEEP else study.USUAL
        return study.evaluate(tests, shapes, progress=progress)

    def train(self, typed: Values, path: Path, progress: Progress) -> Study:
        shape, cutoff_s = NETWORKS[typed["shape"]], _cutoff_s(typed)
        if typed["table"]:
            tests = cases.from_table(Path(typed["table"]))
            return study.train(tests, path, shape, replace=True, progress=progress)
        campaign = self.workspace.campaign
        return study.train_on_campaign(
            campaign, path, shape, cutoff_s, replace=True, progress=progress
        )

    def plots(self, study: Study) -> dict[str, Any]:
        # Imported here, because matplotlib is slow to load.
        from app.figures.flashover import study_figure

        return {"training, held-out answers and correlation": partial(study_figure, study)}

    def _choose_table(self) -> None:
        if path := file_to_open(self, "Open a table of tests", TABLES):
            self.form.fill(table=str(path))

    def _predict(self) -> None:
        model, table = self.model, self.form.values()["table"]

        def work(progress: Progress) -> Answer:
            if table:
                cases = model.cases_in_table(Path(table))
            else:
                campaign = self.workspace.campaign
                runs = [
                    test.outcome.run
                    for test in wetting_tests(campaign)
                    if test.outcome.summary["cycles_seen"]
                ]
                cases = [case for run in runs for case in model.cases_in_run(campaign, run)]
            rows = [(each.name, each.text) for each in map(model.predict, cases)]
            if not rows:
                return "There are no tests. Run a wetting test, or choose a table."
            return [TextTable(("Test", "Prediction"), rows)]

        self.workspace.do("Predictions", work)


def _cutoff_s(typed: Values) -> float | None:
    if typed["table"] and typed["cutoff"]:
        raise CreepageError("A table holds whole tests, so a cut-off needs the campaign instead.")
    return parse_quantity(typed["cutoff"], "s", "the cut-off") if typed["cutoff"] else None
