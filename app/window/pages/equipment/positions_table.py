"""The positions of the bench form: a row of entries for each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from app.window.entries import Entry, QuantityEntry, make_entry, show_text, text_of
from app.window.widgets import Text, button, column, pane, row, scrolling, tab_through
from creepage.errors import CreepageError
from instruments.bench import MOST_POSITIONS
from protocols.prompts import Field


class PositionsTable(QWidget):
    edited = Signal()

    def __init__(self, fields: Sequence[Field]) -> None:
        super().__init__()
        self._fields = fields
        self.rows: list[dict[str, Entry]] = []
        self._numbers: list[Text] = []
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(4)
        for place, field in enumerate(fields, 1):
            self._grid.addWidget(Text(field.label, "muted", wrap=False), 0, place)
        self.add = button("Add a position", partial(self._add_row, {}))
        self.remove = button("Remove the last", self._remove_row)
        self._scroll = scrolling(pane(column(self._grid, None)))
        self.setLayout(column(self._scroll, row(self.add, self.remove, None)))
        self._after_change()

    def values(self) -> list[dict[str, str]]:
        """What is typed. An empty row in the middle stays, so that none changes its number."""
        for entry in (entry for entries in self.rows for entry in entries.values()):
            if isinstance(entry, QuantityEntry) and entry.quantity()[-1:].isdigit():
                raise CreepageError(f"{entry.accessibleName()} has no unit. Choose one.")
        typed = [
            {name: text for name, entry in entries.items() if (text := text_of(entry))}
            for entries in self.rows
        ]
        while typed and not typed[-1]:
            typed.pop()
        return typed

    def show_rows(self, rows: Sequence[Mapping[str, str]]) -> None:
        while self.rows:
            self._remove_row()
        for texts in rows:
            self._add_row(texts)

    def _add_row(self, texts: Mapping[str, str]) -> None:
        number = len(self.rows) + 1
        entries = {
            field.name: make_entry(replace(field, hint=""), self.edited.emit)
            for field in self._fields
        }
        self._numbers.append(Text(str(number), wrap=False))
        for place, widget in enumerate([self._numbers[-1], *entries.values()]):
            self._grid.addWidget(widget, number, place)
        for name, entry in entries.items():
            entry.setAccessibleName(f"{entry.accessibleName()} of position {number}")
            show_text(entry, texts.get(name, ""))
        self.rows.append(entries)
        tab_through(self._scroll, [entry for each in self.rows for entry in each.values()])
        self._after_change()

    def _remove_row(self) -> None:
        for widget in (self._numbers.pop(), *self.rows.pop().values()):
            self._grid.removeWidget(widget)
            widget.hide()
            widget.deleteLater()
        self._after_change()

    def _after_change(self) -> None:
        self.add.setEnabled(len(self.rows) < MOST_POSITIONS)
        self.remove.setEnabled(bool(self.rows))
        self.edited.emit()
