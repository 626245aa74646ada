import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from app.window.header import alarm_box
from app.window.main_window import HIDDEN_PAGES, PAGES
from app.window.pages.bench import new_test
from app.window.plots.course_lines import broken_outline
from app.window.plots.traces import PlotTrace
from app.window.starting import resume_run
from creepage import open_campaign
from creepage.monitoring.course import Course, WettingFigures
from protocols.bench.status import Alarm, AlarmLevel
from tests.lab import Lab, flashing_recipe, recipe_with
from tests.window_driver import choose_menu, click, click_through, idle, rest, start, wait_until


@pytest.fixture
def beeps(monkeypatch):
    heard = []
    monkeypatch.setattr(QApplication, "beep", lambda: heard.append(1))
    monkeypatch.setattr(alarm_box, "UNSEEN_S", 0)
    return heard


def place(widget):
    return widget.mapTo(widget.window(), widget.rect().topLeft()), widget.size()


def test_a_flashover_is_announced_with_the_waveform_before_it(
    demo, beeps, monkeypatch, nothing_happens_unseen
):
    monkeypatch.setattr(new_test, "load_recipe", lambda _: flashing_recipe())
    page, box = demo.page("Bench"), demo.instruments.alarm_box
    page.new_test.recipe.setCurrentText("insulator-a")
    start(demo)
    click_through(demo, until=lambda prompt: prompt.key == "energise")
    button_was = place(page.step_card.go)
    click(page.step_card.go)
    demo.show_page("Wash")
    wait_until(lambda: box.alarm and box.alarm.level is AlarmLevel.FLASHOVER)
    view, before = page.wetting, box.alarm.lead_up
    assert beeps
    assert view.isVisible()
    assert "before the flashover" in view.waveform.note.text()
    assert before.live
    rest(0.2)
    assert view.waveform.signal.record.traces[0].values == pytest.approx(
        1e3 * before.waveform.channel("current").values
    )
    assert place(page.step_card.go) == button_was

    click_through(demo)
    assert box.isVisible()
    assert sum(view.surges.counts) > 0
    assert view.trend.plot.course.peak_ma.max() == view.figures.peak_ma
    wait_until(lambda: "Flashover" in [event.name for event in view.events.events])
    names = [event.name for event in view.events.events]
    assert {"Voltage on", "Before the flashover", "Flashover"} <= set(names)
    assert all(event.capture for event in view.events.events if event.colour)
    item = view.events.topLevelItem(names.index("Flashover"))
    view.events.scrollToItem(item)
    at = view.events.visualItemRect(item).center()
    QTest.mouseClick(view.events.viewport(), Qt.MouseButton.LeftButton, pos=at)
    wait_until(lambda: view.waveform.note.text().startswith("Flashover"))
    shown_ma = view.waveform.signal.record.traces[0].values
    assert np.abs(shown_ma).max() == pytest.approx(view.figures.peak_ma, rel=0.2)
    assert "End: flashover" in names
    journal = page.tabs.journal.toPlainText
    assert "The records show: flashover. What did you see? → Flashover" in journal()

    demo.workspace.runner.name = "Night shift"
    click(box.button)
    wait_until(lambda: "Night shift acknowledged the FLASHOVER alarm" in journal())
    (entry,) = demo.workspace.campaign.journal(kind="acknowledged")
    assert (entry.run, entry.operator) == (view.test.run, "Night shift")


def test_an_alarm_is_acknowledged_in_its_own_campaign(window, beeps, tmp_path):
    lab = Lab(tmp_path / "first", kind="insulator")
    lab.work(lab.start(flashing_recipe()))
    window.workspace.connection.alarms.raise_alarm(lab.bench.alarms.held[0])
    lab.close()
    window.open_campaign(tmp_path / "second")
    box = window.instruments.alarm_box
    wait_until(box.isVisible)
    click(box.button)
    idle(window)
    assert not window.workspace.campaign.journal()
    with open_campaign(tmp_path / "first") as first:
        assert len(first.journal(kind="acknowledged")) == 1


def test_no_page_is_pushed_off_the_top_line(demo):
    demo.resize(1366, 768)
    rest(0.05)
    for name in HIDDEN_PAGES:
        demo.show_page(name)
    rest(0.05)
    tabs = demo.tabs
    shown = [tabs.tabRect(place) for place in range(tabs.count()) if tabs.isTabVisible(place)]
    assert all(each.left() >= 0 and each.right() <= tabs.width() for each in shown)


def test_a_waveform_with_no_current_still_shows_its_voltage(window):
    plot = window.page("Bench").wetting.waveform.signal.waveform
    voltage = PlotTrace("Voltage", np.sin(np.arange(1_000) / 10), 1_000, "kV")
    plot.show_traces([PlotTrace("Current", np.zeros(1_000), 1_000)], voltage)
    bottom, top = plot.view.viewRange()[1]
    assert bottom == -top
    assert np.ptp(plot._voltage_curve.getData()[1]) > top


def test_records_with_no_current_do_not_flatten_the_trend(window):
    start_s, peak_ma = np.arange(100.0), np.r_[np.linspace(40, 90, 95), np.zeros(5)]
    view = window.page("Bench").wetting
    course = Course(start_s, start_s + 1, peak_ma / 2, peak_ma)
    view.show_figures(WettingFigures(course, 100, 1, 90, False, 100))
    assert np.diff(view.trend.plot.view.viewRange()[1]) < 2


def test_an_alarm_stays_and_sounds_until_it_is_acknowledged(demo, beeps, monkeypatch):
    monkeypatch.setitem(alarm_box.ALARM_SOUNDS_EVERY_S, AlarmLevel.DANGER, 0.05)
    box, alarms = demo.instruments.alarm_box, demo.workspace.connection.controller.alarms
    alarms.raise_alarm(Alarm(AlarmLevel.DANGER, "<b>I1", "R1", 0, "A peak reached 100 mA."))
    alarms.raise_alarm(Alarm(AlarmLevel.FORECAST, "<b>I1", "R1", 0, "The surface is arcing."))
    wait_until(lambda: len(beeps) > 2)
    demo.workspace.disconnect_bench()
    for number in range(len(PAGES)):
        if demo.tabs.isTabVisible(number):
            demo.tabs.setCurrentIndex(number)
            assert box.isVisible()
    assert box.accessibleDescription().startswith("DANGER · <b>I1")
    choose_menu(demo, "Acknowledge the alarm")
    wait_until(lambda: not box.isVisible())
    beeps.clear()
    rest(0.15)
    assert not beeps


def test_a_day_is_drawn_with_its_one_surge_and_its_gap_down_to_a_second(window):
    start_s = np.delete(np.arange(86_400.0), slice(40_000, 40_020))
    peak_ma = np.where(start_s == 70_001, 900.0, 5.0)
    course = Course(start_s, start_s + 0.75, peak_ma / 2, peak_ma)
    view = window.page("Bench").wetting
    view.show_figures(WettingFigures(course, 86_400, 0.75, 900, False, 100))
    plot = view.trend.plot
    plot.grab()
    times, heights = plot.curves[0].getData()
    assert len(times) < 4_000
    assert 10 ** heights.max() == pytest.approx(900)
    assert [event.name for event in view.events.events] == ["Gap of 20 s"]
    assert plot.reading_at(40_010, 0) == "11:06:50: not recorded"
    plot.view.setXRange(70_001, 70_001.1, padding=0)
    assert np.diff(plot.span_s) == pytest.approx(1)
    assert view.trend.span.text() == "Zoomed"
    plot.grab()
    # Qt does not draw a curve whose bounds are out of view.
    assert plot.curves[0].boundingRect().left() == pytest.approx(plot.span_s[0])
    assert "Peak 900 mA" in plot.reading_at(70_001.2, 0)
    assert "not recorded" in plot.reading_at(70_000.9, 0)
    plot.show_all()
    assert plot.span_s[1] >= 86_399


@pytest.mark.parametrize("seed", range(5))
def test_an_outline_keeps_the_extremes_and_never_crosses_a_wide_gap(seed):
    dice = np.random.default_rng(seed)
    start_s = np.cumsum(dice.choice([1.0, 1.3, 500.0], 3_000, p=[0.5, 0.495, 0.005]))
    values = dice.lognormal(size=3_000)
    times, shown, joins = broken_outline(start_s, start_s + 1, values, 20, 160)
    assert (shown.min(), shown.max()) == (values.min(), values.max())
    assert np.diff(times)[joins[:-1]].max() < 160
    assert (~joins).sum() == (np.diff(start_s) > 400).sum()


def test_a_paused_test_is_called_cut_short_and_is_shown_again_for_its_outcome(demo, monkeypatch):
    recipe = recipe_with("trough", record={"min_rate_hz": 10_000, "duration_s": 0.2})
    monkeypatch.setattr(new_test, "load_recipe", lambda _: recipe)
    page = demo.page("Bench")
    page.new_test.recipe.setCurrentText("trough")
    start(demo)
    click_through(demo, until=lambda prompt: prompt.key == "energise")
    click(page.step_card.go)
    wait_until(lambda: page.wetting.test)
    click(page.pause)
    click_through(demo)
    assert "cut short" in page.new_test.outcome.text()
    resume_run(demo.workspace, demo.workspace.runner.run.id)
    wait_until(lambda: demo.workspace.runner.active)
    click_through(demo, until=lambda prompt: prompt.key == "outcome")
    assert "paused" not in demo.statusBar().currentMessage()
    wait_until(lambda: page.wetting.isVisible() and page.wetting.figures)
    click_through(demo)


def test_a_dialog_makes_way_for_an_alarm(window, beeps):
    bar, dialog = window.instruments, QDialog(window)
    dialog.setGeometry(window.geometry().adjusted(20, 20, -20, -150))
    dialog.show()
    window.workspace.connection.alarms.raise_alarm(Alarm(AlarmLevel.DANGER, "I1", "R1", 0, ""))
    wait_until(lambda: beeps)
    assert dialog.frameGeometry().top() >= bar.mapToGlobal(bar.rect().bottomLeft()).y()
    dialog.close()


def test_the_voltage_does_not_hide_a_current_in_phase_with_it(window):
    plot, wave = window.page("Bench").wetting.waveform.signal.waveform, np.sin(np.arange(999) / 10)
    for peak_ma in range(100, 20, -5):
        current = PlotTrace("Current", peak_ma * wave, 1_000)
        plot.show_traces([current], PlotTrace("Voltage", 14 * wave, 1_000, "kV"))
        assert plot._voltage_curve.getData()[1].max() != pytest.approx(peak_ma, rel=0.05)
