"""One owner for the instruments, from connection to disconnection."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from threadpoolctl import threadpool_limits
from wakepy import keep

from creepage.campaign.records import login_name
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from instruments.bench import Bench
from instruments.roles import model_name
from instruments.station import Station
from protocols.bench.acquisition import Acquisition
from protocols.bench.alarms import AlarmLatch
from protocols.bench.bench_log import BenchLog
from protocols.bench.climate import ClimateMonitor
from protocols.bench.climate_log import ClimateLog
from protocols.bench.control import Control
from protocols.bench.meter import MeterReader
from protocols.bench.safety import ATTEMPTS, Safety
from protocols.bench.scope_acquisition import ScopeAcquisition
from protocols.bench.status import (
    Activity,
    BenchStatus,
    ClimateReading,
    CurrentPoint,
    HighVoltageState,
    Measurement,
)
from protocols.bench.stream.acquisition import StreamAcquisition
from protocols.bench.supervisor import Supervisor
from protocols.bench.worker import Job, Worker
from protocols.bench.writer import Writer

log = logging.getLogger(__name__)

#: A thread that shows no progress for this long, beyond its instrument's timeout, has hung.
HUNG_S = 5.0
#: How long closing waits for a thread that is held up by an instrument or the disk.
CLOSING_S = 1.0


class BenchController:
    """It connects, and reconnects, by itself. Only `identify` and `close` wait."""

    def __init__(
        self,
        bench: Bench,
        log_folder: Path | None = None,
        operator: Callable[[], str] = login_name,
        looking: bool = True,
        alarms: AlarmLatch | None = None,
    ) -> None:
        """Give `alarms` to keep them from one connection to the next."""
        self.settings = bench
        self.alarms = alarms or AlarmLatch()
        self.log = BenchLog(log_folder, bench)
        self.station = station = Station(bench)
        self.clock = station.clock
        #: Whose turn it is. Only that engine's thread changes it.
        self.activity: Activity | None = None
        #: With nobody looking, the scope rests unless the voltage may be on.
        self._looking = looking
        self._turn = threading.Lock()
        self._rides_out_gaps = False
        self._closed = threading.Event()
        patience_s = min(HUNG_S, bench.source.watchdog_s) if bench.source else HUNG_S
        self.supervisor = Supervisor(self.clock, patience_s, self._trouble, bench.input_role)
        self.writer = Writer(bench.position_count)
        self.acquisition = self._new_acquisition()
        self.climate_log = ClimateLog(station, self.writer, self.log, operator)
        self.climate = ClimateMonitor(station, self.climate_log)
        self.meter = MeterReader(station)
        self.safety = Safety(station, self.supervisor, self.acquisition)
        self._workers = (self.safety, self.acquisition, self.climate, self.meter, self.writer)
        # BLAS's own threads spin after each small product. On a busy computer they stall a test.
        self._one_blas_thread = threadpool_limits(1, "blas")
        for worker in self._workers:
            worker.start()
        if not self.clock.skips:
            threading.Thread(target=self._keep_awake, name="awake", daemon=True).start()

    @property
    def simulated(self) -> bool:
        return self.station.simulated

    @property
    def scope_has_hung(self) -> bool:
        return self.acquisition.stalled_s > self.settings.inputs.timeout_s + HUNG_S

    def identify(self) -> None:
        """Wait for the scope's answer. With no [simulation] table, only that tells a simulator."""
        if not self.acquisition.identity:
            self.acquisition.connect().result()

    def require_same_world(self, simulated: bool, what: str) -> None:
        if simulated and not self.simulated:
            self.identify()
        if simulated != self.simulated:
            it, bench = ("simulated", "real") if simulated else ("real", "simulated")
            raise CreepageError(f"{what} is {it}, and this bench is {bench}. They cannot be mixed.")

    def status(self) -> BenchStatus:
        problems = (*map(self._problem_of, self._workers), self.writer.backlog)
        measurement, voltage = self.acquisition.latest, self.supervisor.status()
        return BenchStatus(
            now=self.clock.now(),
            simulated=self.simulated,
            scope=model_name(self.acquisition.identity),
            measurement=measurement,
            records_per_s=self.acquisition.records_per_s,
            voltage=voltage,
            climate=self.climate.latest,
            problems=tuple(filter(None, problems)),
            doubts=self.acquisition.doubts,
            activity=self.activity,
            alarms=self.alarms.held,
        )

    def current_trend(self) -> tuple[CurrentPoint, ...]:
        return tuple(self.acquisition.trend.copy())

    def climate_trend(self) -> tuple[ClimateReading, ...]:
        return tuple(self.climate.trend.copy())

    def next_record(self, only_new: bool = True) -> Job[Measurement]:
        return self.acquisition.next_record(only_new)

    def use_campaign(self, campaign: Campaign | None) -> None:
        """The climate is logged for the runs that are drying in it. It must be open to write."""
        self.climate_log.campaign = campaign

    def set_climate(self, temperature_c: float, humidity_pct: float) -> Job[ClimateReading]:
        if self.activity and self.activity.run:
            raise CreepageError("A run is using the chamber. Pause it first.")
        return self.climate.hold(temperature_c, humidity_pct, "by hand")

    @contextmanager
    def turn(
        self, activity: Activity, control: Control, follows_on: bool = False
    ) -> Iterator[None]:
        """A run, or driving by hand, has the bench to itself.

        If it `follows_on` from the last turn with no break, that turn's earthing still counts.
        """
        if not self._turn.acquire(blocking=False):
            raise CreepageError("The bench is in use. Pause that work first.")
        self.activity = activity
        self.supervisor.begin_turn(control, follows_on)
        try:
            yield
        finally:
            self.supervisor.end_turn()
            self.activity = self.climate_log.active = None
            self._turn.release()

    @contextmanager
    def riding_out_gaps(self) -> Iterator[None]:
        """Inside, the step itself decides how long the voltage may stay on with no records."""
        self._rides_out_gaps = True
        try:
            yield
        finally:
            self._rides_out_gaps = False

    def close(self) -> None:
        """A programmable source is switched off. The chamber is left running."""
        self._closed.set()
        for worker in self._workers:
            worker.close()
        source = self.settings.source
        self.safety.join(4 * source.timeout_s if source else CLOSING_S)
        for worker in self._workers:
            worker.join(CLOSING_S)
        if self.station.remote:
            self.station.remote.close()
        self._one_blas_thread.restore_original_limits()
        self.log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _new_acquisition(self) -> Acquisition:
        station, observe = self.station, self.supervisor.observe
        if station.digitizer:
            return StreamAcquisition(station, station.digitizer, self._wants_records, observe)
        assert station.scope
        return ScopeAcquisition(station, station.scope, self._wants_records, observe)

    def _wants_records(self) -> bool:
        supervisor = self.supervisor
        may_be_on = supervisor.may_be_live or supervisor.state is HighVoltageState.LIVE
        return self._looking or may_be_on or self.activity is not None

    def _problem_of(self, worker: Worker) -> str:
        """An address does not tell a person which instrument is meant."""
        roles = {self.acquisition: self.settings.input_role, self.climate: "chamber"}
        return worker.problem.replace("The instrument", f"The {roles.get(worker, 'instrument')}", 1)

    def _trouble(self) -> str:
        """Why the voltage must not stay on."""
        if self.scope_has_hung:
            name = self.settings.input_role
            return f"The {name}'s recording has hung, so nothing watches the voltage."
        if self.acquisition.failures >= ATTEMPTS and not self._rides_out_gaps:
            return self.acquisition.problem
        return self.writer.backlog

    def _keep_awake(self) -> None:
        with keep.running(on_fail=lambda _: log.warning("The computer cannot be kept awake.")):
            self._closed.wait()
