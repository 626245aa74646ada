import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from creepage import CreepageError, open_campaign
from creepage.campaign.dataset import exclude
from creepage.campaign.products import products
from creepage.campaign.records import Capture, Purpose
from creepage.prediction.model_file import load_model, save_model
from creepage.prediction.severity import paper
from creepage.prediction.severity.choices import Choice
from creepage.prediction.severity.model import SeverityModel
from creepage.prediction.severity.regression import Regression
from creepage.prediction.severity.training import train
from creepage.prediction.severity.training_set import training_set
from creepage.progress import Cancelled, no_progress
from protocols.specimen_corrections import amend_specimen
from tests.analysis.signals import angles, waveform
from tests.prediction.severity.generator import Lab


@pytest.fixture(scope="module")
def model(model_path):
    return SeverityModel.load(model_path)


def pair(esdd, kv=10, **differences):
    lab = Lab(**{"with_voltage": True} | differences)
    return lab.record(1, kv, esdd), lab.record(1, kv, 0)


@pytest.mark.parametrize("differences", [{}, {"with_voltage": False, "rate": 1e5, "duration_s": 2}])
@pytest.mark.parametrize(("esdd", "name"), [(0.03, "EA"), (0.14, "EC"), (0.42, "EE")])
def test_the_estimate_holds_the_truth(model, esdd, name, differences):
    estimate = model.predict(*pair(esdd, **differences), 10, 28, 70, specimen="A0-1")
    assert estimate.low_mg_cm2 < esdd < estimate.high_mg_cm2 < 2 * estimate.low_mg_cm2
    assert estimate.severity_class == name and name in estimate.possible_classes
    assert not estimate.notes


def test_an_unknown_specimen_gets_a_wider_interval(tmp_path):
    lab = Lab()
    lab.made[:, 2] = [0.4, 1, 2.5, 1]  # Housings that conduct very differently.
    with open_campaign(lab.campaign(tmp_path / "c", 24)) as campaign:
        model = train(campaign, tmp_path / "m.h5", repeats=1)
    known, stranger = (model.predict(*pair(0.1), 10, specimen=s) for s in ("A0-1", "new"))
    assert stranger.low_mg_cm2 < known.low_mg_cm2 < known.high_mg_cm2 < stranger.high_mg_cm2
    assert "not trained on" in stranger.notes[-1]


def test_one_odd_specimen_widens_that_interval_however_few_its_coatings(lab_campaign):
    with open_campaign(lab_campaign) as campaign:
        examples = training_set(campaign, [], False, no_progress).examples
    examples = [
        replace(each, specimen="odd", esdd_mg_cm2=2 * each.esdd_mg_cm2)
        if each.coating in ("C0003", "C0004")
        else each
        for each in examples
    ]
    known, stranger = (
        Regression.fit(examples, Choice(["current"], specimens), lambda: None)
        for specimens in (["A0-0", "A0-1", "A0-2", "A0-3"], [])
    )
    assert 1.5 * known.margin < stranger.margin


def test_it_says_which_humidity_it_assumed_and_notes_an_unknown_temperature(model):
    records = pair(0.1)
    assumed, stated = model.predict(*records, 10, 28), model.predict(*records, 10, 28, 70)
    assert assumed == replace(stated, assumed_humidity_pct=70)
    assert assumed.text.startswith(stated.text) and "holds only at 70 %RH" in assumed.text
    assert "temperature could not be checked" in model.predict(*pair(0.1), 10, None, 70).notes[0]


def test_a_humidity_just_off_a_constant_one_changes_nothing(model):
    records = pair(0.14)
    assert model.predict(*records, 10.05, 29, 71).esdd_mg_cm2 == pytest.approx(
        model.predict(*records, 10, 28, 70).esdd_mg_cm2, rel=0.03
    )


def test_a_current_in_volts_is_refused(model):
    record, clean = pair(0.1)
    volts = replace(record, channels=(record.channels[0].scaled(1e4, "current", "V"),))
    for records in ((volts, clean), (record, volts)):
        with pytest.raises(CreepageError, match="is in V, not in A"):
            model.predict(*records, 10, 28, 70)


def test_a_method_that_cannot_be_saved_is_not_replaced_by_another(lab_campaign, tmp_path):
    with open_campaign(lab_campaign) as campaign, pytest.raises(CreepageError, match="or xst-svm"):
        train(campaign, tmp_path / "m.h5", "xst-rf")


def test_it_does_without_a_reference(model):
    estimate = model.predict(pair(0.14)[0], None, 10, 28, 70, specimen="A0-1")
    assert estimate.low_mg_cm2 < 0.14 < estimate.high_mg_cm2 < 2 * estimate.low_mg_cm2


@pytest.mark.parametrize(
    ("records", "conditions", "reason"),
    [
        (pair(0.1, 6.35), (6.35,), "6.35 kV, not 10 kV, 11 kV"),
        (pair(0.1, 6.35), (10,), "measured voltage"),
        (pair(0.1), (10, 28, 90), "humidity is 90"),
        (pair(0.1), (10, 5), "temperature is 5"),
        (pair(0.1, mains_hz=60), (10,), "60 Hz"),
        (pair(1.0), (10,), "heavier|unusual"),
        (pair(0.1, noise_ma=0.5), (10,), "unusual"),
        ((waveform(np.sign(np.sin(angles())) / 1e3), pair(0)[1]), (10,), "waveform"),
        ((waveform(np.zeros(10_000)), pair(0)[1]), (10,), "no mains"),
        (pair(0.3)[::-1], (10,), "unusual"),
    ],
)
def test_it_declines_what_it_was_not_trained_on(model, records, conditions, reason):
    estimate = model.predict(*records, *conditions, *(10, 28, 70)[len(conditions) :])
    assert "outside what I was trained on" in estimate.text
    assert any(words in estimate.text for words in reason.split("|"))
    assert estimate.esdd_mg_cm2 is estimate.severity_class is None


def test_it_declines_a_clipped_record(model):
    record, clean = pair(0.1)
    clipped = replace(record, channels=(replace(record.channels[0], clipped=True),))
    assert model.predict(clipped, clean, 10).outside == ("the record is clipped",)


def test_a_simulated_model_is_kept_from_real_captures(tmp_path):
    with open_campaign(
        Lab().campaign(tmp_path / "c", 15, references=False, simulated=True)
    ) as campaign:
        train(campaign, tmp_path / "m.h5", repeats=1)
        model = SeverityModel.load(tmp_path / "m.h5")
        assert model.predict_capture(campaign, "W000010").text.startswith("SIMULATED")
    with pytest.raises(CreepageError, match="simulated data"):
        model.predict(*pair(0.1), 10)
    assert model.predict(*pair(0.1), 10, allow_simulated_model=True).simulated


def test_the_saved_classifier_equals_the_stages_that_were_scored(lab_campaign):
    with open_campaign(lab_campaign) as campaign:
        examples = training_set(campaign, ["xst"], False, no_progress).examples[::2]
    features = paper.deep_features(examples, "xst", lambda: None)[1]
    saved = paper.fit_xst_svm(examples, [], lambda: None)
    said = [saved.predict(each.pictures["xst"]) for each in examples]
    assert np.mean(said == saved.vote.predict(features)) > 0.98


def test_an_amendment_changes_the_checksum_and_makes_the_model_stale(tmp_path):
    with open_campaign(
        Lab().campaign(tmp_path / "c", 16, references=False), write=True
    ) as campaign:
        first = train(campaign, tmp_path / "1.h5", repeats=1)
        assert [product.path for product in products(campaign)] == [str(tmp_path / "1.h5")]
        exclude(campaign, "W000012", "loose lead")
        assert "stale" in first.predict_capture(campaign, "W000010").notes[-1]
        assert first.training_set.sha256 != training_set(campaign, [], False, no_progress).sha256


def test_training_replaces_nothing_and_a_cancel_leaves_nothing(lab_campaign, model_path, tmp_path):
    def cancel(fraction, doing):
        if fraction >= 0.8:
            raise Cancelled

    with open_campaign(lab_campaign) as campaign:
        with pytest.raises(CreepageError, match="already exists"):
            train(campaign, model_path)
        with pytest.raises(Cancelled):
            train(campaign, tmp_path / "m.h5", repeats=1, progress=cancel)
    assert not list(tmp_path.iterdir())


def test_foreign_and_broken_files_are_refused(model_path, tmp_path):
    file = load_model(model_path)
    faults = {
        "flashover model": replace(file, kind="flashover"),
        "another version": replace(file, about=file.about | {"features_version": 99}),
        "not a whole": replace(file, arrays={}),
    }
    for message, faulty in faults.items():
        save_model(faulty, tmp_path / "m.h5", replace=True)
        with pytest.raises(CreepageError, match=message):
            SeverityModel.load(tmp_path / "m.h5")


def test_predicting_loads_no_scikit_learn(lab_campaign, model_path):
    code = """if True:
        import sys, creepage
        from creepage.prediction.severity.model import SeverityModel
        model, campaign = SeverityModel.load(sys.argv[1]), creepage.open_campaign(sys.argv[2])
        assert model.predict_capture(campaign, "W000010").severity_class == "EA"
        assert "sklearn" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", code, model_path, lab_campaign], check=True)


def test_predicting_a_capture(command, lab_campaign, model_path):
    options = ("--campaign", lab_campaign, "--model", model_path)
    found = json.loads(command("predict", "W000010", *options, "--json"))
    assert found["severity_class"] == "EA"
    assert "no test of it" in found["notes"][0]
    for of_a_file in (("--probe-ratio", 10), ("--specimen", "B"), ("--unit", "mA")):
        with pytest.raises(CreepageError, match="a capture has its own"):
            command("predict", "W000010", *options, *of_a_file)


def test_predicting_from_scope_files(command, model_path, tmp_path):
    files = [tmp_path / "coated.csv", tmp_path / "clean.csv"]
    for path, record in zip(files, pair(0.14), strict=True):
        volts = record.channel("current").values * 10e3 / 1.01
        table = np.column_stack([np.arange(len(volts)) * record.interval_s, volts])
        np.savetxt(path, table, delimiter=",", header="Time (s),CH1 (V)", comments="")
    predict = ("predict", files[0], "--model", model_path, "--voltage", "10 kV", "--shunt", "10 kΩ")
    assert "holds only at 70 %RH" in command(*predict)
    assert "class EC" in command(*predict, "--reference", files[1], "--humidity", "70 %")


def test_a_model_still_knows_a_renamed_specimen(model, lab_campaign, tmp_path):
    with open_campaign(shutil.copytree(lab_campaign, tmp_path / "copy"), write=True) as campaign:
        capture = campaign.find(Capture, purpose=Purpose.TEST)
        before = model.predict_capture(campaign, capture.id)
        amend_specimen(campaign, capture.specimen, {"name": "Renamed"}, "Mislabelled")
        after = model.predict_capture(campaign, capture.id)
    assert replace(after, notes=after.notes[:-1]) == before
