"""What is stored now, in words, for whoever is about to correct it."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from calibration.readings import describe_compensation
from calibration.typed_surface import TypedSurface
from calibration.wash_inputs import Surface, WashInputs
from creepage.campaign.records import Capture, Run, Series, Wash
from creepage.campaign.store import Campaign
from creepage.conductivity import ConductivityReading

LISTED = 6


def as_typed(surface: Surface) -> TypedSurface:
    def text(value: float | None, unit: str, factor: float = 1) -> str:
        return "" if value is None else f"{value * factor:.10g} {unit}".strip()

    def as_read(reading: ConductivityReading) -> str:
        """In the unit that was typed, so that a wrong one can be seen."""
        if re.match(r"[^a-z]*mS */ *cm", reading.raw, re.IGNORECASE):
            return text(reading.shown_s_m, "mS/cm", 10)
        return text(reading.shown_s_m, "µS/cm", 1e4)

    sample, blank = surface.sample, surface.blank
    return TypedSurface(
        conductivity=as_read(sample),
        temperature=text(sample.temperature_c, "°C"),
        compensation=describe_compensation(sample.compensation),
        volume=text(surface.volume_ml, "ml"),
        area=text(surface.area_cm2, "cm²"),
        blank=as_read(blank) if blank else "",
        blank_temperature=text(blank.temperature_c if blank else None, "°C"),
        dilution=text(surface.dilution, ""),
        filter_before=text(surface.filter_before_g, "g"),
        filter_after=text(surface.filter_after_g, "g"),
        name=surface.name,
    )


def surfaces_of(wash: Wash) -> list[TypedSurface]:
    """Empty for an ESDD that came without its readings."""
    return list(map(as_typed, WashInputs.from_json(wash.inputs).surfaces)) if wash.inputs else []


def describe_washes(washes: Sequence[Wash]) -> str:
    lines = []
    for wash in washes[:LISTED]:
        readings = (
            f"{each.name} {each.conductivity} at {each.temperature}, compensation"
            f" {each.compensation}, {each.volume}, {each.area}".strip()
            for each in surfaces_of(wash)
        )
        lines.append("; ".join([f"{wash.coating}: {wash.esdd_mg_cm2:.4g} mg/cm²", *readings]))
    more = [f"and {len(washes) - LISTED} more"] * (len(washes) > LISTED)
    return "\n".join([*lines, *more])


def position_finder(campaign: Campaign) -> Callable[[Capture | Series], int]:
    """A capture from outside a run is of position 1."""
    of_run: dict[str | None, int] = {run.id: run.position for run in campaign.all(Run)}
    return lambda each: each.position if isinstance(each, Series) else of_run.get(each.run, 1)


class GainInUse(NamedTuple):
    value: float
    #: None for a divider, which all positions share, and in a campaign of one position.
    position: int | None
    records: int


def gains_in_use(campaign: Campaign, field: str) -> list[GainInUse]:
    """Each shunt or divider ratio with the number of its captures and series, the latest first."""
    records: list[Capture | Series] = [*campaign.all(Capture), *campaign.all(Series)]
    records.sort(key=lambda record: -record.at)
    position_of = position_finder(campaign)
    by_position = field == "shunt_ohm" and any(position_of(each) > 1 for each in records)
    counts = Counter(
        (value, position_of(each) if by_position else None)
        for each in records
        if (value := getattr(each, field))
    )
    return [GainInUse(*key, count) for key, count in counts.items()]
