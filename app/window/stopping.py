"""The questions before a stop that cannot be taken back."""

from collections.abc import Callable

from app.window.widgets import confirm
from app.window.workspace import Workspace
from protocols.bench.status import HighVoltageState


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


def is_test_recording(workspace: Workspace) -> bool:
    """A wetting test or a long test is under voltage."""
    status = workspace.connection.status
    if not (status and status.activity and status.voltage.state.in_doubt):
        return False
    return bool(status.activity.wetting or status.activity.exposure)


def ask_to_close(workspace: Workspace, close: Callable[[], object]) -> None:
    text = (
        "Closing switches the voltage off. A wetting test cannot go on after that, and a long test"
        " is interrupted until you resume it."
    )
    confirm(workspace.jobs, text, "Switch off and close", close, "Keep going")


def ask_to_stop_watching(workspace: Workspace, action: str, then: Callable[[], object]) -> None:
    """Before the window lets go of a bench. It asks only if the lab's own voltage is live."""
    status = workspace.connection.status
    is_live = status is not None and status.voltage.state is HighVoltageState.LIVE
    if is_live and not (workspace.demo or workspace.runner.active):
        text = "The high voltage is live. Once disconnected, Creepage no longer watches it."
        confirm(workspace.jobs.window(), text, action, then)
    else:
        then()
