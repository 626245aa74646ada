"""What the user hears when a campaign is upgraded, locked, or has lost a part while open."""

import shutil
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from creepage import CreepageError, open_campaign
from creepage.campaign import database
from creepage.campaign.records import Run
from tests.campaign.samples import add_capture, link_captures

FORMAT_1 = Path(__file__).parent.parent / "fixtures" / "format-1.zip"


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return [*connection.iterdump(), *connection.execute("PRAGMA user_version")]


def test_an_upgrade_is_announced_once_and_keeps_the_old_database(tmp_path, caplog):
    shutil.unpack_archive(FORMAT_1, tmp_path)
    folder = tmp_path / "campaign"
    before, kept = dump(folder / "campaign.sqlite"), folder / "set-aside" / "format-1.sqlite"
    for _ in range(2):
        open_campaign(folder, write=True).close()
    assert [str(kept) in text for text in caplog.messages] == [True]
    assert dump(kept) == before


def test_a_wait_for_a_lock_is_announced(campaign, caplog, monkeypatch):
    monkeypatch.setattr(database, "SILENCE_S", 0, raising=False)
    browser = sqlite3.connect(campaign.folder / "campaign.sqlite", check_same_thread=False)
    browser.execute("BEGIN IMMEDIATE")
    threading.Timer(0.3, browser.close).start()
    with campaign.transaction():
        assert "has locked" in caplog.text


def test_a_database_that_is_deleted_while_open_is_named(campaign):
    try:
        (campaign.folder / "campaign.sqlite").unlink()
    except PermissionError:
        pytest.skip("an open file cannot be deleted here")
    with pytest.raises(CreepageError, match=r"campaign\.sqlite was deleted.*rebuild"):
        add_capture(campaign)


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_a_run_is_refused_while_the_disk_of_the_captures_is_unplugged(
    lab, tmp_path, mount_point_stays
):
    link_captures(lab.campaign, disk := tmp_path / "disk")
    run = lab.start()
    add_capture(lab.campaign)
    disk.rename(tmp_path / "unplugged")
    if mount_point_stays:
        disk.mkdir()
    for work in (
        lambda: lab.start(name="A2"),
        lambda: lab.work(run),
        lambda: lab.campaign.waveform("W000001"),
        lambda: add_capture(lab.campaign),
    ):
        with pytest.raises(CreepageError, match="Connect that disk"):
            work()
    assert lab.campaign.all(Run) == [run]
    assert not {"mount", "arm", "energise"} & {prompt.key for prompt in lab.operator.prompts}
