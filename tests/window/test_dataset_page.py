import pandas as pd
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from app.window.forms import Task
from app.window.pages.dataset.importing import ImportDialog
from app.window.tables import TableView
from creepage.campaign.dataset import labelled
from tests.importing.test_names import PATTERN, archive
from tests.window_driver import click, idle, press, shown, wait_until

NAMES = [f"A/ESDD{esdd}_RH{rh}_10kV_1.csv" for esdd in (0.02, 0.05, 0.2) for rh in (60, 90)]


@pytest.fixture
def opened(window, tmp_path, pick):
    window.open_campaign(tmp_path / "campaign")
    pick(archive(tmp_path / "old", [*NAMES, "A/ESDD005_RH60_10kV_1.csv", "notes.txt"]))
    press(window.show_page("Dataset"), "A folder…")
    opened = shown(window, ImportDialog)
    wait_until(lambda: "needs a name pattern" in opened.verdict.text())
    opened.source.fill(pattern=PATTERN)
    return opened


@pytest.fixture
def dialog(window, opened):
    opened.settings[1].fill(shunt_ohm="10k")
    click(opened.preview)
    idle(window)
    return opened


def cell(dialog, row, column):
    return dialog.table.preview.index(row, dialog.table.preview.columns.index(column))


def import_all(window, dialog):
    click(dialog.preview)
    click(dialog.go)
    idle(window)
    return labelled(window.workspace.campaign)


def test_what_a_name_gave_can_be_corrected(window, dialog):
    assert "decimal point" in cell(dialog, 6, "result").data()
    assert "matches no pattern" in cell(dialog, 7, "result").data()
    assert not dialog.go.isEnabled()
    dialog.table.edit(cell(dialog, 6, "esdd_mg_cm2"))
    editor = dialog.table.indexWidget(cell(dialog, 6, "esdd_mg_cm2"))
    QTest.keyClicks(editor, "0.09")
    QTest.keyClick(editor, Qt.Key.Key_Return)
    wait_until(lambda: cell(dialog, 6, "esdd_mg_cm2").data() == "0.09")
    rows = import_all(window, dialog)
    assert [row.wash.esdd_mg_cm2 for row in rows[-2:]] == [0.2, 0.09]


def test_bad_files_are_unticked_at_once(window, dialog):
    press(dialog, "Untick the bad files")
    idle(window)
    assert "Left out: the ESDD 005" in cell(dialog, 6, "result").data()
    assert "Unticked: 1" in dialog.verdict.text()
    click(dialog.go)
    idle(window)
    assert len(labelled(window.workspace.campaign)) == 6


def test_the_names_stay_in_view_while_the_pattern_is_written(dialog):
    dialog.source.fill(pattern="{specimen}/ESDD{es")
    wait_until(lambda: "brace" in dialog.verdict.text() and dialog.table.preview.rowCount() == 8)
    assert not dialog.preview.isEnabled()


def test_points_open_their_captures_and_the_filter_limits_the_export(
    window, dialog, pick, tmp_path
):
    dialog.table.setCurrentIndex(cell(dialog, 6, "file"))
    QTest.keyClick(dialog.table, Qt.Key.Key_Space)
    assert len(import_all(window, dialog)) == 6
    page = window.page("Dataset")
    plot = page.against
    page.figure.choose("Peak mA")
    wait_until(lambda: len(plot.points) == 6)
    assert [plot.points[0].value, plot.points[5].esdd_mg_cm2] == pytest.approx([0.101, 0.2])
    place = plot.view.mapViewToScene(QPointF(-1.301, plot.points[3].value))
    QTest.mouseClick(plot.viewport(), Qt.MouseButton.LeftButton, pos=place.toPoint())
    assert page.table.chosen() == ["W000004"]
    wait_until(lambda: page.signal.waveform.traces)

    QTest.keyClick(page.humidity, Qt.Key.Key_End)
    wait_until(lambda: len(plot.points) == 3)
    pick(tmp_path / "wet.xlsx")
    click(page.export)
    click(shown(window, Task).go)
    idle(window)
    assert list(pd.read_excel(tmp_path / "wet.xlsx")["humidity_pct"]) == [90] * 3


def test_the_import_form_takes_chosen_units_and_guesses_none_for_the_shunt(opened):
    opened.settings[1].fill(shunt_ohm="10")
    wait_until(lambda: "The shunt has no unit" in opened.verdict.text())
    opened.settings[1].inputs["shunt_ohm"].choose("kΩ")
    wait_until(opened.preview.isEnabled)
    assert opened.table.preview.files().rows[0].text("shunt_ohm") == "10 kΩ"


def test_a_large_selection_outlives_a_refresh(qt):
    table, keys = TableView("Captures", many=True), [f"W{number:04}" for number in range(3_000)]
    table.show_rows(["Capture"], [[key] for key in keys], keys)
    table.selectAll()
    table.show_rows(["Capture"], [[key] for key in ("new", *keys)], ["new", *keys])
    assert table.chosen() == keys
