import csv
import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import astuple

import numpy as np
import pytest
from pypdf import PdfReader
from typer.testing import CliRunner

from app.main import cli
from app.report.content.reports import Kind, Subject, compose
from app.report.issuing import write_report
from calibration.amend_gains import amend_shunt
from calibration.amend_outcome import amend_outcome
from creepage import CreepageError, open_campaign
from creepage.campaign import series_file
from creepage.campaign.records import Arcing, Capture, Outcome, Result
from creepage.exporting.export import export
from creepage.monitoring.series import stored_series
from creepage.monitoring.withstand import unwatched
from creepage.prediction.flashover.cases import from_campaign
from protocols.engine.outcomes import wetting_results
from protocols.engine.steps.outcome import ABORTED, FLASHED
from protocols.engine.wetting_course import EventKind, wetting_course
from protocols.journal.events import Monitored
from tests.lab import flashing_recipe, recipe_with, spoil
from tests.protocols.test_wetting import arcing_at
from tests.test_stored_formats import FIXTURES


def command(*arguments):
    done = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def brief(minutes):
    record = {"duration_s": 0.5, "min_rate_hz": 10_000}
    wetting = {"duration_min": minutes}
    return recipe_with("insulator-b", wetting=wetting, record=record, drying={"duration_h": 0})


def test_severe_arcing_that_withstands_is_no_flashover_until_it_is_corrected(open_lab):
    lab = open_lab(kind="insulator")
    for _ in range(2):
        run = lab.start(brief(0.2))
        mend = spoil(lab, arcing_at(0.2))
        lab.work(run, {"switch-off": mend})
    (series,) = wetting_results(lab.campaign).series
    assert series.verdict.reason.startswith("2 of 2 completed tests withstood")
    first = series.tests[0].outcome
    assert (first.result, first.arcing, first.outcome) == (Result.WITHSTOOD, Arcing.SEVERE, 2)

    course = wetting_course(lab.campaign, first.run)
    assert course.figures.surges == first.summary["surges_seen"]
    assert course.figures.course.peak_ma.max() == pytest.approx(first.summary["peak_ma"], rel=1e-3)
    events = {event.kind: event for event in course.events}
    severe = events[EventKind.SEVERE_ARCING]
    assert lab.campaign.get(Capture, severe.capture).note == "severe arcing"
    assert severe.capture_before and 9 < severe.time_s < 11
    assert all(event.capture for event in course.events) and EventKind.END in events

    where = ("--campaign", lab.campaign.folder)
    lab.close()

    def amended(*how):
        command("amend", "outcome", *how, "--reason", "On the video", *where)
        found = json.loads(command("outcomes", *where, "--json"))
        numbers = [test["outcome"]["outcome"] for test in found["tests"]]
        return numbers, found["series"][0]["verdict"]["result"]

    amended("R0001", "--to", "flashover")
    assert amended("O0002", "--to", "flashover") == ([2, 2], "failed")
    assert amended("R0001", "--withdraw") == ([None, 2], "undecided")
    assert amended("R0001", "--reinstate", "--to=withstood", "--arcing=some")[0] == [1, 2]


def test_the_next_test_offers_the_series_slurry_and_the_report_opens_with_the_verdict(
    open_lab, tmp_path
):
    lab = open_lab(kind="insulator")
    flashed = {"outcome": lambda prompt: FLASHED}
    lab.work(lab.start(brief(0.01)), flashed | {"coat": lambda prompt: {"nacl": "160.12345 g"}})
    lab.work(lab.start(brief(0.01)), flashed)
    assert "test 2 of withstand series 1" in lab.prompts[lab.asked.index("coat")].text
    lab.work(lab.start(brief(0.01)))
    lab.work(lab.start(brief(0.01).changed("slurry", nacl_g=20)))
    found = [(test.coating.nacl_g, test.series) for test in wetting_results(lab.campaign).tests]
    assert found == [(160.12345, 1), (160.12345, 1), (8, 2), (20, 3)]
    write_report(lab.campaign, tmp_path / "report.pdf")
    first_page = " ".join(PdfReader(tmp_path / "report.pdf").pages[0].extract_text().split())
    assert "160.1 FAILED 0 of 2 completed tests withstood" in first_page
    for subject, result in (
        (Subject(Kind.SERIES, "1"), "FAILED at 8 kV 0 of 2 completed tests withstood"),
        (Subject(Kind.TEST, "R0001"), "FLASHOVER at 8 kV Withstand series 1, after this test: und"),
    ):
        report = compose(lab.campaign, subject)
        assert " ".join(astuple(report.summary[0])).startswith(result)
        assert report.badge == "SIMULATED"


def test_a_series_goes_on_whatever_the_size_of_the_batch_or_what_is_kept(open_lab):
    lab, flashed = open_lab(kind="insulator"), {"outcome": lambda prompt: FLASHED}
    lab.work(lab.start(brief(0.01)), flashed)
    double = {"nacl": "16.04 g", "kaolin": "80 g", "water": "2 l"}
    recipe = brief(0.01).changed("wetting", keep_every_s=30)
    lab.work(lab.start(recipe), flashed | {"coat": lambda prompt: double})
    assert "test 2 of withstand series 1" in lab.prompts[lab.asked.index("coat")].text
    assert [each.verdict.result for each in wetting_results(lab.campaign).series] == ["failed"]


def test_a_test_that_nobody_watched_is_cut_short(open_lab, tmp_path):
    lab = open_lab(kind="insulator")
    lab.work(lab.start(brief(0.02)))
    run = lab.start(brief(1))
    lab.work(run, listener=lambda e: isinstance(e.event, Monitored) and lab.clock.advance(60))
    assert lab.prompts[lab.asked.index("outcome")].actions == (ABORTED, FLASHED)
    outcome = lab.campaign.find(Outcome)
    assert (outcome.result, outcome.watched, outcome.outcome) == (Result.CUT_SHORT, False, None)
    gaps = [e for e in wetting_course(lab.campaign, run.id).events if e.kind is EventKind.GAP]
    assert gaps[0].duration_s == pytest.approx(60, abs=1)
    with pytest.raises(CreepageError, match="too little of it was watched"):
        amend_outcome(lab.campaign, run.id, "It held", result=Result.WITHSTOOD)

    amend_outcome(lab.campaign, run.id, "I heard it", result=Result.FLASHOVER)
    assert wetting_results(lab.campaign).series[-1].verdict.reason.startswith("0 of 1")
    assert [case.name for case in from_campaign(lab.campaign).rows] == ["O0001"]
    export(lab.campaign, tmp_path / "set.csv")
    with (tmp_path / "set.csv").open(encoding="utf-8-sig") as table:
        assert [row["test"] for row in csv.DictReader(table)] == ["O0001"]


@pytest.mark.parametrize(
    ("elapsed_s", "coverage", "longest_gap_s", "counts"),
    [(900, 0.1, 30, True), (900, 0.9, 31, False), (900, 0.09, 2, False), (10, 0.2, 8, False)],
)
def test_how_much_must_be_watched(elapsed_s, coverage, longest_gap_s, counts):
    totals = {"elapsed_s": elapsed_s, "coverage": coverage, "longest_gap_s": longest_gap_s}
    assert bool(unwatched(totals)) != counts


ARCS = {"first_events_s": {"arcing": 0.2, "severe arcing": 1.0}}


@pytest.mark.parametrize(
    ("number", "summary", "delay_s", "facts"),
    [
        (1, {}, 0, ("withstood", "some", 1)),
        (2, ARCS, 0, ("withstood", "severe", 2)),
        (2, ARCS | {"end": "flashover"}, 0, ("flashover", "severe", 2)),
        (2, {"end": "no voltage"}, 0, ("flashover", "none", 2)),
        (2, {}, 0, ("flashover", "none", 2)),
        (None, {}, 0, ("cut short", "none", None)),
        (0, {"coverage": 0.0003}, 0, ("cut short", "none", None)),
        (0, {"elapsed_s": 900}, 40, ("cut short", "none", None)),
    ],
)
def test_the_number_of_format_1_becomes_its_facts(tmp_path, number, summary, delay_s, facts):
    shutil.unpack_archive(FIXTURES / "format-1.zip", tmp_path)
    with closing(sqlite3.connect(tmp_path / "campaign/campaign.sqlite")) as database, database:
        sql = "UPDATE outcomes SET outcome = ?, summary = json_patch(summary, ?)"
        database.execute(sql, (number, json.dumps(summary)))
        database.execute(
            "UPDATE journal SET data = json_set(data, '$.time_s', 1.1 + ?)"
            " WHERE kind = 'monitor' AND json_extract(data, '$.time_s') > 1",
            (delay_s,),
        )
    for write in (False, True):
        with open_campaign(tmp_path / "campaign", write=write) as campaign:
            (outcome,) = campaign.all(Outcome)
        assert (outcome.result, outcome.arcing, outcome.outcome) == facts


@pytest.mark.parametrize(("dip_records", "counts"), [(1, True), (99, False)])
def test_a_withstand_needs_its_voltage_to_hold(open_lab, dip_records, counts):
    lab = open_lab(kind="insulator")
    levels = iter([6.8] * dip_records + [8] * 99)

    def listener(logged):
        if isinstance(logged.event, Monitored):
            lab.rig.set_voltage(next(levels))

    lab.work(lab.start(brief(0.06)), listener=listener)
    assert ("under 7.6 kV for" not in lab.campaign.find(Outcome).not_counted) == counts
    amend_shunt(lab.campaign, 10, 9, "Measured")
    assert (lab.campaign.find(Outcome).outcome is not None) == counts
    amend_outcome(lab.campaign, "R0001", "On the video", result=Result.FLASHOVER)
    assert lab.campaign.find(Outcome).outcome == 2


@pytest.mark.parametrize("offset_v", [0, 0.05])
def test_a_test_with_its_current_lead_off_is_no_withstand(open_lab, offset_v):
    lab, random = open_lab(kind="insulator"), np.random.default_rng(0)
    run = lab.start(brief(0.03))
    spoil(lab, lambda inputs: inputs | {1: random.normal(offset_v, 5e-4, len(inputs[1]))})
    lab.work(run)
    assert "lead is off" in lab.prompts[lab.asked.index("outcome")].text
    with pytest.raises(CreepageError, match="cannot count as a withstand"):
        amend_outcome(lab.campaign, run.id, "It held", result=Result.WITHSTOOD)


def format_1_with(folder, records, where="1"):
    shutil.unpack_archive(FIXTURES / "format-1.zip", folder)
    with closing(sqlite3.connect(folder / "campaign/campaign.sqlite")) as database, database:
        sql = f"UPDATE journal SET data = json_set(data, {records}) WHERE kind = 'monitor' AND "
        database.execute(sql + where)
    return folder / "campaign"


@pytest.mark.parametrize(
    ("records", "where", "why"),
    [
        ("'$.measured_kv', 0.15", "json_extract(data, '$.time_s') > 0.1", "voltage out of"),
        ("'$.harmonics', NULL", "1", "too little"),
    ],
)
def test_format_1_is_held_to_its_voltage_and_its_current(tmp_path, records, where, why):
    folder = format_1_with(tmp_path, records, where)
    for write in (False, True):
        with open_campaign(folder, write=write) as campaign:
            assert why in wetting_results(campaign).tests[0].outcome.not_counted


def test_a_correction_keeps_a_flashover_of_format_1_that_ran_off_the_screen(tmp_path):
    cut_off = "'$.clipped', json('true'), '$.covered_s', 0.5, '$.rms_ma', json('[90, 90]')"
    folder = format_1_with(tmp_path, cut_off, "json_extract(data, '$.time_s') > 1")
    with open_campaign(folder, write=True) as campaign:
        amend_shunt(campaign, 10, 9.9, "Measured")
        assert "flashover" in campaign.find(Outcome).summary["first_events_s"]


def test_a_damaged_frame_is_named_and_left_as_a_gap(open_lab, tmp_path, monkeypatch):
    lab = open_lab(kind="insulator")
    path = lab.campaign.folder / "series" / "T0001.series"

    def flip(place):
        with path.open("r+b") as file:  # In place, since the last frame may still be on its way.
            flipped = file.read()[place] ^ 1
            file.seek(place)
            file.write(bytes([flipped]))

    lab.work(lab.start(brief(0.07)), {"switch-off": lambda _: flip(4_000)})
    assert lab.campaign.find(Outcome).outcome is not None
    course = wetting_course(lab.campaign, "R0001")
    (gap,) = [event for event in course.events if event.kind is EventKind.GAP]
    assert "Series T0001 is damaged from" in gap.text
    assert np.diff(course.figures.course.gaps).item() == pytest.approx(gap.duration_s, abs=0.02)
    where = ("--campaign", lab.campaign.folder)
    assert gap.text in command("export-series", "R0001", tmp_path / "series.csv", *where)

    flip(4_000)
    monkeypatch.setattr(series_file, "CHUNK_BYTES", 2_000)
    whole = [each.result for each in stored_series(lab.campaign, "R0001").records()]
    for place in range(path.stat().st_size - 1, 1_000, -67):
        flip(place)
        stored = stored_series(lab.campaign, "R0001", past_damage=True)
        times_s, (loss,) = [each.result.time_s for each in stored.records()], stored.losses()
        kept = (r for r in whole if not loss.from_s < r.time_s + 0.1 < (loss.to_s or 99))
        assert times_s == [result.time_s for result in kept]
        assert len(whole) - len(times_s) in (1, 2)
        flip(place)


def test_a_run_is_traced_by_its_own_id(open_lab):
    lab = open_lab(kind="insulator")
    lab.work(run := lab.start(flashing_recipe()))
    assert f"Wetting test {run.id}" in command("trace", run.id, "--campaign", lab.campaign.folder)
