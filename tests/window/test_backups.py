import shutil

import pytest
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit, QMessageBox, QTableView

from app.preferences import Preferences
from app.window import backups
from app.window.application import destroy_window, open_window
from app.window.document import DocumentView
from app.window.forms import Task
from creepage import open_campaign
from creepage.campaign.backup import backup
from creepage.campaign.backup_age import last_backup
from creepage.campaign.records import Coating, Wash
from creepage.campaign.verify import verify_folder
from tests.campaign.samples import add_capture, fill
from tests.window_driver import (
    choose_menu,
    click,
    finish_closing,
    idle,
    press,
    rest,
    shown,
    wait_until,
)


@pytest.fixture
def folder(tmp_path):
    with open_campaign(tmp_path / "Lab Campaign", write=True) as campaign:
        fill(campaign)
    return campaign.folder


def test_a_backup_is_kept_up_to_date_and_shows_its_age(window, folder, tmp_path, pick, monkeypatch):
    monkeypatch.setattr(backups, "SOON_MS", 0)
    window.open_campaign(folder)
    button, saved = window.backups, tmp_path / "Lab Campaign backup"
    wait_until(lambda: button.text() == "⚠ Automatic backup is off. No backup yet")
    (stop,) = (each for each in window.findChildren(QAction) if each.text().startswith("S&top"))
    assert not stop.isEnabled()
    pick(tmp_path)
    click(button)
    wait_until(lambda: button.text() == "Automatic backup is on. Last good backup: just now")
    assert Preferences.load().backup_of(folder) == saved
    add_capture(window.workspace.writer)
    first = last_backup(folder)
    window.workspace.changed.emit()
    wait_until(lambda: last_backup(folder) not in (None, first))
    assert len(verify_folder(saved).captures) == 6
    shutil.rmtree(saved)
    window.workspace.changed.emit()
    assert "Connect its disk" in shown(window, QMessageBox).text()
    wait_until(lambda: button.text().startswith("⚠ Automatic backup failed. Last good"))
    assert not saved.exists()
    choose_menu(window, "Stop the automatic backup")
    assert not window.workspace.preferences.backups


def test_a_campaign_that_will_not_open_is_offered_a_rebuild(window, folder):
    (folder / "campaign.sqlite").unlink()
    window.open_campaign(folder)
    press(shown(window, QMessageBox), "Rebuild")
    assert "No loss was found" in shown(window, DocumentView).toPlainText()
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


@pytest.fixture
def saved(window, folder, tmp_path):
    """The automatic backup of the open campaign, with a change that it does not have yet."""
    backup(folder, tmp_path / "saved")
    window.workspace.preferences.keep_backup(folder, tmp_path / "saved")
    window.open_campaign(folder)
    add_capture(window.workspace.writer)
    window.workspace.changed.emit()
    return tmp_path / "saved"


@pytest.mark.parametrize("by_way_of_another", [False, True])
def test_quitting_waits_for_a_pending_backup(window, saved, tmp_path, by_way_of_another):
    if by_way_of_another:
        window.open_campaign(tmp_path / "another")
    window.close()
    finish_closing(window)
    assert len(verify_folder(saved).captures) == 6


def test_a_backup_that_fails_on_quitting_is_seen(window, saved):
    shutil.rmtree(saved)
    window.close()
    assert "Connect its disk" in shown(window, QMessageBox).text()
    rest(0.05)
    assert window.isVisible()


def test_a_backup_is_restored_from_the_offer_and_opened(window, folder, tmp_path, pick):
    backup(folder, tmp_path / "saved")
    (folder / "campaign.sqlite").unlink()
    window.open_campaign(folder)
    pick(tmp_path / "saved", tmp_path / "restored")
    assert str(folder) in shown(window, QMessageBox).text()
    press(shown(window, QMessageBox), "Restore a backup…")
    idle(window)
    assert "captures: 5, problems: none" in shown(window, QMessageBox).text()
    press(shown(window, QMessageBox), "Open it")
    assert window.workspace.writer.folder == tmp_path / "restored"


def test_a_lost_file_is_written_off(window, folder):
    (folder / "captures" / "W000002.h5").unlink()
    window.open_campaign(folder)
    choose_menu(window, "Write off lost files…")
    task = shown(window, Task)
    task.findChildren(QLineEdit)[-1].setText("disk fault")
    click(task.go)
    wait_until(lambda: window.workspace.campaign.amendments())
    assert not verify_folder(folder).problems


def test_a_damaged_wash_is_named_and_the_coatings_are_still_shown(window, folder):
    window.open_campaign(folder)
    window.workspace.writer.add(Coating(specimen="A"))
    window.workspace.writer.query("UPDATE washes SET esdd_mg_cm2 = 9 WHERE id = 'L0001'")
    page = window.show_page("Coatings")
    assert "L0001" in shown(window, QMessageBox).text()
    wait_until(lambda: any(view.model().rowCount() == 1 for view in page.findChildren(QTableView)))


def test_the_tabs_have_their_room_when_the_window_starts_on_a_campaign(qt, folder):
    window = open_window(folder)
    window.showNormal()
    window.resize(1280, 800)
    qt.processEvents()
    widths = window.tabs.width(), window.tabs.sizeHint().width()
    destroy_window(window)
    assert widths[0] >= widths[1]
