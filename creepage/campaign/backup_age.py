"""The note of a campaign's last good backup."""

import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from creepage.atomic import unguarded_atomic_path
from creepage.campaign.layout import CACHE

_NOTE = f"{CACHE}/last-backup.json"


@dataclass(frozen=True)
class LastBackup:
    folder: str
    at: float
    #: When all files of the campaign and of the backup last proved sound; 0 after a problem.
    checked_at: float

    @property
    def age(self) -> str:
        seconds = time.time() - self.at
        for unit, length_s in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
            if seconds >= 2 * length_s:
                return f"{seconds // length_s:.0f} {unit} ago"
        return "just now"


def last_backup(folder: Path) -> LastBackup | None:
    """The campaign's latest backup that had no problems. A copy of its folder has none yet."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        note = json.loads((folder / _NOTE).read_bytes())
        if note["campaign"] == str(folder.resolve()):
            return LastBackup(str(note["folder"]), float(note["at"]), float(note["checked_at"]))
    return None


def note_backup(folder: Path, last: LastBackup) -> None:
    with suppress(OSError):  # Read-only media do without.
        (folder / CACHE).mkdir(exist_ok=True)
        with unguarded_atomic_path(folder / _NOTE) as temporary:
            note = {"campaign": str(folder.resolve()), **asdict(last)}
            temporary.write_text(json.dumps(note), encoding="utf-8")


def describe_last_backup(folder: Path) -> str:
    last = last_backup(folder)
    return f"Last good backup: {last.age}, in {last.folder}." if last else "No backup yet."
