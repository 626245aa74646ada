"""Files of another campaign, of another copy of this one, or of an earlier day."""

import shutil
from pathlib import Path

import pytest

from creepage import CreepageError, open_campaign
from creepage.campaign.backup import backup
from creepage.campaign.dataset import exclude, labelled
from creepage.campaign.products import note_product, products, staleness
from creepage.campaign.rebuild import rebuild
from creepage.campaign.records import Capture, Coating, Specimen, Wash
from creepage.campaign.specimen_names import rename
from creepage.campaign.verify import verify_folder
from tests.campaign.samples import add_capture, drop_line, everything, fill

DATABASE, SECOND_COPY = RECORDS = ("campaign.sqlite", "campaign.jsonl")


def writing(folder):
    return open_campaign(folder, write=True)


def stored(folder):
    with open_campaign(folder) as campaign:
        return everything(campaign)


def put(source, target, *names):
    for name in names:
        shutil.copy(source / name, target / name)


def lose(folder, *names):
    for name in names:
        (folder / name).unlink()


@pytest.fixture
def folder(campaign):
    campaign.close()
    return campaign.folder


@pytest.fixture
def twin(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "twin")


@pytest.fixture
def other(tmp_path):
    with writing(tmp_path / "other") as campaign:
        fill(campaign, [0.3] * 6)
    return campaign.folder


@pytest.fixture
def released(tmp_path):
    shutil.unpack_archive(Path(__file__).parent.parent / "fixtures/format-1.zip", tmp_path / "old")
    return tmp_path / "old" / "campaign"


@pytest.mark.parametrize("source", ["other", "twin"])
def test_a_capture_from_elsewhere_never_gets_a_label_of_this_campaign(folder, source, request):
    source = request.getfixturevalue(source)
    for place, captures in ((source, 2), (folder, 0)):
        with writing(place) as campaign:
            coating = campaign.find(Coating, id="C0005") or campaign.add(Coating(specimen="A"))
            for _ in range(captures):
                stray = add_capture(campaign, coating.id).id
    with writing(folder) as campaign:
        campaign.add(Wash(coating="C0005", esdd_mg_cm2=0.5))
    before = stored(folder)
    put(source, folder, f"captures/{stray}.h5")
    assert stray in verify_folder(folder).notes[0]
    assert stray in rebuild(folder).lost[0]
    assert stored(folder) == before
    assert (folder / "captures" / f"{stray}.h5").exists()


def test_a_capture_of_format_1_is_told_by_its_specimen(released, tmp_path):
    with writing(tmp_path / "new") as campaign:
        fill(campaign, [0.1])
    put(released, campaign.folder, "captures/W000003.h5")
    assert "W000003" in rebuild(campaign.folder).lost[0]
    with open_campaign(campaign.folder) as rebuilt:
        assert [row.capture.id for row in labelled(rebuilt)] == ["W000002"]


def test_a_renamed_specimen_does_not_make_its_captures_foreign(folder, twin):
    with writing(folder) as campaign:
        rename(campaign, campaign.get(Specimen, "A"), "B", "misread", None)
        add_capture(campaign, "C0004", specimen="B")
    put(twin, folder, *RECORDS)
    assert rebuild(folder).recovered["captures"] == 6


def test_the_files_alone_tell_their_campaign(folder, other):
    uuid = stored(folder)[0]
    put(other, folder, "captures/W000007.h5")
    lose(folder, *RECORDS)
    assert (rebuild(folder).recovered["captures"], stored(folder)[0]) == (5, uuid)


def test_the_records_of_an_empty_campaign_do_not_disown_the_captures(folder, tmp_path):
    writing(tmp_path / "empty").close()
    put(tmp_path / "empty", folder, *RECORDS)
    shutil.rmtree(folder / "cache")
    assert verify_folder(folder).problems
    assert rebuild(folder).recovered["captures"] == 5


@pytest.mark.parametrize("format", [1, 2])
def test_what_only_the_database_of_another_copy_holds_is_named(folder, released, tmp_path, format):
    folder = released if format == 1 else folder
    twin = shutil.copytree(folder, tmp_path / "twin")
    with writing(twin) as campaign:
        campaign.add(Specimen(id="only there"))
    with writing(folder) as campaign:
        for id in ("W000002", "W000003"):
            exclude(campaign, id, "noisy")
    before = stored(folder)
    put(twin, folder, DATABASE)
    assert "only there" in rebuild(folder).lost[0]
    assert stored(folder) == before


def test_two_copies_that_corrected_the_same_record_are_told_apart(folder, twin):
    for place, notes in ((folder, "a"), (twin, "bc")):
        with writing(place) as campaign:
            for note in notes:
                campaign.amend(campaign.get(Capture, "W000002"), "why", note=note)
    put(twin, folder, DATABASE)
    assert "do not belong together" in verify_folder(folder).problems[0]


def test_of_two_sets_of_records_the_one_that_fits_the_files_is_used(folder, other):
    before = stored(folder)
    put(other, folder, SECOND_COPY)
    done = rebuild(folder)
    assert (done.verification.problems, stored(folder)) == ([], before)
    assert done.lost[0].startswith(SECOND_COPY)


def test_both_copies_put_back_together_are_noticed(folder, twin, tmp_path):
    with writing(folder) as campaign:
        exclude(campaign, "W000002", "noisy")
        note_product(campaign, "export", tmp_path / "set.h5", campaign.revision)
    backup(folder, tmp_path / "saved")
    put(twin, folder, *RECORDS)
    assert "older" in verify_folder(folder).problems[0]
    with pytest.raises(CreepageError, match="older"):
        open_campaign(folder)
    done = rebuild(folder)
    assert ("latest" in done.lost[0], done.confirmed) == (True, False)
    assert (str(tmp_path / "saved") in done.advice, done.verification.problems) == (True, [])
    with writing(folder) as campaign:
        assert "lost" in staleness(campaign, products(campaign)[0])
        exclude(campaign, "W000003", "It must not take the number of a lost amendment.")
        assert staleness(campaign, products(campaign)[0])


def test_a_second_copy_that_ends_within_a_correction_is_a_loss(folder):
    with writing(folder) as campaign, campaign.transaction():
        for wash in campaign.all(Wash):
            campaign.amend(wash, "area", esdd_mg_cm2=2 * wash.esdd_mg_cm2)
    lines = (folder / SECOND_COPY).read_bytes().splitlines(keepends=True)
    (folder / SECOND_COPY).write_bytes(b"".join(lines[:-2]))
    lose(folder, DATABASE)
    assert "latest" in rebuild(folder).lost[0]


def test_a_database_that_was_set_aside_is_offered_and_gives_its_labels(released):
    with writing(released) as campaign:
        washes = campaign.all(Wash)
    lose(released, *RECORDS)
    kept = released / "set-aside" / "format-1.sqlite"
    assert str(kept) in rebuild(released).advice
    shutil.copy(kept, released / DATABASE)
    rebuild(released)
    with open_campaign(released) as rebuilt:
        assert rebuilt.all(Wash) == washes


def test_an_identity_that_both_copies_lost_comes_back_from_the_captures(folder):
    before = stored(folder)
    drop_line(folder, b'"table":"identity"')
    lose(folder, DATABASE)
    rebuild(folder)
    assert stored(folder) == before
