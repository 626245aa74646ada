"""The lab's own recipes: those in the user's recipes folder, and files used from elsewhere."""

import re
from collections import Counter
from itertools import count
from pathlib import Path

from app.home import home
from app.preferences import Preferences
from creepage.errors import CreepageError
from protocols.recipes.recipe import SHIPPED, load_recipe


def own_recipes(preferences: Preferences) -> dict[Path, str]:
    """File → the recipe's name. A file that cannot be read is listed too, by its own name."""
    elsewhere = [Path(name) for name in (*preferences.recipes, preferences.recipe)]
    paths = [*sorted(_folder().glob("*.toml")), *elsewhere]
    return {path.absolute(): _name(path) for path in paths if path.is_file()}


def recipes_on_offer(preferences: Preferences) -> dict[str, str]:
    """What `load_recipe` takes → its words in a list."""
    own = own_recipes(preferences)
    uses = Counter([*SHIPPED, *own.values()])
    told_apart = {
        str(path): f"{name} ({path.name})" if uses[name] > 1 else name for path, name in own.items()
    }
    return {name: name for name in SHIPPED} | told_apart


def use_recipe(preferences: Preferences, recipe: str) -> None:
    """Make it the one for the next test, and keep it on offer."""
    preferences.recipe = recipe = recipe_id(recipe)
    if recipe not in (*SHIPPED, *preferences.recipes) and Path(recipe).parent != _folder():
        preferences.recipes.append(recipe)
    preferences.save()


def recipe_id(recipe: str) -> str:
    """The key under which `recipes_on_offer` lists a shipped name or a file."""
    if not recipe or recipe.casefold() in SHIPPED:
        return recipe.casefold()
    return str(Path(recipe).absolute())


def new_recipe_path(name: str) -> Path:
    """A free name in the recipes folder, that every system allows."""
    _folder().mkdir(exist_ok=True)
    stem = re.sub(r"\W+", "-", name.casefold())[:50].strip("-")
    if re.fullmatch(r"|con|prn|aux|nul|(com|lpt)\d", stem):
        stem = f"recipe-{stem}".strip("-")
    paths = (_folder() / f"{stem}{f'-{number}' * (number > 1)}.toml" for number in count(1))
    return next(path for path in paths if not path.exists())


def _folder() -> Path:
    return home().absolute() / "recipes"


def _name(path: Path) -> str:
    try:
        return load_recipe(path).name.strip() or path.name
    except CreepageError:
        return path.name
