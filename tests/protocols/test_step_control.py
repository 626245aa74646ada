import json

import pytest
from typer.testing import CliRunner

from app.main import cli
from creepage import CreepageError
from creepage.campaign.dataset import exclude, labelled
from creepage.campaign.records import Capture, Purpose, Status
from instruments.bench import save_bench
from protocols.engine.board import board, hand_over
from protocols.engine.execution import END_RUN, KEEP_GOING
from protocols.engine.review import NEVER_SETTLED, RETAKE_FLAGGED
from protocols.engine.step_changes import RunSteps, StepRequest, change_paused_run
from protocols.journal.events import (
    Change,
    Ending,
    RunEnded,
    Settling,
    StepChanged,
    StepDone,
    TimerSet,
    VoltageChanged,
    Washed,
)
from protocols.journal.history import History
from protocols.prompts import PAUSE
from tests.app.terminal import Terminal
from tests.lab import is_at, quick_recipe

RETAKE, ADD, REPEAT, SKIP = Change
ONE_LEVEL = {"levels_kv": [10]}


def change(lab, run, *request):
    return change_paused_run(lab.campaign, run, StepRequest(*request), "Ana", lab.clock.now())


def once(act):
    """For the first prompt of its kind."""
    left = [act]
    return lambda prompt: left.pop()() if left else None


def ask_for(lab, *request):
    """While the prompt stands, as from the window."""
    lab.requests.submit(StepRequest(*request))
    lab.operator.waiting()


def paused_at(lab, step, recipe=None, kind=StepDone):
    run = lab.start(recipe)
    assert lab.work(run, listener=lab.pause_at(kind, step)) is Ending.PAUSED
    return run


def test_changes_to_a_paused_run_are_carried_out_on_a_new_connection(open_lab):
    lab = open_lab()
    run = paused_at(lab, "test/isolate")
    first, second = lab.tests()
    change(lab, run, RETAKE, first.id.lower(), "A door slammed")
    change(lab, run, ADD, "test/11kV")
    assert board(lab.campaign, lab.clock.now())[0].next_action == "Record at 10 kV"
    lab = open_lab(clock=lab.clock)
    assert lab.work(run) is Ending.FINISHED
    assert lab.asked[:3] == ["earth", "mount", "arm"]
    assert lab.asked[-5:] == ["switch-off", "earth", "blank", "conductivity", "label"]
    rows = [row.capture for row in labelled(lab.campaign)]
    assert (rows[0], [each.voltage_kv for each in rows]) == (second, [11, 10, 11])
    (old,) = lab.tests(Status.RETAKEN)
    assert (old.id, old.status_reason) == (first.id, "A door slammed")
    assert lab.campaign.waveform(old).samples == first.samples


def test_a_retake_while_live_switches_off_and_the_overvoltage_time_keeps_counting(lab):
    run = paused_at(lab, "dry")
    arms = []

    def at_second_level(prompt):
        if "11 kV" in prompt.text and not arms:
            arms.append(len(lab.asked))
            ask_for(lab, RETAKE, lab.tests()[0].id)

    assert lab.work(run, {"energise": at_second_level}) is Ending.FINISHED
    assert lab.asked[arms[0] :][:4] == ["switch-off", "arm", "energise", "energise"]
    assert [each.voltage_kv for each in lab.tests()] == [10, 11]
    changes = History(lab.campaign, run).all(VoltageChanged)
    spent = [each.event.overvoltage_s for each in changes if each.step.endswith("kV")]
    spent = spent[len(spent) - spent[::-1].index(0) :]
    assert len(spent) >= 4
    assert spent == sorted(spent)


def test_a_step_can_be_repeated_at_the_wash_and_a_refusal_disturbs_nothing(lab):
    run = lab.start(quick_recipe(voltage=ONE_LEVEL, record={"segments": 2}))
    on = {
        "mount": once(lambda: ask_for(lab, SKIP, "reference/mount", "It is there")),
        "blank": once(lambda: ask_for(lab, REPEAT, "test/10kV")),
    }
    assert lab.work(run, on) is Ending.FINISHED
    assert len(lab.refusals) == 1
    assert "safety step" in lab.refusals[0]
    assert lab.asked.count("mount") == 3
    assert (len(lab.tests()), len(lab.tests(Status.RETAKEN))) == (2, 2)


def test_going_back_to_a_climate_is_flagged_and_a_skipped_climate_takes_its_records(lab):
    climate = {"humidity_pct": [60, 80, 90]}
    recipe = quick_recipe(voltage=ONE_LEVEL, climate=climate, slurry={"nacl_g": 3})
    run = paused_at(lab, "test/28C-80RH/10kV", recipe)
    assert "out of order" in change(lab, run, RETAKE, lab.tests()[0].id).text
    change(lab, run, SKIP, "test/28C-90RH/climate", "No water left")
    assert lab.work(run) is Ending.FINISHED
    assert [(each.nominal_humidity_pct, each.flags) for each in lab.tests()] == [
        (80, []),
        (60, ["out of order: the coat had already been at 28 °C and 80 %RH"]),
    ]
    assert lab.tests()[1].humidity_pct == pytest.approx(60, abs=2)
    warning = lab.prompts[lab.asked.index("wash-warning")]
    assert "10 kV (28 °C, 90 %RH) has 0 of 1" in warning.text
    assert warning.actions[0] == PAUSE


def test_drying_is_skipped_or_repeated_with_its_timer(lab):
    run = paused_at(lab, "dry", quick_recipe(voltage=ONE_LEVEL), TimerSet)
    history = History(lab.campaign, run)
    change(lab, run, SKIP, "dry", "Dried in the oven")
    assert history.remaining_s("dry", lab.clock.now()) is None
    assert history.skipped == {"dry": "Dried in the oven"}
    lab.clock.advance(30 * 3600)
    change(lab, run, REPEAT, "dry")
    again_at = lab.clock.now()
    lab.work(run, listener=lab.pause_at(StepDone, "dry"))
    assert lab.clock.now() - again_at == pytest.approx(24 * 3600, abs=60)


def test_a_reference_that_still_serves_can_be_taken_anew_after_cleaning(lab):
    recipe = quick_recipe(voltage=ONE_LEVEL)
    lab.work(lab.start(recipe))
    on = {"coat": once(lambda: ask_for(lab, REPEAT, "reference/10kV"))}
    assert lab.work(lab.start(recipe), on) is Ending.FINISHED
    assert lab.asked[:4] == ["earth", "coat", "clean", "mount"]
    assert "isopropyl" in lab.prompts[1].text
    assert len({row.reference.id for row in labelled(lab.campaign)}) == 2


def test_a_reference_that_is_lacking_is_taken_before_the_coat_goes_on(lab):
    run = paused_at(lab, "reference/isolate", quick_recipe(voltage=ONE_LEVEL))
    exclude(lab.campaign, lab.campaign.find(Capture).id, "A lead was loose")
    lab.work(run, listener=lab.pause_at(StepDone, "coat"))
    assert lab.campaign.count(Capture, purpose=Purpose.REFERENCE, status=Status.ACCEPTED) == 1


def test_what_cannot_be_changed(lab):
    run = paused_at(lab, "test/10kV")
    reference = lab.campaign.find(Capture, purpose=Purpose.REFERENCE).id
    refused = {
        (SKIP, "test/isolate", "Hurry"): "safety step",
        (SKIP, "test/mount", "Hurry"): "safety step",
        (SKIP, "test/11kV", " "): "reason",
        (SKIP, "test/10kV", "Hurry"): "already done",
        (SKIP, "wash", "Hurry"): "abort the run",
        (REPEAT, "coat"): "abort the run",
        (REPEAT, "test/11kV"): "still to be done",
        (RETAKE, reference): "is coated",
        (RETAKE, "W999999"): "No step",
        (ADD, "dry"): "no captures",
        (ADD, "99"): "no step '99'",
    }
    for request, cause in refused.items():
        with pytest.raises(CreepageError, match=cause):
            change(lab, run, *request)
    assert not lab.campaign.amendments()
    assert not History(lab.campaign, run).all(StepChanged)
    lab.work(run, listener=lab.pause_at(Washed, "wash"))
    with pytest.raises(CreepageError, match="washed off"):
        change(lab, run, RETAKE, lab.tests()[0].id)
    offered = {
        s.id: s.changes for s in RunSteps(History(lab.campaign, run)).statuses() if s.changes
    }
    assert offered == {"stand": (SKIP,)}


def test_an_unsettled_capture_is_said_while_mounted_and_off_and_can_be_retaken(lab):
    run = lab.start(quick_recipe(voltage=ONE_LEVEL, steady={"rms_tolerance_pct": 1e-6}))
    lab.work(run, listener=lab.pause_at(StepDone, "dry"))
    volts = []
    retake = once(lambda: volts.append(lab.rig.voltage_kv) or RETAKE_FLAGGED)
    assert lab.work(run, {"flagged": retake}) is Ending.FINISHED
    after = lab.asked[lab.asked.index("flagged") :]
    assert after[:6] == ["flagged", "arm", "energise", "switch-off", "flagged", "earth"]
    assert (volts, "wash-warning" in after) == ([0], False)
    assert [each.flags for each in (*lab.tests(), *lab.tests(Status.RETAKEN))] == [
        [NEVER_SETTLED]
    ] * 2


def test_a_handover_note_comes_first_and_its_default_does_not_lead_to_the_wash(lab):
    run = paused_at(lab, "test/isolate", quick_recipe(voltage=ONE_LEVEL))
    hand_over(lab.campaign, "A1", "Do not wash yet", "Ana", lab.clock.now())
    for _ in range(2):
        assert lab.work(run, {"handover": lambda prompt: prompt.actions[0]}) is Ending.PAUSED
        assert lab.asked == ["handover"]
        assert "Do not wash yet" in lab.prompts[0].text
    assert lab.work(run) is Ending.FINISHED
    assert lab.asked.count("handover") == 1


def test_an_abort_can_be_taken_back_and_needs_a_reason(lab):
    run = lab.start(quick_recipe(voltage=ONE_LEVEL))
    answers = iter([KEEP_GOING, END_RUN, {"reason": "The shed cracked"}])
    places = [(Settling, "reference/10kV"), (TimerSet, "dry")]

    def abort(logged):
        if places and is_at(logged, *places[0]):
            places.pop(0)
            lab.control.abort()

    assert lab.work(run, {"abort": lambda prompt: next(answers)}, abort) is Ending.ABORTED
    at = lab.asked.index("abort")
    assert lab.asked[at - 1 : at + 2] == ["switch-off", "abort", "arm"]
    assert "Say why" in lab.prompts[-1].error
    assert History(lab.campaign, run).last(RunEnded).event.reason == "The shed cracked"


def test_steps_are_changed_in_the_terminal_and_by_command(lab, tmp_path):
    def creepage(*arguments):
        return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)

    run = paused_at(lab, "test/isolate", quick_recipe(voltage=ONE_LEVEL))
    (old,), where = lab.tests(), ("--campaign", lab.campaign.folder)
    lab.campaign.close()
    assert "out of the dataset" in creepage("step", "retake", "A1", old.id, *where).stdout
    save_bench(tmp_path / "bench.toml", lab.simulated.bench)
    terminal = Terminal("resume", "A1", "--bench", tmp_path / "bench.toml", *where)
    terminal.converse(until="Mount A1")
    for line, answer in (
        ("steps", "now     test/mount"),
        ("skip test/isolate no time", "safety step"),
        ("add test/10kV to be sure", "One more capture"),
    ):
        terminal.type(line)
        terminal.converse(until=answer)
    terminal.type("yes")
    terminal.converse(until="as a blank")
    terminal.type("pause")
    terminal.converse()
    listed = json.loads(creepage("step", "list", run.id, *where, "--json").stdout)["steps"]
    (captures,) = (step["captures"] for step in listed if step["id"] == "test/10kV")
    assert len(captures) == 2
    assert old.id not in captures


def test_steps_that_an_earlier_reference_spares_are_not_listed_as_done(lab):
    def spared(**recipe):
        lab.work(run := lab.start(quick_recipe(**recipe)))
        steps = RunSteps(History(lab.campaign, run)).statuses()
        return [step.id.removeprefix("reference/") for step in steps if step.not_needed]

    assert spared(voltage=ONE_LEVEL) == []
    assert spared(voltage=ONE_LEVEL) == ["mount", "climate", "10kV", "isolate"]
    assert spared() == ["10kV"]
