"""`creepage classes`: schemes of severity classes."""

from pathlib import Path
from typing import Annotated

import typer

import creepage
from app.cli import JsonOption, print_json
from creepage.settings_file import save_toml
from creepage.severity import PAPER, SHIPPED, load_scheme, scheme_of


def classes(
    scheme: Annotated[str | None, typer.Argument(help="A scheme's name or file.")] = None,
    campaign: Annotated[Path | None, typer.Option(help="Show this campaign's scheme.")] = None,
    save: Annotated[Path | None, typer.Option(help="Write it as a TOML file to edit.")] = None,
    json: JsonOption = False,
) -> None:
    """`amend classes` chooses one for a campaign."""
    shown = load_scheme(scheme) if scheme else PAPER
    if campaign and not scheme:
        with creepage.open_campaign(campaign) as opened:
            shown = scheme_of(opened)
    if save:
        save_toml(save, shown)
    if json:
        return print_json(shown.model_dump())
    print(f"{shown.name}. {shown.description}")
    print(*(f"  {name}: {shown.describe(name)} mg/cm²" for name in shown.names), sep="\n")
    print(f"Shipped schemes: {', '.join(SHIPPED)}")
