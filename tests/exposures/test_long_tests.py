from dataclasses import replace

import pytest

from creepage import CreepageError
from creepage.campaign.records import Capture, Series
from creepage.campaign.verify import verify
from creepage.monitoring.summary import describe_totals
from protocols.bench.status import AlarmLevel
from protocols.engine.board import board
from protocols.engine.exposure_course import exposure_course
from protocols.engine.exposure_requests import AddNote, EndTest, Interrupt, TakeOutRequest
from protocols.journal.events import Ending
from protocols.prompts import PAUSE
from tests.exposures.rigs import THREE, Currents, at_times, long_recipe, outcomes_of


@pytest.fixture
def plates(open_lab):
    return open_lab(kind="plate", positions=3)


@pytest.fixture
def plate(open_lab):
    return open_lab(kind="plate")


def results(lab, runs):
    return [str(outcome.result) for outcome in outcomes_of(lab, runs)]


def test_one_specimen_fails_and_one_is_taken_out_while_the_third_goes_on(plates):
    currents, runs = Currents(plates), plates.expose(long_recipe(20), THREE)
    asked = {
        2: lambda: currents.ma.update({1: 70}),
        7: lambda: currents.ma.update({1: 0}),
        8: lambda: plates.requests.submit(AddNote("=the pump was refilled")),
        9: lambda: plates.requests.submit(TakeOutRequest(3, "its electrode slipped")),
        12: lambda: plates.requests.submit(TakeOutRequest(3, "again")),
    }
    assert plates.work(runs[2], listener=at_times(runs[1], asked)) is Ending.FINISHED
    failed, stood, out = outcomes_of(plates, runs)
    assert results(plates, runs) == ["failed", "withstood", "cut short"]
    assert 4 <= failed.summary["under_voltage_s"] <= 7
    assert 20 <= stood.summary["under_voltage_s"] < 21.1
    assert (failed.summary["withstood_kv"], stood.summary["withstood_kv"]) == (None, 4.5)
    assert stood.summary["mean_ma"] == pytest.approx(10, rel=0.02)
    assert 0.9 < stood.summary["coverage"] < 1
    assert out.note == "its electrode slipped"
    assert plates.refusals == ["No specimen is under test at position 3."]
    assert (AlarmLevel.FAILED, "P1") in [(a.level, a.specimen) for a in plates.bench.alarms.held]
    assert plates.asked.count("arm") == plates.asked.count("mount") == 1

    events = {each.kind: each for each in exposure_course(plates.campaign, runs[0].id).events}
    assert events["note"].text.startswith("=the pump was refilled")
    kept = plates.campaign.get(Capture, events["over the limit"].capture)
    assert kept.specimen == "P1"
    assert plates.campaign.waveform(kept).channel("current").values.std() == pytest.approx(
        0.07, 0.03
    )
    assert board(plates.campaign, plates.clock.now()) == []
    assert plates.rig.voltage_kv == 0
    assert not verify(plates.campaign).problems


def test_a_failed_specimen_whose_relay_stays_closed_interrupts_the_test(plates):
    currents, runs = Currents(plates), plates.expose(long_recipe(14), {1: "P1", 3: "P3"})
    currents.ma[3] = 80

    def disconnect(prompt):
        assert "Disconnect P3 at position 3" in prompt.text
        assert plates.rig.voltage_kv == 0
        currents.ma[3] = 0

    assert plates.work(runs[0], {"resume": disconnect}) is Ending.FINISHED
    assert results(plates, runs) == ["withstood", "failed"]
    (interruption,) = exposure_course(plates.campaign, runs[0].id).interruptions
    assert "still carries a large current" in interruption.cause


def test_only_time_under_voltage_counts_and_every_interruption_is_listed(plate):
    currents, (run,) = Currents(plate), plate.expose(long_recipe(20), {1: "P1"})
    inspect = {3: lambda: plate.requests.submit(Interrupt("weekly look"))}
    assert plate.work(run, {"resume": lambda _: PAUSE}, at_times(run, inspect)) is Ending.PAUSED
    assert plate.asked[-3:] == ["switch-off", "earth", "resume"]
    assert board(plate.campaign, plate.clock.now())[0].stage == "interrupted"
    plate.clock.advance(3600)

    def supply(share):
        return lambda: setattr(currents, "supply", share)

    trouble = {3606: supply(0.8), 3620: supply(1), 3623: supply(0)}
    restored = {"resume": lambda _: supply(1)()}
    assert plate.work(run, restored, at_times(run, trouble)) is Ending.FINISHED
    course = exposure_course(plate.campaign, run.id)
    causes = [each.cause for each in course.interruptions]
    assert causes[0] == "The operator interrupted it: weekly look."
    assert causes[1].startswith("The voltage was 3.") and causes[2] == "The voltage vanished."
    summary = course.positions[0].totals
    off_s = sum(each.to_s - each.from_s for each in course.interruptions)
    assert off_s > 3620
    assert summary["elapsed_s"] - off_s == pytest.approx(summary["under_voltage_s"], abs=0.1)
    assert 20 <= summary["under_voltage_s"] < 21.1
    assert (summary["interruptions"], results(plate, [run])) == (3, ["withstood"])


@pytest.mark.parametrize("source", ["manual", "keysight-ac6800"])
def test_a_stepped_voltage_gives_the_highest_level_that_was_stood(open_lab, source):
    lab = open_lab(kind="plate", source=source)
    currents, recipe = Currents(lab), long_recipe(8, levels_kv=[5, 5.25, 5.5])
    (run,) = lab.expose(recipe, {1: "P1"})

    def fail_at_the_top(logged):
        if getattr(logged.event, "text", "") == "Under voltage at 5.5 kV.":
            currents.ma[1] = 65

    assert lab.work(run, listener=fail_at_the_top) is Ending.FINISHED
    (outcome,) = outcomes_of(lab, [run])
    assert (outcome.result, outcome.voltage_kv, outcome.summary["withstood_kv"]) == (
        "failed",
        5.5,
        5.25,
    )
    assert [series.voltage_kv for series in lab.campaign.all(Series)] == [5, 5.25, 5.5]
    assert outcome.summary["interruptions"] == (0 if source == "manual" else 2)
    assert "resume" not in lab.asked


def test_a_specimen_without_current_cannot_withstand(plates):
    recipe = long_recipe(8, longest_without_current_s=3)
    currents, runs = Currents(plates), plates.expose(recipe, {1: "P1", 2: "P2"})
    plates.work(runs[0], listener=at_times(runs[0], {2: lambda: currents.ma.update({2: 0})}))
    assert results(plates, runs) == ["withstood", "cut short"]
    assert "It carried no current" in plates.prompts[-1].text
    assert "It withstood" not in plates.prompts[-1].actions


def test_the_operator_fails_a_specimen_by_eye_and_can_end_or_abort_a_test(plates):
    Currents(plates)
    runs = plates.expose(long_recipe(600), {1: "P1", 2: "P2"})
    ending = {
        1: lambda: plates.requests.submit(EndTest(" ")),
        3: lambda: plates.requests.submit(EndTest("a fire")),
    }
    answers = {
        "outcome": lambda prompt: "It failed" if "P2" in prompt.text else None,
        "failure": lambda _: {"seen": "a hole"},
    }
    plates.work(runs[0], answers, at_times(runs[0], ending))
    assert results(plates, runs) == ["cut short", "failed"]
    assert outcomes_of(plates, runs)[1].note == "a hole"
    assert "Say why" in plates.refusals[0]
    assert plates.prompts[-1].text == "How did P2 at position 2 fail?"

    runs = plates.expose(long_recipe(600), {1: "P1", 2: "P2"})
    abort = at_times(runs[0], {2: lambda: plates.control.abort()})
    assert plates.work(runs[1], listener=abort) is Ending.ABORTED
    assert results(plates, runs) == ["cut short"] * 2
    assert board(plates.campaign, plates.clock.now()) == []


def test_flashovers_are_counted_across_restarts_until_there_is_one_too_many(open_lab):
    lab = open_lab(kind="salt-fog", positions=2)
    recipe = long_recipe(10, "salt-fog-ageing", flashovers_allowed=1, first_range_ma=900)
    currents, runs = Currents(lab, 500), lab.expose(recipe, {1: "F1", 2: "F2"})

    def flash_soon():
        seen = []

        def listen(logged):
            if logged.event.kind == "monitor" and logged.run == runs[0].id:
                seen.append(logged)
                currents.ma[2] = 50_000 if len(seen) == 3 else 500
                currents.supply = float(len(seen) < 4)

        return listen

    for _ in range(2):
        currents.supply, first = 1.0, iter([None, PAUSE] if _ else [PAUSE])
        on = {"resume": lambda _, first=first: next(first)}
        assert lab.work(runs[0], on, flash_soon()) is Ending.PAUSED
    currents.supply = 1.0
    assert lab.work(runs[0]) is Ending.FINISHED
    stood, flashed = outcomes_of(lab, runs)
    assert (stood.result, stood.summary["flashovers"], stood.summary["interruptions"]) == (
        "withstood",
        0,
        2,
    )
    assert (flashed.result, flashed.summary["flashovers"]) == ("flashover", 2)
    causes = {each.cause for each in exposure_course(lab.campaign, runs[0].id).interruptions}
    assert causes == {"The voltage vanished. F2 at position 2 flashed over."}
    assert stood.summary["possible_flashovers"] == 0
    assert replace(flashed, result=stood.result).words == "withstood, with 2 flashovers"


@pytest.mark.parametrize("source", ["keysight-ac6800", "manual"])
def test_a_trip_that_no_record_explains_is_a_possible_flashover(open_lab, source):
    lab = open_lab(kind="salt-fog", source=source)
    currents, (run,) = Currents(lab), lab.expose(long_recipe(3, "salt-fog-ageing"), {1: "F1"})
    if source == "manual":
        trips = {at: lambda s=s: setattr(currents, "supply", s) for at, s in [(1, 0), (3, 1)]}
        lab.work(run, listener=at_times(run, trips))
    else:  # On the ramp, where nothing is recorded yet.
        once = iter([lambda: lab.servers["source"].inject("alarm")])
        lab.work(run, {"energise": lambda _: next(once, lambda: None)()})
    (outcome,) = outcomes_of(lab, [run])
    assert outcome.words == "withstood, with 1 possible flashover"
    assert "0, of 3 allowed. Up to 1 more" in dict(describe_totals(outcome.summary))["Flashovers"]
    assert "Up to 1 more" in lab.prompts[-1].text
    assert "possible flashover" in [e.kind for e in exposure_course(lab.campaign, run.id).events]


def test_an_exposure_that_cannot_be_is_refused_before_any_run_is_stored(plates):
    for names, why in [
        ({4: "P4"}, "no position 4"),
        ({1: "P1", 2: "p1"}, "two positions"),
        ({}, "at least"),
    ]:
        with pytest.raises(CreepageError, match=why):
            plates.expose(long_recipe(10), names)
    huge = long_recipe(5000 * 3600, keep_everything=True).changed("record", min_rate_hz=2e6)
    with pytest.raises(CreepageError, match="too full"):
        plates.expose(huge, THREE)
    assert board(plates.campaign, plates.clock.now()) == []


def test_a_divider_behind_the_series_resistor_is_refused(plate):
    plate.change_bench(voltage_at_supply=False)
    with pytest.raises(CreepageError, match="before the series resistor"):
        plate.expose(long_recipe(10), {1: "P1"})


def test_the_next_test_names_every_specimen_that_is_left_on_the_rig(plates):
    Currents(plates)
    plates.work(plates.expose(long_recipe(1), THREE)[0])
    plates.work(plates.expose(long_recipe(1), {1: "P2"})[0])
    (mount,) = (prompt.text for prompt in plates.prompts if prompt.key == "mount")
    assert mount.startswith("Take P1, P3 off the rig, if they are still there.")


def test_the_board_offers_no_more_voltage_to_a_specimen_that_is_out(plates):
    Currents(plates)
    runs, live = plates.expose(long_recipe(20), THREE), []
    asked = {
        2: lambda: plates.requests.submit(TakeOutRequest(3, "its electrode slipped")),
        4: lambda: live.extend(board(plates.campaign, plates.clock.now())),
        5: lambda: plates.requests.submit(Interrupt("weekly look")),
    }
    plates.work(runs[0], {"resume": lambda _: PAUSE}, at_times(runs[0], asked))
    paused = board(plates.campaign, plates.clock.now())
    assert [row.state for row in paused] == ["interrupted", "interrupted", "out of the test"]
    assert live[2].state == "out of the test, not earthed" and live[2].in_doubt
    assert paused[2].next_action == "Wait for the other positions"
    assert paused[0].next_action == "Long test at 4.5 kV"
