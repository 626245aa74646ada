"""The course of a test in a fixed number of points, however long it is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
            result.rms.median_ma,
            1,
            result.rms.cycles,
            result.arcing_cycles,
            result.positive_c + result.negative_c,
        )
        if self._room_in_last_point():
            self.points[-1].absorb(point)
        else:
            self._make_room()
            self.points.append(point)

    def add_many(self, time_s: NDArray[Any], *figures: NDArray[Any]) -> None:
        """As `add`, for each record's peak, RMS, cycles, arcing cycles and charge."""
        peak_ma, rms_ma, *counts, charge_c = figures
        summed = [np.ones(len(time_s), np.int64), *(each.astype(np.int64) for each in counts)]
        at = 0
        while at < len(time_s):
            if not (room := self._room_in_last_point()):
                self._make_room()
            stop = at + (room or (MOST_POINTS - len(self.points)) * self._records_per_point)
            starts = np.arange(at, min(stop, len(time_s)), self._records_per_point)
            columns = [
                time_s[starts],
                *(np.maximum.reduceat(each[:stop], starts) for each in (peak_ma, rms_ma)),
                *(np.add.reduceat(each[:stop], starts) for each in (*summed, charge_c)),
            ]
            points = list(map(OverviewPoint, *(column.tolist() for column in columns)))
            if room:
                self.points[-1].absorb(points[0])
            else:
                self.points += points
            at = stop

    def _room_in_last_point(self) -> int:
        return self._records_per_point - self.points[-1].records if self.points else 0

    def _make_room(self) -> None:
        if len(self.points) == MOST_POINTS:
            for earlier, later in zip(self.points[::2], self.points[1::2], strict=True):
                earlier.absorb(later)
            self.points = self.points[::2]
            self._records_per_point *= 2
