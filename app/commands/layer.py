"""`creepage layer`: layer conductivity."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli import JsonOption, print_json
from calibration.layer import form_factor_of, layer_conductivity, read_profile
from creepage.errors import CreepageError
from creepage.units import parse_number, parse_quantity


def layer(
    voltage: Annotated[str, typer.Option(help="Across the wet layer, such as '250 V'.")],
    current: Annotated[str, typer.Option(help="Through it, such as '3.2 mA'.")],
    temperature: Annotated[str, typer.Option(help="The layer's.")],
    form_factor: Annotated[str | None, typer.Option(help="The specimen's.")] = None,
    profile: Annotated[
        Path | None, typer.Option(help="Or a table of its distance_mm and diameter_mm.")
    ] = None,
    json: JsonOption = False,
) -> None:
    if bool(form_factor) == bool(profile):
        raise CreepageError("Give either --form-factor or --profile.")
    shape = form_factor_of(read_profile(profile)) if profile else parse_number(form_factor or "")
    result = layer_conductivity(
        parse_quantity(voltage, "V", "voltage"),
        parse_quantity(current, "A", "current"),
        shape,
        parse_quantity(temperature, "degC", "temperature"),
    )
    if json:
        found = {"conductivity_20_s": result.conductivity_20_s, "working": result.working}
        return print_json(found | {"flags": result.flags, "form_factor": shape})
    print(*result.working, *(f"Warning: {flag}" for flag in result.flags), sep="\n")
