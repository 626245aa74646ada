"""A clock on which waiting costs nothing."""

import threading
import time


class FastClock:
    """Skips ahead whenever someone sleeps on it. In between it follows real time, if it `flows`."""

    skips = True

    def __init__(self, start: float | None = None, pace_s: float = 0.0, flows: bool = True) -> None:
        #: Real seconds that each skip takes, so that a person can follow a demonstration.
        self.pace_s = pace_s
        self.flows = flows
        self._start = time.time() if start is None else start
        self._born = time.perf_counter()
        self._skipped = self._held_at = 0.0
        self._lock = threading.RLock()

    def now(self) -> float:
        return self._start + self.monotonic()

    def monotonic(self) -> float:
        with self._lock:
            return max(self._real_s() + self._skipped, self._held_at)

    def sleep(self, seconds: float) -> None:
        self._keep_pace()
        self.advance(seconds)

    def advance(self, seconds: float) -> None:
        with self._lock:
            self._skipped = max(self._skipped, self._held_at - self._real_s()) + max(seconds, 0.0)

    def run_ahead(self, seconds: float) -> None:
        """Jump ahead, then stand still until real time has caught up or another jump comes.

        So records that follow each other at once take no time, and those of a live view, which
        come at their natural pace, do not make the clock run fast.
        """
        self._keep_pace()
        with self._lock:
            self.advance(0)
            self._held_at = self.monotonic() + seconds

    def _real_s(self) -> float:
        return time.perf_counter() - self._born if self.flows else 0.0

    def _keep_pace(self) -> None:
        if self.pace_s:
            time.sleep(self.pace_s)
