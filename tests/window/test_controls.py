"""Nothing moves under the pointer, no stray input answers or stops, and Pause always works."""

import sqlite3
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QEvent, QPoint, QRect, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from app.window.forms import FormDialog
from app.window.main_window import PAGES
from app.window.pages.bench import action_card
from creepage.campaign.records import Run
from creepage.campaign.store import Campaign
from protocols.prompts import Field, Prompt
from protocols.technician import SimulatedTechnician
from tests.window_driver import (
    answer,
    click,
    click_through,
    idle,
    press,
    rest,
    resume,
    shown,
    start,
    wait_for_prompt,
    wait_until,
)

Key = Qt.Key
LONG = "A sentence that goes on and on. " * 40


def place(widget):
    return QRect(widget.mapTo(widget.window(), QPoint()), widget.size())


@pytest.fixture
def live_run(demo):
    """At the prompt for the first level, with the voltage part of the way up."""
    page = start(demo)
    click_through(demo, until=lambda prompt: prompt.key == "energise")
    demo.workspace.demo.current.rig.set_voltage(6)
    wait_until(lambda: page.plots.shown and page.plots.shown.live)
    return page


def test_no_control_moves_whatever_the_card_holds(demo):
    page = demo.page("Bench")
    card, plots = page.step_card, page.plots
    fixed = (page.tabs.tabBar(), page.pause, page.abort, plots.running, plots.signal.waveform)
    fixed += (demo.tabs, demo.instruments.switch_off)
    wait_until(page.new_test.go.isEnabled)
    main_button, before = place(page.new_test.go), [place(each) for each in fixed]
    start(demo)
    wait_for_prompt(demo, "earth")
    fields = tuple(Field(f"f{n}", f"A label of several words {n}") for n in range(12))
    for prompt in (
        None,
        Prompt("short", "Go.", ("Go",)),
        Prompt("long", LONG, (LONG, LONG, "Other"), checks=(LONG, "Short")),
        Prompt("form", "Type.", ("Go",), fields),
        Prompt("refused", "Type.", ("Go",), fields, error=LONG),
    ):
        demo.workspace.runner.prompted.emit(prompt)
        rest(0.03)
        assert place(card.go) == main_button and card.go.isVisible()
        assert [place(each) for each in fixed] == before
        assert all(place(card).contains(place(other)) for other in card.others)
    field = place(card.form.inputs["f0"])
    assert card.error.isVisible()
    card.show_error("")
    QApplication.processEvents()
    assert place(card.form.inputs["f0"]) == field

    demo.activateWindow()
    wait_until(demo.isActiveWindow)
    salt = (Field("salt", "NaCl", "30 g", unit="g"),)
    demo.workspace.runner.prompted.emit(
        Prompt("coat", "Mix. Mind!", ("Go",), salt, caution="Mind!")
    )
    wait_until(card.form.inputs["salt"].hasFocus)
    QTest.keyClicks(card.form.inputs["salt"], "25")
    assert card.form.values() == {"salt": "25 g"}
    assert (card.text.text(), card.caution.text()) == ("Mix.", "Mind!")


def test_a_safety_question_ignores_input_at_first_and_a_held_key_for_good(demo, monkeypatch):
    card = start(demo).step_card
    click_through(demo, until=lambda prompt: prompt.key == "clean")
    demo.activateWindow()
    wait_until(card.go.hasFocus)
    held = QKeyEvent(QEvent.Type.KeyPress, Key.Key_Return, Qt.KeyboardModifier.NoModifier, "", True)
    QApplication.sendEvent(card.go, held)
    rest(0.15)
    assert card.prompt.key == "clean"

    click_through(demo, until=lambda prompt: prompt.key == "mount")
    monkeypatch.setattr(action_card, "SAFETY_MS", 60_000)
    answer(card)
    wait_for_prompt(demo, "arm")
    for control in (*card.checks, card.go):
        QTest.mouseClick(control, Qt.MouseButton.LeftButton, pos=control.rect().center())
    rest(0.15)
    assert card.prompt.key == "arm" and not any(box.isChecked() for box in card.checks)
    monkeypatch.setattr(action_card, "SAFETY_MS", 0)


def test_no_stray_key_stops_a_test_and_one_chord_does(demo, live_run):
    control = demo.workspace.runner.control
    demo.activateWindow()
    wait_until(demo.isActiveWindow)
    stops = (live_run.pause, live_run.abort, demo.instruments.switch_off)
    for _ in range(60):
        QTest.keyClick(demo.focusWidget() or demo, Key.Key_Tab)
        QTest.keyClick(demo.focusWidget() or demo, Key.Key_Escape)
        assert demo.focusWidget() not in stops
    for key in (Key.Key_Escape, Key.Key_Return, Key.Key_Space):
        click(live_run.abort)
        question = shown(demo, QMessageBox)
        QTest.keyClick(question.focusWidget() or question, key)
        wait_until(lambda: not any(box.isVisible() for box in demo.findChildren(QMessageBox)))
    assert control.wanted is None

    demo.show_page("Models")
    demo.activateWindow()
    wait_until(demo.isActiveWindow)
    chord = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
    QTest.keyClick(demo, Key.Key_P, chord)
    assert control.wanted is not None


def test_the_alarm_is_seen_and_heard_on_every_page_with_the_database_locked(
    demo, live_run, monkeypatch
):
    beeps = []
    monkeypatch.setattr(QApplication, "beep", lambda: beeps.append(1))
    banner, folder = demo.instruments.banner, demo.workspace.campaign.folder
    with closing(sqlite3.connect(folder / "campaign.sqlite")) as other:
        other.execute("BEGIN EXCLUSIVE")
        click(live_run.pause)
        card = wait_for_prompt(demo, "switch-off")
        for name in PAGES:
            demo.show_page(name)
            wait_until(lambda: banner.notice.headline == "SWITCH OFF NOW")
            assert banner.isVisible()
        wait_until(lambda: len(beeps) >= 3)
        demo.show_page("Bench")
        answer(card)
        wait_until(lambda: banner.notice.headline != "SWITCH OFF NOW")


def test_it_is_off_is_refused_in_words_while_the_scope_sees_voltage(demo, live_run, monkeypatch):
    with monkeypatch.context() as forgetful:
        forgetful.setattr(SimulatedTechnician, "_do", lambda *_: None)
        click(live_run.pause)
        answer(card := wait_for_prompt(demo, "switch-off"))
        wait_until(lambda: card.prompt and card.prompt.error)
        rest(0.2)
        assert "still measures" in card.error.text() and card.error.isVisible()


def test_a_run_does_not_start_once_switch_off_was_pressed(demo):
    card, workspace = demo.page("Bench").new_test, demo.workspace
    click(card.go)
    workspace.switch_off()
    idle(demo)
    assert workspace.runner.run is None
    answer(wait_for_prompt(demo, "switch-off"))
    wait_until(lambda: "Resume" in card.go.text())


def test_the_windows_thread_never_touches_the_campaign_while_connected(
    demo, monkeypatch, pick, tmp_path
):
    def not_on_the_windows_thread(method):
        def checked(*arguments):
            assert threading.current_thread() is not threading.main_thread()
            return method(*arguments)

        return checked

    for name in ("query", "transaction"):
        monkeypatch.setattr(Campaign, name, not_on_the_windows_thread(getattr(Campaign, name)))
    page = start(demo)
    click_through(demo, until=lambda prompt: prompt.key == "arm")
    click(page.pause)
    wait_until(lambda: not demo.workspace.runner.active)
    resume(demo)
    wait_until(lambda: demo.workspace.runner.active)
    for name in PAGES:
        other = demo.show_page(name)
        rest(0.02)
        wait_until(lambda other=other: not other.loader.busy)
    pick(tmp_path / "classes.toml")
    press(demo.show_page("Coatings"), "Save this scheme to edit…")
    press(demo.page("Coatings"), "Set the target…")
    assert shown(demo, FormDialog).form.values()["target"].isdigit()
    idle(demo)
    assert (tmp_path / "classes.toml").is_file()


def test_a_flashover_model_with_no_cut_off_is_named_before_any_work(demo):
    workspace, new_test = demo.workspace, demo.page("Bench").new_test
    workspace.models._loaded["flashover"] = SimpleNamespace(cutoff_s=None, simulated=True)
    new_test.recipe.setCurrentText("trough")
    click(new_test.go)
    question = shown(demo, QMessageBox)
    assert "cut-off" in question.text() and not workspace.campaign.all(Run)
    press(question, "Go on without it")
    wait_until(lambda: workspace.runner.prompt)
