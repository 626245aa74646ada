import json
import os
import shutil
from pathlib import Path

import pytest

from app.report.content.blocks import as_text
from app.report.content.coating import trace
from app.report.content.snapshot import CampaignSnapshot
from creepage import CreepageError, open_campaign, read_waveform
from creepage.campaign import migration
from creepage.campaign.backup import backup
from creepage.campaign.dataset import exclude
from creepage.campaign.rebuild import rebuild
from creepage.campaign.records import Capture, Coating, Run, Specimen, Status, Wash
from creepage.campaign.verify import verify_folder
from protocols.recipes.recipe import load_recipe
from protocols.specimen_corrections import amend_specimen
from protocols.specimens import register_specimen, require_testable
from tests.campaign.samples import add_capture, drop_line, everything, fill


def stored(folder):
    with open_campaign(folder) as campaign:
        return everything(campaign)


def spoil_line(folder, text):
    path = folder / "campaign.jsonl"
    head, _, tail = path.read_bytes().rpartition(text)
    assert head
    path.write_bytes(head + text.swapcase() + tail)


def test_a_deleted_database_comes_back_whole(campaign, creepage):
    exclude(campaign, "W000002", "noisy")
    before = everything(campaign)
    campaign.close()
    (campaign.folder / "campaign.sqlite").unlink()
    where = ("--campaign", campaign.folder)
    assert "creepage rebuild" in creepage("captures", *where, ok=False).stderr
    done = json.loads(creepage("rebuild", *where, "--json").stdout)
    assert (done["lost"], done["problems"], done["recovered"]["washes"]) == ([], [], 4)
    assert stored(campaign.folder) == before


@pytest.mark.parametrize("names", [["campaign.sqlite"], ["campaign.sqlite", "campaign.jsonl"]])
def test_an_older_database_is_noticed_before_an_id_is_reused(campaign, names):
    folder = campaign.folder
    campaign.close()
    older = {name: (folder / name).read_bytes() for name in names}
    with open_campaign(folder, write=True) as later:
        add_capture(later, later.add(Coating(specimen="A")).id)
        captures = later.all(Capture)
    for name, content in older.items():
        (folder / name).write_bytes(content)
    for write in (False, True):
        with pytest.raises(CreepageError, match="is older than"):
            open_campaign(folder, write=write)
    assert "W000006" in verify_folder(folder).problems[-1]
    done = rebuild(folder)
    assert bool(done.lost) == ("campaign.jsonl" in names)
    assert (done.set_aside / "campaign.sqlite").read_bytes() == older["campaign.sqlite"]
    with open_campaign(folder, write=True) as rebuilt:
        assert rebuilt.all(Capture) == captures
        assert rebuilt.add(Coating(specimen="A")).id == "C0006"


def test_an_older_database_under_the_write_ahead_log_of_a_crash(tmp_path):
    with open_campaign(tmp_path / "live", write=True) as campaign:
        fill(campaign)
    older = (campaign.folder / "campaign.sqlite").read_bytes()
    for _ in range(2):
        with open_campaign(campaign.folder, write=True) as campaign:
            fill(campaign, [0.1] * 10)
            before = everything(campaign)
            shutil.rmtree(tmp_path / "crashed", ignore_errors=True)
            crashed = shutil.copytree(campaign.folder, tmp_path / "crashed")
    (crashed / "campaign.sqlite").write_bytes(older)
    assert verify_folder(crashed).problems or stored(crashed) == before
    assert not rebuild(crashed).verification.problems
    assert stored(crashed) == before


def test_the_database_of_another_campaign_is_not_mixed_in(campaign, tmp_path):
    before = everything(campaign)
    campaign.close()
    with open_campaign(tmp_path / "other", write=True) as other:
        fill(other, [0.3] * 8)
    shutil.copy(other.folder / "campaign.sqlite", campaign.folder)
    with pytest.raises(CreepageError, match="another campaign"):
        open_campaign(campaign.folder, write=True)
    assert "not used" in rebuild(campaign.folder).lost[0]
    assert stored(campaign.folder) == before


def test_the_capture_files_alone_give_every_capture_and_say_what_is_gone(campaign):
    run = campaign.add(Run(specimen="A", recipe={}, bench={}))
    add_capture(campaign, "C0001", run=run.id, simulated=True)
    campaign.close()
    for name in ("campaign.sqlite", "campaign.jsonl"):
        (campaign.folder / name).unlink()
    campaign.capture_path("W000002").write_bytes(b"damaged")
    done = rebuild(campaign.folder)
    assert all(word in " ".join(done.lost) for word in ("W000002", "washes", "R0001", "specimen A"))
    assert (len(done.verification.captures), done.verification.problems) == (5, [])
    assert campaign.capture_path("W000002").read_bytes() == b"damaged"
    with open_campaign(campaign.folder, write=True) as rebuilt:
        assert rebuilt.waveform("W000003").channel("current").values.max() == pytest.approx(2e-3)
        assert rebuilt.get(Capture, "W000006").simulated
        assert add_capture(rebuilt).id == "W000007"


def test_a_label_lost_from_both_copies_is_named_and_an_amendment_is_not_undone(campaign):
    exclude(campaign, "W000002", "noisy")
    campaign.close()
    (campaign.folder / "campaign.sqlite").unlink()
    spoil_line(campaign.folder, b"L0002")
    spoil_line(campaign.folder, b'"status":"excluded"')
    assert "row 2 of washes" in rebuild(campaign.folder).lost[0]
    with open_campaign(campaign.folder) as rebuilt:
        assert [wash.id for wash in rebuilt.all(Wash)] == ["L0001", "L0003", "L0004"]
        assert rebuilt.get(Capture, "W000002").status is Status.EXCLUDED


@pytest.mark.parametrize("spoil", [spoil_line, drop_line])
def test_a_damaged_second_copy_is_reported_and_written_again(campaign, spoil):
    before = everything(campaign)
    campaign.close()
    spoil(campaign.folder, b"L0002")
    assert "campaign.jsonl" in verify_folder(campaign.folder).problems[0]
    done = rebuild(campaign.folder)
    assert (done.lost, done.verification.problems, stored(campaign.folder)) == ([], [], before)


@pytest.mark.parametrize("kept", [0, 0.5, 0.99])
def test_a_second_copy_that_was_cut_short_catches_up(campaign, kept):
    path = campaign.folder / "campaign.jsonl"
    whole = path.read_bytes()
    path.write_bytes(whole[: int(len(whole) * kept)])
    add_capture(campaign)
    assert not verify_folder(campaign.folder).problems
    assert path.read_bytes().startswith(whole)


def test_it_is_refused_during_a_run(campaign):
    with pytest.raises(CreepageError, match="Another Creepage"):
        rebuild(campaign.folder)


@pytest.mark.parametrize("lose_database", [False, True])
def test_a_later_format_renames_a_key_of_frozen_recipes(
    campaign, tmp_path, monkeypatch, lose_database
):
    campaign.add(Run(specimen="A", recipe={"old": 5}, bench={}))
    campaign.close()
    script = tmp_path / "next.sql"
    script.write_text(
        "UPDATE runs SET settings_version = 2, recipe = json_object('new', json_extract(recipe,"
        " '$.old')) WHERE settings_version = 1; ALTER TABLE washes ADD COLUMN later TEXT;"
    )
    monkeypatch.setattr(migration, "MIGRATIONS", [*migration.MIGRATIONS, script])
    if lose_database:
        (campaign.folder / "campaign.sqlite").unlink()
        assert not rebuild(campaign.folder).lost
    for write in (False, True):
        with open_campaign(campaign.folder, write=write) as opened:
            assert [(run.recipe, run.settings_version) for run in opened.all(Run)] == [
                ({"new": 5}, 2)
            ]
    assert not verify_folder(campaign.folder).problems


def test_a_capture_file_is_read_with_its_corrections_or_says_that_it_is_not(
    campaign, tmp_path, creepage
):
    campaign.amend(campaign.get(Capture, "W000003"), "wrong shunt", current_gain=1e-3)
    path = campaign.capture_path("W000003")
    inside, alone = read_waveform(path), read_waveform(shutil.copy(path, tmp_path / "x.h5"))
    peaks = [waveform.channel("current").values.max() for waveform in (inside, alone)]
    assert peaks == pytest.approx([2e-2, 2e-3])
    assert (inside.warnings, "first stored" in alone.warnings[0]) == ((), True)
    assert "C0002" in creepage("inspect", tmp_path / "x.h5").stdout
    simulated = campaign.capture_path(add_capture(campaign, simulated=True).id)
    assert "SIMULATED" in read_waveform(simulated).details.values()


def lose_records(campaign):
    campaign.close()
    for name in ("campaign.sqlite", "campaign.jsonl"):
        (campaign.folder / name).unlink()


@pytest.mark.parametrize(
    ("pages", "washes", "runs"), [(-0.001, 1, 3), (-1, 1, 3), (12, 1, 0), (9.999, 0, 0)]
)
def test_a_format_1_database_that_was_cut_short_gives_what_it_still_holds(
    tmp_path, pages, washes, runs
):
    shutil.unpack_archive(Path(__file__).parent.parent / "fixtures" / "format-1.zip", tmp_path)
    folder = tmp_path / "campaign"
    with open_campaign(folder) as whole:
        right = whole.all(Wash), whole.all(Run)
    path = folder / "campaign.sqlite"
    os.truncate(path, round(pages * 4096) % path.stat().st_size)
    done = rebuild(folder)
    assert done.lost
    with open_campaign(folder) as rebuilt:
        found = rebuilt.all(Wash), rebuilt.all(Run)
    assert found[0] == right[0][:washes]
    assert len(found[1]) >= runs
    assert all(run in right[1] for run in found[1])


def test_a_short_database_without_its_second_copy_keeps_its_labels(campaign):
    washes = campaign.all(Wash)
    campaign.close()
    (campaign.folder / "campaign.jsonl").unlink()
    os.truncate(path := campaign.folder / "campaign.sqlite", path.stat().st_size - 4096)
    rebuild(campaign.folder)
    with open_campaign(campaign.folder) as rebuilt:
        assert rebuilt.all(Wash) == washes


def test_a_label_outlives_its_coating_and_its_captures(campaign):
    campaign.close()
    for path in (campaign.folder / "campaign.sqlite", campaign.capture_path("W000003")):
        path.unlink()
    for text in (b'"id":"C0002"', b'"id":"W000003"'):
        drop_line(campaign.folder, text)
    done = rebuild(campaign.folder)
    assert (done.recovered["washes"], "W000003" in " ".join(done.lost)) == (4, True)


@pytest.mark.parametrize("worked_since", [False, True])
def test_the_database_of_a_backup_is_taken_after_a_rebuild_from_captures(
    campaign, tmp_path, worked_since
):
    backup(campaign, saved := tmp_path / "copy")
    add_capture(campaign, "C0004")
    before, folder = everything(campaign), campaign.folder
    lose_records(campaign)
    assert f"backup in {saved}" in rebuild(folder).advice
    if worked_since:
        with open_campaign(folder, write=True) as rebuilt:
            rebuilt.add(Wash(coating="C0004", esdd_mg_cm2=0.5))
        before = stored(folder)
    shutil.copy(saved / "campaign.sqlite", folder)
    with pytest.raises(CreepageError, match="from before this campaign was rebuilt"):
        open_campaign(folder)
    done = rebuild(folder)
    assert ("cannot be merged" in done.lost[0], stored(folder)) == (worked_since, before)


def test_a_missing_file_is_a_loss(campaign):
    campaign.close()
    campaign.capture_path("W000002").unlink()
    said = " ".join(rebuild(campaign.folder).lines())
    assert ("W000002" in said, "No loss" in said) == (True, False)


def test_what_is_lost_keeps_its_id_and_nothing_is_invented(campaign):
    for _ in range(2):
        run = campaign.add(Run(specimen="A", recipe={}, bench={}))
    add_capture(campaign, "C0001", run=run.id)
    lose_records(campaign)
    for id in ("W000003", "W000004"):
        campaign.capture_path(id).unlink()
    assert "R0002 are lost, with their recipes and journals" in " ".join(
        rebuild(campaign.folder).lost
    )
    (campaign.folder / "campaign.sqlite").unlink()
    rebuild(campaign.folder)
    with open_campaign(campaign.folder, write=True) as rebuilt:
        assert "unknown by unknown" in "".join(as_text(trace(CampaignSnapshot(rebuilt), "W000002")))
        assert rebuilt.add(Run(specimen="A", recipe={}, bench={})).id == "R0003"
        assert rebuilt.add(Coating(specimen="A")).id == "C0005"


@pytest.mark.parametrize("run_survives", [False, True])
def test_the_kind_of_a_lost_specimen_is_not_invented(campaign, run_survives):
    if run_survives:
        campaign.add(Run(specimen="A", recipe={"specimen": {"kind": "trough"}}, bench={}))
    campaign.close()
    (campaign.folder / "campaign.sqlite").unlink()
    drop_line(campaign.folder, b'"table":"specimens"')
    rebuild(campaign.folder)
    with open_campaign(campaign.folder) as rebuilt:
        assert rebuilt.get(Specimen, "A").kind == ("trough" if run_survives else "unknown")


def test_a_specimen_of_unknown_kind_is_completed_by_its_next_test(campaign):
    lose_records(campaign)
    rebuild(campaign.folder)
    recipe = load_recipe("insulator-a")
    with open_campaign(campaign.folder, write=True) as rebuilt:
        amend_specimen(rebuilt, "A", {"maker": "M"}, "from the nameplate")
        with pytest.raises(CreepageError, match="--kind"):
            require_testable(rebuilt.get(Specimen, "A"), recipe)
        done = register_specimen(rebuilt, recipe, "A", {"area_cm2": "500 cm2"}, operator="me")
        assert done.kind == "insulator"
