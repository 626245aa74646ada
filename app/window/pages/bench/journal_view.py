"""The journal of a run in words, from its first session on, with the time of each entry."""

import html
from collections import deque
from datetime import date

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from app.window.jobs import BackgroundWorker
from app.window.pages.bench.steps import local_time
from app.window.workspace import Workspace
from creepage.campaign.records import Run
from protocols.journal.events import Event, HandedOver, Logged
from protocols.journal.history import History

MOST_LINES = 2000


class JournalView(QPlainTextEdit):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName("Journal")
        self.setMaximumBlockCount(MOST_LINES)
        self.setPlaceholderText("What happens in a run is listed here.")
        self._workspace, self._loader = workspace, BackgroundWorker(self)
        self._entries: deque[Logged[Event]] = deque(maxlen=MOST_LINES)
        #: What was read from the campaign. An event may be announced after it was read.
        self._read: set[tuple[float, str]] = set()
        self._day: date | None = None
        self._loader.failed.connect(workspace.said)
        workspace.runner.logged.connect(self._note)

    def clear(self) -> None:
        self._loader.forget()
        self._entries, self._read, self._day = deque(maxlen=MOST_LINES), set(), None
        super().clear()

    def show_run(self, run: Run) -> None:
        if campaign := self._workspace.reader:
            self._loader.submit(History(campaign, run).in_words, self._show_stored)

    def show_latest(self) -> None:
        self.moveCursor(QTextCursor.MoveOperation.End)

    def _show_stored(self, stored: list[Logged[Event]]) -> None:
        heard = self._entries
        self.clear()
        for logged in stored[-MOST_LINES:]:
            self._note(logged)
        self._read = {(logged.at, logged.event.text) for logged in stored[-MOST_LINES:]}
        for logged in heard:
            self._note(logged)
        self.show_latest()

    def _note(self, logged: Logged[Event]) -> None:
        text, then = logged.event.text, local_time(logged.at)
        if not text or (logged.at, text) in self._read:
            return
        self._entries.append(logged)
        if isinstance(logged.event, HandedOver):
            text = f"Handover note from {logged.operator}: {text}"
        if then.date() != self._day:
            self._day = then.date()
            self.appendHtml(f"<u>{then:%A %d %B %Y}</u>")
        self.appendHtml(f"<b>{then:%H:%M:%S}</b>&nbsp; {html.escape(text)}")
