"""The window: the header, the pages, the menus, and the one way of closing."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent, QShortcut
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget, QWidget

from app.home import demo_campaign
from app.preferences import Preferences
from app.window.backups import AutomaticBackup
from app.window.file_dialogs import BENCH_IN_USE, file_to_open, folder_to_fill
from app.window.header.instruments_bar import InstrumentsBar
from app.window.header.navigation import Navigation
from app.window.menus import FileActions, add_menus
from app.window.notices import show_notices
from app.window.pages.guide.topics import FIRST_TOPIC, topic_for
from app.window.pages.welcome.page import WelcomePage
from app.window.stopping import ask_to_close, ask_to_stop_watching, is_test_recording
from app.window.widgets import column, confirm, pane, tell
from app.window.workspace import Workspace
from app.wording import alarm_text
from creepage.campaign.folder import DamageError
from creepage.campaign.layout import is_campaign
from protocols.bench.status import Alarm, HighVoltageState
from protocols.prompts import Prompt

#: Each is built when it is first shown, which keeps the start quick.
PAGES = {
    "Bench": "bench.BenchPage",
    "Coatings": "coatings.CoatingsPage",
    "Wash": "wash.WashPage",
    "Results": "results.ResultsPage",
    "Dataset": "dataset.DatasetPage",
    "Models": "models.ModelsPage",
    "Equipment": "equipment.EquipmentPage",
    "Recipes": "recipes.RecipesPage",
    "File": "viewer.ViewerPage",
    "Recording": "recording.RecordingPage",
    "Guide": "guide.GuidePage",
}
#: Their tabs appear when they are first used.
HIDDEN_PAGES = ("File", "Recording", "Guide")
USUAL_SIZE = QSize(1600, 900)
NEED_A_CAMPAIGN = ("Coatings", "Dataset")


class MainWindow(QMainWindow):
    _close_asked = Signal()

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self.workspace = workspace = Workspace(self, preferences)
        self.navigation, self.instruments = Navigation(workspace), InstrumentsBar(workspace)
        self.tabs = self.navigation.tabs
        self._pages: dict[str, Any] = {}
        self._closing = self._signalled = self._told_to_switch_off = False
        ways_in: dict[str, Callable[[], object]] = {
            "Try the simulated bench": self.start_demo,
            "Connect my instruments": workspace.connect_or_describe,
            "Open files": self.open_file,
        }
        self.welcome = WelcomePage(ways_in, workspace.preferences.recent, self.open_campaign)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.welcome)
        for number, name in enumerate(PAGES, 1):
            self.tabs.setTabVisible(self.tabs.addTab(name), name not in HIDDEN_PAGES)
            QShortcut(f"Ctrl+{number}", self, partial(self.tabs.setCurrentIndex, number - 1))
        self.tabs.currentChanged.connect(self._turn_to)
        self.setCentralWidget(
            pane(layout := column(self.navigation, self.instruments, self._stack))
        )
        layout.setSpacing(0)
        self.statusBar().addPermanentWidget(workspace.jobs)
        self.backups = AutomaticBackup(workspace)
        self.statusBar().addPermanentWidget(self.backups)
        self.statusBar().setSizeGripEnabled(False)
        show_notices(self)
        files = FileActions(self.open_file, self.open_campaign, self.start_demo, self._quit)
        add_menus(
            self.navigation.menus,
            workspace,
            files,
            self.backups,
            self.instruments.alarm_box.acknowledge,
            self.show_guide,
        )
        self.instruments.alarmed.connect(self._announce)
        self._close_asked.connect(self.close)
        workspace.wants_campaign.connect(self.open_campaign)
        workspace.connection.changed.connect(self._build_bench_page)
        workspace.said.connect(lambda text: self.statusBar().showMessage(text, 20_000))
        workspace.closing.connect(self.statusBar().clearMessage)
        workspace.wants_page.connect(self.show_page)
        workspace.wants_recipe.connect(lambda recipe: self.show_page("Recipes").edit(recipe))
        workspace.wants_wash.connect(lambda coating: self.show_page("Wash").choose(coating))
        workspace.wants_recording.connect(lambda is_log: self.show_page("Recording").ask(is_log))
        workspace.runner.prompted.connect(self._call_operator)
        workspace.runner.started.connect(lambda: self.setProperty(BENCH_IN_USE, True))
        workspace.runner.stopped.connect(lambda: self.setProperty(BENCH_IN_USE, False))
        workspace.runner.stopped.connect(self._run_stopped)
        workspace.jobs.finished.connect(self._close_if_asked)
        workspace.jobs.failed.connect(self._stay_open)
        self.setAcceptDrops(True)
        self.setWindowTitle("Creepage")
        self.resize(self.screen().availableSize().boundedTo(USUAL_SIZE))
        if self.size() != USUAL_SIZE:  # Its frame would push the status bar off a small screen.
            self.setWindowState(Qt.WindowState.WindowMaximized)
        next(iter(self.welcome.buttons.values())).setFocus()

    def page(self, name: str) -> Any:
        if name not in self._pages:
            module, _, kind = PAGES[name].partition(".")
            page = getattr(import_module(f"app.window.pages.{module}.page"), kind)(self.workspace)
            self._pages[name] = page
            self._stack.addWidget(page)
        return self._pages[name]

    def show_page(self, name: str) -> Any:
        place = list(PAGES).index(name)
        if not self.tabs.isTabVisible(place):  # Otherwise Qt forgets to lay the tabs out.
            self.tabs.setTabVisible(place, True)
            self.tabs.updateGeometry()
        self.tabs.setCurrentIndex(place)
        self._turn_to(place)
        return self._stack.currentWidget()

    def show_guide(self, topic: str = "") -> None:
        """With no topic, at the page that fits what is on show; from the Guide, back again."""
        name = list(PAGES)[self.tabs.currentIndex()]
        if name == "Guide" and not topic:
            self.page(name).leave()
            return
        is_welcome = self._stack.currentWidget() is self.welcome
        topic = topic or (FIRST_TOPIC if is_welcome else topic_for(name, self.workspace))
        self.show_page("Guide").open(topic, None if name == "Guide" else name)

    def start_demo(self, folder: Path | None = None, seed: int = 0) -> None:
        start = partial(self._open, folder or demo_campaign(), seed)
        ask_to_stop_watching(self.workspace, "Use the simulated bench", start)

    def open_campaign(self, folder: Path | None = None) -> None:
        folder = folder or folder_to_fill(self, "Choose a campaign, or type a name for a new one")
        if folder and folder.is_dir() and not is_campaign(folder) and any(folder.iterdir()):
            text = f"{folder} is not a campaign, and it holds other files."
            confirm(self, text, "Start a campaign there", partial(self._open, folder, None))
        elif folder:
            self._open(folder, None)

    def open_file(self, path: Path | None = None) -> None:
        if path := path or file_to_open(self, "Open a scope file"):
            self.show_page("File").open(path)

    def stop_and_close(self) -> None:
        """From any thread. The voltage goes off even if the window's own is held up."""
        self.workspace.runner.pause()
        self._signalled = True
        self._close_asked.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.instruments.fit(self.size())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        QTimer.singleShot(0, self, partial(self._take_dropped, paths))

    def _take_dropped(self, paths: list[Path]) -> None:
        is_archive = paths[0].is_dir() and not is_campaign(paths[0]) and any(paths[0].iterdir())
        if paths[0].is_dir() and not (is_archive and self.workspace.reader):
            self.open_campaign(paths[0])
        elif self.workspace.reader:
            self.show_page("Dataset").import_files(paths)
        else:
            self.open_file(paths[0])

    def closeEvent(self, event: QCloseEvent) -> None:
        """A run switches off and waits for confirmation first, as for any other stop."""
        if event.spontaneous() and is_test_recording(self.workspace) and not self._signalled:
            event.ignore()
            return self._quit()
        workspace, status = self.workspace, self.workspace.connection.status
        is_live = status is not None and status.voltage.state is HighVoltageState.LIVE
        if is_live and not (self._told_to_switch_off or workspace.demo or workspace.runner.active):
            self._told_to_switch_off = True  # Once, or a voltage that stays would trap the window.
            workspace.switch_off()
        self._closing = workspace.runner.active or workspace.jobs.busy
        if self._closing:
            workspace.runner.pause()
            workspace.jobs.cancel()
            workspace.said.emit("Stopping. The window closes once that is done.")
            event.ignore()
        elif not self._signalled and "Recipes" in self._pages and self.page("Recipes").unsaved:
            self.show_page("Recipes").leave(self.close)
            event.ignore()
        elif self.backups.finish(self._stay_open):
            self._closing = True
            workspace.said.emit("Backing up. The window closes once that is done.")
            event.ignore()
        else:
            workspace.close()

    def _quit(self) -> None:
        """One stray click must not end a test of hours."""
        if is_test_recording(self.workspace):
            ask_to_close(self.workspace, self.close)
        else:
            self.close()

    def _stay_open(self) -> None:
        """So that a failure is seen. Whoever sent a signal is not there to see it."""
        if self._closing and not self._signalled:
            self._closing = False
            self.statusBar().clearMessage()

    def _open(self, folder: Path, demo_seed: int | None) -> None:
        from app.window.recovery import offer_rebuild

        workspace = self.workspace
        try:
            workspace.open(folder, demo_seed)
        except DamageError as error:
            reopen = partial(self._open, demo_seed=demo_seed)
            offer_rebuild(workspace, folder, reopen, error.finding)
            return
        self.setWindowTitle(f"{folder.name}{' (read-only)' * workspace.read_only} – Creepage")
        self.show_page("Bench")
        if workspace.read_only:
            tell(self, f"You can only view and export this campaign. {workspace.why_read_only}")

    def _turn_to(self, place: int) -> None:
        name = list(PAGES)[place]
        waiting = name in NEED_A_CAMPAIGN and self.workspace.reader is None
        if name == "Bench" and name not in self._pages:
            waiting = not (self.workspace.reader or self.workspace.connection.controller)
        shown: QWidget = self.welcome if waiting else self.page(name)
        self._stack.setCurrentWidget(shown)

    def _build_bench_page(self) -> None:
        if self.workspace.connection.controller:
            self.page("Bench")  # It must not miss what happens on the bench from now on.

    def _call_operator(self, prompt: Prompt | None) -> None:
        if prompt is None:
            return
        QApplication.alert(self)
        if prompt.key in ("switch-off", "fault"):
            self.show_page("Bench")
            QApplication.beep()
        elif self.tabs.currentIndex():
            self.workspace.said.emit(f"The Bench page is waiting: {prompt.text}")

    def _announce(self, alarm: Alarm) -> None:
        self.workspace.said.emit(alarm_text(alarm))
        if alarm.lead_up:
            self.show_page("Bench").show_flashover(alarm)

    def _run_stopped(self, message: str, failed: bool) -> None:
        if failed:
            self._closing = False
            self.show_page("Bench")
        self._close_if_asked()

    def _close_if_asked(self) -> None:
        # Asked again later, since the job that has just ended may yet report a failure.
        if self._closing:
            QTimer.singleShot(0, self, lambda: self._closing and self.close())
