"""Headings, sentences and tables whose rows wrap: the window's form of a report's blocks."""

import html
from collections.abc import Iterable, Sequence

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QFrame, QTextBrowser, QWidget

from app.report.content.blocks import Block, Chapter, Heading, Text, Working
from app.window.theme import CAUTION, ON_CAUTION, colours
from app.window.widgets import button, column, dialog, paint_hint, row
from creepage.text_table import TextTable

#: What long work answers with. One line of words goes to the status bar.
Answer = str | Sequence[Block]

#: A cell with one of these words is bad news.
BAD_WORDS = ("PROBLEM", "FAIL", "STALE", "OVERDUE")
GOOD_WORDS = ("ok", "pass", "current")
#: A cell up to this long stays on one line, so that only the long ones wrap.
SHORT_CELL = 26
#: Laying out a longer table would hold up the window.
MOST_ROWS = 500
DIALOG_WIDTH_PX, SENTENCES_WIDTH_PX = 1000, 620


class DocumentView(QTextBrowser):
    """Its text can be selected and copied, and the keyboard scrolls it."""

    def __init__(self, name: str, *, narrow: bool = False) -> None:
        """In a `narrow` view, short cells wrap too."""
        super().__init__(openLinks=False)
        self._short = 0 if narrow else SHORT_CELL
        self.setTabChangesFocus(True)
        self.blocks: Sequence[Block] = ()
        #: Says what to do, in place of the blocks.
        self.if_empty = ""
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_blocks(self, blocks: Iterable[Block]) -> None:
        self.blocks, scrolled = list(blocks), self.verticalScrollBar().value()
        self.setHtml("".join(_html(block, self._short) for block in self.blocks))
        self.verticalScrollBar().setValue(scrolled)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.blocks:
            paint_hint(self.viewport(), self.if_empty)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.__dict__.get("blocks"):
            self.show_blocks(self.blocks)
        super().changeEvent(event)


def show_document(parent: QWidget, title: str, answer: Answer) -> None:
    blocks = [Text(line) for line in answer.splitlines()] if isinstance(answer, str) else answer
    view, close = DocumentView(title), button("Close", lambda: shown.close())
    view.document().setDocumentMargin(14)
    view.show_blocks(blocks)
    room = parent.screen().availableSize()
    has_table = any(isinstance(block, TextTable) and block.header for block in blocks)
    width = min(DIALOG_WIDTH_PX if has_table else SENTENCES_WIDTH_PX, room.width() - 40)
    shown = dialog(parent, title, column(view, row(None, close)))
    shown.resize(width, room.height() - 120)
    around = shown.height() - view.viewport().height()
    shown.resize(width, min(shown.height(), around + round(view.document().size().height()) + 8))
    # It was placed while it was small, so its button may now be off the screen.
    shown.move(parent.screen().availableGeometry().center() - shown.rect().center())


def _html(block: Block, short: int) -> str:
    """Plots are left out."""
    match block:
        case Chapter(text):
            return _paragraph(text, "font-size: 19px; font-weight: 600; margin-top: 18px")
        case Heading(text):
            return _paragraph(text, "font-size: 14px; font-weight: 600; margin-top: 16px")
        case Text(text, warning=True):
            return (
                f'<table width="99%" cellpadding="5" cellspacing="0" bgcolor="{CAUTION}"'
                f' style="margin: 4px 0; color: {ON_CAUTION}"><tr><td>{_escaped(text)}</td></tr>'
                "</table>"
            )
        case Text(text):
            return _paragraph(text, "margin-top: 6px")
        case Working():
            return _table(block.table, short)
        case TextTable():
            return _table(block, short)
    return ""


def _escaped(text: str) -> str:
    return html.escape(text).replace("\n", "<br>")


def _paragraph(text: str, style: str) -> str:
    return f'<p style="margin-bottom: 4px; {style}">{_escaped(text)}</p>'


def _table(table: TextTable, short: int) -> str:
    theme = colours()
    rule = f"color: {theme.muted}; border-bottom: 1px solid {theme.edge}"
    names = "".join(f'<td style="{rule}">{_escaped(name)}</td>' for name in table.header)
    rows = [f"<tr>{names}</tr>"] if names else []
    for place, cells in enumerate(table.rows[:MOST_ROWS]):
        row = "".join(_cell(text, not (at or names), short) for at, text in enumerate(cells))
        rows.append(f'<tr bgcolor="{theme.stripe if place % 2 else theme.card}">{row}</tr>')
    title = _html(Heading(table.title), short) if table.title else ""
    if len(table.rows) > MOST_ROWS:
        cut = f"These are the first {MOST_ROWS} of {len(table.rows)} rows."
        title += _html(Text(f"{cut} The `creepage` command lists them all.", warning=True), short)
    shape = 'width="99%" cellspacing="0" cellpadding="4" style="margin-bottom: 12px"'
    return f"{title}<table {shape}>{''.join(rows)}</table>"


def _cell(text: str, is_name: bool, short: int) -> str:
    theme, style = colours(), ["padding-right: 14px"]
    if len(text) <= short:
        style.append("white-space: pre")
    if is_name:
        style.append(f"color: {theme.muted}")
    elif any(word in text for word in BAD_WORDS):
        style.append(f"color: {theme.bad}; font-weight: 600")
    elif text in GOOD_WORDS:
        style.append(f"color: {theme.good}; font-weight: 600")
    narrow = 'width="1%"' if is_name and len(text) <= short else ""
    return f'<td {narrow} style="{"; ".join(style)}">{_escaped(text)}</td>'
