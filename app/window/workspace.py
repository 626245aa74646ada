"""What the pages share: the campaign, the bench, the run and the long work.

The store, the instruments and the engine are imported where they are used, because the first page
needs none of them. The Bench page loads the engine when a bench is connected.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, Signal

from app.preferences import Preferences
from app.report.content.blocks import Block, Text
from app.window.connection import BenchConnection
from app.window.document import Answer, show_document
from app.window.jobs import Jobs
from app.window.models_in_use import ModelsInUse
from app.window.runner import Runner
from creepage.campaign.layout import is_campaign
from creepage.campaign.records import Capture, login_name
from creepage.errors import CreepageError, explain
from creepage.progress import Progress
from creepage.text_table import TextTable
from protocols.bench.control import Control
from protocols.prompts import Operator

if TYPE_CHECKING:
    from app.window.demo_benches import DemoBenches
    from creepage.campaign.store import Campaign
    from instruments.bench import Bench
    from protocols.bench.controller import BenchController
    from protocols.engine.journal import Listener
    from protocols.journal.events import Event, Logged
    from protocols.recipes.recipe import Recipe

T = TypeVar("T")


class Workspace(QObject):
    """The window's thread never reads or writes the campaign while the bench is in use.

    A locked database or a slow disk would hold up Pause.
    """

    #: Records were added or amended, or another campaign or bench was chosen.
    changed = Signal()
    closing = Signal()
    #: A line for the status bar.
    said = Signal(str)
    #: The name of a page to turn to.
    wants_page = Signal(str)
    #: A coating to choose on the Wash page.
    wants_wash = Signal(str)
    #: A recipe to show on the Recipes page.
    wants_recipe = Signal(str)
    wants_campaign = Signal()
    #: A file is to be chosen and analysed; True for a log of RMS or peak values.
    wants_recording = Signal(bool)

    def __init__(self, parent: QObject, preferences: Preferences) -> None:
        super().__init__(parent)
        self.preferences = preferences
        self.jobs = Jobs()
        self.runner = Runner(self, preferences.operator or login_name())
        self.runner.logged.connect(self._event_logged)
        self.runner.stopped.connect(self.changed)
        self.connection = BenchConnection(self, lambda: self.runner.name)
        self.connection.changed.connect(self.changed)
        #: A connection of the pages' own, so that they do not queue behind a long write.
        self.reader: Campaign | None = None
        self.demo: DemoBenches | None = None
        self.models = ModelsInUse(self, preferences, self.jobs)
        self.models.changed.connect(self.changed)
        self.holds_simulated_data = False
        self.why_read_only = ""
        self._writer: Campaign | None = None
        #: A run is being stored or read, and is about to get the bench.
        self.is_starting = False
        self._lent = self._reconnect = self._simulated_file = False
        self._opened = ExitStack()

    @property
    def operator(self) -> str:
        return self.runner.name

    @property
    def campaign(self) -> Campaign:
        if self.reader is None:
            raise CreepageError("Open a campaign first: File → Open or create a campaign.")
        return self.reader

    @property
    def writer(self) -> Campaign:
        if self._writer is None:
            raise CreepageError(f"This campaign is open read-only. {self.why_read_only}")
        return self._writer

    @property
    def read_only(self) -> bool:
        return self.reader is not None and self._writer is None

    @property
    def simulated(self) -> bool:
        """With no [simulation] table, only the connected instruments can tell."""
        controller = self.connection.controller
        return self.demo is not None or (
            controller.simulated if controller else self._simulated_file
        )

    def now(self) -> float:
        if controller := self.connection.controller:
            return controller.clock.now()
        return self.demo.clock.now() if self.demo else time.time()

    def open(self, folder: Path, demo_seed: int | None = None) -> None:
        """With a seed, on the simulated bench. A campaign that cannot be written opens to read."""
        from app.window.demo_benches import DemoBenches
        from creepage.campaign.store import open_campaign

        self.require_idle()
        if self.reader and self.reader.folder == folder:
            self.close()
        with ExitStack() as opened:
            try:
                writer, why = opened.enter_context(open_campaign(folder, write=True)), ""
            except (CreepageError, OSError) as error:
                if not is_campaign(folder):
                    raise
                writer, why = None, str(error)
            reader = opened.enter_context(open_campaign(folder))
            self.close()
            self._opened = opened.pop_all()
        self.reader, self._writer, self.why_read_only = reader, writer, why
        self.holds_simulated_data = reader.find(Capture, simulated=True) is not None
        self.models.restore()
        if demo_seed is None:
            self.preferences.remember(str(folder.absolute()))
        else:
            self.demo = DemoBenches(reader, demo_seed, self.preferences.demo_mains_hz)
            self._opened.callback(self.demo.close)
            self.demo.energise()
        if self.demo or (writer and self.preferences.bench):
            self._connect_or_say()
        self.changed.emit()

    def close(self) -> None:
        self.closing.emit()
        self.connection.close()
        self._opened.close()
        self.reader = self._writer = self.demo = self.runner.run = None

    def require_idle(self) -> None:
        self.require_free_bench()
        if self.jobs.busy:
            raise CreepageError("Other work is still going on. Wait for it, or cancel it.")

    def require_free_bench(self) -> None:
        if self.runner.active or self.is_starting:
            raise CreepageError("A run is using the bench. Pause it first; its timer keeps going.")
        if self._lent:
            raise CreepageError("The connection test is using the bench. Wait for it.")

    def bench(self) -> Bench:
        from instruments.bench import load_bench

        if self.demo:
            return self.demo.current.bench
        if not self.preferences.bench:
            raise CreepageError("There is no bench yet. Describe yours on the Equipment page.")
        bench = load_bench(Path(self.preferences.bench))
        self._simulated_file = bench.simulation is not None
        return bench

    def bench_for(self, recipe: Recipe) -> Bench:
        return self.demo.bench_for(recipe).bench if self.demo else self.bench()

    def connect_bench(self) -> BenchController:
        """To the bench as its file now stands."""
        self.require_free_bench()
        controller = self.connection.open(self.bench(), logged=self.demo is None)
        controller.use_campaign(self._writer)
        return controller

    def connect_or_describe(self) -> None:
        """Connect to the saved bench; with none, go to where it is described."""
        if described := self.demo or self.preferences.bench:
            self.connect_bench()
        self.wants_page.emit("Bench" if described else "Equipment")

    def disconnect_bench(self) -> None:
        self.require_free_bench()
        self.connection.close()

    def use_bench_file(self, path: Path) -> None:
        """A run that is going on keeps its bench."""
        self.preferences.bench = str(path.absolute())
        self.preferences.save()
        if not (self.runner.active or self.is_starting or self._lent):
            self.connect_bench()
        self.changed.emit()

    def change_demo_mains(self, mains_hz: float) -> None:
        assert self.demo is not None
        self.disconnect_bench()
        self.demo.change_mains(mains_hz)
        self.preferences.demo_mains_hz = 60 if mains_hz == 60 else 50
        self.preferences.save()
        self.connect_bench()
        self.changed.emit()

    def lend_bench(self) -> None:
        """Free the instruments for a connection test, until `take_bench_back`."""
        connected = self.connection.controller is not None
        self.disconnect_bench()
        self._lent, self._reconnect = True, connected

    def take_bench_back(self) -> None:
        self._lent = False
        if self._reconnect:
            self._connect_or_say()

    def drive_by_hand(self) -> None:
        from protocols import manual

        self._by_hand(partial(manual.drive_by_hand, self.connect_bench(), campaign=self.reader))

    def switch_off(self) -> None:
        """Pause whatever has the bench. With the bench free, see that the voltage is off."""
        from protocols import manual

        if self.runner.active:
            self.runner.pause()
        elif bench := self.connection.controller:
            self._by_hand(partial(manual.switch_off, bench))

    def read(self, work: Callable[[Campaign], T], then: Callable[[T], object]) -> None:
        """Look something up, off the window's thread."""
        campaign = self.campaign
        self.jobs.start("Reading the campaign", lambda _: work(campaign), then)

    def do(
        self,
        title: str,
        work: Callable[[Progress], Answer],
        after: Callable[[], object] = lambda: None,
        failed: Callable[[str], object] | None = None,
    ) -> None:
        """Long work that may change the campaign, and that answers in words or tables."""

        def done(answer: Answer) -> None:
            after()
            self.changed.emit()
            if isinstance(answer, str) and "\n" not in answer:
                self.said.emit(answer)
            else:
                show_document(self.jobs, title, answer)

        self.jobs.start(title, work, done, failed)

    def save(self, path: Path, write: Callable[[Progress], object]) -> None:
        """Write a file, off the window's thread."""
        self.jobs.start("Saving", write, lambda _: self.said.emit(f"Wrote {path}."))

    def show_blocks(
        self, title: str, blocks: Callable[[], Iterable[Block]], if_empty: str = ""
    ) -> None:
        """A part of the campaign's report, in a dialog. With no table, it says `if_empty` too."""

        def work(progress: Progress) -> Answer:
            found = list(blocks())
            has_table = any(isinstance(block, TextTable) for block in found)
            return found if has_table else [*found, Text(if_empty)]

        self.do(title, work)

    def _by_hand(self, use: Callable[[Operator, Control, Listener], bool]) -> None:
        """`use` returns whether the voltage is confirmed off."""
        runner = self.runner

        def work(control: Control) -> str:
            if use(runner, control, runner.logged.emit):
                return "The voltage is off."
            raise CreepageError("Nobody confirmed that the high voltage is off. Treat it as live.")

        runner.start(work)

    def _connect_or_say(self) -> None:
        try:
            self.connect_bench()
        except (CreepageError, OSError) as error:
            self.said.emit(f"The instruments are not connected. {explain(error)}")

    def _event_logged(self, logged: Logged[Event]) -> None:
        from protocols.journal.events import ROUTINE

        if not isinstance(logged.event, ROUTINE):
            self.changed.emit()
