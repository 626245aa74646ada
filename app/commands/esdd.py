"""`creepage esdd`: one ESDD, worked out and not stored."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from app.cli import JsonOption, print_json, with_options
from app.commands.wash_options import Typed, typed_wash
from calibration.uncertainty import budget_lines
from calibration.wash import WashResult, work_out
from creepage.severity import load_scheme


@with_options(typed_wash)
def esdd(
    typed: Typed,
    classes: Annotated[str, typer.Option(help="A class scheme's name or file.")] = "paper",
    json: JsonOption = False,
) -> None:
    """Needs --conductivity, --temperature, --compensation, --volume and --area."""
    print_result(work_out(typed.inputs(), load_scheme(classes)), json)


def print_result(result: WashResult, json: bool, **more: Any) -> None:
    if json:
        fields = result.wash_fields() | {"severity_class": result.severity_class}
        budget = [asdict(each) | {"mg_cm2": each.mg_cm2} for each in result.budget]
        return print_json(fields | {"working": result.working, "budget": budget} | more)
    warnings = (f"Warning: {flag}" for flag in result.flags)
    print(*result.working, *budget_lines(result.budget), "", result.summary, *warnings, sep="\n")
