import shutil
from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from calibration.amend_gains import amend_divider, amend_shunt
from calibration.amend_labels import (
    amend_area,
    amend_esdd,
    amend_washes,
    choose_scheme,
    move_wash,
    swap_beakers,
    wash_of,
    washes_read,
)
from calibration.meter_check import affected_washes, check_meter, standard_at, withdraw_check
from calibration.readings import typed_reading
from calibration.register import add_equipment, equipment_at, overdue, parse_day, period
from calibration.typed_surface import TypedSurface
from calibration.wash import record_wash, wash_warnings, work_out
from creepage import open_campaign
from creepage.campaign.products import note_product, products, staleness
from creepage.campaign.rebuild import rebuild
from creepage.campaign.records import Capture, Coating, Entry, Run, Specimen, Status, Wash
from creepage.errors import CreepageError
from creepage.importing.known import Known
from creepage.progress import Cancelled
from creepage.severity import load_scheme, scheme_of
from protocols.planning import next_coatings, plan, set_class_target
from protocols.recipes.recipe import load_recipe
from tests.calibration.lab import DAY, MONDAY, capture, coat, inputs

AUTOMATIC = [TypedSurface(compensation="2.1 %/C at 25 C")]


def export(campaign):
    note_product(campaign, "export", campaign.folder / "set.h5", campaign.revision)


def check(campaign, us_cm, day):
    reading = typed_reading(f"{us_cm} uS/cm", "20 C", "off")
    return check_meter(campaign, reading, at=MONDAY + day * DAY)[0]


def test_a_coating_is_washed_once_and_inherits_its_simulated_mark(campaign):
    id = coat(campaign, None, simulated=True)
    assert record_wash(campaign, id, inputs(), operator="x", at=MONDAY).simulated
    with pytest.raises(CreepageError, match="already washed"):
        record_wash(campaign, id, inputs(), operator="x", at=MONDAY)


def test_warnings_before_a_wash(campaign):
    id = coat(campaign, None)
    assert wash_warnings(campaign, id, (10, 11)) == []
    campaign.amend(campaign.get(Capture, "W000002"), "bad", status=Status.EXCLUDED)
    campaign.capture_path("W000001").write_bytes(b"cut")
    capture(campaign, "A1", id, flags=["clipped"])
    said = " ".join(wash_warnings(campaign, id, (12,)))
    for fault in ("capture at 11 kV", "capture at 12 kV", "checksum", "clipped"):
        assert fault in said
    bare = campaign.add(Coating(specimen="A1")).id
    assert wash_warnings(campaign, bare) == [f"Coating {bare} has no captures."]


def test_the_meter_was_left_on_automatic_compensation(campaign):
    ids = [coat(campaign, 950, day) for day in range(3)]
    export(campaign)
    chosen = [wash.coating for wash in washes_read(campaign, *period("2026-01-06", "2026-01-07"))]
    done = amend_washes(campaign, chosen, AUTOMATIC, "left on automatic", "second shift")

    assert done.reclassified == [(ids[1], "EC", "EB"), (ids[2], "EC", "EB")]
    corrected = wash_of(campaign, ids[1])
    assert corrected.esdd_mg_cm2 == pytest.approx((5.7 * 0.095 * 0.895) ** 1.03 / 5)
    assert corrected.inputs["surfaces"][0]["sample"]["raw"].startswith("950 uS/cm")
    (kept,) = campaign.amendments(record=corrected.id, field="esdd_mg_cm2")
    assert (kept.old, kept.operator) == (wash_of(campaign, ids[0]).esdd_mg_cm2, "second shift")
    assert len(done.stale) == 1
    export(campaign)
    assert amend_washes(campaign, chosen, AUTOMATIC, "again").lines() == ["Nothing was changed."]
    assert [each for each in products(campaign) if staleness(campaign, each)] == done.stale


def test_a_correction_that_fails_or_is_cancelled_leaves_nothing(campaign):
    ids = [coat(campaign, 950), coat(campaign, 950)]
    before = campaign.all(Wash)

    def cancel(fraction, doing):
        if fraction:
            raise Cancelled

    with pytest.raises(Cancelled):
        amend_washes(campaign, ids, AUTOMATIC, "why", progress=cancel)
    for coatings, changes, reason in (
        ([*ids, "C9"], AUTOMATIC, "why"),
        (ids, AUTOMATIC, " "),
        (ids, [TypedSurface(conductivity="1 mS/cm")], "why"),
        (ids, [TypedSurface(name="top", volume="1 l")], "why"),
    ):
        with pytest.raises(CreepageError):
            amend_washes(campaign, coatings, changes, reason)
    assert (campaign.all(Wash), campaign.revision) == (before, 0)


def test_an_area_reaches_the_washes_that_used_it(campaign):
    usual, own = coat(campaign, 1000), coat(campaign, 1000, cm2=400)
    imported = coat(campaign, None)
    campaign.add(Wash(coating=imported, esdd_mg_cm2=0.2))
    done = amend_area(campaign, "A1", 1000, "measured again")
    assert wash_of(campaign, usual).esdd_mg_cm2 == pytest.approx(0.112094 / 2, abs=1e-6)
    assert wash_of(campaign, own).esdd_mg_cm2 == pytest.approx(0.112094 * 5 / 4, abs=1e-6)
    assert len(done.left) == 2
    assert amend_esdd(campaign, imported, 0.02, "typo").reclassified == [(imported, "EC", "EA")]
    with pytest.raises(CreepageError, match="readings"):
        amend_esdd(campaign, usual, 0.02, "typo")


def test_a_corrected_wash_shows_its_new_flags(campaign):
    slip = TypedSurface(conductivity="1.25 uS/cm")
    said = amend_washes(campaign, [coat(campaign, 1000)], [slip], "typo").lines()
    assert any("below the salinity law" in line for line in said)


def test_swapped_beakers_keep_their_specimens_areas(campaign):
    first, second = coat(campaign, 500), coat(campaign, 2000, cm2=800)
    swap_beakers(campaign, first, second, "mixed up")
    assert wash_of(campaign, first).esdd_mg_cm2 == work_out(inputs(2000)).esdd_mg_cm2
    assert wash_of(campaign, second).esdd_mg_cm2 == work_out(inputs(500, cm2=800)).esdd_mg_cm2


def test_a_wash_moves_to_the_right_coating_and_frees_the_wrong_one(campaign, tmp_path):
    wrong, right = coat(campaign, 500), coat(campaign, None, specimen="A2")
    amend_area(campaign, "A2", 800, "measured")
    done = move_wash(campaign, wrong, right, "wrong beaker id")
    assert wash_of(campaign, right).esdd_mg_cm2 == work_out(inputs(500, cm2=800)).esdd_mg_cm2
    assert [each.id for each in campaign.unlabelled_coatings()] == [wrong]
    assert (done.reclassified[0][2], done.reclassified[1][1]) == ("none", "none")
    with pytest.raises(CreepageError, match=f"moved from coating {wrong} to {right}"):
        Known(campaign, []).refuse_moved_wash(
            campaign.get(Coating, wrong), work_out(inputs(500)).esdd_mg_cm2
        )
    record_wash(campaign, wrong, inputs(2000), operator="x", at=MONDAY)
    with pytest.raises(CreepageError, match="has a wash already"):
        move_wash(campaign, wrong, right, "again")
    with pytest.raises(CreepageError, match="simulated"):
        move_wash(campaign, wrong, coat(campaign, None, simulated=True), "again")

    washes = campaign.all(Wash)
    copy = shutil.copytree(campaign.folder, tmp_path / "copy")
    for path in copy.glob("campaign.sqlite*"):
        path.unlink()
    rebuild(copy)
    with open_campaign(copy) as rebuilt:
        assert rebuilt.all(Wash) == washes


def test_a_shunt_and_a_divider_rescale_their_captures(campaign):
    coat(campaign, 1000, day=0), coat(campaign, 1000, day=1)
    before = campaign.waveform("W000003")
    amend_shunt(campaign, 10e3, 5e3, "wrong shunt", period=period("2026-01-06", None))
    amend_divider(campaign, 1000, 1100, "recalibrated")
    after = campaign.waveform("W000003")
    for name, factor in (("current", 2.01 / 1.01), ("voltage", 1.1)):
        np.testing.assert_allclose(after.channel(name).values, before.channel(name).values * factor)
    assert campaign.get(Capture, "W000003").measured_kv == pytest.approx(11)
    assert campaign.get(Capture, "W000001").shunt_ohm == 10e3
    with pytest.raises(CreepageError, match="They have: 5000, 10000"):
        amend_shunt(campaign, 1e3, 2e3, "why")


def test_choosing_classes_makes_exports_stale_and_moves_the_straddle_flag(campaign):
    id = coat(campaign, 460)
    export(campaign)
    assert "from EA to EB" in wash_of(campaign, id).flags[0]
    done = choose_scheme(campaign, load_scheme("iec60815-1986"), "the customer's classes")
    assert scheme_of(campaign).name == "iec60815-1986"
    assert (wash_of(campaign, id).flags, len(done.stale)) == ([], 1)


def test_a_wash_keeps_the_certificate_of_its_day(campaign):
    add_equipment(campaign, "Meter", "A212", certificate="1", due=date(2026, 1, 5), since=0)
    on_time, late = coat(campaign, 1000, day=0), coat(campaign, 1000, day=2)
    add_equipment(campaign, "meter", "A212", certificate="2", since=MONDAY + 3 * DAY)
    assert wash_of(campaign, on_time).flags == []
    assert wash_of(campaign, late).flags == overdue(campaign, MONDAY + 2 * DAY) != []
    assert wash_of(campaign, late).equipment["meter"]["certificate"] == "1"
    assert equipment_at(campaign, MONDAY + 4 * DAY)["meter"]["certificate"] == "2"


@pytest.mark.parametrize("text", ["01/02/2027", "2027-02-30", "soon", "9999-12-31"])
def test_a_doubtful_date_is_refused(text):
    with pytest.raises(CreepageError, match="2027-03-31"):
        parse_day(text, "Due")


def test_standards_follow_the_makers_tables():
    assert standard_at(0.1413, 20) == pytest.approx(0.1278, rel=1e-3)
    assert standard_at(1.288, 15) == pytest.approx(1.048, rel=5e-3)


def test_a_failed_check_flags_the_washes_between_passes_until_it_is_withdrawn(campaign):
    coat(campaign, 1000, day=0)
    assert check(campaign, 1280, day=1).passed
    before = coat(campaign, 1000, day=2)
    failed = check(campaign, 1413, day=3)
    after = coat(campaign, 1000, day=4)
    check(campaign, 1275, day=5)
    coat(campaign, 1000, day=6)
    amend_washes(campaign, [before], [TypedSurface(volume="110 ml")], "misread")

    assert [wash.coating for wash in affected_washes(campaign, failed)] == [before, after]
    assert [wash.coating for wash in campaign.all(Wash) if wash.flags] == [before, after]
    withdraw_check(campaign, failed.id, "compensation was on")
    assert not any(wash.flags for wash in campaign.all(Wash))
    with pytest.raises(CreepageError, match="nothing was recorded"):
        check(campaign, 1.28, day=7)


def test_a_wash_that_is_entered_after_a_failed_check_is_flagged_by_its_own_day(campaign):
    check(campaign, 1280, day=1), check(campaign, 1413, day=3), check(campaign, 1275, day=5)
    late = [coat(campaign, 1000, day=day) for day in (0, 2, 4, 6)]
    assert [wash.coating for wash in campaign.all(Wash) if wash.flags] == late[1:3]


def test_the_planner_waits_for_evidence_then_finds_the_recipe(campaign):
    assert "No amount of NaCl" in plan(campaign).advice
    for _ in range(4):
        coat(campaign, 1000, nacl_g=30)
    assert plan(campaign).curve is None
    coat(campaign, 300, nacl_g=9, specimen="A2"), coat(campaign, 700, nacl_g=21)
    coat(campaign, None, nacl_g=110)
    coat(campaign, 3000, nacl_g=1, simulated=True, specimen="SIM")
    export(campaign)
    set_class_target(campaign, 9), set_class_target(campaign, 2)

    planned = plan(campaign)
    counts = [(each.done, each.in_flight, each.short) for each in planned.classes]
    assert counts == [(1, 0, 1), (1, 0, 1), (4, 0, 0), (0, 0, 2), (0, 1, 1)]
    assert planned.shortest.name == "ED"
    suggestion = planned.shortest.suggestion
    assert work_out(inputs(suggestion.g_per_l * 1000 / 30)).severity_class == "ED"
    assert suggestion.extrapolated
    assert not any(staleness(campaign, each) for each in products(campaign))
    order = next_coatings(planned, 99, seed=1)
    assert sorted(aim.name for _, aim in order) == ["EA", "EB", "ED", "ED", "EE"]
    assert {specimen for specimen, _ in order} == {"A1", "A2"}
    assert next_coatings(replace(planned, specimens=[]), 3) == []


@pytest.mark.parametrize("recipe", ["insulator-a", "inclined-plane"])
def test_the_planner_leaves_out_other_kinds_of_test(campaign, recipe):
    frozen = load_recipe(recipe).model_dump(mode="json")
    campaign.add(Specimen(id="I1", kind=frozen["specimen"]["kind"]))
    campaign.add(Specimen(id="I2", kind=frozen["specimen"]["kind"]))
    run = campaign.add(Run(specimen="I1", recipe=frozen, bench={}))
    assert plan(campaign).specimens == []

    for salt in (9, 15, 21, 30):
        coat(campaign, salt * 30, nacl_g=salt)
    before = plan(campaign)
    layer = campaign.add(Coating(specimen="I1", nacl_g=160, kaolin_g=40, water_ml=1000))
    campaign.log(Entry(run.id, "coat", "coated", MONDAY, "", {"coating": layer.id}))
    assert plan(campaign) == before
    assert before.curve and before.specimens == ["A1"]
