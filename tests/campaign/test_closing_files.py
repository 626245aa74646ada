import shutil
import threading

import pytest

from creepage import CreepageError, open_campaign
from creepage.atomic import atomic_path
from creepage.campaign.backup import backup
from creepage.campaign.rebuild import rebuild
from creepage.campaign.verify import verify_folder
from creepage.exporting.export import export
from tests.campaign.samples import add_capture, grow_series, series_content
from tests.conftest import ROOT


def test_no_work_on_a_campaign_leaves_a_file_open(tmp_path, no_file_stays_open):
    shutil.unpack_archive(ROOT / "tests" / "fixtures" / "format-1.zip", tmp_path)
    folder = tmp_path / "campaign"
    with open_campaign(folder) as campaign:
        for suffix in (".h5", ".csv", ".parquet", ".mat"):
            export(campaign, tmp_path / f"set{suffix[1:]}{suffix}")
    with open_campaign(folder, write=True) as campaign:
        campaign.waveform(add_capture(campaign))
        grow_series(campaign, "R0001")
        assert series_content(campaign)
        assert not backup(campaign, tmp_path / "saved").problems
        with pytest.raises(CreepageError):
            open_campaign(folder, write=True)
    (folder / "campaign.sqlite").write_bytes(b"damaged" * 1000)
    for write in (False, True):
        with pytest.raises(CreepageError):
            open_campaign(folder, write=write)
    assert verify_folder(folder).problems
    assert not rebuild(folder).lost


def test_a_file_that_a_virus_scanner_holds_for_a_moment_is_still_saved(tmp_path):
    with atomic_path(tmp_path / "out") as temporary:
        temporary.write_bytes(b"whole")
        threading.Timer(0.1, temporary.open("rb").close).start()
    assert (tmp_path / "out").read_bytes() == b"whole"
