"""A read-only table that sorts and filters thousands of rows without a pause."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QModelIndex,
    QPersistentModelIndex,
    QRectF,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from app.window.theme import colours
from app.window.widgets import paint_hint, plain_tip
from creepage.condition import describe_voltage


@dataclass(frozen=True)
class Share:
    """A figure, and how much of its whole it is. A bar shows that, or the cell's shade."""

    text: str
    share: float
    shaded: bool = False

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Voltage:
    """It reads as 230 V or 10 kV, and sorts by its size."""

    kilovolts: float

    def __str__(self) -> str:
        return describe_voltage(self.kilovolts, ".4g")


Cell = str | float | Share | Voltage | None
Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

MAX_COLUMN_PX, LEAST_LAST_PX = 340, 90
#: A bar starts this far into its cell, after the figure, and is at least this long when full.
BAR_START_PX, BAR_PX = 48, 90
NO_MATCH = "No row has all those words. Change the search."
_TOP = QModelIndex()


def cell_text(cell: Cell) -> str:
    if cell is None or cell != cell:
        return ""
    return f"{cell:.4g}" if isinstance(cell, float) else str(cell)


def with_bars(
    rows: Sequence[Sequence[str]], column: int, shares: Sequence[float]
) -> list[list[Cell]]:
    """Rows after the last share, such as a total, get no bar."""
    barred: list[list[Cell]] = [list(cells) for cells in rows]
    for cells, share in zip(barred, shares, strict=False):
        cells[column] = Share(str(cells[column]), share)
    return barred


def _sort_key(cell: Cell) -> tuple[int, float, str]:
    """Numbers by size, also at the start of a text; then words; then blanks."""
    if isinstance(cell, Voltage):
        return 0, cell.kilovolts, ""
    text = cell_text(cell)
    if text and not isinstance(cell, str | Share):
        return 0, cell or 0.0, ""
    if number := re.match(r"-?\d+(\.\d+)?", text):
        return 0, float(number[0]), text
    return (1 if text else 2), 0.0, text.casefold()


class _Model(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.headers: Sequence[str] = ()
        self.rows: Sequence[Sequence[Cell]] = ()
        self.order: list[int] = []

    def rowCount(self, parent: Index = _TOP) -> int:
        return len(self.order)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(self.headers)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == 0:  # DisplayRole. Qt asks for seven roles a cell, so this must be quick.
            return cell_text(self.rows[self.order[index.row()]][index.column()])
        if role == 3 and len(text := self.data(index, 0)) > 12:  # ToolTipRole
            return plain_tip(text)
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        return self.headers[section] if role == 0 and section < len(self.headers) else None


class _ShareDelegate(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model, theme = index.model(), colours()
        assert isinstance(model, _Model)
        cell, area = model.rows[model.order[index.row()]][index.column()], QRectF(option.rect)
        if isinstance(cell, Share) and cell.shaded:
            shade = QColor(theme.current)
            shade.setAlphaF(0.6 * cell.share)
            painter.fillRect(area, shade)
            option.displayAlignment = Qt.AlignmentFlag.AlignCenter
        super().paint(painter, option, index)
        if isinstance(cell, Share) and not cell.shaded:
            length = area.width() - BAR_START_PX - 10
            bar = QRectF(area.left() + BAR_START_PX, area.center().y() - 4, length, 8)
            is_chosen = QStyle.StateFlag.State_Selected in option.state
            painter.fillRect(bar, QColor(255, 255, 255, 70) if is_chosen else theme.line)
            bar.setWidth(length * cell.share)
            painter.fillRect(bar, "white" if is_chosen else theme.current)


class TableView(QTableView):
    selected = Signal()

    def __init__(self, name: str, *, many: bool = False, if_empty: str = "") -> None:
        super().__init__(showGrid=False, wordWrap=False)
        #: Says what to do, in place of the rows.
        self.if_empty = if_empty
        self._shares = _ShareDelegate(self)
        self.setAlternatingRowColors(True)
        self.setAccessibleName(name)
        self.setTabKeyNavigation(False)
        self._model = _Model()
        self._keys: Sequence[str] = ()
        self._words: list[str] = []
        self._last_px = 0
        self._lines: list[str] | None = None
        self.setModel(self._model)
        modes = QAbstractItemView.SelectionMode
        self.setSelectionMode(modes.ExtendedSelection if many else modes.SingleSelection)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.sortIndicatorChanged.connect(lambda: self._arrange(self.chosen()))
        self.selectionModel().selectionChanged.connect(self.selected)

    def show_rows(
        self, headers: Sequence[str], rows: Sequence[Sequence[Cell]], keys: Sequence[str] = ()
    ) -> None:
        """`keys` name the rows, so that a selection outlives a refresh."""
        chosen, resize = (
            self.chosen(),
            (headers, len(rows)) != (self._model.headers, len(self._keys)),
        )
        self._model.headers, self._model.rows, self._model.order = headers, rows, []
        self._keys = keys or [str(number) for number in range(len(rows))]
        self._lines = None
        self._arrange(chosen)
        if resize:
            self.fit_columns()

    def fit_height(self, rows: int) -> None:
        """Leave room for this many rows, and for a scroll bar."""
        bars = self.horizontalHeader().sizeHint() + self.horizontalScrollBar().sizeHint()
        self.setFixedHeight(bars.height() + rows * self.verticalHeader().defaultSectionSize() + 2)

    def filter(self, text: str) -> None:
        """Keep the rows that hold every word."""
        self._words = text.casefold().split()
        self._arrange(self.chosen())

    def texts(self) -> list[list[str]]:
        return [[cell_text(cell) for cell in self._model.rows[at]] for at in self._model.order]

    def shown(self) -> list[str]:
        """The keys of the rows that pass the filter."""
        return [self._keys[at] for at in self._model.order]

    def choose(self, key: str) -> None:
        self.setCurrentIndex(self._model.index(self.shown().index(key), 0))

    def chosen(self) -> list[str]:
        ranges = self.selectionModel().selection().toList()
        rows = sorted({row for part in ranges for row in range(part.top(), part.bottom() + 1)})
        return [self._keys[self._model.order[row]] for row in rows]

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._model.order:
            paint_hint(self.viewport(), NO_MATCH if self._model.rows else self.if_empty)

    def _arrange(self, keep: list[str]) -> None:
        model, header = self._model, self.horizontalHeader()
        order = list(range(len(model.rows)))
        if self._words:
            self._lines = self._lines or [
                " ".join(cell for cell in cells if isinstance(cell, str)).casefold()
                for cells in model.rows
            ]
            lines = self._lines
            order = [at for at in order if all(word in lines[at] for word in self._words)]
        if 0 <= (by := header.sortIndicatorSection()) < len(model.headers):
            down = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
            order.sort(key=lambda at: _sort_key(model.rows[at][by]), reverse=down)
        self.blockSignals(True)
        model.beginResetModel()
        model.order = order
        model.endResetModel()
        self._select(set(keep))
        self.blockSignals(False)
        if self.chosen() != keep:
            self.selected.emit()

    def _select(self, keys: set[str]) -> None:
        """In runs of rows, since Qt is slow to select them one by one."""
        model, selected, shown = self._model, QItemSelection(), self.shown()
        for is_wanted, run in groupby(range(len(shown)), lambda row: shown[row] in keys):
            if is_wanted:
                rows = list(run)
                last = model.index(rows[-1], len(model.headers) - 1)
                selected.select(model.index(rows[0], 0), last)
        if not selected.isEmpty():
            flags = self.selectionModel().SelectionFlag
            self.selectionModel().select(selected, flags.Select)
            self.selectionModel().setCurrentIndex(last.siblingAtColumn(0), flags.NoUpdate)

    def fit_columns(self) -> None:
        width, rows = self.fontMetrics().horizontalAdvance, self._model.rows
        sample = rows[:: max(1, len(rows) // 40)]
        for at, header in enumerate(self._model.headers):
            widest = max([width(header) + 12, *(width(cell_text(cells[at])) for cells in sample)])
            first = rows[0][at] if rows else None
            if isinstance(first, Share):  # Only here, because a delegate in Python is slow.
                self.setItemDelegateForColumn(at, self._shares)
                widest = max(widest, 0 if first.shaded else BAR_START_PX + BAR_PX)
            self._last_px = min(widest + 16, MAX_COLUMN_PX)
            self.setColumnWidth(at, self._last_px)
        self._fit_last_column()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_last_column()

    def _fit_last_column(self) -> None:
        """It is cut short rather than scrolled to, if the others leave it any room."""
        header, last = self.horizontalHeader(), len(self._model.headers) - 1
        if last >= 0 and header.stretchLastSection():
            room = self.viewport().width() - header.sectionPosition(last)
            fits = LEAST_LAST_PX <= room < self._last_px
            header.setStretchLastSection(False)  # While it is on, the last width is a minimum.
            self.setColumnWidth(last, room if fits else self._last_px)
            header.setStretchLastSection(True)
