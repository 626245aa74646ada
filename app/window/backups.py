"""The automatic backup, and its age in the status bar."""

import html
import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QPushButton

from app.window.file_dialogs import folder_to_use
from app.window.jobs import BackgroundWorker
from app.window.widgets import every, tell
from app.window.workspace import Workspace
from creepage.campaign.backup import LastBackup, backup, last_backup
from creepage.campaign.layout import is_campaign
from creepage.campaign.verify import Verification
from creepage.errors import CreepageError
from creepage.progress import Progress, no_progress

#: From a change to its backup, so that changes which come together are copied together.
SOON_MS = 5_000
#: During a run, and after a failure.
LATER_MS = 15 * 60_000
OLD_S = 24 * 3600


class AutomaticBackup(QPushButton):
    """It works apart from the other jobs, so that nothing waits for a slow share.

    Closing the window in the middle does no harm: the next update carries on.
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(flat=True, autoDefault=False)
        self._workspace, self._worker = workspace, BackgroundWorker(self)
        self._timer = QTimer(self, singleShot=True)
        self._ages = BackgroundWorker(self)
        self._failure = ""
        self.setFixedHeight(workspace.jobs.height())
        self.clicked.connect(self.choose_folder)
        self._timer.timeout.connect(self._update)
        self._worker.failed.connect(self._failed)
        workspace.changed.connect(self._schedule)
        workspace.closing.connect(self._forget)
        workspace.jobs.finished.connect(self._show)
        every(60_000, self, self._show)
        self._show()

    def choose_folder(self) -> None:
        source = self._workspace.campaign.folder
        if chosen := folder_to_use(self, "Choose where to keep the backup, on another disk"):
            if not is_campaign(chosen) and any(chosen.iterdir()):
                chosen /= f"{source.name} backup"
            work = partial(_back_up, source, chosen)
            self._workspace.jobs.start("Backup", work, partial(self._chosen, source, chosen))

    def switch_off(self) -> None:
        preferences = self._workspace.preferences
        preferences.backups.pop(str(self._workspace.campaign.folder), None)
        preferences.save()
        self._forget()
        self._show()

    @property
    def _target(self) -> str | None:
        reader = self._workspace.reader
        return self._workspace.preferences.backups.get(str(reader.folder)) if reader else None

    def _chosen(self, source: Path, target: Path, found: Verification) -> None:
        self._workspace.preferences.backups[str(source)] = str(target.absolute())
        self._workspace.preferences.save()
        self._workspace.said.emit(f"Backed up to {target}. It is kept up to date from now on.")
        self._done(found)

    def _schedule(self) -> None:
        self._show()
        wait_ms = LATER_MS if self._workspace.runner.active else SOON_MS
        if self._target and not 0 <= self._timer.remainingTime() <= wait_ms:
            self._timer.start(wait_ms)

    def _update(self) -> None:
        if target := self._target:
            source = self._workspace.campaign.folder
            self._worker.submit(partial(_keep_up, source, Path(target)), self._done)

    def _done(self, found: Verification) -> None:
        if found.problems:
            self._failed(found.problems[0])
        else:
            self._failure = ""
            self._show()

    def _failed(self, message: str) -> None:
        if not self._failure:
            tell(self, f"The automatic backup failed. {message}", bad=True)
        self._failure = message
        self._timer.start(LATER_MS)
        self._show()

    def _forget(self) -> None:
        self._timer.stop()
        self._worker.forget()
        self._failure = ""

    def _show(self) -> None:
        reader = self._workspace.reader
        self.setVisible(reader is not None and self._workspace.demo is None)
        if reader:
            self._ages.submit(partial(last_backup, reader.folder), self._show_age)

    def _show_age(self, last: LastBackup | None) -> None:
        age_s = time.time() - last.at if last else None
        text = "No backup yet" if age_s is None else f"Backed up {_ago(age_s)}"
        if self._failure:
            text = f"Backup failed. {text}"
        overdue = self._failure or age_s is None or age_s > OLD_S
        self.setText(f"⚠ {text}" if overdue else text)
        kept = f"Kept up to date in {self._target}." if self._target else "No automatic backup."
        hint = f"{self._failure or kept} Click to choose a folder for it."
        self.setToolTip(f"<p>{html.escape(hint)}</p>")


def _back_up(source: Path, target: Path, progress: Progress = no_progress) -> Verification:
    return backup(source, target, progress, update=True)


def _keep_up(source: Path, target: Path) -> Verification:
    # With its disk unplugged, a new folder of that name might be made on this computer's own.
    if not is_campaign(target):
        raise CreepageError(f"{target} is not there. Connect its disk, or choose another folder.")
    return _back_up(source, target)


def _ago(seconds: float) -> str:
    for unit, length_s in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length_s:
            return f"{seconds // length_s:.0f} {unit} ago"
    return "just now"
