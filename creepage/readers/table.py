"""Tables as people save them: manifests, wash logs and results, in CSV or XLSX."""

import io
import unicodedata
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path

from creepage.errors import CreepageError
from creepage.readers.cells import (
    AMBIGUOUS,
    Lines,
    cell_at,
    check_size,
    decimal_marks,
    key,
    naming,
    quoted,
    split_lines,
)
from creepage.readers.dates import day_first, parse_date
from creepage.readers.workbook import StoredNumber, sheets
from creepage.units import parse_number

MAX_MB = 50
MAX_ROWS = 200_000
_HEADER_WITHIN = 50


@dataclass(frozen=True)
class Row:
    table: "NamedRows"
    line: int
    cells: dict[str, str]

    def text(self, column: str) -> str:
        """Empty for an empty cell, and for an optional column that the table lacks."""
        return str(self.cells[column])

    def number(self, column: str) -> float:
        cell = self._filled(column)
        try:
            return self.table._number(cell, column)
        except CreepageError as error:
            raise self.error(f"{column} {error}") from None

    def date(self, column: str) -> datetime:
        cell = self._filled(column)
        try:
            return parse_date(cell, self.table._day_first[column])
        except CreepageError as error:
            raise self.error(f"{column} {error}") from None

    def error(self, message: str) -> CreepageError:
        """An error that names this row."""
        return CreepageError(f"{self.table.path.name}, line {self.line}: {message}")

    def _filled(self, column: str) -> str:
        if not self.cells[column]:
            raise self.error(f"{column} is empty. Fill it in, or delete the row.")
        return self.cells[column]


class NamedRows:
    """Rows by the column names that were asked for. `columns` are those that the file has."""

    def __init__(
        self, path: Path, header: list[str], names: Sequence[str], lines: Lines, separator: str
    ) -> None:
        places = _places(header, names)
        self.path = path
        #: Every heading in the file, as it is spelt there.
        self.headings = header
        self.columns = tuple(places)
        self.rows = [
            Row(self, line, dict.fromkeys(names, "") | _pick(cells, places))
            for line, cells in _body(lines, header, separator)
        ]
        typed = {
            name: {cell for row in self.rows if type(cell := row.cells[name]) is str}
            for name in places
        }
        self._day_first = {name: day_first(cells) for name, cells in typed.items()}
        self._marks = {name: decimal_marks(cells) for name, cells in typed.items()}
        self._table_marks = set().union(*self._marks.values()) or (
            {"."} if separator in (",", "") else set()
        )

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def _number(self, cell: str, column: str) -> float:
        if isinstance(cell, StoredNumber):
            return float(cell)
        doubt = AMBIGUOUS.fullmatch(cell)
        if not doubt:
            return parse_number(cell)
        grouped, decimal = cell.replace(doubt[1], ""), f"{cell}0"
        if (self._marks[column] or self._table_marks) == {doubt[1]}:
            return parse_number(decimal)
        if len(self._marks[column]) == 1:
            return parse_number(grouped)
        raise CreepageError(f"{quoted(cell)} is ambiguous. Write {grouped} or {decimal}.")


def read_table(
    path: Path | str, required: Sequence[str], optional: Sequence[str] = ()
) -> NamedRows:
    """Read the rows under the first header that has all the `required` columns."""
    path = Path(path)
    names = [*required, *optional]
    with naming(path):
        check_size(path, MAX_MB)
        nearest: dict[str, int] = {}
        for separator, lines in _splits(path):
            for line, header in islice(lines, _HEADER_WITHIN):
                places, keys = _places(header, names), [key(label) for label in header]
                if places and places.keys() >= set(required):
                    if twice := [name for name in places if keys.count(key(name)) > 1]:
                        raise CreepageError(f"line {line} has {twice[0]} twice. Keep one column.")
                    table = NamedRows(path, header, names, lines, separator)
                    if not table.rows:
                        raise CreepageError(f"there are no rows under the header on line {line}.")
                    return table
                nearest = max(nearest, places, key=len)
        missing = ", ".join(name for name in required if name not in nearest)
        raise CreepageError(
            f"there is no column {missing}. The header row must name {', '.join(required)}."
        )


def _places(header: list[str], names: Sequence[str]) -> dict[str, int]:
    keys = [key(label) for label in header]
    return {name: keys.index(key(name)) for name in names if key(name) in keys}


def _pick(cells: list[str], places: dict[str, int]) -> dict[str, str]:
    picked = {name: cell_at(cells, place) for name, place in places.items()}
    # The same name typed on a Mac, or pasted from a web page, must stay the same name.
    return {
        name: cell if cell.isascii() else unicodedata.normalize("NFC", cell).replace("\xa0", " ")
        for name, cell in picked.items()
    }


def _body(lines: Lines, header: list[str], separator: str) -> Lines:
    width = max(place for place, label in enumerate(header) if label) + 1
    for count, (line, cells) in enumerate(lines):
        if count == MAX_ROWS:
            raise CreepageError(f"there are over {MAX_ROWS:,} rows. Split the table.")
        if separator and any(cells[width:]) and (separator == "," or len(cells) > len(header)):
            raise CreepageError(
                f"line {line} has more cells than the header. Put quotes round any value with"
                f" {separator!r} in it, such as a number with a decimal comma."
            )
        # A quote left open swallows the rows after it.
        if separator and any(_holds_rows(cell, separator, width) for cell in cells):
            raise CreepageError(f"line {line} has a quote that is never closed. Close it.")
        if cells != header:
            yield line, cells


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    later = cell.splitlines()[1:]
    return bool(later) and all(line.count(separator) >= width - 1 for line in later if line)


def _splits(path: Path) -> Iterator[tuple[str, Lines]]:
    """Each sheet's rows, or the rows by each separator in turn. The right ones show the header."""
    if zipfile.is_zipfile(path):
        yield from (("", lines) for _, lines in sheets(path))
        return
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise CreepageError(
            'this is neither UTF-8 text nor an XLSX workbook. Save it as "CSV UTF-8" or as .xlsx.'
        ) from None
    for separator in ",;\t|":
        yield separator, split_lines(io.StringIO(text, newline=""), separator)
