"""What there is to know of the run, and the bench's own controls."""

from collections.abc import Iterator

from PySide6.QtWidgets import QTabWidget

from app.report.content.blocks import Block, facts, section
from app.window.document import DocumentView
from app.window.pages.bench.by_hand import BenchControls
from app.window.pages.bench.journal_view import JournalView
from app.window.pages.bench.step_panel import StepPanel
from app.window.widgets import scrolling
from app.window.workspace import Workspace
from creepage.campaign.records import Run
from protocols.bench.status import BenchStatus
from protocols.journal.history import recipe_of
from protocols.recipes.draft import TABLES, draft_of
from protocols.recipes.recipe import Recipe


class RunTabs(QTabWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(documentMode=True, usesScrollButtons=False)
        self.controls, self.steps = BenchControls(workspace), StepPanel(workspace)
        self.journal, self.recipe = JournalView(workspace), DocumentView("Recipe", narrow=True)
        self.recipe.if_empty = "The recipe of a run is shown here once it starts."
        self.addTab(scrolling(self.controls), "Bench")
        self.addTab(self.steps, "Steps")
        for view in (self.journal, self.recipe):
            view.setProperty("look", "bare")
            self.addTab(view, view.accessibleName())
        self.currentChanged.connect(self.journal.show_latest)
        self.steps.changed_while_paused.connect(self.journal.show_run)

    def follow(self, status: BenchStatus) -> None:
        if activity := status.activity:
            self.steps.list.show_steps(activity.steps, activity.step, status.now)

    def clear_run(self) -> None:
        self.steps.clear()
        self.journal.clear()
        self.recipe.show_blocks(())
        self.setCurrentIndex(0)

    def end_run(self) -> None:
        """The run has stopped. Its steps and its journal stay, to be looked at."""
        self.steps.show_stopped_run()

    def show_run(self, run: Run | None) -> None:
        self.steps.run = run
        self.recipe.show_blocks(_recipe_blocks(recipe_of(run)) if run else ())
        if run:
            self.journal.show_run(run)
        self.setCurrentWidget(self.steps if run else self.journal)


def _recipe_blocks(recipe: Recipe) -> Iterator[Block]:
    texts = draft_of(recipe)
    for table in TABLES:
        values = facts({key.label: texts.get(key.path, "") for key in table.keys})
        yield from section(table.label or "Recipe", values)
