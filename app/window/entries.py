"""The control for one field of a form: a choice, a line of text, or a quantity."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QMenu, QToolButton

from app.form_memory import FormMemory, keep_unit
from app.window.widgets import add_action, choice_box, restyle
from creepage.units import same_unit
from protocols.prompts import CONDUCTIVITY_UNITS, Field

Entry = QLineEdit | QComboBox

NO_UNIT = "unit?"
LEAST_UNIT_PX = 57
#: One number or a list of them, and then any unit.
_NUMBERS = re.compile(r"((?:[-+−.,;'’\s]*\d(?:[eE][-+−]?\d)?)+[.,;]?)\s*(.*)", re.S)


class QuantityEntry(QLineEdit):
    """A number, with its unit in a chooser at its right. A unit in the text itself comes first."""

    unit_chosen = Signal()

    def __init__(self, field: Field) -> None:
        super().__init__()
        self._field, self._units = field, field.units
        self.unit = FormMemory.load().unit(field.label)
        if field.default or self.unit not in self._units:  # An offered number is not the user's.
            # Meters and shunts come in ranges a thousand apart, so no unit is guessed for them.
            is_open = field.unit in CONDUCTIVITY_UNITS or ("Ω" in field.unit and not field.default)
            self.unit = "" if is_open else field.unit
        self.chooser = QToolButton(self, popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.chooser.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.chooser.setCursor(Qt.CursorShape.ArrowCursor)
        self.chooser.setAccessibleName(f"Unit of {field.label}")
        self._arrow = " ▾" * (len(self._units) > 1)
        if self._arrow:
            self.chooser.setToolTip("Choose the unit. The Down key opens this list.")
            self.chooser.setMenu(menu := QMenu(self.chooser))
            for unit in self._units:
                add_action(menu, unit, partial(self.choose, unit))
        widest = max(self.fontMetrics().horizontalAdvance(unit) for unit in self._units)
        self.chooser.setFixedWidth(max(LEAST_UNIT_PX, widest + 28))
        self.setTextMargins(0, 0, self.chooser.width(), 0)
        self.textChanged.connect(self._show_unit)
        self.editingFinished.connect(self._finish)
        self._show_unit()

    def quantity(self) -> str:
        """The number and its unit as one text, or what was typed if that is no bare number."""
        text = self.text().strip()
        return f"{text} {self.unit}".strip() if self._is_bare() else text

    def show_quantity(self, text: str) -> None:
        """A unit that the chooser has goes there. Any other stays in the text."""
        number, unit = self._split(text)
        before, self.unit = self.unit, unit or self.unit
        self.setText(number if unit else text)
        self._show_unit()
        if self.unit != before:
            self.unit_chosen.emit()

    def choose(self, unit: str) -> None:
        """The number stays as it is, since it is what an instrument showed."""
        self.unit = unit
        if parts := _NUMBERS.fullmatch(self.text().strip()):
            self.setText(parts[1])
        keep_unit(self._field.label, unit)
        self._show_unit()
        self.unit_chosen.emit()
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Down, Qt.Key.Key_F4) and (menu := self.chooser.menu()):
            menu.popup(self.chooser.mapToGlobal(self.chooser.rect().bottomLeft()))
            menu.setActiveAction(menu.actions()[self._units.index(self.unit or self._units[0])])
            return
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._finish()  # Enter may hand the form in, and delete it.
        super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        width = self.chooser.width()
        self.chooser.setGeometry(self.width() - width - 1, 1, width, self.height() - 2)

    def _is_bare(self) -> bool:
        parts = _NUMBERS.fullmatch(self.text().strip())
        return bool(parts and not parts[2])

    def _split(self, text: str) -> tuple[str, str]:
        """The unit is empty unless the text ends in one of the chooser's."""
        if not ((parts := _NUMBERS.fullmatch(text.strip())) and parts[2]):
            return text, ""
        fitting = (unit for unit in self._units if parts[2] == unit)
        spelt_otherwise = (unit for unit in self._units if same_unit(parts[2], unit))
        return parts[1], next(fitting, "") or next(spelt_otherwise, "")

    def _finish(self) -> None:
        if unit := self._split(self.text())[1]:
            keep_unit(self._field.label, unit)
            self.show_quantity(self.text())

    def _show_unit(self) -> None:
        """Never a unit beside a text that it does not apply to."""
        applies = self._is_bare() or not self.text().strip()
        self.chooser.setText(((self.unit or NO_UNIT) * applies + self._arrow).strip())
        restyle(self.chooser, "wanted", self._is_bare() and not self.unit)
        self.setAccessibleDescription(self.unit * applies)
        hint = self._field.hint
        if (parts := _NUMBERS.fullmatch(hint)) and " " not in parts[2]:
            hint = parts[1] if self.unit == self._field.unit else ""
        self.setPlaceholderText(_placeholder(hint))


def make_entry(field: Field, edited: Callable[[], object]) -> Entry:
    entry: Entry
    if field.choices:
        entry = choice_box(field.label, field.choices)
        changes = [entry.currentTextChanged]
    elif field.unit:
        entry = QuantityEntry(field)
        changes = [entry.textChanged, entry.unit_chosen]
    else:
        entry = QLineEdit(placeholderText=_placeholder(field.hint))
        changes = [entry.textChanged]
    entry.setAccessibleName(field.label)
    entry.setToolTip(field.hint)
    show_text(entry, field.default)
    for change in changes:
        change.connect(lambda *_: edited())
    return entry


def text_of(entry: Entry) -> str:
    if isinstance(entry, QuantityEntry):
        return entry.quantity()
    return entry.currentText() if isinstance(entry, QComboBox) else entry.text().strip()


def show_text(entry: Entry, text: str) -> None:
    if isinstance(entry, QComboBox):
        entry.setCurrentText(text)
        return
    if isinstance(entry, QuantityEntry):
        entry.show_quantity(text)
    else:
        entry.setText(text)
    entry.setCursorPosition(0)


def _placeholder(hint: str) -> str:
    """A bare example would pass for a reading."""
    return f"e.g. {hint}" if hint[:1].isdigit() else hint
