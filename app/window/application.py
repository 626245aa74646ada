"""The Qt application round the window."""

import sys
import time
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QEvent
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from app.preferences import Preferences
from app.shortcut import ICON
from app.signals import CLOSING_S, stop_on_signals
from app.support import start_log
from app.window.garbage import garbage_collected_between_events
from app.window.jobs import describe_failure
from app.window.main_window import MainWindow
from app.window.theme import apply_theme
from app.window.widgets import tell
from creepage.campaign.layout import is_campaign
from creepage.errors import CreepageError, explain


def run_application(campaign: Path | None, demo_seed: int | None, recipe: str) -> None:
    start_log()
    app = QApplication(sys.argv[:1])
    app.setApplicationName("Creepage")
    app.setWindowIcon(QIcon(str(ICON)))
    with garbage_collected_between_events():
        window = open_window(campaign, demo_seed, recipe)

        def report(kind: type, error: BaseException, trace: TracebackType | None) -> None:
            tell(window, describe_failure(error), bad=True)

        sys.excepthook = report
        if sys.platform == "win32":  # A program with a window gets no signal of a shutdown.
            app.commitDataRequest.connect(lambda _: _stop_for_shutdown(window))
        with stop_on_signals(window.stop_and_close):
            app.exec()
        sys.excepthook = sys.__excepthook__
        destroy_window(window)


def _stop_for_shutdown(window: MainWindow) -> None:
    """Windows may end the program once this returns, so it waits for the voltage to go off."""
    window.stop_and_close()
    bench, deadline = window.workspace.connection.controller, time.monotonic() + CLOSING_S
    while bench and bench.status().voltage.state.in_doubt and time.monotonic() < deadline:
        time.sleep(0.02)


def open_window(
    campaign: Path | None = None, demo_seed: int | None = None, recipe: str = ""
) -> MainWindow:
    preferences = Preferences.load()
    preferences.recipe = recipe or preferences.recipe
    apply_theme(preferences.theme)
    window = MainWindow(preferences)
    if demo_seed is not None:
        window.start_demo(campaign, demo_seed)
    elif campaign:
        window.open_campaign(campaign)
    else:
        _reopen(window, preferences)
    window.show()
    return window


def _reopen(window: MainWindow, preferences: Preferences) -> None:
    """The last campaign and bench. Neither may stop the start, or be made anew if it has gone."""
    workspace = window.workspace
    try:
        if preferences.recent and is_campaign(Path(preferences.recent[0])):
            window.open_campaign(Path(preferences.recent[0]))
        elif preferences.recent:
            workspace.said.emit(f"The last campaign, {preferences.recent[0]}, is not there now.")
        elif preferences.bench:
            workspace.connect_or_describe()
    except (CreepageError, OSError) as error:
        workspace.said.emit(f"What was last open could not be opened. {explain(error)}")


def destroy_window(window: MainWindow) -> None:
    """Now and on this thread, rather than whenever Python gets round to it."""
    window.workspace.close()
    window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
