"""The Results page: wetting tests, long tests and withstand series, and how each test went."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QStackedWidget, QWidget

from app.window.exposure.faces import result_word
from app.window.exposure.stored import StoredExposure
from app.window.header.readings import share_figure
from app.window.pages.page import Page
from app.window.pages.results import actions
from app.window.plots.panels import GAP_PX, side_by_side, stacked
from app.window.reports import save_report
from app.window.tables import Cell, TableView, Voltage
from app.window.wetting.timeline import timeline_of
from app.window.wetting.view import WettingView
from app.window.widgets import Line, Text, button, card, column, menu_button, pane, row
from app.window.workspace import Workspace
from creepage.campaign.records import Amendment, Outcome, Run
from creepage.campaign.store import Campaign
from creepage.durations import hours
from creepage.exporting.series import SUFFIXES
from protocols.engine.exposure_course import ExposureCourse, exposure_course
from protocols.engine.outcomes import WettingResults, WettingTest, WithstandSeries, wetting_results
from protocols.engine.wetting_course import WettingCourse, wetting_course

TEST_HEADERS = ("Run", "Specimen", "Voltage", "Result", "Series")
SERIES_HEADERS = ("No.", "Specimen", "Voltage", "NaCl, g", "Verdict")
NO_CAMPAIGN = "Open a campaign to see its wetting tests and the verdicts of its withstand series."
NO_TESTS = (
    "Start a test on the Bench page, with the recipe trough, insulator-a, insulator-b,"
    " inclined-plane or salt-fog-ageing. It is listed here once its outcome is confirmed."
)
NO_SERIES = "A withstand recipe, such as insulator-b, starts a series."


@dataclass(frozen=True)
class _Found:
    results: WettingResults
    revision: int = 0
    #: Of the outcomes' result and arcing, the oldest first.
    corrections: Sequence[Amendment] = ()


NOTHING = _Found(WettingResults([], []))


class ResultsPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._tests: dict[str, WettingTest] = {}
        self._corrections: Sequence[Amendment] = ()
        self._series: dict[str, WithstandSeries] = {}
        self._course_reader = self.worker()
        #: The campaign's count of corrections, and the run on show with that count at the time.
        self._revision, self._shown = 0, ("", 0)
        self.tests, self.series = TableView("Tests"), TableView("Withstand series")
        self.verdict, self.title, self.outcome = Text(), Line(look="heading"), Text()
        self.view = WettingView(workspace, self.worker())
        self.exposure, self._views = StoredExposure(workspace, self.worker), QStackedWidget()
        self._views.addWidget(self.view)
        self._views.addWidget(self.exposure)
        self.exposure.run_chosen.connect(self._choose_run)
        self.report = button("Report…", lambda: save_report(workspace, test=self.test.outcome.run))
        exports = {f"{words}…": partial(self._export, kind) for kind, words in SUFFIXES.items()}
        self.export = menu_button("Export", exports)
        self.export.setToolTip("Of all positions of the test")
        self.correct = button("Correct…", lambda: actions.correct(workspace, self.test))
        self.withdraw = button("Withdraw…", lambda: actions.withdraw(workspace, self.test))
        self.series_report = button("Report…", self._report_series)
        self.headline, self.advice = Text(look="title"), Text(look="large")
        self.way_on = button("", self._go_on, "primary")
        self._stack = QStackedWidget()
        self._stack.addWidget(self._empty_page())
        self._stack.addWidget(self._full_page())
        self.setLayout(column(self._stack))
        self.tests.selected.connect(self._show_test)
        self.series.selected.connect(self._show_series)
        self._course_reader.failed.connect(self._clear_course)
        self.loader.failed.connect(self._show_failure)
        workspace.closing.connect(lambda: self._show_results(NOTHING))

    @property
    def test(self) -> WettingTest:
        return self._tests[self.tests.chosen()[0]]

    def refresh(self) -> None:
        if campaign := self.workspace.reader:
            self.loader.submit(partial(_read_results, campaign), self._show_results)
        else:
            self._show_results(NOTHING)

    def _file_actions(self) -> dict[str, partial[None]]:
        ask = self.workspace.wants_recording.emit
        return {"Analyse a recording…": partial(ask, False), "Replay a log…": partial(ask, True)}

    def _empty_page(self) -> QWidget:
        files = (button(name, act) for name, act in self._file_actions().items())
        others = Text("You can also analyse a file from another recorder.", "muted")
        box = card(self.headline, self.advice, others, row(self.way_on, *files, None))
        box.setFixedWidth(600)
        box.setContentsMargins(24, 20, 24, 22)
        return pane(column(None, row(None, box, None), None))

    def _full_page(self) -> QWidget:
        files = menu_button("From a file", self._file_actions())
        whole = button("Campaign report…", partial(save_report, self.workspace))
        tests = card(
            row(Text("Tests", "title", wrap=False), None, files), self.tests, row(None, whole)
        )
        heading = row(Text("Withstand series", "title", wrap=False), None, self.series_report)
        series = card(heading, self.series, self.verdict)
        buttons = (self.report, self.export, self.correct, self.withdraw)
        chosen = card(row(self.title, *buttons), self.outcome)
        chosen.setContentsMargins(14, 7, 12, 7)
        right = column(chosen, self._views)
        right.setSpacing(GAP_PX)
        right.setStretch(1, 1)
        return side_by_side({stacked({tests: 58, series: 42}): 30, pane(right): 70})

    def _export(self, suffix: str) -> None:
        course = self.exposure.course
        exposure = course.positions[0].run.exposure if course else ""
        actions.save_series(self.workspace, exposure or self.test.outcome.run, suffix)

    def _report_series(self) -> None:
        save_report(self.workspace, series=self.series.chosen()[0])

    def _go_on(self) -> None:
        if self.workspace.reader:
            self.workspace.wants_page.emit("Bench")
        else:
            self.workspace.wants_campaign.emit()

    def _show_results(self, found: _Found) -> None:
        results, self._revision, self._corrections = (
            found.results,
            found.revision,
            found.corrections,
        )
        has_new_test = len(results.tests) > len(self._tests)
        is_open = self.workspace.reader is not None
        self.headline.setText("No results yet")
        self.advice.setText(NO_TESTS if is_open else NO_CAMPAIGN)
        self.way_on.setText("Go to the Bench page" if is_open else "Open a campaign…")
        self._stack.setCurrentIndex(int(bool(results.tests)))
        self._tests = {test.outcome.run: test for test in reversed(results.tests)}
        self._series = {str(series.number): series for series in reversed(results.series)}
        series_rows = list(map(_series_row, self._series.values()))
        self.series.show_rows(SERIES_HEADERS, series_rows, list(self._series))
        test_rows = list(map(_test_row, self._tests.values()))
        self.tests.show_rows(TEST_HEADERS, test_rows, list(self._tests))
        if has_new_test:  # It may be one of the exposure on show, which has gone on since.
            self.exposure.course, self._shown = None, ("", self._revision)
        if self._tests and (has_new_test or not self.tests.chosen()):
            self.tests.choose(next(iter(self._tests)))
        self._show_test()

    def _show_failure(self, message: str) -> None:
        self._show_results(NOTHING)
        self.headline.setText("The results cannot be read")
        self.advice.setText(message)

    def _show_series(self) -> None:
        for series in map(self._series.get, self.series.chosen()):
            runs = [test.outcome.run for test in series.tests] if series else []
            if runs and runs[-1] in self.tests.shown() and not set(runs) & set(self.tests.chosen()):
                self.tests.choose(runs[-1])

    def _show_test(self) -> None:
        test = next(map(self._tests.get, self.tests.chosen()), None)
        self._describe_test(test)
        self._read_course(test.outcome.run if test else "")

    def _describe_test(self, test: WettingTest | None) -> None:
        for control in (self.report, self.export):
            control.setEnabled(test is not None)
        for control in (self.correct, self.withdraw):
            control.setEnabled(test is not None and not self.workspace.read_only)
        self.title.setText(actions.title_of(test) if test else "")
        self.outcome.setText(_outcome_words(test, self._corrections) if test else "")
        self.withdraw.setText("Reinstate…" if test and test.outcome.withdrawn else "Withdraw…")
        if series := self._series.get(str(test.series)) if test else None:
            self.series.choose(str(series.number))
            self.verdict.setText(_verdict_words(series))
        else:
            self.series.clearSelection()
            self.verdict.setText("" if self._series else NO_SERIES)
        self.series_report.setEnabled(series is not None)

    def _read_course(self, run: str) -> None:
        if (run, self._revision) == self._shown:
            return
        is_current, self._shown = self._shown[1] == self._revision, (run, self._revision)
        if is_current and self.exposure.choose(run):
            return self.exposure.open_worst_event()
        self._course_reader.forget()
        self._clear_course("Reading the test…" if run else "Choose a test.")
        if run:
            read = partial(_read_course, self.workspace.campaign, run)
            self._course_reader.submit(read, self._show_course)

    def _clear_course(self, hint: str) -> None:
        for view in (self.view, self.exposure):
            view.clear(hint)

    def _choose_run(self, run: Run) -> None:
        self._shown = (run.id, self._revision)
        if run.id in self._tests:
            return self.tests.choose(run.id)
        with QSignalBlocker(self.tests):
            self.tests.clearSelection()
        self._describe_test(None)
        self.title.setText(f"{run.id} · {run.specimen} has no outcome yet")

    def _show_course(self, course: WettingCourse | ExposureCourse) -> None:
        if isinstance(course, ExposureCourse):
            self._views.setCurrentWidget(self.exposure)
            return self.exposure.show_course(course, self._shown[0])
        self._views.setCurrentWidget(self.view)
        self.view.show_figures(course.figures)
        self.view.show_timeline(timeline_of(course.events, course.waveforms))
        self.view.open_worst_event()


def _read_results(campaign: Campaign) -> _Found:
    revision = campaign.revision
    amendments = campaign.amendments(table=Outcome.table)
    corrections = [each for each in amendments if each.field in ("result", "arcing")]
    return _Found(wetting_results(campaign), revision, corrections)


def _read_course(campaign: Campaign, run_id: str) -> WettingCourse | ExposureCourse:
    run = campaign.get(Run, run_id)
    is_exposure = run.exposure or run.is_long_test
    return exposure_course(campaign, run_id) if is_exposure else wetting_course(campaign, run_id)


def _test_row(test: WettingTest) -> list[Cell]:
    outcome = test.outcome
    result = result_word(outcome)
    return [outcome.run, test.specimen, Voltage(outcome.voltage_kv), result, test.series]


def _series_row(series: WithstandSeries) -> list[Cell]:
    last, verdict = series.last, series.verdict.result.capitalize()
    voltage = Voltage(last.outcome.voltage_kv)
    return [series.number, last.specimen, voltage, last.coating.nacl_g, verdict]


def _outcome_words(test: WettingTest, corrections: Sequence[Amendment]) -> str:
    outcome = test.outcome
    words = outcome.words[:1].upper() + outcome.words[1:]
    lines = [f"{'SIMULATED. ' * outcome.simulated}{words}. {outcome.note}".strip()]
    if outcome.is_long_test:
        lines.append(_long_test_words(outcome.summary))
    latest = {each.field: each for each in corrections if each.record == outcome.id}
    lines += [
        f"Corrected by {each.operator}: {each.field} {each.old} → {each.new} ({each.reason})."
        for each in latest.values()
    ]
    return "\n".join(lines)


def _long_test_words(totals: Mapping[str, Any]) -> str:
    spent, planned = hours(totals["under_voltage_s"]), hours(totals["planned_s"])
    return (
        f"{spent} of {planned} under voltage, {share_figure(totals['coverage'])} % of it recorded."
        f" Interruptions: {totals['interruptions']}. Gaps: {totals['gaps']}."
        f" Flashovers: {totals['flashovers']}."
    )


def _verdict_words(series: WithstandSeries) -> str:
    runs = ", ".join(test.outcome.run for test in series.tests)
    return f"Series {series.number} ({runs}): {series.verdict.result}. {series.verdict.reason}"
