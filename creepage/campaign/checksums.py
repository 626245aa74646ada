"""What makes damage to the database visible.

Each write gives its row the campaign's next serial number and a checksum. Each table has a tally
with the total of its checksums, which shows a row that has gone, or gone back to an older state.
All of this follows the schema, so a new column or table needs no change here.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

#: A row as `TableLayout.selection` gives it: these three, and then its cells.
Row = Sequence[Any]
CHECKSUM, ROWID, SERIAL = range(3)
#: Format 1 has no checksums.
FIRST_CHECKED_FORMAT = 2

# Damage can turn a cell into bytes, which JSON lacks.
_to_text = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=repr).encode


@dataclass(frozen=True)
class TableLayout:
    format: int
    name: str
    cell_names: tuple[str, ...]

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return ("checksum", "rowid", "serial", *self.cell_names)

    @cached_property
    def selection(self) -> str:
        # Not double quotes: SQLite would read the name of a missing column as a text.
        own = "checksum, rowid, serial" if self.format >= FIRST_CHECKED_FORMAT else "0, rowid, 0"
        return ", ".join([own, *(f"[{name}]" for name in self.cell_names)])

    @cached_property
    def _seed(self) -> int:
        return zlib.crc32(_to_text([self.format, self.name, self.cell_names]).encode())

    def checksum(self, row: Row) -> int:
        return zlib.crc32(_to_text(row[ROWID:]).encode(), self._seed)

    def is_sound(self, row: Row) -> bool:
        return row[CHECKSUM] == self.checksum(row)

    def cells(self, row: Row) -> dict[str, Any]:
        return dict(zip(self.cell_names, row[SERIAL + 1 :], strict=True))

    def scan(self, connection: sqlite3.Connection) -> Iterator[Row]:
        return connection.execute(f"SELECT {self.selection} FROM [{self.name}] NOT INDEXED")

    def fetch(self, connection: sqlite3.Connection, rowid: int) -> Row | None:
        sql = f"SELECT {self.selection} FROM [{self.name}] WHERE rowid = ?"
        return connection.execute(sql, (rowid,)).fetchone()


class StoredRow(NamedTuple):
    layout: TableLayout
    row: Row

    @property
    def key(self) -> tuple[str, int]:
        return self.layout.name, self.row[ROWID]

    @property
    def serial(self) -> int:
        return self.row[SERIAL]

    @property
    def cells(self) -> dict[str, Any]:
        return self.layout.cells(self.row)

    @property
    def title(self) -> str:
        """As a user knows it, such as "L0003 of washes"."""
        cells = self.cells
        name = cells.get("id") or f"row {self.row[ROWID]}"
        about = next((f" ({key} {cells[key]})" for key in ("coating", "run") if cells.get(key)), "")
        return f"{name} of {self.layout.name}{about}"


class Tally(NamedTuple):
    last_rowid: int = 0
    last_serial: int = 0
    checksum_total: int = 0


#: One object for each layout, since it caches what it works out.
table_layout = cache(TableLayout)


def format_of(connection: sqlite3.Connection) -> int:
    return connection.execute("PRAGMA user_version").fetchone()[0]


def layouts(connection: sqlite3.Connection) -> dict[str, TableLayout]:
    """The tables of records, parents before their children."""
    version, found = format_of(connection), {}
    tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    for (table,) in tables:
        listed = connection.execute("SELECT name FROM pragma_table_info(?)", (table,))
        names = {name for (name,) in listed}
        if "checksum" in names or version < FIRST_CHECKED_FORMAT:
            cell_names = tuple(sorted(names - {"checksum", "serial"}))
            found[table] = table_layout(version, table, cell_names)
    return found


def tally(connection: sqlite3.Connection, table: str) -> Tally:
    numbers = ", ".join(f"CAST(coalesce({name}, 0) AS INTEGER)" for name in Tally._fields)
    found = connection.execute(f"SELECT {numbers} FROM tallies WHERE name = ?", (table,))
    return Tally(*found.fetchone() or ())


def last_serial(connection: sqlite3.Connection) -> int:
    sql = "SELECT coalesce(max(CAST(last_serial AS INTEGER)), 0) FROM tallies"
    return connection.execute(sql).fetchone()[0]


def next_rowid(connection: sqlite3.Connection, table: str) -> int:
    """Never that of a row which has gone missing, so that `rebuild` can put it back."""
    (highest,) = connection.execute(f"SELECT coalesce(max(rowid), 0) FROM [{table}]").fetchone()
    return max(highest, tally(connection, table).last_rowid) + 1


def put_cells(
    connection: sqlite3.Connection, table: str, rowid: int, cells: Mapping[str, Any]
) -> None:
    # Where a table has a `number`, that is its rowid.
    cells = {name: cell for name, cell in cells.items() if name != "number"}
    columns, marks = "".join(f", [{name}]" for name in cells), ", ?" * len(cells)
    sql = f"INSERT INTO [{table}] (rowid{columns}) VALUES (?{marks})"
    connection.execute(sql, (rowid, *cells.values()))


def seal(connection: sqlite3.Connection, layout: TableLayout, rowid: int) -> StoredRow:
    """Give a row that was just written its serial and checksum."""
    # Read back, since SQLite stores 10 as 10.0 in some columns, and NaN as NULL.
    written = layout.fetch(connection, rowid)
    if written is None:
        raise sqlite3.DatabaseError(f"a new row of {layout.name} did not read back")
    row, before = list(written), tally(connection, layout.name)
    row[SERIAL] = last_serial(connection) + 1
    row[CHECKSUM] = layout.checksum(row)
    connection.execute(
        f"UPDATE [{layout.name}] SET serial = ?, checksum = ? WHERE rowid = ?",
        (row[SERIAL], row[CHECKSUM], rowid),
    )
    total = before.checksum_total + row[CHECKSUM] - (written[CHECKSUM] or 0)
    _put_tally(connection, layout.name, Tally(max(rowid, before.last_rowid), row[SERIAL], total))
    return StoredRow(layout, row)


def seal_all(connection: sqlite3.Connection, after_serial: int) -> None:
    """Accept every row as it stands, after a migration or a rebuild. Sound rows stay unchanged."""
    for layout in layouts(connection).values():
        changes, total, rowid, highest = [], 0, 0, 0
        for stored in layout.scan(connection):
            row = list(stored)
            if not layout.is_sound(row):
                row[SERIAL] = after_serial = after_serial + 1
                row[CHECKSUM] = layout.checksum(row)
                changes.append(row[: SERIAL + 1])
            total, rowid, highest = total + row[CHECKSUM], row[ROWID], max(highest, row[SERIAL])
        connection.executemany(
            f"UPDATE [{layout.name}] SET checksum = ?1, serial = ?3 WHERE rowid = ?2", changes
        )
        _put_tally(connection, layout.name, Tally(rowid, highest, total))


def reserve_rowids(connection: sqlite3.Connection, table: str, up_to: int) -> None:
    """So that no new record gets the number, and so the id, of a lost one."""
    sql = "UPDATE tallies SET last_rowid = max(last_rowid, ?) WHERE name = ?"
    connection.execute(sql, (up_to, table))


def _put_tally(connection: sqlite3.Connection, table: str, new: Tally) -> None:
    connection.execute("REPLACE INTO tallies VALUES (?, ?, ?, ?)", (table, *new))
