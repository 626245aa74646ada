"""Files that are either whole or absent, whenever the process dies, and where they may go."""

import os
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from creepage.campaign.layout import belongs_to_campaign
from creepage.errors import CreepageError

UNFINISHED = ".unfinished"
#: The waits between tries to rename a file that another program holds.
RETRY_WAITS_S = (0.01, 0.03, 0.1, 0.3, 0.5, 1, 1, 2)


def check_writable(path: Path, replace: bool) -> None:
    """The guard of every output. Call it before long work too, to fail early."""
    if belongs_to_campaign(path):
        raise CreepageError(f"{path} is among a campaign's own files. Choose another place.")
    if not path.parent.is_dir():
        raise CreepageError(f"The folder {path.parent} does not exist. Create it first.")
    if path.is_dir():
        raise CreepageError(f"{path} is a folder. Give a file name.")
    if not replace and path.exists():
        raise CreepageError(f"{path} already exists. Choose another name, or pass --replace.")


def refuse_same_file(output: Path, source: Path) -> None:
    if output.is_file() and source.is_file() and output.samefile(source):
        raise CreepageError(f"{output} would be both read and written. Choose another name.")


def atomic_path(path: Path, *, replace: bool = False) -> AbstractContextManager[Path]:
    """Yield a temporary name for an output; once it is written, sync it and rename it."""
    check_writable(path, replace)
    return unguarded_atomic_path(path)


@contextmanager
def unguarded_atomic_path(path: Path) -> Iterator[Path]:
    """As `atomic_path`, for a campaign's own files. It replaces what is there."""
    temporary = path.with_name(f".{uuid.uuid4().hex}{UNFINISHED}")
    try:
        with known_as(path, temporary):
            yield temporary
            with temporary.open("r+b") as written:
                os.fsync(written.fileno())
            rename(temporary, path)
    finally:
        with suppress(OSError):
            temporary.unlink()
    sync_folder(path.parent)


@contextmanager
def known_as(path: Path, *temporaries: Path) -> Iterator[None]:
    """Make an error name the path that the user gave, instead of a temporary one."""
    try:
        yield
    except OSError as error:
        if any(str(error.filename).startswith(str(each)) for each in temporaries):
            error.filename = str(path)
        raise


def rename(source: Path, target: Path) -> None:
    """On Windows, a virus scanner or an indexer holds a new file for a moment."""
    for wait_s in RETRY_WAITS_S:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(wait_s)
    source.replace(target)


def sync_folder(folder: Path) -> None:
    if os.name == "nt":  # Windows cannot open a folder, and NTFS journals the rename itself.
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
