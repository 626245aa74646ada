"""Plots in cards, which can be resized against each other and maximised."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSplitter, QWidget

from app.window.widgets import Line, Part, column, named, row, toggle

GAP_PX = 8


class Panel(QFrame):
    """A heading of titles and tools, with a note at its right, over a plot."""

    def __init__(self, plot: QWidget, *titles: Part, tools: tuple[Part, ...] = ()) -> None:
        super().__init__()
        self.setProperty("look", "card")
        self.note = Line(look="muted", right=True)
        self.maximise = toggle("⤢", self._maximise)
        self.maximise.setProperty("look", "quiet")
        self.maximise.setToolTip("Maximise this plot, or restore the others")
        named(self.maximise, f"Maximise {plot.accessibleName()}")
        self.heading = row(*titles, self.note, *tools, self.maximise)
        self.heading.setContentsMargins(6, 0, 0, 0)
        self.setLayout(layout := column(self.heading, plot))
        layout.setStretch(1, 1)
        layout.setSpacing(0)
        self.heading.setSpacing(6)
        self.setContentsMargins(6, 6, 6, 4)

    def _maximise(self) -> None:
        kept: QWidget = self
        while isinstance(splitter := kept.parentWidget(), QSplitter):
            for place in range(splitter.count()):
                if (other := splitter.widget(place)) and other is not kept:
                    other.setVisible(not self.maximise.isChecked())
            kept = splitter


def stacked(shares: Mapping[QWidget, int]) -> QSplitter:
    return _split(Qt.Orientation.Vertical, shares)


def side_by_side(shares: Mapping[QWidget, int]) -> QSplitter:
    return _split(Qt.Orientation.Horizontal, shares)


def _split(direction: Qt.Orientation, shares: Mapping[QWidget, int]) -> QSplitter:
    splitter = QSplitter(direction, childrenCollapsible=False, handleWidth=GAP_PX)
    for widget in shares:
        splitter.addWidget(widget)
    # Sizes that are far too large are scaled down in proportion.
    splitter.setSizes([100 * share for share in shares.values()])
    return splitter
