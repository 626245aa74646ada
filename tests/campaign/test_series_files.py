"""Series files in verify, backups and rebuild."""

import shutil

import pytest

from app.report.content.blocks import as_text
from app.report.content.coating import trace
from app.report.content.snapshot import CampaignSnapshot
from creepage import CreepageError, open_campaign
from creepage.campaign.backup import backup, restore
from creepage.campaign.losses import write_off
from creepage.campaign.rebuild import rebuild
from creepage.campaign.records import Run, Series
from creepage.campaign.verify import verify, verify_folder
from protocols.engine.board import board
from tests.campaign.samples import add_capture, everything, grow_series, series_content

NAME = "series/T0001.series"
SPOILS = {
    "missing": lambda path: path.unlink(),
    "short": lambda path: path.write_bytes(path.read_bytes()[:-1]),
    "header": lambda path: flip(path, 40),
    "body": lambda path: flip(path, 1000),
}


def flip(path, place):
    content = bytearray(path.read_bytes())
    content[place] ^= 1
    path.write_bytes(content)


@pytest.fixture
def campaign(campaign):
    run = campaign.add(Run(specimen="A", recipe={}, bench={}))
    add_capture(campaign, "C0001", run=run.id)
    grow_series(campaign, run.id, 40)
    return campaign


@pytest.mark.parametrize("spoil", SPOILS.values(), ids=SPOILS)
def test_damage_is_named_on_either_side_and_never_spreads(campaign, tmp_path, spoil):
    original, sound = campaign.folder / NAME, (campaign.folder / NAME).read_bytes()
    backup(campaign, saved := tmp_path / "copy")
    spoil(saved / NAME)
    assert NAME in backup(campaign, saved, update=True).notes[0]
    spoil(original)
    for found in (
        verify(campaign),
        backup(campaign, saved, update=True),
        backup(campaign, tmp_path / "new"),
    ):
        assert [problem.split()[1] for problem in found.problems] == ["T0001"]
    write_off(campaign, ["T0001"], "disk fault")
    assert verify(campaign).notes == ["Written off as lost: T0001."]
    for target in (saved, tmp_path / "new"):
        assert not backup(campaign, target, update=True).problems
    assert (saved / NAME).read_bytes() == sound


@pytest.mark.parametrize("recheck", [False, True])
def test_an_update_adds_only_what_a_series_has_gained(campaign, tmp_path, recheck):
    backup(campaign, saved := tmp_path / "copy")
    with (saved / NAME).open("ab") as file:
        file.write(b"torn")
    before = (saved / NAME).stat().st_ino
    path = grow_series(campaign, "R0001")
    assert not backup(campaign, saved, update=True, recheck=recheck).problems
    assert (saved / NAME).stat().st_ino == before
    sound = grow_series(campaign, "R0001").read_bytes()
    flip(path, 1000)
    assert "sound copy" in backup(campaign, saved, update=True, recheck=recheck).notes[0]
    assert not restore(saved, tmp_path / "again").problems
    assert (tmp_path / "again" / NAME).read_bytes() == sound


def test_a_file_without_its_row_is_named_and_taken_back(campaign):
    folder = campaign.folder
    campaign.close()
    older = {name: (folder / name).read_bytes() for name in ("campaign.sqlite", "campaign.jsonl")}
    with open_campaign(folder, write=True) as later:
        grow_series(later, later.add(Run(specimen="A", recipe={}, bench={})).id)
        right = later.all(Series), series_content(later)
    for name, content in older.items():
        (folder / name).write_bytes(content)
    shutil.copy(folder / NAME, folder / "series" / "T0007.series")
    found = verify_folder(folder)
    assert ("T0002 has a file" in found.problems[-1], found.leftovers) == (True, ["T0007.series"])
    done = rebuild(folder)
    assert all(id in " ".join(done.lost) for id in ("T0002", "T0007", "R0002"))
    assert not done.verification.problems
    with open_campaign(folder) as rebuilt:
        assert (rebuilt.all(Series), series_content(rebuilt)) == right


def test_the_files_alone_give_every_series_until_the_backup_gives_the_rest(campaign, tmp_path):
    folder, content, before = campaign.folder, series_content(campaign), everything(campaign)
    backup(campaign, tmp_path / "copy")
    campaign.close()
    for name in ("campaign.sqlite", "campaign.jsonl"):
        (folder / name).unlink()
    assert "journals of runs R0001 are lost" in " ".join(rebuild(folder).lost)
    with open_campaign(folder) as rebuilt:
        assert series_content(rebuilt) == content
        assert not any(row.run for row in board(rebuilt, 0))
        assert "R0001" in "".join(as_text(trace(CampaignSnapshot(rebuilt), "W000006")))
    shutil.copy(tmp_path / "copy" / "campaign.sqlite", folder)
    with pytest.raises(CreepageError, match="from before this campaign was rebuilt"):
        open_campaign(folder)
    rebuild(folder)
    with open_campaign(folder) as rebuilt:
        assert everything(rebuilt) == before
