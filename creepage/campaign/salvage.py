"""Gathering every row that can still be trusted, from the second copy and from the database."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from creepage.campaign import checksums, second_copy
from creepage.campaign.checksums import CHECKSUM, FIRST_CHECKED_FORMAT, Row, StoredRow, TableLayout
from creepage.campaign.clashes import clashing_rows, fits_files_better
from creepage.campaign.database import (
    READ_ERRORS,
    contradicts,
    copied_files,
    newer_format,
    open_file,
    tolerate_damaged_text,
)
from creepage.campaign.folder import StorageError
from creepage.campaign.layout import DATABASE, SECOND_COPY
from creepage.campaign.migration import newest_format, structural_faults
from creepage.campaign.records import stored_kinds
from creepage.campaign.stand_ins import holds_only_stand_ins, predates_rebuild
from creepage.campaign.truncation import completions
from creepage.name_lists import some

#: After a damaged page, look this many rowids past the last row that could be read.
_SEARCH_ROWS = 2000


@dataclass
class Salvage:
    #: (table, rowid) → the newest sound state of that row.
    rows: dict[tuple[str, int], StoredRow] = field(default_factory=dict)
    #: The same key → the name of a row that the database has in a damaged state.
    damaged: dict[tuple[str, int], str] = field(default_factory=dict)
    #: Table → the highest rowid that it is known to have had.
    last_rowids: dict[str, int] = field(default_factory=dict)
    damaged_lines: int = 0
    #: Serial → checksum, of every sound line of the second copy.
    lines: dict[int, int] = field(default_factory=dict)
    #: The tables that could not be read to their end.
    cut_off: list[str] = field(default_factory=list)
    #: Whether the database's tallies show that no row is lacking here.
    is_complete: bool = False
    #: Whether the campaign is known to have had later records than these.
    is_behind: bool = False
    doubts: list[str] = field(default_factory=list)

    @property
    def last_serial(self) -> int:
        return max((stored.serial for stored in self.rows.values()), default=0)

    def offer(self, stored: StoredRow) -> None:
        if stored.key not in self.rows or stored.serial > self.rows[stored.key].serial:
            self.rows[stored.key] = stored


def salvage(folder: Path) -> Salvage:
    found = Salvage()
    for stored in second_copy.read_lines(folder):
        if stored is None:
            found.damaged_lines += 1
        elif stored.layout.format > newest_format():
            raise StorageError(newer_format(folder, stored.layout.format))
        else:
            found.offer(stored)
            found.lines[stored.serial] = stored.row[CHECKSUM]
    if (folder / DATABASE).is_file():
        with copied_files(folder) as path, suppress(*READ_ERRORS), ExitStack() as opened:
            paths = completions(path)
            readings = [opened.enter_context(closing(open_file(each))) for each in paths]
            for old in readings:
                old.execute("PRAGMA cell_size_check = OFF")  # One bad cell would hide its page.
                tolerate_damaged_text(old)
            _read_database(readings, folder, found)
    if found.last_serial < second_copy.reached_serial(folder):
        found.is_behind = True
    return found


def _read_database(readings: list[sqlite3.Connection], folder: Path, found: Salvage) -> None:
    """There are two readings of a file that was cut short. Only rows that agree are real."""
    old, *others = readings
    version = checksums.format_of(old)
    if version > newest_format():
        raise StorageError(
            f"{newer_format(folder, version)} If no newer Creepage has opened it, {DATABASE} is"
            " damaged: move it out of the folder, and rebuild again."
        )
    if version < 1:
        return
    held, damaged, cut_off = list[StoredRow](), list[StoredRow](), []
    for layout in checksums.layouts(old).values():
        readable = list(_readable_rows(old, layout))
        for other in others:
            agreed = set(_readable_rows(other, layout))
            readable = [row for row in readable if row in agreed]
        if not _reads_whole(old, layout, len(readable)):
            cut_off.append(layout.name)
        for row in readable:
            is_sound = version < FIRST_CHECKED_FORMAT or layout.is_sound(row)
            (held if is_sound else damaged).append(StoredRow(layout, row))
    if predates_rebuild(old, found.rows.values()):
        if not holds_only_stand_ins(found.rows.values()):
            found.doubts.append(
                f"{DATABASE} is from before this campaign was rebuilt from its capture files, and"
                " other records have been made since. The two cannot be merged, so its records"
                " were not used."
            )
            return
        found.rows.clear()
    elif (clashes := clashing_rows(held, found.rows, found.lines)) or _is_foreign(old, found):
        if not fits_files_better(folder, held, found.rows.values()):
            found.doubts.append(_disagreement(DATABASE, SECOND_COPY, clashes))
            return
        found.doubts.append(_disagreement(SECOND_COPY, DATABASE, []))
        found.rows.clear()
        found.damaged_lines = 0
    copied_up_to = found.last_serial
    found.cut_off = [] if copied_up_to else cut_off
    found.damaged = {stored.key: stored.title for stored in damaged}
    for stored in held:
        found.offer(stored)
    if version >= FIRST_CHECKED_FORMAT:
        _compare_with_tallies(old, found)
    elif not copied_up_to:
        with suppress(*READ_ERRORS):
            found.is_complete = not (others or structural_faults(old))
        if not found.is_complete:
            found.doubts.append(
                f"{DATABASE} was damaged, and its format had no checksums. Compare the labels with"
                " a backup or with your notes."
            )


def _disagreement(unused: str, used: str, clashes: list[StoredRow]) -> str:
    examples = f", such as {some([stored.title for stored in clashes])}" if clashes else ""
    return (
        f"{unused} disagreed with {used}: it is from another campaign, or from another copy of"
        f" this one. Its records were not used{examples}."
    )


def _compare_with_tallies(old: sqlite3.Connection, found: Salvage) -> None:
    totals = Counter[str]()
    for stored in found.rows.values():
        totals[stored.layout.name] += stored.row[CHECKSUM]
    tallies = {table: checksums.tally(old, table) for table in stored_kinds()}
    found.last_rowids = {table: tally.last_rowid for table, tally in tallies.items()}
    found.is_complete = all(
        totals[table] == tally.checksum_total for table, tally in tallies.items()
    )


def _is_foreign(old: sqlite3.Connection, found: Salvage) -> bool:
    newest = max(found.rows.values(), key=lambda stored: stored.serial, default=None)
    identity = found.rows.get(("identity", 1))
    with suppress(*READ_ERRORS):
        layout = checksums.layouts(old).get("identity")
        if identity and layout and (row := layout.fetch(old, 1)):
            trusted = layout.format < FIRST_CHECKED_FORMAT or layout.is_sound(row)
            if trusted and layout.cells(row) != identity.cells:
                return True
        if newest and checksums.last_serial(old) >= newest.serial:
            return contradicts(old, newest)
    return False


def _reads_whole(old: sqlite3.Connection, layout: TableLayout, rows: int) -> bool:
    with suppress(*READ_ERRORS):
        return sum(1 for _ in layout.scan(old)) == rows
    return False


def _readable_rows(old: sqlite3.Connection, layout: TableLayout) -> Iterator[Row]:
    last = 0
    with suppress(*READ_ERRORS):
        for row in layout.scan(old):
            last += 1
            yield row
        return
    rowid = last
    while (rowid := rowid + 1) <= last + _SEARCH_ROWS:
        with suppress(*READ_ERRORS):
            if found := layout.fetch(old, rowid):
                last = rowid
                yield found
