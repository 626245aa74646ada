"""Making a new database from all that a campaign folder still holds. Nothing is deleted."""

import shutil
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from creepage.atomic import rename, sync_folder, unguarded_atomic_path
from creepage.campaign import capture_folder, checksums
from creepage.campaign.backup_age import last_backup
from creepage.campaign.builder import Builder
from creepage.campaign.database import explained, let_readers_in, open_file
from creepage.campaign.folder import REBUILD_IN_WINDOW, require_space, sole_writer
from creepage.campaign.layout import (
    CAPTURES,
    DATABASE,
    DATABASE_FILES,
    SECOND_COPY,
    SERIES,
    SET_ASIDE,
)
from creepage.campaign.permissions import require_writable
from creepage.campaign.records import stored_kinds
from creepage.campaign.salvage import salvage
from creepage.campaign.second_copy import SecondCopyWriter, note_reached
from creepage.campaign.store import require_campaign
from creepage.campaign.verify import Verification, verify_folder
from creepage.name_lists import some
from creepage.progress import Progress, no_progress, part_of

UNCONFIRMED = "The old database could not confirm this. Check that your latest work is there."


@dataclass(frozen=True)
class Rebuilt:
    #: Table → its number of rows.
    recovered: dict[str, int]
    #: What could not be recovered, or is in doubt, in words.
    lost: list[str]
    #: Whether the old database showed that nothing later than these records is missing.
    confirmed: bool
    #: Where the files that were replaced are kept.
    set_aside: Path | None
    verification: Verification
    #: Where else to look for what is lost; empty if nothing is.
    advice: str

    def lines(self) -> list[str]:
        counts = ", ".join(f"{table} {rows}" for table, rows in self.recovered.items() if rows)
        return [
            f"Recovered: {counts or 'no records'}.",
            *(["Not recovered:", *self.lost] if self.lost else ["No loss was found."]),
            *([self.advice] if self.advice else []),
            *([] if self.confirmed else [UNCONFIRMED]),
            *([f"The old files are kept in {self.set_aside}."] if self.set_aside else []),
        ]


def rebuild(folder: Path, progress: Progress = no_progress) -> Rebuilt:
    require_campaign(folder)
    require_writable(folder)
    capture_folder.require_connected(folder)
    in_window = f"If it is the window, you can choose {REBUILD_IN_WINDOW} there instead."
    with (
        explained(folder),
        sole_writer(folder, in_window),
        tempfile.TemporaryDirectory() as scratch,
    ):
        progress(0, "Reading the records")
        found, built = salvage(folder), Path(scratch)
        with closing(open_file(built / DATABASE)) as new:
            new.executescript("PRAGMA foreign_keys = OFF; PRAGMA synchronous = OFF;")
            builder = Builder(new, folder, found)
            builder.build(part_of(progress, 0.1, 0.5))
            SecondCopyWriter(built, new).catch_up()
            recovered = {table: builder.count(table) for table in stored_kinds()}
            serial = checksums.last_serial(new)
            let_readers_in(new)
        earlier = _last_set_aside(folder)
        progress(0.5, "Saving")
        set_aside = _install(built, folder)
        note_reached(folder, serial)
    # Too late to cancel: the user must hear what was done.
    checked, lost = verify_folder(folder), list(builder.lost)
    advice = _where_else(folder) if lost else ""
    if earlier and not found.rows:
        advice += (
            f" Without a backup, copy the earlier database {earlier} to {folder / DATABASE}, and"
            " rebuild again."
        )
    if checked.bad_files:
        lost.append(f"These files are missing or damaged: {some(list(checked.bad_files))}.")
    confirmed = found.is_complete and not found.is_behind
    return Rebuilt(recovered, lost, confirmed, set_aside, checked, advice.strip())


def _last_set_aside(folder: Path) -> Path | None:
    kept = folder.glob(f"{SET_ASIDE}/**/*.sqlite")
    return max(kept, key=lambda path: path.stat().st_mtime, default=None)


def _where_else(folder: Path) -> str:
    last = last_backup(folder)
    which = f"The backup in {last.folder}, made {last.age}," if last else "A backup"
    return (
        f"{which} may have what is lost. Before you record more here, restore it to a new folder"
        f" with `creepage restore`, copy the newer files of {CAPTURES}/ and {SERIES}/ into it, and"
        " rebuild that."
    )


def _install(built: Path, folder: Path) -> Path | None:
    """The second copy goes first. After a kill, it has all that another rebuild needs."""
    old = [folder / name for name in (SECOND_COPY, *DATABASE_FILES) if (folder / name).exists()]
    require_space(folder, sum(path.stat().st_size for path in (*old, *built.iterdir())))
    stamp = time.strftime("%Y-%m-%d %H.%M.%S")
    places = (folder / SET_ASIDE / f"{stamp} {number}" for number in count(1))
    aside = next(place for place in places if not place.exists())
    for path in old:
        aside.mkdir(parents=True, exist_ok=True)
        _copy(path, aside / path.name)
    _copy(built / SECOND_COPY, folder / SECOND_COPY)
    # SQLite would apply an old write-ahead log to the new database.
    for path in old:
        if path.name != SECOND_COPY:
            rename(path, aside / path.name)
    sync_folder(folder)
    _copy(built / DATABASE, folder / DATABASE)
    return aside if old else None


def _copy(source: Path, target: Path) -> None:
    with unguarded_atomic_path(target) as temporary:
        shutil.copyfile(source, temporary)
