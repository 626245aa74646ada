"""Reading rows so that a damaged one is neither used nor silently left out."""

import sqlite3
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from creepage.campaign import checksums, rows
from creepage.campaign.checksums import ROWID, Row, StoredRow, TableLayout
from creepage.campaign.damage import Damage, Survey, survey
from creepage.campaign.folder import DamageError
from creepage.campaign.layout import DATABASE
from creepage.campaign.records import table_of
from creepage.errors import CreepageError

T = TypeVar("T")
NEWEST = "ORDER BY rowid DESC LIMIT 1"


class CheckedReader:
    """Each row is checked as it is read. That cannot show a row which a query fails to find, so a
    table and its indexes are also surveyed whole before the first query. Use it in a transaction.
    """

    def __init__(
        self, connection: sqlite3.Connection, folder: Path, *, has_checksums: bool
    ) -> None:
        self._connection, self._folder, self._has_checksums = connection, folder, has_checksums
        self._layouts = checksums.layouts(connection)
        self._kinds: dict[type, TableLayout] = {}
        self._surveys: dict[str, Survey] = {}
        self._indexes_sound: dict[str, bool] = {}
        self._seen = (0, 0)

    def forget(self, *tables: str) -> None:
        """Survey these tables, or else all, again before they are next used."""
        for table in tables or self._layouts:
            self._surveys.pop(table, None)
            self._indexes_sound.pop(table, None)

    def layout(self, table: str) -> TableLayout:
        if table not in self._layouts:
            raise DamageError(f"{DATABASE} has lost its table {table}.")
        return self._layouts[table]

    def layout_of(self, kind: type) -> TableLayout:
        if kind not in self._kinds:
            layout = self.layout(table_of(kind))
            if lost := set(rows.names(kind)) - set(layout.cell_names):
                raise DamageError(f"The table {layout.name} has lost {', '.join(sorted(lost))}.")
            self._kinds[kind] = layout
        return self._kinds[kind]

    def select(self, kind: type, equal: Mapping[str, Any], tail: str = "") -> list[Row]:
        """The rows whose cells equal `equal`, oldest first. `tail` is SQL for another order."""
        layout = self.layout_of(kind)
        if unknown := equal.keys() - rows.names(kind):
            raise CreepageError(f"{kind.__name__} has no field {', '.join(sorted(unknown))}.")
        if not (equal or tail):
            found, state = self.whole_table(layout)
            if state.damage:
                raise DamageError(state.damage[0].finding)
            return found
        cells = {name: rows.to_cell(value) for name, value in equal.items()}
        where = " AND ".join(f"[{name}] IS ?" for name in cells) or "1"
        found = self._connection.execute(
            f"SELECT {layout.selection} FROM {self.sound_rows(layout.name)}"
            f" WHERE {where} {tail or 'ORDER BY rowid'}",
            tuple(cells.values()),
        ).fetchall()
        if not (found and "id" in cells):  # No other row can have that id.
            # Whoever asks for the newest has no need of an older one.
            newest = found[0][ROWID] if found and tail == NEWEST else 0
            self.require_whole(layout.name, cells, after_rowid=newest)
        for row in found:
            if self._has_checksums and not layout.is_sound(row):
                self.forget()
                raise DamageError(f"Record {StoredRow(layout, row).title} is damaged.")
        return found

    def whole_table(self, layout: TableLayout) -> tuple[list[Row], Survey]:
        """The usable rows, from a fresh survey."""
        found = list(layout.scan(self._connection))
        if not self._has_checksums:
            return found, self._survey(layout.name)
        self._notice_other_programs()
        state = self._surveys[layout.name] = survey(self._connection, self._folder, layout, found)
        return [row for row in found if row[ROWID] not in state.unusable], state

    def decode(self, kind: type[T], found: list[Row]) -> list[T]:
        layout = self.layout_of(kind)
        decode, records = rows.decoder(kind, layout.columns), []  # type: ignore[arg-type]
        for row in found:
            try:
                records.append(decode(row))
            except (ValueError, TypeError) as error:
                raise DamageError(f"Record {StoredRow(layout, row).title} is damaged.") from error
        return records

    def damage(self, table: str) -> list[Damage]:
        return self._survey(table).damage

    def require_whole(self, table: str, cells: Mapping[str, Any], after_rowid: int = 0) -> None:
        """Raise if a row with these cells may be damaged or missing."""
        for damage in self.damage(table):
            if damage.may_match(cells, after_rowid):
                raise DamageError(damage.finding)

    def sound_rows(self, table: str) -> str:
        """What to put after FROM: the table, without any damaged row or index."""
        unusable = self._survey(table).unusable
        if self._has_sound_indexes(table) and not unusable:
            return table
        # The plus signs and the limit make SQLite read every row, instead of looking one up.
        return (
            f"(SELECT +rowid AS rowid, * FROM {table} NOT INDEXED"
            f" WHERE +rowid NOT IN ({', '.join(map(str, unusable))}) LIMIT -1) AS {table}"
        )

    def _has_sound_indexes(self, table: str) -> bool:
        if table not in self._indexes_sound:
            self._indexes_sound[table] = False
            with suppress(sqlite3.DatabaseError):
                check = self._connection.execute(f"PRAGMA integrity_check([{table}])")
                self._indexes_sound[table] = check.fetchall() == [("ok",)]
        return self._indexes_sound[table]

    def _survey(self, table: str) -> Survey:
        if not self._has_checksums:  # Its indexes are then the only second copy of any cell.
            damage = Damage(f"The table {table} of {DATABASE} is damaged.")
            return Survey([] if self._has_sound_indexes(table) else [damage])
        self._notice_other_programs()
        if table not in self._surveys:
            layout = self.layout(table)
            found = layout.scan(self._connection)
            self._surveys[table] = survey(self._connection, self._folder, layout, found)
        return self._surveys[table]

    def _notice_other_programs(self) -> None:
        """A commit that took no new serial was not Creepage's."""
        (version,) = self._connection.execute("PRAGMA data_version").fetchone()
        serial = checksums.last_serial(self._connection)
        if version != self._seen[0] and serial == self._seen[1]:
            self.forget()
        self._seen = version, serial
