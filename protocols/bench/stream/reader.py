"""The thread that reads a digitizer. It does little else, so that the device never waits."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

from instruments.clock import Clock
from instruments.digitizers.skew import MARGIN
from instruments.roles import Digitizer, InstrumentError, Interrupt, Unsupported
from instruments.station import Role
from protocols.bench.control import Stopped
from protocols.bench.stream.stretch import Stretch
from protocols.bench.stream.timing import TimedBlock, Timeline
from protocols.bench.worker import Worker

log = logging.getLogger(__name__)

#: The ring holds at least this much.
RECENT_S = 4.0
#: The first attempt after a fault is made at once. Later ones are this far apart.
RETRY_S, REFUSED_RETRY_S = 0.2, 1.0
#: Samples are dated late by the time that they take to arrive, which is less than this.
TRANSIT_S = 0.05
WATCH_S = 0.05
#: A record begins again after a gap, but only so often.
MOST_GAPS = 3


class Listener(Protocol):
    """It is called on the reader's thread."""

    def add(self, block: TimedBlock) -> None: ...

    def end(self) -> None:
        """The stream has broken after the last block."""

    def fail(self, error: Exception) -> None:
        """An attempt to get it going has failed."""


class StreamReader(Worker):
    """It leaves the digitizer alone until it is first needed. Then it reads until it is closed."""

    def __init__(self, digitizer: Role[Digitizer], clock: Clock) -> None:
        super().__init__("stream")
        self.identity, self.rate_hz = "", 0.0
        self._digitizer, self._timeline = digitizer, Timeline(clock)
        self._is_needed = self._is_started = self._is_flowing = False
        self._retry_at = 0.0
        #: It guards what follows, and tells of each block and each failure.
        self._news = threading.Condition()
        #: The newest blocks that follow each other, and how much of them a record needs.
        self._ring: deque[TimedBlock] = deque()
        self._needed_s = 0.0
        self._gaps, self._lost = 0, ""
        self._failure: Exception | None = None
        self._listeners: list[Listener] = []

    def await_samples(self, interrupt: Interrupt) -> None:
        self._await(lambda: self._is_flowing, interrupt)

    def await_record(self, duration_s: float, interrupt: Interrupt) -> tuple[Stretch, int, int]:
        """Unbroken samples, all taken after this call: where in the stretch they start and stop."""
        armed_s, gaps = time.monotonic() + TRANSIT_S, self._gaps
        found: list[tuple[Stretch, int, int]] = []

        def is_complete() -> bool:
            if self._gaps - gaps >= MOST_GAPS:
                raise InstrumentError(
                    f"The digitizer gave no {duration_s:g} s without a gap. {self._lost}"
                )
            if self._ring:
                stretch, newest = Stretch(tuple(self._ring)), self._ring[-1]
                samples = int(duration_s / stretch.interval_s + 0.999)
                stop = stretch.samples - MARGIN
                end_s = newest.real_s + newest.waveform.duration_s
                if stop >= samples and end_s - (samples + MARGIN) * stretch.interval_s >= armed_s:
                    found.append((stretch, stop - samples, stop))
            return bool(found)

        self._needed_s = duration_s
        try:
            self._await(is_complete, interrupt)
        finally:
            self._needed_s = 0.0
        return found[0]

    def newest(self) -> Stretch | None:
        with self._news:
            return Stretch(tuple(self._ring)) if self._ring else None

    @contextmanager
    def telling(self, listener: Listener) -> Iterator[None]:
        with self._news:
            self._listeners.append(listener)
        self._begin()
        try:
            yield
        finally:
            with self._news:
                self._listeners.remove(listener)

    def _begin(self) -> None:
        if not self._is_needed:
            self._is_needed = True
            self.submit(lambda: None)  # It wakes the thread.

    def _await(self, is_done: Callable[[], bool], interrupt: Interrupt) -> None:
        """An attempt that fails meanwhile is raised."""
        with self._news:
            earlier = self._failure
            self._begin()
            while not is_done():
                if self._failure and self._failure is not earlier:
                    raise self._failure
                interrupt()
                self._news.wait(WATCH_S)

    def _routine_due_s(self) -> float | None:
        return self._retry_at - time.monotonic() if self._is_needed else None

    def _routine(self) -> None:
        try:
            digitizer = self._digitizer.get()
            if not self._is_started:
                self.identity = digitizer.identity
                digitizer.start()
                self._is_started = True
            self._add(self._timeline.timed(digitizer.read(self._interrupt)))
        except Stopped:
            raise
        except InstrumentError as error:
            self._break(error)
        except Exception as error:  # A fault in a driver must become a gap too.
            log.exception("Unexpected failure of the digitizer")
            self._is_flowing = False
            self._break(InstrumentError(f"Reading the digitizer failed unexpectedly: {error!r}."))

    def _add(self, block: TimedBlock) -> None:
        with self._news:
            ring = self._ring
            if ring and not block.follows:
                log.warning("Samples are missing. %s", block.lost)
                self._gaps, self._lost = self._gaps + 1, block.lost
                ring.clear()
            ring.append(block)
            spare_s = sum(each.waveform.duration_s for each in ring)
            spare_s -= max(RECENT_S, self._needed_s) + TRANSIT_S
            while (spare_s := spare_s - ring[0].waveform.duration_s) > 0:
                ring.popleft()
            self.rate_hz, self._is_flowing = block.waveform.rate, True
            listeners = tuple(self._listeners)
            self._news.notify_all()
        for listener in listeners:
            listener.add(block)

    def _break(self, error: InstrumentError) -> None:
        self._timeline.restart(str(error))
        with self._news:
            has_failed, self._is_flowing, self._is_started = not self._is_flowing, False, False
            if has_failed:
                self._failure = error
            listeners = tuple(self._listeners)
            self._news.notify_all()
        for listener in listeners:
            listener.end()
            if has_failed:
                listener.fail(error)
        self._digitizer.drop()
        if has_failed:
            pause_s = REFUSED_RETRY_S if isinstance(error, Unsupported) else RETRY_S
            self._retry_at = time.monotonic() + pause_s

    def _release(self) -> None:
        self._digitizer.drop()
        for listener in tuple(self._listeners):
            listener.fail(Stopped())
