"""The uncertainty budget of an ESDD, by the GUM's first-order law of propagation."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from calibration.wash_inputs import Surface, WashInputs, salt_density
from creepage.text_table import TextTable

COVERAGE = 2
#: An input is moved by this many per cent, or kelvin, to find its sensitivity.
_STEP = 1e-3

#: Returns the surface with one input changed by this many per cent, or kelvin.
Nudge = Callable[[Surface, float], Surface]


@dataclass(frozen=True)
class Contribution:
    source: str
    #: The input's standard uncertainty, in `unit`.
    standard: float
    unit: str
    #: mg/cm² of ESDD for each `unit` of the input.
    sensitivity: float

    @property
    def mg_cm2(self) -> float:
        return abs(self.sensitivity) * self.standard


def budget(inputs: WashInputs) -> tuple[Contribution, ...]:
    """Inputs are independent. Each has the same error on all surfaces, as one meter reads them."""

    def sensitivity(nudge: Nudge) -> float:
        high, low = (
            salt_density(tuple(nudge(each, step) for each in inputs.surfaces), inputs.b_source)
            for step in (_STEP, -_STEP)
        )
        return (high - low) / (2 * _STEP)

    return tuple(
        Contribution(source, standard, unit, sensitivity(nudge))
        for source, standard, unit, nudge in _sources(inputs)
    )


def combined(contributions: tuple[Contribution, ...]) -> float:
    return math.hypot(*(each.mg_cm2 for each in contributions))


def shares(contributions: tuple[Contribution, ...]) -> list[float]:
    """Of the combined variance."""
    total = combined(contributions)
    return [(each.mg_cm2 / total) ** 2 if total else 0 for each in contributions]


def budget_table(contributions: tuple[Contribution, ...]) -> TextTable:
    rows = [
        (
            each.source.capitalize(),
            f"{each.standard:g} {each.unit}",
            f"{each.sensitivity:+.6f}",
            f"{each.mg_cm2:.6f}",
            f"{100 * share:.0f} %",
        )
        for each, share in zip(contributions, shares(contributions), strict=True)
    ]
    rows.append(("Combined (k = 1)", "", "", f"{combined(contributions):.6f}", ""))
    header = ("Source", "Standard uncertainty", "mg/cm² per unit", "mg/cm²", "Share")
    return TextTable(header, rows, "Uncertainty budget")


def budget_lines(contributions: tuple[Contribution, ...]) -> Iterator[str]:
    """For a fixed-width font."""
    total = combined(contributions)
    yield f"{'Uncertainty budget':<23}{'u(x)':>7}{'mg/cm² per unit':>18}{'mg/cm²':>10}{'share':>7}"
    for each, share in zip(contributions, shares(contributions), strict=True):
        yield (
            f"  {each.source:<21}{each.standard:>5g} {each.unit}{each.sensitivity:>+18.6f}"
            f"{each.mg_cm2:>10.6f}{share:>7.0%}"
        )
    yield f"  {'combined (k = 1)':<46}{total:>10.6f}"


def _sources(inputs: WashInputs) -> Iterator[tuple[str, float, str, Nudge]]:
    u = inputs.uncertainties
    for which in ("sample", "blank"):
        if any(getattr(surface, which) for surface in inputs.surfaces):
            yield f"{which} conductivity", u.conductivity_pct, "%", partial(_misread, which)
            yield f"{which} temperature", u.temperature_k, "K", partial(_warmed, which)
    yield "wash volume", u.volume_pct, "%", partial(_scaled, "volume_ml")
    yield "washed area", u.area_pct, "%", partial(_scaled, "area_cm2")
    # Salt left on the specimen scales the result just as the volume does.
    yield "wash recovery", u.recovery_pct, "%", partial(_scaled, "volume_ml")
    if any(surface.dilution > 1 for surface in inputs.surfaces):
        yield "dilution", u.dilution_pct, "%", _diluted


def _scaled(name: str, surface: Surface, percent: float) -> Surface:
    return replace(surface, **{name: getattr(surface, name) * (1 + percent / 100)})


def _diluted(surface: Surface, percent: float) -> Surface:
    return _scaled("dilution", surface, percent) if surface.dilution > 1 else surface


def _misread(which: str, surface: Surface, percent: float) -> Surface:
    read = getattr(surface, which)
    off = read and replace(read, shown_s_m=read.shown_s_m * (1 + percent / 100))
    return replace(surface, **{which: off})


def _warmed(which: str, surface: Surface, kelvin: float) -> Surface:
    read = getattr(surface, which)
    off = read and replace(read, temperature_c=read.temperature_c + kelvin)
    return replace(surface, **{which: off})
