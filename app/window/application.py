"""The Qt application round the window."""

import signal
import sys
from pathlib import Path
from types import TracebackType

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from app.shortcut import ICON
from app.support import start_log
from app.window.garbage import GarbageCollector
from app.window.jobs import describe_failure
from app.window.main_window import MainWindow
from app.window.theme import apply_theme
from app.window.widgets import tell


def run_application(campaign: Path | None, demo_seed: int | None, recipe: str) -> None:
    start_log()
    app = QApplication(sys.argv[:1])
    app.setApplicationName("Creepage")
    app.setWindowIcon(QIcon(str(ICON)))
    window = open_window(campaign, demo_seed, recipe)

    def report(kind: type, error: BaseException, trace: TracebackType | None) -> None:
        tell(window, describe_failure(error), bad=True)

    sys.excepthook = report
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: window.close())
    app.exec()


def open_window(
    campaign: Path | None = None, demo_seed: int | None = None, recipe: str = ""
) -> MainWindow:
    window = MainWindow()
    GarbageCollector(window)
    preferences = window.workspace.preferences
    preferences.recipe = recipe or preferences.recipe
    apply_theme(preferences.theme)
    if demo_seed is not None:
        window.start_demo(campaign, demo_seed)
    elif campaign:
        window.open_campaign(campaign)
    window.show()
    return window
