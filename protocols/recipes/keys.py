"""The tables and keys of a recipe, read off its model, and each value as a form shows it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from creepage.errors import CreepageError
from creepage.units import InUnit, parse_number
from protocols.prompts import Field
from protocols.recipes.labels import CHOICES, UNITS, label_of

_NUMBER = r"[-+−]?[0-9.,]+(?:[eE][-+−]?[0-9]+)?"
_DECIMAL_COMMA = r"([0-9]+),([0-9]+)"
_SPACED_THOUSANDS = r"(?<![0-9.])([1-9][0-9]{0,2})\s([0-9]{3})(?![0-9])"


@dataclass(frozen=True)
class RecipeKey:
    #: Such as "climate.soak_min".
    path: str
    unit: str
    #: Words → value.
    choices: dict[str, object]
    is_number: bool
    takes_one: bool
    takes_list: bool
    required: bool
    default: Any

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def label(self) -> str:
        return label_of(self.path)[0]

    @property
    def about(self) -> str:
        return label_of(self.path)[1]

    @property
    def field(self) -> Field:
        usual = self.text(self.default)
        hint = "" if self.required else f"empty for {usual}" if usual else "optional"
        return Field(self.path, self.label, usual, hint, tuple(self.choices), self.unit)

    def text(self, value: Any) -> str:
        if value is None:
            return ""
        if self.choices:
            return next(words for words, choice in self.choices.items() if choice == value)
        values, unit = value if isinstance(value, list) else [value], self.unit
        if not self.is_number:
            return "; ".join(map(str, values))
        if unit == "kV" and max(values) < 1:
            values, unit = [kilovolts * 1000 for kilovolts in values], "V"
        return f"{'; '.join(f'{number:.13g}' for number in values)} {unit}".strip()

    def value(self, text: str) -> object:
        """For the model to check. Numbers stay text, which it reads with their units."""
        if self.choices:
            return self.choices.get(text, text)
        if not self.takes_list:
            is_plain = self.is_number and not self.unit
            return _plain_number(text) if is_plain else text
        if self.unit == "kV":  # No climate has digits enough for a thousands separator.
            _refuse_ambiguous(text, _SPACED_THOUSANDS, joint="")
        items = _numbers(text) if self.is_number else _parts(text, ";")
        return items[0] if self.takes_one and len(items) == 1 and ";" not in text else items


@dataclass(frozen=True)
class RecipeTable:
    #: Empty for the keys at the top of the file.
    name: str
    optional: bool
    keys: tuple[RecipeKey, ...]

    @property
    def label(self) -> str:
        return label_of(self.name)[0]

    @property
    def about(self) -> str:
        return label_of(self.name)[1]


def tables_of(model: type[BaseModel]) -> list[RecipeTable]:
    top, tables = [], []
    for name, info in model.model_fields.items():
        parts = _walk(info.annotation)
        if inner := next(
            (p for p in parts if isinstance(p, type) and issubclass(p, BaseModel)), None
        ):
            keys = tuple(_key(f"{name}.{key}", each) for key, each in inner.model_fields.items())
            tables.append(RecipeTable(name, not info.is_required(), keys))
        else:
            top.append(_key(name, info))
    return [RecipeTable("", False, tuple(top)), *tables]


def _key(path: str, info: FieldInfo) -> RecipeKey:
    parts = [*_walk(info.annotation), *info.metadata]
    readers = (getattr(part, "func", None) for part in parts)
    unit = next((reader.unit for reader in readers if isinstance(reader, InUnit)), "")
    choices: dict[str, object] = {"no": False, "yes": True} if bool in parts else {}
    for part in parts:
        if get_origin(part) is Literal:
            choices = {CHOICES.get(word, word): word for word in get_args(part)}
    return RecipeKey(
        path,
        UNITS.get(unit, unit),
        choices,
        is_number=float in parts or int in parts,
        takes_one=get_origin(info.annotation) is not list,
        takes_list=any(get_origin(part) is list for part in parts),
        required=info.is_required(),
        default=None if info.is_required() else info.get_default(call_default_factory=True),
    )


def _walk(annotation: Any) -> Iterator[Any]:
    """An annotation, with every type and validator inside it."""
    yield annotation
    if get_origin(annotation) is not Literal:
        for inner in get_args(annotation):
            yield from _walk(inner)


def _plain_number(text: str) -> float | int:
    number = parse_number(text)
    return int(number) if number.is_integer() else number


def _parts(text: str, between: str) -> list[str]:
    return [part.strip() for part in re.split(between, text) if part.strip()]


def _refuse_ambiguous(text: str, pattern: str, joint: str) -> None:
    """With a semicolon in the text, nothing else between two digits separates values."""
    if ";" not in text and (pair := re.search(pattern, text)):
        raise CreepageError(
            f"{pair[0]} is ambiguous. Write {pair[1]}{joint}{pair[2]} for one value, or"
            f" {pair[1]}; {pair[2]} for two."
        )


def _numbers(text: str) -> list[str]:
    """A number with no unit of its own has that of the last."""
    _refuse_ambiguous(text, _DECIMAL_COMMA, joint=".")
    items = _parts(text, r";|,\s" if ";" in text else r",|\s+(?=[0-9])")
    unit = re.sub(f"^{_NUMBER}", "", items[-1]) if items else ""
    if items[1:] and unit == items[-1]:  # The unit chooser's text, after a last separator.
        items.pop()
    return [item + unit if re.fullmatch(_NUMBER, item) else item for item in items]
