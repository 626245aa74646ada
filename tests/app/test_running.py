import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from app import signals
from app.window import launch
from creepage import open_campaign
from creepage.campaign.records import Capture, Purpose, Status, Wash
from instruments.bench import save_bench
from instruments.simulated.bench import SimulatedBench
from protocols.bench.status import HighVoltageState
from protocols.recipes.recipe import SHIPPED
from tests.app.terminal import ENDED_WELL, PROGRAM, Terminal
from tests.conftest import ROOT

KILLS = int(os.environ.get("CREEPAGE_KILLS", "6"))
NAMEPLATE = {"Name": "A1", "Continuous": "9 kV", "Washed area": "500 cm2"}


def stored(output):
    return re.findall(r"(?m)^stored (\S+)\n", output)


@pytest.mark.timeout(60 + 15 * KILLS)
def test_every_capture_reported_as_stored_survives_kills(creepage, tmp_path):
    folder, dice, reported = tmp_path / "campaign", random.Random(7), []
    for kill in range(KILLS):
        arguments = ["demo", "--headless", "--campaign", folder, "--coatings=500", f"--seed={kill}"]
        with subprocess.Popen(
            [*PROGRAM, *arguments], cwd=ROOT, stdout=subprocess.PIPE, text=True
        ) as demo:
            # One kill in five may fall while it starts; the others fall while it works.
            output = demo.stdout.readline() if kill % 5 else ""
            time.sleep(dice.uniform(0, 0.8))
            assert demo.poll() is None
            demo.kill()
            reported += stored(output + demo.stdout.read())
    reported += stored(creepage("demo", "--headless", "--campaign", folder, "--coatings", 1).stdout)
    found = json.loads(creepage("verify", "--campaign", folder, "--json").stdout)
    assert found["problems"] == []
    assert len(set(reported)) == len(reported)
    assert set(reported) <= set(found["captures"])
    assert json.loads(creepage("board", "--campaign", folder, "--json").stdout)["in_flight"] == []
    with open_campaign(folder) as campaign:
        for wash in campaign.all(Wash):
            kept = campaign.all(
                Capture, coating=wash.coating, purpose=Purpose.TEST, status=Status.ACCEPTED
            )
            assert [capture.voltage_kv for capture in kept] == [10, 11]
    print(f"{KILLS} kills, {len(reported)} captures reported as stored")


@pytest.mark.skipif(not sys.platform.startswith("linux"), reason="only Linux can lack a display")
def test_with_no_display_the_demo_says_so_and_runs_in_the_terminal(creepage, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    output = creepage("demo", "--coatings", 1).stdout
    assert "no display" in output
    assert len(stored(output)) == 4
    assert "no display" in creepage(ok=False).stderr
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setitem(launch.X11_PACKAGES, "libabsent.so.0", "libabsent0")
    assert re.search("apt install .*libabsent0", launch.why_no_window())


@pytest.mark.skipif(
    not shutil.which("xvfb-run") or launch.missing_packages(x11=True),
    reason="needs Xvfb and Qt's X11 libraries",
)
def test_the_window_opens_on_a_real_x_display_and_ends_cleanly(monkeypatch, tmp_path):
    monkeypatch.delenv("QT_QPA_PLATFORM")
    script = """
import os, signal
from PySide6.QtCore import QTimer
from app.window import application, launch
show = application.open_window
def shown(*arguments):
    window = show(*arguments)
    print(application.QApplication.platformName(), window.windowTitle())
    QTimer.singleShot(300, lambda: os.kill(os.getpid(), signal.SIGTERM))
    return window
application.open_window = shown
assert not any(launch.why_no_window() for _ in range(200)), "asking upset the display"
launch.launch(demo_seed=0)
"""
    command = ["xvfb-run", "-a", sys.executable, "-c", script]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout.split()[:2]) == (0, ["xcb", "demo"]), done.stderr


def test_a_run_in_the_terminal_survives_ctrl_c_and_resumes(creepage, tmp_path):
    where = ["--bench", tmp_path / "bench.toml", "--campaign", tmp_path / "campaign"]
    with SimulatedBench() as simulated:
        save_bench(tmp_path / "bench.toml", simulated.bench)
        assert (
            "human act" in creepage("run", "arrester", *where, typed="yes\n" * 99, ok=False).stderr
        )
        assert not (tmp_path / "campaign").exists()

        terminal = Terminal("run", "arrester", *where, "--operator", "day shift")
        terminal.converse(until="to 11 kV rms", replies=NAMEPLATE)
        assert simulated.rig.voltage_kv == 10
        terminal.send("SIGINT")
        assert terminal.converse() == 0
        assert "switch the high voltage off" in terminal.text
        assert simulated.rig.voltage_kv == 0

        creepage("handover", "A1", "References half done", *where[2:])
        assert "References half done" in creepage("board", *where[2:]).stdout
        assert Terminal("resume", "a1", *where).converse() == 0
    with open_campaign(tmp_path / "campaign") as campaign:
        assert campaign.all(Wash)[0].esdd_mg_cm2 == pytest.approx(simulated.rig.true_esdd, rel=0.06)


def test_on_windows_the_keyboard_is_still_read_after_ctrl_c(monkeypatch):
    class Keyboard:
        """Ctrl-C after the first line, and the console is closed after the second."""

        def __iter__(self):
            if lines:
                time.sleep(0.05)
                yield lines.pop(0)

    lines, stops = [b"1", b"yes"], []
    monkeypatch.setattr(signals, "sys", SimpleNamespace(platform="win32"))
    typed = signals.typed_lines(Keyboard(), lambda: stops.append(True))
    assert [(line, bool(stops)) for line in typed] == [(b"1", False), (b"yes", True)]


def test_a_terminal_that_is_closed_while_live_leaves_the_voltage_in_doubt(tmp_path):
    with SimulatedBench() as simulated:
        save_bench(tmp_path / "bench.toml", simulated.bench)
        where = ["--bench", tmp_path / "bench.toml", "--campaign", tmp_path / "campaign"]
        terminal = Terminal("run", "arrester", *where)
        terminal.converse(until="Name")
        terminal.type("")
        terminal.converse(until="to 11 kV rms", replies=NAMEPLATE)
        assert "Give the specimen's name" in terminal.text
        assert terminal.close() in ENDED_WELL
    with open_campaign(tmp_path / "campaign") as campaign:
        assert HighVoltageState(campaign.journal(kind="voltage")[-1].data["state"]).in_doubt
        unknown, paused = campaign.journal()[-2:]
    if os.name != "nt":  # Windows ends the program with its console.
        assert (unknown.data["state"], paused.kind) == (HighVoltageState.UNKNOWN, "paused")


def test_a_demo_whose_reader_leaves_pauses_in_good_order(tmp_path):
    arguments = ["demo", "--headless", "--campaign", tmp_path / "campaign", "--coatings=500"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*PROGRAM, *arguments], cwd=ROOT, text=True, **pipes) as demo:
        assert any(line.startswith("stored") for line in demo.stdout)
        demo.stdout.close()
        assert demo.stderr.read().startswith("Error: The session is paused.")
    with open_campaign(tmp_path / "campaign") as campaign:
        assert campaign.journal()[-1].kind == "paused"
        assert campaign.journal(kind="voltage")[-1].data["kilovolts"] == 0


def test_the_shipped_recipes_are_listed_and_one_can_be_copied_and_checked(creepage, tmp_path):
    assert [line.split()[0] for line in creepage("recipes").stdout.splitlines()] == list(SHIPPED)
    creepage("recipes", "trough", "--copy-to", tmp_path / "own.toml")
    assert "Clean the specimen" in creepage("recipes", tmp_path / "own.toml").stdout


def test_shortcut_and_support_bundle(creepage, tmp_path):
    shortcut = creepage("shortcut", "--folder", tmp_path / "Büro Ω").stdout.strip()
    assert os.access(shortcut, os.X_OK)
    assert (
        "-m app".encode("utf-16-le" if os.name == "nt" else "utf-8") in Path(shortcut).read_bytes()
    )
    creepage("support", tmp_path / "support.zip")
    assert "already exists" in creepage("support", tmp_path / "support.zip", ok=False).stderr
