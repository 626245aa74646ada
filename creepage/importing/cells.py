"""Quantities and flags in a table's cells."""

import re

from creepage.readers.table import Row
from creepage.units import parse_quantity

_YES = {"yes", "y", "true", "1", "x", "simulated"}
_NO = {"", "no", "n", "false", "0"}


def quantity_text(row: Row, column: str, column_unit: str) -> str:
    """The cell with its unit: its own, or else the column's. Empty for an empty cell."""
    cell = row.text(column)
    if column_unit and cell and not re.search(r"[^\d\s.,'’eE+−-]", cell):
        return f"{row.number(column)!r} {column_unit}"
    return cell


def quantity(row: Row, column: str, unit: str) -> float | None:
    """For a column whose name gives its `unit`. A cell may name another."""
    cell = row.text(column)
    if quantity_text(row, column, unit) != cell:
        return row.number(column)
    return parse_quantity(cell, unit, f"column {column}") if cell else None


def flag(row: Row, column: str) -> bool:
    cell = row.text(column).casefold()
    if cell not in _YES | _NO:
        raise row.error(f"{column} is {row.text(column)!r}. Write yes or no.")
    return cell in _YES
