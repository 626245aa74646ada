"""Time as the bench keeps it, so that a simulated day can pass in a moment."""

import time
from dataclasses import dataclass
from typing import Protocol, Self


class Clock(Protocol):
    #: `sleep` jumps ahead instead of waiting.
    skips: bool
    #: Time also passes while nobody sleeps. If not, the same calls always give the same times.
    flows: bool

    def now(self) -> float:
        """Seconds since 1970, for stamping records. It may jump when someone sets the clock."""

    def monotonic(self) -> float:
        """Seconds that only move forward, for timers. They may stop while the computer sleeps."""

    def sleep(self, seconds: float) -> None:
        """Let at most `seconds` pass. It returns within 0.1 s of real time, so loop on it."""


class WallClock:
    skips, flows = False, True

    def now(self) -> float:
        return time.time()

    def monotonic(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(min(max(seconds, 0.0), 0.1))


@dataclass(frozen=True)
class Instant:
    """Both readings of a clock. They part when it is set, or when the computer sleeps."""

    at: float
    monotonic: float

    @classmethod
    def of(cls, clock: Clock) -> Self:
        while True:
            before, at, after = clock.monotonic(), clock.now(), clock.monotonic()
            if after - before < 1:  # Otherwise a skip or a sleep fell between the readings.
                return cls(at, after)

    def longest_since(self, earlier: "Instant") -> float:
        """For a limit, which must never run long."""
        return max(self.at - earlier.at, self.monotonic - earlier.monotonic)

    def shortest_since(self, earlier: "Instant") -> float:
        """For a rest, which must never be cut short."""
        return min(self.at - earlier.at, self.monotonic - earlier.monotonic)

    def jump_since(self, earlier: "Instant") -> float:
        """How far the calendar has moved beyond the time that was counted."""
        return (self.at - earlier.at) - (self.monotonic - earlier.monotonic)
