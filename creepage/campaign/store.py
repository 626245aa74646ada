"""Reading and writing a campaign."""

import hashlib
import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self, TypeVar

from creepage.atomic import rename, sync_folder
from creepage.campaign import capture_folder, checksums, rows
from creepage.campaign.checksums import FIRST_CHECKED_FORMAT, StoredRow
from creepage.campaign.database import READ_ERRORS, connect, explained
from creepage.campaign.folder import DamageError, StorageError, require_database, sole_writer
from creepage.campaign.layout import CAPTURES, DATABASE, is_campaign
from creepage.campaign.origin import Origin
from creepage.campaign.permissions import require_writable_campaign
from creepage.campaign.queries import RecordQueries
from creepage.campaign.records import (
    Amendment,
    Capture,
    Coating,
    Entry,
    Record,
    Run,
    Specimen,
    login_name,
)
from creepage.campaign.second_copy import SecondCopyWriter
from creepage.errors import CreepageError
from creepage.waveform import Waveform, calibrated

R = TypeVar("R", bound=Record)

UNAMENDABLE = {"id", "simulated", "sha256", "samples", "interval_s", "samples_sha256"}
#: The kinds of journal entry with which work on a run stops.
_RESTING = ("ended", "paused")


def open_campaign(
    folder: str | os.PathLike[str], *, write: bool = False, create: bool = True
) -> "Campaign":
    """Open a campaign to read, also during a run; or to write, creating it if need be."""
    if not (write and create):
        require_campaign(Path(folder))
    return Campaign(Path(folder), write=write)


def require_campaign(folder: Path) -> None:
    if not is_campaign(folder):
        raise CreepageError(f"{folder} is not a campaign: it has no {DATABASE}.")


class Campaign(RecordQueries):
    """A campaign folder. One object may be shared between threads."""

    def __init__(self, folder: Path, *, write: bool, accept_outdated: bool = False) -> None:
        self.writable = write
        self._depth = 0
        self._last_capture = 0
        #: Captures whose files the open transaction has put in place.
        self._placed: list[str] = []
        #: The rows that the open transaction has written.
        self._written: list[StoredRow] = []
        folder = folder.absolute()
        with ExitStack() as opened, explained(folder):
            if write:
                require_writable_campaign(folder)
                opened.enter_context(sole_writer(folder))
            connection, self.format = connect(folder, write=write, accept_outdated=accept_outdated)
            opened.enter_context(closing(connection))
            connection.execute(f"PRAGMA query_only = {not write}")
            super().__init__(folder, connection, has_checksums=self.format >= FIRST_CHECKED_FORMAT)
            if write:
                self._second_copy = SecondCopyWriter(folder, connection)
                self._second_copy.catch_up()
                opened.callback(self._second_copy.close)
                opened.callback(self._copy, [], sync=True)
            self._opened = opened.pop_all()

    def close(self) -> None:
        with self._turn:
            self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def capture_path(self, id: str) -> Path:
        return capture_folder.capture_path(self.folder, id)

    def checked_content(self, capture: Capture) -> bytes:
        """The capture's file, provided that it is as it was stored."""
        path = self.capture_path(capture.id)
        if not path.is_file():
            capture_folder.require_connected(self.folder)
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
        raw = capture_file.decode(self.checked_content(capture), capture.id)
        return calibrated(raw, capture.current_gain, capture.voltage_gain)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the writes inside happen, or none. A reader sees one moment's records.

        It may be nested. Keep it short: it holds up the other threads that use this object.
        """
        with self._turn:
            nested = self._depth > 0
            placed, written = len(self._placed), len(self._written)
            try:
                self._depth += 1
                if nested:
                    self._require_transaction()
                if self.writable and not nested:
                    self._begin_writing()
                else:
                    self.query("SAVEPOINT inner" if nested else "BEGIN")
                yield
                self._require_transaction()
                self.query("RELEASE inner" if nested else "COMMIT")
                if self._written and not nested:
                    self._copy(self._written, sync=any(map(_is_milestone, self._written)))
                    for id in self._placed:
                        capture_folder.unmark(self.folder, id)
            except BaseException:
                del self._written[written:]
                self._undo(nested, self._placed[placed:])
                raise
            finally:
                self._depth -= 1
                if not nested:
                    self._placed.clear()
                    self._written.clear()

    def add(self, record: R) -> R:
        """Store a new record, and return it with its id."""
        with self._writing():
            record = replace(record, id=record.id or self._next_id(type(record)))
            self._insert(record)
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
        content = capture_file.encode(raw, asdict(capture), self._origin_of(capture))
        path = capture_folder.staging_path(self.folder, capture.id)
        try:
            with explained(self.folder):
                capture_folder.require_room(self.folder, len(content))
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
        with self._writing():
            for capture in captures:
                self._insert(capture)
            for capture in captures:
                self._placed.append(capture.id)
                capture_folder.mark_path(self.folder, capture.id).touch()
                staged = capture_folder.staging_path(self.folder, capture.id)
                rename(staged, self.capture_path(capture.id))
            if captures:
                sync_folder(self.folder / CAPTURES)

    def log(self, entry: Entry) -> None:
        with self._writing():
            self._insert(entry)

    def amend(self, record: R, reason: str, operator: str | None = None, **changes: Any) -> R:
        """Change fields, keeping each old value with who changed it, when and why."""
        if not reason.strip():
            raise CreepageError("An amendment needs a reason.")
        kind = type(record)
        fixed = UNAMENDABLE - {"id"} if kind is Specimen else UNAMENDABLE
        if refused := changes.keys() - (set(rows.names(kind)) - fixed):
            raise CreepageError(f"{', '.join(sorted(refused))} cannot be amended.")
        with self._writing():
            stored, who = self.get(kind, record.id), operator or login_name()
            rowid, changed = self._reader.rowid_to_change(kind, record.id), False
            for name, new in changes.items():
                old = getattr(stored, name)
                if rows.to_json(old) == rows.to_json(new) or rows.to_cell(old) == rows.to_cell(new):
                    continue
                self._insert(
                    Amendment(0, kind.table, record.id, name, old, new, time.time(), who, reason)
                )
                sql = f"UPDATE {kind.table} SET [{name}] = ? WHERE rowid = ?"
                self._connection.execute(sql, (rows.to_cell(new), rowid))
                changed = True
            if changed:
                self._seal(kind, rowid)
            return self.get(kind, changes.get("id", record.id))

    def require_space(self, size: int) -> None:
        with explained(self.folder):
            capture_folder.require_room(self.folder, size)

    def _origin_of(self, capture: Capture) -> Origin:
        try:
            coating = self.find(Coating, id=capture.coating) if capture.coating else None
            run = self.find(Run, id=capture.run) if capture.run else None
            return Origin(self.uuid, coating.at if coating else None, run.at if run else None)
        except DamageError:  # No reason to lose the capture.
            return Origin()

    def _require_writable(self) -> None:
        if not self.writable:
            raise CreepageError("The campaign is open for reading. Open it with write=True.")
        require_database(self.folder)

    def _require_transaction(self) -> None:
        # After some errors SQLite rolls back by itself; what follows must not be kept alone.
        if not self._connection.in_transaction:
            raise StorageError(f"A write to {self.folder} failed, so the whole change was undone.")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self._require_writable()
        with self.transaction(), explained(self.folder):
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
                capture_folder.unmark(self.folder, id)

    def _insert(self, record: Record | Entry | Amendment) -> None:
        table, cells = self._reader.layout_of(type(record)).name, rows.to_cells(record)
        rowid = checksums.next_rowid(self._connection, table)
        checksums.put_cells(self._connection, table, rowid, cells)
        self._seal(type(record), rowid)

    def _seal(self, kind: type, rowid: int) -> None:
        self._written.append(checksums.seal(self._connection, self._reader.layout_of(kind), rowid))

    def _copy(self, committed: list[StoredRow], *, sync: bool) -> None:
        try:
            self._second_copy.append(committed, sync=sync)
        except (OSError, *READ_ERRORS) as error:
            # The records are stored, so this is no reason to stop. The next commit catches up.
            logging.getLogger(__name__).warning("The second copy of the records lags: %s", error)

    def _next_id(self, kind: type[Record]) -> str:
        number = checksums.next_rowid(self._connection, kind.table)
        while self.find(kind, id=f"{kind.prefix}{number:04}"):
            number += 1
        return f"{kind.prefix}{number:04}"

    def _next_capture_id(self) -> str:
        with self._turn:
            if not self._last_capture:
                highest = "SELECT coalesce(max(CAST(substr(id, 2) AS INTEGER)), 0) FROM captures"
                used = checksums.tally(self._connection, Capture.table).last_rowid
                self._last_capture = max(self.query(highest)[0][0], used)
            while True:
                self._last_capture += 1
                id = f"{Capture.prefix}{self._last_capture:06}"
                # A file that a kill left without its row is never written over.
                if not self.capture_path(id).exists():
                    return id


def _is_milestone(stored: StoredRow) -> bool:
    """Whether to sync the second copy. Not for each capture and entry: that would slow a run."""
    if stored.layout.name == "journal":
        return stored.cells["kind"] in _RESTING
    return stored.layout.name != Capture.table
