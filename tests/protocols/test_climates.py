import csv
import shutil
from dataclasses import replace

import pytest

from creepage import CreepageError, open_campaign
from creepage.campaign.dataset import labelled
from creepage.campaign.records import Capture, Purpose
from creepage.campaign.references import References
from creepage.condition import Condition
from creepage.exporting.export import export
from creepage.prediction.severity.reference_notes import reference_note
from protocols.journal.events import Ending, StepDone
from protocols.recipes.outline import outline
from protocols.recipes.plan import plan
from protocols.recipes.recipe import load_recipe
from tests.campaign.samples import add_capture
from tests.lab import quick_recipe, recipe_with
from tests.protocols.test_recipe import edited
from tests.test_stored_formats import FIXTURES


def read_rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_three_voltages_four_humidities_and_three_records_on_two_specimens(open_lab, tmp_path):
    lab, humidities = open_lab(mains_hz=60), [60, 90, 70, 80]
    recipe = quick_recipe(
        climate={"humidity_pct": humidities},
        voltage={"levels_kv": [9, 10, 11]},
        record={"segments": 3, "min_rate_hz": 10_000},
        slurry={"nacl_g": 5},
    )
    true_set, volts_when_moved = lab.rig.air.set, []

    def watched_set(*values, **named):
        before = lab.rig.air.target_pct
        true_set(*values, **named)
        if lab.rig.air.target_pct != before:
            volts_when_moved.append(lab.rig.voltage_kv)

    lab.rig.air.set = watched_set
    run = lab.start(recipe)
    assert lab.work(run, listener=lab.pause_at(StepDone, "test/28C-90RH/10kV")) is Ending.PAUSED
    assert lab.work(run) is Ending.FINISHED
    assert lab.work(lab.start(recipe, "A2")) is Ending.FINISHED
    assert lab.asked.count("arm") >= 8
    assert len(volts_when_moved) >= 16
    assert set(volts_when_moved) == {0}

    export(lab.campaign, tmp_path / "set.csv")
    rows, clean = read_rows(tmp_path / "set.csv"), read_rows(tmp_path / "set.references.csv")
    asked = [percent for percent in humidities for _ in range(9)] * 2
    assert [float(row["humidity_pct"]) for row in rows] == pytest.approx(asked, abs=2)
    for row, percent in zip(rows, asked, strict=True):
        reference = clean[int(row["reference_row"])]
        assert float(reference["humidity_pct"]) == pytest.approx(percent, abs=2)
        assert all(reference[key] == row[key] for key in ("specimen", "voltage_kv"))


def test_a_recipe_takes_the_references_that_its_own_climates_lack(lab):
    for humidity, total in ((70, 1), (90, 2), ([90, 72, 70], 3)):
        recipe = quick_recipe(climate={"humidity_pct": humidity}, voltage={"levels_kv": [10]})
        assert lab.work(lab.start(recipe)) is Ending.FINISHED
        assert lab.campaign.count(Capture, purpose=Purpose.REFERENCE) == total
    rows = labelled(lab.campaign)
    assert [row.reference.nominal_humidity_pct for row in rows] == [70, 90, 90, 72, 70]


def test_captures_of_format_1_take_their_climate_from_their_recipe(tmp_path):
    shutil.unpack_archive(FIXTURES / "format-1.zip", tmp_path)
    with open_campaign(tmp_path / "campaign") as campaign:
        assert [row.reference.id for row in labelled(campaign)] == ["W000001", "W000002"]
        found = [
            References(campaign).latest("A1", Condition(10, 28, percent, nominal=True), True)
            for percent in (70, 71)
        ]
    assert [clean and clean.id for clean in found] == ["W000001", None]


@pytest.mark.parametrize(
    ("known", "wanted", "chosen"),
    [
        ([(28, 70), (28, 90)], (28.9, 71.5), 0),
        ([(28, 90), (28, 93)], (28, 90.4), 0),
        ([(28, 69.5), (28, 70.5)], (28, 69.6), 1),
        ([(28, 70)], (25, 74), 0),
        ([(28, 70)], (28, 75), None),
        ([(28, 70)], (35, 70), None),
        ([(28, 70), (None, None)], (28, 70), 0),
        ([(28, 70), (None, None)], (28, 90), 1),
        ([(28, 70), (28, 71)], (None, None), 1),
        ([(28, 70), (28, 90)], (None, None), None),
        ([(None, 70), (None, 90)], (28, 70), 0),
    ],
)
def test_measured_climates_pair_within_a_tolerance(tmp_path, known, wanted, chosen):
    with open_campaign(tmp_path, write=True) as campaign, campaign.transaction():
        clean = [add_capture(campaign, temperature_c=c, humidity_pct=rh) for c, rh in known]
        found = References(campaign).latest("A", Condition(10, *wanted), False)
    assert found == (None if chosen is None else clean[chosen])


def test_lists_are_crossed_in_order_and_a_climate_may_come_again():
    climate = {"temperature_c": [35, "68 F"], "humidity_pct": [60, 90, 60]}
    steps = plan(recipe_with(climate=climate, voltage={"levels_kv": [10]}))
    assert len({step.id for step in steps}) == len(steps)
    tested = [step.climate for step in steps if step.condition and not step.clean]
    assert tested == [(35, 60), (35, 90), (35, 60), (20, 60), (20, 90), (20, 60)]
    assert sum(bool(step.condition and step.clean) for step in steps) == 4


@pytest.mark.parametrize("humidity", [70, [70]])
def test_one_climate_keeps_the_ids_that_stored_runs_have(humidity):
    ids = [step.id for step in plan(recipe_with(climate={"humidity_pct": humidity}))]
    middle = ["mount", "climate", "10kV", "11kV", "isolate"]
    assert ids[1:6] + ids[8:13] == [f"{g}/{id}" for g in ("reference", "test") for id in middle]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("[]", "climate.humidity_pct is"),
        ("[60, 170]", r"climate.humidity_pct\[2\] is 170"),
        ('[60, "5 kV"]', r"climate.humidity_pct\[2\]"),
        ("[[60]]", "climate.humidity_pct"),
        ("true", "climate.humidity_pct: Give a number"),
        (str([60] * 21), "at most 20"),
    ],
)
def test_a_bad_list_names_its_cause_once(tmp_path, typed, cause):
    with pytest.raises(CreepageError, match=cause) as refusal:
        load_recipe(edited(tmp_path, "humidity_pct = 70", f"humidity_pct = {typed}"))
    assert str(refusal.value).count("humidity_pct") == 1


def test_the_outline_gives_each_step_its_words_and_time():
    told = outline(recipe_with(climate={"humidity_pct": [60, 90]}, record={"segments": 3}))
    steps = {step.id: step for step in told.steps}
    assert "28 °C and 90 %RH" in steps["test/28C-90RH/climate"].words
    assert (steps["dry"].time, steps["coat"].time, told.captures) == ("24 h 00 min", "", 12)
    assert told.seconds == 24 * 3600 + 30 * 60 + 4 * 600 + 8 * (9 + 6)
    assert outline(load_recipe("insulator-a")).seconds == 8 * 3600 + 45 * 60


def test_an_archives_only_climate_of_references_serves_all_and_that_is_said(tmp_path):
    with open_campaign(tmp_path, write=True) as campaign:
        clean = add_capture(campaign, humidity_pct=50)
        humid = replace(clean, id="W9", purpose=Purpose.TEST, humidity_pct=90)
        assert References(campaign).of(humid) == clean
        assert "(50 %RH), and W9 at 10 kV (90 %RH)" in reference_note(humid, clean)
        add_capture(campaign, humidity_pct=70)
        assert References(campaign).of(humid) is None
