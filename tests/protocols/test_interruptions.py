"""What changes in the lab while a run is paused: nameplates, benches, notes and other specimens."""

import pytest

from creepage.campaign.dataset import labelled
from creepage.campaign.records import Capture
from protocols.engine.board import board, hand_over
from protocols.engine.step_changes import StepRequest, change_paused_run
from protocols.journal.events import Change, Ending, Mounted, StepDone
from protocols.specimen_corrections import amend_specimen
from protocols.washing import warnings_before_wash
from tests.lab import quick_recipe
from tests.specimens.test_batch import start as start_batch

ONE_LEVEL = quick_recipe(voltage={"levels_kv": [10]})


def work_until(lab, run, step, on=None):
    assert lab.work(run, on, lab.pause_at(StepDone, step)) is Ending.PAUSED
    return run


def texts(lab, key):
    return [prompt.text for prompt in lab.prompts if prompt.key == key]


def skip(lab, run, step):
    request = StepRequest(Change.SKIP, step, "Not wanted")
    change_paused_run(lab.campaign, run, request, "Ana", lab.clock.now())


def test_a_corrected_curve_refuses_only_the_voltages_that_are_still_to_come(lab):
    run = work_until(lab, lab.start(), "dry")
    amend_specimen(lab.campaign, "A1", {"overvoltage_curve": "10 kV for 100 s"}, "Misread")
    assert lab.work(run, {"fault": lambda _: "Pause"}) is Ending.PAUSED
    assert "11 kV is beyond" in lab.problem and "skip" in lab.problem and "arm" not in lab.asked
    skip(lab, run, "test/11kV")
    assert lab.work(run) is Ending.FINISHED
    assert [capture.voltage_kv for capture in lab.tests()] == [10]


@pytest.mark.parametrize("paused_after", ["clean", "reference/isolate"])
def test_a_mains_frequency_that_is_corrected_before_the_coat_gets_one_reference(
    open_lab, paused_after
):
    lab = open_lab()
    run = work_until(lab, lab.start(ONE_LEVEL), paused_after)
    lab = open_lab(clock=lab.clock, mains_hz=60)

    def at_most_twice(prompt):
        assert lab.asked.count("mount") <= 2

    assert lab.work(run, {"mount": at_most_twice}) is Ending.FINISHED
    (row,) = labelled(lab.campaign)
    assert row.reference and row.reference.mains_hz == row.capture.mains_hz == 60


def test_each_specimen_of_a_batch_gets_a_reference_at_a_corrected_frequency(open_lab):
    lab = open_lab()
    first, _ = start_batch(lab, "A1", "A2")
    lab.work(first, {"coat": lambda _: lab.control.pause()})
    lab = open_lab(clock=lab.clock, mains_hz=60)
    work_until(lab, first, "coat")
    assert [each.specimen for each in lab.campaign.all(Capture, mains_hz=60)] == ["A1", "A2"]
    assert all(row.coating for row in board(lab.campaign, lab.clock.now()))


def test_a_note_on_any_specimen_of_a_batch_is_shown_before_the_batch_goes_on(lab):
    first, second = start_batch(lab, "A1", "A2")
    lab.work(first, {"coat": lambda _: lab.control.pause()})
    hand_over(lab.campaign, "A2", "Cracked, do not coat", "Ana", lab.clock.now())
    assert lab.work(first, {"handover": lambda _: "Pause"}) is Ending.PAUSED
    (text,) = texts(lab, "handover")
    assert "about A2" in text and "do not coat" in text and "coat" not in lab.asked
    work_until(lab, first, "coat")
    assert lab.asked[0] == "handover"
    work_until(lab, first, "dry")
    assert "handover" not in lab.asked
    work_until(lab, second, "dry")
    assert lab.asked == ["handover"]


def test_the_rig_holds_one_specimen_and_a_doubtful_wash_is_questioned(lab):
    first = work_until(lab, lab.start(quick_recipe(voltage={"levels_kv": [8, 10]})), "test/8kV")
    assert "A1 is mounted, not earthed" in warnings_before_wash(lab.campaign, "C0001")[0]
    second = lab.start(ONE_LEVEL, "A2")
    lab.work(second, listener=lab.pause_at(Mounted, "reference/mount"))
    assert texts(lab, "mount")[0].startswith("Take A1 off the rig")
    assert [row.state for row in board(lab.campaign, lab.clock.now())] == ["due", "mounted"]

    lab.work(first, {"blank": lambda _: lab.control.abort()})
    assert texts(lab, "mount")[0].startswith("Take A2 off the rig")


def test_a_coat_that_was_cleaned_off_is_named_and_its_wash_is_questioned(lab):
    lab.work(work_until(lab, lab.start(ONE_LEVEL), "coat"), listener=lambda _: lab.control.abort())
    work_until(lab, lab.start(ONE_LEVEL), "coat")
    assert "C0001 on A1" in texts(lab, "unwashed")[0]
    assert "coated again, as C0002" in warnings_before_wash(lab.campaign, "C0001")[0]
    assert "again" not in " ".join(warnings_before_wash(lab.campaign, "C0002"))
