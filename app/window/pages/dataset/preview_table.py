"""What each file's name or row gave, to correct before it is imported."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableView

from app.window.tables import MAX_COLUMN_PX, Index, Role
from app.window.theme import colours
from app.window.widgets import plain_tip
from creepage.campaign.key_words import describe_key
from creepage.importing.columns import COLUMNS
from creepage.importing.file_list import FileList, TypedRow
from creepage.importing.plan import Action, ImportPlan, PlannedRow
from protocols.recipes.labels import UNITS

#: These are always shown, and any other column only where a row has it.
USUAL = {
    "specimen": "Specimen",
    "coating": "Coating",
    "esdd_mg_cm2": "ESDD",
    "class": "Class",
    "voltage_kv": "Voltage, kV",
    "humidity": "%RH",
    "temperature": "°C",
}
FILE, RESULT = "file", "result"
UNMATCHED = "Left out: it matches no pattern."
LEAST_RESULT_PX = 240
_TOP = QModelIndex()


class PreviewModel(QAbstractTableModel):
    """Edits and ticks are kept by the row's name, so they outlive a change of the pattern."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.columns = [FILE, *USUAL, RESULT]
        self._files = FileList(())
        self._edits: dict[str, dict[str, str]] = defaultdict(dict)
        self._unticked: set[str] = set()
        self._planned: dict[str, list[PlannedRow]] = {}

    def show_files(self, files: FileList) -> None:
        self.beginResetModel()
        self._files, self._planned = files, {}
        used = {name for row in files.rows for name, text in row.cells.items() if text}
        others = [name for name in COLUMNS if name in used - {FILE, *USUAL}]
        self.columns = [FILE, *USUAL, RESULT, *others]
        self.endResetModel()

    def show_plan(self, plan: ImportPlan) -> None:
        # An unticked row goes on showing what was wrong with it.
        self._planned = {at: rows for at, rows in self._planned.items() if at in self._unticked}
        for row in plan.rows:
            self._planned.setdefault(row.where, []).append(row)
        result = self.columns.index(RESULT)
        self.dataChanged.emit(self.index(0, result), self.index(self.rowCount() - 1, result))

    def files(self) -> FileList:
        """The ticked rows, as they were edited."""
        ticked = (row for row in self._files.rows if row.where not in self._unticked)
        return replace(self._files, rows=tuple(map(self._edited, ticked)))

    def unticked_count(self) -> int:
        return sum(row.where in self._unticked for row in self._files.rows)

    def bad_files(self) -> set[str]:
        """The ticked rows whose problem is their own."""
        planned = (each for rows in self._planned.values() for each in rows)
        return {each.where for each in planned if each.can_be_left_out} - self._unticked

    def untick_bad_files(self) -> None:
        self._unticked |= self.bad_files()
        self.dataChanged.emit(
            self.index(0, 0), self.index(self.rowCount() - 1, len(self.columns) - 1)
        )
        self.edited.emit()

    def first_problem(self) -> Index:
        rows = self._files.rows
        faulty = (at for at, row in enumerate(rows) if Action.PROBLEM in self._actions(row))
        return self.index(next(faulty, 0), 0)

    def rowCount(self, parent: Index = _TOP) -> int:
        return len(self._files.rows) + len(self._files.unmatched_files)

    def columnCount(self, parent: Index = _TOP) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role != Role.DisplayRole or orientation != Qt.Orientation.Horizontal:
            return None
        name = self.columns[section]
        return {FILE: "File", RESULT: "Result", **USUAL}.get(name) or _heading(name)

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags, name = super().flags(index), self.columns[index.column()]
        if not self._row(index) or name == RESULT:
            return flags
        return flags | (
            Qt.ItemFlag.ItemIsUserCheckable if name == FILE else Qt.ItemFlag.ItemIsEditable
        )

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row, name = self._row(index), self.columns[index.column()]
        if role in (Role.DisplayRole, Role.EditRole):
            return self._text(index)
        if role == Role.ToolTipRole and name in (FILE, RESULT) and self._text(index):
            return plain_tip(self._text(index))
        if role == Role.CheckStateRole and row and name == FILE:
            return Qt.CheckState.Unchecked if row.where in self._unticked else Qt.CheckState.Checked
        if role == Role.ForegroundRole:
            if not row or row.where in self._unticked:
                return QColor(colours().muted)
            if name == RESULT and self._actions(row) & {Action.PROBLEM, Action.EXCLUDE}:
                return QColor(colours().bad)
        return None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        if not (row := self._row(index)):
            return False
        if role == Role.CheckStateRole:
            self._unticked.discard(row.where)
            if Qt.CheckState(value) != Qt.CheckState.Checked:
                self._unticked.add(row.where)
        elif value != self._text(index):
            self._edits[row.where][self.columns[index.column()]] = value
        else:
            return True
        self._planned.pop(row.where, None)
        self.dataChanged.emit(
            index.sibling(index.row(), 0), index.sibling(index.row(), len(self.columns) - 1)
        )
        self.edited.emit()
        return True

    def _row(self, index: Index) -> TypedRow | None:
        """None for a file that matches no pattern. Those come last."""
        return self._files.rows[index.row()] if index.row() < len(self._files.rows) else None

    def _edited(self, row: TypedRow) -> TypedRow:
        for name, text in self._edits.get(row.where, {}).items():
            row = row.edited(name, text)
        return row

    def _actions(self, row: TypedRow) -> set[Action]:
        planned = () if row.where in self._unticked else self._planned.get(row.where, ())
        return {each.action for each in planned}

    def _text(self, index: Index) -> str:
        row, name = self._row(index), self.columns[index.column()]
        if not row:
            file = self._files.unmatched_files[index.row() - len(self._files.rows)]
            return {FILE: file, RESULT: UNMATCHED}.get(name, "")
        if name != RESULT:
            return self._edited(row).text(name)
        planned = self._planned.get(row.where, [])
        if row.where in self._unticked:
            return f"Left out: {planned[-1].text}" if planned else "Left out."
        return _result(planned)


def _heading(column: str) -> str:
    """With the unit that a bare number has."""
    unit = COLUMNS[column].unit
    return describe_key(column).capitalize() + f", {UNITS.get(unit, unit)}" * bool(unit)


def _result(planned: list[PlannedRow]) -> str:
    """Of one file. A matrix has several records, and the worst of them is shown."""
    if not planned:
        return ""
    order = [Action.SKIP, Action.ADD, Action.EXCLUDE, Action.PROBLEM]
    worst = max(planned, key=lambda each: order.index(each.action))
    count = f"{len(planned)} records. " if len(planned) > 1 else ""
    if worst.action is Action.PROBLEM:
        return f"Problem: {worst.text}"
    words = {Action.SKIP: "Already there", Action.ADD: "Add", Action.EXCLUDE: "Add, but exclude"}
    return f"{count}{words[worst.action]}: {' · '.join([*worst.warnings, worst.reading])}"


class PreviewTable(QTableView):
    def __init__(self) -> None:
        super().__init__(wordWrap=False)
        self.setAccessibleName("Files to import")
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.horizontalHeader().setResizeContentsPrecision(500)
        self.preview = PreviewModel()
        self.setModel(self.preview)
        self.preview.modelReset.connect(self._fit_columns)

    def _fit_columns(self) -> None:
        self.resizeColumnsToContents()
        for at in (columns := range(self.preview.columnCount())):
            self.setColumnWidth(at, min(self.columnWidth(at) + 10, MAX_COLUMN_PX))
        # The result takes the room that is left.
        result = self.preview.columns.index(RESULT)
        others = sum(self.columnWidth(at) for at in columns if at != result)
        room = self.width() - self.verticalScrollBar().sizeHint().width() - 4
        self.setColumnWidth(result, max(LEAST_RESULT_PX, room - others))
