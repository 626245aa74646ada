"""What the Bench and Coatings pages show of open runs, and the demo at 60 Hz."""

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from app.preferences import Preferences
from app.window.pages.bench.steps import StepList
from app.window.pages.coatings.in_flight import InFlightView
from creepage.campaign.records import Run
from protocols.bench.status import StepStatus
from protocols.engine.board import Stage, board, hand_over
from protocols.journal.events import Change
from protocols.journal.history import History
from tests.window.test_step_panel import ask, no_dialog
from tests.window_driver import click, idle, press, shown, start, wait_for_prompt, wait_until


@pytest.fixture
def reopened(demo):
    """The campaign is opened again, with a paused run of B7."""
    demo.page("Bench").new_test.specimen.setEditText("B7")
    page, workspace = start(demo), demo.workspace
    wait_for_prompt(demo, "earth")
    click(page.pause)
    wait_until(lambda: not workspace.runner.active)
    idle(demo)
    page.new_test.specimen.setEditText("")
    demo.start_demo(workspace.campaign.folder)
    wait_until(page.new_test.go.isEnabled)
    return demo


def test_a_paused_run_is_shown_and_changed_before_it_is_resumed(reopened):
    page, campaign = reopened.page("Bench"), reopened.workspace.campaign
    assert page.new_test.go.text() == "Resume B7: preparing"
    assert "“Arrester severity”. Next: Clean the specimen" in page.new_test._about.text()
    ask(reopened, Change.SKIP, "Dry", "Oven")
    no_dialog(reopened)
    assert History(campaign, campaign.find(Run)).skipped == {"dry": "Oven"}
    now = reopened.workspace.now()
    due = replace(board(campaign, now)[0], stage=Stage.DUE, due_at=now - 600)
    assert (
        page.new_test._choices.resume_words(due, page.workspace.now())
        == "Resume B7: due 10 min ago"
    )


def test_a_form_does_not_outlive_its_campaign(reopened, tmp_path):
    """It would change the run that has the same id in the next one."""
    form = ask(reopened, Change.SKIP, "Dry")
    wait_until(form.error.text)
    reopened.start_demo(tmp_path / "another")
    no_dialog(reopened)


def test_the_only_run_needs_no_click_and_its_note_gets_room(reopened):
    workspace = reopened.workspace
    reopened.show_page("Coatings")
    view = shown(reopened, InFlightView)
    wait_until(view.board.texts)
    assert view.go.isEnabled() and view.note.isEnabled()
    narrow = view.board.columnWidth(8)
    hand_over(workspace.writer, "B7", "Retake 7 kV, the door was open", "Ann", workspace.now())
    view.refresh()
    wait_until(lambda: view.board.texts()[0][8])
    assert view.board.columnWidth(8) > narrow


def test_the_complaint_about_a_name_goes_when_one_is_typed(demo):
    card = demo.page("Bench").new_test
    card.specimen.setEditText("")
    click(card.show_nameplate)
    assert "name" in card.error.text()
    QTest.keyClicks(card.specimen.lineEdit(), "A")
    assert not card.error.text()


@pytest.mark.parametrize("title", ["Clean reference at 10 kV", "Clean reference at 6 kV, 50 %RH"])
def test_a_step_of_yesterday_leaves_room_for_the_titles(window, title):
    steps, now = StepList(), 1.8e9
    steps.setParent(window)
    steps.resize(317, 140)
    steps.show()
    steps.show_steps((StepStatus("a", title, now - 86_400, ("W000312",)),), "", now)
    (item,) = steps.findItems(title, Qt.MatchFlag.MatchEndsWith)
    assert item.text(1).startswith("yesterday")
    assert "W000312" in item.toolTip(0)
    assert steps.sizeHintForColumn(0) + steps.sizeHintForColumn(1) <= 317


def test_the_demo_changes_to_60_hz_and_leaves_no_values_behind(demo, tmp_path):
    page, workspace = demo.show_page("Equipment"), demo.workspace
    circuit = page.form.forms[""]
    wait_until(lambda: page.form.forms["scope"].values()["address"])
    circuit.fill(mains_hz="60")
    press(page, "Save and use")
    assert workspace.connection.controller.settings.mains_hz == 60
    assert Preferences.load().demo_mains_hz == 60
    workspace.demo.energise()
    bench = workspace.connection.controller
    wait_until(lambda: abs(bench.next_record().result().metrics.fundamental_hz - 60) < 0.5)
    idle(demo)
    demo.open_campaign(tmp_path / "real")
    demo.show_page("Equipment")
    wait_until(lambda: "Not saved yet" in page.where.text())
    assert page.form.forms["scope"].values()["address"] == ""
    assert circuit.values()["isolating_transformer"] == "no"
    page.form.forms["scope"].fill(address="127.0.0.1:5025")
    assert page.form.bench().simulation is None
