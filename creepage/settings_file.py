"""TOML files that people edit: recipes, bench files and class schemes."""

import math
import re
import tomllib
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import tomli_w
from pydantic import BaseModel, ValidationError

from creepage.atomic import atomic_path
from creepage.errors import CreepageError, explain

M = TypeVar("M", bound=BaseModel)

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_FAULTS_NAMED = 4


def load_toml(path: Path, model: type[M]) -> M:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise CreepageError(f"{path} is too large for a settings file. Choose a TOML file.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise CreepageError(f"{explain(error)}. Check the name of the file.") from error
    except UnicodeDecodeError:
        raise CreepageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise CreepageError(f"{path}{_syntax_fault(text, str(error))}") from None
    return validated(model, data, str(path))


def validated(
    model: type[M], data: Any, where: str, label: Callable[[Sequence[Any]], str] | None = None
) -> M:
    """Keys may be in any letter case. An unknown one is refused: it is usually a misspelling.

    `label` gives a form's name for a key, or nothing.
    """
    try:
        return model.model_validate(_folded(data, where), extra="forbid")
    except ValidationError as error:
        faults = [_fault(model, found, label) for found in error.errors()[:MAX_FAULTS_NAMED]]
        raise CreepageError(f"{where}: {' '.join(faults)}") from None


def save_toml(path: Path, model: BaseModel, replace: bool = False) -> None:
    """TOML has no null, so a field that is None is left out."""
    text = tomli_w.dumps(model.model_dump(mode="json", exclude_none=True, by_alias=True))
    with atomic_path(path, replace=replace) as temporary:
        temporary.write_text(text, encoding="utf-8")


def _folded(data: Any, where: str, keys: Sequence[str | int] = ()) -> Any:
    if len(keys) > MAX_DEPTH:
        raise CreepageError(f"{where}: {keys[0]} is nested too deeply to be a setting. Remove it.")
    if isinstance(data, float) and not math.isfinite(data):
        raise CreepageError(f"{where}: {_path(keys)} is {data}. Give a number.")
    if isinstance(data, list):
        return [_folded(item, where, [*keys, index]) for index, item in enumerate(data)]
    if not isinstance(data, dict):
        return data
    folded = {}
    for typed, value in data.items():
        key = str(typed).strip().lower()
        if key in folded:
            raise CreepageError(f"{where}: {_path([*keys, key])} is given twice. Remove one.")
        folded[key] = _folded(value, where, [*keys, key])
    return folded


def _fault(model: type[BaseModel], found: Any, label: Callable[[Any], str] | None) -> str:
    key = (label and label(found["loc"])) or _path(found["loc"])
    if found["type"] == "missing":
        return f"{key} is missing. Add it."
    if found["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"{key} is not a known key. {_nearest_key(model, found['loc'][-1])}"
    if found["type"] == "value_error":
        reason = str(found["ctx"]["error"]).rstrip(".")
        return f"{key}: {reason}." if key else f"{reason}."
    reason = "It should be a table" if found["type"] == "model_type" else found["msg"]
    return f"{key or 'The content'} is {found['input']!r:.60}. {reason.replace('Input', 'It')}."


def _nearest_key(model: type[BaseModel], typed: str) -> str:
    schema = model.model_json_schema()
    tables = [schema, *schema.get("$defs", {}).values()]
    known = {key for table in tables for key in table.get("properties", ())}
    if typed in known:
        return "It belongs in another table."
    nearest = get_close_matches(typed, sorted(known), n=1)
    return f"Did you mean {nearest[0]}?" if nearest else "Remove it."


def _path(keys: Sequence[str | int]) -> str:
    parts = (f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in keys)
    return "".join(parts).removeprefix(".")


def _syntax_fault(text: str, fault: str) -> str:
    place = re.search(r" \(at line (\d+), column \d+\)", fault)
    if not place:
        return f" is not valid TOML: {fault}."
    line = text.split("\n")[int(place[1]) - 1].strip()
    if re.search(r"=\s*[-+]?\d+,\d", line):
        fix = "Write numbers with a decimal point, and no comma"
    elif re.search(r"""=\s*[^\s"'\[{]""", line) and not fault.startswith("Cannot"):
        fix = (
            'Put text, or a number with its unit, in straight "quotes"'
            "; true and false are lower case"
        )
    else:
        fix = f"{fault[: place.start()]}. Write key = value, and start a comment with #"
    return f", line {place[1]}: cannot read {line!r:.80}. {fix}."
