"""A corrected test must equal the same seeded test, recorded with the right value."""

import shutil
import sqlite3
from contextlib import ExitStack, closing

import numpy as np
import pandas as pd
import pytest

from app.report.content.blocks import as_text
from app.report.content.wetting import wetting_test
from calibration.amend_gains import amend_divider, amend_shunt
from calibration.amend_outcome import amend_outcome
from creepage import open_campaign
from creepage.campaign.products import amended_since, note_product, products, staleness
from creepage.campaign.records import Capture, Outcome, Result, Run
from creepage.exporting.series import export_series
from creepage.prediction.flashover.cases import from_campaign
from instruments.simulated.fast_clock import FastClock
from protocols.engine.outcomes import wetting_results
from protocols.engine.wetting_course import wetting_course
from protocols.journal.events import AlertChanged, Warned
from protocols.journal.history import History
from tests.lab import Lab, recipe_with
from tests.test_stored_formats import FIXTURES

WARNINGS = ("first_forecast_s", "first_danger_s")


@pytest.fixture
def recorded(tmp_path):
    """`believed` is what the bench file says. The simulated rig keeps its true values."""

    def record(name, recipe, nacl_g, kilovolts, **believed):
        lab = Lab(tmp_path / name, kind="insulator", seed=3, clock=FastClock(1.8e9, flows=False))
        opened.callback(lab.close)
        true_gain = lab.simulated.bench.current_gain
        lab.change_bench(**believed)
        # The same range of the scope, and so the same steps of its converter.
        first_range_ma = 500 * lab.simulated.bench.current_gain / true_gain
        changes = {
            "slurry": {"nacl_g": nacl_g},
            "voltage": {"levels_kv": [kilovolts]},
            "drying": {"duration_h": 0},
            "record": {"duration_s": 0.4, "min_rate_hz": 10_000},
            "wetting": {"duration_min": 0.05, "first_range_ma": first_range_ma},
        }
        lab.work(lab.start(recipe_with(recipe, **changes)))
        return lab.campaign

    with ExitStack() as opened:
        yield record


def figures(campaign, folder):
    (test,) = wetting_results(campaign).tests
    outcome, shown = test.outcome, wetting_course(campaign, "R0001").figures
    export_series(campaign, "R0001", folder / "series.csv", replace=True)
    table = pd.read_csv(folder / "series.csv")
    summary = {k: v for k, v in outcome.summary.items() if k not in (*WARNINGS, "end")}
    report = [line for line in as_text(wetting_test(test)) if "warning" not in line]
    cases = [*from_campaign(campaign).rows, *from_campaign(campaign, 1.0).rows]
    exact = [
        *(outcome.words, test.verdict, shown.surges, report, [case.outcome for case in cases]),
        *(table[name].tolist() for name in ("surges", "events", "shorted", "arcing_cycles")),
    ]
    near = [
        *summary.values(),
        *(case.inputs for case in cases),
        *(np.nan_to_num(getattr(shown.course, n)) for n in ("rms_ma", "peak_ma", "charge_c")),
        *(table[n].fillna(0).tolist() for n in ("measured_kv", "mean_rms_ma", "positive_c")),
    ]
    return exact, near


@pytest.mark.parametrize(("nacl_g", "kilovolts", "words"), [(20, 8, "with"), (80, 12, "flashover")])
def test_a_corrected_shunt_reaches_every_figure(recorded, tmp_path, nacl_g, kilovolts, words):
    right = recorded("right", "insulator-a", nacl_g, kilovolts)
    true_ohm = right.find(Capture).shunt_ohm
    wrong = recorded("wrong", "insulator-a", nacl_g, kilovolts, shunt_ohm=10 * true_ohm)
    history = History(wrong, wrong.get(Run, "R0001"))
    warnings = history.all(AlertChanged), [wrong.find(Outcome).summary[key] for key in WARNINGS]
    note_product(wrong, "flashover model", tmp_path / "model.h5", wrong.revision)

    amend_shunt(wrong, 10 * true_ohm, true_ohm, "Misread its colours")
    exact, near = figures(wrong, tmp_path)
    right_exact, right_near = figures(right, tmp_path)
    assert exact == right_exact
    assert exact[0].startswith(words)
    for value, wanted in zip(near, right_near, strict=True):
        assert value == pytest.approx(wanted, rel=1e-5)
    assert history.all(AlertChanged) == warnings[0]
    assert [wrong.find(Outcome).summary[key] for key in WARNINGS] == warnings[1]
    assert "Misread" in staleness(wrong, products(wrong)[0])


def test_a_corrected_divider_decides_whether_a_test_counts(recorded, tmp_path):
    right = recorded("right", "insulator-a", 8, 8)
    ratio = right.find(Capture).voltage_gain
    wrong = recorded("wrong", "insulator-a", 8, 8, divider_ratio=ratio * 1.08)
    assert "voltage out of tolerance" in wrong.find(Outcome).not_counted
    amend_divider(wrong, ratio * 1.08, ratio, "Calibrated")
    assert figures(wrong, tmp_path)[0][:3] == figures(right, tmp_path)[0][:3]
    assert not wrong.find(Outcome).not_counted
    amend_divider(right, ratio, ratio * 0.9, "Calibrated")
    assert "voltage out of tolerance" in right.find(Outcome).not_counted
    for result, counts in ((Result.FLASHOVER, True), (Result.WITHSTOOD, False)):
        amend_outcome(right, "R0001", "On the video", result=result)
        assert bool(right.find(Outcome).not_counted) != counts


def test_a_mistaken_correction_can_be_undone(recorded):
    campaign = recorded("right", "insulator-a", 20, 8)
    before, ohm = campaign.find(Outcome), campaign.find(Capture).shunt_ohm
    amend_shunt(campaign, ohm, 1e-4, "A slip of the finger")
    assert campaign.find(Outcome).flashover
    amend_shunt(campaign, 1e-4, ohm, "It was right before")
    after = campaign.find(Outcome)
    assert (after.words, after.summary["surges_seen"]) == (
        before.words,
        before.summary["surges_seen"],
    )


def test_a_damaged_series_stops_neither_its_run_nor_a_correction(open_lab):
    lab = open_lab(kind="insulator")
    quick = {"wetting": {"duration_min": 0.03}, "drying": {"duration_h": 0}}
    recipe = recipe_with("insulator-b", record={"min_rate_hz": 10_000}, **quick)

    def spoil_file(id):
        path = lab.campaign.folder / "series" / f"{id}.series"
        path.write_bytes(path.read_bytes()[:-5])

    lab.work(lab.start(recipe))
    spoil_file("T0001")
    run = lab.start(recipe)
    lab.work(run, {"switch-off": lambda _: spoil_file("T0002")})
    assert "Series T0002" in lab.texts(run, Warned)[-1]
    ohm = lab.simulated.bench.shunt_ohm
    assert "Not recomputed: outcome O0001" in amend_shunt(lab.campaign, ohm, 9, "Measured").left[0]
    assert [test.outcome.outcome for test in wetting_results(lab.campaign).tests] == [None, None]


@pytest.mark.parametrize("corrected_by_format_1", [False, True])
def test_a_correction_reaches_a_test_of_format_1(tmp_path, corrected_by_format_1):
    shutil.unpack_archive(FIXTURES / "format-1.zip", tmp_path)
    folder = tmp_path / "campaign"
    with open_campaign(folder) as campaign:
        before, revision = campaign.find(Outcome).summary, campaign.revision
    if corrected_by_format_1:
        with closing(sqlite3.connect(folder / "campaign.sqlite")) as database:
            database.executescript(
                "INSERT INTO amendments SELECT NULL, 'captures', id, 'current_gain', current_gain,"
                " 10 * current_gain, 0, 'me', 'It was 1' FROM captures WHERE purpose = 'monitor';"
                "UPDATE captures SET current_gain = 10 * current_gain WHERE purpose = 'monitor'"
            )
        revision += 2
    else:
        with open_campaign(folder, write=True) as campaign:
            amend_shunt(campaign, 10, 1, "It was 1")
    for write in (False, True):
        with open_campaign(folder, write=write) as campaign:
            (test,) = wetting_results(campaign).tests
            assert amended_since(campaign, revision)
        assert test.outcome.outcome == 0
        for name in ("initial_ma", "mean_ma", "std_ma", "peak_ma", "positive_c_seen"):
            assert test.outcome.summary[name] == pytest.approx(10 * before[name], rel=1e-4)
        assert sum(test.outcome.summary["surges_seen"][-2:]) == pytest.approx(106, abs=4)
