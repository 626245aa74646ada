"""Reading rows so that a damaged one is neither used nor silently left out."""

import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import suppress
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

from creepage.campaign import checksums, rows
from creepage.campaign.checksums import ROWID, Row, StoredRow, TableLayout
from creepage.campaign.damage import Damage, Survey, about_mended, survey
from creepage.campaign.folder import DamageError
from creepage.campaign.layout import DATABASE
from creepage.campaign.records import table_of
from creepage.errors import CreepageError
from creepage.notices import notify

T = TypeVar("T")
NEWEST = "ORDER BY rowid DESC LIMIT 1"


class CheckedReader:
    """Each row is checked as it is read. That cannot show a row which a query fails to find, so a
    table and its indexes are also surveyed whole before the first query. Use it in a transaction.

    A damaged row is read from the second copy, with a notice, if the table's tally confirms that.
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
        self.gives_notices = True
        self._noticed: set[str] = set()
        self._replacements = replacements = dict[str, list[Row]]()
        connection.create_function("replaced", 3, lambda name, n, cell: replacements[name][n][cell])

    def forget(self, *tables: str) -> None:
        """Survey these tables, or else all, again before they are next used."""
        for table in tables or self._layouts:
            self._surveys.pop(table, None)
            self._indexes_sound.pop(table, None)

    def layout(self, table: str) -> TableLayout:
        if table not in self._layouts:
            raise DamageError(f"{DATABASE} has lost its table {table}.", self._folder)
        return self._layouts[table]

    def layout_of(self, kind: type) -> TableLayout:
        if kind not in self._kinds:
            layout = self.layout(table_of(kind))
            if lost := set(rows.names(kind)) - set(layout.cell_names):
                finding = f"The table {layout.name} has lost {', '.join(sorted(lost))}."
                raise DamageError(finding, self._folder)
            self._kinds[kind] = layout
        return self._kinds[kind]

    def select(self, kind: type, equal: Mapping[str, Any], tail: str = "") -> list[Row]:
        """The rows whose cells equal `equal`, oldest first. `tail` is SQL for another order."""
        layout = self.layout_of(kind)
        if unknown := equal.keys() - rows.names(kind):
            raise CreepageError(f"{kind.__name__} has no field {', '.join(sorted(unknown))}.")
        if not (equal or tail):
            found, state = self.whole_table(layout)
            if state.unmended:
                raise DamageError(state.unmended[0].finding, self._folder)
            return found
        cells = {name: rows.to_cell(value) for name, value in equal.items()}
        found = self._matching(layout, cells, tail)
        if self._has_checksums and not all(map(layout.is_sound, found)):
            self.forget()  # The damage is newer than the survey.
            found = self._matching(layout, cells, tail)
            if unsound := [row for row in found if not layout.is_sound(row)]:
                raise self._damaged(layout, unsound[0])
        return found

    def rowid_to_change(self, kind: type, id: str) -> int:
        """Refused for a damaged row: its new checksum would hide the damage for good."""
        layout, (row, *_) = self.layout_of(kind), self.select(kind, {"id": id})
        if layout.fetch(self._connection, row[ROWID]) != row:
            raise self._damaged(layout, row)
        return row[ROWID]

    def _damaged(self, layout: TableLayout, row: Row) -> DamageError:
        return DamageError(f"Record {StoredRow(layout, row).title} is damaged.", self._folder)

    def _matching(self, layout: TableLayout, cells: Mapping[str, Any], tail: str) -> list[Row]:
        where = " AND ".join(f"[{name}] IS ?" for name in cells) or "1"
        found = self._connection.execute(
            f"SELECT {layout.selection} FROM {self.sound_rows(layout.name)}"
            f" WHERE {where} {tail or 'ORDER BY rowid'}",
            tuple(cells.values()),
        ).fetchall()
        if not (found and "id" in cells):  # No other row can have that id.
            # Whoever asks for the newest has no need of an older one.
            newest = found[0][ROWID] if found and tail.endswith(NEWEST) else 0
            self.require_whole(layout.name, cells, after_rowid=newest)
        return found

    def whole_table(self, layout: TableLayout) -> tuple[list[Row], Survey]:
        """The usable rows, from a fresh survey."""
        found = list(layout.scan(self._connection))
        if not self._has_checksums:
            return found, self._survey(layout.name)
        self._notice_other_programs()
        state = self._survey_afresh(layout, found)
        if state.damage:
            usable = [row for row in found if row[ROWID] not in state.unusable]
            found = sorted([*usable, *(state.replacements or ())], key=itemgetter(ROWID))
        return found, state

    def decode(self, kind: type[T], found: list[Row]) -> list[T]:
        layout = self.layout_of(kind)
        decode, records = rows.decoder(kind, layout.columns), []  # type: ignore[arg-type]
        for row in found:
            try:
                records.append(decode(row))
            except (ValueError, TypeError) as error:
                raise self._damaged(layout, row) from error
        return records

    def damage(self, table: str) -> list[Damage]:
        """That which the second copy does not make good."""
        return self._survey(table).unmended

    def require_whole(self, table: str, cells: Mapping[str, Any], after_rowid: int = 0) -> None:
        """Raise if a row with these cells may be damaged or missing."""
        for damage in self.damage(table):
            if damage.may_match(cells, after_rowid):
                raise DamageError(damage.finding, self._folder)

    def sound_rows(self, table: str) -> str:
        """What to put after FROM: the table, without any damaged row or index."""
        state = self._survey(table)
        if self._has_sound_indexes(table) and not (state.unusable or state.replacements):
            return table
        columns = self.layout(table).columns
        # The plus signs and the limit make SQLite read every row, instead of looking one up.
        names = ", ".join("+rowid AS rowid" if name == "rowid" else f"[{name}]" for name in columns)
        unusable = ", ".join(map(str, state.unusable))
        sql = f"SELECT {names} FROM {table} NOT INDEXED WHERE +rowid NOT IN ({unusable})"
        if state.replacements:
            self._replacements[table] = state.replacements
            cells = ", ".join(f"replaced('{table}', column1, {n})" for n in range(len(columns)))
            numbers = ", ".join(f"({n})" for n in range(len(state.replacements)))
            sql += f" UNION ALL SELECT {cells} FROM (VALUES {numbers})"
        return f"({sql} LIMIT -1) AS {table}"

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
            self._survey_afresh(layout, layout.scan(self._connection))
        return self._surveys[table]

    def _survey_afresh(self, layout: TableLayout, found: Iterable[Row]) -> Survey:
        state = self._surveys[layout.name] = survey(self._connection, self._folder, layout, found)
        is_mended = state.replacements is not None
        if is_mended and self.gives_notices and state.damage[0].finding not in self._noticed:
            self._noticed.add(state.damage[0].finding)
            notify(about_mended(state.damage, self._folder))
        return state

    def _notice_other_programs(self) -> None:
        """A commit that took no new serial was not Creepage's."""
        (version,) = self._connection.execute("PRAGMA data_version").fetchone()
        serial = checksums.last_serial(self._connection)
        if version != self._seen[0] and serial == self._seen[1]:
            self.forget()
        self._seen = version, serial
