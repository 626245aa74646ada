"""The thread that records: without pause for the live view, and on request for a step."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, TypeVar

from creepage.waveform import CURRENT, Waveform, calibrated
from instruments.roles import InstrumentError
from instruments.station import Station
from protocols.bench.control import Stopped
from protocols.bench.feed import Feed, FeedRequest
from protocols.bench.measuring import draws_current, measurement_of
from protocols.bench.status import CurrentPoint, Measurement
from protocols.bench.worker import Job, Worker

T = TypeVar("T")
log = logging.getLogger(__name__)

#: A record of the live view.
LIVE_S = 0.2
RETRY_S = 1.0
#: After a requested record, the next request gets this long to come before the live view goes on.
GRACE_S = 0.03
IDLE_S = 0.05
TREND_POINTS = 3_000


@dataclass(frozen=True, eq=False)
class Record:
    """The same stretch of time at several positions."""

    raws: Mapping[int, Waveform]
    #: When it began.
    at: float


class Acquisition(Worker, ABC):
    #: No sample is missed between two segments of a feed.
    is_continuous: ClassVar[bool]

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
        self._bench, self._clock = station.bench, station.clock
        self._positions = {n: self._bench.at(n) for n in range(1, self._bench.position_count + 1)}
        self._shown_position = 1
        #: If not, no time passes between requests, so there is nothing for a live view to see.
        self._signal_flows = self._clock.flows or self.is_continuous
        self._is_wanted, self._on_record = is_wanted, on_record
        self._next_live_at = 0.0
        self._reserved = False
        #: Who waits for the next record of the live view, and for the one that is being taken.
        self._waiting: list[Job[Measurement]] = []
        self._in_hand: list[Job[Measurement]] | None = None
        self._waiting_lock = threading.Lock()
        self._doubts: deque[tuple[str, ...]] = deque(maxlen=3)
        self._finished_at: deque[float] = deque(maxlen=10)

    @property
    @abstractmethod
    def rate_hz(self) -> float:
        """The true sampling rate; 0 until it is known."""

    @property
    def shown_position(self) -> int:
        """The position that the live view is of."""
        return self._shown_position

    @shown_position.setter
    def shown_position(self, position: int) -> None:
        self._bench.at(position)  # It refuses one that the bench does not have.
        self._shown_position = position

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

    def record(self, duration_s: float, min_rate_hz: float, position: int = 1) -> Job[Measurement]:
        """A record that fills its range, armed after this call."""
        return self._request(partial(self._fitted_record, duration_s, min_rate_hz), position)

    def short_record(self) -> Job[Measurement]:
        """The same, as long as those of the live view, and of its position."""
        return self._request(partial(self._short_record, True), self.shown_position)

    def trial_record(self, duration_s: float, min_rate_hz: float) -> Job[Measurement]:
        """With no signal to set the ranges by."""
        return self._request(
            partial(self._plain_record, duration_s, min_rate_hz), self.shown_position
        )

    @abstractmethod
    def feed(self, wanted: FeedRequest) -> AbstractContextManager[Feed]:
        """Segments of those positions, from now on."""

    def recent(self, position: int, seconds: float) -> Waveform | None:
        """The newest unbroken samples, up to `seconds`, in amperes and volts. For any thread.

        A digitizer's `start_s` is on the stream's own time axis, so that they can be joined.
        """
        raw, bench = self._newest(position, seconds), self._positions[position]
        return raw and calibrated(raw, bench.current_gain, bench.voltage_gain)

    def next_record(self, only_new: bool = True) -> Job[Measurement]:
        """The next record of the live view. With `only_new`, one that is armed after this call."""
        if not self._signal_flows or self._closing:
            return self.submit(self._live_record)
        job = Job[Measurement]()
        with self._waiting_lock:
            (self._waiting if only_new or self._in_hand is None else self._in_hand).append(job)
        return job

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """No record of the live view comes between the requested ones, where it would be a gap."""
        before, self._reserved = self._reserved, True
        try:
            yield
        finally:
            self._reserved = before

    def mark_stored(self, at: float, capture: str) -> None:
        """Name the capture in the trend."""

        def mark() -> None:
            for back, point in enumerate(reversed(self.trend), 1):
                if point.at == at:
                    self.trend[-back] = replace(point, capture=capture)
                    return

        self.submit(mark)

    @abstractmethod
    def _connect(self) -> None:
        """Make sure that the instrument answers, and note its identity."""

    @abstractmethod
    def _disconnect(self) -> None:
        """After a fault the link is out of step."""

    @abstractmethod
    def _fitted_record(self, duration_s: float, min_rate_hz: float) -> Record:
        """On the ranges that suit the signal, where they can be chosen."""

    @abstractmethod
    def _plain_record(self, duration_s: float, min_rate_hz: float) -> Record:
        """On the present ranges."""

    @abstractmethod
    def _short_record(self, fitted: bool) -> Record:
        """One of those two, `LIVE_S` long, at whatever rate the instrument can give."""

    @abstractmethod
    def _newest(self, position: int, seconds: float) -> Waveform | None:
        """For `recent`, in volts."""

    def _routine_due_s(self) -> float | None:
        if not self._signal_flows:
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

    def _release(self) -> None:
        self._disconnect()
        for job in self._waiting:
            job.set_exception(Stopped())

    def _request(self, take: Callable[[], Record], position: int) -> Job[Measurement]:
        return self._ahead_of_live_view(partial(self._measure, take, position))

    def _ahead_of_live_view(self, work: Callable[[], T]) -> Job[T]:
        def work_and_wait() -> T:
            try:
                return work()
            finally:
                self._next_live_at = time.monotonic() + GRACE_S

        return self.submit(work_and_wait)

    def _live_record(self) -> Measurement:
        return self._measure(partial(self._short_record, False), self.shown_position)

    def _measure(self, take: Callable[[], Record], position: int) -> Measurement:
        self._interrupt()
        self.begun += 1
        try:
            self._connect()
            measurement = self._measurement(take(), position)
        except Stopped:
            raise
        except Exception as error:
            self.failures += 1
            if str(error) != self.problem:
                log.warning("%s", error)
            self.problem = str(error)
            self._disconnect()
            raise
        if self.latest and self.latest.position != position:
            self.trend.clear()
            self._doubts.clear()
        self._doubts.append(measurement.doubts)
        self.latest, self.problem, self.failures = measurement, "", 0
        self._finished_at.append(time.monotonic())
        if not measurement.clipped(CURRENT):
            self.trend.append(CurrentPoint(measurement.at, measurement.metrics.rms_a))
        self._on_record(measurement)
        return measurement

    def _measurement(self, record: Record, position: int) -> Measurement:
        benches = self._positions
        own = measurement_of(record.raws[position], benches[position], record.at)
        live = own.live or any(
            draws_current(record.raws[other], benches[other], benches[other].least_live_a)
            for other in record.raws
            if other != position
        )
        return replace(own, live=live, number=self.begun, position=position)
