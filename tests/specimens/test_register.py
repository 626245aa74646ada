import csv
import json
import random

import pytest
from typer.testing import CliRunner

from app.main import cli
from app.report.content.snapshot import CampaignSnapshot
from calibration.readings import typed_reading
from calibration.wash import WashInputs
from creepage import CreepageError, open_campaign
from creepage.campaign.dataset import labelled
from creepage.campaign.rebuild import rebuild
from creepage.campaign.records import Coating, Specimen, Wash
from creepage.campaign.specimen_names import name_at, names_held, renamings, under_todays_names
from creepage.campaign.verify import verify
from creepage.exporting.export import export
from creepage.importing.known import Known
from protocols.bench.bench_log import BenchLog
from protocols.bench.status import HighVoltageState
from protocols.engine.voltage_history import logged_voltages
from protocols.journal.events import Ending, Logged, StepDone, VoltageChanged
from protocols.journal.history import last_voltage
from protocols.specimen_corrections import amend_specimen
from protocols.specimen_history import history_of
from protocols.specimens import add_specimen, register_fields
from protocols.washing import wash_coating
from tests.campaign.samples import drop_line, everything


def rename(campaign, old, new):
    return amend_specimen(campaign, old, {"name": new}, "Mislabelled")


def test_the_commands_register_correct_and_show(tmp_path, picture):
    def command(*arguments):
        arguments = [*map(str, arguments), "--campaign", str(tmp_path / "new")]
        return CliRunner().invoke(cli, arguments, catch_exceptions=False).stdout

    plate = ("--maker", "Müller & Söhne", "--serial", "007", "--area", "0,05 m2")
    command("specimen", "add", "A1", *plate, "--continuous", "9000 V", "--photo", picture)
    command("amend", "specimen", "a1", "--name", "A3", "--serial", "", "--reason", "Wrong tag")
    assert command("specimen", "list") == "A3: arrester, Müller & Söhne, coatings: 0\n"
    assert "Serial number: 007 → none; Name: A1 → A3" in command("specimen", "show", "A3")
    shown = json.loads(command("specimen", "show", "A3", "--json"))
    assert (shown["specimen"]["area_cm2"], shown["specimen"]["continuous_kv"]) == (500, 9)
    assert (shown["former_names"], shown["photos"][0]["source"]) == (["A1"], picture.name)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"name": "a"}, "specimen A already"),
        ({"name": " "}, "name"),
        ({"area_cm2": "500"}, "unit"),
        ({"area_cm2": ""}, "cannot be left empty"),
        ({"continuous_kv": ""}, "cannot be left empty"),
        ({"rated_kv": "8 kV"}, "above its rated"),
        ({"overvoltage_curve": "8 kV for 9 s"}, "must end above"),
        ({"kind": "bushing"}, "kind"),
        ({"varistors": "2.5"}, "varistors"),
        ({"note": "x" * 501}, "500 characters"),
    ],
)
def test_a_correction_that_cannot_be_meant_changes_nothing(campaign, typed, message):
    before = everything(campaign)
    with pytest.raises(CreepageError, match=message):
        amend_specimen(campaign, "B", {"maker": "New", "name": "B2"} | typed, "Why")
    assert everything(campaign) == before


def test_a_corrected_area_reaches_the_esdd_and_untouched_values_stay(campaign):
    add_specimen(campaign, "C", {"area_cm2": "500 cm2", "creepage_mm": "12.3456789012345 in"})
    coating = campaign.add(Coating(specimen="C")).id
    inputs = WashInputs.simple(typed_reading("700 uS/cm", "20 C", "off"), 100, 500)
    before = wash_coating(campaign, coating, inputs, operator="day shift", at=1e9).esdd_mg_cm2
    form = {field.name: field.default for field in register_fields(campaign.get(Specimen, "C"))}
    done = amend_specimen(campaign, "C", form | {"area_cm2": "250 cm²", "name": "D"}, "Measured")
    assert campaign.find(Wash, coating=coating).esdd_mg_cm2 == pytest.approx(2 * before)
    assert [a.field for a in done.amendments if a.table == "specimens"] == ["area_cm2", "id"]
    told = " ".join(event.details for event in history_of(campaign, "D").events)
    assert "Washed area: 500 cm² → 250 cm²" in told
    assert f"ESDD: {before:.4g} mg/cm² → {2 * before:.4g} mg/cm²" in told


def test_a_renamed_specimen_keeps_its_references_and_its_split(campaign, tmp_path):
    def exported(name):
        export(campaign, tmp_path / name, test_fraction=0.5)
        with (tmp_path / name).open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(line for line in file if not line.startswith("#")))

    before, paired = exported("before.csv"), [row.reference.id for row in labelled(campaign)]
    amend_specimen(campaign, "A", {"maker": "Acme"}, "From the plate")
    assert rename(campaign, "A", "Z'; --").stale
    for old, new in zip(before, exported("after.csv"), strict=True):
        assert (new["specimen"], new["split"]) == ("Z'; --", old["split"])
    assert [row.reference.id for row in labelled(campaign)] == paired
    assert verify(campaign).problems == []
    snapshot = CampaignSnapshot(campaign)
    own = snapshot.amendments_of([snapshot.specimens["Z'; --"]])
    assert [change.field for change in own] == ["maker", "id"]


def test_an_old_file_list_still_finds_a_renamed_specimen_and_its_coatings(campaign):
    campaign.add(Coating(id="B/first", specimen="B"))
    rename(campaign, "B", "C")
    known = Known(campaign, [("b", "first")])
    assert known.specimen(Specimen(id="b")).id == "C"
    assert (known.coating(Coating(id="first", specimen="C")).id, known.new) == ("B/first", [])


def test_names_can_be_swapped_and_used_again_and_each_specimen_keeps_its_past(campaign):
    dice, past, revision = random.Random(3), {"A": ["A"], "B": ["B"]}, campaign.revision
    for number in range(25):
        name, free = dice.choice(sorted(past)), dice.choice(sorted(set("ABCDE") - set(past)))
        if number == 12:
            add_specimen(campaign, free, {})
            past[free] = [free]
            late = past[free]
            continue
        rename(campaign, name, free)
        (names := past.pop(name)).append(free)
        past[free] = names
    changes = under_todays_names(renamings(campaign))
    for name, names in past.items():
        assert [held.name for held in names_held(renamings(campaign), name)] == names[::-1]
        assert [change.new for change in changes if change.record == name] == names[1:]
        if names is not late:
            assert name_at(campaign, name, revision) == names[0]
    assert verify(campaign).problems == []


@pytest.mark.parametrize("lost", [b"nothing at all", b'"table":"captures","rowid"'])
def test_a_rebuild_gives_no_correction_to_the_next_holder_of_a_name(campaign, lost):
    amend_specimen(campaign, "A", {"area_cm2": "300 cm2", "name": "Old"}, "Mislabelled")
    add_specimen(campaign, "A", {"area_cm2": "700 cm2"})
    before = everything(campaign)
    campaign.close()
    (campaign.folder / "campaign.sqlite").unlink()
    drop_line(campaign.folder, lost)
    assert rebuild(campaign.folder).verification.problems == []
    with open_campaign(campaign.folder) as rebuilt:
        assert everything(rebuilt) == before


def test_a_paused_run_goes_on_under_the_new_name_with_its_time_above_uc(lab):
    lab.work(run := lab.start(), listener=lab.pause_at(StepDone, "reference/10kV"))
    used = last_voltage(lab.campaign, specimen="A1").event.overvoltage_s
    with pytest.raises(CreepageError, match="abort that run"):
        amend_specimen(lab.campaign, "A1", {"kind": "insulator"}, "Wrong")
    rename(lab.campaign, "A1", "A2")
    seen = []
    on = {"mount": lambda _: seen.append(lab.bench.status().voltage.overvoltage_s)}
    assert lab.work(run, on) is Ending.FINISHED
    assert seen[0] == used > 0
    assert {row.capture.specimen for row in labelled(lab.campaign) if row.reference} == {"A2"}


def test_time_above_uc_from_driving_by_hand_follows_the_specimen_and_not_the_name(lab):
    def drive(name, seconds, at):
        change = VoltageChanged(state=HighVoltageState.OFF, kilovolts=0, overvoltage_s=seconds)
        log.note_voltage(name, Logged(change, "", "", at, ""))

    def known(name):
        return [each.event.overvoltage_s for each in logged_voltages(log, lab.campaign, name)]

    log = BenchLog(None, lab.simulated.bench)
    add_specimen(lab.campaign, "A1", {})
    drive("A1", 50, at=1)
    rename(lab.campaign, "A1", "A2")
    add_specimen(lab.campaign, "A1", {})
    assert (known("A2"), known("A1")) == ([50], [])
    drive("A1", 3, at=1e11)
    assert (known("A2"), known("A1")) == ([], [3])
