"""The questions that a campaign's records answer. One that needs a damaged row raises."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from creepage.campaign import rows
from creepage.campaign.checked_reader import NEWEST, CheckedReader
from creepage.campaign.checksums import ROWID
from creepage.campaign.database import explained, patiently
from creepage.campaign.folder import DamageError
from creepage.campaign.records import Amendment, Coating, Entry, Record, Run
from creepage.campaign.stand_ins import STAND_IN_NOTE
from creepage.errors import CreepageError

R = TypeVar("R", bound=Record)
T = TypeVar("T")


class RecordQueries:
    def __init__(
        self, folder: Path, connection: sqlite3.Connection, *, has_checksums: bool
    ) -> None:
        self.folder = folder
        self._turn = threading.RLock()
        self._connection = connection
        self._reader = CheckedReader(connection, folder, has_checksums=has_checksums)

    @property
    def uuid(self) -> str:
        """Tells this campaign, and its backups, from any other."""
        with self._reading():
            return self._ask(f"SELECT uuid FROM {self._rows_of('identity')}")[0][0]

    @property
    def revision(self) -> int:
        """The number of the latest amendment. Exports and models note it, to know when stale."""
        with self._reading():
            sql = f"SELECT coalesce(max(number), 0) FROM {self._rows_of('amendments')}"
            return self._ask(sql)[0][0]

    def query(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        """Plain SQL. Nothing that it reads is checked, and what it writes counts as damage."""
        with self._turn, explained(self.folder):
            return self._ask(sql, values)

    def check_afresh(self, *kinds: type[Record]) -> None:
        """Look for damage again, before work that must miss no row: a window stays open long."""
        with self._turn:
            self._reader.forget(*(kind.table for kind in kinds))

    def all(self, kind: type[R], **equal: Any) -> list[R]:
        """The records whose fields equal `equal`, oldest first."""
        return self._select(kind, equal)

    def all_with_copies(self, kind: type[R]) -> tuple[list[R], dict[str, str]]:
        """As `all`. Also says, by id, what is wrong with those that are from the second copy."""
        with self._reading():
            found, survey = self._reader.whole_table(self._reader.layout_of(kind))
            if survey.unmended:
                unknown = next(damage for damage in survey.unmended if damage.copy is None)
                raise DamageError(unknown.finding, self.folder)
            problems = {
                damage.copy.cells["id"]: f"{damage.finding} It is shown from the second copy."
                for damage in survey.damage
                if damage.copy
            }
            return self._reader.decode(kind, found), problems

    def find(self, kind: type[R], **equal: Any) -> R | None:
        """The newest such record, if there is one."""
        return next(iter(self._select(kind, equal, NEWEST)), None)

    def get(self, kind: type[R], id: str) -> R:
        found = self.find(kind, id=id)
        if found is None:
            raise CreepageError(f"The campaign has no {kind.__name__.lower()} {id!r}.")
        return found

    def count(self, kind: type[Record], **equal: Any) -> int:
        where = " AND ".join(f"[{name}] IS ?" for name in equal) or "1"
        with self._reading():
            sql = f"SELECT count(*) FROM {self._rows_of(kind.table, **equal)} WHERE {where}"
            return self._ask(sql, [rows.to_cell(value) for value in equal.values()])[0][0]

    def amendments(self, **equal: Any) -> list[Amendment]:
        return self._select(Amendment, equal)

    def journal(self, **equal: Any) -> list[Entry]:
        return self._select(Entry, equal)

    def journal_without(self, run: str, kind: str) -> list[Entry]:
        unwanted = kind.replace("'", "''")
        return self._select(Entry, {"run": run}, f"AND kind != '{unwanted}' ORDER BY rowid")

    def journal_of_kinds(self, run: str, kinds: Sequence[str]) -> list[Entry]:
        """In the order in which they were written, which a clock that was set would not give."""
        with self._reading():
            wanted = ({"run": run, "kind": kind} for kind in kinds)
            found = [row for equal in wanted for row in self._reader.select(Entry, equal)]
            return self._reader.decode(Entry, sorted(found, key=lambda row: row[ROWID]))

    def last_entry(self, **equal: Any) -> Entry | None:
        return next(iter(self._select(Entry, equal, NEWEST)), None)

    def last_entry_with(self, run: str, kind: str, keys: Sequence[str]) -> Entry | None:
        """The newest whose data has these keys, each within the one before."""
        path = "".join(f".{json.dumps(key)}" for key in keys).replace("'", "''")
        # Damaged text passes, so that its row is reported.
        has_keys = f"CASE WHEN json_valid(data) THEN json_type(data, '${path}') NOTNULL ELSE 1 END"
        found = self._select(Entry, {"run": run, "kind": kind}, f"AND {has_keys} {NEWEST}")
        return next(iter(found), None)

    def stream_journal(self, run: str, kind: str) -> Iterator[Entry]:
        """A few entries at a time, since a wetting test has thousands."""
        after = 0
        while True:
            with self._reading():
                tail = f"AND rowid > {after} ORDER BY rowid LIMIT 100"
                batch = self._reader.select(Entry, {"run": run, "kind": kind}, tail)
            if not batch:
                return
            yield from self._reader.decode(Entry, batch)
            after = batch[-1][ROWID]

    def last_entry_of_runs(self, kind: str, **run_has: Any) -> Entry | None:
        """The newest entry of this kind in any run whose fields equal `run_has`."""
        where = "".join(f" AND runs.[{name}] = ?" for name in run_has)
        with self._reading():
            entries, runs = self._reader.sound_rows("journal"), self._reader.sound_rows("runs")
            found = self._ask(
                f"SELECT number, run FROM {entries} CROSS JOIN {runs} ON runs.id = run"
                f" WHERE kind = ?{where} ORDER BY number DESC LIMIT 1",
                (kind, *run_has.values()),
            )
            number, run = found[0] if found else (0, None)
            self._reader.require_whole("journal", {"kind": kind}, after_rowid=number)
            self._reader.require_whole("runs", run_has)
            return self.last_entry(run=run, kind=kind) if found else None

    def runs_without(self, kind: str) -> list[Run]:
        """The runs whose journal has no entry of this kind, oldest first. Not the lost ones."""
        with self._reading():
            having = f"SELECT run FROM {self._rows_of('journal', kind=kind)} WHERE kind = ?"
            runs = self._all_except(Run, having, (kind,))
        return [run for run in runs if run.note != STAND_IN_NOTE]

    def unlabelled_coatings(self) -> list[Coating]:
        """Those with neither a wash nor an outcome, oldest first."""
        with self._reading():
            labelled = (
                f"SELECT coating FROM {self._rows_of(each)}" for each in ("washes", "outcomes")
            )
            return self._all_except(Coating, " UNION ".join(labelled))

    @property
    def journal_ends_at(self) -> float:
        """The latest time of any sound entry in any run's journal; 0 if there is none."""
        with self._reading():
            sql = f"SELECT coalesce(max(at), 0) FROM {self._reader.sound_rows('journal')}"
            return self._ask(sql)[0][0]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Rows and their tally must be of one moment."""
        with self._turn, explained(self.folder):
            if self._connection.in_transaction:
                yield
                return
            try:
                self._connection.execute("BEGIN")
                yield
            finally:
                self._connection.rollback()

    def _begin_writing(self) -> None:
        # SQLite waits for another program's lock only if it is asked for at the start.
        with explained(self.folder):
            patiently(self._connection, "BEGIN IMMEDIATE")

    def _ask(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        return self._connection.execute(sql, values).fetchall()

    def _rows_of(self, table: str, /, **needed: Any) -> str:
        """What to put after FROM, provided that no row with these cells is damaged."""
        self._reader.require_whole(table, needed)
        return self._reader.sound_rows(table)

    def _all_except(self, kind: type[R], ids_sql: str, values: Sequence[Any] = ()) -> list[R]:
        unwanted = {id for (id,) in self._ask(ids_sql, values)}
        for damage in self._reader.damage(kind.table):
            if damage.copy is None or damage.copy.cells["id"] not in unwanted:
                raise DamageError(damage.finding, self.folder)
        ids = self._ask(f"SELECT id FROM {self._reader.sound_rows(kind.table)} ORDER BY rowid")
        return [self.get(kind, id) for (id,) in ids if id not in unwanted]

    def _select(self, kind: type[T], equal: dict[str, Any], tail: str = "") -> list[T]:
        with self._reading():
            return self._reader.decode(kind, self._reader.select(kind, equal, tail))
