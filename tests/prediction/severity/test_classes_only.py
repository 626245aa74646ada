"""Campaigns whose labels are a class, with no ESDD."""

import json

import pytest

from creepage import CreepageError
from creepage.prediction.severity.model import SeverityModel
from tests.prediction.severity.archive import shot, shots, write_campaign
from tests.prediction.severity.test_study import study_of


def test_they_train_and_no_esdd_is_made_up(command, tmp_path):
    folder = write_campaign(tmp_path / "c", shots(25)[3::4], washed=lambda each: each.coating < 5)
    options = ("--campaign", folder, "--repeats", 2, "--model", tmp_path / "m.h5", "--json")
    study = json.loads(command("train", "severity", *options))
    assert study["coatings"] == 25 and study["methods"]["default"]["accuracy"] > 0.75
    assert study["interval"] is None and not study["suspects"]
    for each in study["predictions"]:
        assert each["estimated_mg_cm2"] is None
        assert (each["measured_mg_cm2"] is None) == (int(each["coating"][1:]) >= 5)
    model = SeverityModel.load(tmp_path / "m.h5")
    said = [model.predict(shot("MOA1", e, 90).waveform, None, 10, None, 90) for e in (0.03, 0.14)]
    assert [(e.text, e.esdd_mg_cm2) for e in said] == [("Class EA.", None), ("Class EC.", None)]


def test_a_few_do_not_cost_the_washed_coatings_their_esdd(tmp_path):
    write_campaign(tmp_path, shots(18)[3::4], washed=lambda each: each.coating < 15)
    study = study_of(tmp_path, ["default"], repeats=1)
    assert study.coatings == 15 and study.interval
    assert "3 coatings that have a class but no ESDD are left out" in study.warnings[0]


def test_a_name_for_each_file_is_pointed_out(tmp_path):
    write_campaign(tmp_path, shots(5), lambda n, _: {"coating": f"file {n}"}, lambda _: False)
    assert "optimistic" in study_of(tmp_path, ["rms"], repeats=1).warnings[1]


def test_too_few_say_how_to_tell_coatings_apart(tmp_path):
    write_campaign(tmp_path, shots(5), washed=lambda _: False)
    with pytest.raises(CreepageError, match="with their `coating`"):
        study_of(tmp_path)


def test_the_papers_figures_need_neither_esdd_nor_references(command, tmp_path):
    folder = write_campaign(tmp_path / "c", shots(15)[2::4], washed=lambda _: False)
    said = command("figures", tmp_path, "--campaign", folder, "--repeats", 1, "--format", "svg")
    assert "xst methods need one, so they are left out" in said
    spectra = (tmp_path / "figure-9.svg").read_text("utf-8")
    assert "EE: " in spectra and "|XST|" not in spectra and "mg/cm²" not in spectra
