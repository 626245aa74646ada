"""Works the real window as a person would: by clicks and keys."""

import time

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton


def wait_until(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not (found := condition()):
        assert time.monotonic() < deadline, "the window did not get there"
        QApplication.processEvents()
        time.sleep(0.003)
    return found


def click(widget):
    wait_until(lambda: widget.isVisible() and widget.isEnabled())
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=widget.rect().center())


def press(parent, text):
    """A button, or an entry in the menu of a button."""
    QApplication.processEvents()
    for button in parent.findChildren(QPushButton):
        if button.text() == text and button.isVisible():
            return click(button)
        for action in button.menu().actions() if button.menu() else ():
            if action.text() == text:
                return action.trigger()
    raise AssertionError(f"no button {text!r}")


def choose_menu(window, text):
    entries = (entry for top in window.navigation.menus.actions() for entry in top.menu().actions())
    next(entry for entry in entries if entry.text().replace("&", "") == text).trigger()


def shown(window, kind):
    return wait_until(lambda: next((w for w in window.findChildren(kind) if w.isVisible()), None))


def idle(window):
    wait_until(lambda: not window.workspace.jobs.busy)


def answer(card):
    """Tick each check, and press the large button."""
    prompt = card.prompt
    for box in card.checks:
        assert not card.go.isEnabled()
        click(box)
    wait_until(lambda: card.prompt is not prompt or card.go.isEnabled())
    if card.prompt is prompt:
        click(card.go)
        wait_until(lambda: card.prompt is not prompt)


def start(window):
    page = window.show_page("Bench")
    click(page.new_test.go)
    wait_until(lambda: window.workspace.runner.active)
    return page


def click_through(window, until=lambda prompt: False):
    """Answer prompts until the run stops, or one that `until` accepts is on screen."""
    card, runner = window.page("Bench").step_card, window.workspace.runner
    wait_until(lambda: not window.workspace.jobs.busy)
    while True:
        wait_until(lambda: card.prompt or not runner.active)
        if not runner.active or until(card.prompt):
            return
        answer(card)


def finish_closing(window):
    """Wait for the window to close. Returns whether it first asked for the voltage to go off."""

    def asks_to_switch_off():
        prompt = window.workspace.runner.active and window.page("Bench").step_card.prompt
        return prompt and prompt.key == "switch-off"

    asked = False
    while wait_until(lambda: not window.isVisible() or asks_to_switch_off()) and window.isVisible():
        asked = True
        answer(window.show_page("Bench").step_card)
    return asked


def wait_for_prompt(window, key):
    card = window.page("Bench").step_card
    wait_until(lambda: card.prompt and card.prompt.key == key)
    return card


def rest(seconds):
    """To show that something does not happen."""
    end = time.monotonic() + seconds
    wait_until(lambda: time.monotonic() > end)


def figure(readout):
    """The number that a readout shows; NaN if it shows none."""
    first = readout.text().split()[0]
    return float(first) if first[0].isdigit() else float("nan")


def resume(window):
    """The main button resumes the specimen in the box, and the one above it any other."""
    card = window.page("Bench").new_test

    def offers(button):
        return button.isEnabled() and button.isVisible() and "Resume" in button.text()

    click(wait_until(lambda: next(filter(offers, (card.go, card.resume)), None)))
