"""Telling whether a database and a second copy have the same history."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from creepage.campaign.capture_folder import capture_path
from creepage.campaign.checksums import CHECKSUM, StoredRow
from creepage.campaign.records import Capture


def clashing_rows(
    held: Iterable[StoredRow],
    copied: Mapping[tuple[str, int], StoredRow],
    checksums_by_serial: Mapping[int, int],
) -> list[StoredRow]:
    """The rows of a database whose place in the second copy is taken by something else."""
    retimed = {
        (cells["table"], cells["record"])
        for stored in copied.values()
        if stored.layout.name == "amendments" and (cells := stored.cells)["field"] == "at"
    }

    def clashes(stored: StoredRow) -> bool:
        if stored.serial in checksums_by_serial:
            return checksums_by_serial[stored.serial] != stored.row[CHECKSUM]
        # Format 1 has no serials, and a rebuild keeps only the last line of each row.
        other, cells = copied.get(stored.key), stored.cells
        is_retimed = (stored.layout.name, cells.get("id")) in retimed
        return bool(other and other.cells.get("at") != cells.get("at") and not is_retimed)

    return list(filter(clashes, held))


def fits_files_better(
    folder: Path, these: Iterable[StoredRow], others: Iterable[StoredRow]
) -> bool:
    """Whether more of the folder's captures are on record in these rows than in the others."""
    ours, theirs = _captures(these), _captures(others)
    return _count_files(folder, ours - theirs) > _count_files(folder, theirs - ours)


def _captures(rows: Iterable[StoredRow]) -> set[tuple[str, str]]:
    all_cells = (stored.cells for stored in rows if stored.layout.name == Capture.table)
    return {(cells.get("id", ""), cells.get("sha256", "")) for cells in all_cells}


def _count_files(folder: Path, captures: Iterable[tuple[str, str]]) -> int:
    found = 0
    for id, sha256 in captures:
        with suppress(OSError, ValueError):  # In format 1, damage may have garbled the id.
            found += hashlib.sha256(capture_path(folder, id).read_bytes()).hexdigest() == sha256
    return found
