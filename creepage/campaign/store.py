"""Reading and writing a campaign."""

import hashlib
import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self, TypeVar

from creepage.atomic import UNFINISHED, sync_folder
from creepage.campaign import rows
from creepage.campaign.database import connect, explained
from creepage.campaign.folder import (
    CAPTURES,
    DATABASE,
    StorageError,
    is_campaign,
    require_space,
    sole_writer,
)
from creepage.campaign.records import Amendment, Capture, Coating, Entry, Record, Run, login_name
from creepage.errors import CreepageError
from creepage.waveform import CURRENT, VOLTAGE, Waveform

R = TypeVar("R", bound=Record)
T = TypeVar("T")

UNAMENDABLE = {"id", "simulated", "sha256", "samples", "interval_s", "samples_sha256"}


def open_campaign(
    folder: str | os.PathLike[str], *, write: bool = False, create: bool = True
) -> "Campaign":
    """Open a campaign to read, also during a run; or to write, creating it if need be."""
    if not (write and create) and not is_campaign(Path(folder)):
        raise CreepageError(f"{folder} is not a campaign: it has no {DATABASE}.")
    return Campaign(Path(folder), write=write)


class Campaign:
    """A campaign folder. One object may be shared between threads."""

    def __init__(self, folder: Path, *, write: bool) -> None:
        self.folder = folder.absolute()
        self.writable = write
        self._turn = threading.RLock()
        self._depth = 0
        self._last_capture = 0
        #: Captures whose files the open transaction has put in place.
        self._placed: list[str] = []
        with ExitStack() as opened, explained(self.folder):
            if write:
                opened.enter_context(sole_writer(self.folder))
            self._connection = opened.enter_context(closing(connect(self.folder, write=write)))
            self._connection.execute(f"PRAGMA query_only = {not write}")
            self._opened = opened.pop_all()

    def close(self) -> None:
        with self._turn:
            self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def uuid(self) -> str:
        """Tells this campaign, and its backups, from any other."""
        return self.query("SELECT uuid FROM identity")[0][0]

    @property
    def revision(self) -> int:
        """The number of the latest amendment. Exports and models note it, to know when stale."""
        return self.query("SELECT coalesce(max(number), 0) FROM amendments")[0][0]

    def query(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        with self._turn, explained(self.folder):
            return self._connection.execute(sql, values).fetchall()

    def all(self, kind: type[R], **equal: Any) -> list[R]:
        """The records whose fields equal `equal`, oldest first."""
        return self._select(kind, kind.table, equal)

    def find(self, kind: type[R], **equal: Any) -> R | None:
        """The newest such record, if there is one."""
        return next(iter(self._select(kind, kind.table, equal, "DESC LIMIT 1")), None)

    def get(self, kind: type[R], id: str) -> R:
        found = self.find(kind, id=id)
        if found is None:
            raise CreepageError(f"The campaign has no {kind.__name__.lower()} {id!r}.")
        return found

    def journal(self, **equal: Any) -> list[Entry]:
        return self._select(Entry, "journal", equal)

    def last_entry(self, **equal: Any) -> Entry | None:
        return next(iter(self._select(Entry, "journal", equal, "DESC LIMIT 1")), None)

    def stream_journal(self, run: str, kind: str) -> Iterator[Entry]:
        """A few entries at a time, since a wetting test has thousands."""
        sql = f"SELECT number, {rows.columns(Entry)} FROM journal WHERE run = ? AND kind = ?"
        after = 0
        while batch := self.query(
            f"{sql} AND number > ? ORDER BY number LIMIT 100", (run, kind, after)
        ):
            yield from (rows.from_row(Entry, row[1:]) for row in batch)
            after = batch[-1][0]

    def last_entry_of_runs(self, kind: str, **run_has: Any) -> Entry | None:
        """The newest entry of this kind in any run whose fields equal `run_has`."""
        where = "".join(f" AND runs.[{name}] = ?" for name in run_has)
        found = self.query(
            "SELECT run FROM journal CROSS JOIN runs ON runs.id = run"
            f" WHERE kind = ?{where} ORDER BY number DESC LIMIT 1",
            (kind, *run_has.values()),
        )
        return self.last_entry(run=found[0][0], kind=kind) if found else None

    def runs_without(self, kind: str) -> list[Run]:
        """The runs whose journal has no entry of this kind, oldest first."""
        ids = self.query(
            "SELECT id FROM runs WHERE id NOT IN (SELECT run FROM journal WHERE kind = ?)"
            " ORDER BY rowid",
            (kind,),
        )
        return [self.get(Run, id) for (id,) in ids]

    def count(self, kind: type[Record], **equal: Any) -> int:
        where = " AND ".join(f"[{name}] IS ?" for name in equal) or "1"
        sql = f"SELECT count(*) FROM {kind.table} WHERE {where}"
        return self.query(sql, [rows.to_cell(value) for value in equal.values()])[0][0]

    def unlabelled_coatings(self) -> list[Coating]:
        """Those with neither a wash nor an outcome, oldest first."""
        ids = self.query(
            "SELECT id FROM coatings WHERE id NOT IN"
            " (SELECT coating FROM washes UNION SELECT coating FROM outcomes) ORDER BY rowid"
        )
        return [self.get(Coating, id) for (id,) in ids]

    @property
    def journal_ends_at(self) -> float:
        """The latest time in any run's journal; 0 if there is none."""
        return self.query("SELECT coalesce(max(at), 0) FROM journal")[0][0]

    def amendments(self, **equal: Any) -> list[Amendment]:
        return self._select(Amendment, "amendments", equal)

    def capture_path(self, id: str) -> Path:
        return self.folder / CAPTURES / f"{id}.h5"

    def checked_content(self, capture: Capture) -> bytes:
        """The capture's file, provided that it is as it was stored."""
        path = self.capture_path(capture.id)
        if not path.is_file():
            raise StorageError(f"Capture {capture.id} is missing. Restore {path} from a backup.")
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() != capture.sha256:
            raise StorageError(
                f"Capture {capture.id} was cut short or altered: its checksum differs."
                f" Restore {path} from a backup."
            )
        return content

    def waveform(self, capture: Capture | str) -> Waveform:
        """Channel `current` in amperes and, if it was recorded, `voltage` in volts."""
        from creepage.campaign import capture_file

        if isinstance(capture, str):
            capture = self.get(Capture, capture)
        raw = capture_file.decode(self.checked_content(capture))
        return calibrated(raw, capture.current_gain, capture.voltage_gain)

    def copy_database(self, path: Path) -> None:
        """The records as they stand at one moment, as a new SQLite file."""
        with self._turn, explained(self.folder), closing(sqlite3.connect(path)) as copy:
            self._connection.backup(copy)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the writes inside happen, or none. A reader sees one moment's records.

        It may be nested. Keep it short: it holds up other threads, and the writer's next commit.
        """
        with self._turn:
            nested = self._depth > 0
            placed = len(self._placed)
            try:
                self._depth += 1
                if nested:
                    self._require_transaction()
                self.query("SAVEPOINT inner" if nested else "BEGIN")
                yield
                self._require_transaction()
                self.query("RELEASE inner" if nested else "COMMIT")
            except BaseException:
                self._undo(nested, self._placed[placed:])
                raise
            finally:
                self._depth -= 1
                if not nested:
                    self._placed.clear()

    def add(self, record: R) -> R:
        """Store a new record, and return it with its id."""
        with self._writing():
            record = replace(record, id=record.id or self._next_id(type(record)))
            self._insert(record.table, record)
        return record

    def add_capture(self, capture: Capture, raw: Waveform) -> Capture:
        """Store a waveform, with channels `current` and `voltage` as the scope saw them.

        Once this returns, and any transaction round it ends, the capture is safe on disk.
        """
        with self.staged_capture(capture, raw) as staged:
            self.add_staged([staged])
        return staged

    @contextmanager
    def staged_capture(self, capture: Capture, raw: Waveform) -> Iterator[Capture]:
        """Write a capture's file under a hidden name, for `add_staged` inside this block.

        This is the slow half of storing, and it holds up no other thread or process.
        """
        from creepage.campaign import capture_file

        self._require_writable()
        capture = replace(
            capture, id=self._next_capture_id(), samples=raw.samples, interval_s=raw.interval_s
        )
        content = capture_file.encode(raw, asdict(capture))
        path = self._staging_path(capture.id)
        try:
            with explained(self.folder):
                require_space(self.folder, len(content))
                path.parent.mkdir(exist_ok=True)
                with path.open("xb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            capture = replace(capture, sha256=hashlib.sha256(content).hexdigest())
            del content, raw  # An import keeps thousands of these blocks open.
            yield capture
        finally:
            with suppress(OSError):  # The next writer sweeps up.
                path.unlink()

    def add_staged(self, captures: Sequence[Capture]) -> None:
        with self._writing(), explained(self.folder):
            for capture in captures:
                self._insert(capture.table, capture)
            for capture in captures:
                self._placed.append(capture.id)
                self._staging_path(capture.id).rename(self.capture_path(capture.id))
            if captures:
                sync_folder(self.folder / CAPTURES)

    def log(self, entry: Entry) -> None:
        with self._writing():
            self._insert("journal", entry)

    def amend(self, record: R, reason: str, operator: str | None = None, **changes: Any) -> R:
        """Change fields, keeping each old value with who changed it, when and why."""
        if not reason.strip():
            raise CreepageError("An amendment needs a reason.")
        kind = type(record)
        if refused := changes.keys() - (set(rows.names(kind)) - UNAMENDABLE):
            raise CreepageError(f"{', '.join(sorted(refused))} cannot be amended.")
        with self._writing():
            stored = self.get(kind, record.id)
            for name, new in changes.items():
                old = getattr(stored, name)
                before, after = rows.to_json(old), rows.to_json(new)
                if before == after or rows.to_cell(old) == rows.to_cell(new):
                    continue
                who = operator or login_name()
                cells = (kind.table, record.id, name, before, after, time.time(), who, reason)
                self.query(
                    "INSERT INTO amendments VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                    [rows.to_cell(cell) for cell in cells],
                )
                self.query(
                    f"UPDATE {kind.table} SET [{name}] = ? WHERE id = ?",
                    (rows.to_cell(new), record.id),
                )
            return self.get(kind, record.id)

    def require_space(self, size: int) -> None:
        with explained(self.folder):
            require_space(self.folder, size)

    def _require_writable(self) -> None:
        if not self.writable:
            raise CreepageError("The campaign is open for reading. Open it with write=True.")
        if not (self.folder / DATABASE).is_file():
            raise StorageError(f"The campaign folder {self.folder} has vanished. Put it back.")

    def _require_transaction(self) -> None:
        # After some errors SQLite rolls back by itself; what follows must not be kept alone.
        if not self._connection.in_transaction:
            raise StorageError(f"A write to {self.folder} failed, so the whole change was undone.")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self._require_writable()
        with self.transaction():
            yield

    def _undo(self, nested: bool, placed: list[str]) -> None:
        with suppress(StorageError):  # SQLite may have rolled back already.
            for sql in ("ROLLBACK TO inner", "RELEASE inner") if nested else ("ROLLBACK",):
                self.query(sql)
        # A commit can take effect and still raise, as on Ctrl-C. When in doubt, keep the file.
        with suppress(StorageError, OSError):
            for id in placed:
                if not self.find(Capture, id=id):
                    self.capture_path(id).unlink(missing_ok=True)

    def _select(self, kind: type[T], table: str, equal: dict[str, Any], order: str = "") -> list[T]:
        if unknown := equal.keys() - rows.names(kind):
            raise CreepageError(f"{kind.__name__} has no field {', '.join(sorted(unknown))}.")
        where = " AND ".join(f"[{name}] IS ?" for name in equal) or "1"
        found = self.query(
            f"SELECT {rows.columns(kind)} FROM {table} WHERE {where} ORDER BY rowid {order}",
            [rows.to_cell(value) for value in equal.values()],
        )
        try:
            return [rows.from_row(kind, row) for row in found]
        except (ValueError, TypeError) as error:
            raise StorageError(
                f"A row of {table} in {self.folder} is damaged ({error}). Restore a backup."
            ) from error

    def _insert(self, table: str, record: Record | Entry) -> None:
        cells = [rows.to_cell(getattr(record, name)) for name in rows.names(type(record))]
        marks = ", ".join("?" * len(cells))
        self.query(f"INSERT INTO {table} ({rows.columns(type(record))}) VALUES ({marks})", cells)

    def _next_id(self, kind: type[Record]) -> str:
        number = self.query(f"SELECT coalesce(max(rowid), 0) FROM {kind.table}")[0][0] + 1
        while self.find(kind, id=f"{kind.prefix}{number:04}"):
            number += 1
        return f"{kind.prefix}{number:04}"

    def _next_capture_id(self) -> str:
        with self._turn:
            if not self._last_capture:
                highest = "SELECT coalesce(max(CAST(substr(id, 2) AS INTEGER)), 0) FROM captures"
                self._last_capture = self.query(highest)[0][0]
            while True:
                self._last_capture += 1
                id = f"{Capture.prefix}{self._last_capture:06}"
                # A file that a kill left without its row is never written over.
                if not self.capture_path(id).exists():
                    return id

    def _staging_path(self, id: str) -> Path:
        return self.folder / CAPTURES / f".{id}{UNFINISHED}"


def calibrated(raw: Waveform, current_gain: float, voltage_gain: float | None) -> Waveform:
    """The scope's volts as amperes through the specimen and volts across it."""
    channels = [raw.channel(CURRENT).scaled(current_gain, CURRENT, "A")]
    if voltage_gain and (voltage := raw.find(VOLTAGE)):
        channels.append(voltage.scaled(voltage_gain, VOLTAGE, "V"))
    return replace(raw, channels=tuple(channels))
