import os

import pytest

from creepage import CreepageError, open_campaign
from creepage.campaign import snapshot
from creepage.campaign.backup import backup
from creepage.campaign.losses import write_off
from creepage.campaign.photos import MAX_PHOTO_MB
from creepage.campaign.rebuild import rebuild
from creepage.campaign.records import Photo, Specimen
from creepage.campaign.verify import verify, verify_folder
from protocols.specimen_corrections import amend_specimen, withdraw_photo
from protocols.specimen_history import history_of
from protocols.specimens import add_photos, add_specimen

STORED = "photos/F0001.png"


def test_one_refused_file_keeps_all_out(campaign, picture, tmp_path):
    (text := tmp_path / "notes.jpg").write_text("no picture")
    (huge := tmp_path / "huge.png").write_bytes(picture.read_bytes())
    os.truncate(huge, (MAX_PHOTO_MB + 1) * 10**6)
    for bad, message in ((text, "neither a JPEG"), (huge, "20 MB"), (tmp_path, "no file")):
        with pytest.raises(CreepageError, match=message):
            add_specimen(campaign, "C", {}, [picture, bad])
    assert (campaign.all(Photo), campaign.find(Specimen, id="C")) == ([], None)


def test_a_damaged_photo_is_found_and_never_spoils_the_backup(campaign, picture, tmp_path):
    saved, original = tmp_path / "saved", picture.read_bytes()
    backup(campaign, saved)
    add_photos(campaign, "a", [picture])
    assert not backup(campaign, saved, update=True, recheck=False).problems
    (campaign.folder / STORED).write_bytes(original[:-1])
    assert "Photo F0001 of A was cut short" in verify(campaign).problems[0]
    for recheck in (False, True):
        backup(campaign, saved, update=True, recheck=recheck)
        assert (saved / STORED).read_bytes() == original
    assert [photo.id for photo in add_photos(campaign, "A", [picture])] == ["F0001"]
    (saved / STORED).write_bytes(original[::-1])
    assert not backup(campaign, saved, update=True).problems
    assert not verify_folder(saved).problems


def test_a_photo_that_is_added_during_a_backup_is_in_it(campaign, picture, tmp_path, monkeypatch):
    def added_first(*arguments, copy=snapshot._copy_database):
        add_photos(campaign, "A", [picture])
        return copy(*arguments)

    monkeypatch.setattr(snapshot, "_copy_database", added_first)
    assert not backup(campaign, tmp_path / "saved").problems
    assert (tmp_path / "saved" / STORED).read_bytes() == picture.read_bytes()


@pytest.mark.parametrize("accept", [withdraw_photo, lambda c, id, why: write_off(c, [id], why)])
def test_a_photo_that_is_lost_for_good_can_be_accepted(campaign, picture, accept):
    add_photos(campaign, "A", [picture])
    (campaign.folder / STORED).unlink()
    assert "is missing" in verify(campaign).problems[0]
    accept(campaign, "F0001", "No backup has it")
    assert (verify(campaign).problems, history_of(campaign, "A").photos) == ([], [])


def test_a_rebuild_keeps_photos_or_says_where_they_are(campaign, picture):
    add_photos(campaign, "A", [picture], "The nameplate")
    amend_specimen(campaign, "A", {"name": "A9"}, "Mislabelled")
    folder = campaign.folder
    campaign.close()
    (folder / "campaign.sqlite").unlink()
    assert rebuild(folder).lost == []
    with open_campaign(folder) as rebuilt:
        assert [photo.note for photo in history_of(rebuilt, "A9").photos] == ["The nameplate"]
    for name in ("campaign.sqlite", "campaign.jsonl"):
        (folder / name).unlink()
    assert any("photos F0001 are lost" in line for line in rebuild(folder).lost)
    with open_campaign(folder, write=True) as rebuilt:
        assert add_photos(rebuilt, "A", [folder / STORED])[0].id == "F0002"
