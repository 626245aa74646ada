"""A campaign at one moment, and copying its files."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from creepage.atomic import UNFINISHED, unguarded_atomic_path
from creepage.campaign import capture_folder, checksums, layout
from creepage.campaign.checksums import FIRST_CHECKED_FORMAT
from creepage.campaign.database import (
    READ_ERRORS,
    explained,
    is_damage,
    let_readers_in,
    open_file,
    open_to_read,
    tolerate_damaged_text,
)
from creepage.campaign.folder import require_space
from creepage.campaign.layout import CACHE, DATABASE, SECOND_COPY
from creepage.campaign.second_copy import SecondCopyWriter
from creepage.campaign.stored_files import ids_on_record, name_of
from creepage.campaign.verify import Verification
from creepage.errors import explain
from creepage.progress import Progress

_NOT_COPIED = (*layout.DATABASE_FILES, SECOND_COPY, layout.LOCK, CACHE)


@dataclass(frozen=True)
class Snapshot:
    #: A local folder with the database and the second copy.
    records: Path
    #: Name within the campaign → the file.
    files: dict[str, Path]
    #: Name within the campaign → why it could not be read.
    unreadable: dict[str, str]

    def copy(self, files: Mapping[str, Path], target: Path, progress: Progress) -> None:
        """A file that cannot be read is noted, and does not keep the rest from being saved."""
        require_space(target, sum(path.stat().st_size for path in files.values()))
        for done, (name, path) in enumerate(files.items()):
            progress(done / len(files), f"Copying {name}")
            # Never the target itself: with its disk gone, that would be made on another.
            for parent in reversed(Path(name).parents[:-1]):
                (target / parent).mkdir(exist_ok=True)
            try:
                with unguarded_atomic_path(target / name) as temporary:
                    shutil.copyfile(path, temporary)
            except OSError:
                if not (why := _why_unreadable(path)):
                    raise
                self.unreadable[name] = why


@contextmanager
def snapshot(source: Path, state: Verification, *, to_record_in: bool) -> Iterator[Snapshot]:
    """`state` is of the source. From a sound database, the snapshot gets a whole second copy."""
    with tempfile.TemporaryDirectory() as scratch:
        # In this order, no file and no line of the second copy is newer than the records.
        records, (files, unreadable) = Path(scratch), _files(source)
        marked = capture_folder.marked_ids(source)
        if state.second_copy_is_sound or not state.database_is_sound:
            with suppress(FileNotFoundError):
                shutil.copyfile(source / SECOND_COPY, records / SECOND_COPY)
        known = _copy_database(source, records, to_record_in)
        if state.database_is_sound:
            complete_second_copy(records, records / DATABASE)
        files |= {name_of(id): source / name_of(id) for id in known}
        photos = source.glob(f"{layout.PHOTOS}/*")  # Again: one may have come with the records.
        files |= {path.relative_to(source).as_posix(): path for path in photos if is_kept(path)}
        for id in set(marked) - known:
            files.pop(name_of(id), None)
        present = {name: path for name, path in files.items() if _is_file(path)}
        yield Snapshot(records, present, unreadable)


def complete_second_copy(folder: Path, database: Path) -> None:
    if database.is_file():
        with explained(folder), closing(open_file(database)) as records:
            if checksums.format_of(records) >= FIRST_CHECKED_FORMAT:
                with closing(SecondCopyWriter(folder, records)) as writer:
                    writer.catch_up()


def is_kept(path: Path) -> bool:
    return UNFINISHED not in path.name


def _copy_database(source: Path, records: Path, to_record_in: bool) -> set[str]:
    """Returns the ids of its captures and series. What SQLite cannot read is copied as it is."""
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
                return ids_on_record(copy)
        except READ_ERRORS as error:
            if not is_damage(error):
                raise
    shutil.copyfile(source / DATABASE, records / DATABASE)
    return set()


def _files(folder: Path) -> tuple[dict[str, Path], dict[str, str]]:
    """Captures, and whatever else the lab keeps there. A folder at the top may be a link."""
    found, errors = [], list[OSError]()
    for entry in sorted(folder.iterdir()):
        if entry.name not in _NOT_COPIED and is_kept(entry):
            walk = os.walk(entry, onerror=errors.append) if entry.is_dir() else ()
            found += [entry, *sorted(Path(at, name) for at, _, names in walk for name in names)]
    return {
        path.relative_to(folder).as_posix(): path
        for path in found
        if is_kept(path) and path.suffix != capture_folder.MARK
    }, {Path(error.filename).relative_to(folder).as_posix(): explain(error) for error in errors}


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises for a failing disk)


def _why_unreadable(path: Path) -> str:
    try:
        with path.open("rb") as file:
            while file.read(1 << 20):
                pass
    except OSError as error:
        return f"{error.strerror}: {path}"
    return ""
