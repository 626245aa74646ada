"""The voltage goes off while the obstacle is still there. How soon is in the benchmarks."""

import math
import time

import pytest

from creepage.campaign.records import Capture
from creepage.campaign.verify import verify
from protocols.bench import controller, writer
from protocols.bench.status import HighVoltageState
from protocols.journal.events import Ending, Faulted, Gap, VoltageChanged
from protocols.journal.history import History
from tests.bench.real_time import RESTLESS, hanging, wait_for

SOURCE = {"source": "keysight-ac6800"}
OBSTACLES = ("locked_database", "stalled_disk", "hung_scope")


def settling(lab, on=None):
    run = lab.start(RESTLESS)
    ending = lab.begin(run, on)
    wait_for(lambda: lab.campaign.find(Capture))
    assert lab.rig.voltage_kv == pytest.approx(10, abs=0.5)
    return History(lab.campaign, run), ending


def use_up_the_limit(lab, monkeypatch):
    """Both of the bench's clocks move on, and the rig's stay."""
    clock = lab.bench.clock
    monkeypatch.setattr("protocols.bench.supervisor.CLOCK_JUMP_S", math.inf)
    monkeypatch.setattr(clock, "monotonic", lambda: time.monotonic() + 120)
    monkeypatch.setattr(clock, "now", lambda: time.time() + 120)


@pytest.mark.parametrize("obstacle", OBSTACLES)
@pytest.mark.parametrize("cause", ["pause", "overvoltage"])
def test_a_source_goes_off_whatever_holds_up_the_rest(open_real_time, monkeypatch, cause, obstacle):
    lab = open_real_time(**SOURCE)
    history, ending = settling(lab)
    with getattr(lab, obstacle)():
        time.sleep(0.5)  # The run is now held up.
        lab.control.pause() if cause == "pause" else use_up_the_limit(lab, monkeypatch)
        wait_for(lambda: lab.rig.voltage_kv == 0, timeout_s=3)
    assert ending.result(30) is Ending.PAUSED
    assert history.last(VoltageChanged).event.state is HighVoltageState.OFF
    faults = [logged.event.text for logged in history.all(Faulted)]
    assert any("continuous operating" in text for text in faults) == (cause == "overvoltage")
    assert not verify(lab.campaign).problems


@pytest.mark.parametrize("obstacle", OBSTACLES[:2])
def test_the_person_is_told_at_once_and_the_time_counts_in_full(open_real_time, obstacle):
    lab, alarms = open_real_time(), []

    def slow_to_react(prompt):
        alarms.append(lab.bench.status().voltage.alarm)
        lab.operator.dawdle(1)

    history, ending = settling(lab, {"switch-off": slow_to_react})
    with getattr(lab, obstacle)():
        time.sleep(0.5)
        lab.control.pause()
        wait_for(lambda: lab.state is HighVoltageState.OFF, timeout_s=5)
        assert (lab.rig.voltage_kv, bool(alarms[0])) == (0, True)
    assert ending.result(30) is Ending.PAUSED
    live, off = history.all(VoltageChanged)[-2:]
    assert off.event.overvoltage_s == pytest.approx(off.at - live.at, abs=0.3)
    assert off.event.overvoltage_s > 3


def test_a_backlog_switches_off_by_itself(open_real_time, monkeypatch):
    lab = open_real_time(**SOURCE)
    history, ending = settling(lab)
    with lab.stalled_disk():
        monkeypatch.setattr(writer, "BACKLOG_S", 0.5)
        wait_for(lambda: lab.rig.voltage_kv == 0, timeout_s=5)
    assert ending.result(30) is Ending.PAUSED
    assert "not reaching the disk" in history.last(Faulted).event.text


@pytest.mark.parametrize("thread", ["engine", "acquisition"])
def test_a_hung_thread_ends_the_feeding_of_the_watchdog(open_real_time, monkeypatch, thread):
    lab = open_real_time(**SOURCE)
    history, ending = settling(lab)
    with hanging() as (hang, entered):
        if thread == "engine":
            monkeypatch.setattr("protocols.engine.steady.SteadyState.add", hang)
            monkeypatch.setattr(lab.bench.supervisor, "_patience_s", 0.5)
        else:
            monkeypatch.setattr("protocols.bench.scope_acquisition._repeats", hang)
            monkeypatch.setattr(controller, "HUNG_S", 0.5 - lab.bench.settings.scope.timeout_s)
        assert entered.wait(10)
        wait_for(lambda: lab.rig.voltage_kv == 0, timeout_s=5)
        wait_for(lambda: not lab.servers["source"].simulator.get("watchdog"))
        monkeypatch.undo()
    assert ending.result(30) is Ending.PAUSED
    assert {"engine": "stopped responding", "acquisition": "has hung"}[thread] in " ".join(
        logged.event.text for logged in history.all(Faulted)
    )


def test_a_computer_that_slept_switches_off_and_counts_the_worse_clock(open_real_time, monkeypatch):
    lab = open_real_time(**SOURCE)
    history, ending = settling(lab)
    monkeypatch.setattr(lab.bench.clock, "now", lambda: time.time() + 8 * 3600)
    assert ending.result(30) is Ending.PAUSED
    assert lab.rig.voltage_kv == 0
    assert history.last(VoltageChanged).event.overvoltage_s > 8 * 3600
    assert history.last(Gap).event.gap_s == pytest.approx(8 * 3600, abs=5)


def test_disconnecting_switches_the_source_off(open_real_time):
    lab = open_real_time(**SOURCE)
    _, ending = settling(lab)
    lab.bench.close()
    assert lab.rig.voltage_kv == 0
    assert ending.exception(30) or ending.result() is Ending.PAUSED
