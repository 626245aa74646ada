"""What a long test may claim: the level that was stood, the time that counts, the limit."""

import pytest

from calibration.amend_gains import amend_shunt
from instruments.bench import Bench
from protocols.engine.exposure_course import exposure_course
from protocols.engine.exposure_requests import Interrupt, TakeOutRequest
from protocols.journal.events import StepDone, Warned
from protocols.prompts import PAUSE
from protocols.recipes.recipe import load_recipe
from protocols.recipes.suitability import unsuitable
from tests.exposures.rigs import THREE, Currents, at_times, long_recipe, outcomes_of


@pytest.fixture
def plates(open_lab):
    return open_lab(kind="plate", positions=3)


def levels_of(lab, runs):
    return [(o.result, o.voltage_kv, o.summary["withstood_kv"]) for o in outcomes_of(lab, runs)]


def test_the_level_at_which_a_specimen_fails_is_not_one_that_it_stood(plates):
    currents, runs = Currents(plates, 40), plates.expose(long_recipe(4), THREE)
    in_the_last_second = at_times(runs[0], {2: lambda: currents.ma.update({1: 70})})
    by_eye = {
        "outcome": lambda prompt: "It failed" if "P2" in prompt.text else None,
        "failure": lambda _: {"seen": "a hole"},
    }
    plates.work(runs[0], by_eye, in_the_last_second)
    assert levels_of(plates, runs) == [("failed", 4.5, None)] * 2 + [("withstood", 4.5, 4.5)]


def test_no_level_is_stood_once_the_current_has_gone_and_the_operator_is_told(open_lab):
    lab = open_lab(kind="plate", positions=3, source="keysight-ac6800")
    recipe = long_recipe(3, levels_kv=[2.5, 2.75, 3], longest_without_current_s=1.5)
    currents, runs = Currents(lab), lab.expose(recipe, THREE)

    def listen(logged):
        text = logged.event.text if logged.run == runs[0].id else ""
        if text == "Under voltage at 2.75 kV.":
            currents.ma.update({2: 0, 3: 0})
        elif text == "Under voltage at 3 kV.":
            lab.requests.submit(TakeOutRequest(3, "its relay has opened", failed=True))

    lab.work(runs[0], listener=listen)
    stood = [(result, kilovolts) for result, _, kilovolts in levels_of(lab, runs)]
    assert stood == [("withstood", 3), ("cut short", 2.5), ("failed", 2.5)]
    assert not lab.texts(runs[0], Warned)
    (warning,) = lab.texts(runs[1], Warned)
    assert warning.startswith("P2 at position 2: It has carried no current")
    events = exposure_course(lab.campaign, runs[0].id).events
    assert [each.position for each in events if each.kind == "no current"] == [2, 3]


def test_a_failure_just_after_a_manual_step_belongs_to_the_new_level(open_lab):
    lab = open_lab(kind="plate")
    currents = Currents(lab, 40)
    (run,) = lab.expose(long_recipe(2, levels_kv=[2.5, 2.75]), {1: "P1"})

    def raise_slowly(prompt):
        if "2.75" in prompt.text:
            for _ in range(2):
                lab.operator.waiting()
            currents.supply, currents.ma[1] = 1.1, 70
            for _ in range(50):
                lab.operator.waiting()

    lab.work(run, {"energise": raise_slowly})
    assert levels_of(lab, [run]) == [("failed", 2.75, 2.5)]


def test_a_supply_that_keeps_sagging_does_not_count_as_the_test_voltage(open_lab):
    lab = open_lab(kind="plate")
    currents, (run,) = Currents(lab), lab.expose(long_recipe(20), {1: "P1"})
    shares = {1: 0.7, 8: 1, 9: 0.7, 16: 1, 17: 0.7, 24: 1}
    sags = {at: lambda s=s: setattr(currents, "supply", s) for at, s in shares.items()}
    lab.work(run, listener=at_times(run, sags))
    (outcome,) = outcomes_of(lab, [run])
    assert outcome.summary["interruptions"] == 2
    assert outcome.summary["elapsed_s"] > 33


def test_the_offset_of_an_input_is_no_current_charge_or_surge(open_lab):
    lab = open_lab(kind="plate")
    currents, (run,) = Currents(lab, 6), lab.expose(long_recipe(3), {1: "P1"})
    currents.offset_ma = 4
    lab.work(run)
    totals = outcomes_of(lab, [run])[0].summary
    each_way_c = 6e-3 * 2**0.5 / 3.1416 * totals["covered_s"]
    assert totals["positive_c_seen"] == pytest.approx(each_way_c, 0.03)
    assert totals["negative_c_seen"] == pytest.approx(each_way_c, 0.03)
    assert totals["mean_ma"] == pytest.approx(6, 0.03)
    assert sum(totals["surges_seen"][2:]) <= 1


def test_a_scope_sees_the_limit_from_the_first_cycle_after_a_small_current(open_lab):
    lab = open_lab(kind="plate")
    currents, (run,) = Currents(lab, 3), lab.expose(long_recipe(8), {1: "P1"})
    until_the_relay = {
        at: lambda ma=ma: currents.ma.update({1: ma}) for at, ma in [(3, 62), (5, 0)]
    }
    lab.work(run, listener=at_times(run, until_the_relay))
    assert levels_of(lab, [run]) == [("failed", 4.5, None)]


@pytest.mark.parametrize(
    ("shunt_ohm", "divider_ratio", "lack"),
    [(10, 5000, ""), (47, 5000, "85 mA"), (10, 1000, "6.68 kV")],
)
def test_a_digitizer_that_cannot_show_the_limit_or_the_voltage_is_refused(
    shunt_ohm, divider_ratio, lack
):
    inputs = {"current_input": "Dev1/ai0", "voltage_input": "Dev1/ai1", "range_v": 2}
    bench = Bench.model_validate(
        {"shunt_ohm": shunt_ohm, "series_ohm": 33e3, "divider_ratio": divider_ratio}
        | {"voltage_at_supply": True}
        | {"digitizer": inputs | {"driver": "ni-daqmx", "address": "local"}}
    )
    refusal = unsuitable(bench, long_recipe(10))
    assert lack in refusal and bool(refusal) == bool(lack)


@pytest.mark.parametrize(
    ("recipe", "series_ohm", "why"),
    [
        ("insulator-a", None, "lets only 44.4 mA through"),
        ("trough", None, "would pass for a flashover"),
        ("salt-fog-ageing", None, "would pass for a flashover"),
        ("inclined-plane", None, "limit of 60 mA could never be reached"),
        ("insulator-b", 0, "impedance of the transformer"),
        ("insulator-b", 5_000, ""),
        ("trough", 0, ""),
    ],
)
def test_a_series_resistor_that_would_falsify_the_result_is_refused(recipe, series_ohm, why):
    bench = Bench.model_validate(
        {"shunt_ohm": 10, "voltage_at_supply": True, "isolating_transformer": True}
        | {"scope": {"address": "127.0.0.1:5025", "voltage_channel": 2}}
        | ({} if series_ohm is None else {"series_ohm": series_ohm})
    )
    refusal = unsuitable(bench, load_recipe(recipe))
    assert why in refusal and bool(refusal) == bool(why)


def test_inputs_that_changed_during_a_pause_are_named_before_the_test_goes_on(plates):
    Currents(plates)
    runs = plates.expose(long_recipe(3), {1: "P1", 2: "P2"})
    interrupt = at_times(runs[0], {1: lambda: plates.requests.submit(Interrupt())})
    plates.work(runs[0], {"resume": lambda _: PAUSE}, interrupt)
    first, second, third = plates.simulated.bench.positions
    plates.change_bench(positions=(second, first, third))
    plates.work(runs[0])
    asked = next(prompt.text for prompt in plates.prompts if prompt.key == "resume")
    assert "P1 at position 1: current input from 1 to 3" in asked
    assert "current input from 3 to 1" in plates.texts(runs[1], Warned)[0]


def test_a_failure_that_a_corrected_shunt_shows_in_mid_test_keeps_its_own_level(open_lab):
    lab = open_lab(kind="plate", source="keysight-ac6800")
    Currents(lab, 40)
    (run,) = lab.expose(long_recipe(3, levels_kv=[2.5, 2.75]), {1: "P1"})

    def pause_at_the_top(logged):
        if logged.event.text == "Under voltage at 2.75 kV.":
            lab.control.pause()

    lab.work(run, listener=pause_at_the_top)
    amend_shunt(lab.campaign, 10, 5, "Measured")
    lab.work(run)
    assert levels_of(lab, [run]) == [("failed", 2.5, None)]


@pytest.mark.parametrize("supply", [1, 1.2])
@pytest.mark.parametrize("after_a_crash", ["resume", "abort", None])
def test_a_failure_under_too_high_a_voltage_does_not_count(open_lab, after_a_crash, supply):
    lab = open_lab(kind="plate")
    currents, (run,) = Currents(lab), lab.expose(long_recipe(20), {1: "P1"})

    def fail():
        currents.supply, currents.ma[1] = supply, 70

    if after_a_crash:
        lab.crash_before_the_verdict(run, at_times(run, {1: fail}))
        lab.work(run, listener=lambda _: after_a_crash == "abort" and lab.control.abort())
    else:
        lab.work(run, listener=at_times(run, {1: fail}))
    (outcome,) = outcomes_of(lab, [run])
    assert outcome.failed
    assert outcome.not_counted.startswith("voltage out of tolerance: 5.") == (supply > 1)


def test_a_failure_that_a_corrected_shunt_shows_after_the_end_is_no_withstand(open_lab):
    lab = open_lab(kind="plate")
    Currents(lab, 40)
    (run,) = lab.expose(long_recipe(3), {1: "P1"})
    lab.work(run, listener=lab.pause_at(StepDone, "test/isolate"))
    amend_shunt(lab.campaign, 10, 5, "Measured")
    lab.work(run)
    assert levels_of(lab, [run]) == [("failed", 4.5, None)]


def test_a_level_that_is_held_too_long_puts_off_the_end(open_lab):
    lab, left_s = open_lab(kind="plate"), []
    Currents(lab)
    (run,) = lab.expose(long_recipe(4, levels_kv=[2.5, 3]), {1: "P1"})

    def raise_late(prompt):
        if "3 kV" in prompt.text:
            assert "Recording starts" not in prompt.text
            for _ in range(6):
                lab.operator.waiting()
            status = lab.bench.status().activity.exposure
            assert status.under_voltage_s > 6
            left_s.append(status.planned_s - status.under_voltage_s)

    def at_the_end(_):
        status = lab.bench.status().activity.exposure
        left_s.append(status.planned_s - status.under_voltage_s)

    lab.work(run, {"energise": raise_late, "outcome": at_the_end})
    assert left_s[0] == pytest.approx(4)
    assert -1.1 < left_s[1] < 0  # The last record runs over, and the plan does not grow with it.
