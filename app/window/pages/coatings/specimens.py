"""The specimen register: a list, and the nameplate, photos and history of the chosen one."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLineEdit, QStackedWidget

from app.window.pages.coatings import specimen_forms
from app.window.pages.coatings.photo_strip import PhotoStrip
from app.window.pages.page import Page
from app.window.tables import TableView
from app.window.widgets import Line, Text, button, card, column, named, pane, row, scrolling
from app.window.workspace import Workspace
from calibration.register import when
from creepage.campaign.records import Specimen
from protocols.specimen_history import Registered, SpecimenHistory, history_of, register

HEADERS = ("Specimen", "Maker", "Serial number", "Coatings", "State")
HISTORY = ("When", "What", "Record", "Operator", "Details")
NONE_YET = "No specimen is registered yet.\nPress Register, or start a test on the Bench page."
CHOOSE_ONE = "Choose a specimen in the list."
#: A nameplate has four columns, and these values take two or all of them.
PLATE_COLUMNS, LONG_TEXT, VERY_LONG_TEXT = 4, 26, 56


class SpecimensView(Page):
    needs_campaign = True

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._reader, self._wanted, self._total = self.worker(), "", 0
        self.shown: SpecimenHistory | None = None
        self.table, self.count = TableView("Specimens"), Text(look="muted")
        self.search = named(QLineEdit(placeholderText="Filter by name, maker or number"), "Filter")
        add = button("Register…", partial(specimen_forms.ask_to_register, workspace, self._choose))
        add.setProperty("look", "primary")
        listing = card(row(self.search, add), self.table, self.count)

        self.title, self.simulated = Line(look="title"), Text("SIMULATED", "simulated", wrap=False)
        self._plate, self.photos = QGridLayout(), PhotoStrip(workspace, self.worker())
        self._plate.setVerticalSpacing(8)
        actions = (button("Add photos…", self._add_photos), button("Correct…", self._correct))
        plate = scrolling(pane(column(self._plate, None)))
        about = card(row(self.title, self.simulated, *actions), plate, self.photos)
        self.history = TableView("History")
        self.history.setWordWrap(True)
        self.history.setVerticalScrollMode(TableView.ScrollMode.ScrollPerPixel)
        past = card(Text("History", "heading"), self.history)
        self.hint = Text(NONE_YET, "muted")
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._details = QStackedWidget()
        self._details.addWidget(card(self.hint))
        self._details.addWidget(pane(details := column(about, past)))
        self.setLayout(layout := row(listing, self._details))
        for box, shares in ((details, (11, 9)), (layout, (2, 3))):
            for place, share in enumerate(shares):
                box.setStretch(place, share)

        self.search.textChanged.connect(self.table.filter)
        self.search.textChanged.connect(self._count)
        self.table.selected.connect(self._read_chosen)
        self.table.activated.connect(self._correct)
        self.history.horizontalHeader().sectionResized.connect(self.history.resizeRowsToContents)
        workspace.closing.connect(lambda: self._show_list([]))

    def refresh(self) -> None:
        campaign, now = self.workspace.campaign, self.workspace.now()
        self.loader.submit(lambda: register(campaign, now), self._show_list)

    def _choose(self, name: str) -> None:
        """Once the list has it."""
        self._wanted = name
        self.search.clear()

    def _show_list(self, rows: list[Registered]) -> None:
        cells = [
            (r.specimen.id, r.specimen.maker, r.specimen.serial_number, r.coatings, r.state)
            for r in rows
        ]
        self._total = len(rows)
        self.table.show_rows(HEADERS, cells, [each.specimen.id for each in rows])
        if self._wanted in (listed := self.table.shown()):
            self.table.choose(self._wanted)
            self._wanted = ""
        elif listed and not self.table.chosen():
            self.table.choose(listed[0])
        self._count()
        self._read_chosen()

    def _count(self) -> None:
        shown, total = len(self.table.shown()), self._total
        part = f"{shown} of " * (shown != total)
        self.count.setText(f"{part}{total} specimen{'s' * (total != 1)}")

    def _read_chosen(self) -> None:
        if chosen := self.table.chosen():
            work = partial(history_of, self.workspace.campaign, chosen[0])
            return self._reader.submit(work, self._show_specimen)
        self._reader.forget()
        self.shown = None
        self.hint.setText(CHOOSE_ONE if self._total else NONE_YET)
        self._details.setCurrentIndex(0)

    def _show_specimen(self, found: SpecimenHistory) -> None:
        self.photos.show_photos(found.photos)
        if found == self.shown:
            return
        self.shown = found
        self.title.setText(found.specimen.id)
        self.simulated.setVisible(found.specimen.simulated)
        self._show_plate(found.nameplate)
        cells = [(when(e.at), e.what, e.record, e.operator, e.details) for e in found.events]
        self.history.show_rows(HISTORY, cells[::-1])
        self._details.setCurrentIndex(1)
        self.history.resizeRowsToContents()

    def _show_plate(self, values: list[tuple[str, str]]) -> None:
        while item := self._plate.takeAt(0):
            if old := item.widget():
                old.hide()
                old.deleteLater()
        place = 0
        for label, text in values:
            span = PLATE_COLUMNS if len(text) > VERY_LONG_TEXT else 1 + (len(text) > LONG_TEXT)
            if place % PLATE_COLUMNS + span > PLATE_COLUMNS:
                place += -place % PLATE_COLUMNS
            value = named(Text(text, "large"), label)
            value.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            (cell := column(Line(label, "muted"), value, None)).setSpacing(0)
            self._plate.addWidget(pane(cell), *divmod(place, PLATE_COLUMNS), 1, span)
            place += span
        for each in range(PLATE_COLUMNS):
            self._plate.setColumnStretch(each, 1)

    @property
    def _specimen(self) -> Specimen | None:
        """Not one whose row has been left, while the next is still being read."""
        shown = self.shown and self.shown.specimen
        return shown if shown and self.table.chosen() == [shown.id] else None

    def _correct(self) -> None:
        if specimen := self._specimen:
            specimen_forms.ask_to_correct(self.workspace, specimen, self._choose)

    def _add_photos(self) -> None:
        if specimen := self._specimen:
            specimen_forms.ask_for_photos(self.workspace, specimen)
