import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from creepage import CreepageError, open_campaign
from creepage.atomic import atomic_path
from creepage.campaign.backup import backup
from creepage.campaign.listing import listing, with_metrics
from creepage.campaign.verify import verify
from creepage.exporting.export import export
from tests.campaign.samples import add_capture, fill

FIXTURES = Path(__file__).parent.parent / "fixtures"
NOBODY = 65534


@contextmanager
def as_an_ordinary_user():
    """Permissions do not hold for root."""
    user = os.geteuid()
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)


def use(folder, out):
    with open_campaign(folder) as campaign:
        assert verify(campaign).problems == []
        assert with_metrics(campaign, listing(campaign))[0]["rms_a"] > 0
        assert export(campaign, out).rows["labelled"] >= 2


@pytest.mark.skipif(os.name == "nt", reason="sets POSIX permissions")
@pytest.mark.parametrize("fixture", ["format-1.zip", "format-2.zip"])
def test_a_read_only_campaign_is_read_and_exported_but_refuses_a_writer(tmp_path, fixture):
    shutil.unpack_archive(FIXTURES / fixture, tmp_path)
    use(tmp_path / "campaign", tmp_path / "set.h5")  # Loads the modules while they can be read.
    with tempfile.TemporaryDirectory() as name:
        shared, folder = Path(name), Path(name) / "campaign"
        shared.chmod(0o777)
        shutil.unpack_archive(FIXTURES / fixture, shared)
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o555)
        with as_an_ordinary_user():
            use(folder, shared / "set.h5")
            with pytest.raises(CreepageError, match="writable"):
                open_campaign(folder, write=True)


@pytest.mark.skipif(os.name == "nt", reason="sets POSIX permissions")
def test_a_read_only_copy_taken_during_a_run_has_the_latest_records(campaign):
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        folder = shutil.copytree(campaign.folder, Path(name) / "campaign")
        for missing in ("nothing", "campaign.sqlite-shm"):
            (folder / missing).unlink(missing_ok=True)
            for path in (folder, *folder.rglob("*")):
                path.chmod(0o555)
            with as_an_ordinary_user(), open_campaign(folder) as copy:
                assert len(listing(copy)) == 5
            folder.chmod(0o755)


@pytest.fixture
def own_folder():
    """A campaign that belongs to the ordinary user."""
    if os.name == "nt":
        pytest.skip("sets POSIX permissions")
    with tempfile.TemporaryDirectory() as name:
        with open_campaign(Path(name) / "campaign", write=True) as campaign:
            fill(campaign)
        verify(campaign)  # Loads the modules while they can be read.
        for path in (Path(name), *Path(name).rglob("*")):
            os.chown(path, os.geteuid() or NOBODY, -1)
        with as_an_ordinary_user():
            yield campaign.folder


def test_working_files_left_read_only_do_not_stop_a_later_writer(own_folder):
    database = own_folder / "campaign.sqlite"
    database.chmod(0o444)
    with pytest.raises(CreepageError, match=r"campaign\.sqlite is read-only"):
        open_campaign(own_folder, write=True)
    with closing(sqlite3.connect(database)) as browser:
        browser.execute("SELECT * FROM washes").fetchall()
    assert not (own_folder / "campaign.sqlite-shm").stat().st_mode & 0o200
    database.chmod(0o644)
    with open_campaign(own_folder, write=True) as campaign:
        assert add_capture(campaign).id == "W000006"


def test_a_permission_error_names_no_temporary_file(own_folder):
    (locked := own_folder.parent / "locked").mkdir(0o555)
    with pytest.raises(OSError, match=r"locked/copy'"):
        backup(own_folder, locked / "copy")
    with pytest.raises(OSError, match=r"locked/out'"), atomic_path(locked / "out") as temporary:
        temporary.touch()
    (own_folder / "captures").chmod(0o555)
    with open_campaign(own_folder, write=True) as campaign:
        for work in (lambda: campaign.require_space(0), lambda: add_capture(campaign)):
            with pytest.raises(CreepageError, match="captures is read-only"):
                work()
    (own_folder / "captures").chmod(0o755)


def test_an_unreadable_file_is_named_and_the_rest_is_saved(own_folder):
    (own_folder / "notes.txt").touch(0)
    (own_folder / "captures" / "W000002.h5").chmod(0)
    saved = own_folder.parent / "copy"
    for update in (False, True):
        capture, notes = backup(own_folder, saved, update=update).problems
        assert ("W000002 cannot be read" in capture, "notes.txt" in notes) == (True, True)
    assert len(list(saved.glob("captures/*.h5"))) == 4
