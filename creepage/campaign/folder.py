"""Who may write in a campaign folder, and how a new one appears whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from creepage.atomic import UNFINISHED, known_as, rename, sync_folder
from creepage.campaign.layout import CAPTURES, DATABASE, LOCK, is_campaign
from creepage.errors import CreepageError

#: Large files stop while this much is free, so that the journal can still record why.
RESERVE_BYTES = 20_000_000
REBUILD_IN_WINDOW = "Campaign → Rebuild the database"


class StorageError(CreepageError):
    """The campaign folder could not be read or written."""


class DamageError(StorageError):
    """Records are damaged, lost or out of date, which `rebuild` can put right."""

    def __init__(self, finding: str, folder: Path) -> None:
        super().__init__(f"{finding} {rebuild_advice(folder)} Or restore a backup.")
        self.finding = finding


def rebuild_advice(folder: Path) -> str:
    return (
        f"Choose {REBUILD_IN_WINDOW} in the window, or close the window and run"
        f' `creepage rebuild --campaign "{folder}"`.'
    )


def require_database(folder: Path) -> None:
    """Of a campaign that is open: SQLite would go on writing to a file that has no name."""
    if not is_campaign(folder):
        raise StorageError(f"The campaign folder {folder} has vanished. Put it back.")
    if not (folder / DATABASE).is_file():
        finding = f"{folder / DATABASE} was deleted or moved while the campaign was open."
        raise DamageError(finding, folder)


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
def sole_writer(folder: Path, advice: str = "") -> Iterator[None]:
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
            f" exporting work meanwhile. {advice}".rstrip()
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
        with known_as(folder, built, scratch / LOCK, scratch), sole_writer(scratch):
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
