"""`creepage equipment check`: the conductivity meter against a standard."""

from dataclasses import asdict
from typing import Annotated

import typer

from app.cli import CampaignOption, JsonOption, OperatorOption, print_json
from calibration.meter_check import affected_washes, check_meter, describe_check
from calibration.readings import typed_reading
from creepage import open_campaign
from creepage.units import parse_quantity


def meter_check(
    conductivity: Annotated[str, typer.Option(help="The standard as the meter shows it.")],
    temperature: Annotated[str, typer.Option(help="The standard's.")],
    compensation: Annotated[str, typer.Option(help="'off', or such as '2.1 %/C at 25 C'.")],
    campaign: CampaignOption,
    standard: Annotated[str, typer.Option(help="Its label's value at 25 C.")] = "1413 uS/cm",
    tolerance: Annotated[str, typer.Option(help="The largest error that passes.")] = "2 %",
    operator: OperatorOption = None,
    json: JsonOption = False,
) -> None:
    """A failure flags the washes that it affects."""
    reading = typed_reading(conductivity, temperature, compensation, "standard")
    limits = parse_quantity(standard, "S/m", "standard"), parse_quantity(tolerance, "percent")
    with open_campaign(campaign, write=True, create=False) as opened:
        check, correction = check_meter(opened, reading, *limits, operator=operator)
        affected = [wash.coating for wash in affected_washes(opened, check)]
    if json:
        print_json(asdict(check) | {"affected": affected})
    else:
        print(f"Check {check.id} {describe_check(check)}.")
        if affected:
            print(f"Coatings in doubt: {', '.join(affected)}", *correction.lines(), sep="\n")
    raise typer.Exit(0 if check.passed else 1)
