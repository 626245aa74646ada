"""Ending a run for good."""

from app.window.widgets import confirm
from app.window.workspace import Workspace


def ask_to_abort(workspace: Workspace) -> None:
    """The run itself asks once more, but by then it has switched off, which ends a wetting test."""
    runner, status = workspace.runner, workspace.connection.status
    control = runner.control  # A late answer must not reach the next run.
    if not runner.active:
        return
    if status and status.voltage.state.in_doubt:
        text = "Abort first switches the voltage off. A wetting test cannot go on after that."
        confirm(workspace.jobs, text, "Switch off and abort", control.abort, "Keep going")
    else:
        control.abort()
