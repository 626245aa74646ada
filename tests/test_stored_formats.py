"""What each format stored must open, whole, for good. Never rewrite a fixture or these numbers."""

import json
import shutil
import sqlite3
import struct
from contextlib import closing
from pathlib import Path

import pytest

from creepage import CreepageError, open_campaign
from creepage.campaign.backup import backup
from creepage.campaign.rebuild import rebuild
from creepage.campaign.records import Capture, Check, Equipment, Outcome, Run, Wash
from creepage.campaign.series_file import open_series
from creepage.campaign.verify import verify, verify_folder
from creepage.monitoring.circuit import Circuit
from creepage.monitoring.monitor import Monitor
from creepage.monitoring.samples import stored_samples
from creepage.monitoring.series import stored_records, stored_series
from creepage.monitoring.zoom import SeriesTrend
from creepage.prediction.flashover.model import FlashoverModel
from creepage.prediction.severity.model import SeverityModel
from instruments.bench import Bench
from protocols.engine.board import board
from protocols.journal.events import Ending
from protocols.journal.history import recipe_of
from tests.campaign.samples import everything
from tests.prediction.severity.archive import shot

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(FIXTURES / "format-1.zip", tmp_path)
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("write", [False, True])
def test_the_campaign_opens_whole(stored, write):
    before = contents(stored)
    with open_campaign(stored / "campaign", write=write) as campaign:
        assert verify(campaign).problems == []
        counts = [len(campaign.all(kind)) for kind in (Capture, Run, Equipment, Check)]
        assert (counts, len(campaign.journal()), len(campaign.amendments())) == (
            [6, 3, 1, 1],
            129,
            5,
        )
        assert campaign.all(Wash)[0].esdd_mg_cm2 == pytest.approx(0.1074915246)
        assert campaign.all(Outcome)[0].summary["mean_ma"] == pytest.approx(46.127222)
        amperes = campaign.waveform("W000003").channel("current").values
        assert amperes.std() == pytest.approx(3.97302675e-4)
        assert board(campaign, 0)[0].handover == "Due tomorrow (day shift)"
    assert write or contents(stored) == before


def test_it_is_traced_reported_exported_and_corrected(stored, creepage):
    where = ("--campaign", stored / "campaign")
    assert "Measured again" in creepage("trace", "W000003", *where).stdout
    assert "no arc" in creepage("outcomes", *where).stdout
    creepage("report", stored / "report.pdf", *where)
    exported = json.loads(creepage("export", stored / "set.h5", *where, "--json").stdout)
    assert exported["rows"]["labelled"] == 2
    creepage("amend", "area", "A1", "--to", "255 cm2", "--reason", "Half of it", *where)
    with open_campaign(stored / "campaign") as campaign:
        assert campaign.all(Wash)[0].esdd_mg_cm2 == pytest.approx(2 * 0.1074915246)


def test_its_wetting_test_is_counted_again_to_the_stored_totals(stored):
    with open_campaign(stored / "campaign") as campaign:
        (outcome,) = campaign.all(Outcome)
        monitor = Monitor(Circuit(outcome.summary["voltage_v"], 30), outcome.summary["bins_ma"])
        for record in stored_records(campaign, outcome.run):
            monitor.restore(record.result)
    totals = monitor.totals() | {"end": outcome.summary["end"]}
    for key, stored_value in outcome.summary.items():
        is_float = isinstance(stored_value, float)
        assert totals[key] == (pytest.approx(stored_value, rel=1e-12) if is_float else stored_value)


def test_its_open_run_carries_on(stored, lab):
    run = lab.campaign.get(Run, "R0002")
    assert lab.work(run) is Ending.FINISHED
    assert lab.label(run).esdd_mg_cm2 == pytest.approx(lab.rig.true_esdd, rel=0.06)


def test_the_models_give_the_same_answers(stored):
    with open_campaign(stored / "campaign") as campaign:
        default = SeverityModel.load(stored / "default.h5").predict_capture(campaign, "W000003")
        paper = SeverityModel.load(stored / "xst-svm.h5").predict_capture(campaign, "W000003")
    interval = (default.low_mg_cm2, default.esdd_mg_cm2, default.high_mg_cm2)
    assert interval == pytest.approx((0.07848, 0.11147, 0.15511), rel=1e-3)
    assert (default.severity_class, paper.severity_class) == ("EC", "EB")
    network = FlashoverModel.load(stored / "flashover.h5")
    tests = ([230, mean / 2, mean, mean * 1.5, mean / 5] for mean in (20, 55, 90))
    assert list(map(network.predict_outcome, tests)) == [0, 1, 2]


def edit(folder, sql):
    with closing(sqlite3.connect(folder / "campaign.sqlite")) as database:
        database.executescript(sql)


def test_what_a_kill_left_in_format_1_is_no_problem_but_more_lost_rows_are(stored):
    folder = stored / "campaign"
    killed = shutil.copytree(folder, stored / "killed")
    edit(killed, "DELETE FROM captures WHERE id = 'W000006'")
    for write in (False, True):
        with open_campaign(killed, write=write) as campaign:
            found = verify(campaign)
        assert (found.problems, found.leftovers) == ([], ["W000006.h5"])
    edit(folder, "DELETE FROM captures WHERE id > 'W000004'")
    with pytest.raises(CreepageError, match="older than its captures"):
        open_campaign(folder, write=True)
    found = rebuild(folder).verification
    assert (len(found.captures), found.problems) == (6, [])


def test_migration_gives_no_checksum_to_a_damaged_label(stored):
    folder = stored / "campaign"
    with open_campaign(folder) as campaign:
        label = struct.pack(">d", campaign.all(Wash)[0].esdd_mg_cm2)
    path = folder / "campaign.sqlite"
    path.write_bytes(path.read_bytes().replace(label, struct.pack(">d", 0.9), 1))
    assert verify_folder(folder).problems
    for write in (False, True):
        with (
            pytest.raises(CreepageError, match="damaged"),
            open_campaign(folder, write=write) as campaign,
        ):
            campaign.all(Wash)
    assert "Compare the labels" in rebuild(folder).lost[0]


def test_a_changed_capture_of_format_1_is_put_right_from_its_file(stored):
    folder = stored / "campaign"
    with open_campaign(folder) as campaign:
        before = everything(campaign)
    edit(folder, "UPDATE captures SET mains_hz = 51 WHERE id = 'W000003'")
    assert "mains_hz" in verify_folder(folder).problems[0]
    assert not rebuild(folder).verification.problems
    with open_campaign(folder) as campaign:
        assert everything(campaign) == before


def test_a_backup_of_format_1_is_updated_after_the_migration(stored):
    backup(stored / "campaign", stored / "saved")
    with open_campaign(stored / "campaign", write=True) as campaign:
        assert not backup(campaign, stored / "saved", update=True).problems
        with open_campaign(stored / "saved") as saved:
            assert everything(saved) == everything(campaign)


@pytest.mark.parametrize("number", [1, 2, 3])
def test_frozen_recipes_and_benches_fit_todays_keys(tmp_path, number):
    """If this fails, a key was renamed or dropped: see `SETTINGS_VERSION`."""
    shutil.unpack_archive(FIXTURES / f"format-{number}.zip", tmp_path)
    with open_campaign(tmp_path / "campaign") as campaign:
        for run in campaign.all(Run):
            assert recipe_of(run).name == run.recipe["name"]
            assert Bench.model_validate(run.bench).mains_hz == 50


@pytest.mark.parametrize("lose_database", [False, True])
def test_format_2_opens_whole_also_from_its_second_copy(tmp_path, lose_database):
    shutil.unpack_archive(FIXTURES / "format-2.zip", tmp_path)
    if lose_database:
        (tmp_path / "campaign" / "campaign.sqlite").unlink()
        assert not rebuild(tmp_path / "campaign").lost
    with open_campaign(tmp_path / "campaign") as campaign:
        assert verify(campaign).problems == []
        counts = [len(campaign.all(kind)) for kind in (Capture, Run, Wash, Outcome)]
        assert (counts, len(campaign.journal()), len(campaign.amendments())) == (
            [8, 4, 1, 2],
            141,
            4,
        )
        totals = stored_series(campaign, "R0004").counted()[0].totals()
        assert totals["surges_seen"] == [0, 0, 0, 0, 112, 0, 0, 0]
        assert totals["mean_ma"] == pytest.approx(40.027601)
        assert campaign.all(Wash)[0].esdd_mg_cm2 == pytest.approx(0.109331517)
        amperes = campaign.waveform("W000003").channel("current").values
        assert amperes.std() == pytest.approx(0.000400414269)


@pytest.mark.parametrize("lose_database", [False, True])
def test_format_3_opens_whole_also_from_its_second_copy(tmp_path, lose_database):
    """Two plates at two levels on a digitizer, with a gap, every sample and a corrected shunt."""
    shutil.unpack_archive(FIXTURES / "format-3.zip", tmp_path)
    if lose_database:
        (tmp_path / "campaign" / "campaign.sqlite").unlink()
        assert not rebuild(tmp_path / "campaign").lost
    with open_campaign(tmp_path / "campaign") as campaign:
        assert verify(campaign).problems == []
        assert [run.position for run in campaign.all(Run, exposure="X0001")] == [1, 2]
        for run, result, stood_kv, initial_ma in [
            ("R0001", "withstood", 4.25, 25),
            ("R0002", "failed", 4, 10),
        ]:
            outcome, stored = campaign.find(Outcome, run=run), stored_series(campaign, run)
            assert (outcome.result, outcome.voltage_kv) == (result, 4.25)
            assert outcome.summary["withstood_kv"] == stood_kv
            totals = stored.counted()[0].totals()
            assert totals["surges_seen"] == outcome.summary["surges_seen"]
            assert totals["initial_ma"] == pytest.approx(initial_ma, rel=1e-3)
            assert ("over the limit" in totals["first_events_s"]) == outcome.failed
            held_ma = max(record.result.held_ma for record in stored.records())
            assert held_ma == pytest.approx(70 if outcome.failed else 25, rel=1e-3)
            assert len(SeriesTrend(campaign, run).between(0, 60, 100).gaps) == 1
        _, (_, raw), *_ = stored_samples(
            open_series(campaign, stored.parts[0].series, samples=True)
        )
        assert raw.channel("current").values.std() == pytest.approx(0.1, rel=1e-3)


def test_older_imports_keep_whether_they_had_a_date(stored):
    imported = "UPDATE captures SET source_sha256 = 'x', at = {} WHERE id = '{}';"
    edit(stored / "campaign", imported.format(1e9, "W000001") + imported.format(9.5, "W000002"))
    with open_campaign(stored / "campaign") as campaign:
        first, second, live, *_ = campaign.all(Capture)
    assert (first.recorded_at, second.recorded_at, live.recorded_at) == (1e9, None, live.at)


def test_the_models_of_format_2_give_the_same_answers(tmp_path):
    shutil.unpack_archive(FIXTURES / "models-format-2.zip", tmp_path)
    default, paper = (SeverityModel.load(tmp_path / f"{m}.h5") for m in ("default", "xst-svm"))
    record, clean = shot("MOA1", 0.14, 80).waveform, shot("MOA1", 0, 70).waveform
    for reference, specimen, interval in (
        (clean, "MOA1", (0.11807, 0.14027, 0.16595)),
        (None, "MOA1", (0.11832, 0.14045, 0.16603)),
        (None, None, (0.02392, 0.13793, 0.52413)),
    ):
        said = default.predict(record, reference, 10, None, 80, specimen=specimen)
        assert (said.low_mg_cm2, said.esdd_mg_cm2, said.high_mg_cm2) == pytest.approx(
            interval, 1e-3
        )
    assert paper.predict(record, clean, 10, None, 80).severity_class == "EC"
