"""A recipe file that is refused, read as far as it goes, so that a form can show what to fix."""

import json
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from creepage.settings_file import MAX_BYTES
from protocols.recipes.draft import KEYS, TABLES, Draft
from protocols.recipes.keys import RecipeKey

_ASSIGNMENT = re.compile(r"\s*(\w+)\s*=\s*([^#]*)(?:#.*)?")
_BARE = re.compile(r"[-+.,;\d\seE]*\d")


@dataclass(frozen=True)
class Salvaged:
    draft: Draft
    #: What the file has and the form has no place for, such as "climate.soak_mn = 60".
    left_out: tuple[str, ...]


def salvage_recipe(path: Path) -> Salvaged | None:
    """None if it is no recipe at all, or is too broken to tell what was meant."""
    try:
        if path.stat().st_size > MAX_BYTES:
            return None
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        data = tomllib.loads("\n".join(map(_quoted_if_unreadable, lines)))
    except (OSError, ValueError, RecursionError):
        return None
    given = _by_path(data)
    tables = {path.partition(".")[0] for path, _ in given if "." in path and path in KEYS}
    if not tables:
        return None
    draft = {
        key.path: key.field.default if key.choices else ""
        for table in TABLES
        if table.name in tables or not table.optional
        for key in table.keys
    }
    left_out, seen = [], set()
    for name, value in given:
        if name in KEYS and name not in seen and (text := _text(KEYS[name], value)) is not None:
            draft[name] = text
        else:
            left_out.append(f"{name} = {value!s:.40}")
        seen.add(name)
    return Salvaged(draft, tuple(left_out))


def _quoted_if_unreadable(line: str) -> str:
    """The form reads 24 h or 1,5 as people write them, and says when 10,5 is ambiguous."""
    if not (parts := _ASSIGNMENT.fullmatch(line)):
        return line
    value = parts[2].strip()
    if value.count("[") > value.count("]"):  # A list that goes on below.
        return line
    try:
        tomllib.loads(line)
    except ValueError:
        pass
    else:
        if not re.fullmatch(r"\[[^\"']*\d,\d.*", value):
            return line
    bare = value.strip('[]“”"')
    return f"{parts[1]} = {json.dumps(bare, ensure_ascii=False)}"


def _by_path(data: dict[str, Any]) -> list[tuple[str, Any]]:
    found = []
    for name, value in data.items():
        inside = value.items() if isinstance(value, dict) else [("", value)]
        found += [(f"{name}.{key}".strip(".").lower(), each) for key, each in inside]
    return found


def _text(key: RecipeKey, value: Any) -> str | None:
    """None for a choice that is not on offer."""
    if key.choices:
        meant = str(value).casefold()
        return next((w for w, each in key.choices.items() if meant in (w, str(each).lower())), None)
    texts = [str(each) for each in (value if isinstance(value, list) else [value])]
    # A bare number is in its key's unit, whichever the form's chooser stands at.
    return "; ".join(
        f"{text} {key.unit}".strip() if _BARE.fullmatch(text) else text for text in texts
    )
