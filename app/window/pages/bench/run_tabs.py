"""What there is to know of the run, and the bench's own controls."""

import html

import tomli_w
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QTabWidget

from app.window.pages.bench.by_hand import BenchControls
from app.window.pages.bench.steps import StepList, local_time
from app.window.widgets import scrolling, text_view
from app.window.workspace import Workspace
from creepage.campaign.records import Run
from protocols.bench.status import BenchStatus
from protocols.journal.events import Event, Logged
from protocols.journal.history import recipe_of

JOURNAL_LINES = 500


class RunTabs(QTabWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(documentMode=True, usesScrollButtons=False)
        self.controls, self.steps = BenchControls(workspace), StepList()
        self.journal, self.recipe = map(text_view, ("Journal", "Recipe"))
        self.journal.setMaximumBlockCount(JOURNAL_LINES)
        self.journal.setPlaceholderText("What happens in a run is listed here.")
        self.recipe.setPlaceholderText("The recipe of a run is shown here once it starts.")
        self.addTab(scrolling(self.controls), "Bench")
        self.addTab(self.steps, "Steps")
        for view in (self.journal, self.recipe):
            view.setProperty("look", "bare")
            self.addTab(view, view.accessibleName())
        self.currentChanged.connect(self._show_latest)
        workspace.runner.logged.connect(self._note)

    def follow(self, status: BenchStatus) -> None:
        if status.activity:
            self.steps.show_steps(status.activity, status.now)

    def clear_run(self) -> None:
        self.steps.clear()
        for view in (self.journal, self.recipe):
            view.clear()
        self.setCurrentIndex(0)

    def end_run(self) -> None:
        """The run is over. Its journal stays, to be looked at."""
        self.steps.clear()
        if self.currentWidget() is self.steps:
            self.setCurrentWidget(self.journal)

    def show_run(self, run: Run | None) -> None:
        recipe = (
            tomli_w.dumps(recipe_of(run).model_dump(mode="json", exclude_none=True)) if run else ""
        )
        self.recipe.setPlainText(recipe)
        self.setCurrentWidget(self.steps if run else self.journal)

    def _show_latest(self) -> None:
        self.journal.moveCursor(QTextCursor.MoveOperation.End)

    def _note(self, logged: Logged[Event]) -> None:
        if text := logged.event.text:
            when = f"{local_time(logged.at):%H:%M:%S}"
            self.journal.appendHtml(f"<b>{when}</b>&nbsp; {html.escape(text)}")
