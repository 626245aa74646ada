import itertools
import time

import numpy as np
import pytest

from creepage import CreepageError
from creepage.analysis.metrics import measure
from creepage.campaign.records import Capture, Coating, Purpose, Specimen, Status
from instruments.roles import Scope
from protocols.bench.controller import BenchController
from protocols.bench.status import HighVoltageState
from protocols.demo import ScriptedOperator
from protocols.engine.board import Stage, board, hand_over
from protocols.engine.execution import start_run
from protocols.engine.review import NEVER_SETTLED
from protocols.engine.steps.recording import CHECK_LEADS, KEEP
from protocols.engine.timers import CLOCK_WAS_SET
from protocols.journal.events import (
    ClimateRead,
    Ending,
    Faulted,
    Gap,
    RunEnded,
    Settling,
    StepDone,
    TimerSet,
    VoltageChanged,
)
from protocols.journal.history import History
from protocols.prompts import PAUSE
from protocols.recipes.plan import plan
from protocols.recipes.recipe import load_recipe
from tests.lab import Crash, quick_recipe, spoil

STEPS = [step.id for step in plan(load_recipe("arrester"))]
HANDLING = {"clean", "mount", "coat", "blank", "wash", "leads"}


def test_a_run_ends_in_a_label_near_the_true_deposit(lab):
    run = lab.start(load_recipe("arrester"))
    assert lab.work(run) is Ending.FINISHED
    assert lab.label(run).esdd_mg_cm2 == pytest.approx(lab.rig.true_esdd, rel=0.06)
    assert [capture.voltage_kv for capture in lab.tests()] == [10, 11]
    references = lab.campaign.all(Capture, purpose=Purpose.REFERENCE)
    assert [(clean.voltage_kv, clean.coating) for clean in references] == [(10, None), (11, None)]
    for capture in lab.tests():
        assert capture.simulated
        assert capture.humidity_pct == pytest.approx(70, abs=2)
        assert capture.measured_kv == pytest.approx(capture.voltage_kv, rel=0.05)
        assert capture.current_gain == pytest.approx(1 / 10e3 + 1 / 10e6)
        assert lab.campaign.waveform(capture).duration_s >= 1
        assert 1 / capture.interval_s >= 50_000
    coated = lab.campaign.all(Coating)[0]
    assert lab.tests()[0].at - coated.at >= 24 * 3600
    assert lab.campaign.all(Capture, purpose=Purpose.SETTLING)


def test_a_heavy_coat_fits_the_screen(lab):
    heavy = quick_recipe(slurry={"nacl_g": 120}, voltage={"levels_kv": [12]})
    assert lab.work(lab.start(heavy)) is Ending.FINISHED
    assert "retake" not in lab.asked
    assert measure(lab.campaign.waveform(lab.tests()[0])).peak_a * 10e3 > Scope.max_peak_v


@pytest.mark.parametrize(
    "bench",
    [
        {},
        {"chamber": "manual", "mains_hz": 60, "scope": "rigol-dho"},
        {"chamber": "espec", "meter": "orion-star", "source": "keysight-ac6800", "scope": "lecroy"},
    ],
)
def test_arming_precedes_energising_and_earthing_precedes_handling(open_lab, bench):
    lab = open_lab(**bench)
    volts_when_handled = []
    run = lab.start()
    on = dict.fromkeys(HANDLING, lambda prompt: volts_when_handled.append(lab.rig.voltage_kv))
    assert lab.work(run, on) is Ending.FINISHED
    assert set(volts_when_handled) == {0}
    state = "unknown"
    for prompt in lab.prompts:
        if prompt.key in HANDLING:
            assert state == "earth"
        if prompt.key == "energise":
            assert state in ("arm", "energise")
        if prompt.key == "arm":
            assert "protective circuit" in prompt.checks[0]
        if prompt.key in ("earth", "arm", "energise", "switch-off"):
            state = prompt.key
    assert lab.label(run).esdd_mg_cm2 == pytest.approx(lab.rig.true_esdd, rel=0.06)


def test_a_crash_after_any_entry_resumes_to_one_whole_result(lab):
    """Each session dies a little further on than the last."""
    run = lab.start(quick_recipe(steady={"keep_waveforms": True}))
    seen = set()

    def die_at_anything_new(entry):
        if (
            place := (entry.step, type(entry.event), getattr(entry.event, "state", None))
        ) not in seen:
            seen.add(place)
            raise Crash

    crashes = 0
    while not History(lab.campaign, run).last(RunEnded):
        with pytest.raises(Crash):
            lab.work(run, listener=die_at_anything_new)
        crashes += 1
        assert crashes < 200
    assert crashes > 2 * len(STEPS)
    assert len(lab.campaign.all(Coating)) == 1
    assert [capture.voltage_kv for capture in lab.tests()] == [10, 11]
    assert lab.label(run).esdd_mg_cm2 == pytest.approx(lab.rig.true_esdd, rel=0.06)


def test_an_unconfirmed_voltage_stays_unknown_and_is_the_first_thing_on_resuming(lab):
    run = lab.start()
    cannot = {"switch-off": lambda prompt: prompt.actions[-1]}
    assert lab.work(run, cannot, lab.pause_at(Settling, "test/10kV")) is Ending.PAUSED
    assert lab.state is HighVoltageState.LIVE  # The scope still sees it.
    assert History(lab.campaign, run).last(VoltageChanged).event.state is HighVoltageState.UNKNOWN
    assert board(lab.campaign, lab.clock.now())[0].in_doubt
    assert lab.work(run) is Ending.FINISHED
    assert lab.asked[0] == "switch-off"
    assert "gap" in lab.texts(run, Gap)[0]


def test_the_drying_timer_runs_on_through_a_pause(lab):
    run = lab.start()
    assert lab.work(run, listener=lab.pause_at(TimerSet, "dry")) is Ending.PAUSED
    lab.clock.advance(20 * 3600)
    (row,) = board(lab.campaign, lab.clock.now())
    assert (row.stage, row.due(lab.clock.now())) == (Stage.DRYING, "in 4 h 00 min")
    resumed_at = lab.clock.now()
    lab.work(run, listener=lab.pause_at(StepDone, "dry"))
    assert lab.clock.now() - resumed_at == pytest.approx(4 * 3600, abs=60)


@pytest.mark.parametrize("jump_h", [-30, 30])
def test_setting_the_clock_neither_shortens_nor_stretches_the_drying(lab, monkeypatch, jump_h):
    run, true_now, marks = lab.start(), lab.clock.now, {}

    def set_the_clock(entry):
        if entry.step == "dry":
            marks.setdefault(type(entry.event), lab.clock.monotonic())

    def sleep(seconds, true_sleep=lab.clock.sleep):
        true_sleep(seconds)
        if TimerSet in marks:
            monkeypatch.setattr(lab.clock, "now", lambda: true_now() + jump_h * 3600)

    monkeypatch.setattr(lab.clock, "sleep", sleep)
    on = {"clock": lambda prompt: CLOCK_WAS_SET}
    assert lab.work(run, on, set_the_clock) is Ending.FINISHED
    assert marks[StepDone] - marks[TimerSet] == pytest.approx(24 * 3600, abs=60)
    assert any("clock moved" in text for text in lab.texts(run, TimerSet))


def test_the_overvoltage_limit_switches_off_and_enforces_cooling(lab):
    run, dawdled = lab.start(), []

    def dawdle(prompt):
        if "11 kV" in prompt.text and not dawdled:
            dawdled.append(True)
            lab.clock.advance(125)

    assert lab.work(run, {"energise": dawdle}) is Ending.FINISHED
    assert lab.asked[lab.asked.index("fault") - 1] == "switch-off"
    assert "continuous operating voltage" in lab.texts(run, Faulted)[0]
    changes = History(lab.campaign, run).all(VoltageChanged, step="reference/11kV")
    off = next(entry for entry in changes if entry.event.state == HighVoltageState.OFF)
    assert changes[-1].event.state == HighVoltageState.LIVE
    assert changes[-1].at - off.at >= 600


def test_the_limit_bounds_the_wait_and_an_unsettled_record_is_kept_and_flagged(lab):
    never = {"rms_tolerance_pct": 1e-6, "max_wait_s": 3600, "keep_waveforms": False}
    run = lab.start(quick_recipe(steady=never))
    assert lab.work(run) is Ending.FINISHED
    assert "fault" not in lab.asked
    assert [capture.flags for capture in lab.tests()] == [[NEVER_SETTLED]] * 2
    changes = History(lab.campaign, run).all(VoltageChanged)
    assert 60 < max(entry.event.overvoltage_s for entry in changes) <= 120


@pytest.mark.parametrize(
    ("flag", "change"),
    [
        ("clipped", lambda volts: {**volts, 1: volts[1] * 1000}),
        ("open lead", lambda volts: {**volts, 1: volts[1] * 1e-4}),
        ("voltage out of tolerance", lambda volts: {**volts, 2: volts[2] * 0.85}),
    ],
)
def test_a_faulty_capture_is_kept_apart_and_retaken(lab, flag, change):
    run = lab.start()
    lab.work(run, listener=lab.pause_at(StepDone, "dry"))
    assert lab.work(run, {"retake": spoil(lab, change)}) is Ending.FINISHED
    (bad,) = lab.tests(Status.RETAKEN)
    assert bad.status_reason.startswith(flag)
    assert [capture.voltage_kv for capture in lab.tests()] == [10, 11]


def test_checking_the_leads_earths_the_rig_first_and_keeping_is_an_amendment(lab):
    run = lab.start()
    lab.work(run, listener=lab.pause_at(StepDone, "dry"))
    spoil(lab, lambda volts: {**volts, 1: volts[1] * 1e-4})
    choices = itertools.chain([CHECK_LEADS], itertools.repeat(KEEP))
    lab.work(run, {"retake": lambda prompt: next(choices)})
    at = lab.asked.index("leads")
    assert lab.asked[at - 2 : at + 2] == ["switch-off", "earth", "leads", "arm"]
    assert all(capture.flags[-1].startswith("open lead") for capture in lab.tests())
    assert {each.new for each in lab.campaign.amendments(field="status")} == {"accepted"}
    assert "wash-warning" in lab.asked


def test_a_climate_that_strays_is_flagged(lab):
    run = lab.start()
    lab.work(run, listener=lab.pause_at(StepDone, "dry"))

    def door_left_open(prompt):
        lab.rig.air.set(target_pct=50)
        lab.clock.advance(1800)

    lab.work(run, {"arm": door_left_open, "retake": lambda prompt: lab.control.pause()})
    assert lab.tests(Status.RETAKEN)[0].status_reason.startswith("climate out of tolerance")


def test_a_repeated_buffer_is_never_stored(lab):
    run, frozen = lab.start(), {}
    lab.work(run, listener=lab.pause_at(StepDone, "dry"))
    spoil(lab, lambda volts: frozen.setdefault("volts", volts))
    assert lab.work(run, {"fault": lambda prompt: PAUSE}) is Ending.PAUSED
    assert "last record again" in lab.problem
    assert not lab.tests()
    assert lab.rig.voltage_kv == 0


def test_no_voltage_until_the_chamber_measures_the_climate(lab):
    run = lab.start(quick_recipe(climate={"tolerance_pct": 1e-9, "max_wait_min": 30}))
    assert lab.work(run, {"fault": lambda prompt: PAUSE}) is Ending.PAUSED
    assert "has not held" in lab.problem
    assert "arm" not in lab.asked


def test_a_refused_answer_keeps_what_was_typed(lab):
    run = lab.start()
    typed = iter([{"nacl": "25", "location": "shelf 2"}, {"nacl": "25,5 g"}])
    lab.work(run, {"coat": lambda prompt: next(typed)}, lab.pause_at(StepDone, "coat"))
    assert "no unit" in lab.prompts[-1].error
    (coating,) = lab.campaign.all(Coating)
    assert (coating.nacl_g, coating.location) == (25.5, "shelf 2")


def test_specimens_that_share_the_chamber_are_warned_of_and_logged(lab):
    drying = lab.start(name="A1")
    lab.work(drying, listener=lab.pause_at(TimerSet, "dry"))
    hand_over(lab.campaign, "a1", "Due at nine", "night shift", lab.clock.now())
    other = lab.start(name="A2")
    lab.work(other, listener=lab.pause_at(StepDone, "reference/isolate"))
    assert "A1" in lab.prompts[lab.asked.index("shared-chamber")].text
    row = board(lab.campaign, lab.clock.now())[0]
    assert "interrupted" in row.warnings[0]
    assert row.handover == "Due at nine (night shift)"
    assert lab.rig.air.target_pct == 75
    logged = History(lab.campaign, drying).all(ClimateRead, step="dry")
    assert np.isclose([entry.event.humidity_pct for entry in logged], 70, atol=2).any()


def test_references_serve_again_until_they_are_too_old(lab):
    for days, references in ((0, 2), (0, 2), (8, 4)):
        lab.clock.advance(days * 86_400)
        lab.work(lab.start())
        assert len(lab.campaign.all(Capture, purpose=Purpose.REFERENCE)) == references
        if "clean" not in lab.asked:
            repeat = lab.prompts
    safety = [prompt.key for prompt in repeat if prompt.safety]
    assert safety == ["earth", "earth", "arm", "switch-off", "earth"]
    # One click starts the test, and each tick and each answer takes one.
    assert 1 + sum(len(prompt.checks) + 1 for prompt in repeat) == 15


def test_cleaning_an_unwashed_coating_needs_a_deliberate_choice(lab):
    run = lab.start()
    lab.work(run, listener=lambda entry: isinstance(entry.event, TimerSet) and lab.control.abort())
    assert [row.stage for row in board(lab.campaign, time.time())] == [Stage.AWAITING_WASH]
    assert lab.work(lab.start(), {"unwashed": lambda prompt: prompt.actions[0]}) is Ending.PAUSED
    assert "clean" not in lab.asked


def test_what_a_run_refuses(lab):
    run = lab.start()
    with pytest.raises(CreepageError, match="is in run"):
        lab.start()
    nameplate = {"continuous_kv": 9, "overvoltage_curve": [[11, 100]], "area_cm2": 500}
    real = lab.campaign.add(Specimen(id="real", **nameplate))
    with lab.connect() as bench, pytest.raises(CreepageError, match="mixed"):
        start_run(lab.campaign, load_recipe("arrester"), bench, real, "day shift")
    with BenchController(lab.simulated.bench.model_copy()) as other, pytest.raises(CreepageError):
        ScriptedOperator(lab.simulated, other)
    lab.work(run)
    with pytest.raises(CreepageError, match="already finished"):
        lab.work(run)


def test_a_folder_that_vanishes_while_live_still_switches_off(lab, tmp_path):
    run = lab.start()

    def unplug(entry):
        if isinstance(entry.event, Settling):
            lab.campaign.folder.rename(tmp_path / "elsewhere")

    with pytest.raises(CreepageError):
        lab.work(run, listener=unplug)
    assert (lab.asked[-1], lab.rig.voltage_kv) == ("switch-off", 0)
    (tmp_path / "elsewhere").rename(lab.campaign.folder)
    assert lab.work(run) is Ending.FINISHED
