"""Every value of a recipe, in one column of sections, with a list to jump between them."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from app.window.entries import Entry
from app.window.pages.recipes.sections import SectionCard
from app.window.widgets import column, named, pane, row, scrolling
from protocols.recipes.draft import RIVALS, TABLES, Draft, starting_texts

CONTENTS_PX, ROW_PX = 170, 30


class RecipeForm(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.contents = named(QListWidget(), "Sections")
        self.contents.setProperty("look", "contents")
        self.contents.setFixedWidth(CONTENTS_PX)
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.sections = {table.name: SectionCard(table) for table in TABLES}
        self.inputs: dict[str, Entry] = {}
        self._cards = list(self.sections.values())
        self._starting = starting_texts()
        self._area = scrolling(pane(cards := column(*self._cards, None)))
        cards.setSpacing(8)
        self.setLayout(row(self.contents, self._area))
        for name, card in self.sections.items():
            self.inputs |= card.inputs
            QListWidgetItem(self.contents).setSizeHint(QSize(0, ROW_PX))
            card.edited.connect(self.edited)
            if card.switch and name in RIVALS:
                card.switch.toggled.connect(partial(self._switch_rival_off, name))
        self.contents.currentRowChanged.connect(self._scroll_to)
        self.contents.activated.connect(lambda index: self._enter(self._cards[index.row()]))

    @property
    def controls(self) -> list[QWidget]:
        """In Tab order."""
        inside = (each for card in self._cards for each in (card.switch, *card.inputs.values()))
        return [self.contents, *filter(None, inside)]

    def draft(self) -> dict[str, str]:
        return {path: text for card in self._cards for path, text in card.draft().items()}

    def show_draft(self, draft: Draft) -> None:
        self.blockSignals(True)
        for card in self._cards:
            card.show_draft(draft, self._starting)
        self.blockSignals(False)
        self.edited.emit()

    def show_faults(self, faults: Mapping[str, str]) -> None:
        for place, card in enumerate(self._cards):
            card.show_faults(faults)
            state = "  ⚠" if faults.keys() & card.notes.keys() else "" if card.is_on else " (off)"
            self.contents.item(place).setText((card.table.label or "Name") + state)

    def go_to(self, place: str) -> None:
        """To a key by its path, or to a table."""
        card = next(card for card in self._cards if place in card.notes)
        self.contents.setCurrentRow(self._cards.index(card))
        self._enter(card, place)
        self._area.ensureWidgetVisible(card.notes[place])

    def _enter(self, card: SectionCard, path: str = "") -> None:
        (card.inputs.get(path) or card.switch or next(iter(card.inputs.values()))).setFocus()

    def _scroll_to(self, place: int) -> None:
        self._area.verticalScrollBar().setValue(self._cards[place].y())

    def _switch_rival_off(self, name: str, on: bool) -> None:
        if on and (rival := self.sections[RIVALS[name]].switch):
            rival.setChecked(False)
