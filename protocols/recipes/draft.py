"""A recipe while it is edited: the text of each key, and what is wrong with which."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from creepage.errors import CreepageError
from protocols.recipes.keys import RecipeKey, tables_of
from protocols.recipes.labels import label_of
from protocols.recipes.recipe import SHIPPED, Recipe, load_recipe

TABLES = tables_of(Recipe)
KEYS = {key.path: key for table in TABLES for key in table.keys}
#: A test is of one kind, so each of these tables takes the place of the other.
RIVALS = {"steady": "wetting", "wetting": "steady"}

#: A key's path → its text. A table that is switched off has no entries.
Draft = Mapping[str, str]

_LIMITS = {
    "gt": "It must be more than {}.",
    "ge": "It must be at least {}.",
    "lt": "It must be less than {}.",
    "le": "It must be at most {}.",
}
_KEY_OR_TABLE = re.compile(r"\[(\w+)\]|\b[a-z]+\.[a-z_]+|\b[a-z]+(?:_[a-z0-9]+)+")


@dataclass(frozen=True)
class CheckedDraft:
    #: None while there are faults.
    recipe: Recipe | None
    #: The path of a key, or the name of a table, → what is wrong there.
    faults: Mapping[str, str]


def draft_of(recipe: Recipe) -> dict[str, str]:
    return {
        key.path: key.text(getattr(values, key.name))
        for table in TABLES
        if (values := getattr(recipe, table.name) if table.name else recipe)
        for key in table.keys
    }


def starting_texts() -> dict[str, str]:
    """For a table that is switched on: its values in the first shipped recipe that has it."""
    texts = {path: key.field.default for path, key in KEYS.items()}
    for name in reversed(SHIPPED):
        texts |= draft_of(load_recipe(name))
    return texts


def check_draft(draft: Draft) -> CheckedDraft:
    data: dict[str, Any] = {}
    faults: dict[str, str] = {}
    for path, text in draft.items():
        table, _, name = path.rpartition(".")
        values = data.setdefault(table, {}) if table else data
        try:
            if text.strip():
                values[name] = KEYS[path].value(text.strip())
        except CreepageError as error:
            faults[path] = str(error)
    try:
        recipe = Recipe.model_validate(data)
    except ValidationError as error:
        for found in error.errors():
            faults.setdefault(*_placed(found, set(data)))
        return CheckedDraft(None, faults)
    return CheckedDraft(None if faults else recipe, faults)


def _placed(found: Any, tables_on: set[str]) -> tuple[str, str]:
    place = ".".join(part for part in found["loc"] if isinstance(part, str))
    if place in KEYS:
        items = [f"Value {part + 1}: " for part in found["loc"] if isinstance(part, int)]
        return place, "".join(items) + _about_value(KEYS[place], found)
    return _about_rule(found["msg"].removeprefix("Value error, "), place, tables_on)


def _about_value(key: RecipeKey, found: Any) -> str:
    kind, context = found["type"], found.get("ctx", {})
    if kind in ("missing", "too_short"):
        return "Give a value."
    if kind == "too_long":
        return f"Give at most {context['max_length']} values."
    if kind.startswith("int_"):
        return "Give a whole number."
    for limit, words in _LIMITS.items():
        if limit in context:
            return words.format(f"{context[limit]:g} {key.unit}".strip())
    return str(context.get("error") or f"{found['msg'].replace('Input', 'It')}.")


def _about_rule(message: str, table: str, tables_on: set[str]) -> tuple[str, str]:
    """A rule between values speaks of keys. It goes beside the first, and names them by label."""
    named = []

    def label(match: re.Match[str]) -> str:
        ends = (path for path in KEYS if path.endswith(f".{match[0]}"))
        path = match[1] or next(
            (p for p in (match[0], f"{table}.{match[0]}", *ends) if p in KEYS), ""
        )
        named.append(path)
        return f"“{label_of(path)[0]}”" if path else match[0]

    words = re.sub(r"\btable\b", "section", _KEY_OR_TABLE.sub(label, message))
    in_words = [each.name for each in TABLES if each.name and each.name in message]
    places = [*(path for path in named if path and path not in tables_on), table, *in_words]
    return next(filter(None, places), ""), f"{words[0].upper()}{words[1:]}."
