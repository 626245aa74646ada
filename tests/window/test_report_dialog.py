import io

from PIL import Image
from pypdf import PdfReader
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog

from app.window import report_dialog
from app.window.report_dialog import ReportDialog
from tests.window_driver import choose_menu, click, idle, press, shown, wait_until


def previewed(dialog):
    wait_until(lambda: dialog.preview.pdf and not dialog.preview.state.text())
    return PdfReader(io.BytesIO(dialog.preview.pdf)).pages[0]


def test_a_report_is_previewed_saved_and_offered_again(window, pick, tmp_path, monkeypatch):
    monkeypatch.setattr(report_dialog, "TYPING_MS", 0)
    Image.new("RGB", (90, 30), "red").save(tmp_path / "logo.png")
    (tmp_path / "words.png").write_text("words")
    window.open_campaign(tmp_path / "lab")
    choose_menu(window, "Report…")
    dialog = shown(window, ReportDialog)
    QTest.keyClicks(dialog.lab, "<b>HV lab")
    QTest.keyClicks(dialog.customer, "Grid")
    pick(tmp_path / "words.png", tmp_path / "logo.png", tmp_path / "r.docx", tmp_path / "r.pdf")
    click(dialog.choose_logo)
    wait_until(lambda: "PNG or JPEG" in dialog.error.text())
    click(dialog.choose_logo)
    wait_until(dialog.remove_logo.isEnabled)
    first = previewed(dialog)
    assert "<b>HV lab" in first.extract_text() and first.images
    picture = dialog.preview.sheet.pixmap().toImage()
    assert picture.pixelColor(picture.width() * 4 // 5, picture.height() // 10).name() == "#ff0000"
    press(dialog, "Next")
    assert dialog.preview.page.text() == "Page 2 of 2"
    assert dialog.preview.sheet.pixmap().toImage() != picture

    dialog.number.clear()
    assert "needs a number" in dialog.error.text()
    QTest.keyClicks(dialog.number, "7/2027")
    click(dialog.save)
    wait_until(lambda: "ends in .pdf" in dialog.error.text())
    click(dialog.save)
    idle(window)
    assert "7/2027" in PdfReader(tmp_path / "r.pdf").pages[1].extract_text()

    choose_menu(window, "Report…")
    again = shown(window, ReportDialog)
    assert (again.number.text(), again.customer.toPlainText()) == ("8/2027", "Grid")
    assert previewed(again).images


def test_asking_again_opens_no_second_dialog(window, tmp_path):
    def only_dialog():
        idle(window)
        (dialog,) = (each for each in window.findChildren(QDialog) if each.isVisible())
        return dialog

    window.open_campaign(tmp_path / "lab")
    for entry in ("Verify", "About"):
        for _ in range(2):
            choose_menu(window, entry)
            dialog = only_dialog()
        dialog.close()

    choose_menu(window, "Report…")
    only_dialog().number.clear()
    only_dialog().lab.setText("HV lab")
    choose_menu(window, "Report…")
    assert only_dialog().lab.text() == "HV lab" and "needs a number" in only_dialog().error.text()
    only_dialog().close()

    (old := tmp_path / "old").mkdir()
    window.page("Dataset").import_files([old])
    first = only_dialog()
    window.page("Dataset").import_files([old])
    assert only_dialog() is first
    window.open_campaign(tmp_path / "other")
    assert not first.isVisible()
