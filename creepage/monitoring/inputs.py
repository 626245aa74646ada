"""The five inputs of the flashover network, kept up to date as cycles come in."""

import math
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple, Self

NAMES = ("voltage_v", "initial_ma", "mean_ma", "max_ma", "std_ma")
INITIAL_CYCLES = 10


class RmsSummary(NamedTuple):
    """Of the RMS values of some cycles."""

    cycles: int = 0
    mean_ma: float = 0.0
    std_ma: float = 0.0
    highest_ma: float = 0.0
    median_ma: float = 0.0

    @classmethod
    def of(cls, rms_ma: Sequence[float]) -> Self:
        if not (count := len(rms_ma)):
            return cls()
        mean = sum(rms_ma) / count
        std = math.dist(rms_ma, [mean] * count) / math.sqrt(count)
        return cls(count, mean, std, max(rms_ma), median(rms_ma))


class RunningInputs:
    """The test voltage, and the first, mean, highest and spread of the RMS of each cycle."""

    def __init__(self, voltage_v: float) -> None:
        self.cycles = 0
        self.voltage_v = voltage_v
        self._first: list[float] = []
        self._mean = self._squares = self._highest = 0.0

    def add(self, rms_ma: Sequence[float], summary: RmsSummary | None = None) -> None:
        """Where only their `summary` was kept, `rms_ma` is empty."""
        count, mean, std, highest, _ = summary or RmsSummary.of(rms_ma)
        if not count:
            return
        wanted = min(count, INITIAL_CYCLES - len(self._first))
        self._first += rms_ma[:wanted] or [mean] * wanted
        self.cycles += count
        step = mean - self._mean
        self._mean += step * count / self.cycles
        self._squares += count * (std**2 + step * (mean - self._mean))
        self._highest = max(self._highest, highest)

    def values(self) -> list[float] | None:
        """In the order of `NAMES`; None until a cycle has been seen."""
        if not self.cycles:
            return None
        initial = sum(self._first) / len(self._first)
        spread = math.sqrt(self._squares / self.cycles)
        return [self.voltage_v, initial, self._mean, self._highest, spread]
