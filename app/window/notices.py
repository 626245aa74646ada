"""Showing the library's notices, from whichever thread they come."""

import logging

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from app.window.widgets import tell
from creepage.notices import NOTICES


class _Messenger(QObject):
    arrived = Signal(str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self.arrived.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def _show(self, text: str) -> None:
        if all(box.text() != text for box in self._window.findChildren(QMessageBox)):
            tell(self._window, text, bad=True)


class _Handler(logging.Handler):
    def __init__(self, messenger: _Messenger) -> None:
        super().__init__()
        self._messenger = messenger

    def emit(self, record: logging.LogRecord) -> None:
        self._messenger.arrived.emit(record.getMessage())


def show_notices(window: QWidget) -> None:
    handler = _Handler(_Messenger(window))
    NOTICES.addHandler(handler)
    window.destroyed.connect(lambda: NOTICES.removeHandler(handler))
