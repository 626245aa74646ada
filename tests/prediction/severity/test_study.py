import csv
import io
import json
import threading
from dataclasses import replace

import numpy as np
import pytest

from app.figures.severity import plot_figure, plot_titles
from creepage import CreepageError, open_campaign
from creepage.campaign.dataset import exclude
from creepage.campaign.records import CampaignSetting, Capture, Purpose
from creepage.prediction.severity.splits import splits_of
from creepage.prediction.severity.study import evaluate
from creepage.prediction.severity.training_set import training_set
from creepage.progress import Cancelled, no_progress
from creepage.severity import SCHEME_SETTING
from tests.analysis.signals import waveform
from tests.prediction.severity.generator import Lab


def study_of(folder, *arguments, **options):
    with open_campaign(folder) as campaign:
        return evaluate(campaign, *arguments, **options)


def test_bare_short_records_from_another_generator(tmp_path):
    study = study_of(Lab(seed=1).campaign(tmp_path, 100), ["default", "xst-svm"], repeats=2)
    accuracy = {name: score.accuracy for name, score in study.methods.items()}
    assert accuracy["default"] > max(0.8, *(value - 0.01 for value in accuracy.values()))
    assert accuracy["xst-svm"] > accuracy["rms"] - 0.06
    assert 0.85 <= study.interval.coverage <= 0.97
    assert study.interval.declined < 0.05
    assert np.sum(study.methods["default"].confusion) == 2 * 60


def test_mislabelled_coatings_are_pointed_out(tmp_path):
    wrong = {8: 0.25, 21: 4}
    folder = Lab().campaign(tmp_path, 50, label=lambda number, esdd: esdd * wrong.get(number, 1))
    study = study_of(folder, ["default"], repeats=1)
    assert {each.coating for each in study.suspects} == {"C0009", "C0022"}
    assert "mislabelled" in study.tables()[-1].title


@pytest.mark.parametrize("split", ["coating", "specimen"])
def test_nothing_is_on_both_sides_of_a_split(lab_campaign, split):
    with open_campaign(lab_campaign) as campaign:
        examples = training_set(campaign, [], False, no_progress).examples
    splits = splits_of(examples, split, 5, seed=0)
    assert len({frozenset(each.coating for each in test) for _, test in splits}) == len(splits) >= 4
    for parts in splits:
        train, test = ({getattr(each, split) for each in part} for part in parts)
        assert test and not train & test


def test_every_method_with_its_tables_and_plots(tmp_path):
    study = study_of(Lab().campaign(tmp_path, 15), ["all"], repeats=1, split="record")
    assert len(study.methods) == 14
    assert "OPTIMISTIC" in study.summary
    assert list(study.comparison["SVM"]) == ["XST", "ST", "CWT"]
    for table in [*study.tables(), *study.detail_tables(), study.prediction_table()]:
        assert all(len(row) == len(table.header) for row in table.rows)
    assert "Front ends" in plot_titles(study)
    plot_figure(study, "Front ends").savefig(image := io.BytesIO(), format="png")
    assert image.tell() > 5_000


def test_the_command_on_a_small_campaign(command, tmp_path):
    folder = Lab(mains_hz=60, duration_s=0.1).campaign(tmp_path / "small", 15)
    options = ("--campaign", folder, "--repeats", 2, "--plot", tmp_path / "study.png")
    options += ("--methods", "default,xst-svm")
    options += ("--predictions", tmp_path / "said.csv")
    found = json.loads(command("evaluate", "severity", *options, "--json"))
    default = found["methods"]["default"]
    assert default["class_accuracy"] == pytest.approx(1 - 2 * (1 - default["accuracy"]) / 5)
    assert np.mean(default["by_split"]) == pytest.approx(default["accuracy"])
    assert sum(row["kept"] for row in found["anova"]["xst"]) == 10
    with (tmp_path / "said.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert sum(int(row["held_out"]) for row in rows) == np.sum(default["confusion"])
    pairs = [(float(row["measured_mg_cm2"]), float(row["estimated_mg_cm2"])) for row in rows]
    assert np.corrcoef(np.transpose(pairs))[0, 1] > 0.9
    assert all(0.3 < found["methods"][m]["accuracy"] <= 1 for m in ("xst-svm", "rms", "default"))
    assert (tmp_path / "study.png").is_file()


def test_real_and_simulated_records_are_never_mixed(tmp_path):
    Lab(seed=1).campaign(tmp_path, 15)
    Lab(seed=2).campaign(tmp_path, 20, simulated=True)
    real = study_of(tmp_path, ["rms"], repeats=1)
    assert (real.coatings, real.simulated) == (15, False)
    assert "40 simulated are left out" in real.warnings[0]
    simulated = study_of(tmp_path, ["rms"], repeats=1, simulated=True)
    assert simulated.coatings == 20 and "SIMULATED" in simulated.summary


def test_a_dead_record_is_left_out_of_the_training_set_and_named(tmp_path):
    with open_campaign(Lab().campaign(tmp_path, 15), write=True) as campaign:
        like = replace(campaign.get(Capture, "W000010"), id="")
        dead = campaign.add_capture(like, waveform(np.zeros(10_000)))
        campaign.amend(campaign.get(Capture, "W000011"), "Its shunt.", flags=["open lead: hum"])
    study = study_of(tmp_path, ["rms"], repeats=1)
    assert study.warnings[-1].startswith("W000011 is flagged for an open lead.")
    assert study.records == 30
    assert study.warnings[0].startswith(f"{dead.id} shows no mains current.")


def test_records_go_without_a_dead_reference(tmp_path):
    with open_campaign(Lab().campaign(tmp_path, 15), write=True) as campaign:
        clean = campaign.find(Capture, coating=None)
        exclude(campaign, clean.id, "Taken again.")
        dead = campaign.add_capture(replace(clean, id=""), waveform(np.zeros(10_000)))
    study = study_of(tmp_path, ["rms"], repeats=1)
    assert study.records == 30
    assert study.warnings[0].startswith(f"{dead.id} shows no mains current.")
    assert "A clean reference is missing" in study.warnings[-1]


def test_a_scheme_with_gaps(tmp_path):
    Lab().campaign(tmp_path, 30)
    ranges = {"light": (0, 0.05), "medium": (0.1, 0.2), "heavy": (0.21, 1)}
    classes = [{"name": name, "low": low, "high": high} for name, (low, high) in ranges.items()]
    with open_campaign(tmp_path, write=True) as campaign:
        campaign.add(CampaignSetting(id=SCHEME_SETTING, value={"name": "ours", "classes": classes}))
    study = study_of(tmp_path, ["default"], repeats=2)
    assert study.classes[:3] == ["light", "between light and medium", "medium"]
    assert study.methods["default"].accuracy > 0.6


@pytest.mark.parametrize(
    ("coatings", "heaviest", "message"),
    [(0, 1, "15 more in all"), (12, 1, "3 more in all"), (20, 0.009, "count as one coating")],
)
def test_too_few_coatings_say_what_to_collect(tmp_path, coatings, heaviest, message):
    Lab().campaign(tmp_path, coatings, label=lambda _, esdd: min(esdd, heaviest))
    with pytest.raises(CreepageError, match=message):
        study_of(tmp_path)


def test_one_specimen_and_a_missing_reference_say_what_to_collect(tmp_path):
    Lab(specimens=1).campaign(tmp_path, 15)
    with pytest.raises(CreepageError, match="on other specimens"):
        study_of(tmp_path, split="specimen")
    with open_campaign(tmp_path, write=True) as campaign:
        exclude(campaign, campaign.find(Capture, purpose=Purpose.REFERENCE).id, "noisy")
        with pytest.raises(CreepageError, match=r"reference is missing.*A0-0 at 11 kV"):
            evaluate(campaign, ["xst-svm"])


@pytest.mark.parametrize(
    ("options", "message"), [({"methods": ["cnn"]}, "Choose from"), ({"repeats": 0}, "repeats")]
)
def test_bad_options_are_named(lab_campaign, options, message):
    with pytest.raises(CreepageError, match=message):
        study_of(lab_campaign, **options)


def test_cancel_stops_every_thread(lab_campaign):
    def cancel(fraction, doing):
        if "Fitting" in doing:
            raise Cancelled

    threads = threading.active_count()
    with pytest.raises(Cancelled):
        study_of(lab_campaign, repeats=1000, progress=cancel)
    assert threading.active_count() <= threads


def test_the_papers_figures_come_from_one_command(command, tmp_path):
    folder = Lab().campaign(tmp_path / "c", 15, simulated=True)
    options = ("--campaign", folder, "--repeats", 1, "--format", "svg")
    command("figures", tmp_path / "out", *options)
    texts = [(tmp_path / "out" / f"figure-{n}.svg").read_text("utf-8") for n in (7, 8, 9, 10)]
    assert all("SIMULATED" in text for text in texts)
    assert "Epoch" in texts[0] and "EE: " in texts[1] and "CWT" in texts[3]
    assert "|XST|" in texts[2]
