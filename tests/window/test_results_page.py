import numpy as np
import pytest
from pypdf import PdfReader
from PySide6.QtWidgets import QComboBox

from app.window.forms import FormDialog
from app.window.pages.recording import content
from app.window.report_dialog import ReportDialog
from creepage.campaign.records import Outcome
from protocols.journal.events import StepDone
from tests.exposures.rigs import Currents, long_recipe
from tests.lab import Lab, flashing_recipe
from tests.window_driver import choose_menu, click, idle, press, shown, wait_until


def fill_in(window, **texts):
    dialog = shown(window, FormDialog)
    dialog.form.fill(**texts)
    click(dialog.go)
    idle(window)
    return dialog


def test_an_empty_page_says_what_to_do(window, tmp_path):
    page = window.show_page("Results")
    wait_until(lambda: "Open a campaign" in page.advice.text())
    window.open_campaign(tmp_path / "campaign")
    window.show_page("Results")
    wait_until(lambda: "Start a test" in page.advice.text())
    click(page.way_on)
    assert window.page("Bench").isVisible()


def test_a_series_is_shown_exported_withdrawn_and_corrected(window, pick, tmp_path):
    lab = Lab(tmp_path / "campaign", kind="insulator")
    for _ in range(2):
        lab.work(lab.start(flashing_recipe()))
    first = lab.campaign.all(Outcome)[0]
    lab.close()
    window.open_campaign(tmp_path / "campaign")
    page = window.show_page("Results")
    assert [cells[3] for cells in wait_until(page.tests.texts)] == ["Flashover"] * 2
    assert page.series.texts() == [["1", "A1", "10 kV", "40", "Failed"]]
    page.tests.choose(first.run)
    wait_until(lambda: page.view.waveform.note.text().startswith("Flashover"))
    assert list(page.view.surges.counts) == first.summary["surges_seen"]
    assert page.view.trend.plot.course.peak_ma.max() == pytest.approx(first.summary["peak_ma"])

    pick(tmp_path / "series.csv", tmp_path / "test.pdf")
    press(page, "The figures of each second, as CSV…")
    click(page.report)
    click(shown(window, ReportDialog).save)
    idle(window)
    lines = (tmp_path / "series.csv").read_text(encoding="utf-8").splitlines()
    assert len(lines) == 1 + len(page.view.trend.plot.course.start_s)
    assert f"Wetting test {first.run}" in PdfReader(tmp_path / "test.pdf").pages[0].extract_text()

    click(page.series_report)
    dialog = shown(window, ReportDialog)
    assert "Withstand series 1" in dialog.findChild(QComboBox).currentText()
    dialog.reject()

    click(page.correct)
    click(page.withdraw)
    assert sum(each.isVisible() for each in window.findChildren(FormDialog)) == 1
    assert "needs a reason" in fill_in(window).error.text()
    fill_in(window, reason="A bird")
    wait_until(lambda: page.series.texts()[0][4] == "Undecided")
    assert "withdrawn (A bird)" in page.outcome.text()
    press(page, "Reinstate…")
    fill_in(window, reason="No bird")
    wait_until(lambda: page.series.texts()[0][4] == "Failed")
    click(page.correct)
    assert shown(window, FormDialog).form.values()["result"] == "flashover"
    assert "cannot count" in fill_in(window, result="withstood", reason="Misread").error.text()
    fill_in(window, result="cut short")
    wait_until(lambda: page.tests.texts()[1][3] == "Cut short")
    assert "flashover → cut short" in page.outcome.text()
    assert "Misread" in page.outcome.text()


def test_a_new_test_is_the_one_on_show(window, tmp_path):
    lab = Lab(tmp_path / "campaign", kind="insulator")
    lab.work(lab.start(flashing_recipe()))
    window.workspace.reader = lab.campaign
    page = window.show_page("Results")
    wait_until(page.tests.chosen)
    lab.work(second := lab.start(flashing_recipe()))
    page.refresh()
    wait_until(lambda: page.title.text().startswith(second.id))
    window.workspace.close()
    lab.close()


def test_a_position_on_show_is_read_again_once_it_has_its_outcome(window, open_lab):
    lab = open_lab(kind="plate", positions=2)
    Currents(lab).ma[1] = 70
    runs = lab.expose(long_recipe(4), {1: "P1", 2: "P2"})
    lab.work(runs[0], listener=lab.pause_at(StepDone, "test/isolate"))
    window.workspace.reader = lab.campaign
    cards = window.show_page("Results").exposure.cards
    click(wait_until(lambda: cards.cards.get(2)))
    lab.work(runs[0])
    window.page("Results").refresh()
    wait_until(lambda: 2 in cards.cards and cards.cards[2].face.state == "✓ Withstood", 10)
    window.workspace.close()


@pytest.fixture
def recording(tmp_path):
    time_s = np.arange(6_000) / 2_000
    sine = np.sin(100 * np.pi * time_s)
    table, header = np.c_[time_s, 30 * sine, 7 * sine], "time_s,I1 (mA),I2 (mA)"
    np.savetxt(tmp_path / "long.csv", table, "%.4f", ",", header=header, comments="")
    return tmp_path / "long.csv"


def test_a_recording_is_analysed_channel_by_channel(window, pick, recording):
    pick(recording)
    choose_menu(window, "Analyse a recording…")
    assert "shunt" in fill_in(window, shunt="ten").error.text()
    fill_in(window, shunt="")
    page = window.page("Recording")
    assert dict(zip(page.view.surges.bins_ma, page.view.surges.counts, strict=True))[20] == 300
    page.channel.setCurrentIndex(1)
    assert page.view.peak.text() == "7.00 mA"
    page.view.trend.tabs.setCurrentIndex(3)
    assert dict(page.view.trend.table.texts())["Surges of 5 to 10 mA"] == "300"


def test_a_recording_opens_on_its_worst_channel(window, pick, tmp_path):
    time_s = np.arange(6_000) / 2_000
    sine = np.sin(100 * np.pi * time_s)
    table, header = np.c_[time_s, 3 * sine, 150 * sine], "time_s,I1 (mA),I2 (mA)"
    np.savetxt(tmp_path / "two.csv", table, "%.4f", ",", header=header, comments="")
    pick(tmp_path / "two.csv")
    choose_menu(window, "Analyse a recording…")
    fill_in(window)
    page = window.page("Recording")
    assert page.channel.currentText() == "I2: danger"
    assert page.finding.text().startswith("First danger at 0:00:0")
    assert dict(page.view.figures.rows)["Recorded"] == "100 % of 3 s"
    page.channel.setCurrentIndex(0)
    assert page.finding.text() == "No warning and no flashover."


def test_a_form_names_its_own_fields_and_no_options(window, pick, tmp_path):
    (tmp_path / "bare.csv").write_text("1,2,3\n3,1,2\n" * 50)
    pick(tmp_path / "bare.csv")
    choose_menu(window, "Replay a log…")
    for label, answer in (
        ("Column", {"column": "2"}),
        ("Their unit", {"unit": "mA"}),
        ("Time between values", {"interval": "1"}),
    ):
        message = fill_in(window).error.text()
        assert "--" not in message
        assert f"“{label}”" in message
        shown(window, FormDialog).form.fill(**answer)
    fill_in(window)
    assert window.page("Recording").title.text() == "bare.csv, column 2"


def test_an_analysis_can_be_cancelled(window, pick, recording, monkeypatch):
    def endless(path, setup, progress, keep_course):
        while True:
            progress(0.5, "Analysing")

    monkeypatch.setattr(content, "analyse_recording", endless)
    pick(recording)
    choose_menu(window, "Analyse a recording…")
    click(shown(window, FormDialog).go)
    press(window.workspace.jobs, "Cancel")
    idle(window)
    assert "cancelled" in shown(window, FormDialog).error.text()


def test_a_log_is_replayed_with_its_gap_and_its_danger(window, pick, tmp_path):
    time_s = np.r_[0:100, 200:300]
    table = np.c_[time_s, np.where(time_s == 250, 90, 1.0)]
    np.savetxt(tmp_path / "log.csv", table, "%g", ",", header="time_s,rms_mA", comments="")
    pick(tmp_path / "log.csv")
    choose_menu(window, "Replay a log…")
    fill_in(window)
    view = window.page("Recording").view
    events = {event.name: event.time_s for event in view.events.events}
    assert (events["Gap of 100 s"], events["Danger"]) == (100, 250)
    assert view.recorded.text() == "66.6 %"
