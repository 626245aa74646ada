"""Backing up and restoring. A backup is a checked copy, and so a campaign itself."""

import json
import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from creepage.atomic import UNFINISHED, unguarded_atomic_path
from creepage.campaign import capture_folder, checksums, layout
from creepage.campaign.checksums import CHECKSUM, FIRST_CHECKED_FORMAT, ROWID, StoredRow
from creepage.campaign.database import (
    READ_ERRORS,
    contradicts,
    explained,
    is_damage,
    let_readers_in,
    open_file,
    open_to_read,
    tolerate_damaged_text,
)
from creepage.campaign.folder import appearing_whole, require_space, sole_writer
from creepage.campaign.layout import CACHE, CAPTURES, DATABASE, SECOND_COPY
from creepage.campaign.second_copy import SecondCopyWriter
from creepage.campaign.store import Campaign, require_campaign
from creepage.campaign.verify import Verification, verify_folder
from creepage.errors import CreepageError
from creepage.progress import Progress, no_progress, part_of

_LAST_BACKUP = f"{CACHE}/last-backup.json"
_NOT_COPIED = (*layout.DATABASE_FILES, SECOND_COPY, layout.LOCK, CACHE)


@dataclass(frozen=True)
class LastBackup:
    folder: str
    at: float


def last_backup(folder: Path) -> LastBackup | None:
    """The campaign's latest backup that had no problems."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        note = json.loads((folder / _LAST_BACKUP).read_bytes())
        return LastBackup(str(note["folder"]), float(note["at"]))
    return None


def backup(
    campaign: Campaign | Path,
    target: Path,
    progress: Progress = no_progress,
    *,
    update: bool = False,
) -> Verification:
    """Copy the campaign, also during a run, to a new or empty folder, and verify the copy.

    With `update`, the folder may hold an earlier backup, and then gets only what is new.
    A damaged capture does not keep the rest from being saved: it is among the problems.
    """
    source, began = campaign if isinstance(campaign, Path) else campaign.folder, time.time()
    require_campaign(source)
    if target.resolve().is_relative_to(source.resolve()):
        raise CreepageError(f"{target} is inside the campaign. Choose a folder outside it.")
    if update and (target / DATABASE).is_file():
        found = _update(source, target, progress)
    else:
        found = _copy_whole(source, target, progress, to_record_in=False)
    if not found.problems:
        with suppress(OSError):  # Read-only media do without.
            (source / CACHE).mkdir(exist_ok=True)
            with unguarded_atomic_path(source / _LAST_BACKUP) as temporary:
                note = LastBackup(str(target.absolute()), began)
                temporary.write_text(json.dumps(asdict(note)), encoding="utf-8")
    return found


def restore(saved: Path, target: Path, progress: Progress = no_progress) -> Verification:
    """Make a new campaign folder from a backup."""
    require_campaign(saved)
    if target.resolve().is_relative_to(saved.resolve()):
        raise CreepageError(f"{target} is inside the backup. Choose a folder outside it.")
    return _copy_whole(saved, target, progress, to_record_in=True)


@dataclass(frozen=True)
class _Snapshot:
    """A campaign at one moment."""

    #: A local folder with the database and the second copy.
    records: Path
    #: Name within the campaign → the file.
    files: dict[Path, Path]


def _copy_whole(source: Path, target: Path, progress: Progress, to_record_in: bool) -> Verification:
    if target.exists() and (target.is_file() or any(map(_is_kept, target.iterdir()))):
        raise CreepageError(f"{target} exists and is not empty. Choose a new folder.")
    with appearing_whole(target) as copy, _snapshot(source, to_record_in) as snapshot:
        records = {Path(path.name): path for path in snapshot.records.iterdir()}
        _copy_files(snapshot.files | records, copy, part_of(progress, 0, 0.7))
        found = verify_folder(copy, part_of(progress, 0.7, 1))
        _require_faithful(found, source, target)
        # So that an update copies a damaged capture again, once the original has been put right.
        for id in capture_folder.ids_on_disk(copy) if found.problems else ():
            if any(f"Capture {id} was" in problem for problem in found.problems):
                capture_folder.mark_path(copy, id).touch()
    return replace(found, problems=[p.replace(str(copy), str(target)) for p in found.problems])


def _update(source: Path, target: Path, progress: Progress) -> Verification:
    if problems := verify_folder(source, only=()).problems:
        raise CreepageError(f"{problems[0]} The backup in {target} was left as it is.")
    with sole_writer(target), _snapshot(source, to_record_in=False) as snapshot:
        _require_ancestor(target, snapshot.records / DATABASE)
        new = {name: path for name, path in snapshot.files.items() if _is_new(path, target / name)}
        captures = {name.stem for name in new if layout.CAPTURE_NAME.fullmatch(name.name)}
        # Marked until their rows follow, so that the backup is sound at every moment.
        (target / CAPTURES).mkdir(exist_ok=True)
        for id in captures:
            capture_folder.mark_path(target, id).touch()
        _copy_files(
            new | {Path(DATABASE): snapshot.records / DATABASE}, target, part_of(progress, 0, 0.7)
        )
        with explained(target), closing(open_file(snapshot.records / DATABASE)) as records:
            if checksums.format_of(records) >= FIRST_CHECKED_FORMAT:
                SecondCopyWriter(target, records).catch_up()
            on_record = capture_folder.ids_on_record(records)
        # An earlier update may have left marks too, on captures that it did not read back.
        trusted = set(capture_folder.ids_on_disk(target)) - set(capture_folder.marked_ids(target))
        arrived = on_record - trusted
        found = verify_folder(target, part_of(progress, 0.7, 1), only=arrived)
        _require_faithful(found, source, target)
        for id in arrived if not found.problems else ():
            capture_folder.unmark(target, id)
    return found


@contextmanager
def _snapshot(source: Path, to_record_in: bool) -> Iterator[_Snapshot]:
    with tempfile.TemporaryDirectory() as scratch:
        # In this order, no file and no line of the second copy is newer than the records.
        records, files = Path(scratch), _files(source)
        marked = capture_folder.marked_ids(source)
        with suppress(FileNotFoundError):
            shutil.copyfile(source / SECOND_COPY, records / SECOND_COPY)
        known = _copy_database(source, records, to_record_in)
        for id in known:
            if (path := capture_folder.capture_path(source, id)).is_file():
                files[path.relative_to(source)] = path
        for id in set(marked) - known:
            files.pop(capture_folder.capture_path(Path(), id), None)
        yield _Snapshot(records, {name: path for name, path in files.items() if path.exists()})


def _copy_database(source: Path, records: Path, to_record_in: bool) -> set[str]:
    """Returns the ids of its captures. What SQLite cannot read is copied as it is."""
    if not (source / DATABASE).is_file():
        return set()
    with explained(source):
        try:
            with (
                closing(open_to_read(source)) as live,
                closing(open_file(records / DATABASE)) as copy,
            ):
                live.backup(copy)
                # Without a write-ahead log, any program can read it on a share or a read-only disk.
                copy.execute("PRAGMA journal_mode = DELETE")
                if to_record_in:
                    let_readers_in(copy)
                tolerate_damaged_text(copy)
                return capture_folder.ids_on_record(copy)
        except READ_ERRORS as error:
            if not is_damage(error):
                raise
    shutil.copyfile(source / DATABASE, records / DATABASE)
    return set()


def _require_ancestor(target: Path, newer: Path) -> None:
    """Refuse unless the campaign has every record of the backup, as it is or amended."""
    if (target / f"{DATABASE}-wal").exists():
        open_file(target / DATABASE).close()  # The last program to close it tidies up.
    if (target / f"{DATABASE}-wal").exists():
        raise CreepageError(f"Another program has the backup in {target} open. Close it first.")
    if problems := verify_folder(target, only=()).problems:
        raise CreepageError(f"The backup in {target} needs attention first: {problems[0]}")
    with explained(target), closing(open_to_read(target)) as old, closing(open_file(newer)) as new:
        follows = _follows(new, old)
    if not follows:
        raise CreepageError(
            f"{target} holds records that this campaign does not have, so it was left as it is."
            " Choose a new folder."
        )


def _follows(new: sqlite3.Connection, old: sqlite3.Connection) -> bool:
    uuid = "SELECT uuid FROM identity"
    if old.execute(uuid).fetchall() != new.execute(uuid).fetchall():
        return False
    if checksums.format_of(old) > checksums.format_of(new):
        return False
    now = checksums.layouts(new)
    for name, table in checksums.layouts(old).items():
        kept = {row[ROWID]: row[CHECKSUM] for row in now[name].scan(new)}
        for row in table.scan(old):
            if row[ROWID] not in kept:
                return False
            changed = table == now[name] and kept[row[ROWID]] != row[CHECKSUM]
            if changed and contradicts(new, StoredRow(table, row)):
                return False
    return True


def _require_faithful(found: Verification, source: Path, target: Path) -> None:
    if found.problems and not verify_folder(source).problems:
        raise CreepageError(f"The copy in {target} did not read back. Choose another disk.")


def _is_new(path: Path, copy: Path) -> bool:
    if not copy.is_file():
        return True
    if layout.CAPTURE_NAME.fullmatch(path.name):
        # A capture never changes, so a good copy is never replaced: the original may be damaged.
        return capture_folder.mark_path(copy.parent.parent, path.stem).exists()
    return path.stat().st_size != copy.stat().st_size or path.stat().st_mtime > copy.stat().st_mtime


def _copy_files(files: dict[Path, Path], target: Path, progress: Progress) -> None:
    require_space(target, sum(path.stat().st_size for path in files.values()))
    for done, (name, path) in enumerate(files.items()):
        progress(done / len(files), f"Copying {name}")
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        with unguarded_atomic_path(target / name) as temporary:
            shutil.copyfile(path, temporary)


def _is_kept(path: Path) -> bool:
    return UNFINISHED not in path.name


def _files(folder: Path) -> dict[Path, Path]:
    """Captures, and whatever else the lab keeps there. A folder at the top may be a link."""
    found = []
    for entry in sorted(folder.iterdir()):
        if entry.name not in _NOT_COPIED and _is_kept(entry):
            below = (Path(place, name) for place, _, names in os.walk(entry) for name in names)
            found += [entry, *sorted(below)]
    return {
        path.relative_to(folder): path
        for path in found
        if _is_kept(path) and path.is_file() and path.suffix != capture_folder.MARK
    }
