import pytest

from calibration.amend_labels import amend_salt
from creepage import CreepageError, open_campaign
from creepage.campaign import dataset
from creepage.campaign.records import Capture, Coating, Purpose, Run, Specimen
from instruments.bench import save_bench
from instruments.simulated.bench import SimulatedBench
from protocols.batches import start_batch
from protocols.engine.board import board
from protocols.journal.events import ClimateRead, Ending, StepDone, TimerSet, Warned
from protocols.journal.history import History
from protocols.specimens import add_specimen
from protocols.technician import NAMEPLATE
from tests.app.terminal import Terminal
from tests.lab import quick_recipe, recipe_with

RECIPE = quick_recipe(voltage={"levels_kv": [10]})


def start(lab, *names, recipe=RECIPE):
    for name in names:
        if not lab.campaign.find(Specimen, id=name):
            add_specimen(lab.campaign, name, NAMEPLATE, simulated=True)
    specimens = [lab.campaign.get(Specimen, name) for name in names]
    with lab.connect(looking=False) as bench:
        return start_batch(lab.campaign, recipe, bench, specimens, "day shift")


def states(lab):
    return [row.state for row in board(lab.campaign, lab.clock.now())]


def test_a_batch_shares_its_slurry_and_its_drying_across_restarts(open_lab):
    lab = open_lab()
    first, second, third = start(lab, "A1", "A2", "A3")
    assert lab.work(first, listener=lab.pause_at(StepDone, "reference/10kV")) is Ending.PAUSED
    assert states(lab) == ["mounted, not earthed", "preparing", "preparing"]

    lab = open_lab(clock=lab.clock)
    lab.work(third, {"coat": lambda _: {"nacl": "7 g"}}, lab.pause_at(TimerSet, "dry"))
    assert lab.asked.count("coat") == 1
    assert "coat A3, A1 and A2 with it" in lab.prompts[lab.asked.index("coat")].text
    coatings, references = lab.campaign.all(Coating), lab.campaign.all(Capture)
    assert {(coat.nacl_g, coat.batch, coat.at) for coat in coatings} == {
        (7, "B0001", coatings[0].at)
    }
    assert [(c.specimen, c.purpose) for c in references] == [
        (name, Purpose.REFERENCE) for name in ("A1", "A2", "A3")
    ]
    assert states(lab) == ["drying"] * 3

    lab = open_lab(clock=lab.clock)
    lab.clock.sleep(3600)
    asked = []
    for run in (second, first, third):
        assert lab.work(run) is Ending.FINISHED
        asked += lab.asked
        assert lab.label(run).esdd_mg_cm2 == pytest.approx(lab.rig.true_esdd, rel=0.06)
        history = History(lab.campaign, run)
        assert (len(history.all(TimerSet, step="dry")), history.all(Warned)) == (1, [])
        assert len(history.all(ClimateRead, step="dry")) > 3
    assert (asked.count("batch-dry"), asked.count("coat")) == (1, 0)
    assert all(row.reference for row in dataset.labelled(lab.campaign))
    amend_salt(lab.campaign, coatings[1].id, 8, "Misread")
    assert [coat.nacl_g for coat in lab.campaign.all(Coating)] == [8] * 3


def test_a_reference_that_is_excluded_meanwhile_is_taken_again_and_an_abort_ends_one_run(lab):
    first, second, third = start(lab, "A1", "A2", "A3")

    def abort_the_third(logged):
        if logged.run == third.id and logged.step == "clean":
            lab.control.abort()

    assert lab.work(first, {"abort": lambda _: {"reason": "Cracked"}}, abort_the_third) == "paused"
    excluded = lab.campaign.find(Capture, specimen="A2")
    dataset.exclude(lab.campaign, excluded.id, "A loose lead")
    lab.work(first, listener=lab.pause_at(TimerSet, "dry"))
    assert [coat.specimen for coat in lab.campaign.all(Coating)] == ["A1", "A2"]
    again = lab.campaign.find(Capture, run=second.id)
    assert (again.id != excluded.id, again.coating) == (True, None)


def test_a_batch_starts_whole_or_not_at_all(lab):
    lab.start(name="Busy")
    for names, recipe, message in (
        (["A1"], RECIPE, "2 to 50"),
        (["A1", "A1"], RECIPE, "twice"),
        (["A1", "Busy"], RECIPE, "in run R0001"),
        (["A1", "A2"], recipe_with(drying={"duration_h": 0}), "does not dry"),
    ):
        with pytest.raises(CreepageError, match=message):
            start(lab, *names, recipe=recipe)
    assert lab.campaign.count(Run) == 1


def test_a_batch_in_the_terminal(tmp_path):
    where = ["--bench", tmp_path / "bench.toml", "--campaign", tmp_path / "campaign"]
    with SimulatedBench(kind="insulator") as simulated:
        save_bench(tmp_path / "bench.toml", simulated.bench)
        terminal = Terminal("batch", "insulator-a", "A1", "A2", *where)
        terminal.converse(until="coat A1 and A2 with it")
        terminal.type("pause")
        assert terminal.converse() == 0
    assert "To go on: creepage resume R0001" in terminal.text
    with open_campaign(tmp_path / "campaign") as campaign:
        assert [row.next_action for row in board(campaign, 0) if row.batch] == ["Coat"] * 2


def test_a_batch_asks_for_earthing_once_after_each_voltage(lab):
    first, _ = start(lab, "A1", "A2")
    lab.work(first, listener=lab.pause_at(TimerSet, "dry"))
    one = ["clean", "mount", "arm", "energise", "switch-off", "earth"]
    assert lab.asked == ["earth", *one, *one, "coat"]
