import re

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from app.window.forms import FormDialog
from creepage.campaign.records import Capture, Purpose, Status
from protocols.journal.events import Change
from tests.window_driver import (
    answer,
    click,
    click_through,
    press,
    shown,
    start,
    wait_for_prompt,
    wait_until,
)


def ask(window, change, title, reason=""):
    page = window.page("Bench")
    page.tabs.setCurrentWidget(panel := page.tabs.steps)
    (item,) = wait_until(lambda: panel.list.findItems(title, Qt.MatchFlag.MatchEndsWith))
    panel.list.scrollToItem(item)
    place = panel.list.visualItemRect(item).center()
    QTest.mouseClick(panel.list.viewport(), Qt.MouseButton.LeftButton, pos=place)
    click(panel.buttons[change])
    dialog = shown(window, FormDialog)
    dialog.form.fill(reason=reason)
    click(dialog.go)
    return dialog


def no_dialog(window):
    wait_until(lambda: not any(each.isVisible() for each in window.findChildren(FormDialog)))


def test_steps_are_changed_in_a_run_and_while_paused_and_a_repeat_takes_15_clicks(demo):
    page, runner = start(demo), demo.workspace.runner
    name, campaign = runner.run.specimen, demo.workspace.campaign
    wait_for_prompt(demo, "earth")
    dialog = ask(demo, Change.SKIP, "Dry")
    wait_until(lambda: "reason" in dialog.error.text())
    dialog.form.fill(reason="<b>Dried</b> in the oven")
    click(dialog.go)
    no_dialog(demo)
    click_through(demo, until=lambda prompt: prompt.key == "blank")
    click(page.abort)
    press(wait_for_prompt(demo, "abort"), "Keep going")
    wait_for_prompt(demo, "blank")
    click(page.pause)
    wait_until(lambda: not runner.active)
    ask(demo, Change.RETAKE, "Record at 10 kV")
    no_dialog(demo)
    click(page.new_test.resume)
    click_through(demo)
    tests = campaign.all(Capture, purpose=Purpose.TEST)
    assert [each.status for each in tests] == [Status.RETAKEN, Status.ACCEPTED, Status.ACCEPTED]
    journal = page.tabs.journal.toPlainText()
    assert re.search(r"\d\d:\d\d:\d\d\s+Skipped: Dry. Reason: <b>Dried</b>", journal)
    assert journal.count("Resumed after") == journal.count("to be retaken") == 1

    wait_until(page.new_test.go.isEnabled)
    page.new_test.specimen.setEditText(name)
    start(demo)
    card, clicks, safety = page.step_card, 1, []
    while wait_until(lambda: card.prompt or not runner.active) and runner.active:
        clicks += len(card.checks) + 1
        safety += [card.prompt.key] * card.prompt.safety
        answer(card)
    assert safety == ["earth", "earth", "arm", "switch-off", "earth"]
    assert clicks <= 15
