"""The thread through which the bench reaches the disk, so that no other has to wait for it."""

import logging
import time
from collections import deque
from collections.abc import Callable
from typing import TypeVar

from creepage.errors import CreepageError, explain
from protocols.bench.worker import Job, Worker

T = TypeVar("T")
log = logging.getLogger(__name__)

#: Work that has waited this long, or this much of it for each position, is a backlog.
BACKLOG_S = 10.0
BACKLOG_JOBS = 200


class Writer(Worker):
    def __init__(self, positions: int = 1) -> None:
        super().__init__("storage")
        self._most_jobs = BACKLOG_JOBS * positions
        self._waiting_since: deque[float] = deque()

    def submit(self, work: Callable[[], T]) -> Job[T]:
        self._waiting_since.append(time.monotonic())
        job = super().submit(work)
        job.add_done_callback(lambda _: self._waiting_since.popleft())
        return job

    def post(self, work: Callable[[], object]) -> None:
        """For a log that nobody waits for. It is left out rather than added to a backlog."""

        def attempt() -> None:
            try:
                work()
                self.problem = ""
            except (CreepageError, OSError) as error:
                self.problem = f"The climate could not be logged. {explain(error)}"
                log.warning("%s", self.problem)

        if len(self._waiting_since) < self._most_jobs:
            self.submit(attempt)

    @property
    def waited_s(self) -> float:
        """How long the oldest work has waited."""
        waiting = self._waiting_since.copy()
        return time.monotonic() - waiting[0] if waiting else 0.0

    @property
    def backlog(self) -> str:
        """Empty while the disk keeps up."""
        if len(self._waiting_since) < self._most_jobs and self.waited_s < BACKLOG_S:
            return ""
        return (
            "Records are not reaching the disk. Check the disk, and close any other program that"
            " has the campaign open."
        )
