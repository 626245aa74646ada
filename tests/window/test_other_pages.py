import shutil
import zipfile

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QDialog, QMessageBox

from app.window.document import DocumentView
from app.window.forms import Task
from app.window.main_window import PAGES
from app.window.pages.dataset.importing import ImportDialog
from creepage import open_campaign
from creepage.campaign.records import (
    Capture,
    Coating,
    Equipment,
    Outcome,
    Result,
    Specimen,
    Status,
    Wash,
)
from instruments.simulated.bench import SimulatedBench
from protocols.demo import run_demo
from protocols.recipes.recipe import load_recipe
from tests.window_driver import choose_menu, click, idle, press, rest, shown, wait_until

WASH = {
    "conductivity": "1,25 mS/cm",
    "temperature": "29 C",
    "compensation": "off",
    "volume": "100 ml",
}


@pytest.fixture(scope="module")
def three_coatings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("three") / "campaign"
    with open_campaign(folder, write=True) as campaign:
        run_demo(campaign, load_recipe("arrester"), 3, 0, lambda entry: None)
        campaign.add(Specimen(id="B1", area_cm2=900))
        campaign.add(Coating(id="untested", specimen="B1"))
    return folder


@pytest.fixture
def filled(window, three_coatings, tmp_path):
    window.open_campaign(shutil.copytree(three_coatings, tmp_path / "Prüfung №1"))
    return window


def submit(window, **typed):
    task = shown(window, Task)
    task.form.fill(**typed)
    click(task.go)
    idle(window)


def document(window, name):
    views = window.findChildren(DocumentView)
    return next(view for view in reversed(views) if view.accessibleName() == name).toPlainText()


def scope_csv(path, volts):
    time = np.arange(12_000) / 50_000
    rows = np.column_stack([time, volts * np.sin(2 * np.pi * 50 * time)])
    np.savetxt(path, rows, delimiter=",", header="Time (s),CH1 (V)", comments="")
    return path


def drop(window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    nothing = (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *nothing))


@pytest.mark.parametrize("theme", ["Light", "Dark"])
def test_every_page_fits_a_small_screen(filled, theme):
    choose_menu(filled, theme)
    filled.resize(1920, 1080)  # It must be able to shrink again.
    for name in PAGES:
        page = filled.show_page(name)
        wait_until(lambda page=page: not page.loader.busy)
        assert filled.minimumSizeHint().width() <= 1300
        assert filled.minimumSizeHint().height() <= 660
    plot = filled.show_page("File").signal.waveform
    assert (plot.grab().toImage().pixelColor(2, 2).lightness() < 60) == (theme == "Dark")


def test_first_start_offers_three_ways_in(window, pick, tmp_path):
    assert window.welcome.isVisible()
    pick(scope_csv(tmp_path / "scope.csv", 2.0))
    click(window.welcome.buttons["Open files"])
    viewer = window.page("File")
    picture = wait_until(lambda: viewer.signal.spectrogram.picture)
    assert picture.frequencies[picture.shades.mean(axis=1).argmax()] == pytest.approx(50, abs=4)
    viewer.signal.waveform.view.setXRange(0.1, 0.12, padding=0)
    wait_until(lambda: viewer.signal.spectrogram.picture.span_s == pytest.approx((0.1, 0.12)))
    window.show_page("Bench")
    click(window.welcome.buttons["Try the simulated bench"])
    assert window.page("Bench").isVisible()


@pytest.mark.parametrize("maker", ["tektronix", "siglent", "yokogawa"])
def test_real_mains_recordings_open(window, shared_data, maker):
    paths = list((shared_data / "scope-files").glob(f"{maker}*mains*.csv"))
    assert paths
    for path in paths:
        window.open_file(path)
        viewer = window.page("File")
        wait_until(lambda path=path, viewer=viewer: viewer.title.text() == path.name)
        wait_until(lambda viewer=viewer: not viewer.signal.busy)
        assert viewer.signal.spectrogram.picture.shades.std() > 10


def test_a_file_that_is_no_recording_gets_a_message(window, tmp_path):
    (tmp_path / "notes.csv").write_text("just words\n")
    window.open_file(tmp_path / "notes.csv")
    assert "notes.csv" in shown(window, QMessageBox).text()


def test_the_bench_form_is_tested_saved_and_used(window):
    page = window.show_page("Equipment")
    with SimulatedBench(chamber="espec") as simulated:
        page.form.forms["scope"].fill(address=simulated.bench.scope.address, voltage_channel="2")
        page.form.forms["chamber"].fill(driver="espec", address=simulated.bench.chamber.address)
        page.form.forms[""].fill(shunt_ohm="9,9 kΩ", mains_hz="60")
        click(page.test)
        idle(window)
        assert page.verdict.text() == "Connected, but wiring not checked"
        click(page.save)
    saved = window.workspace.bench()
    assert (saved.shunt_ohm, saved.mains_hz, saved.chamber.driver, saved.meter) == (
        9900,
        60,
        "espec",
        None,
    )
    click(page.test)
    idle(window)
    assert page.verdict.text() == "Not ready"


def test_the_wash_page_warns_records_and_corrects(filled):
    campaign = filled.workspace.campaign
    filled.workspace.wants_wash.emit("untested")
    page = filled.page("Wash")
    wait_until(lambda: "no captures" in page.warnings.text())
    page.form.first.fill(**WASH | {"conductivity": "1,25"})
    assert "no unit" in page.result.flags.text()
    assert not page.go.isEnabled()
    page.form.first.fill(**WASH)
    assert page.result.figures.shown["ESDD"].value.startswith("0.064")
    (working,) = page.result.working.blocks
    assert float(working.rows[-1][-1].split()[0]) == pytest.approx(0.06435, abs=1e-5)
    shares = [float(cells[-1].split()[0]) for cells in page.result.budget.texts()[:-1]]
    assert sum(shares) == pytest.approx(100, abs=2)
    click(page.go)
    press(shown(filled, QMessageBox), "Record it")
    first = wait_until(lambda: campaign.find(Wash, coating="untested"))
    assert first.esdd_mg_cm2 == pytest.approx(0.06435, abs=1e-5)

    wait_until(lambda: len(page.labels.texts()) == 4)
    page.labels.selectRow(0)
    press(page, "The readings…")
    submit(filled, compensation="2.1 %/C at 25 C")
    assert "reason" in shown(filled, Task).error.text()
    submit(filled, reason="The meter was left on automatic")
    assert campaign.get(Wash, first.id).esdd_mg_cm2 / first.esdd_mg_cm2 == pytest.approx(
        1.084**1.03
    )


def test_the_dataset_page_filters_sorts_overlays_excludes_and_traces(filled):
    page = filled.show_page("Dataset")
    wait_until(lambda: len(page.table.texts()) == 12 and page.table.texts()[0][10])
    page.table.sortByColumn(10, Qt.SortOrder.DescendingOrder)
    currents = [float(cells[10]) for cells in page.table.texts()]
    assert currents == sorted(currents, reverse=True)
    page.search.setText("sim-a2 c0002")
    assert len(page.table.texts()) == 2
    page.table.selectAll()
    wait_until(lambda: len(page.signal.waveform.traces) == 2)
    press(page, "Trace everything behind it")
    idle(filled)
    assert "σ20" in document(filled, f"Behind {page.table.chosen()[0]}")
    press(page, "Exclude…")
    submit(filled, reason="The door was open")
    excluded = filled.workspace.campaign.all(Capture, status=Status.EXCLUDED)
    assert [capture.coating for capture in excluded] == ["C0002"] * 2


def test_dropped_files_are_previewed_then_imported(filled, tmp_path):
    campaign = filled.workspace.campaign
    drop(filled, scope_csv(tmp_path / "a.csv", 5.0))
    dialog = shown(filled, ImportDialog)
    dialog.settings[0].fill(specimen="B1", coating="old", voltage_kv="10", esdd_mg_cm2="0,12")
    dialog.settings[1].fill(shunt_ohm="10 kΩ")
    assert not dialog.go.isEnabled()
    click(dialog.preview)
    idle(filled)
    assert not campaign.all(Capture, specimen="B1")
    click(dialog.go)
    idle(filled)
    (capture,) = campaign.all(Capture, specimen="B1")
    assert campaign.waveform(capture).channel("current").values.max() == pytest.approx(5.05e-4)

    scope_csv(tmp_path / "b.csv", 6.0)
    header = "file;specimen;coating;voltage_kv;shunt_ohm;esdd_mg_cm2\n"
    (tmp_path / "list.csv").write_text(
        f"{header}b.csv;B1;old;11;10000;0,12\nlost.csv;B1;old;12;10000;\n"
    )
    drop(filled, tmp_path / "list.csv")
    dialog = shown(filled, ImportDialog)
    wait_until(lambda: "line 3" in dialog.verdict.text())
    assert not dialog.go.isEnabled()


def test_paperwork_from_the_menus(filled, pick, tmp_path):
    pick(tmp_path / "backup", tmp_path / "support.zip", tmp_path / "labels.pdf")
    for entry in ("Back up…", "Save a support bundle…", "Verify", "ESDD self-test"):
        choose_menu(filled, entry)
        idle(filled)
    press(filled.show_page("Coatings"), "Print stickers…")
    press(filled.show_page("Equipment"), "Add…")
    submit(filled, name="Shunt 7", due="2031-01-31")
    assert (tmp_path / "labels.pdf").read_bytes().startswith(b"%PDF")
    assert "12" in document(filled, "Verify")
    assert "versions.txt" in zipfile.ZipFile(tmp_path / "support.zip").namelist()
    with open_campaign(tmp_path / "backup") as backup:
        assert len(backup.all(Capture)) == 12
    assert filled.workspace.campaign.all(Equipment)[0].due == "2031-01-31"


def test_a_second_copy_opens_the_campaign_to_read(window, three_coatings):
    with open_campaign(three_coatings, write=True):
        window.open_campaign(three_coatings)
    assert "Another Creepage" in shown(window, QMessageBox).text()
    assert wait_until(window.show_page("Dataset").table.texts)
    assert window.workspace.preferences.recent == [str(three_coatings)]


def test_a_file_with_no_times_asks_for_its_interval(window, tmp_path):
    np.savetxt(tmp_path / "values.csv", np.sin(np.arange(4_000) / 159.2))
    window.open_file(tmp_path / "values.csv")
    submit(window, interval="20 us")
    assert wait_until(lambda: window.page("File").waveform).rate == pytest.approx(50_000)


def test_a_folder_of_other_files_becomes_a_campaign_only_on_purpose(window, tmp_path):
    (tmp_path / "thesis.txt").touch()
    window.open_campaign(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]
    press(shown(window, QMessageBox), "Start a campaign there")
    assert window.workspace.writer.folder == tmp_path


def test_a_wash_is_moved_to_a_coating_that_already_has_an_outcome(filled):
    campaign, page = filled.workspace.writer, filled.show_page("Wash")
    tested = campaign.add(Coating(specimen="B1", simulated=True)).id
    campaign.add(Outcome(run="R0001", coating=tested, voltage_kv=8, result=Result.WITHSTOOD))
    wait_until(page.labels.texts)
    page.labels.selectRow(0)
    press(page, "Stored on the wrong coating…")
    submit(filled, reason="Misread the beaker")
    assert wait_until(lambda: campaign.find(Wash, coating=tested), 5).id == "L0003"


def test_an_area_and_a_slurry_are_corrected_from_the_labels(filled):
    campaign, page = filled.workspace.campaign, filled.show_page("Wash")
    before = campaign.find(Wash, coating="C0003").esdd_mg_cm2
    wait_until(page.labels.texts)
    page.labels.selectRow(0)
    press(page, "The specimen's area…")
    submit(filled, area="250 cm2", reason="Measured again")
    changed = shown(filled, QDialog).findChild(DocumentView).blocks[2]
    assert changed.rows == [("L0003", f"{before:.4g}", f"{2 * before:.4g}")]
    press(page, "The slurry's NaCl…")
    submit(filled, NaCl="12,5 g", reason="Misread")
    assert campaign.find(Wash, coating="C0003").esdd_mg_cm2 == pytest.approx(2 * before)
    assert campaign.get(Coating, "C0003").nacl_g == 12.5


@pytest.mark.parametrize("name", PAGES)
def test_a_page_outlives_its_campaign(filled, name):
    page = filled.show_page(name)
    filled.workspace.close()
    rest(0.02)
    assert page.isVisible()  # And no slot has raised.
