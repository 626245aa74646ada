"""The equipment register and the meter checks, as tables."""

from collections.abc import Sequence
from itertools import pairwise

from PySide6.QtWidgets import QTabWidget, QWidget

from app.report.content.blocks import Block, Heading
from app.window.tables import TableView
from app.window.widgets import Text, column
from creepage.text_table import TextTable

#: These columns go last, so that what is due and in service shows without scrolling.
DETAILS = ("Certificate", "From")


class RegisterView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.tables: dict[str, TableView] = {}
        self._note, self._tabs = Text(look="muted"), QTabWidget()
        self.setLayout(layout := column(self._note, self._tabs, None))
        layout.setStretch(1, 100)

    def show_note(self, text: str) -> None:
        self._note.say(text)
        self._tabs.hide()

    def show_blocks(self, blocks: Sequence[Block]) -> None:
        """A tab for each table, named by the heading before it."""
        found = {
            heading.text: table
            for heading, table in pairwise(blocks)
            if isinstance(heading, Heading) and isinstance(table, TextTable)
        }
        for title, table in found.items():
            if title not in self.tables:
                self.tables[title] = TableView(title)
                self._tabs.addTab(self.tables[title], title)
            order = sorted(range(len(table.header)), key=lambda at: table.header[at] in DETAILS)
            header, *rows = ([cells[at] for at in order] for cells in (table.header, *table.rows))
            self.tables[title].show_rows(header, rows)
        for at, title in enumerate(self.tables):
            self._tabs.setTabVisible(at, title in found)
        self._note.say("" if found else "No equipment is registered. Press Add to begin.")
        self._tabs.setVisible(bool(found))
