"""The readings and settings of one wash, and the deposits that follow from them."""

from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from calibration.readings import check_reading
from calibration.salinity import BSource, salinity
from creepage.conductivity import ConductivityReading
from creepage.errors import CreepageError
from creepage.units import in_unit, require_between

#: The purest water conducts a little more than this, even at 0 °C.
PURE_WATER_S_M = 1e-6

Percent = Annotated[float, Field(ge=0, le=50), in_unit("percent")]


class Uncertainties(BaseModel, frozen=True):
    """Standard uncertainties (k = 1). The defaults are typical, not those of any one lab."""

    conductivity_pct: Percent = 1.0
    temperature_k: Annotated[float, Field(ge=0, le=5), in_unit("delta_degC")] = 0.3
    volume_pct: Percent = 0.5
    area_pct: Percent = 3.0
    recovery_pct: Percent = 3.0
    dilution_pct: Percent = 1.0


@dataclass(frozen=True)
class Surface:
    """What was washed into one beaker: the whole specimen, or its top or bottom."""

    sample: ConductivityReading
    volume_ml: float
    area_cm2: float
    blank: ConductivityReading | None = None
    #: The factor by which the sample was diluted with wash water before it was read.
    dilution: float = 1.0
    #: The dry filter before and after the whole wash went through it.
    filter_before_g: float | None = None
    filter_after_g: float | None = None
    name: str = ""

    def net_salinity(self, source: BSource) -> float:
        """The salinity less the blank's.

        The law is not linear, so conductivities cannot be used.
        """
        blank = salinity(self.blank, source) if self.blank else 0.0
        return (salinity(self.sample, source) - blank) * self.dilution

    def salt_mg(self, source: BSource) -> float:
        return self.net_salinity(source) * self.volume_ml

    @property
    def residue_mg(self) -> float | None:
        if self.filter_before_g is None or self.filter_after_g is None:
            return None
        return 1000 * (self.filter_after_g - self.filter_before_g)

    def check(self) -> None:
        check_reading(self.sample, "sample")
        if self.blank:
            check_reading(self.blank, "blank")
        if self.sample.actual_s_m < PURE_WATER_S_M:
            raise CreepageError(
                f"A sample conductivity of {self.sample.shown_s_m:g} S/m is less than pure"
                " water's. Type the number and unit that the meter shows, usually µS/cm or mS/cm."
                " (The µS/m of the arrester paper is an erratum for S/m.)"
            )
        require_between(self.volume_ml, 5, 200_000, "ml", "A wash volume")
        check_area(self.area_cm2)
        require_between(self.dilution, 1, 1000, "", "A dilution factor")
        masses = [mass for mass in (self.filter_before_g, self.filter_after_g) if mass is not None]
        if len(masses) == 1:
            raise CreepageError("NSDD needs the filter's dry mass both before and after. Add it.")
        for mass in masses:
            require_between(mass, 0, 1000, "g", "A filter mass")
        if masses != sorted(masses):
            raise CreepageError("The filter weighs less after filtering. Are the masses swapped?")


@dataclass(frozen=True)
class WashInputs:
    surfaces: tuple[Surface, ...]
    b_source: BSource = BSource.POLYNOMIAL
    uncertainties: Uncertainties = field(default_factory=Uncertainties)

    def __post_init__(self) -> None:
        if not self.surfaces:
            raise CreepageError("A wash needs the readings of at least one surface.")
        if len({surface.name.casefold() for surface in self.surfaces}) < len(self.surfaces):
            raise CreepageError("Give each surface its own name, such as top and bottom.")
        for surface in self.surfaces:
            surface.check()

    @classmethod
    def simple(
        cls,
        sample: ConductivityReading,
        volume_ml: float,
        area_cm2: float,
        blank: ConductivityReading | None = None,
        dilution: float = 1.0,
    ) -> Self:
        """The whole specimen washed into one beaker."""
        return cls((Surface(sample, volume_ml, area_cm2, blank, dilution),))

    @staticmethod
    def from_json(data: dict[str, Any]) -> "WashInputs":
        try:
            return _adapter().validate_python(data)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise CreepageError(
                f"The stored readings of a wash are damaged ({place}: {first['msg']})."
                " Restore a backup."
            ) from None

    def to_json(self) -> dict[str, Any]:
        return _adapter().dump_python(self, mode="json")

    @property
    def area_cm2(self) -> float:
        return sum(surface.area_cm2 for surface in self.surfaces)

    @property
    def nsdd_mg_cm2(self) -> float | None:
        """None unless every surface was filtered."""
        weighed = [s.residue_mg for s in self.surfaces if s.residue_mg is not None]
        return sum(weighed) / self.area_cm2 if len(weighed) == len(self.surfaces) else None


def check_area(area_cm2: float) -> float:
    return require_between(area_cm2, 2, 1e6, "cm²", "A washed area")


def salt_density(surfaces: tuple[Surface, ...], source: BSource) -> float:
    """All the salt over all the area, in mg/cm². Negative if a blank exceeds its sample."""
    return sum(s.salt_mg(source) for s in surfaces) / sum(s.area_cm2 for s in surfaces)


@cache
def _adapter() -> TypeAdapter[WashInputs]:
    return TypeAdapter(WashInputs)
