"""Bringing the copy of a series file up to date, by adding to it what the original has gained."""

import os
import shutil
from pathlib import Path

from creepage.campaign.folder import StorageError, require_space
from creepage.campaign.series_file import SeriesFile

#: This much of the copy's end is compared with the original.
_OVERLAP_BYTES = 4096


def extend(copy: Path, original: Path) -> bool:
    """False if the original does not go on from the copy, which is then left as it is."""
    try:
        end = SeriesFile(copy).size
    except StorageError:
        return False
    start = max(0, end - _OVERLAP_BYTES)
    require_space(copy.parent, original.stat().st_size - end)
    with original.open("rb") as source, copy.open("r+b") as target:
        source.seek(start)
        target.seek(start)
        if source.read(end - start) != target.read(end - start):
            return False
        target.truncate(end)
        shutil.copyfileobj(source, target)
        target.flush()
        os.fsync(target.fileno())
    return True
