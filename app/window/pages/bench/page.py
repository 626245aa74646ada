"""The Bench page: what to do next, and what the instruments see."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QListWidget, QTabWidget

from app.window.pages.bench.live_plots import LivePlots
from app.window.pages.bench.new_test import NewTest
from app.window.pages.bench.step_card import StepCard
from app.window.pages.page import Page
from app.window.widgets import Text, button, card, column, named, pane, row, scrolling, text_view
from app.window.workspace import Workspace
from creepage.campaign.records import Capture, Entry
from creepage.errors import CreepageError
from creepage.monitoring.warning import DANGER, FORECAST, SECURE
from protocols.bench.display import HighVoltageState
from protocols.engine.board import InFlight, board
from protocols.engine.journal import Kind

PANEL_WIDTH_PX = 400
ALERT_LOOKS = {SECURE: "calm", FORECAST: "caution", DANGER: "danger"}


class BenchPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._runner = runner = workspace.runner
        self.title, self.problem = Text(look="title"), Text(look="caution")
        self.notice, self.label = Text(look="calm"), Text(look="heading")
        self.alert, self.estimate = Text(look="calm"), Text()
        self.totals = text_view("Totals")
        self._estimator = self.worker()
        self._estimated: Capture | None = None
        self.guide, self.new_test = StepCard(runner), NewTest(workspace)
        self.resume = button("", self._resume, "primary")
        self._to_resume: InFlight | None = None
        self.plots = LivePlots(runner.display)
        self.steps = named(QListWidget(), "Steps")
        self.steps.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.log = text_view("Journal")
        self.log.setMaximumBlockCount(500)
        self._records = QTabWidget(documentMode=True)
        self._records.addTab(self.steps, "Steps")
        self._records.addTab(self.log, "Journal")
        self._records.addTab(self.totals, "Totals and rules")
        self._records.setMinimumHeight(110)
        self.pause = button("Pause (Esc)", lambda: runner.control.pause())
        self.pause.setToolTip(
            "Switches off and frees the bench. Timers keep going. Not an emergency stop."
        )
        self.abort = button("Abort…", lambda: runner.control.abort())
        self._stops = pane(row(self.pause, self.abort))
        parts = (
            self.title,
            self.notice,
            self.label,
            self.problem,
            self.alert,
            self.resume,
            self.guide,
            self.estimate,
            self.new_test,
        )
        steps = column(card(*parts), self._records, None)
        steps.setStretch(1, 1000)
        panel = pane(column(scrolling(pane(steps)), self._stops))
        panel.setFixedWidth(PANEL_WIDTH_PX)
        self.setLayout(row(panel, self.plots))
        self._listed: object = None
        self._wants_focus = True
        for text in (self.notice, self.label, self.problem, self.alert, self.estimate, self.resume):
            text.hide()
        runner.logged.connect(self._note)
        runner.started.connect(self._started)
        runner.stopped.connect(self._stopped)
        timer = QTimer(self, interval=100)
        timer.timeout.connect(self._follow)
        timer.start()

    def refresh(self) -> None:
        active, workspace = self._runner.active, self.workspace
        for widget in (self.guide, self._stops, self._records):
            widget.setVisible(active)
        self.new_test.setVisible(not active)
        self._follow()
        if active:
            self.resume.hide()
        elif campaign := workspace.reader:
            self.new_test.refresh()
            self.loader.submit(lambda: board(campaign, workspace.now()), self._offer_resume)

    def _offer_resume(self, rows: list[InFlight]) -> None:
        runs = sorted((r for r in rows if r.run), key=lambda r: (not r.in_doubt, r.due_at or 0))
        self._to_resume = first = runs[0] if runs and not self._runner.active else None
        self.resume.setVisible(first is not None)
        if self._wants_focus and not self._runner.active:
            self._wants_focus = False
            (self.resume if first else self.new_test.specimen).setFocus()
        if first:
            due = f", due {first.due(self.workspace.now())}" if first.due_at else ""
            self.resume.setText(f"Resume {first.specimen}: {first.stage}{due}".replace("&", "&&"))
            if first.in_doubt:
                self.problem.say(f"{first.specimen}: {first.warnings[0]}")

    def _resume(self) -> None:
        if self._to_resume and self._to_resume.run:
            self.workspace.resume(self._to_resume.run)

    def _follow(self) -> None:
        display, run = self._runner.display, self._runner.run
        if not (self._runner.active and run):
            self.title.say("New test")
            return
        self.title.say(f"{run.specimen}: {display.steps.get(display.step, 'starting')}")
        prompt = self.guide.prompt
        self.problem.say("" if prompt and prompt.key == "fault" else display.problem)
        self.guide.follow()
        self._show_warning()
        self._estimate()
        if self._listed != (listed := (display.steps, display.done, display.step)):
            self._listed = listed
            self._list_steps()

    def _show_warning(self) -> None:
        display = self._runner.display
        alert = display.alert if display.high_voltage is HighVoltageState.LIVE else None
        words = alert.text if alert else ""
        self.alert.say(words, ALERT_LOOKS[alert.stage] if alert else None)
        self._records.setTabVisible(2, bool(display.totals))
        if (totals := "\n".join(display.totals)) != self.totals.toPlainText():
            place = self.totals.verticalScrollBar().value()
            self.totals.setPlainText(totals)
            self.totals.verticalScrollBar().setValue(place)

    def _estimate(self) -> None:
        capture, model = self._runner.display.capture, self.workspace.models.get("severity")
        if not (capture and model) or capture is self._estimated:
            return
        self._estimated, campaign = capture, self.workspace.campaign

        def work() -> str:
            try:
                estimate = model.predict_capture(campaign, capture.id)
            except CreepageError as error:
                return f"No estimate. {error}"
            return f"Estimate from {capture.id}:\n{estimate.text}"

        self._estimator.submit(work, self.estimate.say)

    def _list_steps(self) -> None:
        display = self._runner.display
        self.steps.clear()
        for id, title in display.steps.items():
            mark = "▶" if id == display.step else "✓" if id in display.done else "○"
            self.steps.addItem(f"{mark}  {title}")
            if id == display.step:
                current = self.steps.item(self.steps.count() - 1)
                font = current.font()
                font.setBold(True)
                current.setFont(font)
        if display.step in display.steps:
            self.steps.scrollToItem(current, QListWidget.ScrollHint.PositionAtCenter)

    def _note(self, entry: Entry) -> None:
        if text := entry.data.get("text"):
            self.log.appendPlainText(text)
        if entry.kind == Kind.STORED:
            self.workspace.said.emit(f"Capture {entry.data['capture']} is stored.")
        elif entry.kind == Kind.LABEL:
            self.label.say(entry.data["text"])
        elif entry.kind == Kind.ALERT and entry.data["stage"] != SECURE:
            QApplication.beep()
            self.workspace.said.emit(entry.data["text"])
        elif entry.kind == Kind.WARNING:
            self.notice.say(entry.data["text"], "caution")

    def _started(self) -> None:
        self.log.clear()
        for text in (self.notice, self.label, self.problem, self.estimate):
            text.hide()
        self.refresh()

    def _stopped(self, message: str, failed: bool) -> None:
        self._wants_focus = self.isVisible()
        self.alert.hide()
        self.problem.say(self._runner.display.problem)
        self.notice.say(message, "caution" if failed else "calm")
        self.refresh()
