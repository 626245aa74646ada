import shutil

import pytest
from PySide6.QtWidgets import QMessageBox, QPlainTextEdit

from app.window import backups
from creepage import open_campaign
from creepage.campaign.records import Wash
from creepage.campaign.verify import verify_folder
from tests.campaign.samples import add_capture, fill
from tests.window_driver import choose_menu, click, idle, press, shown, wait_until


@pytest.fixture
def folder(tmp_path):
    with open_campaign(tmp_path / "campaign", write=True) as campaign:
        fill(campaign)
    return campaign.folder


def test_a_backup_is_kept_up_to_date_and_shows_its_age(window, folder, tmp_path, pick, monkeypatch):
    monkeypatch.setattr(backups, "SOON_MS", 0)
    window.open_campaign(folder)
    button, saved = window.backups, tmp_path / "campaign backup"
    wait_until(lambda: button.text() == "⚠ No backup yet")
    pick(tmp_path)
    click(button)
    wait_until(lambda: button.text() == "Backed up just now")
    add_capture(window.workspace.writer)
    note = (folder / "cache" / "last-backup.json").read_text()
    window.workspace.changed.emit()
    wait_until(lambda: (folder / "cache" / "last-backup.json").read_text() != note)
    assert len(verify_folder(saved).captures) == 6
    shutil.rmtree(saved)
    window.workspace.changed.emit()
    assert "Connect its disk" in shown(window, QMessageBox).text()
    wait_until(lambda: button.text().startswith("⚠ Backup failed"))
    assert not saved.exists()
    choose_menu(window, "Stop the automatic backup")
    assert not window.workspace.preferences.backups


def test_a_campaign_that_will_not_open_is_offered_a_rebuild(window, folder):
    (folder / "campaign.sqlite").unlink()
    window.open_campaign(folder)
    press(shown(window, QMessageBox), "Rebuild")
    assert "No loss was found" in shown(window, QPlainTextEdit).toPlainText()
    assert len(window.workspace.writer.all(Wash)) == 4


def test_an_open_campaign_is_rebuilt_from_the_menu(window, folder):
    window.open_campaign(folder)
    window.show_page("Dataset")
    window.workspace.writer.query("DELETE FROM washes")
    idle(window)
    choose_menu(window, "Rebuild the database…")
    press(shown(window, QMessageBox), "Rebuild")
    wait_until(lambda: window.workspace.reader)
    assert len(window.workspace.writer.all(Wash)) == 4
