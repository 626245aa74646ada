"""A specimen for each position, and one nameplate for those that are new."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import count

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCompleter, QDialog, QGridLayout, QLineEdit, QWidget

from app.window.forms import Form
from app.window.widgets import Text, button, column, named, row, tab_through
from creepage.campaign.records import Specimen
from protocols.prompts import Field
from protocols.specimens import MAX_NAME

WIDTH_PX = 680
IN_A_COLUMN = 5
ABOUT = "Name the specimen at each position. Leave a position empty if it has none."
#: A specimen that is registered, or None for a new one → what its nameplate still needs.
NeededFields = Callable[[Specimen | None], Sequence[Field]]


def numbered_on(names: Mapping[int, str]) -> dict[int, str]:
    """Each empty position gets the next free number after the name before it: A-09, A-10, A-11."""
    filled, before = dict(names), ""
    for position, name in names.items():
        if before and not name:
            parts = re.fullmatch(r"(.*?)([0-9]{1,9})", before)
            stem, digits = parts.groups() if parts else (f"{before}-", "1")
            taken = {each.casefold() for each in filled.values()}
            following = (f"{stem}{number:0{len(digits)}}" for number in count(int(digits) + 1))
            filled[position] = next(each for each in following if each.casefold() not in taken)
        before = filled[position]
    return filled


class PositionsDialog(QDialog):
    """It keeps what was typed while it is closed."""

    def __init__(self, parent: QWidget, start: Callable[[], object]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Specimens")
        self.entries: dict[int, QLineEdit] = {}
        self._known: dict[str, Specimen] = {}
        self._needed: NeededFields = lambda specimen: ()
        self._disk_words: Callable[[int], str] = lambda specimens: ""
        self._fields: tuple[Field, ...] = ()
        self._title, self._grid, self._anchor = Text(look="title"), QGridLayout(), QWidget(self)
        self._anchor.resize(0, 0)
        self.fill = button("Number the rest", lambda: self.show_names(numbered_on(self._typed())))
        self.fill.setToolTip("After A-11, the empty positions get A-12, A-13 and so on.")
        self.plate_title, self.form = Text(look="heading"), Form(recall=True)
        self.disk, self.error = Text(), Text(look="caution")
        self.go = button("Start the test", start, "primary")
        self.back = button("Back", self.reject)
        names = (row(about := Text(ABOUT, "muted"), self.fill), self._grid)
        names[0].setStretchFactor(about, 1)
        last = row(self.disk, self.back, self.go)
        last.setStretch(0, 1)
        parts = (self._title, *names, self.plate_title, self.form, self.error, None, last)
        self.setLayout(layout := column(*parts))
        layout.setSpacing(10)
        self.setContentsMargins(16, 14, 16, 14)
        self.setMinimumWidth(WIDTH_PX)
        tab_through(self._anchor, [self.fill, self.form, self.back, self.go])
        self.form.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.go.setDefault(True)

    @property
    def names(self) -> dict[int, str]:
        """Of the positions that have a specimen."""
        return {position: name for position, name in self._typed().items() if name}

    def ask(
        self,
        title: str,
        positions: int,
        known: Sequence[Specimen],
        needed: NeededFields,
        disk_words: Callable[[int], str],
    ) -> None:
        """`disk_words` says how much space so many specimens need."""
        self._known = {specimen.id.casefold(): specimen for specimen in known}
        self._needed, self._disk_words = needed, disk_words
        self._title.setText(title)
        if positions != len(self.entries):
            self._make_entries(positions)
        for entry in self.entries.values():
            entry.setCompleter(names := QCompleter([specimen.id for specimen in known], entry))
            names.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.fill.setVisible(positions > 1)
        self._follow_names()
        self.refuse("")
        self.entries[1].setFocus()

    def refuse(self, message: str) -> None:
        self.error.say(message)
        self.show()
        self.adjustSize()
        self.activateWindow()

    def show_names(self, names: Mapping[int, str]) -> None:
        for position, entry in self.entries.items():
            entry.setText(names.get(position, ""))

    def _typed(self) -> dict[int, str]:
        return {position: entry.text().strip() for position, entry in self.entries.items()}

    def _make_entries(self, positions: int) -> None:
        while (item := self._grid.takeAt(0)) and (widget := item.widget()):
            widget.hide()
            widget.deleteLater()
        self.entries = {}
        for position in range(1, positions + 1):
            label = Text(f"Position {position}", wrap=False)
            entry = QLineEdit(maxLength=MAX_NAME, placeholderText="empty")
            self.entries[position] = named(entry, label.text())
            entry.textChanged.connect(self._follow_names)
            across, down = divmod(position - 1, IN_A_COLUMN)
            self._grid.addWidget(label, down, 2 * across)
            self._grid.addWidget(entry, down, 2 * across + 1)
        tab_through(self._anchor, self.entries.values())

    def _follow_names(self) -> None:
        names = self.names.values()
        needs = {name: self._needed(self._known.get(name.casefold())) for name in names}
        # A new specimen needs every field, so the longest form serves them all.
        by_length = sorted(needs.values() or [self._needed(None)], key=len)
        fields = tuple({field.name: field for each in by_length for field in each}.values())
        if fields and fields != self._fields:  # Typing past a known name must not empty the form.
            typed, before = self.form.values(), {field.name: field for field in self._fields}
            self._fields = fields
            self.form.show_fields(fields)
            self.form.fill(**{f.name: typed[f.name] for f in fields if f == before.get(f.name)})
        self.form.setEnabled(bool(fields))
        self.form.setVisible(bool(self._fields))
        lacking = [name for name, needed in needs.items() if needed]
        title = f"One nameplate for {', '.join(lacking)}" if lacking[1:] else "Nameplate"
        self.plate_title.setText(title if fields else "All of them are registered.")
        self.disk.setText(self._disk_words(len(names)) if names else "")
        self.fill.setEnabled(self._typed() != numbered_on(self._typed()))
        self.go.setEnabled(bool(names))
