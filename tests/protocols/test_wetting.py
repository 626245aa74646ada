import csv
import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from pypdf import PdfReader

from creepage import CreepageError
from creepage.campaign.records import Capture, Outcome, Purpose, Run
from creepage.monitoring.series import stored_records
from protocols.engine.board import board
from protocols.engine.high_voltage import CANNOT_CONFIRM
from protocols.engine.outcomes import wetting_tests
from protocols.engine.steps.outcome import ABORTED, FLASHED
from protocols.engine.wetting_course import wetting_course
from protocols.journal.events import AlertChanged, Ending, Monitored, TimerSet
from tests.conftest import ROOT
from tests.lab import flashing_recipe, recipe_with, spoil

FLASHING = {"slurry": {"nacl_g": 80}, "voltage": {"levels_kv": [12]}, "drying": {"duration_h": 0}}
BRIEF = {"duration_min": 0.1}
RECORD = {"min_rate_hz": 10_000}


def monitored(lab, run):
    return [record.result for record in stored_records(lab.campaign, run.id)]


def arcing_at(peak_v):
    """Across the shunt: no current until the voltage has passed half of its peak."""

    def arcs(volts):
        share = volts[2] / np.abs(volts[2]).max()
        return {1: peak_v * share * (np.abs(share) > 0.5), 2: volts[2]}

    return arcs


def test_a_trough_test_is_watched_confirmed_exported_and_reported(open_lab, creepage, tmp_path):
    lab = open_lab(kind="trough")
    run = lab.start(recipe_with("trough", slurry={"nacl_g": 30}, record=RECORD))
    assert (
        lab.work(run, {"dry-band": lambda prompt: {"position": "4 cm from the pin"}})
        is Ending.FINISHED
    )
    assert "isolating transformer" in " ".join(lab.prompts[lab.asked.index("arm")].checks)
    (outcome,) = lab.campaign.all(Outcome)
    assert outcome.outcome == outcome.summary["suggested_outcome"] >= 1
    assert outcome.note == "Dry band: 4 cm from the pin"
    assert 0.5 < outcome.summary["coverage"] < 1
    assert outcome.summary["voltage_v"] == pytest.approx(230)
    assert len(monitored(lab, run)[0].rms_ma) >= 48
    notes = {capture.note for capture in lab.campaign.all(Capture, purpose=Purpose.MONITOR)}
    assert {"at an interval", "before an event"} <= notes
    kinds = [event.kind for event in wetting_course(lab.campaign, run.id).events]
    assert kinds.count("dry band") == 1
    assert lab.rig.voltage_kv == 0
    assert board(lab.campaign, lab.clock.now()) == []

    where = ("--campaign", lab.campaign.folder)
    creepage("export", tmp_path / "set.csv", *where)
    with (tmp_path / "set.csv").open(encoding="utf-8-sig") as table:
        (row,) = csv.DictReader(table)
    assert float(row["max_ma"]) == pytest.approx(outcome.summary["max_ma"])
    creepage("export-series", run.id, tmp_path / "series.csv", *where)
    creepage("report", tmp_path / "report.pdf", "--coating", outcome.coating, *where)
    assert "4 cm from the pin" in "".join(
        page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages
    )
    assert json.loads(creepage("outcomes", *where, "--json").stdout)["tests"][0]["specimen"] == "A1"


@pytest.mark.parametrize(
    ("bench", "cause"),
    [
        ({"shunt_ohm": 10e3}, "would cap the current"),
        ({"shunt_rated_ma": 60}, "rated for 2000 mA"),
        ({"isolating_transformer": False}, "isolating transformer"),
    ],
)
def test_the_trough_refuses_an_unsuitable_rig(open_lab, bench, cause):
    lab = open_lab(kind="trough")
    lab.change_bench(**bench)
    with pytest.raises(CreepageError, match=cause):
        lab.start(recipe_with("trough"))


@pytest.mark.parametrize("stop", ["pause", "abort"])
def test_an_interrupted_test_is_not_energised_again_and_is_no_withstand(open_lab, stop):
    lab = open_lab(kind="insulator")
    run = lab.start(recipe_with("insulator-b", record=RECORD))

    def after_five(entry):
        if isinstance(entry.event, Monitored) and entry.event.result.time_s > 5:
            getattr(lab.control, stop)()

    if lab.work(run, listener=after_five) is Ending.PAUSED:
        assert lab.work(run) is Ending.FINISHED
        assert not {"mount", "arm"} & set(lab.asked)
        assert lab.prompts[lab.asked.index("outcome")].actions[0] == ABORTED
    (test,) = wetting_tests(lab.campaign)
    assert test.outcome.outcome is None
    assert test.outcome.summary["cycles_seen"] > 250
    assert test.verdict.result == "undecided"


KILLED_IN_MID_TEST = """
import sys
from pathlib import Path
from protocols.journal.events import Monitored
from tests.lab import Lab, recipe_with

def report(logged):
    if isinstance(logged.event, Monitored):
        print(logged.event.result.time_s, flush=True)

lab = Lab(Path(sys.argv[1]), kind="insulator")
recipe = recipe_with("insulator-b", record={"min_rate_hz": 10_000}, drying={"duration_h": 0})
lab.work(lab.start(recipe), listener=report)
"""


def test_a_kill_in_mid_test_loses_no_stored_record_and_is_no_withstand(open_lab, tmp_path):
    command = [sys.executable, "-c", KILLED_IN_MID_TEST, tmp_path / "campaign"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as process:
        try:
            reported = [process.stdout.readline() for _ in range(5)]
        finally:
            process.kill()
        reported += process.stdout.readlines()
    lab = open_lab(kind="insulator")
    (run,) = lab.campaign.all(Run)
    stored = monitored(lab, run)
    assert [each.time_s for each in stored[: len(reported)]] == list(map(float, reported))
    assert lab.work(run) is Ending.FINISHED
    assert "arm" not in lab.asked
    outcome = lab.campaign.find(Outcome)
    assert (outcome.cut_short, outcome.summary["end"]) == (True, "interrupted")
    assert outcome.summary["cycles_seen"] == sum(len(each.rms_ma) for each in stored)


@pytest.mark.parametrize(("series_ohm", "verdict"), [(400, "failed"), (5_000, "no verdict")])
def test_two_flashovers_fail_a_series_unless_the_source_is_too_weak(open_lab, series_ohm, verdict):
    lab = open_lab(kind="insulator")
    for _ in range(2):
        lab.change_bench(series_ohm=400)
        run = lab.start(recipe_with("insulator-a", **FLASHING))
        lab.change_bench(series_ohm=series_ohm)  # The bench of the test counts, not the first.
        lab.work(run)
        assert lab.rig.voltage_kv == 0
    assert [
        (test.outcome.outcome, test.verdict.result) for test in wetting_tests(lab.campaign)
    ] == [(2, "undecided"), (2, verdict)]


def test_three_tests_without_flashover_withstand(open_lab):
    lab = open_lab(kind="insulator")
    for _ in range(4):
        lab.work(lab.start(recipe_with("insulator-b", wetting=BRIEF, drying={"duration_h": 0})))
    results = [test.verdict.result for test in wetting_tests(lab.campaign)]
    assert results == ["undecided", "undecided", "withstood", "undecided"]


@pytest.mark.parametrize("opted_in", [False, True])
def test_a_warning_trips_the_source_only_if_the_recipe_says_so(open_lab, opted_in):
    lab = open_lab(kind="trough", source="keysight-ac6800")
    wetting = BRIEF | {"trip_on_danger": opted_in}
    run = lab.start(recipe_with("trough", slurry={"nacl_g": 30}, wetting=wetting))
    spoil(lab, arcing_at(1.5))
    assert lab.work(run) is Ending.FINISHED
    assert lab.texts(run, AlertChanged)[0].startswith("DANGER")
    (outcome,) = lab.campaign.all(Outcome)
    assert outcome.summary["end"] == ("danger warning" if opted_in else "time limit")
    assert (outcome.outcome is None) == opted_in


def test_memory_stays_flat_while_monitoring(open_lab):
    lab, held = open_lab(kind="insulator"), []
    run = lab.start(recipe_with("insulator-b", wetting={"duration_min": 2.5}, record=RECORD))

    def weigh(entry):
        if isinstance(entry.event, Monitored) and entry.event.result.time_s > 70:
            tracemalloc.start()
            held.append(tracemalloc.get_traced_memory()[0])

    lab.work(run, listener=weigh)
    tracemalloc.stop()
    assert min(held[-20:]) - min(held[20:40]) < 1_000_000


def test_the_record_of_a_flashover_that_trips_the_source_is_kept(open_lab):
    lab = open_lab(kind="insulator", source="keysight-ac6800")
    run = lab.start(recipe_with("insulator-b", wetting=BRIEF, record=RECORD))

    def short_circuit(volts):
        lab.servers["source"].inject("alarm")
        return {1: 20 * volts[2], 2: volts[1]}

    ending = lab.work(
        run, listener=lambda e: isinstance(e.event, Monitored) and spoil(lab, short_circuit)
    )
    assert ending is Ending.FINISHED
    (outcome,) = lab.campaign.all(Outcome)
    assert (outcome.outcome, outcome.summary["end"]) == (2, "flashover")
    assert "flashover" in lab.campaign.find(Capture).note


@pytest.mark.parametrize(("quiet_records", "first_answer"), [(2, ABORTED), (0, FLASHED)])
def test_a_power_cut_is_no_flashover_unless_the_operator_says_so(
    open_lab, quiet_records, first_answer
):
    lab = open_lab(kind="insulator")
    run = lab.start(recipe_with("insulator-b", wetting={"duration_min": 1}, record=RECORD))
    stages = [arcing_at(1.2)] * 4 + [dict] * quiet_records

    def change(volts):
        return stages[0](volts) if stages else {1: 0 * volts[1], 2: 0 * volts[2]}

    def next_stage(entry):
        if isinstance(entry.event, Monitored):
            spoil(lab, change)
            del stages[:1]

    lab.work(run, {"outcome": lambda prompt: ABORTED}, listener=next_stage)
    assert lab.prompts[lab.asked.index("outcome")].actions[0].startswith(first_answer)
    (outcome,) = lab.campaign.all(Outcome)
    assert (outcome.outcome, outcome.summary["end"]) == (None, "no voltage")
    assert outcome.summary["first_danger_s"]


def test_an_abort_does_not_erase_a_flashover(open_lab):
    lab = open_lab(kind="insulator")
    run = lab.start(recipe_with("insulator-a", **FLASHING))
    assert lab.work(run, {"switch-off": lambda prompt: lab.control.abort()}) is Ending.ABORTED
    assert lab.campaign.find(Outcome).outcome == 2


@pytest.mark.parametrize("then", ["resume", "abort"])
def test_a_crash_does_not_erase_a_flashover(open_lab, then):
    lab = open_lab(kind="insulator")
    lab.crash_before_the_verdict(run := lab.start(flashing_recipe()))
    lab.work(run, listener=lambda _: then == "abort" and lab.control.abort())
    assert lab.campaign.find(Outcome).flashover


def test_a_test_at_too_low_a_voltage_is_not_offered_as_a_withstand(open_lab):
    lab = open_lab(kind="insulator")
    spoil(lab, lambda volts: {**volts, 2: volts[2] * 0.925})
    lab.work(lab.start(recipe_with("insulator-b", wetting=BRIEF, record=RECORD)))
    assert "voltage out of tolerance" in lab.prompts[lab.asked.index("outcome")].text
    assert lab.campaign.find(Outcome).outcome is None


def test_stopping_the_drying_chamber_does_not_cut_the_test_short(open_lab):
    lab = open_lab(kind="insulator")
    run = lab.start(recipe_with("insulator-b", wetting=BRIEF, record=RECORD))
    lab.work(run, {"energise": lambda prompt: lab.rig.air.set(running=False)})
    assert lab.campaign.find(Outcome).summary["end"] == "time limit"


def test_a_layer_left_in_the_fog_is_not_energised_unasked(open_lab):
    lab = open_lab(kind="insulator")
    run = lab.start(recipe_with("insulator-a"))
    lab.work(run, listener=lab.pause_at(TimerSet, "test/8kV"))
    assert lab.work(run) is Ending.FINISHED
    assert "layer-used" in lab.asked
    assert "arm" not in lab.asked


def test_a_wash_from_elsewhere_does_not_lose_the_outcome(open_lab):
    lab = open_lab(kind="insulator")
    run = lab.start(recipe_with("insulator-b", wetting=BRIEF, record=RECORD))
    assert lab.work(run, {"switch-off": lambda prompt: CANNOT_CONFIRM}) is Ending.PAUSED
    assert lab.asked.count("switch-off") == 1
    lab.wash_by_hand(run)
    assert board(lab.campaign, lab.clock.now())[0].next_action == "Confirm the outcome"
    assert lab.work(run) is Ending.FINISHED
    assert lab.campaign.find(Outcome).outcome == 0
