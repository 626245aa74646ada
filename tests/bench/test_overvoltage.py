"""The time above Uc comes from the specimen's curve, in a recipe and by hand alike."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from creepage import CreepageError
from creepage.campaign.records import Specimen
from creepage.overvoltage import OvervoltageRating, describe_curve, parse_curve
from protocols.bench.control import Control
from protocols.journal.events import Ending, Faulted, StepDone, VoltageChanged
from protocols.journal.history import History
from protocols.manual import CANCEL, CHANGE, drive_by_hand
from protocols.prompts import PAUSE
from protocols.recipes.recipe import load_recipe
from protocols.specimens import register_specimen, specimen_fields
from tests.lab import Operator, quick_recipe, spoil

CURVE = [[10.5, 600], [11, 10]]


@pytest.mark.parametrize(
    "text",
    [
        "10.5 kV for 600 s; 11 kV for 10 s",
        "11kV 10s, 10,5kV 10 min",
        "10500 V: 600 s\n11 KV = 10 s;",
        "10.5 kV rms for 10 min ; 11 kV rms for 10 s",
    ],
)
def test_a_curve_reads_as_people_type_it(text):
    assert parse_curve(text, 9) == [pytest.approx(point) for point in CURVE]


@pytest.mark.parametrize(
    "text",
    [
        "120 s",
        "11 kV",
        "11 for 120",
        "11 kV for 120",
        "11 kV for 0 s",
        "11 kV for -5 s",
        "8 kV for 9 s",
        "110 kV for 9 s",
        "10 kV for 9 s; 11 kV for 60 s",
        "11 kV 9 s; 11 kV 8 s",
    ],
)
def test_a_curve_that_cannot_be_meant_is_refused(text):
    with pytest.raises(CreepageError):
        parse_curve(text, 9)


@given(st.sets(st.integers(901, 1800), min_size=1, max_size=6), st.floats(0.1, 20), st.floats(0, 5))
def test_more_voltage_never_has_more_time(points, kilovolts, more_kv):
    curve = [[point / 100, 2000.0 - point] for point in sorted(points)]
    assert parse_curve(describe_curve(curve), 9) == [pytest.approx(point) for point in curve]
    rating = OvervoltageRating(9, curve)
    assert rating.allowed_s(kilovolts + more_kv) <= rating.allowed_s(kilovolts)
    assert math.isinf(rating.allowed_s(kilovolts)) == (kilovolts <= 9)
    assert rating.allowed_s(curve[-1][0] + 0.01) == 0


def test_a_real_arrester_has_no_default_time(lab):
    recipe = load_recipe("arrester")
    typed = {field.name: field.default for field in specimen_fields(recipe)}
    typed |= {"continuous_kv": "9 kV", "area_cm2": "500 cm2"}
    with pytest.raises(CreepageError, match="maker's overvoltage curve"):
        register_specimen(lab.campaign, recipe, "A1", typed, operator="day shift")
    assert not lab.campaign.all(Specimen)
    within_uc = recipe.changed("voltage", levels_kv=[8, 9])
    assert register_specimen(lab.campaign, within_uc, "A1", typed, operator="day shift").id == "A1"


@pytest.mark.parametrize(
    ("levels", "curve", "cause"),
    [
        ([12, 15, 18], "11 kV for 120 s", "ends at 11 kV"),
        ([10, 11], "10 kV for 600 s; 11 kV for 10 s", "for 10 s"),
    ],
)
def test_levels_beyond_the_curve_are_refused_before_anything_starts(lab, levels, curve, cause):
    with pytest.raises(CreepageError, match=cause):
        lab.start(quick_recipe(voltage={"levels_kv": levels}), overvoltage_curve=curve)


def test_a_curve_corrected_during_the_drying_applies_at_the_mounting(lab, creepage):
    run = lab.start()
    lab.work(run, listener=lab.pause_at(StepDone, "dry"))
    specimen = lab.campaign.get(Specimen, "A1")
    lab.campaign.amend(specimen, "Misread", overvoltage_curve=[[10, 600]])
    assert lab.work(run, {"fault": lambda prompt: PAUSE}) is Ending.PAUSED
    assert ("ends at 10 kV" in lab.problem, lab.asked) == (True, ["fault"])
    lab.campaign.close()
    where = ("--campaign", lab.campaign.folder, "--reason", "From the data sheet")
    assert (
        "Amended A1"
        in creepage("amend", "overvoltage", "A1", "--to", "11 kV for 90 s", *where).stdout
    )


def test_a_variac_turned_past_the_curve_stops_the_run(lab):
    run = lab.start(overvoltage_curve="11 kV for 120 s")
    spoil(lab, lambda volts: {**volts, 2: volts[2] * 1.3})
    assert lab.work(run, {"fault": lambda prompt: PAUSE}) is Ending.PAUSED
    assert "beyond" in lab.texts(run, Faulted)[0]
    assert lab.rig.voltage_kv == 0


def test_no_message_invites_more_voltage(lab):
    run = lab.start()
    spoil(lab, lambda volts: {**volts, 2: volts[2] * 0.9})
    lab.work(run, {"retake": lambda prompt: lab.control.pause()})
    assert "Do not raise the voltage" in lab.prompts[lab.asked.index("retake")].text


def by_hand(lab, on, log_folder=None, **wanted):
    """The prompts that it asked."""
    with lab.connect(log_folder=log_folder) as bench:
        operator = Operator(lab.simulated, bench, on)
        lab.operator, lab.control = operator, Control()
        assert drive_by_hand(bench, operator, lab.control, **{"specimen": "A1", **wanted})
    assert lab.rig.voltage_kv == 0
    return operator.prompts


def test_by_hand_each_voltage_is_armed_and_confirmed(open_lab):
    lab, held = open_lab(source="keysight-ac6800"), []

    def holding(prompt):
        held.append(lab.rig.voltage_kv)
        return CHANGE if len(held) == 1 else None

    on = {"holding": holding, "voltage": lambda prompt: {"voltage": "8 kV"}}
    asked = [prompt.key for prompt in by_hand(lab, on, voltage="10 kV")]
    assert held == pytest.approx([10, 8])
    assert asked == [
        "nameplate",
        "arm",
        "energise",
        "holding",
        "voltage",
        "arm",
        "energise",
        "holding",
    ]


def test_by_hand_keeps_to_the_ceiling_and_the_curve(open_lab):
    lab, typed = open_lab(source="keysight-ac6800"), iter(["25 kV", "15 kV"])
    on = {"by-hand": lambda prompt: {"voltage": next(typed)}, "voltage": lambda prompt: CANCEL}
    prompts = by_hand(lab, on)
    assert "ceiling" in prompts[1].error
    assert "beyond the specimen's overvoltage curve" in prompts[-1].text


def test_time_used_by_hand_is_remembered_without_a_campaign(open_lab, tmp_path):
    lab = open_lab(source="keysight-ac6800")

    def forget_it(prompt):
        for _ in range(20):
            lab.clock.advance(10)
            lab.operator.waiting()

    prompts = by_hand(
        lab, {"holding": forget_it, "fault": lambda _: PAUSE}, tmp_path, voltage="11 kV"
    )
    assert "for the 2 min" in prompts[-1].text
    off_at, armed_at = lab.clock.now(), []
    on = {"arm": lambda prompt: armed_at.append(lab.clock.now())}
    by_hand(lab, on, tmp_path, voltage="11 kV", specimen="a1")
    assert armed_at[0] - off_at == pytest.approx(600, abs=5)


def test_the_limit_is_that_of_the_highest_voltage_since_cooling(lab):
    recipe = quick_recipe(voltage={"levels_kv": [11, 10]})
    run, limits = lab.start(recipe, overvoltage_curve="10 kV for 900 s; 11 kV for 100 s"), []
    on = {"energise": lambda _: limits.append(lab.bench.status().voltage.overvoltage_limit_s)}
    lab.work(run, on, lab.pause_at(StepDone, "reference/isolate"))
    assert limits == [100, 100]
    assert History(lab.campaign, run).last(VoltageChanged).event.highest_kv == 11
