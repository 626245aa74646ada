"""The options that describe a wash, for every command that takes one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from calibration.salinity import BSource
from calibration.typed_surface import TypedSurface
from calibration.wash_inputs import Uncertainties, WashInputs
from creepage.errors import CreepageError
from creepage.settings_file import load_toml


@dataclass(frozen=True)
class Typed:
    surfaces: list[TypedSurface]
    b_source: BSource | None
    uncertainties: Uncertainties | None

    def inputs(self, specimen_cm2: float | None = None) -> WashInputs:
        # The specimen's area is that of all its surfaces together.
        whole = specimen_cm2 if len(self.surfaces) == 1 else None
        return WashInputs(
            tuple(typed.surface(whole) for typed in self.surfaces),
            self.b_source or BSource.POLYNOMIAL,
            self.uncertainties or Uncertainties(),
        )


def _reading(text: str) -> Any:
    return typer.Option(metavar="TEXT", help=text)


#: An option that may be repeated for each surface.
Each = list[str] | None


def typed_wash(
    conductivity: Annotated[Each, _reading("As the meter shows it, such as '702 uS/cm'.")] = None,
    temperature: Annotated[Each, _reading("The wash water's, such as '23.5 C'.")] = None,
    compensation: Annotated[
        Each, _reading("The meter's: 'off', or a linear one such as '2.1 %/C at 25 C'. No default.")
    ] = None,
    volume: Annotated[Each, _reading("Of the wash water, such as '100 ml'.")] = None,
    area: Annotated[Each, _reading("The washed area, such as '900 cm2'.")] = None,
    blank: Annotated[Each, _reading("The conductivity of the water before the wash.")] = None,
    blank_temperature: Annotated[Each, _reading("Default: the sample's.")] = None,
    dilution: Annotated[Each, _reading("The factor by which the sample was diluted.")] = None,
    filter_before: Annotated[Each, _reading("The dry filter's mass, for NSDD.")] = None,
    filter_after: Annotated[Each, _reading("The same with the residue.")] = None,
    surface: Annotated[
        Each, _reading("Such as 'top'. Repeat it, and each reading that differs, for each surface.")
    ] = None,
    b_from: Annotated[
        BSource | None,
        typer.Option(case_sensitive=False, help="The temperature factor. Default: polynomial."),
    ] = None,
    uncertainties: Annotated[
        Path | None, typer.Option(help="A TOML file of the lab's standard uncertainties.")
    ] = None,
) -> Typed:
    """The options that every command on a wash has."""
    surfaces = _surfaces(
        surface or [""],
        conductivity=conductivity,
        temperature=temperature,
        compensation=compensation,
        volume=volume,
        area=area,
        blank=blank,
        blank_temperature=blank_temperature,
        dilution=dilution,
        filter_before=filter_before,
        filter_after=filter_after,
    )
    budget = load_toml(uncertainties, Uncertainties) if uncertainties else None
    return Typed(surfaces, b_from, budget)


def _surfaces(names: list[str], **given: Each) -> list[TypedSurface]:
    texts = {field: values for field, values in given.items() if values}
    for field, values in texts.items():
        shareable = not TypedSurface(**{field: values[0]}).is_of_one_beaker
        if len(values) != len(names) and not (shareable and len(values) == 1):
            raise CreepageError(
                f"--{field.replace('_', '-')} is given {len(values)} time(s) for {len(names)}"
                " surface(s). Give it once for each --surface, in the same order."
            )
    return [
        TypedSurface(name=name, **{field: each[index % len(each)] for field, each in texts.items()})
        for index, name in enumerate(names)
    ]
