"""`creepage recipes`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli import ReplaceOption
from app.preferences import Preferences
from app.recipe_library import own_recipes
from protocols.recipes.outline import outline
from protocols.recipes.recipe import SHIPPED, copy_recipe, load_recipe


def recipes(
    recipe: Annotated[str | None, typer.Argument(help="Check this one and list its steps.")] = None,
    copy_to: Annotated[Path | None, typer.Option(help="Save a copy to edit.")] = None,
    replace: ReplaceOption = False,
) -> None:
    if recipe is None:
        for name in SHIPPED:
            print(f"{name:{max(map(len, SHIPPED))}}  {load_recipe(name).name}")
        for path, name in own_recipes(Preferences.load()).items():
            print(f"{path}  {name}")
    elif copy_to:
        copy_recipe(recipe, copy_to, replace)
    else:
        told = outline(load_recipe(recipe))
        width = max(20, *(len(step.id) for step in told.steps))
        for step in told.steps:
            words = ". ".join(filter(None, (step.title, step.words, step.time)))
            print(f"{step.id:{width}} {words}")
        print(told.summary)
