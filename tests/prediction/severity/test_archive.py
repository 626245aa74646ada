"""Records as an old archive has them: several humidities, and much that is missing."""

import json
from dataclasses import replace

import numpy as np
import pytest

from creepage import CreepageError, open_campaign, read_waveform
from creepage.prediction.severity.model import SeverityModel
from creepage.prediction.severity.training import train
from tests.prediction.severity.archive import (
    PATTERN,
    ceiling,
    shot,
    shots,
    write_campaign,
    write_folder,
)
from tests.prediction.severity.test_study import study_of

YEAR_S = 365.25 * 86_400


def references(*specimens):
    """With no humidity stated, so that they serve at every one."""
    return [replace(shot(name, 0, 70, kv), humidity=None) for name in specimens for kv in (10, 11)]


def trained(folder, method="default"):
    with open_campaign(folder) as campaign:
        train(campaign, folder.parent / "model.h5", method, repeats=1)
    return SeverityModel.load(folder.parent / "model.h5")


def test_a_folder_of_files_becomes_a_model_near_its_ceiling(command, tmp_path):
    every = shots(40)
    folder, where = write_folder(tmp_path / "old", every), ("--campaign", tmp_path / "lab")
    command("import", folder, "--pattern", PATTERN, *where)
    command("train", "severity", *where, "--repeats", 3, "--model", tmp_path / "model.h5")
    study = SeverityModel.load(tmp_path / "model.h5").scores
    assert (study.records, study.coatings) == (160, 40)
    assert study.methods["default"].accuracy > ceiling(every, study.predictions) - 0.03
    assert study.interval.coverage > 0.83

    (new,) = write_folder(tmp_path / "new", [shot("MOA2", 0.14, 85)]).rglob("*.csv")
    predict = ("predict", new, "--model", tmp_path / "model.h5", "--voltage", "10 kV")
    with pytest.raises(CreepageError, match="60 to 90 %RH"):
        command(*predict)
    for options in ((), ("--specimen", "MOA2")):
        found = json.loads(command(*predict, "--humidity", "85 %", *options, "--json"))
        assert found["esdd_mg_cm2"] == pytest.approx(0.14, rel=0.1)

    predict += ("--humidity", "85 %")
    known = command(*predict, "--specimen", "MOA2")
    assert command(*predict, "--specimen", " moa2") == known
    assert "It knows MOA1, MOA2, MOA3" in command(*predict, "--specimen", "MOA 2")
    recording, bare = read_waveform(new), tmp_path / "bare.npy"
    np.save(bare, recording.channels[0].values * 100)
    predict = ("predict", bare, *predict[2:], "--specimen", "MOA2")
    predict += ("--interval", f"{recording.interval_s} s")
    with pytest.raises(CreepageError, match="with --unit"):
        command(*predict)
    assert command(*predict, "--unit", "10 mA") == known
    with pytest.raises(CreepageError, match="is a folder"):
        command("predict", folder, *predict[2:])


def test_shuffled_labels_score_chance_also_with_each_file_as_its_own_coating(tmp_path):
    every = shots(30)
    labels = np.random.default_rng(1).permutation([each.esdd for each in every[::4]])
    shuffled = [replace(each, esdd=labels[each.coating]) for each in every]
    shuffled += references("MOA1", "MOA2", "MOA3")
    write_campaign(tmp_path, shuffled, lambda n, e: {"coating": f"file {n}"} if e.esdd else {})
    study = study_of(tmp_path, ["default", "xst-knn"], repeats=2)
    assert study.coatings == 30 and "120 names are 30 coatings" in study.warnings[0]
    assert all(score.accuracy < 0.34 for score in study.methods.values())
    assert "passed the ANOVA" in study.warnings[-1]


def test_records_without_a_humidity_are_named_and_the_others_use_theirs(tmp_path):
    write_campaign(
        tmp_path / "c", shots(26), lambda n, _: {"humidity_pct": None} if n % 13 < 3 else {}
    )
    model = trained(tmp_path / "c")
    assert "24 of 104 records that have none" in model.scores.warnings[0]
    assert model.scores.methods["default"].accuracy > 0.8
    with open_campaign(tmp_path / "c") as campaign:
        with pytest.raises(CreepageError, match="depends on the humidity"):
            model.predict_capture(campaign, "W000028")
        assert model.predict_capture(campaign, "W000028", humidity_pct=90).severity_class == "EB"
        with pytest.raises(CreepageError, match="its own humidity"):
            model.predict_capture(campaign, "W000004", humidity_pct=80)


def test_a_temperature_that_varies_is_used_and_asked_for(tmp_path):
    warmth = np.random.default_rng(0).uniform(10, 40, 30)
    every = [
        replace(
            shot(each.specimen, each.apparent * 1.03 ** (warmth[each.coating] - 25), each.humidity),
            coating=each.coating,
            esdd=each.esdd,
        )
        for each in shots(30)[2::4]
    ]
    write_campaign(tmp_path / "c", every, lambda _, e: {"temperature_c": warmth[e.coating]})
    model, record = trained(tmp_path / "c"), shot("MOA1", 0.14 * 1.03**10, 80).waveform
    assert model.predict(record, None, 10, 35, 80).esdd_mg_cm2 == pytest.approx(0.14, rel=0.12)
    with pytest.raises(CreepageError, match="--temperature"):
        model.predict(record, None, 10, None, 80)


def test_one_missing_reference_and_an_empty_class_leave_the_rest(tmp_path):
    every = [each for each in shots(25) if each.esdd > 0.05] + references("MOA1", "MOA2")
    model = trained(write_campaign(tmp_path / "c", every))
    study = model.scores
    assert study.methods["default"].accuracy > 0.8
    assert study.classes[:4] == ["EB", "EC", "ED", "EE"]
    assert "Class EA (0 to 0.05 mg/cm²) has no score" in " ".join(study.warnings)
    assert "missing for MOA3 at 10 kV" in study.warnings[-1]
    for esdd, humidity, reason in ((0.02, 90, "lighter"), (0.9, 60, "heavier")):
        said = model.predict(shot("MOA3", esdd, humidity).waveform, None, 10, None, humidity)
        assert reason in said.text


def test_the_papers_saved_classifier_allows_for_the_humidity(tmp_path):
    clean = references("MOA1", "MOA2", "MOA3")
    model = trained(write_campaign(tmp_path / "c", shots(20) + clean), "xst-svm")
    # These two draw the same current.
    texts = [
        model.predict(shot("MOA1", esdd, humidity).waveform, clean[0].waveform, 10, None, humidity)
        for esdd, humidity in ((0.45, 70), (0.06, 90))
    ]
    assert texts[0].severity_class in ("ED", "EE") and texts[1].severity_class in ("EA", "EB")
    assert model.settings["autoencoder"]["units"] == 50
    with pytest.raises(CreepageError, match="reference is missing"):
        model.predict(clean[0].waveform, None, 10, None, 70)


def test_a_split_by_date_holds_out_the_last_days_and_an_old_reference_is_pointed_out(tmp_path):
    def dated(number, each):
        return {"at": 1.6e9 + 86_400 * (each.coating // 2) - 3 * YEAR_S * (not each.esdd)}

    write_campaign(tmp_path / "c", shots(20)[3::4] + references("MOA1"), dated)
    study = study_of(tmp_path / "c", ["rms"], split="date")
    assert {each.coating for each in study.predictions} == {f"K{n}" for n in range(14, 20)}
    assert "3.0 years older" in " ".join(study.warnings)
    with open_campaign(tmp_path / "c") as campaign:
        notes = trained(tmp_path / "c").predict_capture(campaign, "W000001").notes
    assert "3.0 years older than W000001" in " ".join(notes)


def test_records_of_one_day_cannot_be_split_by_date(tmp_path):
    write_campaign(tmp_path, shots(15)[::4], lambda number, _: {"at": 1.6e9 + number})
    with pytest.raises(CreepageError, match="same date"):
        study_of(tmp_path, ["rms"], split="date")
