import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from creepage import CreepageError, open_campaign
from creepage.campaign.listing import listing, with_metrics
from creepage.campaign.verify import verify
from creepage.exporting.export import export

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
