import gc
import sys
from contextlib import ExitStack
from pathlib import Path

import matplotlib
import pytest

from app.window.launch import why_no_window

if reason := why_no_window():
    pytest.skip(reason, allow_module_level=True)

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication

from app.window import demo_benches, file_dialogs
from app.window.application import destroy_window, open_window
from app.window.garbage import garbage_collected_between_events
from app.window.pages.bench import action_card
from instruments.bench import save_bench
from instruments.simulated.bench import SimulatedBench
from protocols import technician
from protocols.engine import approach
from tests.window_driver import click, finish_closing, wait_until


@pytest.fixture(scope="package")
def qt():
    """Once for the whole folder, because it ends with a slow collection of all garbage."""
    application = QApplication.instance() or QApplication([])
    if not QFontDatabase.families():  # Off screen, Qt finds no fonts on Windows.
        for name in ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf"):
            QFontDatabase.addApplicationFont(f"{matplotlib.get_data_path()}/fonts/ttf/{name}")
    with garbage_collected_between_events():
        yield application
    gc.freeze()  # As after the collection of the tests.


@pytest.fixture
def window(qt, monkeypatch):
    """The real window. A test fails if any slot raises."""
    raised = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: raised.append(error))
    monkeypatch.setattr(action_card, "DOUBLE_CLICK_MS", 0)
    monkeypatch.setattr(action_card, "SAFETY_MS", 0)
    monkeypatch.setattr(approach, "HOLD_S", 0.3)
    monkeypatch.setattr(technician, "PAUSE_S", 0.03)
    monkeypatch.setattr(demo_benches, "DEMO_PACE_S", 0)
    opened = open_window()
    opened.showNormal()
    opened.resize(1366, 700)
    yield opened
    opened.close()
    finish_closing(opened)
    destroy_window(opened)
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
    monkeypatch.setattr(file_dialogs, "_choose", lambda *_: [Path(paths.pop(0))])
    return lambda *more: paths.extend(more)


@pytest.fixture
def connect(window, tmp_path):
    """Connects the window, by a bench file and with no campaign, to a new simulated bench."""
    with ExitStack() as opened:

        def connected(change=lambda bench: None, **instruments):
            simulated = opened.enter_context(SimulatedBench(**instruments))
            change(simulated.bench)
            save_bench(tmp_path / "bench.toml", simulated.bench)
            window.workspace.preferences.bench = str(tmp_path / "bench.toml")
            click(window.welcome.buttons["Connect my instruments"])
            wait_until(lambda: window.page("Bench").plots.shown)
            return simulated

        yield connected
        window.close()
        finish_closing(window)
