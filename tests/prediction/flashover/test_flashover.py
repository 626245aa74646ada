import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.topics.flashover import known_rule, write_table
from creepage import CreepageError, open_campaign
from creepage.campaign.products import products
from creepage.campaign.records import Coating, Entry, Outcome, Run, Specimen
from creepage.monitoring.inputs import NAMES, RunningInputs
from creepage.prediction.flashover import cases, study
from creepage.prediction.flashover.fitting import fit_network, scaled
from creepage.prediction.flashover.model import FlashoverModel
from creepage.prediction.flashover.network import Network
from creepage.prediction.flashover.threshold import threshold_outputs
from creepage.progress import Cancelled
from tests.outcomes import FACTS, journalled


def as_cases(inputs, outcomes):
    pairs = zip(inputs.tolist(), outcomes, strict=True)
    return cases.select([cases.Case("", row, outcome) for row, outcome in pairs])


@given(st.lists(st.integers(1, 11), min_size=1, max_size=3), st.integers(0, 99))
def test_the_jacobian_equals_finite_differences(hidden, seed):
    network, random = Network((5, *hidden, 1)), np.random.default_rng(seed)
    weights, inputs = network.random_weights(random), random.uniform(0.2, 0.8, (4, 5))
    differences = [
        (network.output(weights + step, inputs) - network.output(weights - step, inputs)) / 2e-6
        for step in 1e-6 * np.eye(network.size)
    ]
    np.testing.assert_allclose(network.jacobian(weights, inputs), differences, atol=1e-7)


def test_scaling_spans_02_to_08_and_copes_with_a_constant():
    inputs = np.array([[230, 10.0], [230, 30], [230, 20]])
    found = scaled(inputs, inputs.min(axis=0), inputs.max(axis=0))
    np.testing.assert_allclose(found, [[0.5, 0.2], [0.5, 0.8], [0.5, 0.5]])


@pytest.mark.parametrize("seed", range(2))
def test_both_shapes_learn_a_non_linear_rule_that_thresholds_cannot(seed):
    found = study.evaluate(as_cases(*known_rule(300, seed))).methods
    assert found["5-3-1"].accuracy >= 0.9
    assert found["5-3-8-11-1"].accuracy >= 0.9
    assert found["threshold"].accuracy < 0.8


def test_shuffled_outcomes_score_at_chance_also_with_every_row_repeated():
    inputs, outcomes = known_rule(90)
    np.random.default_rng(0).shuffle(outcomes)
    found = study.evaluate(as_cases(inputs.repeat(2, axis=0), outcomes.repeat(2)))
    assert all(method.accuracy < 0.5 for method in found.methods.values())


def test_training_stops_at_the_goal():
    outcomes = np.arange(60) % 3
    inputs = outcomes[:, None] + np.random.default_rng(0).uniform(0, 0.1, (60, 5))
    curve = fit_network((5, 3, 1), inputs, outcomes).curve
    assert curve[-1] <= 1e-4 < curve[-2]


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2)), min_size=1))
def test_the_baseline_finds_the_best_thresholds(rows):
    values, outcomes = np.array(rows).T
    inputs = values[:, None].astype(float)
    pairs = [(low, high) for high in range(7) for low in range(high + 1)]
    best = max(np.sum(np.digitize(values, pair) == outcomes) for pair in pairs)
    assert np.sum(threshold_outputs(inputs, outcomes, inputs) == outcomes) == best


def test_the_sweep_gives_both_tables_of_the_paper(monkeypatch):
    monkeypatch.setattr("creepage.prediction.flashover.fitting.STARTS", 1)
    tables = study.evaluate(as_cases(*known_rule(20)), study.SWEEP).tables()
    assert [len(table.rows) for table in tables] == [3, 15, 6]


def test_too_little_to_learn_from_says_what_to_collect():
    inputs, outcomes = known_rule(30)
    with pytest.raises(CreepageError, match="at least 15"):
        study.evaluate(as_cases(inputs[:9], outcomes[:9]))
    with pytest.raises(CreepageError, match="Every test has outcome 1"):
        study.evaluate(as_cases(inputs, np.ones(30, int)))
    found = study.evaluate(as_cases(inputs, outcomes.clip(0, 1)), ["5-3-1"])
    assert "Outcome 2 has only 0 tests" in found.warnings[0]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("230,1,2,3,1,3", "line 2: outcome is 3"),
        ("230,1,-2,3,1,0", "line 2: mean_ma is -2"),
        ("230,1,2,nan,1,0", "line 2: max_ma"),
        ("230,1,2,3,1,", "line 2: outcome is empty"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, message):
    (path := tmp_path / "tests.csv").write_text(f"{','.join(NAMES)},outcome\n{row}\n")
    with pytest.raises(CreepageError, match=message):
        cases.from_table(path)


def test_cancelling_leaves_no_model(tmp_path):
    def cancel(fraction, doing):
        if fraction >= 0.8:
            raise Cancelled

    with pytest.raises(Cancelled):
        study.train(as_cases(*known_rule(30)), tmp_path / "model", progress=cancel)
    assert not list(tmp_path.iterdir())


def test_the_commands_on_a_table(creepage, tmp_path):
    table, model = write_table(tmp_path / "tests.csv", 90), tmp_path / "flashover.h5"
    plot = tmp_path / "study.png"
    done = creepage("evaluate", "flashover", "--table", table, "--json", "--plot", plot)
    assert json.loads(done.stdout)["methods"].keys() == {"5-3-1", "5-3-8-11-1", "threshold"}
    assert plot.stat().st_size
    assert "RMSE" in creepage("train", "flashover", "--table", table, "--model", model).stdout
    answers = json.loads(creepage("predict", table, "--model", model, "--json").stdout)
    assert np.mean([each["outcome"] for each in answers["predictions"]] == known_rule(90)[1]) > 0.9
    assert "either" in creepage("evaluate", "flashover", ok=False).stderr


@pytest.fixture
def campaign(tmp_path):
    """Tests whose first 2 s tell the outcome. The last was aborted."""
    with open_campaign(tmp_path / "campaign", write=True) as opened, opened.transaction():
        opened.add(Specimen(id="T", kind="trough"))
        for number in range(31):
            outcome, running = number % 3, RunningInputs(230)
            coating = opened.add(Coating(specimen="T"))
            run = opened.add(Run(specimen="T", recipe={}, bench={}))
            for time_s, level in enumerate([30 + 20 * outcome + number / 10] * 2 + [500]):
                running.add([level])
                result = journalled(time_s, level)
                opened.log(Entry(run.id, "watch", "monitor", time_s, "tester", result))
            summary = dict(zip(NAMES, running.values(), strict=True)) | {
                "elapsed_s": 3,
                "first_danger_s": 1 if outcome == 2 or number == 1 else None,
            }
            facts = FACTS[outcome if number < 30 else None]
            ended = Outcome(run=run.id, coating=coating.id, voltage_kv=0.23, **facts)
            opened.add(replace(ended, summary=summary, simulated=True))
    with open_campaign(tmp_path / "campaign") as opened:
        yield opened


def test_a_campaign_gives_lead_time_and_false_alarms_without_aborted_tests(campaign):
    found = study.evaluate(cases.from_campaign(campaign), ["5-3-1"])
    assert found.summary.startswith("SIMULATED")
    assert found.warnings == ["Tests left out, aborted or not counted: 1."]
    score = found.warning
    assert (score.warned, score.median_lead_s, score.false_alarm_rate) == (10, 2, 0.05)


def test_a_model_with_a_cutoff_has_seen_nothing_after_it(campaign, creepage, tmp_path):
    study.train_on_campaign(campaign, path := tmp_path / "early.h5", cutoff_s=2)
    model = FlashoverModel.load(path)
    assert model.fitted.highest[3] < 100
    assert model.predict_outcome([230, 71, 71, 71, 0]) == 2
    assert model.predict_outcome([8000, 71, 71, 71, 0]) is None
    assert [product.kind for product in products(campaign)] == ["flashover model"]
    done = creepage("predict", "R0002", "--model", path, "--campaign", campaign.folder)
    assert "SIMULATED. Outcome 1" in done.stdout
    with pytest.raises(CreepageError, match="says nothing about real"):
        model.predict(cases.Case("", [230, 71, 71, 71, 0], None))
    assert not cases.from_campaign(campaign, cutoff_s=3).rows


def test_a_simulated_model_needs_leave_to_answer_for_a_real_table(campaign, creepage, tmp_path):
    study.train_on_campaign(campaign, path := tmp_path / "whole.h5")
    command = ("predict", write_table(tmp_path / "tests.csv", 3), "--model", path)
    assert "says nothing about real" in creepage(*command, ok=False).stderr
    assert creepage(*command, "--allow-simulated-model").stdout.count("SIMULATED") == 3


def test_a_wrong_scale_and_impossible_inputs_are_declined(tmp_path):
    means = np.linspace(15, 100, 30)
    inputs = np.column_stack([np.full(30, 230), means / 2, means, 1.5 * means, means / 5])
    study.train(as_cases(inputs, np.arange(30) // 10), tmp_path / "model.h5")
    model = FlashoverModel.load(tmp_path / "model.h5")
    test = np.array([45, 90, 135, 18])
    assert [model.predict_outcome([230, *test * scale]) for scale in (1, 0.16)] == [2, 0]
    impossible = [[20, 60, 40, 5], [45, 30, 40, 5], [10, 15, 19, 22]]
    for currents in (test / 10, test / 1000, test * 0, *impossible):
        assert model.predict_outcome([230, *currents]) is None
