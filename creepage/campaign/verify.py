"""Reading a whole campaign back, to find what has been lost or altered."""

import json
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from creepage.campaign import capture_file, capture_folder, rows, second_copy
from creepage.campaign.checksums import StoredRow
from creepage.campaign.database import explained, outdated
from creepage.campaign.folder import DamageError, StorageError, unfinished_files
from creepage.campaign.layout import DATABASE, SECOND_COPY
from creepage.campaign.migration import newest_format, structural_faults
from creepage.campaign.records import Amendment, Capture, stored_kinds
from creepage.campaign.store import Campaign, require_campaign
from creepage.errors import CreepageError, explain
from creepage.progress import Progress, no_progress


@dataclass(frozen=True)
class Verification:
    #: The ids of all captures on record.
    captures: list[str]
    problems: list[str]
    #: Files that a kill left before their capture was reported as stored. They do no harm.
    leftovers: list[str]

    @property
    def summary(self) -> str:
        return f"captures: {len(self.captures)}, problems: {len(self.problems) or 'none'}."


def verify(campaign: Campaign, progress: Progress = no_progress) -> Verification:
    return verify_folder(campaign.folder, progress)


def verify_folder(
    folder: Path, progress: Progress = no_progress, *, only: Container[str] | None = None
) -> Verification:
    """Check all records, and the files of all captures or of `only` those.

    A database too damaged to open is a finding, not an error.
    """
    require_campaign(folder)
    progress(0, "Checking the records")
    copied, on_disk = second_copy.last_row(folder), capture_folder.ids_on_disk(folder)
    try:
        audit = _Audit(folder)
    except StorageError as error:
        return Verification([], [str(error)], [])
    with audit:
        audit.check_records(copied, on_disk)
        chosen = [each for each in audit.captures if only is None or each.id in only]
        for done, capture in enumerate(chosen):
            progress(done / len(chosen), f"Checking {capture.id}")
            audit.check_file(capture)
    leftovers = [f"{id}.h5" for id in audit.unreported]
    leftovers += [path.name for path in unfinished_files(folder)]
    problems = list(dict.fromkeys(audit.problems))
    return Verification([capture.id for capture in audit.captures], problems, sorted(leftovers))


def unamended_changes(
    capture: Capture, original: dict[str, Any], amended: Container[tuple[str, str]]
) -> list[str]:
    """The fields that differ from the copy in the capture's file, with no amendment to say why."""
    today = json.loads(rows.to_json(asdict(capture)))
    return [
        name
        for name, value in original.items()
        if name != "sha256"
        and (capture.id, name) not in amended
        and rows.to_cell(value) != rows.to_cell(today.get(name, value))
    ]


class _Audit(Campaign):
    """A reader of its own, which has nothing cached and carries on past each fault."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, write=False, accept_outdated=True)
        self._reader.gives_notices = False
        self.problems: list[str] = []
        self.captures: list[Capture] = []
        self.unreported: list[str] = []
        #: None while the amendments are not all known.
        self._amended: set[tuple[str, str]] | None = None

    def check_records(self, copied: StoredRow | None, on_disk: list[str]) -> None:
        for table in (*stored_kinds(), "identity"):
            with self._step():
                self._check_table(table)
        with self._step():
            self._note(*structural_faults(self._connection))
        with self._step():
            for table, _, parent, _ in self._ask("PRAGMA foreign_key_check"):
                self._note(f"{DATABASE} is damaged: {table} refer to {parent} that are gone.")
        with self._step():
            self._check_second_copy()
        # Outside a transaction, so that a capture which is stored meanwhile is seen.
        with self._step(in_transaction=False):
            self._check_age(copied, on_disk)

    def check_file(self, capture: Capture) -> None:
        try:
            original = capture_file.stored_record(self.checked_content(capture), capture.id)
        except (CreepageError, OSError) as error:
            self.problems.append(explain(error))
            return
        if self._amended is not None and (
            changed := unamended_changes(capture, original, self._amended)
        ):
            self._note(
                f"The record of capture {capture.id} was changed without an amendment:"
                f" {', '.join(changed)}. Its file holds the original values."
            )

    def _check_table(self, table: str) -> None:
        found, survey = self._reader.whole_table(self._reader.layout(table))
        self._note(*(damage.finding for damage in survey.damage))
        kind = stored_kinds().get(table)
        records: list[Any] = self._reader.decode(kind, found) if kind else []
        if kind is Capture:
            self.captures = records
        elif kind is Amendment and not survey.damage:
            self._amended = {(a.record, a.field) for a in records if a.table == Capture.table}

    def _check_second_copy(self) -> None:
        serials: dict[tuple[str, int], int] = {}
        for number, stored in enumerate(second_copy.read_lines(self.folder), 1):
            if stored is None:
                self._note(f"Line {number} of {SECOND_COPY}, the second copy, is damaged.")
                continue
            serials[stored.key] = stored.serial
            if stored.layout.name == "identity" and stored.cells["uuid"] != self.uuid:
                self._note(f"{DATABASE} and {SECOND_COPY} are of different campaigns.")
        if self.problems or self.format < newest_format():
            return
        # It may lag behind after a kill, but it must have no holes.
        reach = max(serials.values(), default=0)
        for table in stored_kinds():
            written = self._ask(f"SELECT rowid, serial FROM {table} WHERE serial <= ?", (reach,))
            if any(serials.get((table, rowid), 0) < serial for rowid, serial in written):
                self._note(f"{SECOND_COPY}, the second copy, lacks some of the {table}.")

    def _check_age(self, copied: StoredRow | None, on_disk: list[str]) -> None:
        if finding := outdated(self._connection, self.folder, self.format, copied, on_disk):
            self._note(finding)
        lacking = [
            id
            for id in capture_folder.orphans(self._connection, self.folder, on_disk, self.format)
            if capture_file.is_capture(self.capture_path(id))
        ]
        self._note(*(f"Capture {id} has a file, but the database lacks it." for id in lacking))
        known = capture_folder.ids_on_record(self._connection)
        self.unreported = sorted(set(on_disk) - known - set(lacking))

    def _note(self, *findings: str) -> None:
        self.problems += [str(DamageError(finding, self.folder)) for finding in findings]

    @contextmanager
    def _step(self, in_transaction: bool = True) -> Iterator[None]:
        try:
            with self._reading() if in_transaction else explained(self.folder):
                yield
        except StorageError as error:
            self.problems.append(str(error))
