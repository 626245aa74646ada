"""Quantities and flags in a table's cells."""

import re

from creepage.errors import CreepageError
from creepage.readers.table import Row

_YES = {"yes", "y", "true", "1", "x", "simulated"}
_NO = {"", "no", "n", "false", "0"}


def is_bare_number(cell: str) -> bool:
    return bool(cell) and not re.search(r"[^\d\s.,'’eE+−-]", cell)


def quantity_text(row: Row, column: str, column_unit: str) -> str:
    """The cell with its unit: its own, or else the column's. Empty for an empty cell."""
    cell = row.text(column)
    if column_unit and is_bare_number(cell):
        return f"{row.number(column)!r} {column_unit}"
    return cell


def is_yes(cell: str, column: str) -> bool:
    if cell.casefold() not in _YES | _NO:
        raise CreepageError(f"{column} is {cell!r}. Write yes or no.")
    return cell.casefold() in _YES
