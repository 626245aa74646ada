"""`creepage wash`: the ESDD of one coating."""

import sys
import time
from dataclasses import replace
from typing import Annotated

import typer

from app.cli import CampaignOption, JsonOption, OperatorOption, with_options
from app.commands.esdd import print_result
from app.commands.wash_options import Typed, typed_wash
from calibration.wash import work_out
from creepage import open_campaign
from creepage.campaign.records import Coating, Specimen, login_name
from creepage.severity import scheme_of
from protocols.washing import warnings_before_wash, wash_coating


@with_options(typed_wash)
def wash(
    typed: Typed,
    coating: Annotated[str, typer.Argument(help="The id on the beaker.")],
    campaign: CampaignOption,
    note: Annotated[str, typer.Option(help="Kept with the wash.")] = "",
    operator: OperatorOption = None,
    json: JsonOption = False,
) -> None:
    """The area defaults to the specimen's."""
    with open_campaign(campaign, write=True, create=False) as opened:
        specimen = opened.get(Specimen, opened.get(Coating, coating).specimen)
        inputs, who = typed.inputs(specimen.area_cm2), operator or login_name()
        result = work_out(inputs, scheme_of(opened))
        warnings = warnings_before_wash(opened, coating)
        for warning in warnings:
            print(f"Warning: {warning}", file=sys.stderr)
        if warnings and sys.stdin.isatty() and sys.stdout.isatty():
            typer.confirm("A wash ends this coating's test. Record it all the same?", abort=True)
        stored = wash_coating(opened, coating, inputs, operator=who, at=time.time(), note=note)
        result = replace(result, flags=stored.flags)
    print_result(result, json, wash=stored.id, simulated=stored.simulated)
    if not json:
        print(f"Recorded as {stored.id}{' (SIMULATED)' * stored.simulated}.")
