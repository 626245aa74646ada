"""Finding the damaged rows of a table, and telling which questions they bear on."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from creepage.campaign import checksums, second_copy
from creepage.campaign.checksums import CHECKSUM, ROWID, SERIAL, Row, StoredRow, TableLayout
from creepage.campaign.folder import rebuild_advice
from creepage.campaign.layout import DATABASE


@dataclass(frozen=True)
class Damage:
    finding: str
    #: The row as it should be, from the second copy. None if that is not known.
    copy: StoredRow | None = None

    def may_match(self, cells: Mapping[str, Any], after_rowid: int) -> bool:
        """Judged by the copy, since the damage may be in the very cell that is asked about."""
        if self.copy is None:
            return True
        return self.copy.row[ROWID] > after_rowid and cells.items() <= self.copy.cells.items()


@dataclass(frozen=True)
class Survey:
    damage: list[Damage] = field(default_factory=list)
    #: The rowids of rows that are there, but must not be used.
    unusable: frozenset[int] = frozenset()
    #: What the second copy has in place of the damaged and missing rows, provided that the tally
    #: proves the table whole with them. None otherwise.
    replacements: list[Row] | None = None

    @property
    def unmended(self) -> list[Damage]:
        return self.damage if self.replacements is None else []


def survey(
    connection: sqlite3.Connection, folder: Path, layout: TableLayout, rows: Iterable[Row]
) -> Survey:
    """Check all the rows of a table. Call it within a transaction."""
    total, previous, in_order = 0, 0, True
    broken: list[Row] = []
    for row in rows:
        if layout.is_sound(row):
            total += row[CHECKSUM]
        else:
            broken.append(row)
        in_order, previous = in_order and row[ROWID] > previous, row[ROWID]
    if not in_order:
        return Survey([Damage(f"The table {layout.name} of {DATABASE} is damaged.")])
    if not broken and total == checksums.tally(connection, layout.name).checksum_total:
        return Survey()
    return _name_damage(connection, folder, layout, broken)


def mend(connection: sqlite3.Connection, folder: Path) -> list[Damage]:
    """In a private copy of a database, replace each damaged row that the second copy makes good."""
    mended = []
    connection.executescript("PRAGMA foreign_keys = OFF; BEGIN")
    for layout in checksums.layouts(connection).values():
        state = survey(connection, folder, layout, layout.scan(connection))
        if state.replacements is not None:
            for rowid in state.unusable:
                connection.execute(f"DELETE FROM [{layout.name}] WHERE rowid = ?", (rowid,))
            for row in state.replacements:
                seal = {"serial": row[SERIAL], "checksum": row[CHECKSUM]}
                checksums.put_cells(connection, layout.name, row[ROWID], layout.cells(row) | seal)
            mended += state.damage
    connection.execute("COMMIT")
    return mended


def about_mended(damage: Sequence[Damage], folder: Path) -> str:
    more = f" So are {len(damage) - 1} more." if damage[1:] else ""
    return (
        f"{damage[0].finding}{more} The second copy of the records is used instead, so results are"
        f" right, but the database needs repair. {rebuild_advice(folder)}"
    )


def _name_damage(
    connection: sqlite3.Connection, folder: Path, layout: TableLayout, broken: list[Row]
) -> Survey:
    sound = {
        row[ROWID]: row[: SERIAL + 1] for row in layout.scan(connection) if layout.is_sound(row)
    }
    expected, newest = checksums.tally(connection, layout.name), checksums.last_serial(connection)
    copies: dict[int, StoredRow] = {}
    for stored in filter(None, second_copy.read_lines(folder)):
        rowid = stored.row[ROWID]
        # Later lines are of a writer that has gone on since this transaction began.
        is_ours = stored.layout.name == layout.name and stored.serial <= newest
        if is_ours and (rowid not in sound or stored.serial > sound[rowid][SERIAL]):
            copies[rowid] = stored
    unusable = frozenset(row[ROWID] for row in broken) | (copies.keys() & sound.keys())
    damage = [
        Damage(
            f"Record {copy.title} is {'damaged' if rowid in unusable else 'missing'}.",
            copy if copy.layout == layout else None,
        )
        for rowid, copy in copies.items()
    ]
    repaired = sound | {rowid: copy.row for rowid, copy in copies.items()}
    if sum(row[CHECKSUM] for row in repaired.values()) != expected.checksum_total:
        unknown = [row for row in broken if row[ROWID] not in copies]
        damage += [Damage(f"Record {StoredRow(layout, row).title} is damaged.") for row in unknown]
        if not unknown:
            damage.append(Damage(f"The table {layout.name} lacks a record, or its tally is wrong."))
        return Survey(damage, unusable)
    if not damage:
        added = ", ".join(StoredRow(layout, row).title for row in broken)
        damage.append(Damage(f"Record {added} was not written by Creepage."))
    fit = all(copy.layout == layout for copy in copies.values())
    return Survey(damage, unusable, [copy.row for copy in copies.values()] if fit else None)
