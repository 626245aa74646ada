"""Making a new database from all that a campaign folder still holds. Nothing is deleted."""

import hashlib
import json
import shutil
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import Any

from creepage.atomic import rename, sync_folder, unguarded_atomic_path
from creepage.campaign import capture_file, capture_folder, checksums, rows
from creepage.campaign.checksums import ROWID, StoredRow
from creepage.campaign.database import explained, let_readers_in, open_file
from creepage.campaign.folder import require_space, sole_writer
from creepage.campaign.layout import DATABASE, DATABASE_FILES, SECOND_COPY, SET_ASIDE
from creepage.campaign.migration import begin_migration, newest_format
from creepage.campaign.records import (
    Amendment,
    Capture,
    Coating,
    Specimen,
    login_name,
    stored_kinds,
    table_of,
)
from creepage.campaign.salvage import Salvage, salvage
from creepage.campaign.second_copy import SecondCopyWriter
from creepage.campaign.store import require_campaign
from creepage.campaign.verify import Verification, unamended_changes, verify_folder
from creepage.errors import CreepageError, explain
from creepage.progress import Progress, no_progress, part_of

STAND_IN_NOTE = "Its record was lost. Only its name was recovered, from its captures."
UNCONFIRMED = "The old database could not confirm this. Check that your latest work is there."
_NAMED = 10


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

    def lines(self) -> list[str]:
        counts = ", ".join(f"{table} {rows}" for table, rows in self.recovered.items() if rows)
        return [
            f"Recovered: {counts or 'no records'}.",
            *(["Not recovered:", *self.lost] if self.lost else ["No loss was found."]),
            *([] if self.confirmed else [UNCONFIRMED]),
            *([f"The old files are kept in {self.set_aside}."] if self.set_aside else []),
            f"Checked: {self.verification.summary}",
        ]


def rebuild(folder: Path, progress: Progress = no_progress) -> Rebuilt:
    require_campaign(folder)
    with explained(folder), sole_writer(folder), tempfile.TemporaryDirectory() as scratch:
        progress(0, "Reading the records")
        found, built = salvage(folder), Path(scratch)
        with closing(open_file(built / DATABASE)) as new:
            new.executescript("PRAGMA foreign_keys = OFF; PRAGMA synchronous = OFF;")
            builder = _Builder(new, folder, found)
            builder.build(part_of(progress, 0.1, 0.5))
            SecondCopyWriter(built, new).catch_up()
            recovered = {table: builder.count(table) for table in stored_kinds()}
            let_readers_in(new)
        progress(0.5, "Saving")
        set_aside = _install(built, folder)
    # Too late to cancel: the user must hear what was done.
    return Rebuilt(recovered, builder.lost, found.is_complete, set_aside, verify_folder(folder))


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


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


class _Builder:
    def __init__(self, new: sqlite3.Connection, folder: Path, found: Salvage) -> None:
        self._new, self._folder, self._found = new, folder, found
        self.lost = list(found.doubts)

    def build(self, progress: Progress) -> None:
        self._load_rows()
        self._new.execute("BEGIN")
        self._drop_unreadable_rows()
        gaps = self._name_gaps()
        self._read_capture_files(progress, trust_files="amendments" not in gaps)
        if not self._found.is_complete:
            self._apply_amendments()
        self._stand_in_for_parents()
        checksums.seal_all(self._new, self._found.last_serial)
        self._new.execute("COMMIT")

    def count(self, table: str) -> int:
        return self._new.execute(f"SELECT count(*) FROM {table}").fetchone()[0]

    def _load_rows(self) -> None:
        """Each row goes in at its own format, and is migrated from there."""
        for version in range(1, newest_format() + 1):
            begin_migration(self._new, version)
            for stored in self._found.rows.values():
                if stored.layout.format == version:
                    self._load(stored)
            self._new.execute("COMMIT")

    def _load(self, stored: StoredRow) -> None:
        (table, rowid), cells = stored.key, stored.cells
        if stored.serial:
            cells |= {"serial": stored.serial, "checksum": stored.row[checksums.CHECKSUM]}
        try:
            if table == "identity":
                self._new.execute("DELETE FROM identity")
            checksums.put_cells(self._new, table, rowid, cells)
        except sqlite3.Error as error:
            self.lost.append(f"Record {stored.title} does not fit: {error}.")

    def _drop_unreadable_rows(self) -> None:
        """Format 1 had no checksums to find them by."""
        for table, kind in stored_kinds().items():
            layout = checksums.layouts(self._new)[table]
            decode = rows.decoder(kind, layout.columns)
            for row in list(layout.scan(self._new)):
                try:
                    decode(row)
                except (ValueError, TypeError):
                    self._found.damaged[table, row[ROWID]] = StoredRow(layout, row).title
                    self._new.execute(f"DELETE FROM {table} WHERE rowid = ?", (row[ROWID],))

    def _name_gaps(self) -> set[str]:
        """Say which rows are gone, and return their tables. Captures can come from their files."""
        found, tables = self._found, set()
        for table in sorted(stored_kinds().keys() - {Capture.table}):
            have = {rowid for (rowid,) in self._new.execute(f"SELECT rowid FROM {table}")}
            last = max([*have, found.last_rowids.get(table, 0)])
            if last > len(have) and not found.is_complete:
                absent = (rowid for rowid in range(1, last + 1) if rowid not in have)
                first = islice(absent, _NAMED)
                names = [found.damaged.get((table, n), f"row {n} of {table}") for n in first]
                self.lost.append(f"{last - len(have)} of the {table}: {', '.join(names)}.")
                tables.add(table)
        if found.damaged_lines and not found.is_complete:
            self.lost.append(
                f"Damaged lines of {SECOND_COPY}: {found.damaged_lines}. Each held a record or an"
                " amendment, which is lost unless the database still had it."
            )
            tables.add("amendments")
        return tables

    def _read_capture_files(self, progress: Progress, trust_files: bool) -> None:
        layout = checksums.layouts(self._new)[Capture.table]
        decode = rows.decoder(Capture, layout.columns)
        known = {capture.id: capture for capture in map(decode, layout.scan(self._new))}
        sql = "SELECT record, field FROM amendments WHERE [table] = 'captures'"
        amended, alone = set(self._new.execute(sql)), []
        on_disk = capture_folder.ids_on_disk(self._folder)
        for done, id in enumerate(on_disk):
            progress(done / len(on_disk), f"Reading {id}")
            if id not in known and capture_folder.mark_path(self._folder, id).exists():
                continue  # Never reported as stored. `verify` lists it.
            try:
                content = capture_folder.capture_path(self._folder, id).read_bytes()
                if id in known and hashlib.sha256(content).hexdigest() != known[id].sha256:
                    continue  # `verify` names it.
                original = capture_file.stored_capture(content, id)
            except (CreepageError, OSError) as error:
                self.lost.append(explain(error))
                continue
            if original.id != id:
                self.lost.append(f"{id}.h5 holds capture {original.id}, so it was left out.")
            elif id not in known:
                self._add(original)
                alone.append(id)
            elif trust_files:
                record = capture_file.stored_record(content, id)
                for name in unamended_changes(known[id], record, amended):
                    self._set(Capture.table, id, name, getattr(original, name))
        if alone:
            self.lost.append(
                f"Captures {_some(alone)} came from their files alone, as they were first stored."
                " Any washes, exclusions, corrections and journal entries of their time that are"
                " not listed as recovered must be entered again."
            )

    def _apply_amendments(self) -> None:
        """A record may have come back in a state from before its last amendment."""
        sql = "SELECT [table], record, field, new FROM amendments ORDER BY number"
        latest = {tuple(what): new for *what, new in self._new.execute(sql)}
        for (table, id, name), new in latest.items():
            if table in stored_kinds() and name in rows.names(stored_kinds()[table]):
                # JSON has null for infinity, which some columns refuse.
                with suppress(sqlite3.IntegrityError):
                    self._set(table, id, name, json.loads(new))

    def _stand_in_for_parents(self) -> None:
        """Keep every capture and label, though its specimen, coating or run is gone."""
        stand_ins, dropped = [], Counter[str]()
        stamp = "min(at), max(simulated)"
        for id, specimen, at, simulated in self._new.execute(
            f"SELECT coating, specimen, {stamp} FROM captures"
            " WHERE coating NOT IN (SELECT id FROM coatings) AND coating IS NOT NULL"
            " GROUP BY coating ORDER BY min(at)"
        ).fetchall():
            self._add(
                Coating(id=id, specimen=specimen, at=at, simulated=simulated, note=STAND_IN_NOTE)
            )
            stand_ins.append(f"coating {id}")
        children = " UNION ALL ".join(
            f"SELECT specimen, at, simulated FROM {table}"
            for table in ("captures", "coatings", "runs")
        )
        for id, at, simulated in self._new.execute(
            f"SELECT specimen, {stamp} FROM ({children})"
            " WHERE specimen NOT IN (SELECT id FROM specimens) GROUP BY specimen"
        ).fetchall():
            self._add(Specimen(id=id, at=at, simulated=simulated, note=STAND_IN_NOTE))
            stand_ins.append(f"specimen {id}")
        runless = self._new.execute(
            "SELECT id, run FROM captures WHERE run NOT IN (SELECT id FROM runs) AND run NOTNULL"
        ).fetchall()
        for id, run in runless:
            why = "The record of its run was lost."
            self._add(
                Amendment(0, Capture.table, id, "run", run, None, time.time(), login_name(), why)
            )
            self._set(Capture.table, id, "run", None)
        for table, rowid in {row[:2] for row in self._new.execute("PRAGMA foreign_key_check")}:
            self._new.execute(f"DELETE FROM {table} WHERE rowid = ?", (rowid,))
            dropped[table] += 1
        if stand_ins:
            self.lost.append(f"All but the names of {_some(stand_ins)}.")
        if runless:
            self.lost.append(f"Runs {_some(sorted({run for _, run in runless}))}.")
        for table, number in dropped.items():
            self.lost.append(f"{number} of the {table}, whose run or coating is gone.")

    def _add(self, record: Any) -> None:
        table, cells = table_of(type(record)), rows.to_cells(record)
        checksums.put_cells(self._new, table, checksums.next_rowid(self._new, table), cells)

    def _set(self, table: str, id: str, name: str, value: Any) -> None:
        sql = f"UPDATE {table} SET [{name}] = ? WHERE id = ?"
        self._new.execute(sql, (rows.to_cell(value), id))
