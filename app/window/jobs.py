"""Work that runs off the window's thread, so that the window never waits."""

import logging
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import shiboken6
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from app.window.widgets import Text, button, every, row, tell
from creepage.errors import CreepageError, explain
from creepage.progress import Cancelled, Progress

T = TypeVar("T")
log = logging.getLogger(__name__)


def describe_failure(error: BaseException) -> str:
    if isinstance(error, CreepageError | OSError):
        log.warning("%s", error)
        return explain(error)
    log.error("Unexpected failure", exc_info=error)
    return (
        f"Creepage failed unexpectedly ({type(error).__name__}: {error}). What was stored is safe."
        " Help → Save a support bundle collects the details."
    )


class BackgroundWorker(QObject):
    """Does one piece of work at a time, and of those that wait only the newest."""

    failed = Signal(str)
    _finished = Signal(object, object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.busy = self._wanted = False
        self._waiting: tuple[Callable[[], Any], Callable[[Any], object]] | None = None
        self._finished.connect(self._deliver)

    def submit(self, work: Callable[[], T], done: Callable[[T], object]) -> None:
        self._waiting = (work, done)
        self._start_next()

    def forget(self) -> None:
        """Nothing that was asked for so far is wanted any more."""
        self._waiting, self._wanted = None, False

    def _start_next(self) -> None:
        if self._waiting and not self.busy:
            self.busy = self._wanted = True
            task, self._waiting = self._waiting, None
            threading.Thread(target=self._work, args=task, daemon=True).start()

    def _work(self, work: Callable[[], Any], done: Callable[[Any], object]) -> None:
        result = failure = None
        try:
            result = work()
        except Exception as error:
            failure = error
        if shiboken6.isValid(self):
            self._finished.emit(done, result, failure)

    def _deliver(self, done: Callable[[Any], object], result: Any, error: Exception | None) -> None:
        self.busy, wanted = False, self._wanted
        self._start_next()
        if wanted and error is None:
            done(result)
        elif wanted and error:
            self.failed.emit(describe_failure(error))


class _Job(QWidget):
    """One piece of long work, with its progress bar and Cancel."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.worker, self._cancelled = BackgroundWorker(self), False
        #: The work gave way to Cancel. Work that never asks can still fail for its own reasons.
        self.gave_way = False
        self._title, self._doing, self._fraction = title, "", 0.0
        self._label, self._bar = Text(title, wrap=False), QProgressBar(textVisible=False)
        self._bar.setFixedSize(160, 14)
        self._label.setMinimumWidth(60)
        self.setLayout(row(None, self._label, self._bar, button("Cancel", self.cancel)))
        every(100, self, self._show_progress)

    def cancel(self) -> None:
        self._cancelled = True

    def progress(self, fraction: float, doing: str) -> None:
        if self._cancelled:
            self.gave_way = True
            raise Cancelled(f"{self._title} was cancelled.")
        self._fraction, self._doing = fraction, doing

    def _show_progress(self) -> None:
        doing = "cancelling" if self._cancelled else self._doing[:60]
        self._label.setText(f"{self._title}: {doing}" if doing else self._title)
        self._bar.setValue(round(self._fraction * 100))


class Jobs(QWidget):
    """The long work in progress, for the status bar."""

    finished = Signal()
    failed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._running: list[_Job] = []
        self.setLayout(layout := row())
        self._layout = layout
        # If the status bar grew for each job, every plot would be laid out and drawn again.
        self.setFixedHeight(self.fontMetrics().height() + 10)

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def start(
        self,
        title: str,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        failed: Callable[[str], object] | None = None,
    ) -> None:
        job = _Job(title)

        def end() -> None:
            self._running.remove(job)
            job.hide()
            job.deleteLater()
            self.finished.emit()

        def succeed(result: T) -> None:
            end()
            done(result)

        def fail(message: str) -> None:
            end()
            if not job.gave_way:
                self.failed.emit()
            if failed:
                failed(message)
            elif not job.gave_way:
                self.complain(message)

        self._running.append(job)
        self._layout.addWidget(job)
        job.worker.failed.connect(fail)
        job.worker.submit(lambda: work(job.progress), succeed)

    def complain(self, message: str) -> None:
        tell(self, message, bad=True)

    def cancel(self) -> None:
        for job in self._running:
            job.cancel()
