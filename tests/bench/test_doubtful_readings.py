"""A reading that is blind, late or doubtful is never taken for the truth."""

import time

import numpy as np
import pytest

from calibration.amend_gains import amend_divider
from creepage import CreepageError
from creepage.campaign.records import Capture
from creepage.overvoltage import OvervoltageRating
from instruments.clock import Instant
from instruments.roles import InstrumentError
from instruments.scopes.keysight import Keysight
from instruments.simulated.fast_clock import FastClock
from protocols.bench.control import Control
from protocols.bench.overvoltage import OvervoltageTimer
from protocols.bench.status import HighVoltageState as State
from protocols.engine.high_voltage import CANNOT_CONFIRM
from protocols.journal.events import Ending, VoltageChanged
from protocols.manual import drive_by_hand, switch_off
from protocols.one_off import capture_labels, save_capture
from protocols.prompts import PAUSE
from tests.lab import Operator, quick_recipe, spoil

RATING = OvervoltageRating(9, [[10, 1000], [11, 20]])


def unplug_divider(lab):
    noise = np.random.default_rng(1)
    spoil(lab, lambda volts: {**volts, 2: noise.normal(0, 2e-3, len(volts[2]))})


def switch_on(lab, kilovolts):
    lab.rig.mount("A1", "arrester", 500, None, 0)
    lab.rig.set_voltage(kilovolts)


def test_one_failed_record_does_not_let_it_is_off_pass(lab, monkeypatch):
    switch_on(lab, 8)
    lab.change_bench(simulation=None)
    capture, failures = Keysight.capture, [InstrumentError("garbled")]

    def fail_once(*arguments):
        if failures:
            raise failures.pop()
        return capture(*arguments)

    monkeypatch.setattr(Keysight, "capture", fail_once)
    answers = iter(["It is off", CANNOT_CONFIRM])
    with lab.connect(looking=False) as bench:
        operator = Operator(lab.simulated, bench, {"switch-off": lambda prompt: next(answers)})
        assert not switch_off(bench, operator, Control())
    assert "still measures" in operator.prompts[-1].error


def test_driving_by_hand_first_commands_the_source_off(open_lab):
    lab = open_lab(source="keysight-ac6800")
    control, states = Control(), []
    with lab.connect() as bench:
        on = {"by-hand": lambda prompt: states.append(lab.state) or control.pause()}
        assert drive_by_hand(bench, Operator(lab.simulated, bench, on), control)
        assert states == [State.OFF] and "read back" in bench.log.last_voltage().event.text


def test_a_dead_divider_stops_the_approach(lab):
    unplug_divider(lab)

    def raise_blindly(prompt):
        lab.rig.set_voltage(5)
        for _ in range(5):
            lab.clock.advance(1)
            lab.operator.waiting()

    assert lab.work(lab.start(), {"energise": raise_blindly, "fault": lambda _: PAUSE})
    assert lab.problem.startswith("Current without voltage") and lab.rig.voltage_kv == 0


def test_a_voltage_beyond_the_scopes_range_stops_an_arrester_test(lab):
    lab.rig.divider_ratio = 500
    lab.change_bench(divider_ratio=500)

    def overshoot(prompt):
        lab.rig.set_voltage(14)
        for _ in range(9):
            lab.clock.advance(1)
            lab.operator.waiting()

    run = lab.start(overvoltage_curve="12 kV for 100 s")
    assert lab.work(run, {"energise": overshoot, "fault": lambda _: PAUSE}) is Ending.PAUSED
    assert "beyond the scope's range" in lab.problem


def test_a_measured_voltage_gets_the_time_of_its_own_point_and_the_band_ends_there(lab):
    seen = []

    def overshoot(prompt):
        lab.rig.set_voltage(10.45)
        lab.clock.advance(1)
        lab.operator.waiting()
        seen.append(lab.bench.status())
        lab.control.pause()

    run = lab.start(overvoltage_curve="10 kV for 1000 s; 11 kV for 60 s")
    lab.work(run, {"energise": overshoot})
    assert seen[0].voltage.overvoltage_limit_s == 60
    assert seen[0].activity.band.high_kv == pytest.approx(10.2)


def test_on_the_way_down_the_higher_voltage_counts_until_the_lower_is_confirmed(lab):
    lab.simulated.bench.scope.voltage_channel = None

    def dawdle(prompt):
        if "8 kV" in prompt.text:
            lab.clock.advance(100)
            lab.operator.waiting()

    run = lab.start(quick_recipe(voltage={"levels_kv": [11, 8]}), overvoltage_curve="11 kV 60 s")
    assert lab.work(run, {"energise": dawdle, "fault": lambda _: PAUSE}) is Ending.PAUSED
    assert "for the 60 s that are allowed" in lab.problem.replace("1 min", "60 s")


def test_cooling_starts_anew_after_a_crash_and_keeps_the_longer_rest():
    now = Instant(1e9, 50)
    crashed = VoltageChanged(state=State.LIVE, kilovolts=11, highest_kv=11, cooling_s=7200)
    timer = OvervoltageTimer(RATING, crashed, now, cooling_s=600)
    assert (timer.rested_s(now), timer.cooling_s, timer.left_s(11, now)) == (0, 7200, 0)


def test_a_voltage_that_was_found_on_and_left_on_still_counts_after_a_resume(lab):
    switch_on(lab, 10)
    run = lab.start(overvoltage_curve="10 kV for 1000 s; 11 kV for 60 s")
    spent_s = []

    def leave_it_on(prompt):
        spent_s.append(lab.bench.status().voltage.overvoltage_s)
        return CANNOT_CONFIRM

    for _ in range(2):
        assert lab.work(run, {"switch-off": leave_it_on}) is Ending.PAUSED
        lab.clock.advance(300)
    assert spent_s[-1] >= 300


def test_a_record_that_comes_late_has_the_age_of_its_samples(open_lab, monkeypatch):
    lab, read_trace = open_lab(clock=FastClock()), Keysight.read_trace
    monkeypatch.setattr(Keysight, "read_trace", lambda *each: time.sleep(0.2) or read_trace(*each))
    with lab.connect(looking=False) as bench:
        record = bench.next_record().result()
        assert bench.clock.now() - record.ended_at >= 0.4
    assert record.is_old(record.ended_at - 3600)


def test_a_bench_is_locked_however_its_address_is_spelt(lab, tmp_path):
    scope = lab.simulated.bench.scope
    with lab.connect(log_folder=tmp_path):
        respelt = scope.address.replace("TCPIP0", "tcpip")
        lab.change_bench(scope=scope.model_copy(update={"address": respelt}))
        with pytest.raises(CreepageError, match="Another Creepage"):
            lab.connect(log_folder=tmp_path)


def test_a_one_off_captures_labels_are_checked_and_follow_a_correction(lab):
    lab.start()
    switch_on(lab, 8)
    with lab.connect() as bench:
        bench.climate.hold(40, 90, "by hand").result()
        lab.clock.advance(25)
        climate = bench.climate.read().result().climate
        record = bench.acquisition.short_record().result()
        typed = {"specimen": "A1", "voltage": "16 kV"}
        own, given = (
            save_capture(lab.campaign, bench, record, capture_labels(bench, record, each, "me"))
            for each in ({"specimen": "A1"}, typed)
        )
        unplug_divider(lab)
        blind = bench.acquisition.short_record().result()
        with pytest.raises(CreepageError, match="does not show the voltage"):
            capture_labels(bench, blind, {"specimen": "A1"}, "day shift")
        assert "Current without voltage" in capture_labels(bench, blind, typed, "").flags[0]
    assert (own.flags, own.humidity_pct) == ([], climate.humidity_pct)
    assert "not 16 kV" in given.flags[0]
    amend_divider(lab.campaign, own.voltage_gain, 2 * own.voltage_gain, "Wrong ratio")
    own, given = lab.campaign.all(Capture)
    assert own.voltage_kv == pytest.approx(16, rel=0.02)
    assert (given.voltage_kv, given.flags) == (16, [])


def test_a_long_record_is_fresh_when_it_arrives(open_real_time):
    with open_real_time().connect(looking=False) as bench:
        asked_at = bench.clock.now()
        record = bench.acquisition.trial_record(0.5, 10_000).result()
    assert record.at >= asked_at - 0.1
