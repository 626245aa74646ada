"""Who may write in a campaign folder, and how a new one appears whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from creepage.atomic import UNFINISHED, rename, sync_folder
from creepage.campaign.layout import CAPTURES, DATABASE, LOCK
from creepage.errors import CreepageError

#: Large files stop while this much is free, so that the journal can still record why.
RESERVE_BYTES = 20_000_000


class StorageError(CreepageError):
    """The campaign folder could not be read or written."""


class DamageError(StorageError):
    """Records are damaged, lost or out of date, which `rebuild` can put right."""

    def __init__(self, finding: str) -> None:
        super().__init__(f"{finding} Run `creepage rebuild`, or restore a backup.")
        self.finding = finding


def require_space(folder: Path, size: float) -> None:
    free = shutil.disk_usage(folder).free
    if free < size + RESERVE_BYTES:
        raise StorageError(
            f"The disk that holds {folder} is too full: {free / 1e6:,.0f} MB are free and"
            f" {(size + RESERVE_BYTES) / 1e6:,.0f} MB are needed. Free some space."
        )


def unfinished_files(folder: Path) -> list[Path]:
    found = [*folder.glob(f"{CAPTURES}/.*{UNFINISHED}")]
    if not (folder / DATABASE).exists():  # Later, these may be an export that is under way.
        found += filter(Path.is_file, folder.glob(f".*{UNFINISHED}*"))
    return found


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    if folder.is_file():
        raise CreepageError(f"{folder} is a file. A campaign is a folder.")
    # The operating system drops this lock when its process dies.
    lock = FileLock(folder / LOCK, thread_local=False)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise CreepageError(
            f"Another Creepage is writing to {folder}. Close it first; reading, verifying and"
            " exporting work meanwhile."
        ) from None
    try:
        for leftover in unfinished_files(folder):
            with suppress(PermissionError):  # Another program holds it; it does no harm.
                leftover.unlink()
        yield
    finally:
        lock.release()


@contextmanager
def appearing_whole(folder: Path) -> Iterator[Path]:
    """Yield a hidden place to build a campaign in, and move it to `folder` on success."""
    folder = folder.resolve()
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not nearest.is_dir():
        raise CreepageError(f"{nearest} is a file. A campaign is a folder.")
    scratch = nearest / f".{folder.name}{UNFINISHED}"
    built = scratch / "campaign"
    ours = False
    try:
        with sole_writer(scratch):
            ours = True
            shutil.rmtree(built, ignore_errors=True)  # What a kill left of an earlier try.
            built.mkdir()
            yield built
            _move_into_place(built, folder)
    finally:
        if ours:
            shutil.rmtree(scratch, ignore_errors=True)


def _move_into_place(built: Path, folder: Path) -> None:
    (built / LOCK).unlink(missing_ok=True)
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        rename(built, folder)
        sync_folder(folder.parent)
        return
    entries = sorted(built.iterdir(), key=lambda entry: entry.name == DATABASE)
    for entry in entries:
        if (folder / entry.name).exists():
            raise CreepageError(f"{folder / entry.name} is in the way. Choose another folder.")
    for entry in entries:
        rename(entry, folder / entry.name)
    sync_folder(folder)
