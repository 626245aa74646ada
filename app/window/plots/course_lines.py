"""The lines of a test's trend, reduced to the screen's pixels."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from creepage.monitoring.course import Course
from creepage.waveform import Samples


class Quantity(StrEnum):
    CURRENT = "Current"
    CHARGE = "Charge"
    THIRD = "Third harmonic"


UNITS = {Quantity.CURRENT: "mA", Quantity.CHARGE: "C", Quantity.THIRD: "%"}


@dataclass(frozen=True, eq=False)
class Line:
    name: str
    values: Samples
    colour: str
    cycles: NDArray[np.float32] | None = None


def lines_of(course: Course, quantity: Quantity) -> list[Line]:
    if quantity is not Quantity.CURRENT:
        values = course.charge_c if quantity is Quantity.CHARGE else course.third_pct
        return [] if values is None else [Line(quantity, values, "current")]
    lines, cycles = [], course.cycles
    if course.peak_ma is not None:
        lines.append(Line("Peak", course.peak_ma, "peak", cycles.peak_ma if cycles else None))
    if course.rms_ma is not None:
        lines.append(Line("RMS", course.rms_ma, "current", cycles.rms_ma if cycles else None))
    return lines


def broken_outline(
    start_s: Samples, end_s: Samples, values: NDArray[Any], pixel_s: float, break_s: float
) -> tuple[Samples, Samples, NDArray[np.bool_]]:
    """Each pixel's lowest and highest value, and whether each point joins the next."""
    if not (known := np.isfinite(values)).all():
        start_s, end_s, values = start_s[known], end_s[known], values[known]
    if not len(values):
        return np.empty(0), np.empty(0), np.empty(0, bool)
    firsts = np.flatnonzero(np.diff(np.floor(start_s / pixel_s), prepend=-math.inf))
    lasts = np.append(firsts[1:], len(values)) - 1
    times = np.column_stack([start_s[firsts], end_s[lasts]]).ravel()
    extremes = [np.minimum.reduceat(values, firsts), np.maximum.reduceat(values, firsts)]
    joins = np.ones(len(times), bool)
    joins[1:-1:2] = times[2::2] - times[1:-1:2] <= break_s
    return times, np.column_stack(extremes).ravel().astype(float), joins


def has_every_cycle(course: Course, records: slice) -> bool:
    """A very long test keeps most of its records only in brief."""
    if course.cycles is None or course.rms_ma is None:
        return False
    first, last = np.searchsorted(
        course.cycles.time_s, (course.start_s[records], course.end_s[records])
    )
    return bool(np.all((last > first) | np.isnan(course.rms_ma[records])))
