"""`creepage recipes`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli import ReplaceOption
from protocols.recipes.plan import plan
from protocols.recipes.recipe import SHIPPED, copy_recipe, load_recipe


def recipes(
    recipe: Annotated[str | None, typer.Argument(help="Check this one and list its steps.")] = None,
    copy_to: Annotated[Path | None, typer.Option(help="Save a copy to edit.")] = None,
    replace: ReplaceOption = False,
) -> None:
    if recipe is None:
        for name in SHIPPED:
            print(f"{name:14} {load_recipe(name).name}")
    elif copy_to:
        copy_recipe(recipe, copy_to, replace)
    else:
        for step in plan(load_recipe(recipe)):
            print(f"{step.id:20} {step.title}")
