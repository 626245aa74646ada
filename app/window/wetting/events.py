"""The events of a test, the newest first."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from app.window.plots.axes import elapsed_text
from app.window.theme import colours
from app.window.wetting.timeline import EventLine
from app.window.widgets import plain_tip

MOST_EVENTS = 5_000


class EventList(QTreeWidget):
    #: The `EventLine` that was chosen.
    opened = Signal(object)

    def __init__(self) -> None:
        super().__init__(columnCount=3)
        self.setAccessibleName("Events")
        self.setProperty("look", "bare")
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setMinimumSize(150, 60)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.setColumnWidth(2, 74)
        #: In the order of the rows.
        self.events: list[EventLine] = []
        self.itemSelectionChanged.connect(self._open)

    def show_events(self, events: Sequence[EventLine]) -> None:
        """Rows that stay are left alone, so the selection and the scrolling are kept."""
        newest_first = sorted(dict.fromkeys(events), key=lambda event: event.time_s)[::-1][
            :MOST_EVENTS
        ]
        wanted = set(newest_first)
        self.blockSignals(True)
        for place in reversed(range(len(self.events))):
            if self.events[place] not in wanted:
                self.takeTopLevelItem(place)
        there = set(self.events)
        for place, event in enumerate(newest_first):
            if event not in there:
                self.insertTopLevelItem(place, _item(event))
        self.events = newest_first
        longest = elapsed_text(newest_first[0].time_s if newest_first else 0)
        self.setColumnWidth(0, self.fontMetrics().horizontalAdvance("0" * len(longest)) + 8)
        self.blockSignals(False)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and "events" in self.__dict__:
            for place, shown in enumerate(self.events):
                if item := self.topLevelItem(place):
                    _colour(item, shown)
        super().changeEvent(event)

    def _open(self) -> None:
        for item in self.selectedItems():
            self.opened.emit(self.events[self.indexOfTopLevelItem(item)])


def _item(event: EventLine) -> QTreeWidgetItem:
    name = f"▲ {event.name}" if event.colour else event.name
    aside = f"position {event.position}" if event.position else event.capture or ""
    item = QTreeWidgetItem([elapsed_text(event.time_s), name, aside])
    item.setTextAlignment(2, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    item.setToolTip(1, event.detail and plain_tip(event.detail))
    _colour(item, event)
    return item


def _colour(item: QTreeWidgetItem, event: EventLine) -> None:
    for column, colour in enumerate(("muted", event.colour or "text", "muted")):
        item.setForeground(column, QColor(getattr(colours(), colour)))
