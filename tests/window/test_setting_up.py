import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLineEdit

from app.window.application import destroy_window, open_window
from app.window.file_dialogs import file_to_save
from app.window.pages.equipment.bench_form import BenchForm
from creepage.campaign.records import Specimen
from creepage.errors import CreepageError
from tests.window_driver import click, click_through, press, shown, wait_until


def test_the_chamber_form_shows_only_the_chosen_makers_fields(qt):
    bench = BenchForm()
    bench.forms["scope"].fill(address="127.0.0.1:5025")
    chamber = bench.forms["chamber"]

    def makers_fields(driver):
        chamber.fill(driver=driver, address="COM3")
        names = ("panel_unit", "run_event", "humidity_event")
        return [name for name in names if chamber.inputs[name].isVisibleTo(chamber)]

    assert makers_fields("thermotron-2800") == ["panel_unit"]
    assert makers_fields("watlow") == ["run_event", "humidity_event"]
    for driver, has_lines in [("cts", False), ("binder", False), ("thermotron", True)]:
        chamber.fill(driver=driver)
        assert chamber.inputs["terminator"].isVisibleTo(chamber) == has_lines
    chamber.fill(run_event="wrong, and then hidden")
    assert makers_fields("espec") == []
    assert bench.bench().chamber.address == "ASRL3::INSTR"


def test_a_typed_name_makes_a_campaign_that_reopens_with_its_bench(window, connect, tmp_path):
    def type_a_name():
        dialog = shown(window, QFileDialog)
        dialog.setDirectory(str(tmp_path))
        QTest.keyClicks(name := dialog.findChild(QLineEdit, "fileNameEdit"), "Arresters 2027")
        QTest.keyClick(name, Qt.Key.Key_Return)

    connect()
    QTimer.singleShot(0, type_a_name)
    window.open_campaign()
    folder = tmp_path / "Arresters 2027"
    assert window.workspace.campaign.folder == folder
    window.workspace.close()
    again = open_window()
    assert again.workspace.writer.folder == folder
    assert again.workspace.connection.controller
    destroy_window(again)

    folder.rename(tmp_path / "elsewhere")
    again = open_window()
    assert "is not there now" in again.statusBar().currentMessage()
    assert not folder.exists()
    destroy_window(again)


def test_a_real_nameplate_is_shown_before_the_start_and_offered_again(window, connect, tmp_path):
    connect()
    window.open_campaign(tmp_path / "campaign")
    page = window.page("Bench")
    card = page.new_test
    card.specimen.setEditText("A1")
    click(card.go)
    assert not window.workspace.runner.active
    card.form.fill(continuous_kv="9", overvoltage_curve="11 kV for 120 s", area_cm2="500")
    click(card.nameplate.go)
    wait_until(lambda: page.step_card.prompt)
    assert window.workspace.campaign.get(Specimen, "A1").continuous_kv == 9
    click(page.pause)
    click_through(window)
    wait_until(lambda: card.isVisible() and not card.form.inputs)
    card.specimen.setEditText("A2")
    click(card.go)
    assert card.nameplate.isVisible()
    offered = card.form.values()
    assert (offered["continuous_kv"], offered["overvoltage_curve"]) == ("9 kV", "")
    press(card.nameplate, "Back")


def test_a_bench_is_shown_in_its_own_units_whichever_were_chosen_before(qt):
    form = BenchForm()
    form.forms["scope"].fill(address="127.0.0.1:5025")
    shunt = form.forms[""].inputs["shunt_ohm"]
    shunt.setText("4,7")
    shunt.choose("kΩ")
    form.show_bench(bench := form.bench())
    assert (bench.shunt_ohm, form.bench()) == (4700, bench)
    shunt.choose("MΩ")
    form.clear_bench()
    assert shunt.quantity() == "10000 Ω"


def test_a_saved_file_gets_the_ending_of_its_type_and_its_folder_is_offered_next(window, tmp_path):
    def saved_as(typed):
        def type_it():
            dialog = shown(window, QFileDialog)
            dialog.selectNameFilter(chosen := "XLSX, with no samples (*.xlsx)")
            dialog.filterSelected.emit(chosen)
            dialog.findChild(QLineEdit, "fileNameEdit").setText(typed)
            dialog.accept()

        QTimer.singleShot(0, type_it)
        kinds = "HDF5 (*.h5);;XLSX, with no samples (*.xlsx)"
        return file_to_save(window, "Export", "dataset.h5", kinds)

    assert saved_as(str(tmp_path / "day1")) == tmp_path / "day1.xlsx"
    assert saved_as("day1.hdf5") == tmp_path / "day1.hdf5"
    assert saved_as("day 4.1.2027") == tmp_path / "day 4.1.2027.xlsx"
    (tmp_path / "day 4.1.2027.xlsx").touch()
    with pytest.raises(CreepageError, match="exists"):
        saved_as("day 4.1.2027")
