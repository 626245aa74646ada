"""Importing scope files as captures."""

import hashlib
import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from creepage.campaign.records import Capture, Coating, Purpose, Specimen, Status, Wash, login_name
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.importing.classes import StatedClasses
from creepage.importing.file_list import FileList, FileRow, TypedRow
from creepage.importing.known import CLEAN, ROUNDING, Known, folded
from creepage.importing.matrix import read_records
from creepage.importing.plan import Action, ImportPlan, PlannedRow
from creepage.importing.quality import check_record
from creepage.importing.repeats import Repeats
from creepage.importing.row_texts import label_text, reading_text
from creepage.importing.scope_file import ScopeFile, record_wirings, scope_file
from creepage.progress import Progress, no_progress
from creepage.readers.reading import OWN_INTERVAL, companions
from creepage.readers.traces import NO_INTERVAL
from creepage.severity import ClassScheme
from creepage.units import require_between
from creepage.waveform import CURRENT, Waveform

LATER = "Given by a later import."
NO_TIMES = "the file has no times. Give its `rate_hz` or its `interval_s`."

Files = FileList | Sequence[FileRow]


def preview_files(
    campaign: Campaign | None,
    files: Files,
    progress: Progress = no_progress,
    *,
    scheme: ClassScheme | None = None,
    skip_bad: bool = False,
) -> ImportPlan:
    """Read every file and say what `import_files` would do. None stands for a new campaign."""
    planner = _FilePlanner(campaign, files, login_name(), scheme)
    for _ in planner.new_captures(progress):
        pass
    if skip_bad:
        planner.plan.leave_out_bad_rows()
    return planner.plan


def import_files(
    campaign: Campaign,
    files: Files,
    *,
    operator: str | None = None,
    scheme: ClassScheme | None = None,
    skip_bad: bool = False,
    progress: Progress = no_progress,
) -> ImportPlan:
    """Store all that is new, or nothing if any row has a problem.

    `scheme` gives a new campaign its classes. `skip_bad` leaves out the rows that are bad in
    themselves, such as an empty file.
    """
    planner = _FilePlanner(campaign, files, operator or login_name(), scheme)
    with ExitStack() as staging:
        staged = [
            staging.enter_context(campaign.staged_capture(capture, raw))
            for capture, raw in planner.new_captures(progress)
            if skip_bad or not planner.plan.problems
        ]
        if skip_bad:
            planner.plan.leave_out_bad_rows()
        planner.plan.require_sound()
        progress(1, "Storing")
        with campaign.transaction():
            for record in planner.known.new:
                campaign.add(record)
            campaign.add_staged(staged)
            for capture, conditions in planner.completed:
                campaign.amend(capture, LATER, operator, **conditions)
            for coating, name in planner.classes.completed:
                campaign.amend(coating, LATER, operator, stated_class=name)
    return planner.plan


class _FilePlanner:
    """Checks each row against the campaign and against the rows before it."""

    def __init__(
        self, campaign: Campaign | None, files: Files, operator: str, scheme: ClassScheme | None
    ) -> None:
        self.plan, self._operator = ImportPlan(), operator
        if isinstance(files, FileList):
            files.require_columns()
            self.plan.unused_columns = files.unused_columns
            self.plan.unmatched_files = files.unmatched_files
        self._rows: Sequence[FileRow | TypedRow]
        self._rows = files.rows if isinstance(files, FileList) else files
        sound = list(_sound(self._rows))
        self.known = Known(campaign, [(row.specimen, row.coating) for row in sound])
        self.classes = StatedClasses(campaign, self.known, sound, scheme)
        self._has_dates = any(row.at is not None for row in sound)
        self._repeats = Repeats(self.known)
        # The rows of a matrix follow each other, and name the same file.
        self._read = lru_cache(maxsize=1)(_read)
        #: Stored captures, and the conditions that they lacked until now.
        self.completed: list[tuple[Capture, dict[str, float]]] = []
        #: A newly labelled coating → the row that brought its label.
        self._origins: dict[str, str] = {}

    def new_captures(self, progress: Progress) -> Iterator[tuple[Capture, Waveform]]:
        for done, row in enumerate(self._rows):
            where = row.where if isinstance(row, TypedRow) else row.where or row.file.name
            progress(done / len(self._rows), f"Reading {where}")
            for capture, raw in self._examine_file(row, where):
                self.plan.added[Capture.table] += 1
                self.plan.excluded += capture.status is Status.EXCLUDED
                yield capture, raw
        self.plan.added.update(record.table for record in self.known.new)
        if self.classes.completed:
            self.plan.added["classes"] = len(self.classes.completed)

    def _examine_file(
        self, typed: FileRow | TypedRow, where: str
    ) -> list[tuple[Capture, Waveform]]:
        recordings: list[ScopeFile] = []
        with self.plan.examining(where, alone=True):
            row = _parsed(typed)
            _check_facts(row)
            file, checksum = self._read(
                row.file, row.wiring.interval_s, row.mains_hz, row.is_interval_preset
            )
            recordings = [scope_file(file, row.file, w) for w in record_wirings(file, row.wiring)]
        found: list[tuple[Capture, Waveform]] = []
        with self.plan.examining(where):
            for recording in recordings:
                channel = f" ({recording.raw.details['current channel']})" * (len(recordings) > 1)
                if new := self._examine(row, recording, row.file.name + channel, checksum, where):
                    found.append(new)
                    self.plan.undated += self._has_dates and row.at is None
        return found

    def _examine(
        self, row: FileRow, recording: ScopeFile, source: str, checksum: str, where: str
    ) -> tuple[Capture, Waveform] | None:
        common: dict[str, Any] = {
            "at": time.time() if row.at is None else row.at,
            "operator": row.operator or self._operator,
            "simulated": row.simulated or recording.simulated,
        }
        specimen = self.known.specimen(Specimen(id=row.specimen.strip(), **common))
        coating, warnings = None, []
        if folded(row.coating) != CLEAN:
            wanted = Coating(id=row.coating.strip(), specimen=specimen.id, **common)
            coating = self.known.coating(wanted)
            if coating.simulated != wanted.simulated:
                kind = "simulated" if coating.simulated else "real"
                raise CreepageError(f"coating {coating.id} is {kind}, and this file is not.")
        elif row.esdd_mg_cm2:
            warnings.append("A clean reference has no label, so its ESDD is not kept.")
        capture = _capture(row, recording, specimen, coating, source, checksum, common)
        stored = self._repeats.same_as(capture)
        new = None if stored else self._repeats.as_new(capture, recording.raw, where)
        completes = stored and self._completes(stored, capture)
        labels = coating and self._labels(coating, row.esdd_mg_cm2, where, common)
        if coating:
            labels = self.classes.labels(coating, row) or labels
            warnings += filter(None, [self.classes.doubt(coating, row)])
        reading = reading_text(capture, recording.raw)
        if stored:
            reading = f"same as {stored.id or stored.source}, {reading}"
        text = f"{capture.source}: {label_text(capture, row)}, {reading}"
        warnings += new.flags if new else ()
        warnings += self._repeats.doubts(stored, capture) if stored else ()
        action = Action.ADD if new or labels or completes else Action.SKIP
        if new and new.status is Status.EXCLUDED:
            action = Action.EXCLUDE
        self.plan.rows.append(PlannedRow(where, action, text, tuple(warnings), reading))
        return (new, recording.raw) if new else None

    def _completes(self, stored: Capture, capture: Capture) -> bool:
        """Whether the row gives a stored capture a condition that it lacked."""
        given = {name: getattr(capture, name) for name in ("temperature_c", "humidity_pct")}
        lacking = {
            name: value
            for name, value in given.items()
            if value is not None and self.known.ever(stored, name) == [None] and stored.id
        }
        if lacking:
            self.completed.append((stored, lacking))
            self.plan.added["conditions"] += len(lacking)
        return bool(lacking)

    def _labels(
        self, coating: Coating, esdd: float | None, where: str, common: dict[str, Any]
    ) -> bool:
        """Whether the row gives the coating a label that it lacked."""
        if esdd is None:
            return False
        self.known.refuse_moved_wash(coating, esdd)
        new = Wash(coating=coating.id, esdd_mg_cm2=esdd, note=f"Imported from {where}.", **common)
        wash = self.known.washes.setdefault(coating.id, new)
        origin = self._origins.setdefault(coating.id, f"wash {wash.id}" if wash.id else where)
        tolerance = ROUNDING if wash.inputs else 1e-9
        values = self.known.ever(wash, "esdd_mg_cm2")
        if not any(math.isclose(esdd, value, rel_tol=tolerance) for value in values):
            raise CreepageError(
                f"coating {coating.id} has an ESDD of {esdd:g} here, but {wash.esdd_mg_cm2:g} in"
                f" {origin}. A coating has one ESDD: fix the row, or amend the wash."
            )
        if wash is new:
            self.known.new.append(new)
        return wash is new


def _parsed(row: FileRow | TypedRow) -> FileRow:
    return row.file_row() if isinstance(row, TypedRow) else row


def _sound(rows: Sequence[FileRow | TypedRow]) -> Iterator[FileRow]:
    """A faulty row is reported when its turn comes."""
    for row in rows:
        with suppress(CreepageError):
            yield _parsed(row)


def _check_facts(row: FileRow) -> None:
    if not row.file.is_file():
        raise CreepageError(f"there is no file {row.file}. Correct the row, or remove it.")
    for value, low, high, unit, what in (
        (row.voltage_kv, 0.001, 2000, "kV", "A test voltage"),
        (row.esdd_mg_cm2, 0, 10, "mg/cm²", "An ESDD"),
        (row.temperature_c, -80, 150, "°C", "An air temperature"),
        (row.mains_hz, 10, 1000, "Hz", "A mains frequency"),
        (row.humidity_pct, 0, 100, "%", "A humidity"),
    ):
        if value is not None:
            require_between(value, low, high, unit, what)
    if row.humidity_pct and row.humidity_pct <= 1:
        raise CreepageError(
            f"a humidity of {row.humidity_pct:g} looks like a fraction. Give it in %RH, such as 80."
        )


def _read(
    path: Path, interval_s: float | None, mains_hz: float | None, is_preset: bool
) -> tuple[Waveform, str]:
    with ThreadPoolExecutor(1) as pool:
        checksum = pool.submit(_file_checksum, path)
        try:
            return read_records(path, interval_s, mains_hz), checksum.result()
        except CreepageError as error:
            if is_preset and OWN_INTERVAL in str(error):
                return read_records(path, None, mains_hz), checksum.result()
            raise CreepageError(str(error).replace(NO_INTERVAL, NO_TIMES)) from None


def _file_checksum(path: Path) -> str:
    """The checksum of a file. A pair of files is read as one, in the order of their names."""
    digest = hashlib.sha256()
    for part in sorted([path, *companions(path)]):
        with part.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def _capture(
    row: FileRow,
    recording: ScopeFile,
    specimen: Specimen,
    coating: Coating | None,
    source: str,
    checksum: str,
    common: dict[str, Any],
) -> Capture:
    raw, current = recording.raw, recording.raw.channel(CURRENT)
    samples = hashlib.sha256(np.ascontiguousarray(current.codes).data)
    samples.update(f"{current.gain:.6g} {current.offset:.6g} {raw.interval_s:.5g}".encode())
    quality = check_record(recording.waveform, row.voltage_kv, row.mains_hz)
    return Capture(
        specimen=specimen.id,
        coating=coating.id if coating else None,
        purpose=Purpose.TEST if coating else Purpose.REFERENCE,
        voltage_kv=row.voltage_kv,
        current_gain=recording.current_gain,
        voltage_gain=recording.voltage_gain,
        shunt_ohm=recording.shunt_ohm,
        measured_kv=quality.measured_kv,
        mains_hz=row.mains_hz or quality.mains_hz,
        temperature_c=row.temperature_c,
        humidity_pct=row.humidity_pct,
        status=Status.EXCLUDED if quality.faults else Status.ACCEPTED,
        status_reason="; ".join(quality.faults),
        flags=[*raw.warnings, *quality.faults],
        source=source,
        source_sha256=checksum,
        samples_sha256=samples.hexdigest(),
        dated=row.at is not None,
        note=row.note,
        **common,
    )
