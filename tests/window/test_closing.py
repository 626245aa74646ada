import ctypes
import gc
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMessageBox

from app.window.application import destroy_window, open_window
from instruments.bench import save_bench
from instruments.simulated.bench import SimulatedBench
from tests.conftest import ROOT
from tests.window_driver import idle, rest, shown, wait_until

WM_QUERYENDSESSION = 0x11
#: The real program, worked as far as a source that holds 8 kV.
DRIVEN_BY_HAND = """
import sys
from PySide6.QtCore import QTimer
from app.window import application
from protocols.prompts import Answer

def open_and_drive(*arguments, open_window=application.open_window):
    window = open_window(*arguments)
    workspace = window.workspace

    def answer(prompt):
        if prompt and prompt.key == "holding":
            print("holding", window.winId(), flush=True)
        elif prompt:
            typed = {field.name: field.default for field in prompt.fields}
            typed |= {"specimen": "A1", "voltage": "8 kV"}
            workspace.runner.answer(prompt, Answer(prompt.actions[0], typed))

    workspace.preferences.bench = sys.argv[1]
    workspace.runner.prompted.connect(answer)
    QTimer.singleShot(0, workspace.drive_by_hand)
    return window

application.open_window = open_and_drive
application.run_application(None, None, "")
"""


def test_no_garbage_is_collected_while_qt_destroys_a_window(qt, tmp_path):
    window, collections, enabled = open_window(tmp_path / "campaign", demo_seed=0), [], []
    wait_until(lambda: window.page("Bench").plots.shown)
    window.close()

    def allocate():
        enabled.append(gc.isenabled())
        for _ in range(2 * gc.get_threshold()[0]):
            cycle = []
            cycle.append(cycle)

    QObject(window).destroyed.connect(allocate)
    gc.callbacks.append(lambda phase, info: collections.append(phase))
    try:
        destroy_window(window)
    finally:
        gc.callbacks.pop()
    assert enabled == [False] and not collections


def close_while_saving(window, path, write):
    closed = threading.Event()
    window.workspace.save(path, lambda progress: closed.wait(30) and write(progress))
    window.close()
    closed.set()
    idle(window)


def test_a_save_that_fails_while_closing_is_shown_and_the_window_stays(window, tmp_path):
    path = tmp_path / "unplugged" / "table.csv"
    close_while_saving(window, path, lambda progress: path.write_bytes(b"1"))
    rest(0.1)
    assert window.isVisible() and not window.statusBar().currentMessage()
    assert "table.csv" in shown(window, QMessageBox).text()


def test_work_that_closing_cancels_does_not_keep_the_window_open(window, tmp_path):
    close_while_saving(window, tmp_path / "table.csv", lambda progress: progress(0.5, ""))
    wait_until(lambda: not window.isVisible())
    assert not window.findChildren(QMessageBox)


@contextmanager
def holding_8_kv(tmp_path):
    """Yields the program, its window and the rig. It must then end well, with no voltage."""
    with SimulatedBench(source="keysight-ac6800") as simulated:
        simulated.bench.source.ramp_kv_s = 10
        save_bench(tmp_path / "bench.toml", simulated.bench)
        command = [sys.executable, "-c", DRIVEN_BY_HAND, tmp_path / "bench.toml"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as program:
            try:
                word, window = program.stdout.readline().split()
                assert word == "holding"
                assert simulated.rig.voltage_kv == pytest.approx(8, rel=0.03)
                yield program, int(window), simulated.rig
                assert program.wait(30) == 0
            finally:
                program.kill()
        assert simulated.rig.voltage_kv == 0


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
@pytest.mark.parametrize("name", ["SIGHUP", "SIGTSTP"])
def test_a_signal_switches_the_source_off_and_closes_the_window(name, tmp_path):
    with holding_8_kv(tmp_path) as (program, _, _):
        program.send_signal(getattr(signal, name))


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows sends this message")
def test_the_source_is_off_before_windows_may_shut_down(tmp_path, monkeypatch):
    user = ctypes.windll.user32
    if not (trial := user.CreateWindowExW(0, "STATIC", *[None] * 10)):
        pytest.skip("there is no desktop")
    user.DestroyWindow(trial)
    monkeypatch.setenv("QT_QPA_PLATFORM", "windows")
    with holding_8_kv(tmp_path) as (_, window, rig):
        assert user.SendMessageW(window, WM_QUERYENDSESSION, None, None)
        assert rig.voltage_kv == 0
