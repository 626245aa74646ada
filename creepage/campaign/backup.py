"""Backing up and restoring. A backup is a checked copy, and so a campaign itself."""

import sqlite3
import time
from collections.abc import Container, Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from creepage.campaign import capture_folder, checksums, second_copy
from creepage.campaign.backup_age import LastBackup, last_backup, note_backup
from creepage.campaign.checksums import CHECKSUM, ROWID, StoredRow
from creepage.campaign.database import contradicts, explained, open_file, open_to_read
from creepage.campaign.folder import appearing_whole, sole_writer
from creepage.campaign.layout import CAPTURES, DATABASE, SECOND_COPY, is_campaign, is_link
from creepage.campaign.permissions import require_writable_campaign
from creepage.campaign.photo_files import is_photo
from creepage.campaign.series_copy import extend
from creepage.campaign.series_file import series_on_disk
from creepage.campaign.snapshot import Snapshot, complete_second_copy, is_kept, snapshot
from creepage.campaign.store import Campaign, require_campaign
from creepage.campaign.stored_files import id_of, name_of
from creepage.campaign.verify import Verification, verify_folder
from creepage.errors import CreepageError
from creepage.name_lists import some
from creepage.progress import Progress, no_progress, part_of

#: Also what an unplugged disk looks like, where the folder that it is mounted on stays.
SAME_DISK = "This backup is on the same disk as the campaign. Keep one on another disk too."


def backup(
    campaign: Campaign | Path,
    target: Path,
    progress: Progress = no_progress,
    *,
    update: bool = False,
    recheck: bool = True,
) -> Verification:
    """Copy the campaign, also during a run, to a new or empty folder, and verify the copy.

    With `update`, the folder holds an earlier backup, which gets only what is new or damaged.
    Without `recheck`, files that both already have are not read again.
    A damaged capture does not keep the rest from being saved: it is among the problems.
    """
    source, began = campaign if isinstance(campaign, Path) else campaign.folder, time.time()
    require_campaign(source)
    if target.resolve().is_relative_to(source.resolve()):
        raise CreepageError(f"{target} is inside the campaign. Choose a folder outside it.")
    if update:
        found = _update(source, target, progress, recheck)
    elif is_campaign(target):
        raise CreepageError(
            f"{target} exists and is not empty. If it is an earlier backup of this campaign, add"
            " --update. Otherwise choose a new folder."
        )
    else:
        _require_connected(target)
        found = _copy_whole(source, target, progress, to_record_in=False)
        if target.stat().st_dev == source.stat().st_dev:
            found = replace(found, notes=[*found.notes, SAME_DISK])
    last = last_backup(source)
    if not found.problems:
        checked_at = began if recheck or not update else last.checked_at if last else 0
        note_backup(source, LastBackup(str(target.absolute()), began, checked_at))
    elif last:
        note_backup(source, replace(last, checked_at=0))
    return found


def restore(saved: Path, target: Path, progress: Progress = no_progress) -> Verification:
    """Make a new campaign folder from a backup."""
    require_campaign(saved)
    if target.resolve().is_relative_to(saved.resolve()):
        raise CreepageError(f"{target} is inside the backup. Choose a folder outside it.")
    return _copy_whole(saved, target, progress, to_record_in=True)


def _copy_whole(source: Path, target: Path, progress: Progress, to_record_in: bool) -> Verification:
    if target.exists() and (target.is_file() or any(map(is_kept, target.iterdir()))):
        raise CreepageError(f"{target} exists and is not empty. Choose a new folder.")
    original = verify_folder(source, only=())
    with (
        appearing_whole(target) as copy,
        snapshot(source, original, to_record_in=to_record_in) as taken,
    ):
        records = {path.name: path for path in taken.records.iterdir() if path.is_file()}
        taken.copy(taken.files | records, copy, part_of(progress, 0, 0.7))
        found = verify_folder(copy, part_of(progress, 0.7, 1))
        original = _require_faithful(found, original, source, target)
        # So that every update looks at it again, until the original has been put right.
        _mark(copy, (name for name in found.bad_files if (copy / name).is_file()))
    if to_record_in:
        problems = [text.replace(str(copy), str(target)) for text in found.problems]
        return _with_unreadable(replace(found, problems=problems), taken)
    return _with_unreadable(replace(original, captures=found.captures), taken)


def _update(source: Path, target: Path, progress: Progress, recheck: bool) -> Verification:
    _require_backup(target)
    with sole_writer(target):
        saved = verify_folder(target, part_of(progress, 0, 0.3), only=_doubted(target, recheck))
        if not saved.database_is_sound:
            raise CreepageError(f"The backup in {target} is damaged. {saved.problems[0]}")
        # A file that was written off may have turned up since.
        wanted = {*saved.bad_files, *saved.written_off}
        grown = {
            name
            for name in map(name_of, series_on_disk(source))
            if _has_grown(source / name, target / name)
        }
        only = None if recheck else wanted | grown
        original = verify_folder(source, part_of(progress, 0.3, 0.6), only=only)
        if not original.database_is_sound:
            raise CreepageError(f"{original.problems[0]} The backup in {target} was left as it is.")
        with snapshot(source, original, to_record_in=False) as taken:
            _require_ancestor(target, taken.records / DATABASE)
            mended = sorted(wanted - {*original.bad_files, *original.written_off})
            new = {
                name: path
                for name, path in taken.files.items()
                if name in mended or _is_new(name, path, target)
            }
            new |= _extend_series(taken, new, target, original)
            _bring_over(taken, new, target, saved, part_of(progress, 0.6, 0.9))
        fresh = {*(_doubted(target) or ()), *filter(is_photo, new)}
        found = verify_folder(target, part_of(progress, 0.9, 1), only=fresh)
        original = _require_faithful(found, original, source, target)
        for id in set(capture_folder.marked_ids(target)):
            if name_of(id) in taken.files and name_of(id) not in (
                *found.bad_files,
                *found.written_off,
            ):
                capture_folder.unmark(target, id)
    notes = list(found.notes)
    if mended := mended + [SECOND_COPY] * (not saved.second_copy_is_sound):
        notes.append(f"Missing or damaged in the backup, and copied again: {some(mended)}.")
    if spare := sorted(original.bad_files.keys() - found.bad_files.keys()):
        notes.append(f"The backup in {target} has a sound copy of {some(spare)}.")
    return _with_unreadable(replace(original, captures=found.captures, notes=notes), taken)


def _bring_over(
    taken: Snapshot, new: dict[str, Path], target: Path, saved: Verification, progress: Progress
) -> None:
    """In an order that leaves the backup sound at every moment."""
    _mark(target, new)
    if not saved.second_copy_is_sound:
        (target / SECOND_COPY).unlink(missing_ok=True)
    copied = second_copy.last_row(target)
    second_copy.allow_lag(target, copied.serial if copied else 0)
    taken.copy(new | {DATABASE: taken.records / DATABASE}, target, progress)
    complete_second_copy(target, taken.records / DATABASE)


def _extend_series(
    taken: Snapshot, new: Container[str], target: Path, original: Verification
) -> dict[str, Path]:
    """Add to each series file what it has gained. Returns those that must be copied whole."""
    whole = {}
    for name in map(name_of, series_on_disk(target)):
        path = taken.files.get(name)
        if path and name not in new and _has_grown(path, target / name):
            _mark(target, [name])
            is_sound = name not in (*original.bad_files, *original.written_off)
            try:
                if not extend(target / name, path) and is_sound:
                    whole[name] = path
            except OSError:
                if is_sound:
                    raise
    return whole


def _has_grown(path: Path, copy: Path) -> bool:
    return copy.is_file() and path.stat().st_size > copy.stat().st_size


def _mark(target: Path, names: Iterable[str]) -> None:
    """A file stays marked until it has its row, and has read back."""
    (target / CAPTURES).mkdir(exist_ok=True)
    for id in filter(None, map(id_of, names)):
        capture_folder.mark_path(target, id).touch()


def _doubted(target: Path, everything: bool = False) -> set[str] | None:
    return None if everything else set(map(name_of, capture_folder.marked_ids(target)))


def _require_connected(target: Path) -> None:
    """With its disk unplugged, the missing folders would be made on this computer's own."""
    needed = target.resolve() if is_link(target) else target.resolve().parent
    if not needed.exists():
        raise CreepageError(
            f"The folder {needed} does not exist. Connect its disk, or create the folder first."
        )


def _require_backup(target: Path) -> None:
    # With its disk unplugged, a new folder of that name would be made on this computer's own.
    if not is_campaign(target):
        raise CreepageError(
            f"There is no backup in {target} to update. Connect its disk, or make a new backup."
        )
    if not (target / DATABASE).is_file():
        raise CreepageError(f"The backup in {target} has lost {DATABASE}. Make a new backup.")
    require_writable_campaign(target)


def _require_ancestor(target: Path, newer: Path) -> None:
    """Refuse unless the campaign has every record of the backup, as it is or amended."""
    if (target / f"{DATABASE}-wal").exists():
        open_file(target / DATABASE).close()  # The last program to close it tidies up.
    if (target / f"{DATABASE}-wal").exists():
        raise CreepageError(f"Another program has the backup in {target} open. Close it first.")
    with explained(target), closing(open_to_read(target)) as old, closing(open_file(newer)) as new:
        follows = _follows(new, old)
    if not follows:
        raise CreepageError(
            f"{target} holds records that this campaign does not have, so it was left as it is."
            " If the campaign has lost them, restore that backup. Otherwise choose a new folder."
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


def _require_faithful(
    copy: Verification, original: Verification, source: Path, target: Path
) -> Verification:
    """Refuse a copy with a fault that the original lacks. Returns the original's state."""

    def is_faithful(to: Verification) -> bool:
        records_agree = copy.database_is_sound and copy.second_copy_is_sound
        files_agree = copy.bad_files.keys() <= to.bad_files.keys()
        return files_agree and (records_agree or not to.database_is_sound)

    if is_faithful(original) or is_faithful(original := verify_folder(source)):
        return original
    raise CreepageError(f"The copy in {target} did not read back. Choose another disk.")


def _with_unreadable(found: Verification, taken: Snapshot) -> Verification:
    """Of a capture or series, the verification has already said what there is to say."""
    others = [why for name, why in taken.unreadable.items() if not id_of(name)]
    return replace(found, problems=[*found.problems, *(f"Not copied. {why}." for why in others)])


def _is_new(name: str, path: Path, target: Path) -> bool:
    if not (copy := target / name).is_file():
        return True
    if id_of(name) or is_photo(name):
        return False  # What it holds never changes. If it differs, the original may be damaged.
    return path.stat().st_size != copy.stat().st_size or path.stat().st_mtime > copy.stat().st_mtime
