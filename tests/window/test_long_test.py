import numpy as np
import pyarrow.parquet as pq
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from app.window import connection
from app.window.exposure import lines
from app.window.exposure.faces import live_face
from app.window.forms import FormDialog
from app.window.pages.bench.positions_dialog import numbered_on
from app.window.plots.elapsed import GAP, INTERRUPTED
from creepage.campaign.records import Specimen
from protocols.bench.status import PositionStatus
from protocols.journal.events import Logged, Observed, RecordsMissed, Stored
from tests.window_driver import (
    answer,
    choose_menu,
    click,
    click_through,
    idle,
    press,
    resume,
    shown,
    wait_until,
)


def ask(window, button, **typed):
    click(button)
    dialog = shown(window, FormDialog)
    dialog.form.fill(**typed)
    click(dialog.go)


def energise(window):
    page = window.page("Bench")
    click_through(window, until=lambda prompt: prompt.key == "energise")
    answer(page.step_card)
    wait_until(lambda: not page.step_card.isVisible())


def names(view):
    return [event.name for event in view.events.events]


def test_a_long_test_is_started_followed_resumed_and_looked_up(demo, pick, tmp_path, monkeypatch):
    page = demo.page("Bench")
    card, view = page.new_test, page.exposure
    card.recipe.setCurrentText("inclined-plane")
    wait_until(lambda: card.go.text() == "Choose the specimens…")
    click(card.go)
    form = card.positions
    form.show_names({2: "A-09", 4: "a-09"})
    click(form.go)
    assert "two positions" in form.error.text()
    form.show_names({4: "A-09"})
    click(form.fill)
    assert "on the disk" in form.disk.text()
    click(form.go)
    energise(demo)
    assert [each.id for each in demo.workspace.campaign.all(Specimen)] == ["A-09", "A-10"]
    assert page.step_card.context.text() == "2 specimens together"
    assert demo.instruments.under_voltage.isVisible()
    assert demo.instruments.switch_off.isEnabled()

    choose_menu(demo, "Quit")
    press(shown(demo, QMessageBox), "Keep going")
    assert demo.workspace.runner.control.wanted is None

    QTest.keyClick(view.cards.cards[4], Qt.Key.Key_Right)
    wait_until(lambda: demo.workspace.connection.status.measurement.position == 5)
    strip = view.signal.scrolling.strip
    edge_s = wait_until(lambda: strip.isVisible() and strip.edge_s)
    wait_until(lambda: strip.edge_s > edge_s)
    with monkeypatch.context() as patch:
        patch.setattr(connection, "BEHIND_S", -1)
        wait_until(lambda: "busy storing" in view.signal.scrolling.hint)
    wait_until(strip.isVisible)
    ask(demo, view.bar.note, text="<b>Flow")
    ask(demo, view.bar.take_out, reason="It slipped")
    wait_until(lambda: view.cards.cards[5].face.state == "■ Taken out")
    assert view.cards.cards[4].face.unit == "mA RMS"
    ask(demo, view.bar.interrupt)
    wait_until(lambda: page.step_card.isVisible() and page.step_card.prompt)
    click_through(demo, until=lambda prompt: prompt.key == "resume")
    click(page.pause)
    click_through(demo)
    wait_until(lambda: card.title.text() == "Interrupted test")
    assert not card.resume.isVisible()
    assert card.go.text() == "Resume A-09"
    click(view.bar.to_scope)
    assert page.plots.isVisible()

    resume(demo)
    energise(demo)
    wait_until(lambda: len(view.trend.plot.bands.get(INTERRUPTED, ())))
    assert {"Interrupted", "End: taken out", "Under voltage at 4.5 kV"} <= set(names(view))
    assert sum(name.startswith("Note: <b>Flow") for name in names(view)) == 1
    ask(demo, view.bar.end, reason="Enough")
    click_through(demo)

    results = demo.show_page("Results")
    stored = results.exposure
    plot = stored.trend.plot
    wait_until(lambda: plot.courses)
    assert plot.span_s[0] == 0
    assert "Interruptions: 1" in results.outcome.text()
    assert "Inspection" in stored.interruptions.texts()[0][-1]
    assert np.nanmax(plot.courses[4].peak_ma) == pytest.approx(
        results.test.outcome.summary["peak_ma"], rel=0.01
    )
    click(stored.cards.cards[5])
    assert results.test.specimen == "A-10"
    wait_until(lambda: stored.waveform.signal.record)
    plot.view.setXRange(0.1, 0.2, padding=0)
    wait_until(lambda: len(plot.courses[4].start_s) <= 2)
    pick(tmp_path / "series.parquet")
    press(results, "The figures of each second, as Parquet…")
    idle(demo)
    assert set(pq.read_table(tmp_path / "series.parquet")["position"].to_pylist()) == {4, 5}


def test_weeks_of_events_keep_only_the_newest_and_each_finds_its_waveform(monkeypatch):
    monkeypatch.setattr(lines, "MOST_EVENTS", 10)
    live = lines.LiveTimeline()

    def hear(event, run="R1"):
        live.note(Logged(event, run, "", 0.0, ""), {"R1": 1, "R2": 2})

    for run in ("R1", "R2"):
        hear(RecordsMissed(text="Lost.", time_s=0.0, gap_s=2.0), run)
    for time_s in range(10, 1_000, 10):
        hear(Observed(text="", time_s=time_s, event="flashover"))
        hear(Stored(capture=f"W{time_s}", time_s=time_s))
        hear(Stored(capture="another's", time_s=time_s), "R2")
    timeline = live.news()
    assert [each.capture for each in timeline.events] == [f"W{s}" for s in range(900, 1_000, 10)]
    assert len(timeline.waveforms) == 20
    assert timeline.bands[GAP].tolist() == [[0, 2]]
    assert live.news() is None


def test_a_card_shows_no_old_reading_and_marks_a_clipped_one():
    position = PositionStatus(1, "A", "R1", rms_ma=12.34, clipped=True)
    assert live_face(position, is_recording=True).figure == ">12.3"
    assert live_face(position, is_recording=False).figure == "—"


@pytest.mark.parametrize(
    ("typed", "filled"),
    [
        (["A-09", "", ""], ["A-09", "A-10", "A-11"]),
        (["", "SIR", "", "B1", ""], ["", "SIR", "SIR-2", "B1", "B2"]),
        (["a1", "", "A2", ""], ["a1", "a3", "A2", "A4"]),
    ],
)
def test_empty_positions_are_numbered_on_without_a_name_twice(typed, filled):
    assert list(numbered_on(dict(enumerate(typed, 1))).values()) == filled
