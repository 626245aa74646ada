import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QLabel

from app.window.forms import FormDialog
from calibration.readings import typed_reading
from calibration.wash import WashInputs
from creepage import open_campaign
from creepage.campaign.records import Coating, Outcome, Series, Specimen, Wash
from protocols.specimens import add_specimen
from protocols.technician import NAMEPLATE
from protocols.washing import wash_coating
from tests.campaign.samples import add_capture
from tests.window_driver import click, click_through, idle, press, shown, wait_until


@pytest.fixture
def washed(window, tmp_path):
    """Specimen A, with one coating washed and one waiting."""
    with open_campaign(tmp_path / "lab", write=True) as campaign:
        add_specimen(campaign, "A", NAMEPLATE)
        first, _ = (campaign.add(Coating(specimen="A", nacl_g=30)) for _ in range(2))
        add_capture(campaign, first.id, shunt_ohm=10_000)
        inputs = WashInputs.simple(typed_reading("700 uS/cm", "20 C", "off"), 100, 500)
        wash_coating(campaign, first.id, inputs, operator="day shift", at=1e9)
    window.open_campaign(tmp_path / "lab")
    return window


def submit(window, **typed):
    dialog = shown(window, FormDialog)
    dialog.form.fill(**typed)
    click(dialog.go)
    idle(window)
    return dialog


def offered(window):
    dialog = shown(window, FormDialog)
    values = dialog.form.values()
    dialog.reject()
    return values


def specimens(window):
    page = window.show_page("Coatings")
    page.tabs.setCurrentWidget(page.specimens)
    return page.specimens


def test_a_specimen_is_registered_photographed_and_renamed(washed, pick, tmp_path):
    view, campaign = specimens(washed), washed.workspace.campaign
    press(view, "Register…")
    assert "already" in submit(washed, name="a").error.text()
    submit(washed, name="<b>B", kind="insulator", maker="Acme", area_cm2="900 cm2")
    wait_until(lambda: view.title.text() == "<b>B")
    assert campaign.get(Specimen, "<b>B").area_cm2 == 900

    image = QImage(1600, 1200, QImage.Format.Format_RGB32)
    image.fill(QColor("teal"))
    image.save(str(tmp_path / "plate.jpg"))
    pick(tmp_path / "plate.jpg")
    press(view, "Add photos…")
    wait_until(view.photos.count)
    spot = view.photos.visualItemRect(view.photos.item(0)).center()
    QTest.mouseClick(view.photos.viewport(), Qt.MouseButton.LeftButton, pos=spot)
    large = wait_until(
        lambda: [d for d in washed.findChildren(QDialog) if "F0001" in d.windowTitle()]
    )
    assert large[0].findChild(QLabel).pixmap().height() == 540
    large[0].close()

    press(view, "Correct…")
    assert shown(washed, FormDialog).form.values()["area_cm2"] == "900 cm²"
    submit(washed, name="B2", reason="Mistyped")
    wait_until(lambda: view.title.text() == "B2" and view.photos.count())
    assert "Name: <b>B → B2. Reason: Mistyped" in view.history.texts()[0]
    view.search.setText("acme")
    assert view.count.text() == "1 of 2 specimens"


def test_the_shunt_of_one_position_is_corrected(window, tmp_path):
    shutil.unpack_archive(Path(__file__).parent.parent / "fixtures" / "format-3.zip", tmp_path)
    window.open_campaign(tmp_path / "campaign")
    press(window.show_page("Equipment"), "The shunt…")
    shown(window, FormDialog)
    submit(window, was="10 Ω at position 2 (records: 6)", to="20 Ω", reason="Measured")
    campaign = window.workspace.campaign
    assert {(s.position, s.shunt_ohm) for s in campaign.all(Series)} == {(1, 8), (2, 20)}
    assert campaign.find(Outcome, run="R0002").cut_short


def test_corrections_show_what_is_stored_and_the_pages_follow_them(washed):
    campaign, dataset = washed.workspace.campaign, washed.show_page("Dataset")
    wait_until(dataset.table.texts)
    dataset.table.selectRow(0)
    plotted = []
    show = dataset.signal.show_record
    dataset.signal.show_record = lambda record: (plotted.append(record), show(record))
    wait_until(lambda: plotted)
    press(washed.show_page("Equipment"), "The shunt…")
    assert shown(washed, FormDialog).form.values()["was"].startswith("10000 Ω")
    submit(washed, to="5 kΩ", reason="Measured")
    washed.show_page("Dataset")
    wait_until(lambda: len(plotted) > 1, 10)

    page = washed.show_page("Wash")
    wait_until(page.labels.texts)
    page.choose("C0002")
    wait_until(lambda: page.form.first.values()["area"] == "500 cm²")
    page.labels.selectRow(0)
    before = campaign.all(Wash)[0].esdd_mg_cm2
    press(page, "The readings…")
    assert offered(washed).items() >= {"conductivity": "700 µS/cm", "volume": "100 ml"}.items()
    press(page, "The readings…")
    refused = submit(washed, volume="", reason="Misread")
    assert "Wash water cannot be removed" in refused.error.text()
    refused.reject()
    press(page, "The slurry's NaCl…")
    assert offered(washed)["NaCl"] == "30 g"
    press(page, "The specimen's area…")
    assert shown(washed, FormDialog).form.values()["area"] == "500 cm²"
    submit(washed, area="250 cm2", reason="Measured again")
    wait_until(lambda: f"{2 * before:.3f}" in str(page.result.figures.shown), 10)
    assert page.form.first.values()["area"] == "250 cm²"


def test_nothing_of_one_campaign_shows_in_the_next(washed, tmp_path):
    wash = washed.show_page("Wash")
    wait_until(wash.labels.texts)
    wash.labels.selectRow(0)
    assert "0.077" in str(wash.result.figures.shown)
    coatings = washed.show_page("Coatings")
    wait_until(coatings.in_flight.board.texts)
    washed.workspace.said.emit("The run of B1 is paused.")
    washed.open_campaign(tmp_path / "other")
    assert "B1" not in washed.statusBar().currentMessage()
    assert coatings.in_flight.board.texts() == []
    assert "0.077" not in str(wash.result.figures.shown)


def test_a_batch_is_started_from_the_coatings_page(demo):
    workspace = demo.workspace
    for name in ("A1", "A2", "A3"):
        plate = {"kind": "insulator", "area_cm2": "" if name == "A2" else "900 cm2"}
        add_specimen(workspace.writer, name, plate, simulated=True)
    view = demo.show_page("Coatings").in_flight
    press(view, "New batch…")
    dialog = shown(demo, FormDialog)
    dialog.form.fill(recipe="insulator-a")
    assert not dialog.boxes["A2"].isEnabled()
    for name in ("A1", "A3"):
        QTest.keyClick(dialog.boxes[name], Qt.Key.Key_Space)
    click(dialog.go)
    wait_until(lambda: workspace.runner.active)
    click_through(demo, until=lambda prompt: "Clean A3" in prompt.text)
    assert workspace.runner.run.specimen == "A3"
    workspace.runner.pause()
    wait_until(lambda: not workspace.runner.active)
    assert demo.page("Bench").new_test.outcome.text() == "Batch B0001 is paused."
    demo.show_page("Coatings")
    wait_until(lambda: [cells[2:5:2] for cells in view.board.texts()][:1] == [["B0001", "Coat"]])
