"""The readings of one beaker as they were typed, for a new wash or to correct a stored one."""

from dataclasses import dataclass, replace
from typing import Any

from calibration.readings import describe_compensation, typed_reading
from calibration.wash_inputs import Surface
from creepage.conductivity import ConductivityReading
from creepage.errors import CreepageError
from creepage.units import parse_number, parse_quantity


@dataclass(frozen=True, kw_only=True)
class TypedSurface:
    """Each text is a number with its unit, or empty where nothing was given."""

    conductivity: str = ""
    temperature: str = ""
    #: The meter's setting. It applies to the blank too.
    compensation: str = ""
    volume: str = ""
    area: str = ""
    blank: str = ""
    #: If empty, the sample's temperature is used.
    blank_temperature: str = ""
    dilution: str = ""
    filter_before: str = ""
    filter_after: str = ""
    #: "top" or "bottom"; empty for the whole specimen.
    name: str = ""

    @property
    def is_of_one_beaker(self) -> bool:
        """Whether it holds a reading that two surfaces cannot share."""
        return bool(self.conductivity or self.area or self.filter_before or self.filter_after)

    def surface(self, area_cm2: float | None = None) -> Surface:
        """The parsed readings. `area_cm2` is used if no area was typed."""
        needed = ["conductivity", "temperature", "volume", *([] if area_cm2 else ["area"])]
        if missing := [name for name in needed if not getattr(self, name).strip()]:
            raise CreepageError(f"Give the {' and '.join(missing)}, with a number and a unit.")
        sample = typed_reading(self.conductivity, self.temperature, self.compensation)
        numbers: dict[str, Any] = {"area_cm2": area_cm2} | self._numbers()
        return Surface(sample, blank=self._blank(None, sample), name=self.name.strip(), **numbers)

    def applied_to(self, stored: Surface) -> Surface:
        """`stored`, with the typed readings in place of its own. A blank of "none" removes it."""
        sample = _retyped(
            stored.sample, self.conductivity, self.temperature, self.compensation, "sample"
        )
        return replace(
            stored, sample=sample, blank=self._blank(stored.blank, sample), **self._numbers()
        )

    def _blank(
        self, stored: ConductivityReading | None, sample: ConductivityReading
    ) -> ConductivityReading | None:
        blank, temperature = self.blank.strip(), self.blank_temperature.strip()
        if blank.lower() == "none":
            return None
        if stored:
            return _retyped(stored, blank, temperature, self.compensation, "blank")
        if blank:
            return _retyped(sample, blank, temperature, "", "blank")
        if temperature:
            raise CreepageError("There is a blank temperature but no blank. Give its conductivity.")
        return None

    def _numbers(self) -> dict[str, Any]:
        quantities = {
            "volume_ml": (self.volume, "ml", "volume"),
            "area_cm2": (self.area, "cm^2", "area"),
            "filter_before_g": (self.filter_before, "g", "filter mass before"),
            "filter_after_g": (self.filter_after, "g", "filter mass after"),
        }
        numbers = {key: parse_quantity(*how) for key, how in quantities.items() if how[0].strip()}
        if self.dilution.strip():
            numbers["dilution"] = parse_number(self.dilution.lower().strip(" x×"))
        return numbers


def _retyped(
    stored: ConductivityReading, conductivity: str, temperature: str, compensation: str, what: str
) -> ConductivityReading:
    if not (conductivity + temperature + compensation).strip():
        return stored
    reading = typed_reading(
        conductivity.strip() or f"{stored.shown_s_m:.12g} S/m",
        temperature.strip() or f"{stored.temperature_c:.12g} °C",
        compensation.strip() or describe_compensation(stored.compensation),
        what,
    )
    if conductivity.strip():
        return reading
    if replace(reading, raw=stored.raw) == stored:
        return stored
    return replace(reading, raw=f"{stored.raw}; corrected to {reading.raw}".removeprefix("; "))
