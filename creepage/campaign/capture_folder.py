"""The files in `captures/`, and which of them the database ought to know.

A file is put in place just before its row is committed. A mark stands beside it meanwhile, to tell
what a kill leaves, which was never reported as stored, from a capture whose row has been lost.
A backup marks the series files that it receives in the same way.
"""

import os
import sqlite3
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from creepage.atomic import UNFINISHED
from creepage.campaign import second_copy
from creepage.campaign.checksums import FIRST_CHECKED_FORMAT
from creepage.campaign.folder import StorageError, require_space
from creepage.campaign.layout import CAPTURE_NAME, CAPTURES, SERIES, is_link
from creepage.campaign.permissions import require_writable

MARK = ".unreported"


def capture_path(folder: Path, id: str) -> Path:
    return folder / CAPTURES / f"{id}.h5"


def staging_path(folder: Path, id: str) -> Path:
    return folder / CAPTURES / f".{id}{UNFINISHED}"


def mark_path(folder: Path, id: str) -> Path:
    return folder / CAPTURES / f".{id}{MARK}"


def marked_ids(folder: Path) -> list[str]:
    return [mark.stem[1:] for mark in folder.glob(f"{CAPTURES}/.*{MARK}")]


def unmark(folder: Path, id: str) -> None:
    with suppress(OSError):  # Beside a capture that has its row, a mark means nothing.
        mark_path(folder, id).unlink()


def unplugged(folder: Path) -> str:
    """Says so if `captures` is a link to a disk that is not there."""
    link = folder / CAPTURES
    if not is_link(link) or ids_on_disk(folder):
        return ""
    if link.is_dir() and not _has_stored_captures(folder):
        return ""
    return (
        f"{link} is a link to {link.readlink()}, and the captures are not there. Connect that disk."
        " If it is lost, put a folder in place of the link, and copy the captures from a backup."
    )


def _has_stored_captures(folder: Path) -> bool:
    """An empty folder may be new, or the place where the disk is usually mounted."""
    return any(row and row.layout.name == CAPTURES for row in second_copy.read_lines(folder))


def require_connected(folder: Path) -> None:
    if finding := unplugged(folder):
        raise StorageError(finding)


def require_room(folder: Path, size: float) -> None:
    """Refuse unless captures of this size can be stored."""
    require_connected(folder)
    require_writable(place := folder / CAPTURES, folder / SERIES)
    require_space(place if place.is_dir() else folder, size)


def ids_on_disk(folder: Path) -> list[str]:
    if not (folder / CAPTURES).is_dir():
        return []
    names = os.listdir(folder / CAPTURES)  # noqa: PTH208 (ten times as fast as Path.iterdir)
    return sorted(name[:-3] for name in names if CAPTURE_NAME.fullmatch(name))


def ids_on_record(connection: sqlite3.Connection) -> set[str]:
    return {str(id) for (id,) in connection.execute("SELECT id FROM captures")}


def orphans(
    connection: sqlite3.Connection, folder: Path, on_disk: Collection[str], format: int
) -> list[str]:
    """Those of the files that were reported as stored, but have no row. Safe during a run."""
    known = ids_on_record(connection)
    found = [id for id in on_disk if id not in known and not mark_path(folder, id).exists()]
    if found:  # A writer may have committed or undone one since.
        known = ids_on_record(connection)
        found = [id for id in found if id not in known and capture_path(folder, id).exists()]
    if format >= FIRST_CHECKED_FORMAT:
        return found
    # Format 1 made no marks. A kill left one file there, and later captures went past it.
    last = max(known, default="")
    newer = [id for id in found if id > last]
    return newer if len(newer) > 1 else []
