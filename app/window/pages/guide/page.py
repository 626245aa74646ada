"""The manual as a page, so that the state of the high voltage stays in sight."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence, QShortcut, QTextCursor, QTextDocumentFragment
from PySide6.QtWidgets import QLineEdit, QTreeWidget, QTreeWidgetItem

from app.manual import GUIDE, ManualPage, contents, find_page
from app.window.pages.guide.reader import ManualReader
from app.window.pages.page import Page
from app.window.widgets import button, card, column, named, row
from app.window.workspace import Workspace

CONTENTS_WIDTH_PX = 330


class GuidePage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        #: The page of the window that Close goes back to.
        self._came_from = "Bench"
        self.reader = ManualReader()
        self.contents = named(QTreeWidget(), "Contents")
        self.contents.setHeaderHidden(True)
        self._pages: list[tuple[QTreeWidgetItem, ManualPage]] = []
        for part, pages in contents().items():
            heading = QTreeWidgetItem(self.contents, [part])
            heading.setFlags(Qt.ItemFlag.ItemIsEnabled)
            self._pages += [(QTreeWidgetItem(heading, [page.title]), page) for page in pages]
        self.contents.expandAll()
        self.contents.currentItemChanged.connect(self._choose)
        self.search = named(QLineEdit(placeholderText="Find a word, then press Enter"), "Find")
        self.search.returnPressed.connect(self._find_next)
        self.back = button("Back", self.reader.backward)
        self.reader.backwardAvailable.connect(self.back.setEnabled)
        self.reader.historyChanged.connect(self._mark_page)
        side = card(row(self.back, button("Close", self.leave)), self.search, self.contents)
        side.setFixedWidth(CONTENTS_WIDTH_PX)
        self.setLayout(layout := row(side, column(self.reader), None))
        layout.setStretch(1, 100)
        for keys, act in (
            (QKeySequence.StandardKey.Find, self.search.setFocus),
            (QKeySequence.StandardKey.Cancel, self.leave),
        ):
            QShortcut(keys, self, act).setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.reader.open(find_page(GUIDE[0]))

    def open(self, topic: str, came_from: str | None) -> None:
        """A topic is a page's name, and after # one of its headings."""
        name, _, heading = topic.partition("#")
        self._came_from = came_from or self._came_from
        self.reader.open(find_page(name), heading)
        self.reader.setFocus()
        # Again once the page has its width, which it lacks when it is first shown.
        QTimer.singleShot(0, self, lambda: self.reader.scrollToAnchor(heading))

    def leave(self) -> None:
        self.workspace.wants_page.emit(self._came_from)

    def refresh(self) -> None:
        """It shows nothing of the campaign."""

    def _choose(self, chosen: QTreeWidgetItem | None) -> None:
        for item, page in self._pages:
            if item is chosen and page.path != self.reader.path:
                self.reader.open(page)

    def _mark_page(self) -> None:
        for item, page in self._pages:
            if page.path == self.reader.path:
                self.contents.setCurrentItem(item)

    def _find_next(self) -> None:
        """On this page, then on those after it, and round again."""
        words = self.search.text().strip()
        if not words or self.reader.find(words):
            return
        pages = [page for _, page in self._pages]
        after = [page.path for page in pages].index(self.reader.path) + 1
        for page in pages[after:] + pages[:after]:
            if words.lower() in QTextDocumentFragment.fromHtml(page.html()).toPlainText().lower():
                self.reader.open(page)
                self.reader.moveCursor(QTextCursor.MoveOperation.Start)
                self.reader.find(words)
                return
        self.workspace.said.emit(f"“{words}” is not in the manual.")
