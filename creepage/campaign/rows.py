"""Records to table rows and back."""

import json
from collections.abc import Callable, Sequence
from dataclasses import fields
from enum import EnumType
from functools import cache
from operator import itemgetter
from typing import Any, TypeVar, get_origin

import numpy as np

T = TypeVar("T")


def to_json(value: Any) -> str:
    """NaN and infinity become null: one failed reading must not stop a record from being kept."""
    text = json.dumps(value, default=lambda number: number.tolist())
    if "NaN" in text or "Infinity" in text:
        return json.dumps(json.loads(text, parse_constant=lambda _: None))
    return text


def to_cell(value: Any) -> Any:
    if isinstance(value, dict | list | tuple):
        return to_json(value)
    if isinstance(value, str):  # A file's name may hold bytes that are not text.
        return value.encode(errors="replace").decode()
    # SQLite would store a NumPy scalar as its bytes.
    return value.item() if isinstance(value, np.generic) else value


def names(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind))


def to_cells(record: Any) -> dict[str, Any]:
    return {
        field.name: (to_json if field.type is Any else to_cell)(getattr(record, field.name))
        for field in fields(record)
    }


@cache
def decoder(kind: type[T], columns: tuple[str, ...]) -> Callable[[Sequence[Any]], T]:
    """Makes a record from a row with these columns."""
    wanted = names(kind)
    pick = itemgetter(*map(columns.index, wanted))
    readers = [(field.name, read) for field in fields(kind) if (read := _reader(field.type))]  # type: ignore[arg-type]

    def decode(row: Sequence[Any]) -> T:
        values = dict(zip(wanted, pick(row), strict=True))
        for name, read in readers:
            values[name] = read(values[name])
        # A frozen class's `__init__` would take as long as all the rest of a listing.
        record = object.__new__(kind)
        record.__dict__.update(values)
        return record

    return decode


def _reader(annotation: Any) -> Callable[[Any], Any] | None:
    if annotation is Any or get_origin(annotation) in (dict, list):
        return _from_json
    return annotation if annotation is bool or isinstance(annotation, EnumType) else None


def _from_json(text: str) -> Any:
    # Most are empty, and parsing them would take a tenth of a listing's time.
    return [] if text == "[]" else {} if text == "{}" else json.loads(text)
