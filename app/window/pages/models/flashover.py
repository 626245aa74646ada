"""Scoring, training and applying the flashover network, and replaying the warning."""

from functools import partial
from pathlib import Path
from typing import Any

from app.window.file_dialogs import file_to_open, file_to_save
from app.window.forms import Task, Values
from app.window.pages.models.panel import ModelPanel
from creepage.campaign.records import Outcome
from creepage.errors import CreepageError
from creepage.exporting.single import export_series
from creepage.monitoring.recording import RecordingAnalysis, analyse_recording
from creepage.monitoring.recording_setup import RecordingSetup
from creepage.monitoring.replay import WarningReplay, replay_file
from creepage.prediction.flashover import cases, study
from creepage.prediction.flashover.cases import Cases
from creepage.prediction.flashover.results import Study
from creepage.progress import Progress
from creepage.readers.series import PEAK, RMS
from creepage.units import optional_quantity, parse_quantity
from protocols.engine.outcomes import wetting_tests
from protocols.prompts import Field

SWEEP = "the paper's sweeps"
TABLES = "Tables (*.csv *.txt *.xlsx)"
LOGGED = {"as the header says, or else RMS": None, "RMS": RMS, "peak": PEAK}
RECORDING_FIELDS = (
    Field("channels", "Current channels", hint="empty for all; or CH1, CH2"),
    Field("voltage_channel", "Voltage channel", hint="if the file does not say"),
    Field("voltage", "Test voltage", hint="8 kV; empty to measure it"),
    Field("shunt", "Shunt", hint="10 Ω, for channels in volts"),
    Field("unit", "Unit of the currents", hint="mA, if the file names none"),
    Field("interval", "Sample interval", hint="20 µs, if the file has no times"),
    Field("series", "Series resistance", hint="400 Ω, to tell a flashover"),
    Field("creepage", "Creepage", hint="320 mm, for the critical current"),
    Field("bins", "Surge bins, mA", hint="1 5 10 20 50 100 250 500"),
)


class FlashoverPanel(ModelPanel):
    kind = "flashover"
    fields = (
        Field("table", "Table", hint="empty for this campaign's tests"),
        Field("cutoff", "Cut-off", hint="60 s, to warn during a test"),
        Field("shapes", "Score", choices=("both networks", SWEEP)),
        Field("shape", "Train", choices=("5-3-1", "5-3-8-11-1")),
    )
    use = "If it has a cut-off, it adds to the warning during wetting tests."

    def extra_actions(self) -> dict[str, Any]:
        return {
            "Choose a table…": self._choose_table,
            "Predict the tests": self._predict,
            "List outcomes and verdicts": self._list_tests,
            "Save a test's series…": self._save_series,
            "Replay a logged series…": self._replay,
            "Analyse a long recording…": self._analyse,
        }

    def evaluate(self, typed: Values, progress: Progress) -> Study:
        cutoff_s = _cutoff_s(typed)
        if typed["table"]:
            tests: Cases = cases.from_table(Path(typed["table"]))
        else:
            tests = cases.from_campaign(self.workspace.campaign, cutoff_s, progress)
        shapes = study.SWEEP if typed["shapes"] == SWEEP else study.USUAL
        return study.evaluate(tests, shapes, progress=progress)

    def train(self, typed: Values, path: Path, progress: Progress) -> Study:
        shape, cutoff_s = typed["shape"], _cutoff_s(typed)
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

        def work(progress: Progress) -> str:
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
            return (
                "".join(f"{each.name}: {each.text}\n" for each in map(model.predict, cases))
                or "There are no tests."
            )

        self.workspace.do("Predictions", work)

    def _list_tests(self) -> None:
        campaign = self.workspace.campaign
        self.workspace.do(
            "Wetting tests",
            lambda _: (
                "".join(f"{test.text}\n" for test in wetting_tests(campaign))
                or "There are no wetting tests."
            ),
        )

    def _save_series(self) -> None:
        self.workspace.read(lambda campaign: campaign.all(Outcome), self._ask_series)

    def _ask_series(self, outcomes: list[Outcome]) -> None:
        campaign, runs = self.workspace.campaign, tuple(each.run for each in reversed(outcomes))
        if not runs:
            raise CreepageError("This campaign has no wetting tests.")
        if not (path := file_to_save(self, "Save the series", "series.csv", "CSV (*.csv)")):
            return

        def work(typed: Values, progress: Progress) -> str:
            export_series(campaign, typed["run"], path, replace=True)
            return f"Wrote {path}."

        Task(self.workspace, "Save", [Field("run", "Run", choices=runs)], work)

    def _replay(self) -> None:
        if not (path := file_to_open(self, "Open a logged series of RMS or peak current")):
            return
        replays: list[WarningReplay] = []

        def work(typed: Values, progress: Progress) -> str:
            interval_s = optional_quantity(typed["interval"], "s", "the interval")
            unit_ma = optional_quantity(typed["unit"] and f"1 {typed['unit']}", "mA", "the unit")
            column, kind = typed["column"] or None, LOGGED[typed["values"]]
            replays.append(
                replay_file(path, interval_s, unit_ma, progress, column=column, kind=kind)
            )
            return "\n".join(replays[-1].lines())

        def plot() -> Any:
            # Imported here, because matplotlib is slow to load.
            from app.figures.flashover import replay_figure

            return replay_figure(replays[-1], path.name)

        fields = (
            Field("interval", "Time between values", hint="1 s, if the file has no times"),
            Field("unit", "Their unit", hint="mA, if the file names none"),
            Field("column", "Column", hint="its name or number, if there are several"),
            Field("values", "The values are", choices=tuple(LOGGED)),
        )
        task = Task(self.workspace, "Replay", fields, work)
        task.accepted.connect(
            lambda: self.results.show_study(
                path.name, replays[-1].warnings, (), {"warning stages": plot}
            )
        )

    def _analyse(self) -> None:
        if not (path := file_to_open(self, "Open a long recording of leakage current")):
            return
        found: list[RecordingAnalysis] = []

        def work(typed: Values, progress: Progress) -> str:
            found.append(analyse_recording(path, RecordingSetup.typed(**typed), progress))
            return f"Analysed {path.name}."

        def plot() -> Any:
            # Imported here, because matplotlib is slow to load.
            from app.figures.recording import recording_figure

            return recording_figure(found[-1], path.name)

        task = Task(self.workspace, "Analyse", RECORDING_FIELDS, work)
        task.accepted.connect(
            lambda: self.results.show_study(
                path.name, found[-1].warnings, found[-1].tables(), {"trend and surges": plot}
            )
        )


def _cutoff_s(typed: Values) -> float | None:
    if typed["table"] and typed["cutoff"]:
        raise CreepageError("A table holds whole tests, so a cut-off needs the campaign instead.")
    return parse_quantity(typed["cutoff"], "s", "the cut-off") if typed["cutoff"] else None
