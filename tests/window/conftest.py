import sys

import pytest

from app.window.launch import why_no_window

if reason := why_no_window():
    pytest.skip(reason, allow_module_level=True)

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from app.window import workspace
from app.window.application import open_window
from app.window.pages.bench import step_card
from tests.window_driver import finish_closing, wait_until


@pytest.fixture
def window(monkeypatch):
    """The real window. A test fails if any slot raises."""
    qt, raised = QApplication.instance() or QApplication([]), []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: raised.append(error))
    monkeypatch.setattr(step_card, "DOUBLE_CLICK_MS", 0)
    monkeypatch.setattr(workspace, "DEMO_PACE_S", 0)
    opened = open_window()
    opened.resize(1366, 700)
    yield opened
    opened.close()
    finish_closing(opened)
    opened.deleteLater()
    qt.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    if raised:
        raise raised[0]


@pytest.fixture
def demo(window, tmp_path):
    window.start_demo(tmp_path / "campaign")
    wait_until(window.page("Bench").new_test.specimen.currentText)
    return window


@pytest.fixture
def pick(monkeypatch):
    """Stands in for the system's file dialog: the next ones return these paths."""
    paths = []
    for name in ("getOpenFileName", "getSaveFileName"):
        monkeypatch.setattr(QFileDialog, name, lambda *_: (str(paths.pop(0)), ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(paths.pop(0)))
    return lambda *more: paths.extend(more)
