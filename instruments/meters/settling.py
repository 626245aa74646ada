"""Repeating a reading until it is stable, for meters that do not report stability."""

from collections.abc import Callable

from creepage.conductivity import ConductivityReading
from instruments.clock import Clock
from instruments.driver import wait_until
from instruments.roles import Unsupported

INTERVAL_S, MOST_READINGS, AGREEING = 2.0, 16, 3
#: Stable readings agree within this share plus a floor for pure water, and this many kelvin.
SHARE, FLOOR_S_M, KELVIN = 0.003, 2e-6, 0.15


class Unsettled(Unsupported):
    """The meter works, but its reading is still moving."""


def settled(measure: Callable[[], ConductivityReading], clock: Clock) -> ConductivityReading:
    readings = [measure()]
    while len(readings) < MOST_READINGS:
        wait_until(clock, clock.monotonic() + INTERVAL_S)
        readings.append(last := measure())
        if len(readings) >= AGREEING and all(_agree(last, other) for other in readings[-AGREEING:]):
            return last
    raise Unsettled(
        f"The conductivity has not settled in {INTERVAL_S * (MOST_READINGS - 1):g} s."
        " Check that the cell is covered and free of bubbles, and read it again."
    )


def _agree(one: ConductivityReading, other: ConductivityReading) -> bool:
    return (
        abs(one.actual_s_m - other.actual_s_m) <= SHARE * one.actual_s_m + FLOOR_S_M
        and abs(one.temperature_c - other.temperature_c) <= KELVIN
    )
