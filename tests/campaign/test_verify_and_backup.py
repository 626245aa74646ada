import json
import shutil
import threading
from pathlib import Path

import pytest

from creepage import CreepageError, open_campaign
from creepage.campaign.backup import backup, restore
from creepage.campaign.backup_age import last_backup
from creepage.campaign.dataset import exclude, include, labelled
from creepage.campaign.losses import write_off
from creepage.campaign.rebuild import rebuild
from creepage.campaign.records import Capture
from creepage.campaign.verify import verify, verify_folder
from creepage.progress import Cancelled
from tests.campaign.samples import add_capture, cancel_at, files_in, fill, link_captures


def test_leftovers_of_a_kill_are_not_problems(campaign, creepage):
    (campaign.folder / "captures" / ".W000007.unfinished").write_bytes(b"half")
    shutil.copy(campaign.capture_path("W000001"), campaign.capture_path("W000006"))
    found = json.loads(creepage("verify", "--campaign", campaign.folder, "--json").stdout)
    assert (len(found["captures"]), found["problems"], len(found["leftovers"])) == (5, [], 2)


def test_each_cut_altered_or_missing_capture_is_named(campaign, creepage):
    cut, altered, missing = (campaign.capture_path(f"W00000{n}") for n in (2, 3, 4))
    cut.write_bytes(cut.read_bytes()[:-1])
    altered.write_bytes(altered.read_bytes()[:-1] + b"\x55")
    missing.unlink()
    done = creepage("verify", "--campaign", campaign.folder, "--json", ok=False)
    named = [problem.split()[1] for problem in json.loads(done.stdout)["problems"]]
    assert named == ["W000002", "W000003", "W000004"]


def test_a_damaged_database_is_a_finding_and_never_a_crash(campaign):
    campaign.close()
    path = campaign.folder / "campaign.sqlite"
    sound = path.read_bytes()
    for content in (sound[:0], sound[:100], sound[: len(sound) // 2], sound[:8192] + bytes(99_999)):
        path.write_bytes(content)
        assert verify_folder(campaign.folder).problems


def test_backup_during_a_run_and_restore(campaign, tmp_path, creepage):
    (campaign.folder / "notes.txt").write_text("the lab's own")
    recorder = threading.Thread(target=lambda: [add_capture(campaign) for _ in range(30)])
    recorder.start()
    assert not backup(campaign, tmp_path / "monday").problems
    recorder.join()
    creepage("restore", tmp_path / "monday", "--campaign", tmp_path / "again")
    with open_campaign(tmp_path / "again", write=True) as again:
        assert (again.uuid, labelled(again)) == (campaign.uuid, labelled(campaign))
        add_capture(again)
        assert not verify(again).problems
    assert (tmp_path / "again" / "notes.txt").read_text() == "the lab's own"


def test_nothing_is_overwritten(campaign, tmp_path):
    (tmp_path / "empty").mkdir()
    backup(campaign, tmp_path / "empty")
    before = files_in(tmp_path)
    with pytest.raises(CreepageError, match="not empty"):
        restore(tmp_path / "empty", campaign.folder)
    with pytest.raises(CreepageError, match="inside the campaign"):
        backup(campaign, campaign.folder / "copy")
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("fraction", [0.3, 0.9])
def test_a_cancelled_backup_leaves_nothing(campaign, tmp_path, fraction):
    before = files_in(tmp_path)
    with pytest.raises(Cancelled):
        backup(campaign, tmp_path / "copy", cancel_at(fraction))
    assert files_in(tmp_path) == before


def test_a_damaged_capture_does_not_stop_the_rest_being_saved(campaign, tmp_path, creepage):
    campaign.capture_path("W000002").write_bytes(b"")
    done = creepage("backup", tmp_path / "copy", "--campaign", campaign.folder, ok=False)
    assert "W000002" in done.stderr
    assert len(verify_folder(tmp_path / "copy").problems) == 1


def test_a_copy_that_does_not_read_back_is_not_kept(campaign, tmp_path, monkeypatch):
    monkeypatch.setattr(
        shutil,
        "copyfile",
        lambda source, target: target.write_bytes(source.read_bytes() * (source.suffix != ".h5")),
    )
    with pytest.raises(CreepageError, match="did not read back"):
        backup(campaign, tmp_path / "copy")
    assert not (tmp_path / "copy").exists()


def test_captures_on_another_disk_are_backed_up(campaign, tmp_path):
    link_captures(campaign, tmp_path / "big disk")
    add_capture(campaign)
    found = backup(campaign, tmp_path / "copy")
    assert (len(found.captures), found.problems) == (6, [])
    assert not (tmp_path / "copy" / "captures").is_symlink()
    (tmp_path / "big disk").rename(tmp_path / "unplugged")
    for found in (verify(campaign), backup(campaign, tmp_path / "copy", update=True)):
        assert ["Connect that disk" in problem for problem in found.problems] == [True]
    for work in (
        lambda: write_off(campaign, ["W000001"], "gone"),
        lambda: rebuild(campaign.folder),
    ):
        with pytest.raises(CreepageError, match="Connect that disk"):
            work()


def test_an_update_copies_only_what_is_new(campaign, tmp_path, creepage):
    saved, copied = tmp_path / "copy", []
    assert last_backup(campaign.folder) is None
    backup(campaign, saved)
    add_capture(campaign)
    exclude(campaign, "W000002", "noisy")
    (campaign.folder / "notes.txt").write_text("new")
    backup(
        campaign, saved, lambda _, doing: copied.append(Path(doing.split()[-1]).name), update=True
    )
    assert [name for name in copied if "." in name] == [
        "W000006.h5",
        "notes.txt",
        "campaign.sqlite",
    ]
    assert last_backup(campaign.folder).folder == str(saved)
    creepage("backup", saved, "--update", "--campaign", campaign.folder)
    assert "--update" in creepage("backup", saved, "--campaign", campaign.folder, ok=False).stderr
    (saved / "campaign.sqlite").unlink()
    assert not rebuild(saved).lost
    with open_campaign(saved) as copy:
        assert copy.all(Capture) == campaign.all(Capture)


def test_an_update_never_spoils_a_good_backup(campaign, tmp_path):
    saved, older, other = tmp_path / "copy", tmp_path / "older", tmp_path / "other"
    backup(campaign, older)
    exclude(campaign, "W000002", "noisy")
    backup(campaign, saved)
    with open_campaign(other, write=True) as another:
        fill(another, [0.1] * 6)
    before = {path: path.read_bytes() for path in saved.rglob("*.*")}
    for source in (older, other):
        with pytest.raises(CreepageError, match="does not have"):
            backup(source, saved, update=True)
    with open_campaign(older, write=True) as diverged:
        exclude(diverged, "W000003", "another history")
        exclude(diverged, "W000002", "another reason")
    with pytest.raises(CreepageError, match="does not have"):
        backup(older, saved, update=True)
    campaign.capture_path("W000003").write_bytes(b"damaged")
    campaign.query("UPDATE washes SET esdd_mg_cm2 = 9 WHERE id = 'L0001'")
    with pytest.raises(CreepageError, match="L0001"):
        backup(campaign, saved, update=True)
    assert {path: path.read_bytes() for path in before} == before
    campaign.close()
    rebuild(campaign.folder)
    backup(campaign.folder, saved, update=True)
    assert not verify_folder(saved).problems


def test_an_update_keeps_naming_a_bad_capture_until_it_is_put_right(campaign, tmp_path):
    damaged, missing = map(campaign.capture_path, ("W000002", "W000003"))
    sound = {path: path.read_bytes() for path in (damaged, missing)}
    damaged.write_bytes(b"")
    missing.unlink()
    for update in (False, True):
        assert len(backup(campaign, tmp_path / "copy", update=update, recheck=False).problems) == 2
    for path, content in sound.items():
        path.write_bytes(content)
    backup(campaign, tmp_path / "copy", update=True, recheck=False)
    assert not verify_folder(tmp_path / "copy").problems


def test_a_campaign_that_will_not_open_is_still_backed_up(campaign, tmp_path):
    campaign.close()
    (campaign.folder / "campaign.sqlite").write_bytes(b"not a database" * 100)
    assert backup(campaign.folder, tmp_path / "copy").problems
    assert len(rebuild(tmp_path / "copy").verification.captures) == 5


@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize("cut", [None, 0, 3000, -2])
def test_a_missing_or_short_second_copy_is_named_and_not_passed_on(
    campaign, tmp_path, cut, is_open
):
    backup(campaign, tmp_path / "earlier")
    if not is_open:
        campaign.close()
    path = campaign.folder / "campaign.jsonl"
    path.unlink() if cut is None else path.write_bytes(path.read_bytes()[:cut])
    assert str(path) in verify_folder(campaign.folder).problems[0]
    for name, update in (("new", False), ("earlier", True)):
        assert str(path) in backup(campaign.folder, tmp_path / name, update=update).problems[0]
        assert not verify_folder(tmp_path / name).problems
    assert last_backup(campaign.folder).folder == str(tmp_path / "earlier")


def test_an_update_checks_both_sides_and_mends_the_backup(campaign, tmp_path):
    backup(campaign, saved := tmp_path / "copy")
    (saved / "captures" / "W000002.h5").write_bytes(b"damaged")
    (saved / "captures" / "W000003.h5").unlink()
    (saved / "campaign.jsonl").unlink()
    campaign.capture_path("W000004").write_bytes(b"damaged")
    found = backup(campaign, saved, update=True)
    assert [problem.split()[1] for problem in found.problems] == ["W000004"]
    mended, spare = found.notes
    assert all(name in mended for name in ("W000002", "W000003", "campaign.jsonl"))
    assert "sound copy of captures/W000004.h5" in spare
    assert not verify_folder(saved).problems


@pytest.mark.parametrize("name", ["unplugged/copy", "mount point/copy", "mount point"])
def test_an_update_never_makes_a_new_backup(campaign, tmp_path, name):
    (tmp_path / "mount point").mkdir()
    before = files_in(tmp_path)
    with pytest.raises(CreepageError, match="Connect its disk"):
        backup(campaign, tmp_path / name, update=True)
    assert files_in(tmp_path) == before


def test_a_capture_that_is_lost_for_good_is_written_off(campaign, tmp_path, creepage):
    path, where = campaign.capture_path("W000002"), ("--campaign", campaign.folder)
    sound = path.read_bytes()
    with pytest.raises(CreepageError, match="is sound"):
        write_off(campaign, ["W000002"], "no reason to")
    path.write_bytes(b"damaged")
    assert "write-off" in backup(campaign, tmp_path / "copy").advice[0]
    campaign.close()
    creepage("write-off", "W000002", "--reason", "disk fault", *where)
    with open_campaign(campaign.folder, write=True) as later:
        assert {each.reason for each in later.amendments()} == {"disk fault"}
        for found in (verify(later), backup(later, tmp_path / "copy", update=True)):
            assert (found.problems, found.notes) == ([], ["Written off as lost: W000002."])
        assert len(labelled(later)) == 3
        for change in (include, exclude):
            with pytest.raises(CreepageError, match="W000002"):
                change(later, "W000002", "not yet")
        path.write_bytes(sound)
        include(later, "W000002", "found on the old disk")
        assert not backup(later, tmp_path / "copy", update=True, recheck=False).problems
    assert not verify_folder(tmp_path / "copy").problems


def test_the_age_of_the_backup_is_told_but_not_inherited(campaign, tmp_path, creepage):
    backup(campaign, tmp_path / "copy")
    said = creepage("last-backup", "--campaign", campaign.folder).stdout
    assert said == f"Last good backup: just now, in {tmp_path / 'copy'}.\n"
    campaign.close()
    assert last_backup(shutil.copytree(campaign.folder, tmp_path / "twin")) is None


def test_a_new_backup_never_makes_the_folders_of_an_unplugged_disk(campaign, tmp_path):
    before = files_in(tmp_path)
    with pytest.raises(CreepageError, match="Connect its disk"):
        backup(campaign, tmp_path / "unplugged" / "copy")
    assert files_in(tmp_path) == before
    assert "same disk" in backup(campaign, tmp_path / "copy").notes[0]
