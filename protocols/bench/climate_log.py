"""The climate, written to the bench's log and to the journal of each run that it concerns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from creepage.campaign.store import Campaign
from instruments.chambers.controller import agrees
from instruments.station import Station
from protocols.bench.bench_log import BenchLog
from protocols.bench.status import ClimateReading
from protocols.bench.writer import Writer
from protocols.journal.events import ClimateRead, Event, Logged, Warned
from protocols.journal.history import DryingRun, drying_runs
from protocols.wording import describe_climate

USUAL_EVERY_S = 900.0
BENCH_LOG_EVERY_S = 60.0


@dataclass(frozen=True)
class ActiveRun:
    id: str
    step: str
    log_every_s: float
    #: The other runs of its exposure, whose specimens are in the same air.
    partners: tuple[str, ...] = ()


class ClimateLog:
    """The climate's thread calls it, and the writer does the writing."""

    def __init__(
        self, station: Station, writer: Writer, bench_log: BenchLog, operator: Callable[[], str]
    ) -> None:
        self.campaign: Campaign | None = None
        self.active: ActiveRun | None = None
        self._station, self._writer, self._bench_log = station, writer, bench_log
        self._operator = operator
        self._target: tuple[float, float] | None = None
        self._running = False
        self._warnings: tuple[str, ...] = ()
        #: Each run with each warning of the chamber that its journal has been given.
        self._told: set[tuple[str, str]] = set()
        self._drying_every_s = USUAL_EVERY_S
        self._journalled_at = self._bench_logged_at = 0.0

    def note(self, reading: ClimateReading) -> None:
        climate = reading.climate
        if climate.target and self._target is None:
            self._target = climate.target
        elif climate.target:
            self._change_target(climate.target, "on its panel")
        if self._running and not climate.running:
            self._interrupt_drying(None, "has stopped")
        if reading.typed or (climate.running, climate.warnings) != (self._running, self._warnings):
            self._log_next_reading()
        self._running, self._warnings = climate.running, climate.warnings
        if abs(reading.at - self._bench_logged_at) >= BENCH_LOG_EVERY_S:
            self._bench_logged_at = reading.at
            self._writer.post(partial(self._bench_log.note_climate, reading))
        active, campaign = self.active, self.campaign
        every_s = active.log_every_s if active else self._drying_every_s
        if campaign and abs(reading.at - self._journalled_at) >= every_s - 1:
            self._journalled_at = reading.at
            self._writer.post(partial(self._journal, campaign, active, reading))

    def note_target(self, target: tuple[float, float], cause: str) -> None:
        """The chamber was set from here."""
        self._change_target(target, cause)
        self._log_next_reading()

    def _change_target(self, target: tuple[float, float], cause: str) -> None:
        if not (self._target and agrees(self._target, *target)):
            self._target = target
            self._log_next_reading()
            self._interrupt_drying(target, f"was set to {describe_climate(*target)} {cause}")

    def _log_next_reading(self) -> None:
        self._journalled_at = self._bench_logged_at = 0.0

    def _interrupt_drying(self, target: tuple[float, float] | None, what: str) -> None:
        campaign, at = self.campaign, self._station.clock.now()

        def warn() -> None:
            assert campaign is not None
            for each in self._drying(campaign, at, but=None):
                if not (target and agrees(target, *each.climate)):
                    wanted = describe_climate(*each.climate)
                    text = f"Drying at {wanted} was interrupted: the chamber {what}."
                    self._write(campaign, each.run.id, "dry", Warned(text=text), at)

        if campaign:
            self._writer.post(warn)

    def _journal(
        self, campaign: Campaign, active: ActiveRun | None, reading: ClimateReading
    ) -> None:
        climate = reading.climate
        event = ClimateRead(temperature_c=climate.temperature_c, humidity_pct=climate.humidity_pct)
        drying = self._drying(campaign, reading.at, but=active)
        intervals_s = (60 * each.drying.log_every_min for each in drying)
        self._drying_every_s = min(intervals_s, default=USUAL_EVERY_S)
        steps = [(run, active.step) for run in (active.id, *active.partners)] if active else []
        steps += [(each.run.id, "dry") for each in drying]
        with campaign.transaction():
            for run, step in steps:
                self._write(campaign, run, step, event, reading.at)
                for text in climate.warnings:
                    if (run, text) not in self._told:
                        self._write(campaign, run, step, Warned(text=text), reading.at)
        self._told |= {(run, text) for run, _ in steps for text in climate.warnings}

    def _drying(self, campaign: Campaign, at: float, but: ActiveRun | None) -> list[DryingRun]:
        return drying_runs(campaign, at, self._station.simulated, but.id if but else "")

    def _write(self, campaign: Campaign, run: str, step: str, event: Event, at: float) -> None:
        campaign.log(Logged(event, run, step, at, self._operator()).to_entry())
