"""The SQLite file of a campaign: opening it, and explaining its errors."""

import os
import platform
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from operator import methodcaller
from pathlib import Path

from creepage.atomic import unguarded_atomic_path
from creepage.campaign import capture_folder, checksums, second_copy
from creepage.campaign.checksums import CHECKSUM, FIRST_CHECKED_FORMAT, ROWID, SERIAL, StoredRow
from creepage.campaign.damage import about_mended, mend, survey
from creepage.campaign.folder import DamageError, StorageError
from creepage.campaign.layout import CACHE, DATABASE, DATABASE_FILES, SECOND_COPY, SERIES, SET_ASIDE
from creepage.campaign.migration import begin_migration, migrate, newest_format
from creepage.campaign.permissions import free_working_files, is_writable
from creepage.campaign.stand_ins import predates_rebuild
from creepage.errors import CreepageError, explain
from creepage.notices import notify

#: How long to wait for a program that is writing to the file. Readers hold up nobody.
PATIENCE_S = 60.0
#: A longer wait is announced.
SILENCE_S = 2.0
#: Names the computer of the last writer.
_WRITER_NOTE = f"{CACHE}/writer"
_SHARED_MEMORY = f"{DATABASE}-shm"
_DISK_FAULTS = (
    *(sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN),
    *(sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM, sqlite3.SQLITE_PROTOCOL),
)
#: What reading a damaged database can raise. The last two: a garbled schema, and a garbled length.
READ_ERRORS = (sqlite3.Error, UnicodeDecodeError, MemoryError)


@dataclass(frozen=True)
class Surroundings:
    """What the rest of a folder shows. Read it before the database, which a writer keeps ahead."""

    last_copied: StoredRow | None
    reached_serial: int
    captures: list[str]


def surroundings(folder: Path) -> Surroundings:
    return Surroundings(
        second_copy.last_row(folder),
        second_copy.reached_serial(folder),
        capture_folder.ids_on_disk(folder),
    )


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.IntegrityError as error:
        raise CreepageError(
            "The record lacks a value, repeats one that exists, or refers to one that does not"
            f" ({error})."
        ) from error
    except (*READ_ERRORS, OSError) as error:
        cause = explain(error) if isinstance(error, OSError) else error
        finding = f"The campaign in {folder} cannot be used: {cause}."
        if is_damage(error):
            raise DamageError(f"{finding} Its database is damaged.", folder) from error
        fix = "Check that its disk is connected, writable and not full."
        if _code(error) == sqlite3.SQLITE_BUSY:
            fix = f"Close the other program that has {DATABASE} open."
        raise StorageError(f"{finding} {fix}") from error


def is_damage(error: Exception) -> bool:
    """As against trouble with the disk, another program or a closed connection."""
    elsewhere = isinstance(error, OSError | sqlite3.ProgrammingError)
    return not elsewhere and _code(error) not in (*_DISK_FAULTS, sqlite3.SQLITE_BUSY)


def connect(
    folder: Path, *, write: bool, accept_outdated: bool = False
) -> tuple[sqlite3.Connection, int]:
    """The database in today's format, and the format of its file.

    A reader never changes the file's format.
    """
    around = surroundings(folder)
    copied, on_disk = around.last_copied, around.captures
    path = folder / DATABASE
    if not path.is_file():
        if copied or on_disk or around.reached_serial or any(folder.glob(f"{SERIES}/T*")):
            raise DamageError(f"{path} is missing, although the campaign has records.", folder)
        if not write:
            # Its first writer is still starting, or was killed then: it holds nothing yet.
            migrate(empty := open_file(":memory:"), folder)
            return empty, newest_format()
        second_copy.allow_lag(folder, 0)
        with unguarded_atomic_path(path) as temporary, closing(open_file(temporary)) as new:
            migrate(new, folder)
            let_readers_in(new)
    with ExitStack() as opened:
        connection = opened.enter_context(
            closing(open_file(path) if write else open_to_read(folder))
        )
        version = known_format(connection, folder)
        if version >= FIRST_CHECKED_FORMAT:
            tolerate_damaged_text(connection)
        if not accept_outdated and (finding := outdated(connection, folder, version, around)):
            raise DamageError(finding, folder)
        if write:
            second_copy.allow_lag(folder, copied.serial if copied else 0)
            _prepare_to_write(connection, folder, on_disk)
        elif version < newest_format():
            return _upgraded_copy(connection, folder, quietly=accept_outdated), version
        opened.pop_all()
    return connection, newest_format()


def open_file(path: Path | str) -> sqlite3.Connection:
    connection = sqlite3.connect(
        path, timeout=PATIENCE_S, isolation_level=None, check_same_thread=False
    )
    try:
        patiently(connection, "PRAGMA schema_version")
        connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;"
            " PRAGMA cell_size_check = ON; PRAGMA journal_size_limit = 8000000;"
        )
    except BaseException:
        connection.close()
        raise
    return connection


def patiently(connection: sqlite3.Connection, sql: str) -> None:
    """Run a statement that takes a lock, and say so if it has to wait."""
    try:
        connection.execute(f"PRAGMA busy_timeout = {1000 * min(SILENCE_S, PATIENCE_S):.0f}")
        connection.execute(sql).fetchall()
        return
    except sqlite3.OperationalError as error:
        if _code(error) != sqlite3.SQLITE_BUSY:
            raise
    finally:
        connection.execute(f"PRAGMA busy_timeout = {1000 * PATIENCE_S:.0f}")
    notify(
        f"Another program, such as a database browser, has locked {DATABASE}. Close it."
        f" Creepage waits for up to {PATIENCE_S:g} s."
    )
    connection.execute(sql).fetchall()


def open_to_read(folder: Path) -> sqlite3.Connection:
    """The file in its own format; or a copy in memory, where SQLite cannot share the file."""
    free_working_files(folder)
    if _can_share(folder):
        try:
            # Opened for writing too, to tidy up what a kill left half done.
            return open_file(folder / DATABASE)
        except sqlite3.OperationalError as error:
            if _code(error) not in _DISK_FAULTS:
                raise
    with copied_files(folder) as path, closing(open_file(path)) as copy:
        copy.backup(private := open_file(":memory:"))
    return private


@contextmanager
def copied_files(folder: Path) -> Iterator[Path]:
    """The database in a temporary folder, where opening it changes nothing of the campaign."""
    with tempfile.TemporaryDirectory() as scratch:
        for name in DATABASE_FILES:
            if name != _SHARED_MEMORY:
                with suppress(FileNotFoundError):
                    shutil.copyfile(folder / name, Path(scratch, name))
        yield Path(scratch, DATABASE)


def let_readers_in(connection: sqlite3.Connection) -> None:
    """With a write-ahead log, no reader can hold up a commit. The file remembers this."""
    connection.execute("PRAGMA journal_mode = WAL")


def tolerate_damaged_text(connection: sqlite3.Connection) -> None:
    """So that it fails its row's checksum, instead of the whole query."""
    connection.text_factory = methodcaller("decode", "utf-8", "replace")


def known_format(connection: sqlite3.Connection, folder: Path) -> int:
    version = checksums.format_of(connection)
    if version > newest_format():
        raise StorageError(newer_format(folder, version))
    if version < 1:
        raise DamageError(f"{folder / DATABASE} is empty or not Creepage's.", folder)
    return version


def newer_format(folder: Path, version: int) -> str:
    return (
        f"The campaign in {folder} was written by a newer Creepage (format {version}; this one"
        f" reads up to {newest_format()}). Upgrade Creepage. The campaign was left untouched."
    )


def outdated(
    connection: sqlite3.Connection, folder: Path, version: int, around: Surroundings
) -> str:
    """How the database is behind the rest of its folder; empty if it is not."""
    copied = around.last_copied
    serial = checksums.last_serial(connection) if version >= FIRST_CHECKED_FORMAT else 0
    is_behind = copied and (version < copied.layout.format or serial < copied.serial)
    disagrees = copied and (is_behind or contradicts(connection, copied))
    if disagrees and predates_rebuild(connection, filter(None, second_copy.read_lines(folder))):
        return f"{folder / DATABASE} is from before this campaign was rebuilt from its captures."
    if is_behind:
        return f"{folder / DATABASE} is older than the second copy of its records, {SECOND_COPY}."
    if disagrees:
        return f"{folder / DATABASE} is from another campaign, or from another copy of this one."
    lacking = capture_folder.orphans(connection, folder, around.captures, version)
    newest = next((id for id in reversed(lacking) if _is_own(connection, folder, id)), None)
    # A row that is merely damaged or missing must not block all work.
    if newest and (version < FIRST_CHECKED_FORMAT or _captures_are_sound(connection, folder)):
        return f"{folder / DATABASE} is older than its captures: it lacks {newest}."
    if serial < around.reached_serial:
        return (
            f"{folder / DATABASE} is older than the latest work in this folder, and {SECOND_COPY}"
            " lacks that work too. If you have the newer files, put them back."
        )
    return ""


def contradicts(connection: sqlite3.Connection, stored: StoredRow) -> bool:
    """Whether the database has a sound row in that place which cannot have followed from it."""
    layout = checksums.layouts(connection).get(stored.layout.name)
    row = layout and layout.fetch(connection, stored.row[ROWID])
    if not (layout and row and layout.is_sound(row)) or row[CHECKSUM] == stored.row[CHECKSUM]:
        return False
    if row[SERIAL] <= stored.serial:
        return True
    # A row is written again only by a migration, or with an amendment.
    amended = "SELECT 1 FROM amendments WHERE [table] = ? AND record = ? AND serial > ?"
    asked = (layout.name, stored.cells.get("id"), stored.serial)
    return layout == stored.layout and not connection.execute(amended, asked).fetchone()


def _captures_are_sound(connection: sqlite3.Connection, folder: Path) -> bool:
    layout = checksums.layouts(connection).get("captures")
    return bool(layout and not survey(connection, folder, layout, layout.scan(connection)).damage)


def _is_own(connection: sqlite3.Connection, folder: Path, id: str) -> bool:
    from creepage.campaign import capture_file  # h5py is slow to load.

    return bool(capture_file.is_own(capture_folder.capture_path(folder, id), connection))


def _prepare_to_write(connection: sqlite3.Connection, folder: Path, on_disk: list[str]) -> None:
    known = capture_folder.ids_on_record(connection)
    if checksums.format_of(connection) < FIRST_CHECKED_FORMAT:
        for id in set(on_disk) - known:
            capture_folder.mark_path(folder, id).touch()
    for id in capture_folder.marked_ids(folder):
        if id in known or id not in on_disk:
            capture_folder.unmark(folder, id)
    if checksums.format_of(connection) < newest_format():
        _upgrade(connection, folder)
    tolerate_damaged_text(connection)
    with suppress(OSError):
        (folder / CACHE).mkdir(exist_ok=True)
        (folder / _WRITER_NOTE).write_bytes(os.fsencode(platform.node()))
    let_readers_in(connection)


def _upgrade(connection: sqlite3.Connection, folder: Path) -> None:
    version = checksums.format_of(connection)
    patiently(connection, "BEGIN EXCLUSIVE")
    connection.rollback()
    kept = folder / SET_ASIDE / f"format-{version}.sqlite"
    kept.parent.mkdir(exist_ok=True)
    with unguarded_atomic_path(kept) as temporary, closing(open_file(temporary)) as copy:
        connection.backup(copy)
    migrate(connection, folder)
    notify(
        f"The campaign in {folder} was upgraded from format {version} to {newest_format()}. An"
        f" older Creepage cannot open it now. The old database is kept as {kept}."
    )


def _upgraded_copy(
    connection: sqlite3.Connection, folder: Path, quietly: bool
) -> sqlite3.Connection:
    # With no name, SQLite moves what outgrows its cache to a temporary file.
    connection.backup(private := open_file(""))
    if checksums.format_of(private) >= FIRST_CHECKED_FORMAT:
        tolerate_damaged_text(private)
        mended = mend(private, folder)
        migrate(private, folder)
        if mended and not quietly:
            notify(about_mended(mended, folder))
    else:  # Checksums made just now would prove nothing.
        begin_migration(private, newest_format())
        private.execute("COMMIT")
    return private


def _can_share(folder: Path) -> bool:
    if (folder / _SHARED_MEMORY).exists():
        # SQLite shares memory with the writer, which cannot be done across a network.
        with suppress(OSError):
            return (folder / _WRITER_NOTE).read_bytes() == os.fsencode(platform.node())
        return True
    # SQLite would leave read-only files beside a read-only database, and they stop a later writer.
    return is_writable(folder / DATABASE)


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
