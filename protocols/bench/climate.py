"""The chamber's thread. It reads the climate for as long as the bench is connected."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from instruments.roles import Chamber, Climate, InstrumentError, Unsupported
from instruments.station import Station
from protocols.bench.climate_log import ClimateLog
from protocols.bench.status import ClimateReading
from protocols.bench.worker import Job, Worker

T = TypeVar("T")
log = logging.getLogger(__name__)

POLL_S = 2.0
#: On a clock that skips, a chamber that does not answer is left alone for this long.
SKIPPED_RETRY_S = 30.0
TREND_EVERY_S = 30
TREND_POINTS = 6_000
RECENT_READINGS = 2_000


class ClimateMonitor(Worker):
    def __init__(self, station: Station, climate_log: ClimateLog) -> None:
        super().__init__("climate")
        self.latest: ClimateReading | None = None
        self.trend: deque[ClimateReading] = deque(maxlen=TREND_POINTS)
        self._recent: deque[ClimateReading] = deque(maxlen=RECENT_READINGS)
        self._role, self._clock, self._log = station.chamber, station.clock, climate_log
        self._next_poll_at, self._polled_at = 0.0, -math.inf

    @property
    def manual(self) -> bool:
        return self._role is None

    def is_due(self, every_s: float) -> bool:
        """By the bench's time, for a clock that skips."""
        every_s = max(every_s, SKIPPED_RETRY_S) if self.problem else every_s
        return not self.manual and self._clock.monotonic() >= self._polled_at + every_s

    def reading_at(self, at: float) -> ClimateReading | None:
        """The nearest of the last hour's readings, if it describes that moment."""
        known = (each for each in self._recent.copy() if not each.is_old(at))
        return min(known, key=lambda each: abs(each.at - at), default=None)

    def read(self) -> Job[ClimateReading]:
        return self.submit(self._read)

    def hold(self, temperature_c: float, humidity_pct: float, cause: str) -> Job[ClimateReading]:
        """`cause` ends the sentence "The chamber was set to ... "."""

        def work() -> ClimateReading:
            self._use(lambda chamber: chamber.hold(temperature_c, humidity_pct))
            self._log.note_target((temperature_c, humidity_pct), cause)
            return self._read()

        return self.submit(work)

    def note_manual_setting(self, target: tuple[float, float], cause: str) -> Job[None]:
        return self.submit(lambda: self._log.note_target(target, cause))

    def enter(self, climate: Climate) -> Job[ClimateReading]:
        """What the operator read off a manual chamber."""
        return self.submit(lambda: self._accept(climate, typed=True))

    def _routine_due_s(self) -> float | None:
        if self.manual or not self._clock.flows:
            return None
        return self._next_poll_at - time.monotonic()

    def _routine(self) -> None:
        with suppress(InstrumentError):  # The chamber runs on without us. `problem` tells.
            self._read()

    def _release(self) -> None:
        if self._role:
            self._role.drop()

    def _read(self) -> ClimateReading:
        try:
            return self._accept(self._use(lambda chamber: chamber.read()), typed=False)
        finally:
            self._next_poll_at = time.monotonic() + POLL_S
            self._polled_at = self._clock.monotonic()

    def _use(self, action: Callable[[Chamber], T]) -> T:
        if self._role is None:
            raise Unsupported("This bench's chamber is manual. Set it on its own panel.")
        try:
            result = action(self._role.get())
        except InstrumentError as error:
            self._role.drop()
            if not self.problem:
                log.warning("%s", error)
            self.problem = f"{error} The climate is not being logged."
            raise
        self.problem = ""
        return result

    def _accept(self, climate: Climate, typed: bool) -> ClimateReading:
        reading = self.latest = ClimateReading(climate, self._clock.now(), typed)
        if typed or not self.trend or abs(reading.at - self.trend[-1].at) >= TREND_EVERY_S:
            self.trend.append(reading)
        self._recent.append(reading)
        self._log.note(reading)
        return reading
