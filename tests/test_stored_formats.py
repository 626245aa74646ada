"""What format 1 stored must open, whole, for good. Never rewrite the fixture or these numbers."""

import json
import shutil
from pathlib import Path

import pytest

from creepage import open_campaign
from creepage.campaign.records import Capture, Check, Equipment, Outcome, Run, Wash
from creepage.campaign.verify import verify
from creepage.prediction.flashover.model import FlashoverModel
from creepage.prediction.severity.model import SeverityModel
from protocols.engine.board import board
from protocols.journal.events import Ending


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "fixtures" / "format-1.zip", tmp_path)
    return tmp_path


def test_the_campaign_opens_whole(stored):
    with open_campaign(stored / "campaign") as campaign:
        assert verify(campaign).problems == []
        counts = [len(campaign.all(kind)) for kind in (Capture, Run, Equipment, Check)]
        assert (counts, len(campaign.journal()), len(campaign.amendments())) == (
            [6, 3, 1, 1],
            129,
            5,
        )
        assert campaign.all(Wash)[0].esdd_mg_cm2 == pytest.approx(0.1074915246)
        assert campaign.all(Outcome)[0].summary["mean_ma"] == pytest.approx(46.127222)
        amperes = campaign.waveform("W000003").channel("current").values
        assert amperes.std() == pytest.approx(3.97302675e-4)
        assert board(campaign, 0)[0].handover == "Due tomorrow (day shift)"


def test_it_is_traced_reported_exported_and_corrected(stored, creepage):
    where = ("--campaign", stored / "campaign")
    assert "Measured again" in creepage("trace", "W000003", *where).stdout
    assert "no arc" in creepage("outcomes", *where).stdout
    creepage("report", stored / "report.pdf", *where)
    exported = json.loads(creepage("export", stored / "set.h5", *where, "--json").stdout)
    assert exported["rows"]["labelled"] == 2
    creepage("amend", "area", "A1", "--to", "255 cm2", "--reason", "Half of it", *where)
    with open_campaign(stored / "campaign") as campaign:
        assert campaign.all(Wash)[0].esdd_mg_cm2 == pytest.approx(2 * 0.1074915246)


def test_its_open_run_carries_on(stored, lab):
    run = lab.campaign.get(Run, "R0002")
    assert lab.work(run) is Ending.FINISHED
    assert lab.label(run).esdd_mg_cm2 == pytest.approx(lab.rig.true_esdd, rel=0.06)


def test_the_models_give_the_same_answers(stored):
    with open_campaign(stored / "campaign") as campaign:
        default = SeverityModel.load(stored / "default.h5").predict_capture(campaign, "W000003")
        paper = SeverityModel.load(stored / "xst-svm.h5").predict_capture(campaign, "W000003")
    interval = (default.low_mg_cm2, default.esdd_mg_cm2, default.high_mg_cm2)
    assert interval == pytest.approx((0.07848, 0.11147, 0.15511), rel=1e-3)
    assert (default.severity_class, paper.severity_class) == ("EC", "EB")
    network = FlashoverModel.load(stored / "flashover.h5")
    tests = ([230, mean / 2, mean, mean * 1.5, mean / 5] for mean in (20, 55, 90))
    assert list(map(network.predict_outcome, tests)) == [0, 1, 2]
