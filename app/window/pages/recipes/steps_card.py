"""The steps that a recipe gives, and the time that they take."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHeaderView

from app.window.tables import TableView
from app.window.widgets import Text, column
from protocols.recipes.outline import Outline, outline
from protocols.recipes.recipe import Recipe


class StepsCard(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("look", "card")
        self.setContentsMargins(14, 10, 14, 12)
        self.summary, self.table = Text(look="calm"), TableView("Steps")
        self.setLayout(column(Text("Steps", "heading"), self.summary, self.table))
        self._shown: Outline | None = None
        self.table.setWordWrap(True)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header = self.table.horizontalHeader()
        header.setStretchLastSection(False)  # That would never let it get narrower.
        header.setSortIndicatorShown(False)
        header.setSectionsClickable(False)  # Their order is their meaning.

    def show_recipe(self, recipe: Recipe | None) -> None:
        """With None, the last steps stay, greyed."""
        self.table.setEnabled(recipe is not None)
        if recipe is None:
            self.summary.say("Fix what is marked ⚠ to bring the steps up to date.", "caution")
            return
        told = outline(recipe)
        self.summary.say(told.summary, "calm")
        if told != self._shown:
            self._shown = told
            rows = [(step.title, step.time, step.words) for step in told.steps]
            self.table.show_rows(("Step", "Time", "How"), rows)
            self.table.horizontalHeader().setSectionResizeMode(2, QHeaderView.ResizeMode.Stretch)
