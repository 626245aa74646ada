"""What lies where in a campaign folder."""

import re
from itertools import chain
from pathlib import Path

DATABASE = "campaign.sqlite"
#: The database, and the files that SQLite keeps beside it.
DATABASE_FILES = (DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm", f"{DATABASE}-journal")
SECOND_COPY = "campaign.jsonl"
LOCK = "writer.lock"
CAPTURES = "captures"
SERIES = "series"
PHOTOS = "photos"
PRODUCTS = "products"
CACHE = "cache"
SET_ASIDE = "set-aside"

CAPTURE_NAME = re.compile(r"W\d{6,}\.h5", re.IGNORECASE)
SERIES_NAME = re.compile(r"T\d{4,}(-samples)?\.series")


def is_link(path: Path) -> bool:
    """Unlike `is_symlink`, also true of a junction, the link that a Windows user may make."""
    try:
        path.readlink()
    except (OSError, ValueError):
        return False
    return True


def is_campaign(folder: Path) -> bool:
    """Also true of what is left of one, so that nothing new is built over it."""
    return any((folder / name).exists() for name in (DATABASE, SECOND_COPY, LOCK)) or any(
        chain(folder.glob(f"{CAPTURES}/W*.h5"), folder.glob(f"{SERIES}/T*.series"))
    )


def belongs_to_campaign(path: Path) -> bool:
    """Whether only a campaign may write there, by whichever link the path is reached."""
    # `captures` or `series` may be a link to another disk, where no campaign surrounds it.
    real = path.resolve()
    for pattern in (CAPTURE_NAME, SERIES_NAME):
        neighbours = (each.name for each in real.parent.glob("*"))
        if pattern.fullmatch(real.name) and any(map(pattern.fullmatch, neighbours)):
            return True
    own = (*DATABASE_FILES, SECOND_COPY, LOCK, CAPTURES, SERIES, PHOTOS, PRODUCTS, CACHE, SET_ASIDE)
    return any(
        part.name.casefold() in own and is_campaign(part.parent)
        for spelling in (real, *([] if ".." in path.parts else [path.absolute()]))
        for part in (spelling, *spelling.parents)
    )
