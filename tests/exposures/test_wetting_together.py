import pytest

from creepage.campaign.records import Coating, Wash
from protocols.engine.board import board, hand_over
from protocols.engine.exposure_requests import Interrupt
from protocols.engine.step_changes import StepRequest, change_paused_run
from protocols.journal.events import Change, ClimateRead, Ending, TimerSet
from protocols.journal.history import History
from protocols.recipes.recipe import Washing
from tests.exposures.rigs import Currents, at_times, outcomes_of
from tests.lab import recipe_with

RECORD = {"min_rate_hz": 10_000}


def test_troughs_share_their_slurry_and_their_voltage_but_each_has_its_own_end(open_lab):
    lab = open_lab(kind="trough", positions=3)
    recipe = recipe_with("trough", record=RECORD, wetting={"duration_min": 0.2})
    currents, runs = Currents(lab, 100), lab.expose(recipe, {1: "T1", 3: "T3"})
    asked = {2: lambda: currents.ma.update({1: 5}), 3: lambda: lab.requests.submit(Interrupt())}
    assert lab.work(runs[1], listener=at_times(runs[1], asked)) is Ending.FINISHED
    dried, wet = outcomes_of(lab, runs)
    assert (dried.summary["end"], wet.summary["end"]) == ("dry band", "time limit")
    assert dried.withstood and wet.withstood
    assert wet.summary["mean_ma"] == pytest.approx(100, rel=0.02)
    assert [(c.specimen, c.nacl_g) for c in lab.campaign.all(Coating)] == [("T1", 20), ("T3", 20)]
    assert [dried.coating, wet.coating] == [each.id for each in lab.campaign.all(Coating)]
    assert [lab.asked.count(key) for key in ("clean", "coat", "mount", "arm", "outcome")] == [
        1,
        1,
        1,
        1,
        2,
    ]
    assert "cannot be interrupted" in lab.refusals[0]


def test_insulators_dry_together_and_each_is_washed_alone(open_lab):
    lab = open_lab(kind="insulator", positions=2)
    recipe = recipe_with("insulator-b", record=RECORD, wetting={"duration_min": 0.05})
    recipe = recipe.model_copy(update={"wash": Washing(volume_ml=500, stand_min=1)})
    runs = lab.expose(recipe, {1: "I1", 2: "I2"})
    assert lab.work(runs[0], listener=lab.pause_at(TimerSet, "dry")) is Ending.PAUSED
    assert [row.stage for row in board(lab.campaign, lab.clock.now())] == ["drying"] * 2
    skip = StepRequest(Change.SKIP, "dry", "they are dry already")
    change_paused_run(lab.campaign, runs[1], skip, "day shift", lab.clock.now())
    hand_over(lab.campaign, "I2", "mind the cracked shed", "night shift", lab.clock.now())
    paused_at = lab.clock.now()
    assert lab.work(runs[1]) is Ending.FINISHED
    assert lab.clock.now() - paused_at < 3600
    assert lab.asked.count("arm") == lab.asked.count("handover") == 1
    assert "about I2: mind the cracked shed" in lab.prompts[0].text
    assert (
        len({len(History(lab.campaign, run).all(ClimateRead, step="test/8kV")) for run in runs})
        == 1
    )
    assert len({wash.coating for wash in lab.campaign.all(Wash)}) == 2
    assert board(lab.campaign, lab.clock.now()) == []
