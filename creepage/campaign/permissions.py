"""Read-only files of a campaign."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from creepage.campaign.folder import StorageError
from creepage.campaign.layout import DATABASE, DATABASE_FILES, LOCK, SECOND_COPY


def is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK, effective_ids=os.access in os.supports_effective_ids)


def require_writable(*paths: Path) -> None:
    for path in paths:
        if path.exists() and not is_writable(path):
            raise StorageError(f"{path} is read-only. To record or correct, make it writable.")


def free_working_files(folder: Path) -> None:
    """SQLite gives its working files the permissions that the database had when it made them."""
    if is_writable(folder / DATABASE):
        for name in (*DATABASE_FILES[1:], LOCK):
            if not is_writable(path := folder / name):
                with suppress(OSError):  # It is absent, or another user's.
                    path.chmod(path.stat().st_mode | stat.S_IWUSR)


def require_writable_campaign(folder: Path) -> None:
    free_working_files(folder)
    require_writable(folder, *(folder / name for name in (*DATABASE_FILES, SECOND_COPY, LOCK)))
