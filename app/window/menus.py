"""The menu bar, and the work on a whole campaign that it starts.

Each entry imports its own work, which keeps the start of the window quick.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu, QMenuBar

from app.shortcut import make_shortcut
from app.support import save_support_bundle
from app.window.backups import AutomaticBackup
from app.window.document import Answer, show_document
from app.window.file_dialogs import file_to_save, folder_to_fill
from app.window.header.alarm_box import ACKNOWLEDGE_KEYS
from app.window.header.instruments_bar import PAUSE_KEYS
from app.window.reports import save_report
from app.window.stopping import ask_to_abort
from app.window.theme import apply_theme
from app.window.widgets import add_action, tell
from app.window.workspace import Workspace
from creepage import __version__
from creepage.campaign.layout import is_campaign
from creepage.progress import Progress

if TYPE_CHECKING:
    from creepage.campaign.verify import Verification

ABOUT = (
    f"Creepage {__version__}\n\nIts drivers are checked against the protocols, not on hardware."
    " It is not a safety system: interlocks, earthing and the emergency stop are hardware."
)


@dataclass(frozen=True)
class FileActions:
    open_file: Callable[[], object]
    #: With None, it asks for the folder.
    open_campaign: Callable[[Path | None], object]
    start_demo: Callable[[], object]
    quit: Callable[[], object]


def add_menus(
    bar: QMenuBar,
    workspace: Workspace,
    files: FileActions,
    backups: AutomaticBackup,
    acknowledge: Callable[[], object],
    show_guide: Callable[..., object],
) -> None:
    file = bar.addMenu("&File")
    add_action(file, "&Open a scope file…", files.open_file, "Ctrl+O")
    add_action(file, "&Analyse a recording…", partial(workspace.wants_recording.emit, False))
    add_action(file, "Replay a &log…", partial(workspace.wants_recording.emit, True))
    add_action(
        file, "Open or create a &campaign…", partial(files.open_campaign, None), "Ctrl+Shift+O"
    )
    recent = file.addMenu("&Recent campaigns")
    recent.aboutToShow.connect(partial(_list_recent, recent, workspace, files))
    add_action(file, "Try the &simulated bench", files.start_demo)
    file.addSeparator()
    add_action(file, "&Quit", files.quit, "Ctrl+Q")

    test = bar.addMenu("&Test")
    pause = add_action(test, "Switch off and &pause", workspace.switch_off, PAUSE_KEYS)
    pause.setShortcutContext(Qt.ShortcutContext.ApplicationShortcut)  # Also from a dialog.
    add_action(test, "Ac&knowledge the alarm", acknowledge, ACKNOWLEDGE_KEYS)
    add_action(test, "&Abort…", partial(ask_to_abort, workspace))

    campaign = bar.addMenu("&Campaign")
    add_action(campaign, "&Report…", partial(save_report, workspace))
    add_action(campaign, "&Verify", partial(_verify, workspace))
    add_action(campaign, "&Back up…", partial(_back_up, workspace))
    add_action(campaign, "Back up a&utomatically…", backups.choose_folder)
    stop = add_action(campaign, "S&top the automatic backup", backups.switch_off)
    stop.setEnabled(False)
    backups.switched.connect(stop.setEnabled)
    add_action(campaign, "Re&store a backup…", partial(_restore, workspace, files))
    add_action(campaign, "Rebuild the &database…", partial(_rebuild, workspace, files))
    add_action(campaign, "&Write off lost files…", partial(_write_off, workspace))
    add_action(campaign, "&Exports and models", partial(_list_products, workspace))
    add_action(campaign, "&Amendments", partial(_list_amendments, workspace))

    view, themes = bar.addMenu("&View"), QActionGroup(bar)
    for theme, name in (("system", "As the &system"), ("light", "&Light"), ("dark", "&Dark")):
        choice = themes.addAction(add_action(view, name, partial(_choose_theme, workspace, theme)))
        choice.setCheckable(True)
        choice.setChecked(theme == workspace.preferences.theme)

    help = bar.addMenu("&Help")
    guide = add_action(help, "&Guide", show_guide, "F1")
    guide.setShortcutContext(Qt.ShortcutContext.ApplicationShortcut)
    add_action(help, "T&roubleshooting", partial(show_guide, "troubleshooting"))
    help.addSeparator()
    add_action(help, "ESDD self-&test", partial(workspace.do, "ESDD self-test", _self_test))
    add_action(help, "Save a &support bundle…", partial(_save_bundle, workspace))
    add_action(help, "Make a &desktop shortcut", partial(workspace.do, "Shortcut", _shortcut))
    add_action(help, "&About", lambda: tell(bar, ABOUT))


def _list_recent(menu: QMenu, workspace: Workspace, files: FileActions) -> None:
    menu.clear()
    for folder in filter(Path.is_dir, map(Path, workspace.preferences.recent)):
        add_action(menu, str(folder).replace("&", "&&"), partial(files.open_campaign, folder))


def _choose_theme(workspace: Workspace, theme: str) -> None:
    workspace.preferences.theme = theme
    workspace.preferences.save()
    apply_theme(theme)


def _check(workspace: Workspace, title: str, work: Callable[[Progress], Verification]) -> None:
    from app.window.answers import verification_blocks

    def show(found: Verification) -> None:
        show_document(workspace.jobs, title, verification_blocks(found))

    workspace.jobs.start(title, work, show)


def _verify(workspace: Workspace) -> None:
    from creepage.campaign.verify import verify

    _check(workspace, "Verify", partial(verify, workspace.campaign))


def _back_up(workspace: Workspace) -> None:
    from creepage.campaign.backup import backup

    campaign = workspace.campaign
    if target := folder_to_fill(workspace.jobs, "Choose an empty folder, or an earlier backup"):
        work = partial(backup, campaign, target, update=is_campaign(target))
        _check(workspace, f"Backup to {target}", work)


def _rebuild(workspace: Workspace, files: FileActions) -> None:
    from app.window.recovery import offer_rebuild

    folder, is_demo = workspace.campaign.folder, workspace.demo is not None

    def reopen(mended: Path) -> None:
        if is_demo and mended == folder:
            files.start_demo()
        else:
            files.open_campaign(mended)

    offer_rebuild(workspace, folder, reopen)


def _restore(workspace: Workspace, files: FileActions) -> None:
    from app.window.recovery import ask_to_restore

    ask_to_restore(workspace, files.open_campaign)


def _write_off(workspace: Workspace) -> None:
    from app.window.recovery import ask_to_write_off

    ask_to_write_off(workspace)


def _list_products(workspace: Workspace) -> None:
    from app.report.content.history import made_from

    campaign = workspace.campaign
    hint = "Export on the Dataset page, or train on the Models page."
    workspace.show_blocks("Exports and models", lambda: made_from(campaign), hint)


def _list_amendments(workspace: Workspace) -> None:
    from app.report.content.amendments import amendments

    campaign = workspace.campaign
    hint = "To put a record right, press Correct on its page. The change is then listed here."
    workspace.show_blocks("Amendments", lambda: amendments(campaign.amendments()), hint)


def _self_test(progress: Progress) -> Answer:
    from app.window.answers import self_test_blocks
    from calibration.selftest import self_test

    return self_test_blocks(self_test())


def _shortcut(progress: Progress) -> str:
    return f"Made {make_shortcut()}."


def _save_bundle(workspace: Workspace) -> None:
    if path := file_to_save(workspace.jobs, "Save a support bundle", "support.zip", "ZIP (*.zip)"):
        bench = Path(workspace.preferences.bench)
        described = bench if bench.is_file() else None
        workspace.save(path, lambda _: save_support_bundle(path, described, replace=True))
