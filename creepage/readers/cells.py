"""What tables and scope text have in common: labels, cells and the size of a file."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from creepage.errors import CreepageError

MAX_COLUMNS = 200

#: Each row's line number, and its cells.
Lines = Iterator[tuple[int, list[str]]]

#: In 1,234 or 1.234 the mark may be a decimal mark or a thousands separator.
AMBIGUOUS = re.compile(r"[-+−]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_DECIMAL = re.compile(r"[-+−]?[0-9.,\s']*([.,])[0-9]+(?:[eE][-+]?[0-9]+)?")


def key(label: str) -> str:
    """A label without its case, spacing and punctuation: "Voltage (kV)" is "voltage_kv"."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", label).casefold())


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that these cells clearly use as decimal marks."""
    return {
        number[1]
        for cell in cells
        if (number := _DECIMAL.fullmatch(cell))
        and cell.count(number[1]) == 1
        and not AMBIGUOUS.fullmatch(cell)
    }


def split_lines(lines: Iterable[str], separator: str) -> Lines:
    """The number of the line on which each row starts, and its cells. Empty rows are left out."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise CreepageError(
            f"line {line} cannot be split into cells. Look there for a quote that is never closed."
        ) from None


def cell_at(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def quoted(cell: str) -> str:
    return repr(cell if len(cell) <= 40 else f"{cell[:40]}…")


def check_size(path: Path, limit_mb: int) -> None:
    size = path.stat().st_size
    if not path.is_file():
        raise CreepageError("this is not a file. Name one file.")
    if not size:
        raise CreepageError("the file is empty. Save or copy it again.")
    if size > limit_mb * 1e6:
        raise CreepageError(
            f"the file has {size / 1e6:.0f} MB, and the limit is {limit_mb} MB. Save it in parts."
        )


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Start each error message with the name of the file."""
    try:
        yield
    except CreepageError as error:
        raise CreepageError(f"{path.name}: {error}") from None


@contextmanager
def damaged(kind: str) -> Iterator[None]:
    """For calls into a format's library, which may raise anything at all on a bad file."""
    try:
        yield
    except (CreepageError, PermissionError):
        raise
    except Exception as error:
        raise CreepageError(
            f"this {kind} is cut short, damaged or of a kind that cannot be read"
            f" ({quoted(str(error) or type(error).__name__)}). Copy it again, or save it as CSV."
        ) from None
