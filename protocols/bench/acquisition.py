"""The scope's thread. It records without pause for the live view, and on request for a step."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

import numpy as np

from creepage.analysis.cycles import head
from creepage.analysis.metrics import Metrics, measure
from creepage.campaign.store import calibrated
from creepage.waveform import CURRENT, VOLTAGE, Waveform
from instruments.bench import Bench
from instruments.roles import InstrumentError, Scope, ScopeSetup, Unsupported
from instruments.scopes.ranging import LiveRanges, RangeFollower, capture_in_range
from instruments.station import Role, Station
from instruments.wiring import check_wiring
from protocols.bench.control import Stopped
from protocols.bench.status import CurrentPoint, Measurement
from protocols.bench.worker import Job, Worker

log = logging.getLogger(__name__)

#: A record of the live view. The second rate is for a scope with little memory.
LIVE_S = 0.2
LIVE_RATE_HZ, LEAST_LIVE_RATE_HZ = 50e3, 10e3
RETRY_S = 1.0
#: After a requested record, the next request gets this long to come before the live view goes on.
GRACE_S = 0.03
IDLE_S = 0.05
TREND_POINTS = 3_000


class Acquisition(Worker):
    def __init__(
        self,
        station: Station,
        is_wanted: Callable[[], bool],
        on_record: Callable[[Measurement], None],
    ) -> None:
        super().__init__("acquisition")
        self.latest: Measurement | None = None
        self.trend: deque[CurrentPoint] = deque(maxlen=TREND_POINTS)
        self.identity = ""
        #: Records begun so far, and failures since the last good one.
        self.begun = self.failures = 0
        self._station, self._bench, self._clock = station, station.bench, station.clock
        self._is_wanted, self._on_record = is_wanted, on_record
        self._live_setup = self._bench.scope_setup(LIVE_S, LIVE_RATE_HZ)
        self._ranges = LiveRanges()
        self._next_live_at = 0.0
        self._reserved = False
        #: Who waits for the next record of the live view, and for the one that is being taken.
        self._waiting: list[Job[Measurement]] = []
        self._in_hand: list[Job[Measurement]] | None = None
        self._waiting_lock = threading.Lock()
        self._doubts: deque[tuple[str, ...]] = deque(maxlen=3)
        self._finished_at: deque[float] = deque(maxlen=10)

    @property
    def records_per_s(self) -> float:
        times = self._finished_at.copy()
        if len(times) < 2 or time.monotonic() - times[-1] > 3:
            return 0.0
        return (len(times) - 1) / max(times[-1] - times[0], 1e-3)

    @property
    def doubts(self) -> tuple[str, ...]:
        """Those of the latest record that the two before it share. Switching can raise one once."""
        recent = self._doubts.copy()
        if len(recent) < 3:
            return ()
        names = [{doubt.partition(":")[0] for doubt in doubts} for doubts in recent]
        lasting = set.intersection(*names)
        return tuple(doubt for doubt in recent[-1] if doubt.partition(":")[0] in lasting)

    def connect(self) -> Job[None]:
        return self.submit(self._connect)

    def record(self, duration_s: float, min_rate_hz: float) -> Job[Measurement]:
        """A record that fills its range, armed after this call."""
        return self._request(partial(self._in_range, duration_s, min_rate_hz))

    def short_record(self) -> Job[Measurement]:
        """The same, as long as those of the live view."""
        return self._request(lambda scope: self._live_capture(scope, in_range=True))

    def trial_record(self, duration_s: float, min_rate_hz: float) -> Job[Measurement]:
        """With no signal to set the ranges by."""
        setup = self.setup(duration_s, min_rate_hz)
        return self._request(lambda scope: scope.capture(setup, self._interrupt))

    def following_record(self, ranges: RangeFollower) -> Job[Measurement]:
        """One of an unbroken series, which is kept even if it clips."""
        return self._request(lambda scope: ranges.capture(scope, self._interrupt))

    def next_record(self, only_new: bool = True) -> Job[Measurement]:
        """The next record of the live view. With `only_new`, one that is armed after this call."""
        if not self._clock.flows or self._closing:
            return self.submit(self._live_record)
        job = Job[Measurement]()
        with self._waiting_lock:
            (self._waiting if only_new or self._in_hand is None else self._in_hand).append(job)
        return job

    def setup(self, duration_s: float, min_rate_hz: float) -> ScopeSetup:
        return replace(self._live_setup, duration_s=duration_s, min_rate_hz=min_rate_hz)

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """No record of the live view comes between the requested ones, where it would be a gap."""
        self._reserved = True
        try:
            yield
        finally:
            self._reserved = False

    def mark_stored(self, at: float, capture: str) -> None:
        """Name the capture in the trend."""

        def mark() -> None:
            for back, point in enumerate(reversed(self.trend), 1):
                if point.at == at:
                    self.trend[-back] = replace(point, capture=capture)
                    return

        self.submit(mark)

    def _routine_due_s(self) -> float | None:
        if not self._clock.flows:  # No time passes between requests, so there is nothing to see.
            return None
        return self._next_live_at - time.monotonic()

    def _routine(self) -> None:
        if not self._waiting and (self._reserved or not self._is_wanted()):
            self._next_live_at = time.monotonic() + IDLE_S
            return
        with self._waiting_lock:
            waiting = self._in_hand = self._waiting
            self._waiting = []
        # A real scope takes this long anyway. A simulated one would race ahead of the clock.
        self._next_live_at = time.monotonic() + LIVE_S
        try:
            try:
                measurement = self._live_record()
            finally:
                with self._waiting_lock:
                    self._in_hand = None
        except Exception as error:
            self._next_live_at = time.monotonic() + RETRY_S
            for job in waiting:
                job.set_exception(error)
            if not isinstance(error, InstrumentError):
                raise
        else:
            for job in waiting:
                job.set_result(measurement)

    @property
    def _scope(self) -> Role[Scope]:
        assert self._station.scope
        return self._station.scope

    def _release(self) -> None:
        self._scope.drop()
        for job in self._waiting:
            job.set_exception(Stopped())

    def _connect(self) -> None:
        self.identity = self._scope.get().identity

    def _request(self, capture: Callable[[Scope], Waveform]) -> Job[Measurement]:
        def work() -> Measurement:
            try:
                return self._measure(capture)
            finally:
                self._next_live_at = time.monotonic() + GRACE_S

        return self.submit(work)

    def _live_record(self) -> Measurement:
        measurement = self._measure(self._live_capture)
        self._live_setup = self._ranges.follow(self._live_setup, measurement.raw, measurement.live)
        return measurement

    def _live_capture(self, scope: Scope, in_range: bool = False) -> Waveform:
        if self._live_setup.min_rate_hz > LEAST_LIVE_RATE_HZ:
            with suppress(Unsupported):
                return self._short_capture(scope, in_range)
            self._live_setup = replace(self._live_setup, min_rate_hz=LEAST_LIVE_RATE_HZ)
        return self._short_capture(scope, in_range)

    def _short_capture(self, scope: Scope, in_range: bool) -> Waveform:
        if in_range:
            return self._in_range(LIVE_S, self._live_setup.min_rate_hz, scope)
        return scope.capture(self._live_setup, self._interrupt)

    def _in_range(self, duration_s: float, min_rate_hz: float, scope: Scope) -> Waveform:
        wanted = self.setup(duration_s, min_rate_hz)
        waveform, fitted = capture_in_range(scope, wanted, self._interrupt)
        self._live_setup = replace(self._live_setup, channels=fitted.channels)
        return waveform

    def _measure(self, capture: Callable[[Scope], Waveform]) -> Measurement:
        self._interrupt()
        self.begun += 1
        try:
            self._connect()
            scope = self._scope.get()
            measurement = self._calibrate(capture(scope), scope.transfer_s)
        except Stopped:
            raise
        except Exception as error:
            self.failures += 1
            if str(error) != self.problem:
                log.warning("%s", error)
            self.problem = str(error)
            self._scope.drop()  # After a fault the link is out of step.
            raise
        self.latest, self.problem, self.failures = measurement, "", 0
        self._finished_at.append(time.monotonic())
        if not measurement.clipped(CURRENT):
            self.trend.append(CurrentPoint(measurement.at, measurement.metrics.rms_a))
        self._on_record(measurement)
        return measurement

    def _calibrate(self, seen: Waveform, transfer_s: float) -> Measurement:
        ended_at = self._clock.now() - (transfer_s if self._clock.flows else 0)
        bench, at = self._bench, ended_at - seen.duration_s
        raw = bench.named(seen)
        if self.latest and _repeats(raw, self.latest.raw):
            raise InstrumentError("The scope sent its last record again instead of a new one.")
        waveform = calibrated(raw, bench.current_gain, bench.voltage_gain)
        metrics = measure(waveform, bench.mains_hz)
        live = _shows_mains(waveform, metrics, bench)
        wiring = check_wiring(head(waveform, 2 * LIVE_S), metrics, bench)
        self._doubts.append(wiring.doubts)
        return Measurement(
            raw, waveform, metrics, at, live, self.begun, wiring.has_current, wiring.doubts
        )


def _shows_mains(waveform: Waveform, metrics: Metrics, bench: Bench) -> bool:
    """Neither an offset nor noise counts. There is a phase only if the voltage is a mains sine."""
    if metrics.harmonics_a[0] >= bench.least_live_a:
        return True
    has_sine = metrics.phase_deg is not None
    return has_sine and bool(waveform.channel(VOLTAGE).values.std() >= bench.least_live_v)


def _repeats(new: Waveform, old: Waveform) -> bool:
    # A flat line may truly repeat. It is flagged as an open lead.
    return any(
        np.array_equal(a.codes, b.codes) and a.codes.min() != a.codes.max()
        for a, b in zip(new.channels, old.channels, strict=True)
    )
