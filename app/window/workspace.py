"""What the pages share: the campaign, the bench, the run and the long work."""

import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from app.preferences import Preferences
from app.window.jobs import Jobs
from app.window.models_in_use import ModelsInUse
from app.window.runner import Runner
from app.window.widgets import show_document
from creepage.campaign.folder import is_campaign
from creepage.campaign.records import Capture, Entry, Run, Specimen, login_name
from creepage.campaign.store import Campaign, open_campaign
from creepage.errors import CreepageError
from creepage.progress import Progress
from instruments.bench import Bench, load_bench
from instruments.station import Station
from protocols.demo import demo_clock
from protocols.engine.board import recipe_of
from protocols.engine.execution import start_run
from protocols.engine.journal import Kind
from protocols.recipes.recipe import Recipe

if TYPE_CHECKING:
    from app.report.content.blocks import Block
    from instruments.simulated.bench import SimulatedBench
    from instruments.simulated.fast_clock import FastClock


#: Real seconds for each simulated wait, so that a person can follow the demo.
DEMO_PACE_S = 0.06
QUIET_ENTRIES = (Kind.CLIMATE, Kind.SETTLING, Kind.VOLTAGE, Kind.ANSWER, Kind.MONITOR)


class Workspace(QObject):
    #: Records were added or amended, or another campaign or bench was chosen.
    changed = Signal()
    closing = Signal()
    #: A line for the status bar.
    said = Signal(str)
    #: The name of a page to turn to.
    wants_page = Signal(str)
    #: A coating to choose on the Wash page.
    wants_wash = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.preferences = Preferences.load()
        self.jobs = Jobs()
        self.runner = Runner(self, self.preferences.operator or login_name())
        self.runner.logged.connect(self._entry_logged)
        self.runner.stopped.connect(self.changed)
        #: A connection of the pages' own, so that they do not queue behind a long write.
        self.reader: Campaign | None = None
        self.demo_seed: int | None = None
        self.models = ModelsInUse(self, self.preferences, self.jobs)
        self.models.changed.connect(self.changed)
        self.holds_simulated_data = False
        self.testing_bench = self._simulated_file = False
        self._writer: Campaign | None = None
        self.why_read_only = ""
        self._clock: FastClock | None = None
        self._simulated: dict[str, SimulatedBench] = {}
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
            raise CreepageError(f"{self.campaign.folder} is read-only. {self.why_read_only}")
        return self._writer

    @property
    def read_only(self) -> bool:
        return self.reader is not None and self._writer is None

    @property
    def simulated(self) -> bool:
        run = self.runner.run
        return self.demo_seed is not None or self._simulated_file or bool(run and run.simulated)

    def now(self) -> float:
        return self._clock.now() if self._clock else time.time()

    def open(self, folder: Path, demo_seed: int | None = None) -> None:
        """With a seed, on the simulated bench. A campaign that cannot be written opens to read."""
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
        self.demo_seed = demo_seed
        self.holds_simulated_data = reader.find(Capture, simulated=True) is not None
        self.runner.display.clear()  # A simulated reading must not pass for the next bench's.
        self.models.restore()
        if demo_seed is None:
            self.preferences.remember(str(folder.absolute()))
        else:
            self._clock = demo_clock(reader, DEMO_PACE_S)
        self.changed.emit()

    def close(self) -> None:
        self.closing.emit()
        self._opened.close()
        self.reader = self._writer = self._clock = self.demo_seed = self.runner.run = None
        self._simulated.clear()

    def require_idle(self) -> None:
        self.require_free_bench()
        if self.jobs.busy:
            raise CreepageError("Other work is still going on. Wait for it, or cancel it.")

    def simulated_bench(self, kind: str = "arrester") -> "SimulatedBench":
        from instruments.simulated.bench import SimulatedBench

        if kind not in self._simulated:
            bench = SimulatedBench(kind=kind, seed=self.demo_seed or 0, clock=self._clock)
            self._simulated[kind] = self._opened.enter_context(bench)
        return self._simulated[kind]

    def bench(self, kind: str = "arrester") -> Bench:
        if self.demo_seed is not None:
            return self.simulated_bench(kind).bench
        if not self.preferences.bench:
            raise CreepageError("There is no bench yet. Describe yours on the Equipment page.")
        bench = load_bench(Path(self.preferences.bench))
        self._simulated_file = bench.simulation is not None
        return bench

    def station(self, recipe: Recipe) -> Station:
        self.require_free_bench()
        return Station(self.bench(recipe.specimen.kind))

    def require_free_bench(self) -> None:
        if self.runner.active:
            raise CreepageError("A run is using the bench. Pause it first; its timer keeps going.")
        if self.testing_bench:
            raise CreepageError("The connection test is using the bench. Wait for it.")

    def start(self, recipe: Recipe, specimen: Callable[[Station], Specimen]) -> None:
        campaign, station = self.writer, self.station(recipe)
        run = start_run(campaign, recipe, station, specimen(station), self.operator)
        self._carry_out(run, station)

    def resume(self, run_id: str) -> None:
        run = self.writer.get(Run, run_id)
        self._carry_out(run, self.station(recipe_of(run)))

    def do(
        self,
        title: str,
        work: Callable[[Progress], str],
        after: Callable[[], object] = lambda: None,
        failed: Callable[[str], object] | None = None,
    ) -> None:
        """Long work that may change the campaign, and that answers in words."""

        def done(message: str) -> None:
            after()
            self.changed.emit()
            if "\n" in message:
                show_document(self.jobs, title, message)
            else:
                self.said.emit(message)

        self.jobs.start(title, work, done, failed)

    def show_blocks(self, title: str, blocks: Callable[[], Iterable["Block"]]) -> None:
        """A part of the campaign's report, as text."""
        from app.report.content.blocks import as_text

        self.do(title, lambda _: "\n".join(as_text(blocks())) or f"{title}: there are none.")

    def _carry_out(self, run: Run, station: Station) -> None:
        model = self.models.get("flashover")
        applies = model and model.cutoff_s and (run.simulated or not model.simulated)
        self.runner.start(self.writer, station, run, model if applies else None)
        self.changed.emit()
        self.wants_page.emit("Bench")

    def _entry_logged(self, entry: Entry) -> None:
        if entry.kind not in QUIET_ENTRIES:
            self.changed.emit()
