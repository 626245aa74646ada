"""A thread that owns one instrument, or the campaign, and does jobs for the other threads."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from protocols.bench.control import Stopped

T = TypeVar("T")
log = logging.getLogger(__name__)


class Job(Future[T]):
    def __init__(self) -> None:
        super().__init__()
        #: Nobody wants its result any more, so it may stop half way.
        self.abandoned = False

    def is_done_within(self, seconds: float) -> bool:
        try:
            self.exception(seconds)
        except TimeoutError:
            return False
        return True


class Worker:
    """Jobs run in the order in which they came. Between them it does its routine."""

    def __init__(self, name: str) -> None:
        #: What is wrong with it at present, in words.
        self.problem = ""
        self._jobs: queue.SimpleQueue[tuple[Job[Any], Callable[[], Any]] | None]
        self._jobs = queue.SimpleQueue()
        self._job: Job[Any] | None = None
        self._progress_at: float | None = None
        self._closing = False
        self._admission = threading.Lock()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def submit(self, work: Callable[[], T]) -> Job[T]:
        job = Job[T]()
        with self._admission:
            if self._closing:
                job.set_exception(Stopped())
            else:
                self._jobs.put((job, work))
        return job

    @property
    def stalled_s(self) -> float:
        """How long the work in hand has shown no progress, in real time."""
        since = self._progress_at
        return 0.0 if since is None else time.monotonic() - since

    def close(self) -> None:
        """Ask it to end once its jobs are done. It closes its own instrument."""
        with self._admission:
            self._closing = True
            self._jobs.put(None)

    def join(self, timeout_s: float) -> None:
        self._thread.join(timeout_s)

    def _routine_due_s(self) -> float | None:
        """Real seconds until the routine is next due; None for never."""
        return None

    def _routine(self) -> None:
        """What it does while nobody asks for anything."""

    def _release(self) -> None:
        """The last thing that its thread does."""

    def _interrupt(self) -> None:
        """For a driver to call between the parts of long work."""
        self._progress_at = time.monotonic()
        if self._closing or (self._job and self._job.abandoned):
            raise Stopped

    def _run(self) -> None:
        while True:
            self._job = self._progress_at = None
            due_s = self._routine_due_s()
            try:
                task = self._jobs.get(timeout=None if due_s is None else max(due_s, 0))
            except queue.Empty:
                self._do_routine()
                continue
            if task is None:
                return self._release()
            self._do(*task)
            del task  # It may hold a whole waveform.

    def _do(self, job: Job[T], work: Callable[[], T]) -> None:
        self._job, self._progress_at = job, time.monotonic()
        try:
            job.set_result(work())
        except BaseException as error:
            job.set_exception(error)

    def _do_routine(self) -> None:
        self._progress_at = time.monotonic()
        try:
            self._routine()
        except Stopped:
            pass
        except Exception as error:  # A fault in a driver or in Creepage must not end the thread.
            log.exception("Unexpected failure of the %s thread", self._thread.name)
            self.problem = f"The {self._thread.name} thread failed unexpectedly: {error!r}."
            time.sleep(0.2)
