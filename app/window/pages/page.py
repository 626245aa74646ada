"""What pages have in common."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from app.window.jobs import BackgroundWorker
from app.window.widgets import MARGIN_PX
from app.window.workspace import Workspace


class Page(QWidget):
    """Reads the campaign again when it has changed, and only while it is on show."""

    needs_campaign = False

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.loader = self.worker()
        self.setContentsMargins(MARGIN_PX, 8, MARGIN_PX, 0)
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._refresh_if_shown)
        workspace.changed.connect(self._changed)

    def worker(self) -> BackgroundWorker:
        worker = BackgroundWorker(self)
        worker.failed.connect(self.workspace.said)
        self.workspace.closing.connect(worker.forget)
        return worker

    def refresh(self) -> None:
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        # By way of the timer: PySide can crash on an exception inside an event handler.
        self._soon.start(0)

    def _refresh_if_shown(self) -> None:
        if self.isVisible() and (self.workspace.reader or not self.needs_campaign):
            self.refresh()

    def _changed(self) -> None:
        if self.isVisible() and not self._soon.isActive():
            self._soon.start(150)
