import re

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from app.window.forms import FormDialog
from creepage.campaign.records import Capture, Purpose, Status
from creepage.settings_file import save_toml
from protocols.journal.events import Change
from tests.lab import quick_recipe
from tests.window_driver import (
    click,
    click_through,
    press,
    rest,
    resume,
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


def test_steps_are_changed_in_a_run_and_while_paused(demo, pick, tmp_path):
    save_toml(tmp_path / "quick.toml", quick_recipe(voltage={"levels_kv": [10]}))
    pick(tmp_path / "quick.toml")
    press(demo.show_page("Recipes"), "Open a file…")
    card = demo.show_page("Bench").new_test
    wait_until(lambda: card.recipe.currentData().endswith(".toml"))
    page, runner = start(demo), demo.workspace.runner
    campaign = demo.workspace.campaign
    wait_for_prompt(demo, "earth")
    page.tabs.setCurrentWidget(page.tabs.recipe)
    rest(0.1)
    assert page.tabs.recipe.horizontalScrollBar().maximum() == 0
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
    resume(demo)
    click_through(demo)
    tests = campaign.all(Capture, purpose=Purpose.TEST)
    assert [each.status for each in tests] == [Status.RETAKEN, Status.ACCEPTED]
    journal = page.tabs.journal.toPlainText()
    assert re.search(r"\d\d:\d\d:\d\d\s+Skipped: Dry. Reason: <b>Dried</b>", journal)
    assert journal.count("Resumed after") == journal.count("to be retaken") == 1
