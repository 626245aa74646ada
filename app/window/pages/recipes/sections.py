"""One table of a recipe as a card, with each fault beside its field."""

from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFrame, QGridLayout

from app.window.entries import Entry, make_entry, show_text, text_of
from app.window.widgets import Text, column, pane, restyle
from protocols.recipes.draft import Draft
from protocols.recipes.keys import RecipeTable

LABEL_PX = 205


class SectionCard(QFrame):
    edited = Signal()

    def __init__(self, table: RecipeTable) -> None:
        super().__init__()
        self.setProperty("look", "card")
        self.setContentsMargins(14, 10, 14, 12)
        self.table = table
        self.inputs: dict[str, Entry] = {}
        #: Under the title and under each field: its explanation, or what is wrong with it.
        self.notes = {table.name: Text()}
        self._about = {table.name: table.about} | {key.path: key.about for key in table.keys}
        self.switch = QCheckBox(table.label) if table.optional else None
        self.setLayout(layout := column())
        layout.setSpacing(4)
        if self.switch:
            self.switch.setProperty("look", "heading")
            self.switch.toggled.connect(self._switched)
        if table.name:
            layout.addWidget(self.switch or Text(table.label, "heading"))
        layout.addWidget(self.notes[table.name])
        self._body = pane(grid := QGridLayout())
        layout.addWidget(self._body)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(4)
        grid.setColumnStretch(1, 1)
        for place, key in enumerate(table.keys):
            entry = self.inputs[key.path] = make_entry(key.field, self.edited.emit)
            note = self.notes[key.path] = Text()
            label = Text(key.label)
            label.setFixedWidth(LABEL_PX)
            grid.addWidget(label, 2 * place, 0)
            grid.addWidget(entry, 2 * place, 1)
            grid.addWidget(note, 2 * place + 1, 1)
        self._body.setVisible(self.is_on)

    @property
    def is_on(self) -> bool:
        return self.switch is None or self.switch.isChecked()

    def draft(self) -> Draft:
        return {path: text_of(entry) for path, entry in self.inputs.items() if self.is_on}

    def show_draft(self, draft: Draft, otherwise: Draft) -> None:
        for path, entry in self.inputs.items():
            show_text(entry, draft.get(path, otherwise[path]))
        if self.switch:
            self.switch.setChecked(any(path in draft for path in self.inputs))

    def show_faults(self, faults: Mapping[str, str]) -> None:
        for place, note in self.notes.items():
            fault = faults.get(place)
            note.say(f"⚠ {fault}" if fault else self._about[place], "fault" if fault else "muted")
            if entry := self.inputs.get(place):
                restyle(entry, "faulty", bool(fault))

    def _switched(self, on: bool) -> None:
        self._body.setVisible(on)
        self.edited.emit()
