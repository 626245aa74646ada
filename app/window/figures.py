"""The main figures of a result, large and side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from app.window.widgets import Text


@dataclass(frozen=True)
class Figure:
    name: str
    value: str
    #: The unit, and whatever else is said in small print below the value.
    detail: str = ""


class Figures(QWidget):
    """A figure never breaks across lines."""

    def __init__(self, look: str = "figure") -> None:
        super().__init__()
        self.shown: dict[str, Figure] = {}
        self._looks = ("muted", look, "muted")
        self._columns: list[list[Text]] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(32)
        self._grid.setVerticalSpacing(0)
        self._grid.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_figures(self, figures: Sequence[Figure]) -> None:
        self.shown = {figure.name: figure for figure in figures}
        for at in range(len(self._columns), len(figures)):
            self._columns.append([Text(look=look, wrap=False) for look in self._looks])
            for line, label in enumerate(self._columns[at]):
                self._grid.addWidget(label, line, at)
        for at, labels in enumerate(self._columns):
            figure = figures[at] if at < len(figures) else Figure("", "")
            for label, text in zip(labels, (figure.name, figure.value, figure.detail), strict=True):
                label.say(text)
