"""Reading a whole campaign back, to find what has been lost or altered."""

import json
from collections.abc import Container, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from creepage.campaign import (
    capture_file,
    capture_folder,
    checksums,
    damage,
    photo_files,
    rows,
    second_copy,
)
from creepage.campaign.checksums import CHECKSUM, FIRST_CHECKED_FORMAT
from creepage.campaign.database import (
    Surroundings,
    explained,
    open_to_read,
    outdated,
    surroundings,
    tolerate_damaged_text,
)
from creepage.campaign.folder import DamageError, StorageError, rebuild_advice, unfinished_files
from creepage.campaign.layout import DATABASE, SECOND_COPY
from creepage.campaign.losses import lost_series
from creepage.campaign.migration import newest_format, structural_faults
from creepage.campaign.records import Amendment, Capture, Photo, Series, Status, stored_kinds
from creepage.campaign.series_file import check_series, open_series, samples_id, series_on_disk
from creepage.campaign.store import Campaign, require_campaign
from creepage.campaign.stored_files import name_of, own_header
from creepage.errors import CreepageError, explain
from creepage.name_lists import some
from creepage.progress import Progress, no_progress

WRITE_OFF_ADVICE = (
    "If a file is lost for good, say so with `creepage write-off ID --reason TEXT`, or with"
    " Campaign → Write off lost files."
)
_APART = f"{DATABASE} and {SECOND_COPY} do not belong together."


@dataclass(frozen=True)
class Verification:
    #: The ids of all captures on record.
    captures: list[str]
    problems: list[str]
    #: Files that a kill left before their capture was reported as stored. They do no harm.
    leftovers: list[str]
    #: What the user should know, though it needs no action.
    notes: list[str] = field(default_factory=list)
    #: The name within the campaign of each file that is missing or damaged → its problem.
    bad_files: dict[str, str] = field(default_factory=dict)
    #: The names of the files that are accepted as lost, and so were not read.
    written_off: list[str] = field(default_factory=list)
    database_is_sound: bool = True
    second_copy_is_sound: bool = True

    @property
    def summary(self) -> str:
        return f"captures: {len(self.captures)}, problems: {len(self.problems) or 'none'}."

    @property
    def advice(self) -> list[str]:
        return [WRITE_OFF_ADVICE] if self.bad_files else []

    def lines(self) -> list[str]:
        return [f"Checked: {self.summary}", *self.notes, *self.problems, *self.advice]


def verify(campaign: Campaign, progress: Progress = no_progress) -> Verification:
    return verify_folder(campaign.folder, progress)


def verify_folder(
    folder: Path, progress: Progress = no_progress, *, only: Container[str] | None = None
) -> Verification:
    """Check all records, and that their files are there. Read all files, or `only` those named.

    A database too damaged to open is a finding, not an error.
    """
    require_campaign(folder)
    progress(0, "Checking the records")
    around, series_files = surroundings(folder), series_on_disk(folder)
    try:
        audit = _Audit(folder)
    except StorageError as error:
        return Verification([], [str(error)], [], database_is_sound=False)
    with audit:
        audit.check_records(around)
        series_lost = audit.check_series_files(series_files, only, progress)
        audit.check_photos(only)
        lost = [each.id for each in audit.captures if each.status is Status.LOST] + series_lost
        present = set(capture_folder.ids_on_disk(folder))
        chosen = [
            each
            for each in audit.captures
            if each.status is not Status.LOST
            and (only is None or each.id not in present or name_of(each.id) in only)
        ]
        for done, capture in enumerate(chosen):
            progress(done / len(chosen), f"Checking {capture.id}")
            audit.check_file(capture)
    leftovers = [f"{id}.h5" for id in audit.unreported] + audit.series_leftovers
    leftovers += [path.name for path in unfinished_files(folder)]
    problems = [*audit.problems, *audit.second_copy_problems, *audit.bad_files.values()]
    notes = [f"Written off as lost: {some(lost)}."] if lost else []
    return Verification(
        captures=[capture.id for capture in audit.captures],
        problems=list(dict.fromkeys(problems)),
        leftovers=sorted(leftovers),
        notes=notes + ([about_foreign(audit.foreign)] if audit.foreign else []),
        bad_files=audit.bad_files,
        written_off=[name_of(id) for id in lost],
        database_is_sound=not audit.problems,
        second_copy_is_sound=not audit.second_copy_problems,
    )


def about_foreign(ids: Sequence[str]) -> str:
    return (
        f"The files of captures {some(ids)} are from another campaign, or from another copy of"
        " this one. They are not used. Move them out of this campaign's folder."
    )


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
        #: A reader's upgraded copy has new serials and checksums, which prove nothing of the file.
        self._as_stored = self._connection
        if FIRST_CHECKED_FORMAT <= self.format < newest_format():
            with explained(folder):
                self._as_stored = self._opened.enter_context(closing(open_to_read(self.folder)))
                tolerate_damaged_text(self._as_stored)
                self._as_stored.execute("BEGIN")
        #: Those of the database.
        self.problems: list[str] = []
        self.second_copy_problems: list[str] = []
        self.bad_files: dict[str, str] = {}
        self.captures: list[Capture] = []
        self.unreported: list[str] = []
        self.foreign: list[str] = []
        self.series: list[Series] = []
        self.photos: list[Photo] = []
        self.series_leftovers: list[str] = []
        #: None while the amendments are not all known.
        self._amended: set[tuple[str, str]] | None = None

    def check_records(self, around: Surroundings) -> None:
        for table in (*stored_kinds(), "identity"):
            with self._step():
                self._check_table(table)
        with self._step():
            self._note(*structural_faults(self._connection))
        with self._step():
            for table, _, parent, _ in self._ask("PRAGMA foreign_key_check"):
                self._note(f"{DATABASE} is damaged: {table} refer to {parent} that are gone.")
        # Outside a transaction, so that a capture which is stored meanwhile is seen.
        with self._step(in_transaction=False):
            self._check_age(around)
        with self._step():
            self._check_second_copy()

    def check_file(self, capture: Capture) -> None:
        name = name_of(capture.id)
        try:
            original = capture_file.stored_record(self.checked_content(capture), capture.id)
        except CreepageError as error:
            self.bad_files[name] = str(error)
            return
        except OSError as error:
            self.bad_files[name] = f"Capture {capture.id} cannot be read. {explain(error)}."
            return
        if self._amended is not None and (
            changed := unamended_changes(capture, original, self._amended)
        ):
            self._note(
                f"The record of capture {capture.id} was changed without an amendment:"
                f" {', '.join(changed)}. Its file holds the original values."
            )

    def check_series_files(
        self, on_disk: list[str], only: Container[str] | None, progress: Progress
    ) -> list[str]:
        """Returns the ids of those that are lost, and were written off."""
        lost = []
        files = {id: each for each in self.series for id in (each.id, samples_id(each.id))}
        for id, series in files.items():
            progress(0, f"Checking {series.id}")
            name = name_of(id)
            with self._step(in_transaction=False):
                accepted = id in lost_series(self)
                look = check_series if accepted or only is None or name in only else open_series
                try:
                    file = look(self, series, samples=id != series.id)
                    if file and file.torn_bytes:
                        self.series_leftovers.append(f"the unfinished end of {file.path.name}")
                except DamageError:
                    raise
                except StorageError as error:
                    if accepted:
                        lost.append(id)
                    else:
                        self.bad_files[name] = str(error)
        for id in sorted(set(on_disk) - files.keys()):
            with self._step(in_transaction=False):
                marked = capture_folder.mark_path(self.folder, id).exists()
                if not marked and own_header(self.folder, id, self.uuid):
                    self._note(f"Series {id} has a file, but the database lacks it.")
                else:
                    self.series_leftovers.append(Path(name_of(id)).name)
        return lost

    def check_photos(self, only: Container[str] | None) -> None:
        for photo in self.photos:
            name = photo_files.name_of(photo)
            if only is None or name in only or not (self.folder / name).exists():
                try:
                    photo_files.checked_picture(self.folder, photo)
                except StorageError as error:
                    self.bad_files[name] = str(error)

    def _check_table(self, table: str) -> None:
        found, survey = self._reader.whole_table(self._reader.layout(table))
        self._note(*(each.finding for each in survey.damage))
        if self._as_stored is not self._connection:
            layout = checksums.layouts(self._as_stored)[table]
            in_file = damage.survey(
                self._as_stored, self.folder, layout, layout.scan(self._as_stored)
            )
            self._note(*(each.finding for each in in_file.damage))
        kind = stored_kinds().get(table)
        records: list[Any] = self._reader.decode(kind, found) if kind else []
        if kind is Capture:
            self.captures = records
        elif kind is Photo:
            self.photos = [photo for photo in records if not photo.withdrawn]
        elif kind is Series:
            self.series = records
        elif kind is Amendment and not survey.damage:
            self._amended = {(a.record, a.field) for a in records if a.table == Capture.table}

    def _check_second_copy(self) -> None:
        serials: dict[tuple[str, int], int] = {}
        sums: dict[int, int] = {}
        is_kept = self.format >= FIRST_CHECKED_FORMAT and (self.folder / DATABASE).is_file()
        # Asked before the file is read, since a writer may be catching up.
        due = is_kept and second_copy.due_serial(
            self.folder, checksums.last_serial(self._as_stored)
        )
        for number, stored in enumerate(second_copy.read_lines(self.folder), 1):
            if stored is None:
                self._note_of_copy(f"has a damaged line, number {number}")
                continue
            serials[stored.key], sums[stored.serial] = stored.serial, stored.row[CHECKSUM]
            if stored.layout.name == "identity" and stored.cells["uuid"] != self.uuid:
                self._note(_APART)
        if self.problems or self.second_copy_problems or not is_kept:
            return
        # It may lag behind after a kill, but it must have no holes.
        reach = max(serials.values(), default=0)
        if reach < due:
            is_there = (self.folder / SECOND_COPY).is_file()
            self._note_of_copy("has been cut short" if is_there else "is missing")
        for table in stored_kinds():
            sql = f"SELECT rowid, serial, checksum FROM {table} WHERE serial <= ?"
            written = self._as_stored.execute(sql, (reach,)).fetchall()
            if any(sums.get(serial, checksum) != checksum for _, serial, checksum in written):
                self._note(_APART)
            elif any(serials.get((table, rowid), 0) < serial for rowid, serial, _ in written):
                self._note_of_copy(f"lacks some of the {table}")

    def _note_of_copy(self, fault: str) -> None:
        self.second_copy_problems.append(
            f"{self.folder / SECOND_COPY}, the second copy of the records, {fault}. A rebuild"
            f" writes it again. {rebuild_advice(self.folder)}"
        )

    def _check_age(self, around: Surroundings) -> None:
        if finding := outdated(self._as_stored, self.folder, self.format, around):
            self._note(finding)
        on_disk = around.captures
        is_own = {
            id: capture_file.is_own(self.capture_path(id), self._connection)
            for id in capture_folder.orphans(self._connection, self.folder, on_disk, self.format)
        }
        lacking = [id for id in is_own if is_own[id]]
        self.foreign = [id for id in is_own if is_own[id] is False]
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
