"""The automatic backup, and its age in the status bar."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QPushButton

from app.window.file_dialogs import folder_to_fill
from app.window.jobs import BackgroundWorker
from app.window.widgets import every, plain_tip, tell
from app.window.workspace import Workspace
from creepage.campaign.backup_age import LastBackup, last_backup
from creepage.campaign.layout import is_campaign
from creepage.errors import CreepageError, explain
from creepage.progress import Cancelled, Progress

if TYPE_CHECKING:
    from creepage.campaign.verify import Verification

#: From a change to its backup, so that changes which come together are copied together.
SOON_MS = 5_000
#: During a run, and after a failure.
LATER_MS = 15 * 60_000
#: A backup is then overdue, and so is reading all of its files again.
OLD_S = 24 * 3600

#: A campaign's folder → that of its backup.
Due = dict[Path, Path]


class AutomaticBackup(QPushButton):
    """It works apart from the other jobs, so that nothing waits for a slow share."""

    #: Whether the open campaign has an automatic backup.
    switched = Signal(bool)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(flat=True, autoDefault=False)
        self._workspace, self._worker = workspace, BackgroundWorker(self)
        self._timer = QTimer(self, singleShot=True)
        self._ages = BackgroundWorker(self)
        # A campaign stays among these after it is closed.
        self._due: Due = {}
        self._under_way: Due = {}
        self._failures: dict[Path, str] = {}
        self._turn, self._give_way = threading.Lock(), threading.Event()
        self.setFixedHeight(workspace.jobs.height())
        self.clicked.connect(self.choose_folder)
        self._timer.timeout.connect(self._update)
        self._worker.failed.connect(self._broke)
        workspace.changed.connect(self._schedule)
        workspace.jobs.finished.connect(self._show)
        every(60_000, self, self._show)
        self._show()

    def choose_folder(self) -> None:
        from creepage.campaign.backup import backup

        source = self._workspace.campaign.folder
        if chosen := folder_to_fill(self, "Choose where to keep the backup, on another disk"):
            if not is_campaign(chosen) and any(chosen.iterdir()):
                chosen /= f"{source.name} backup"

            def work(progress: Progress) -> Verification:
                with self._turn:
                    return backup(source, chosen, progress, update=is_campaign(chosen))

            self._workspace.jobs.start("Backup", work, partial(self._chosen, source, chosen))

    def switch_off(self) -> None:
        source = self._workspace.campaign.folder
        self._workspace.preferences.keep_backup(source, None)
        for each in (self._due, self._under_way, self._failures):
            each.pop(source, None)
        self._show()

    def finish(self, failed: Callable[[], object]) -> bool:
        """Before quitting: start a job for what is not yet backed up. False if there is nothing."""
        due, self._due, self._under_way = self._under_way | self._due, {}, {}
        if not due:
            return False
        self._timer.stop()
        self._worker.forget()
        self._give_way.set()

        def work(progress: Progress) -> dict[Path, str]:
            while not self._turn.acquire(timeout=0.1):
                progress(0, "")
            self._turn.release()
            self._give_way.clear()
            return self._keep_up(due, progress, may_recheck=False)

        def done(outcomes: dict[Path, str]) -> None:
            if any(text and source not in self._failures for source, text in outcomes.items()):
                failed()
            self._take(outcomes)

        self._workspace.jobs.start("Backup", work, done)
        return True

    @property
    def _target(self) -> Path | None:
        reader = self._workspace.reader
        return self._workspace.preferences.backup_of(reader.folder) if reader else None

    def _chosen(self, source: Path, target: Path, found: Verification) -> None:
        self._workspace.preferences.keep_backup(source, target)
        self._workspace.said.emit(f"Backed up to {target}. It is kept up to date from now on.")
        self._due.pop(source, None)
        self._take({source: _first_problem(found)})

    def _schedule(self, wait_ms: int | None = None) -> None:
        self._show()
        if wait_ms is None:
            wait_ms = LATER_MS if self._workspace.runner.active else SOON_MS
        if target := self._target:
            self._due[self._workspace.campaign.folder] = target
        if self._due and not 0 <= self._timer.remainingTime() <= wait_ms:
            self._timer.start(wait_ms)

    def _update(self) -> None:
        is_rebuilding = self._workspace.jobs.busy and self._workspace.reader is None
        if self._worker.busy or is_rebuilding:
            self._timer.start(SOON_MS)
        elif self._due:
            self._under_way, self._due = self._due, {}
            work = partial(self._keep_up, dict(self._under_way), self._unless_quitting, True)
            self._worker.submit(work, self._done)

    def _unless_quitting(self, fraction: float, doing: str) -> None:
        if self._give_way.is_set():
            raise Cancelled("The backup was interrupted.")

    def _keep_up(self, due: Due, progress: Progress, may_recheck: bool) -> dict[Path, str]:
        """Off the window's thread. Returns what went wrong for each; empty if nothing did."""
        from creepage.campaign.backup import backup

        outcomes = {}
        with self._turn:
            for source, target in due.items():
                last = last_backup(source)
                is_checked = last and Path(last.folder) == target and _is_recent(last.checked_at)
                try:
                    recheck = may_recheck and not is_checked
                    found = backup(source, target, progress, update=True, recheck=recheck)
                    outcomes[source] = _first_problem(found)
                except Cancelled:
                    raise
                except (CreepageError, OSError) as error:
                    outcomes[source] = explain(error)
        return outcomes

    def _broke(self, message: str) -> None:
        self._done(dict.fromkeys(self._under_way, message))

    def _done(self, outcomes: dict[Path, str]) -> None:
        wanted, self._under_way = self._under_way, {}
        self._take({source: outcomes[source] for source in wanted})
        if self._failures or self._workspace.runner.active:
            self._schedule(LATER_MS)

    def _take(self, outcomes: dict[Path, str]) -> None:
        for source, problem in outcomes.items():
            if problem and source not in self._failures:
                tell(self, f"The automatic backup of {source.name} failed. {problem}", bad=True)
            self._failures[source] = problem
            if not problem:
                del self._failures[source]
        self._show()

    def _show(self) -> None:
        reader, target = self._workspace.reader, self._target
        self.switched.emit(target is not None)
        self.setVisible(reader is not None and self._workspace.demo is None)
        if reader:
            show = partial(self._show_age, target, self._failures.get(reader.folder))
            self._ages.submit(partial(last_backup, reader.folder), show)

    def _show_age(self, target: Path | None, failure: str | None, last: LastBackup | None) -> None:
        state = "failed" if failure else "is on" if target else "is off"
        age = f"Last good backup: {last.age}" if last else "No backup yet"
        is_fine = last and _is_recent(last.at) and not failure
        self.setText(f"{'' if is_fine else '⚠ '}Automatic backup {state}. {age}")
        kept = f"Kept up to date in {target}." if target else ""
        hint = f"{failure or kept} Click to choose a folder for the automatic backup."
        self.setToolTip(plain_tip(hint))


def _is_recent(at: float) -> bool:
    return time.time() - at < OLD_S


def _first_problem(found: Verification) -> str:
    return " ".join([found.problems[0], *found.advice]) if found.problems else ""
