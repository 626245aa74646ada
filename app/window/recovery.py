"""Rebuilding a campaign's database from the window."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from app.window.widgets import confirm, show_document
from app.window.workspace import Workspace
from creepage.campaign.rebuild import Rebuilt, rebuild

EXPLANATION = (
    "Creepage can rebuild the database from the second copy of the records and from the capture"
    " files. It deletes nothing, and says what it could not recover."
)


def offer_rebuild(
    workspace: Workspace, folder: Path, reopen: Callable[[], object], finding: str = ""
) -> None:
    def start() -> None:
        workspace.require_idle()
        if workspace.reader and workspace.reader.folder == folder.absolute():
            workspace.close()
            workspace.changed.emit()
        workspace.jobs.start("Rebuild", partial(rebuild, folder), show)

    def show(done: Rebuilt) -> None:
        show_document(
            workspace.jobs, "Rebuild", "\n".join([*done.lines(), *done.verification.problems])
        )
        reopen()

    confirm(workspace.jobs, f"{finding} {EXPLANATION}".strip(), "Rebuild", start)
