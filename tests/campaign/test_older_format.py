"""A campaign of format 2 has checksums, which an upgrade must neither trip over nor launder."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from creepage import CreepageError, open_campaign
from creepage.campaign.backup import backup
from creepage.campaign.rebuild import rebuild
from creepage.campaign.records import Run, Specimen, Wash
from creepage.campaign.verify import verify_folder


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(Path(__file__).parent.parent / "fixtures" / "format-2.zip", tmp_path)
    return tmp_path / "campaign"


def alter(folder, sql):
    with closing(sqlite3.connect(folder / "campaign.sqlite")) as database, database:
        database.execute(sql)


def test_it_is_read_upgraded_backed_up_and_rebuilt_whole(folder, tmp_path):
    before = (folder / "campaign.sqlite").read_bytes()
    with open_campaign(folder) as campaign:
        runs, journal = campaign.all(Run, exposure="", position=1), campaign.journal()
    assert backup(folder, tmp_path / "saved").problems == []
    assert (len(runs), (folder / "campaign.sqlite").read_bytes()) == (4, before)
    with open_campaign(folder, write=True) as campaign:
        campaign.add(Specimen(id="New"))
    assert backup(folder, tmp_path / "saved", update=True).problems == []
    (folder / "campaign.sqlite").unlink()
    rebuilt = rebuild(folder)
    assert (rebuilt.lost, rebuilt.verification.problems) == ([], [])
    with open_campaign(folder) as campaign:
        assert (campaign.all(Run), campaign.journal()) == (runs, journal)


@pytest.mark.parametrize(
    "sql", ["UPDATE washes SET esdd_mg_cm2 = 9", "DELETE FROM washes", "UPDATE runs SET note = 'x'"]
)
def test_a_damaged_row_is_read_from_the_second_copy_and_stops_the_upgrade(folder, sql):
    alter(folder, sql)
    with open_campaign(folder) as campaign:
        assert campaign.all(Wash)[0].esdd_mg_cm2 == pytest.approx(0.109331517)
        assert "x" not in [run.note for run in campaign.all(Run)]
    found = verify_folder(folder)
    assert (len(found.captures), found.database_is_sound) == (8, False)
    with pytest.raises(CreepageError, match="rebuild"):
        open_campaign(folder, write=True)


def test_verify_finds_a_database_or_a_second_copy_that_is_behind(folder):
    copy = folder / "campaign.jsonl"
    whole = copy.read_bytes()
    copy.write_bytes(b"".join(whole.splitlines(keepends=True)[:-9]))
    assert "cut short" in verify_folder(folder).problems[0]
    copy.write_bytes(whole)
    (folder / "cache").mkdir(exist_ok=True)
    (folder / "cache" / "reached").write_text(str(json.loads(whole.splitlines()[-1])["serial"] + 1))
    assert "older than the latest work" in verify_folder(folder).problems[0]
