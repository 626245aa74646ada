"""The Bench page: what to do next, and what the instruments see."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QStackedWidget

from app.window.header.instruments_bar import PAUSE_TIP
from app.window.pages.bench.action_card import ActionCard, NoticeCard
from app.window.pages.bench.exposure_layout import ExposureLayout
from app.window.pages.bench.live_plots import LivePlots
from app.window.pages.bench.new_test import NewTest
from app.window.pages.bench.run_tabs import RunTabs
from app.window.pages.bench.step_card import StepCard
from app.window.pages.bench.wetting_layout import WettingLayout
from app.window.pages.page import Page
from app.window.stopping import ask_to_abort
from app.window.widgets import button, card, column, left_column_width, pane, row
from app.window.workspace import Workspace
from creepage.campaign.records import Capture, Run
from creepage.errors import CreepageError
from protocols.bench.status import Alarm, BenchStatus, ExposureStatus, WettingStatus
from protocols.engine.wetting_course import stored_status
from protocols.journal.events import Event, Labelled, Logged, Stored, Warned

#: The card takes this share of the page's height, within these bounds, whatever it holds.
CARD_PERCENT, CARD_PX = 59, (260, 440)
LEAST_TABS_PX = 170


class BenchPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._runner = runner = workspace.runner
        self._estimator, self._test_reader = self.worker(), self.worker()
        self._estimated: Capture | None = None
        self._label = ""
        self.step_card, self.new_test = StepCard(runner), NewTest(workspace, self.loader)
        self.notice = NoticeCard()
        self._cards = QStackedWidget()
        for each in (self.notice, self.new_test, self.step_card):
            self._cards.addWidget(each)
        self.tabs = RunTabs(workspace)
        self.new_test.offers_run.connect(self._show_paused_run)
        self.pause = button("Pause", runner.pause)
        self.pause.setToolTip(PAUSE_TIP)
        self.abort = button("Abort…", lambda: ask_to_abort(workspace))
        for stop in (self.pause, self.abort):
            stop.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # The Test menu has them for the keyboard.
            stop.setFixedHeight(32)
        lower = card(self.tabs, row(self.pause, self.abort))
        lower.setContentsMargins(12, 6, 12, 12)
        self._left = pane(left := column(self._cards, lower))
        self._cards.setMinimumHeight(CARD_PX[0])
        self._cards.setMaximumHeight(CARD_PX[1])
        lower.setMinimumHeight(LEAST_TABS_PX)
        for part, share in ((self._cards, CARD_PERCENT), (lower, 100 - CARD_PERCENT)):
            part.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            left.setStretchFactor(part, share)
        self.plots = LivePlots(workspace)
        self.wetting = WettingLayout(workspace, self.worker, self._show_scope)
        self.exposure = ExposureLayout(workspace, self.worker, self._follow, self._show_scope)
        self._views = QStackedWidget()
        for view in (self.plots, self.wetting, self.exposure):
            self._views.addWidget(view)
        self.plots.to_test.clicked.connect(self._show_its_test)
        self.setLayout(layout := row(self._left, self._views))
        for each_layout in (left, layout):
            each_layout.setSpacing(8)
        runner.logged.connect(self._note)
        runner.started.connect(self._started)
        runner.stopped.connect(self._stopped)
        runner.prompted.connect(self._follow)
        workspace.closing.connect(self._clear_run)
        workspace.connection.ticked.connect(self._follow)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._left.setFixedWidth(left_column_width(self.width()))

    def refresh(self) -> None:
        active = self._runner.active
        self._cards.setCurrentWidget(shown := self._card())
        self.pause.setEnabled(active)
        self.abort.setEnabled(active and self._runner.run is not None)
        self.tabs.controls.refresh()
        if shown is self.new_test:
            self.new_test.refresh()
        self._follow()

    def show_flashover(self, alarm: Alarm) -> None:
        self._follow()
        self._show_its_test()
        if self.exposure.test:
            self.exposure.show_flashover(alarm)
        elif alarm.lead_up:
            self.wetting.show_flashover(alarm.lead_up)

    def _show_paused_run(self, run: Run) -> None:
        if not self._runner.active and run != self.tabs.steps.run:
            self.tabs.clear_run()
            self.tabs.show_run(run)
            self.tabs.steps.show_stopped_run()

    def _show_scope(self) -> None:
        self._views.setCurrentWidget(self.plots)

    def _show_its_test(self) -> None:
        self._views.setCurrentWidget(self.exposure if self.exposure.test else self.wetting)

    def _card(self) -> ActionCard:
        workspace = self.workspace
        if self._runner.active:
            return self.step_card
        if workspace.read_only:
            self.notice.offer(
                "Read-only",
                workspace.why_read_only,
                "Open another campaign…",
                workspace.wants_campaign.emit,
            )
        elif not (workspace.demo or workspace.preferences.bench):
            text = "Describe your scope, chamber and shunt once. Then the signal is shown here."
            self.notice.offer(
                "No bench yet", text, "Describe my bench", workspace.connect_or_describe
            )
        elif workspace.reader is None:
            text = "You can watch the signal and save captures now. A test needs a campaign."
            self.notice.offer(
                "Live view", text, "Open or create a campaign…", workspace.wants_campaign.emit
            )
        else:
            return self.new_test
        return self.notice

    def _follow(self) -> None:
        status = self.workspace.connection.status
        if status and self._runner.active:
            self.step_card.follow(status)
            self.tabs.follow(status)
            if status.activity and status.activity.capture:
                self._estimate(status.activity.capture)
            if status.activity and status.activity.wetting:
                self._show_test(status.activity.wetting)
            if status.activity and status.activity.exposure:
                self._show_exposure(status.activity.exposure)
        self._make_room(status)

    def _show_exposure(self, test: ExposureStatus) -> None:
        is_new = self.exposure.test is None
        self.exposure.show_test(test)
        if is_new:
            self._offer_test("Long test" if test.can_interrupt else "Wetting test")

    def _offer_test(self, name: str) -> None:
        self._show_its_test()
        self.plots.to_test.setText(name)
        self.plots.to_test.show()

    def _make_room(self, status: BenchStatus | None) -> None:
        """The plots have the whole page only while the test needs nothing of the operator."""
        runner, bar = self._runner, self.exposure.bar
        test = status.activity.exposure if runner.active and status and status.activity else None
        is_alone = bool(test and status and _runs_by_itself(status) and runner.prompt is None)
        bar.offer(test, is_alone=is_alone)
        is_on_show = self._views.currentWidget() is self.exposure
        self._left.setVisible(bar.details.isChecked() or not (is_alone and is_on_show))

    def _show_test(self, test: WettingStatus | None) -> None:
        if test is None:
            return
        if self.wetting.test is None:
            self._offer_test("Wetting test")
        self.wetting.show_test(test)

    def _estimate(self, capture: Capture) -> None:
        model = self.workspace.models.get("severity")
        if not model or capture is self._estimated:
            return
        self._estimated, campaign = capture, self.workspace.campaign

        def work() -> str:
            try:
                estimate = model.predict_capture(campaign, capture.id)
            except CreepageError as error:
                return f"No estimate. {error}"
            return f"Estimate from {capture.id}:\n{estimate.text}"

        self._estimator.submit(work, self.step_card.estimate.say)

    def _note(self, logged: Logged[Event]) -> None:
        match event := logged.event:
            case Stored() if not self.exposure.test:
                self.workspace.said.emit(f"Capture {event.capture} is stored.")
            case Labelled():
                self._label = event.text
            case Warned():
                self.step_card.warning.say(event.text)

    def _clear_run(self) -> None:
        self._label = ""
        self._estimator.forget()
        self._test_reader.forget()
        self.tabs.clear_run()
        self.wetting.clear()
        self.exposure.clear()
        self._show_scope()
        self.plots.to_test.hide()
        for text in (self.step_card.estimate, self.step_card.warning, self.new_test.outcome):
            text.say("")

    def _started(self) -> None:
        self._clear_run()
        self.workspace.said.emit("")  # What was said of the last run is over.
        self.tabs.show_run(run := self._runner.run)
        if run and not run.exposure:
            read = partial(stored_status, self.workspace.campaign, run)
            self._test_reader.submit(read, self._show_test)
        self.refresh()

    def _stopped(self, message: str, failed: bool) -> None:
        self.new_test.wants_focus = self.isVisible()
        self.new_test.outcome.say("" if failed else f"{message} {self._label}".strip())
        self.tabs.end_run()
        self.exposure.end_test()
        self.refresh()
        if isinstance(shown := self._cards.currentWidget(), ActionCard):
            shown.show_error(message if failed else "")
        self.workspace.said.emit(message)


def _runs_by_itself(status: BenchStatus) -> bool:
    activity = status.activity
    if not (activity and activity.exposure and activity.exposure.is_counting):
        return False
    return activity.band is None and not status.voltage.alarm
