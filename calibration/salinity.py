"""From a conductivity at any temperature to the salinity of a dilute NaCl solution."""

from bisect import bisect
from enum import StrEnum

from creepage.conductivity import ConductivityReading

#: The valid ranges of the salinity law and of the factor b.
VALID_S_M = (0.004, 0.4)
VALID_C = (5.0, 30.0)

_TABLE_C = (5.0, 10.0, 20.0, 30.0)
_TABLE_B = (0.03156, 0.02817, 0.02277, 0.01905)


class BSource(StrEnum):
    """Where the temperature factor b comes from."""

    POLYNOMIAL = "polynomial"
    TABLE = "table"


def factor_b(temperature_c: float, source: BSource = BSource.POLYNOMIAL) -> float:
    """Per kelvin. The table is interpolated linearly, and its end segments are extended."""
    t = temperature_c
    if source == BSource.POLYNOMIAL:
        return -3.200e-8 * t**3 + 1.032e-5 * t**2 - 8.272e-4 * t + 3.544e-2
    upper = bisect(_TABLE_C, t, 1, len(_TABLE_C) - 1)
    share = (t - _TABLE_C[upper - 1]) / (_TABLE_C[upper] - _TABLE_C[upper - 1])
    return _TABLE_B[upper - 1] + share * (_TABLE_B[upper] - _TABLE_B[upper - 1])


def temperature_flags(what: str, temperature_c: float) -> list[str]:
    if VALID_C[0] <= temperature_c <= VALID_C[1]:
        return []
    span = f"{VALID_C[0]:g} to {VALID_C[1]:g} °C"
    return [
        f"The {what}'s {temperature_c:g} °C is outside the valid range of the factor b, {span}."
    ]


def at_20_c(value: float, temperature_c: float, source: BSource = BSource.POLYNOMIAL) -> float:
    """A volume or layer conductivity, corrected to 20 °C."""
    return value * (1 - factor_b(temperature_c, source) * (temperature_c - 20))


def sigma_20(reading: ConductivityReading, source: BSource = BSource.POLYNOMIAL) -> float:
    """In S/m."""
    return at_20_c(reading.actual_s_m, reading.temperature_c, source)


def salinity(reading: ConductivityReading, source: BSource = BSource.POLYNOMIAL) -> float:
    """In kg/m³, which is mg/cm³. The law takes S/m: the arrester paper's µS/m is an erratum."""
    return (5.7 * sigma_20(reading, source)) ** 1.03
