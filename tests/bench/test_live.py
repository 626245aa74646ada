"""The bench measures all the time, and what it measures outranks what anyone says."""

import time
from functools import partial

import pytest

from creepage import CreepageError, read_waveform
from creepage.campaign.dataset import labelled
from creepage.campaign.records import Capture, Purpose
from creepage.campaign.references import References
from creepage.condition import Condition
from instruments.simulated.fast_clock import FastClock
from instruments.simulated.scopes.catalogue import SCOPES
from instruments.simulated.staging import make_live
from protocols.bench.status import HighVoltageState as State
from protocols.engine.high_voltage import CANNOT_CONFIRM
from protocols.journal.events import Answered, ClimateRead, Ending, Faulted, TimerSet, Warned
from protocols.journal.history import History
from protocols.one_off import capture_labels, save_capture, save_capture_file
from protocols.prompts import PAUSE
from tests.bench.real_time import wait_for
from tests.lab import spoil


def test_a_whole_test_on_the_wall_clock_is_live_at_every_prompt(open_real_time):
    lab, watched = open_real_time(), set()
    run = lab.start()

    def read_the_screen(prompt):
        """The prompt is not answered until a record that was armed during it is on show."""
        before = lab.bench.acquisition.begun
        while lab.bench.status().measurement.number <= before:
            lab.operator.dawdle(0.05)
        watched.add(prompt.key)

    keys = ("earth", "clean", "mount", "arm", "energise", "switch-off", "coat", "blank", "label")
    assert lab.begin(run, dict.fromkeys(keys, read_the_screen)).result(120) is Ending.FINISHED
    assert watched == set(keys)
    answers = [logged.event for logged in History(lab.campaign, run).all(Answered)]
    assert [each.action for each in answers if each.key == "energise"] == ["measured"] * 4
    assert [capture.measured_kv for capture in lab.tests()] == pytest.approx([10, 11], rel=0.03)
    assert lab.label(run).esdd_mg_cm2 == pytest.approx(lab.rig.true_esdd, rel=0.06)
    assert lab.label(run).simulated


@pytest.mark.parametrize("voltage_channel", [2, None])
def test_it_is_off_is_refused_while_the_scope_sees_voltage_or_current(
    open_real_time, voltage_channel
):
    lab = open_real_time()
    lab.simulated.bench.scope.voltage_channel = voltage_channel
    make_live_now(lab)
    claims = iter(["It is off", "It is off", CANNOT_CONFIRM])
    ending = lab.begin(lab.start(), {"switch-off": lambda prompt: next(claims)})
    assert ending.result(30) is Ending.PAUSED
    assert lab.asked == ["switch-off"] * 3
    assert "still measures" in lab.prompts[-1].error
    assert (lab.state, bool(lab.bench.status().voltage.alarm)) == (State.LIVE, True)
    lab.rig.set_voltage(0)
    wait_for(lambda: not lab.bench.status().voltage.alarm)


def make_live_now(lab):
    lab.rig.mount("A1", "arrester", 500, None, 0)
    lab.rig.set_voltage(8)


def test_a_voltage_on_an_earthed_rig_withdraws_the_handling_prompt(open_real_time):
    lab = open_real_time()
    run = lab.start()

    def someone_switches_on(prompt):
        make_live_now(lab)
        lab.operator.dawdle(20)

    assert lab.begin(run, {"clean": someone_switches_on}).result(30) is Ending.PAUSED
    assert lab.asked == ["earth", "clean", "switch-off", "fault"]
    assert "none was asked for" in lab.texts(run, Faulted)[0]


def test_seeing_nothing_never_counts_as_off(open_real_time):
    lab = open_real_time()
    with lab.connect() as bench:
        make_live_now(lab)
        wait_for(lambda: lab.state is State.LIVE)
        lab.rig.set_voltage(0)
        assert not bench.next_record().result(10).live
        assert lab.state is State.UNKNOWN


@pytest.mark.parametrize("offset_v", [0.0, 0.5])
def test_neither_noise_nor_an_offset_is_taken_for_voltage(lab, offset_v):
    spoil(lab, lambda volts: {number: each + offset_v for number, each in volts.items()})
    with lab.connect() as bench:
        assert not any(bench.next_record().result(10).live for _ in range(5))


@pytest.mark.parametrize("scope", SCOPES)
def test_every_scope_gives_a_live_view_that_follows_the_voltage(open_lab, scope):
    lab = open_lab(scope=scope)
    make_live(lab.simulated)
    with lab.connect() as bench:
        # One driver takes half a second for each record, and narrowing takes ten.
        for kilovolts, records in ((1, 1 if scope == "siglent-plus" else 12), (11, 3)):
            lab.rig.set_voltage(kilovolts)
            for _ in range(records):
                record = bench.next_record().result(30)
            assert record.live
            assert record.measured_kv == pytest.approx(kilovolts, rel=0.04)
            assert not any(channel.clipped for channel in record.raw.channels)


def test_a_live_view_does_not_hurry_the_simulated_clock(open_lab):
    lab = open_lab(clock=FastClock())
    with lab.connect() as bench:
        start, real_start = lab.clock.monotonic(), time.monotonic()
        wait_for(lambda: bench.acquisition.begun > 6)
        assert lab.clock.monotonic() - start < 1.3 * (time.monotonic() - real_start) + 0.3


def test_the_scope_rests_when_nobody_looks_unless_it_is_live(open_lab):
    lab = open_lab(clock=FastClock())
    with lab.connect(looking=False) as bench:
        time.sleep(0.3)
        assert bench.acquisition.begun == 0
        make_live(lab.simulated)
        bench.next_record().result(10)
        wait_for(lambda: bench.acquisition.begun > 3)


def test_the_view_comes_back_after_the_scope_does(open_lab):
    lab = open_lab(clock=FastClock())
    lab.servers["scope"].inject("refuse", times=10**6)
    with lab.connect() as bench:
        assert lab.simulated.bench.scope.address in wait_for(lambda: bench.status().problems)[0]
        lab.servers["scope"].heal()
        wait_for(lambda: bench.status().measurement)
        assert not bench.status().problems


def test_the_chamber_is_read_and_logged_with_no_run_and_after_a_change_on_its_panel(lab, tmp_path):
    run = lab.start()
    lab.work(run, listener=lab.pause_at(TimerSet, "dry"))
    history = History(lab.campaign, run)
    with lab.connect(log_folder=tmp_path / "benches") as bench:
        bench.use_campaign(lab.campaign)
        bench.climate.read().result()
        lab.rig.air.set(target_c=35, target_pct=95)
        bench.climate.read().result()
        lab.clock.advance(5 * 3600)
        bench.climate.read().result()
    assert "35 °C and 95 %RH on its panel" in history.last(Warned).event.text
    assert history.last(ClimateRead).event.humidity_pct == pytest.approx(95, abs=1)
    rows = [
        row
        for log in (tmp_path / "benches").glob("*/climate-*.csv")
        for row in log.read_text().splitlines()
    ]
    assert sum(row.endswith("35.0,95.0,1") for row in rows) == 2


def test_the_chamber_is_polled_by_itself(open_real_time):
    lab = open_real_time()
    with lab.connect() as bench:
        first = wait_for(lambda: bench.status().climate)
        lab.rig.air.set(target_c=35, target_pct=95, running=True, humidity_on=True)
        wait_for(lambda: bench.status().climate.climate.target == (35, 95))
        assert not first.climate.running


def test_a_one_off_capture_keeps_its_labels_and_stays_out_of_the_dataset(lab, tmp_path):
    lab.work(lab.start())
    rows, reference = (
        len(labelled(lab.campaign)),
        References(lab.campaign).latest("A1", Condition(10), True),
    )
    make_live(lab.simulated)
    typed = {"specimen": "a1", "coating": "c0001", "note": '=1+1, "odd"\n2,3'}
    with lab.connect() as bench:
        bench.climate.read().result()
        record = bench.acquisition.short_record().result()
        labels = partial(capture_labels, bench, record, operator="day shift")
        capture = save_capture(lab.campaign, bench, record, labels(typed))
        save_capture(lab.campaign, bench, record, labels({"specimen": "A1", "voltage": "10 kV"}))
        save_capture_file(tmp_path / "one.csv", bench, record, labels(typed))
        for wrong, cause in (
            ({"specimen": "B9"}, "no specimen"),
            ({"coating": "C7"}, "no coating"),
        ):
            with pytest.raises(CreepageError, match=cause):
                save_capture(lab.campaign, bench, record, labels(typed | wrong))
    stored = lab.campaign.get(Capture, capture.id)
    assert (stored.specimen, stored.coating, stored.purpose) == ("A1", "C0001", Purpose.MANUAL)
    assert (stored.simulated, stored.humidity_pct) == (True, pytest.approx(70, abs=1))
    assert len(labelled(lab.campaign)) == rows
    assert References(lab.campaign).latest("A1", Condition(10), True) == reference
    amperes = record.waveform.channels[0].values
    assert lab.campaign.waveform(stored).channels[0].values == pytest.approx(amperes)
    saved = read_waveform(tmp_path / "one.csv")
    assert saved.channels[0].values == pytest.approx(amperes)
    assert (saved.channels[0].unit, saved.rate) == ("A", pytest.approx(record.raw.rate))


def test_one_program_at_a_time_has_the_bench(lab, tmp_path):
    with lab.connect(log_folder=tmp_path), pytest.raises(CreepageError, match="Another Creepage"):
        lab.connect(log_folder=tmp_path)
    lab.connect(log_folder=tmp_path).close()


def test_a_run_on_a_flowing_clock_rides_out_a_dropped_scope(open_lab):
    lab = open_lab(clock=FastClock(), source="keysight-ac6800")
    run = lab.start()
    on = {"energise": lambda prompt: lab.servers["scope"].inject("drop"), "fault": lambda _: PAUSE}
    assert lab.work(run, on) is Ending.FINISHED
    assert [capture.voltage_kv for capture in lab.tests()] == [10, 11]
