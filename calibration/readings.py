"""Conductivity readings from what a technician types."""

import re

from creepage.conductivity import Compensation, ConductivityReading
from creepage.errors import CreepageError
from creepage.units import parse_number, parse_quantity, require_between

#: The factory setting of common bench meters.
USUAL = Compensation(percent_per_k=2.1, reference_c=25.0)
COMPENSATION_HINT = "Give 'off', or the meter's linear setting, such as '2.1 %/C at 25 C'."

#: About the conductivity of hot saturated brine. No wash can exceed it.
MAX_S_M = 30.0

_OFF = {"off", "none", "no", "raw", "uncompensated", "disabled"}
_NON_LINEAR = r"non.?lin|nlf|natural|\bnl|pure"
_COEFFICIENT = r"(-?\d+(?:[.,]\d+)?) *%(?: *(?:/|per) *(?:°|º|deg)? *[ck℃])?"
_FILLER = r"\b(?:linear|lin|on|auto(?:matic)?|atc|at|to|t?ref(?:erence)?)(?![a-z])|[@:;=()]"


def parse_compensation(text: str) -> tuple[Compensation | None, str]:
    """The meter's compensation, and a note of anything that had to be assumed."""
    typed = text.strip().lower()
    if typed in _OFF:
        return None, ""
    if re.search(_NON_LINEAR, typed):
        raise CreepageError(
            "Non-linear compensation cannot be undone. Switch the meter's compensation off, or to"
            " linear, and read the sample again."
        )
    if not re.search(r"\w", typed) or len(typed) > 100:
        raise CreepageError(f"The meter's temperature compensation is needed. {COMPENSATION_HINT}")
    coefficient = re.search(_COEFFICIENT, typed)
    reference = re.sub(_FILLER, " ", re.sub(_COEFFICIENT, " ", typed, count=1)).strip(" ,/-")
    try:
        setting = Compensation(
            parse_number(coefficient[1]) if coefficient else USUAL.percent_per_k,
            _reference_c(reference) if reference else USUAL.reference_c,
        )
    except CreepageError:
        raise CreepageError(f"{text!r} is not a compensation mode. {COMPENSATION_HINT}") from None
    _check_compensation(setting)
    if setting.percent_per_k == 0:
        return None, ""
    assumed = [
        *([] if coefficient else [f"linear at {USUAL.percent_per_k:g} %/K"]),
        *([] if reference else [f"referred to {USUAL.reference_c:g} °C"]),
    ]
    return setting, ", ".join(assumed)


def describe_compensation(setting: Compensation | None) -> str:
    """In a form that `parse_compensation` reads back."""
    return f"{setting.percent_per_k:g} %/K at {setting.reference_c:g} °C" if setting else "off"


def typed_reading(
    conductivity: str, temperature: str, compensation: str, what: str = "sample"
) -> ConductivityReading:
    """A reading from texts such as "702 µS/cm", "23,5 C" and "off". `what` names it in messages."""
    setting, assumed = parse_compensation(compensation)
    raw = f"{conductivity.strip()} at {temperature.strip()}, compensation {compensation.strip()}"
    reading = ConductivityReading(
        parse_quantity(conductivity, "S/m", f"{what} conductivity"),
        parse_quantity(temperature, "degC", f"{what} temperature"),
        setting,
        f"{raw} (assumed: {assumed})" if assumed else raw,
    )
    check_reading(reading, what)
    return reading


def check_reading(reading: ConductivityReading, what: str) -> None:
    require_between(reading.shown_s_m, 0, MAX_S_M, "S/m", f"A {what} conductivity")
    require_between(reading.temperature_c, 0, 50, "°C", f"A {what} temperature")
    if reading.compensation:
        _check_compensation(reading.compensation)


def _check_compensation(setting: Compensation) -> None:
    # Within these limits, undoing the compensation cannot make a conductivity negative.
    require_between(setting.percent_per_k, 0, 3.3, "%/K", "A compensation coefficient")
    require_between(setting.reference_c, 15, 30, "°C", "A compensation reference")


def _reference_c(typed: str) -> float:
    # Meters offer these two reference temperatures, and show them with no unit: "Tref 25".
    return float(typed) if typed in ("20", "25") else parse_quantity(typed, "degC")
