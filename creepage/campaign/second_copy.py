"""The second copy of a campaign's records: a line of JSON for each row that was ever written.

Lines are added after the database has committed, in the order of their serials. So the copy may lag
behind after a kill, until the next writer catches up, but it is never ahead of a sound database.
A writer leaves a note while it may lag. Without that note, a copy that is short has been damaged.
Another note stays, and shows when older files were put in place of both copies.
"""

import heapq
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from creepage.atomic import sync_folder
from creepage.campaign import checksums
from creepage.campaign.checksums import CHECKSUM, ROWID, SERIAL, StoredRow, TableLayout
from creepage.campaign.layout import CACHE, SECOND_COPY

_TAIL_BYTES = 1 << 14
#: Holds the serial up to which the copy is known to be on disk.
_LAG_NOTE = f"{CACHE}/second-copy"
#: Holds the highest serial that both copies have had on disk.
_REACHED_NOTE = f"{CACHE}/reached"


def to_line(stored: StoredRow) -> bytes:
    layout, row = stored
    line = {
        "format": layout.format,
        "table": layout.name,
        "rowid": row[ROWID],
        "serial": row[SERIAL],
        "checksum": row[CHECKSUM],
        "cells": stored.cells,
    }
    return json.dumps(line, separators=(",", ":"), default=repr).encode() + b"\n"


def from_line(line: bytes) -> StoredRow | None:
    """None if the line is damaged."""
    try:
        read = json.loads(line)
        layout = checksums.table_layout(read["format"], read["table"], tuple(read["cells"]))
        row = (read["checksum"], read["rowid"], read["serial"], *read["cells"].values())
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    return StoredRow(layout, row) if layout.is_sound(row) else None


def read_lines(folder: Path) -> Iterator[StoredRow | None]:
    """Oldest first, with None for a damaged line. A last line that a kill cut short is left out."""
    if (folder / SECOND_COPY).is_file():
        with (folder / SECOND_COPY).open("rb") as file:
            for line in file:
                if (stored := from_line(line)) or line.endswith(b"\n"):
                    yield stored
                if not line.endswith(b"\n"):
                    return  # A writer may be adding the rest of it.


def last_row(folder: Path) -> StoredRow | None:
    if not (folder / SECOND_COPY).is_file():
        return None
    with (folder / SECOND_COPY).open("rb") as file:
        return _tail(file)[0]


def allow_lag(folder: Path, after_serial: int) -> None:
    """Call it before the database gets rows that the copy lacks."""
    _write_note(folder / _LAG_NOTE, after_serial)


def note_reached(folder: Path, serial: int) -> None:
    _write_note(folder / _REACHED_NOTE, serial)


def reached_serial(folder: Path) -> int:
    """How far the records are known to have come; 0 if that is not known."""
    try:
        return int((folder / _REACHED_NOTE).read_bytes())
    except (OSError, ValueError):
        return 0


def _write_note(path: Path, serial: int) -> None:
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"%d" % serial)


def due_serial(folder: Path, last_serial: int) -> int:
    """How far the copy must reach, for a database that has come this far."""
    try:
        return min(last_serial, int((folder / _LAG_NOTE).read_bytes()))
    except FileNotFoundError:
        return last_serial
    except (OSError, ValueError):  # It is being written.
        return 0


def _tail(file: BinaryIO) -> tuple[StoredRow | None, int]:
    """The last sound line, and where the last whole line ends."""
    size, reach = file.seek(0, os.SEEK_END), _TAIL_BYTES
    while True:
        start = file.seek(max(0, size - reach))
        *lines, unfinished = file.read(size - start).split(b"\n")
        last = next(filter(None, map(from_line, reversed(lines))), None)
        if last or not start:
            return last, size - len(unfinished)
        reach *= 8


def rows_after(connection: sqlite3.Connection, serial: int) -> Iterator[StoredRow]:
    """The database's sound rows that were written after that serial, in their order."""

    def of_table(layout: TableLayout) -> Iterator[StoredRow]:
        sql = f"SELECT {layout.selection} FROM [{layout.name}] WHERE serial > ? ORDER BY serial"
        for row in filter(layout.is_sound, connection.execute(sql, (serial,))):
            yield StoredRow(layout, row)

    behind = [
        of_table(layout)
        for layout in checksums.layouts(connection).values()
        if checksums.tally(connection, layout.name).last_serial > serial
    ]
    return heapq.merge(*behind, key=lambda stored: stored.serial)


class SecondCopyWriter:
    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self._path, self._connection = folder / SECOND_COPY, connection
        #: The file's size and last serial, as this object left it.
        self._left_at: tuple[int, int] | None = None
        self._lags = True

    def append(self, committed: Sequence[StoredRow], *, sync: bool) -> None:
        """Add the rows of a commit, and whatever else the file lacks."""
        is_new, self._lags = not self._path.exists(), True
        with self._path.open("a+b") as file:
            size = file.seek(0, os.SEEK_END)
            rows: Iterable[StoredRow] = committed
            if committed and self._left_at == (size, committed[0].serial - 1):
                serial = committed[0].serial - 1
            else:
                last, end = _tail(file)
                if end < size:
                    file.truncate(end)
                serial = last.serial if last else 0
                rows = rows_after(self._connection, serial)
            for stored in rows:
                file.write(to_line(stored))
                serial = stored.serial
            file.flush()
            self._left_at = file.seek(0, os.SEEK_END), serial
            # It follows the database's setting, which tests turn off for speed.
            if sync and self._connection.execute("PRAGMA synchronous").fetchone()[0]:
                os.fsync(file.fileno())
        if is_new:
            sync_folder(self._path.parent)
        if sync:
            allow_lag(self._path.parent, serial)
            note_reached(self._path.parent, serial)
        self._lags = False

    def catch_up(self) -> None:
        self.append((), sync=True)

    def close(self) -> None:
        if not self._lags:
            with suppress(OSError):
                (self._path.parent / _LAG_NOTE).unlink()
