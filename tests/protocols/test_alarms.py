import os
import re

import numpy as np
import pytest
import tomli_w

from app.wording import alarm_text
from creepage import open_campaign
from creepage.monitoring import record_warning
from creepage.monitoring.warning import Evidence
from instruments.bench import save_bench
from instruments.simulated import rig
from instruments.simulated.bench import SimulatedBench
from protocols.bench.alarms import AlarmLatch
from protocols.bench.status import Alarm, AlarmLevel
from protocols.engine.wetting_course import wetting_course
from protocols.journal.events import AlertChanged, Monitored
from tests.app.terminal import Terminal
from tests.lab import flashing_recipe, recipe_with, spoil
from tests.protocols.test_wetting import RECORD, arcing_at


def test_only_the_alarm_that_was_seen_is_acknowledged():
    latch = AlarmLatch()
    danger, flashover = (
        Alarm(level, "I1", "R1", 0, "") for level in (AlarmLevel.DANGER, AlarmLevel.FLASHOVER)
    )
    next_test = Alarm(AlarmLevel.FORECAST, "I2", "R2", 0, "")
    for alarm in (danger, flashover, next_test):
        latch.raise_alarm(alarm)
    latch.acknowledge(danger, "day shift")
    assert latch.held == (next_test, flashover)


def test_a_danger_is_still_held_when_its_stage_has_fallen_back(open_lab, monkeypatch):
    monkeypatch.setattr(record_warning, "DISCHARGE_HOLD_S", 2)
    monkeypatch.setattr(record_warning, "Evidence", lambda alert, met, *_: Evidence(alert, met, 2))
    lab = open_lab(kind="insulator")
    tables = {"drying": {"duration_h": 0}, "record": {"min_rate_hz": 10_000, "duration_s": 0.5}}
    run = lab.start(recipe_with("insulator-b", wetting={"duration_min": 0.1}, **tables))

    def surge(volts):
        if lab.bench.activity.wetting and not lab.bench.status().alarms:
            volts[1][1_000:1_040] += 0.3 * lab.simulated.bench.shunt_ohm
        return volts

    spoil(lab, surge)
    lab.work(run)
    stages = lab.texts(run, AlertChanged)
    assert stages[0].startswith("DANGER")
    assert not stages[-1].startswith("DANGER")
    assert [alarm.level for alarm in lab.bench.status().alarms] == [AlarmLevel.DANGER]


def test_a_flashover_names_the_cycles_before_it_and_not_those_after(open_lab):
    lab = open_lab(kind="insulator")
    tables = {"drying": {"duration_h": 0}, "record": {"min_rate_hz": 10_000}}
    run = lab.start(recipe_with("insulator-b", **tables))

    def short_circuit_that_clears(volts):
        if not lab.bench.activity.wetting:
            return volts
        count, sine = len(volts[2]), volts[2] / np.abs(volts[2]).max()
        shorted = np.abs(np.arange(count) / count - 0.5) < 0.1
        amperes = np.where(shorted, 20, 0.03 * (np.arange(count) < count / 2))
        return {1: sine * amperes * lab.simulated.bench.shunt_ohm, 2: volts[2] * ~shorted}

    spoil(lab, short_circuit_that_clears)
    lab.work(run)
    (alarm,) = lab.bench.status().alarms
    assert alarm.level is AlarmLevel.FLASHOVER
    assert float(re.search(r"Before it: at least (\S+) mA", alarm.reason)[1]) > 5
    cycles = wetting_course(lab.campaign, run.id).figures.course.cycles
    shorted_s = cycles.time_s[cycles.rms_ma > 0.5 * cycles.rms_ma.max()]
    assert cycles.time_s[-1] - shorted_s[-1] == pytest.approx(0.4, abs=0.05)


def test_the_current_before_a_flashover_is_not_the_short_circuit(open_lab):
    lab = open_lab(kind="insulator")
    tables = {"drying": {"duration_h": 0}, "record": {"min_rate_hz": 10_000}}
    run = lab.start(recipe_with("insulator-b", **tables))

    def short_circuit_late_in_a_cycle(volts):
        if not lab.bench.activity.wetting:
            return volts
        sine = volts[2] / np.abs(volts[2]).max()
        peak = len(sine) // 2 + np.argmin(sine[len(sine) // 2 :][: len(sine) // 50])
        shorted = np.arange(len(sine)) >= peak
        amperes = np.where(shorted, 20, 0.002)
        return {1: sine * amperes * lab.simulated.bench.shunt_ohm, 2: volts[2] * ~shorted}

    spoil(lab, short_circuit_late_in_a_cycle)
    lab.work(run)
    (alarm,) = lab.bench.status().alarms
    before_ma = re.search(r"Before it: ([\d.]+) mA", alarm.reason)
    assert before_ma, alarm.reason
    assert float(before_ma[1]) == pytest.approx(2, rel=0.2)


@pytest.mark.parametrize(("quiet_records", "blind_s"), [(0, 0.02), (2, 0.02), (2, 0.5)])
def test_a_voltage_that_vanishes_after_a_large_arc_or_unseen_is_a_possible_flashover(
    open_lab, monkeypatch, quiet_records, blind_s
):
    monkeypatch.setattr(rig, "DEAD_TIME_S", blind_s)
    lab = open_lab(kind="insulator")
    run = lab.start(recipe_with("insulator-b", wetting={"duration_min": 1}, record=RECORD))
    stages = [arcing_at(1.2)] * 4 + [dict] * quiet_records

    def next_stage(entry):
        if isinstance(entry.event, Monitored):
            spoil(lab, lambda v: stages[0](v) if stages else {1: 0 * v[1], 2: 0 * v[2]})
            del stages[:1]

    lab.work(run, listener=next_stage)
    (alarm,) = lab.bench.status().alarms
    if quiet_records and blind_s < 0.5:
        assert (alarm.level, alarm.lead_up) == (AlarmLevel.DANGER, None)
    else:
        assert alarm_text(alarm).startswith("POSSIBLE FLASHOVER · ")
        assert alarm.lead_up.live


def test_the_terminal_announces_a_flashover_and_holds_it_until_ack(
    tmp_path, nothing_happens_unseen
):
    recipe = flashing_recipe().model_dump(mode="json", exclude_none=True)
    (tmp_path / "recipe.toml").write_text(tomli_w.dumps(recipe))
    with SimulatedBench(kind="insulator") as simulated:
        save_bench(tmp_path / "bench.toml", simulated.bench)
        where = ["--bench", tmp_path / "bench.toml", "--campaign", tmp_path / "campaign"]
        terminal = Terminal("run", tmp_path / "recipe.toml", *where, "--specimen", "I1")
        terminal.converse(until="!!! FLASHOVER · I1")
        terminal.type("yes")
        terminal.converse(until="!!! FLASHOVER · I1")
        assert "\a" in terminal.text or os.name == "nt"  # Its console rings the bell itself.
        terminal.type("ack")
        assert terminal.converse() == 0
    assert "FLASHOVER ·" not in terminal.text.split("Acknowledged.")[1]
    assert not re.search("(?i)secure|carry on", terminal.text)
    with open_campaign(tmp_path / "campaign") as campaign:
        entry = campaign.journal(kind="acknowledged")[-1]
    assert "acknowledged the FLASHOVER alarm" in entry.data["text"]
