"""Filling a new database with what was salvaged, and saying what is lost."""

import hashlib
import json
import re
import sqlite3
import time
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from creepage.campaign import capture_file, capture_folder, checksums, rows
from creepage.campaign.checksums import ROWID, StoredRow
from creepage.campaign.layout import PHOTOS, SECOND_COPY
from creepage.campaign.migration import begin_migration, newest_format
from creepage.campaign.origin import Origin, is_foreign, own_uuid
from creepage.campaign.photo_files import photos_on_disk
from creepage.campaign.products import products_in
from creepage.campaign.records import (
    UNKNOWN_KIND,
    UNKNOWN_TIME,
    Amendment,
    Capture,
    Coating,
    Record,
    Run,
    Series,
    Specimen,
    login_name,
    stored_kinds,
    table_of,
)
from creepage.campaign.salvage import Salvage
from creepage.campaign.series_file import SeriesHeader, series_id, series_on_disk
from creepage.campaign.stand_ins import RUN_LOST, STAND_IN_NOTE
from creepage.campaign.stored_files import name_of, own_header
from creepage.campaign.verify import about_foreign, unamended_changes
from creepage.errors import CreepageError, explain
from creepage.name_lists import NAMED, some
from creepage.progress import Progress

#: What is known of a record that only others name.
_STAND_IN: dict[str, Any] = {"at": UNKNOWN_TIME, "operator": "unknown", "note": STAND_IN_NOTE}
_UNKNOWN_SPECIMEN = "unknown"


class Builder:
    def __init__(self, new: sqlite3.Connection, folder: Path, found: Salvage) -> None:
        self._new, self._folder, self._found = new, folder, found
        self.lost = list(found.doubts)
        identity = found.rows.get(("identity", 1))
        self._uuid: str | None = identity.cells["uuid"] if identity else None

    def build(self, progress: Progress) -> None:
        self._load_rows()
        self._new.execute("BEGIN")
        self._drop_unreadable_rows()
        gaps = self._name_gaps()
        self._read_capture_files(progress, trust_files="amendments" not in gaps)
        headers = self._read_series_files()
        if not self._found.is_complete:
            self._apply_amendments()
        self._stand_in_for_runs(headers)
        if not self._found.is_complete:
            self._name_lost_journals()
            self._name_lost_photos()
        used = self._used_numbers()
        self._stand_in_for_parents()
        self._drop_orphans()
        if self._found.is_behind:
            self.lost.append(
                "The latest work in this folder is in neither copy of the records. Enter again the"
                " last washes, outcomes, exclusions and corrections, if they are missing."
            )
        checksums.seal_all(self._new, self._found.last_serial)
        for table, number in used.items():
            checksums.reserve_rowids(self._new, table, number)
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
        """Say which rows are gone, and return their tables. Captures and series have files."""
        found, tables = self._found, set()
        for table in sorted(stored_kinds().keys() - {Capture.table, Series.table}):
            have = {rowid for (rowid,) in self._new.execute(f"SELECT rowid FROM {table}")}
            last = max([*have, found.last_rowids.get(table, 0)])
            if last > len(have) and not found.is_complete:
                absent = (rowid for rowid in range(1, last + 1) if rowid not in have)
                first = islice(absent, NAMED)
                names = [found.damaged.get((table, n), f"row {n} of {table}") for n in first]
                self.lost.append(f"{_count(last - len(have), table)} lost: {', '.join(names)}.")
                tables.add(table)
        if found.cut_off and not found.is_complete:
            self.lost.append(
                f"The tables {', '.join(found.cut_off)} of the old database could not be read to"
                " their end. Their latest records may be lost."
            )
        if found.damaged_lines and not found.is_complete:
            self.lost.append(
                f"{SECOND_COPY} was damaged in {found.damaged_lines} of its lines. Each held a"
                " record or an amendment, which is lost unless the database still had it."
            )
            tables.add("amendments")
        return tables

    def _read_capture_files(self, progress: Progress, trust_files: bool) -> None:
        layout = checksums.layouts(self._new)[Capture.table]
        decode = rows.decoder(Capture, layout.columns)
        known = {capture.id: capture for capture in map(decode, layout.scan(self._new))}
        sql = "SELECT record, field FROM amendments WHERE [table] = 'captures'"
        amended, unknown = set(self._new.execute(sql)), []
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
                is_needed = id not in known or not self._uuid
                origin = capture_file.stored_origin(content, id) if is_needed else Origin()
            except (CreepageError, OSError) as error:
                self.lost.append(explain(error))
                continue
            if id in known and origin.campaign_uuid:
                self._identify(origin.campaign_uuid)
            if original.id != id:
                self.lost.append(f"{id}.h5 holds capture {original.id}, so it was left out.")
            elif id not in known:
                unknown.append((original, origin))
            elif trust_files:
                record = capture_file.stored_record(content, id)
                for name in unamended_changes(known[id], record, amended):
                    self._set(Capture.table, id, name, getattr(original, name))
        foreign = self._adopt(unknown)
        if not self._found.is_complete:
            self._name_lost_captures({*known, *on_disk} - foreign)

    def _adopt(self, unknown: list[tuple[Capture, Origin]]) -> set[str]:
        """Add the captures that have only their files. Returns those of other campaigns."""
        named = Counter(origin.campaign_uuid for _, origin in unknown if origin.campaign_uuid)
        if named and not (self._uuid and own_uuid(self._new)):
            self._identify(named.most_common(1)[0][0])
        alone, foreign = [], []
        for capture, origin in unknown:
            if is_foreign(self._new, self._uuid, capture, origin):
                foreign.append(capture.id)
            else:
                self._add(capture)
                alone.append(capture.id)
        if foreign:
            self.lost.append(about_foreign(foreign))
        if alone:
            self.lost.append(
                f"Captures {some(alone)} came from their files alone, as they were first stored."
                " Any washes, exclusions, corrections and journal entries of their time that are"
                " not listed as recovered must be entered again."
            )
        return set(foreign)

    def _identify(self, uuid: str) -> None:
        self._uuid = uuid
        self._new.execute("UPDATE identity SET uuid = ?", (uuid,))

    def _read_series_files(self) -> list[SeriesHeader]:
        known, headers, alone = self._column("SELECT id FROM series"), [], list[str]()
        for id in series_on_disk(self._folder):
            if header := own_header(self._folder, id, self._uuid):
                self._identify(header.campaign_uuid)
            if id not in known and capture_folder.mark_path(self._folder, id).exists():
                continue
            headers += [header] if header else []
            if series_id(id) in (*known, *alone):
                continue
            if header:
                self._add(header.series)
                alone.append(header.series.id)
            else:
                self.lost.append(
                    f"{name_of(id)} is damaged, or of another campaign. It is left out."
                )
        if alone:
            self.lost.append(
                f"Only the file is left of series {some(alone)}. Any corrections and outcomes that"
                " are not listed as recovered are lost."
            )
        return headers

    def _stand_in_for_runs(self, headers: list[SeriesHeader]) -> None:
        """Keep every series and outcome, which are found by their run."""
        runs, lost = set(self._column("SELECT id FROM runs")), []
        specimens = {header.series.run: header.specimen for header in headers}
        for id, specimen, simulated in self._new.execute(
            "SELECT run, max(specimen), max(simulated) FROM (SELECT run, simulated,"
            " (SELECT specimen FROM coatings WHERE coatings.id = coating) AS specimen FROM outcomes"
            " UNION ALL SELECT run, simulated, NULL FROM series) GROUP BY run"
        ).fetchall():
            if id not in runs:
                specimen = specimens.get(id) or specimen or _UNKNOWN_SPECIMEN
                self._add(
                    Run(
                        id=id,
                        specimen=specimen,
                        simulated=simulated,
                        recipe={},
                        bench={},
                        **_STAND_IN,
                    )
                )
                lost.append(id)
        if lost:
            self.lost.append(f"The recipes and benches of runs {some(lost)} are lost.")

    def _name_lost_captures(self, ids: set[str]) -> None:
        numbers = {int(id[1:]) for id in ids if id[1:].isdecimal()}
        last = max([*numbers, self._found.last_rowids.get(Capture.table, 0)])
        absent = (f"{Capture.prefix}{n:06}" for n in range(1, last + 1) if n not in numbers)
        if names := list(islice(absent, 100_000)):
            self.lost.append(
                f"Captures {some(names)} have neither a record nor a file. If they were ever"
                " stored, they are lost."
            )

    def _name_lost_journals(self) -> None:
        if runs := self._column(
            "SELECT id FROM runs WHERE id NOT IN (SELECT run FROM journal)"
            " AND id IN (SELECT run FROM captures UNION SELECT run FROM series)"
        ):
            self.lost.append(f"The journals of runs {some(runs)} are lost.")

    def _name_lost_photos(self) -> None:
        if ids := sorted(photos_on_disk(self._folder) - {*self._column("SELECT id FROM photos")}):
            self.lost.append(
                f"The records of photos {some(ids)} are lost. Their files are still in"
                f" {self._folder / PHOTOS}: add each to its specimen again."
            )

    def _used_numbers(self) -> dict[str, int]:
        """Table → the highest number that it ever gave out. A lost record keeps its id."""
        used = Counter(self._found.last_rowids)
        for product in products_in(self._folder):
            used["amendments"] = max(used["amendments"], product.revision)
        kinds = {
            kind.prefix: kind.table for kind in Record.__subclasses__() if kind is not Specimen
        }
        ids = self._column("SELECT record FROM amendments WHERE [table] != 'specimens'")
        ids += self._column("SELECT trim(old, '\"') FROM amendments WHERE field = 'run'")
        for table, layout in checksums.layouts(self._new).items():
            for name in {"run", "coating"}.intersection(layout.cell_names):
                ids += self._column(f"SELECT DISTINCT {name} FROM {table}")
        for id in ids:
            # Up to four digits: a longer number is part of a name that the lab chose.
            if (named := re.fullmatch(r"([A-Z])(\d{4})", str(id))) and named[1] in kinds:
                used[kinds[named[1]]] = max(used[kinds[named[1]]], int(named[2]))
        return used

    def _apply_amendments(self) -> None:
        """A record may have come back in a state from before its last amendment."""
        sql = "SELECT [table], record, field, new, serial FROM amendments ORDER BY number"
        for table, id, name, new, serial in self._new.execute(sql).fetchall():
            # A specimen that was written later may be another one, under a name that was given up.
            newer = "SELECT 1 FROM specimens WHERE id = ? AND serial > ?"
            if table == Specimen.table and self._new.execute(newer, (id, serial)).fetchone():
                continue
            if table in stored_kinds() and name in rows.names(stored_kinds()[table]):
                # JSON has null for infinity, which some columns refuse.
                with suppress(sqlite3.IntegrityError):
                    self._set(table, id, name, json.loads(new))

    def _stand_in_for_parents(self) -> None:
        """Keep every capture and label, though its specimen or coating is gone."""
        stand_ins = []
        children = " UNION ALL ".join(
            f"SELECT coating, {specimen} AS specimen, at, simulated FROM {table}"
            for table, specimen in (
                ("captures", "specimen"),
                ("washes", "NULL"),
                ("outcomes", "(SELECT specimen FROM runs WHERE runs.id = run)"),
            )
        )
        for id, specimen, simulated in self._new.execute(
            f"SELECT coating, max(specimen), max(simulated) FROM ({children})"
            " WHERE coating NOT IN (SELECT id FROM coatings) AND coating IS NOT NULL"
            " GROUP BY coating ORDER BY min(at)"
        ).fetchall():
            specimen = specimen or _UNKNOWN_SPECIMEN
            self._add(Coating(id=id, specimen=specimen, simulated=simulated, **_STAND_IN))
            stand_ins.append(f"coating {id}")
        children = " UNION ALL ".join(
            f"SELECT specimen, simulated FROM {table}"
            for table in ("captures", "coatings", "runs", "photos")
        )
        for id, simulated in self._new.execute(
            f"SELECT specimen, max(simulated) FROM ({children})"
            " WHERE specimen NOT IN (SELECT id FROM specimens) GROUP BY specimen"
        ).fetchall():
            self._add(Specimen(id=id, simulated=simulated, kind=self._kind_of(id), **_STAND_IN))
            stand_ins.append(f"specimen {id}")
        if stand_ins:
            self.lost.append(f"The records of {some(stand_ins)} are lost. Only the names are left.")

    def _kind_of(self, specimen: str) -> str:
        """A recipe runs only on specimens of its own kind."""
        sql = "SELECT json_extract(recipe, '$.specimen.kind') FROM runs WHERE specimen = ?"
        kinds = [kind for (kind,) in self._new.execute(sql, (specimen,)) if kind]
        return kinds[-1] if kinds else UNKNOWN_KIND

    def _drop_orphans(self) -> None:
        runless = self._new.execute(
            "SELECT id, run FROM captures WHERE run NOT IN (SELECT id FROM runs) AND run NOTNULL"
        ).fetchall()
        for id, run in runless:
            self._add(
                Amendment(
                    0, Capture.table, id, "run", run, None, time.time(), login_name(), RUN_LOST
                )
            )
            self._set(Capture.table, id, "run", None)
        if runs := sorted({run for _, run in runless}):
            self.lost.append(
                f"Runs {some(runs)} are lost, with their recipes and journals. Their captures are"
                " kept."
            )
        dropped = Counter[str]()
        for table, rowid in {row[:2] for row in self._new.execute("PRAGMA foreign_key_check")}:
            self._new.execute(f"DELETE FROM {table} WHERE rowid = ?", (rowid,))
            dropped[table] += 1
        for table, number in dropped.items():
            self.lost.append(f"{_count(number, table)} left out, because the run is lost.")

    def _column(self, sql: str) -> list[Any]:
        return [cell for (cell,) in self._new.execute(sql)]

    def _add(self, record: Any) -> None:
        table, cells = table_of(type(record)), rows.to_cells(record)
        checksums.put_cells(self._new, table, checksums.next_rowid(self._new, table), cells)

    def _set(self, table: str, id: str, name: str, value: Any) -> None:
        sql = f"UPDATE {table} SET [{name}] = ? WHERE id = ?"
        self._new.execute(sql, (rows.to_cell(value), id))


def _count(number: int, table: str) -> str:
    return f"1 record of {table} is" if number == 1 else f"{number} records of {table} are"
