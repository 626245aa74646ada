"""Splits that let nothing through, and models that know their limits."""

from dataclasses import replace

import pytest

from creepage import CreepageError, open_campaign
from creepage.prediction.severity.splits import splits_of
from creepage.prediction.severity.training_set import training_set
from creepage.progress import no_progress
from creepage.waveform import Waveform
from tests.prediction.severity.archive import shot, shots, write_campaign
from tests.prediction.severity.test_archive import references, trained
from tests.prediction.severity.test_study import study_of

LIGHT = [each for each in shots(25)[3::4] if each.esdd < 0.2]


def at(waveform, hz):
    return replace(waveform, interval_s=waveform.interval_s * 50 / hz)


def test_copies_of_a_record_stay_on_one_side_of_every_split(tmp_path):
    some = shots(24)[3::4]
    copies = [replace(e, specimen="MOA2", coating=e.coating + 100) for e in some[::6]]
    write_campaign(
        tmp_path,
        some + copies,
        lambda n, each: {"samples_sha256": str(each.esdd), "at": 1.6e9 + n * 86_400},
    )
    with open_campaign(tmp_path) as campaign:
        examples = training_set(campaign, [], False, no_progress).examples
    for split in ("coating", "specimen", "date"):
        for train, test in splits_of(examples, split, 5, 0):
            assert not {each.esdd_mg_cm2 for each in train} & {each.esdd_mg_cm2 for each in test}


def test_undated_records_are_not_taken_for_the_latest(tmp_path):
    def facts(n, _):
        return {"at": 1.6e9 + n * 86_400} if n % 3 else {"dated": False}

    write_campaign(tmp_path, LIGHT, facts)
    with pytest.raises(CreepageError, match=r"5 of 15 records.*no date"):
        study_of(tmp_path, ["rms"], split="date")


@pytest.mark.parametrize(("method", "washed"), [("xst-svm", True), ("default", False)])
def test_a_model_that_gives_only_a_class_declines_a_heavier_coat(tmp_path, method, washed):
    some = LIGHT + references("MOA1", "MOA2", "MOA3")
    model = trained(write_campaign(tmp_path / "c", some, washed=lambda _: washed), method)
    clean = shot("MOA1", 0, 70).waveform
    usual, heavy = (
        model.predict(shot("MOA1", esdd, 90).waveform, clean, 10, None, 90) for esdd in (0.15, 0.29)
    )
    assert usual.severity_class == "EC" and "heavier" in heavy.text


def test_a_model_keeps_to_its_own_supply(tmp_path, monkeypatch):
    monkeypatch.setattr("tests.prediction.severity.archive.Waveform", faster(8))
    model = trained(write_campaign(tmp_path / "c", LIGHT, lambda *_: {"mains_hz": 400}))
    record = shot("MOA1", 0.14, 90).waveform
    assert model.predict(record, None, 10, None, 90).severity_class == "EC"
    assert "424 Hz, not 400" in model.predict(at(record, 53), None, 10, None, 90).text
    clean = at(shot("MOA1", 0, 70).waveform, 60)
    assert "reference is at 480 Hz" in model.predict(record, clean, 10, None, 90).text


def faster(factor):
    return lambda channels, interval_s: Waveform(channels, interval_s / factor)
