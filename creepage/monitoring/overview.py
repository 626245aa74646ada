"""The course of a test in a fixed number of points, however long it is."""

from dataclasses import dataclass
from statistics import median

from creepage.monitoring.record import RecordResult

MOST_POINTS = 4_000


@dataclass
class OverviewPoint:
    time_s: float
    #: The highest of the records that the point stands for.
    peak_ma: float
    rms_ma: float
    #: Over those records.
    records: int
    cycles: int
    arcing_cycles: int
    charge_c: float

    def absorb(self, later: "OverviewPoint") -> None:
        self.peak_ma = max(self.peak_ma, later.peak_ma)
        self.rms_ma = max(self.rms_ma, later.rms_ma)
        self.records += later.records
        self.cycles += later.cycles
        self.arcing_cycles += later.arcing_cycles
        self.charge_c += later.charge_c


class Overview:
    def __init__(self) -> None:
        self.points: list[OverviewPoint] = []
        self._records_per_point = 1

    def add(self, result: RecordResult) -> None:
        point = OverviewPoint(
            result.time_s,
            result.highest_ma,
            median(result.rms_ma or [0.0]),
            1,
            len(result.rms_ma),
            result.arcing_cycles,
            result.positive_c + result.negative_c,
        )
        if self.points and self.points[-1].records < self._records_per_point:
            self.points[-1].absorb(point)
            return
        if len(self.points) == MOST_POINTS:
            for earlier, later in zip(self.points[::2], self.points[1::2], strict=True):
                earlier.absorb(later)
            self.points = self.points[::2]
            self._records_per_point *= 2
        self.points.append(point)
