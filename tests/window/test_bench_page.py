import time

import h5py
import numpy as np
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from app.window.file_dialogs import file_to_save
from app.window.forms import Task
from app.window.pages.bench import action_card
from creepage import open_campaign
from creepage.campaign.records import Run
from creepage.severity import PAPER
from protocols.engine.board import board
from protocols.journal.events import RunEnded
from protocols.journal.history import History
from tests.window_driver import (
    click,
    click_through,
    finish_closing,
    idle,
    press,
    resume,
    shown,
    start,
    wait_for_prompt,
    wait_until,
)

UNITS = ("dB re 1 mA", "dB re 1 mA²", "° ahead of clean")


def step_of(window):
    return window.workspace.connection.controller.activity.step


def asks(page, key):
    return page.step_card.prompt and page.step_card.prompt.key == key


def colours(widget):
    image = widget.grab().toImage()
    return len(np.unique(np.frombuffer(image.constBits(), np.uint32)))


def test_clicking_through_the_protocol_exports_labels_that_match_the_truth(demo, pick, tmp_path):
    rig, truths = demo.workspace.demo.current.rig, []
    for _ in range(2):
        page = start(demo)
        click_through(demo, until=lambda prompt: prompt.key == "coat")
        click_through(demo, until=lambda prompt: prompt.key == "switch-off")
        wait_until(lambda: demo.instruments.banner.notice.headline == "HIGH VOLTAGE LIVE")
        assert demo.navigation.badge.text() == "SIMULATED"
        assert demo.instruments.overvoltage.text().endswith("of 120 s")
        plot = page.plots.signal.spectrogram
        for view, unit in zip(page.plots.views.values(), UNITS, strict=True):
            click(view)
            wait_until(lambda plot=plot, unit=unit: plot.picture and plot.picture.unit == unit)
            assert colours(plot) > 200
        click_through(demo)
        truths.append(rig.true_esdd)
        assert "class E" in page.new_test.outcome.text()
        wait_until(
            lambda page=page: page.new_test.specimen.currentText() == f"SIM-A{len(truths) + 1}"
        )

    pick(tmp_path / "dataset.h5")
    click(demo.show_page("Dataset").export)
    click(shown(demo, Task).go)
    idle(demo)
    with h5py.File(tmp_path / "dataset.h5") as exported:
        labels = exported["esdd"][:]
        assert labels == pytest.approx(np.repeat(truths, 2), rel=0.06)
        assert list(exported["severity_class"].asstr()) == [PAPER.classify(x) for x in labels]
        assert list(exported["voltage_kv"]) == [10, 11, 10, 11]
        assert exported["current"].shape == (4, 10_000)
        assert exported["simulated"][:].all()


def test_closing_the_window_at_each_prompt_switches_off_and_the_run_carries_on(demo, tmp_path):
    start(demo)
    seen, folder = set(), tmp_path / "campaign"

    def is_new(prompt):
        place = (step_of(demo), prompt.key)
        return place not in seen and not seen.add(place)

    while True:
        click_through(demo, until=is_new)
        if not demo.workspace.runner.active:
            break
        rig = demo.workspace.demo.current.rig
        was_live = rig.voltage_kv > 0
        demo.close()
        assert finish_closing(demo) or not was_live
        assert rig.voltage_kv == 0
        demo.show()
        demo.start_demo(folder)
        resume(demo)
    assert len(seen) > 20
    with open_campaign(folder) as campaign:
        (run,) = campaign.all(Run)
        assert History(campaign, run).last(RunEnded).event.ending == "finished"


def test_the_window_works_while_the_scope_hangs(demo):
    simulated = demo.workspace.demo.current
    demo.workspace.disconnect_bench()
    simulated.bench.scope.timeout_s = 0.5
    page = start(demo)
    click_through(demo, until=lambda prompt: prompt.key == "energise")
    simulated.servers["scope"].inject("stall", times=float("inf"))
    demo.show_page("Wash").form.first.fill(
        conductivity="1000 uS/cm",
        temperature="20 C",
        compensation="off",
        volume="100 ml",
        area="500 cm2",
    )
    assert demo.page("Wash").result.figures.shown["ESDD"].value.startswith("0.112")
    demo.activateWindow()
    wait_until(demo.isActiveWindow)
    click(demo.instruments.switch_off)
    wait_until(lambda: asks(page, "switch-off") and page.isVisible())
    click_through(demo)
    assert simulated.rig.voltage_kv == 0
    assert "paused" in page.new_test.outcome.text()


def test_a_double_click_does_not_also_energise(demo, monkeypatch):
    page = start(demo)
    click_through(demo, until=lambda prompt: prompt.key == "arm")
    for box in page.step_card.checks:
        click(box)
    monkeypatch.setattr(action_card, "DOUBLE_CLICK_MS", 60_000)
    click(page.step_card.go)
    wait_until(lambda: page.step_card.prompt and page.step_card.prompt.key == "energise")
    assert not page.step_card.go.isEnabled()
    monkeypatch.setattr(action_card, "DOUBLE_CLICK_MS", 0)


def test_registration_names_what_is_missing_and_keeps_the_rest(demo):
    form = demo.page("Bench").new_test
    form.specimen.setEditText("<b>A&1</b>")
    form.form.fill(continuous_kv="9 kg", area_cm2="612,5 cm2")
    click(form.go)
    wait_until(lambda: "not a unit" in form.error.text())
    assert form.nameplate.error.text() == form.error.text()
    form.form.fill(continuous_kv="9")
    click(form.nameplate.go)
    title = demo.page("Bench").step_card.context
    wait_until(lambda: title.text().startswith("<b>A&1</b>"))
    assert title.textFormat() == Qt.TextFormat.PlainText


def test_abort_asks_once_more_and_the_board_hands_over(demo):
    page = start(demo)
    click_through(demo, until=lambda prompt: prompt.key == "wash-warning" or prompt.key == "blank")
    click(page.abort)
    wait_until(lambda: page.step_card.prompt and page.step_card.prompt.key == "abort")
    press(page.step_card, "Pause")
    wait_until(lambda: not demo.workspace.runner.active)

    coatings = demo.show_page("Coatings").in_flight
    wait_until(coatings.board.texts)
    coatings.board.selectRow(0)
    click(coatings.note)
    task = shown(demo, Task)
    task.form.fill(note="Beaker is on the left")
    click(coatings.note)
    wait_until(lambda: sum(each.isVisible() for each in demo.findChildren(Task)) == 1)
    click(shown(demo, Task).go)
    wait_until(lambda: "Beaker is on the left" in coatings.board.texts()[0][8])
    assert coatings.board.texts()[0][3] == "waiting for its wash"
    click(coatings.go)
    card = wait_for_prompt(demo, "handover")
    assert "Beaker is on the left" in card.text.text()
    press(card, "Go on to the wash")
    wait_for_prompt(demo, "earth")
    click_through(demo)
    assert board(demo.workspace.campaign, time.time()) == []


def test_a_run_starts_and_arms_by_keyboard_alone(demo):
    page = demo.page("Bench")
    demo.activateWindow()
    wait_until(lambda: demo.isActiveWindow() and page.new_test.specimen.hasFocus())

    def keys(*pressed):
        for key in pressed:
            QTest.keyClick(demo.focusWidget(), key)

    def settled(key):
        wait_until(lambda: page.step_card.prompt and page.step_card.prompt.key == key)
        QTest.qWait(20)

    wait_until(page.new_test.go.isEnabled)
    keys(Qt.Key.Key_Return)
    for key in ("earth", "clean", "mount"):
        settled(key)
        keys(Qt.Key.Key_Return)
    settled("arm")
    keys(Qt.Key.Key_Space, Qt.Key.Key_Tab, Qt.Key.Key_Space, Qt.Key.Key_Return)
    settled("energise")


def test_a_file_dialog_does_not_lock_the_window_during_a_run(demo, tmp_path):
    start(demo)
    locked = []

    def choose():
        locked.append(QApplication.activeModalWidget())
        dialog = shown(demo, QFileDialog)
        dialog.accept()

    QTimer.singleShot(50, choose)
    assert file_to_save(demo, "Save", str(tmp_path / "one.csv")) == tmp_path / "one.csv"
    assert locked == [None]
