"""Rebuilding and restoring a campaign from the window, and writing off lost files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from app.window.answers import rebuild_blocks, verification_blocks
from app.window.document import show_document
from app.window.file_dialogs import folder_to_fill, folder_to_use
from app.window.forms import Task, Values
from app.window.widgets import confirm, tell
from app.window.workspace import Workspace
from creepage.campaign.backup import restore
from creepage.campaign.backup_age import describe_last_backup
from creepage.campaign.losses import write_off
from creepage.campaign.rebuild import Rebuilt, rebuild
from creepage.campaign.verify import Verification, verify
from creepage.name_lists import some
from creepage.progress import Progress
from protocols.prompts import Field

Opener = Callable[[Path], object]


def offer_rebuild(workspace: Workspace, folder: Path, reopen: Opener, finding: str = "") -> None:
    def start() -> None:
        workspace.require_idle()
        if workspace.reader and workspace.reader.folder == folder.absolute():
            workspace.close()
            workspace.changed.emit()
        workspace.jobs.start("Rebuild", partial(rebuild, folder), show)

    def show(done: Rebuilt) -> None:
        show_document(workspace.jobs, "Rebuild", rebuild_blocks(done))
        reopen(folder)

    text = (
        f"{finding}\n\nCreepage can rebuild the database of {folder} from the second copy of the"
        " records and from the capture and series files. It deletes nothing, and says what it"
        " could not recover."
        f"\n\nOr restore a backup to a new folder. {describe_last_backup(folder)}"
    )
    others = {"Restore a backup…": partial(ask_to_restore, workspace, reopen)}
    confirm(workspace.jobs, text.strip(), "Rebuild", start, others=others)


def ask_to_restore(workspace: Workspace, open_it: Opener) -> None:
    jobs = workspace.jobs
    saved = folder_to_use(jobs, "Choose the backup")
    if not (
        saved and (target := folder_to_fill(jobs, "Choose an empty folder to restore it into"))
    ):
        return

    def show(found: Verification) -> None:
        if found.problems:
            show_document(jobs, "Restore", verification_blocks(found))
        text = f"Restored to {target} and checked: {found.summary}"
        then = partial(open_it, target)
        confirm(jobs, text, "Open it", then, "Not now", bad=bool(found.problems))

    jobs.start("Restore", partial(restore, saved, target), show)


def ask_to_write_off(workspace: Workspace) -> None:
    campaign = workspace.writer

    def work(typed: Values, progress: Progress) -> str:
        ids = typed["ids"].replace(",", " ").split()
        write_off(campaign, ids, typed["reason"], workspace.operator)
        return f"Written off as lost: {some(ids)}."

    def ask(found: Verification) -> None:
        if ids := ", ".join(Path(name).stem for name in found.bad_files):
            fields = [Field("ids", "Lost for good", default=ids), Field("reason", "Reason")]
            Task(
                workspace, "Write off", fields, work, "First look for these files in your backups."
            )
        else:
            tell(workspace.jobs, "No file is missing or damaged.")

    workspace.jobs.start("Looking for lost files", partial(verify, campaign), ask)
