"""The lab does not stand still while a run waits: files, instruments and people change."""

import math
from dataclasses import replace
from types import SimpleNamespace

import pytest

from creepage import CreepageError
from creepage.campaign.records import Capture, Purpose, Specimen, Wash
from protocols.bench.status import HighVoltageState
from protocols.engine.board import board, require_in_flight
from protocols.engine.execution import execute
from protocols.engine.high_voltage import CANNOT_CONFIRM
from protocols.engine.steps.washing import TYPE_IT
from protocols.journal.events import (
    Ending,
    Gap,
    Settling,
    StepDone,
    TimerSet,
    VoltageChanged,
    Warned,
)
from protocols.journal.history import History, open_runs
from protocols.prompts import PAUSE
from tests.lab import is_at, quick_recipe

SOURCE = {"source": "keysight-ac6800"}


def left_live(lab):
    run = lab.start()
    lab.work(run, listener=lab.pause_at(StepDone, "dry"))
    cannot = {"switch-off": lambda prompt: CANNOT_CONFIRM}
    assert lab.work(run, cannot, lab.pause_at(Settling, "test/10kV")) is Ending.PAUSED
    return run


def test_a_voltage_left_on_by_one_run_comes_first_in_any_other(lab):
    drying = lab.start(name="A2")
    lab.work(drying, listener=lab.pause_at(TimerSet, "dry"))
    left_live(lab)
    lab.work(drying, listener=lab.pause_at(StepDone, "dry"))
    assert (lab.asked[0], lab.rig.voltage_kv) == ("switch-off", 0)


def test_a_new_source_does_not_vouch_for_a_supply_that_was_left_on_by_hand(open_lab):
    run = left_live(open_lab())
    lab = open_lab(**SOURCE)
    assert lab.work(run, {"switch-off": lambda prompt: CANNOT_CONFIRM}) is Ending.PAUSED
    assert lab.asked == ["switch-off"]
    assert lab.state is HighVoltageState.UNKNOWN
    assert lab.work(run) is Ending.FINISHED
    assert lab.asked.count("switch-off") == 1


def test_a_label_from_elsewhere_does_not_hide_a_voltage_in_doubt(lab):
    run = left_live(lab)
    lab.wash_by_hand(run)
    assert board(lab.campaign, lab.clock.now())[0].in_doubt
    assert lab.work(require_in_flight(lab.campaign, "A1", lab.clock.now())) is Ending.FINISHED
    assert lab.asked == ["switch-off"]


def test_a_source_left_armed_is_disarmed_and_the_area_checked_again(open_lab):
    lab = open_lab(**SOURCE)
    lab.simulated.bench.source.watchdog_s = 120
    operator_away = iter([True])

    def lunch(prompt):
        if next(operator_away, False):
            for _ in range(20):
                lab.clock.advance(60)
                lab.operator.waiting()

    lab.work(lab.start(), {"energise": lunch}, lab.pause_at(StepDone, "reference/10kV"))
    assert lab.asked[-5:] == ["arm", "energise", "fault", "arm", "energise"]
    assert "left armed" in lab.prompts[-3].text


def test_a_dead_source_does_not_keep_a_coat_from_its_wash(open_lab):
    lab = open_lab(**SOURCE)
    run = lab.start()
    lab.work(run, listener=lab.pause_at(StepDone, "test/isolate"))
    lab.servers["source"].inject("refuse", times=math.inf)
    assert lab.work(run) is Ending.FINISHED
    assert lab.asked[:2] == ["switch-off", "earth"]


def test_the_reading_of_a_dead_meter_can_be_typed(open_lab):
    lab = open_lab(meter="orion-star")
    run = lab.start()
    lab.work(run, listener=lab.pause_at(StepDone, "stand"))
    lab.servers["meter"].inject("refuse", times=math.inf)

    def type_after_a_fault(prompt):
        return TYPE_IT if "fault" in lab.asked and TYPE_IT in prompt.actions else None

    assert lab.work(run, {"conductivity": type_after_a_fault}) is Ending.FINISHED
    assert lab.label(run).esdd_mg_cm2 == pytest.approx(lab.rig.true_esdd, rel=0.06)


def test_an_area_corrected_while_the_coat_dries_reaches_its_label(lab):
    def correct(entry):
        if is_at(entry, TimerSet, "dry"):
            lab.campaign.amend(lab.campaign.get(Specimen, "A1"), "Remeasured", area_cm2=625)

    run = lab.start()
    lab.work(run, listener=correct)
    assert "625" in str(lab.label(run).inputs)


def test_an_unsuitable_bench_stops_the_energising_but_not_the_wash(lab):
    run, suitable = lab.start(), lab.simulated.bench
    lab.work(run, listener=lab.pause_at(StepDone, "dry"))
    lab.change_bench(shunt_ohm=1e6)
    assert lab.work(run, {"fault": lambda prompt: PAUSE}) is Ending.PAUSED
    assert (lab.asked, "shunt of at most" in lab.problem) == (["fault"], True)

    lab.simulated.bench = suitable
    lab.change_bench(shunt_ohm=9990.0)
    lab.work(run, listener=lab.pause_at(StepDone, "test/isolate"))
    assert "shunt from 10000 Ω to 9990 Ω" in lab.texts(run, Warned)[0]
    lab.change_bench(shunt_ohm=1e6)
    assert lab.work(run) is Ending.FINISHED


def test_a_run_resumes_on_a_bench_that_only_its_identity_shows_to_be_simulated(lab):
    run = lab.start()
    lab.change_bench(simulation=None)
    assert lab.work(run, listener=lab.pause_at(StepDone, "clean")) is Ending.PAUSED


def test_no_simulated_instrument_serves_a_real_run(lab):
    """With no [simulation] table, an instrument is known for what it is only once it answers."""
    real = lab.campaign.add(replace(lab.start(), id="R0900", simulated=False))
    lab.change_bench(simulation=None)
    for server in lab.servers.values():
        server.inject("refuse", times=math.inf)

    def plug_in(prompt):
        lab.servers["chamber"].heal()
        lab.bench.climate.read().result()

    with pytest.raises(CreepageError, match="cannot be mixed"):
        lab.work(real, {"earth": plug_in})
    assert lab.asked == ["earth"]


def test_an_old_typed_climate_is_not_stored_with_a_capture(open_lab):
    lab = open_lab(chamber="manual")
    run = lab.start(quick_recipe(steady={"keep_waveforms": True}))

    def a_warm_lunch_break(prompt):
        lab.rig.air.set(target_c=29)
        lab.clock.advance(7200)

    lab.work(run, {"arm": a_warm_lunch_break}, lab.pause_at(StepDone, "reference/10kV"))
    assert lab.campaign.find(Capture, purpose=Purpose.SETTLING).temperature_c is None
    reference = lab.campaign.find(Capture, purpose=Purpose.REFERENCE)
    assert reference.temperature_c == pytest.approx(29, abs=0.3)


def test_a_bench_with_no_voltage_channel_claims_no_measured_voltage(lab):
    lab.simulated.bench.scope.voltage_channel = None
    assert lab.work(lab.start()) is Ending.FINISHED
    assert [capture.measured_kv for capture in lab.tests()] == [None, None]


def test_a_scope_that_cannot_take_the_record_is_found_before_the_voltage_goes_on(open_lab):
    lab = open_lab(scope="tektronix-tbs1000")
    assert lab.work(lab.start(quick_recipe(record={"duration_s": 1}))) is Ending.PAUSED
    assert "2,500 points" in lab.problem
    assert "arm" not in lab.asked


def test_a_wash_outside_its_run_ends_the_run_and_frees_the_chamber(lab):
    run = lab.start()
    lab.work(run, listener=lab.pause_at(TimerSet, "dry"))
    lab.wash_by_hand(run)
    assert open_runs(lab.campaign) == []
    assert lab.work(lab.start(name="A2")) is Ending.FINISHED
    assert "shared-chamber" not in lab.asked


def test_a_run_that_another_path_left_washed_ends_with_the_next_session(lab):
    run = lab.start()
    lab.work(run, listener=lab.pause_at(TimerSet, "dry"))
    lab.campaign.add(Wash(coating="C0001", esdd_mg_cm2=0.1, simulated=True))
    assert lab.work(lab.start(name="A2")) is Ending.FINISHED
    assert "shared-chamber" not in lab.asked
    assert open_runs(lab.campaign) == []


def sleep_for(lab, monkeypatch, hours):
    """The calendar moves on, and the monotonic clock does not."""
    now = lab.clock.now
    monkeypatch.setattr(lab.clock, "now", lambda: now() + hours * 3600)


def test_an_earthing_from_before_the_computer_slept_is_asked_for_again(lab, monkeypatch):
    run = lab.start()
    on = {"clean": lambda prompt: sleep_for(lab, monkeypatch, 8)}
    lab.work(run, on, lab.pause_at(StepDone, "reference/mount"))
    assert lab.asked == ["earth", "clean", "earth", "mount"]
    assert "8 h" in lab.texts(run, Gap)[0]


def test_drying_counts_the_time_in_which_the_computer_slept(lab, monkeypatch):
    run = lab.start()
    history = History(lab.campaign, run)

    def listen(logged):
        if is_at(logged, TimerSet, "dry") and "Drying" in logged.event.text:
            sleep_for(lab, monkeypatch, 8)

    assert lab.work(run, listener=listen) is Ending.FINISHED
    dried_s = history.last(StepDone, step="dry").at - history.all(TimerSet)[0].at
    assert dried_s == pytest.approx(24 * 3600, abs=60)


def test_a_model_with_no_cut_off_is_refused_before_any_work(lab):
    run = lab.start()
    with lab.connect() as bench, pytest.raises(CreepageError, match="cut-off"):
        execute(lab.campaign, run, bench, None, forecaster=SimpleNamespace(cutoff_s=None))
    assert lab.campaign.journal() == []


def test_the_reason_why_a_switch_off_failed_is_kept(open_lab):
    lab = open_lab(**SOURCE)
    run = lab.start()

    def listen(logged):
        if isinstance(logged.event, Settling):
            lab.servers["source"].inject("refuse", times=math.inf)
            lab.control.pause()

    lab.work(run, listener=listen)
    assert "closed the connection" in " ".join(lab.texts(run, VoltageChanged))
