"""What an import will do, row by row, and the campaign that it goes to."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from creepage.campaign.folder import appearing_whole
from creepage.campaign.layout import is_campaign
from creepage.campaign.store import Campaign, open_campaign
from creepage.errors import CreepageError, explain
from creepage.progress import Cancelled

SHOWN_PROBLEMS = 10


class Action(StrEnum):
    ADD = "add"
    #: It is added, but is faulty and stays out of the dataset.
    EXCLUDE = "exclude"
    #: The campaign, or an earlier row, has it already.
    SKIP = "skip"
    PROBLEM = "problem"


@dataclass(frozen=True)
class PlannedRow:
    #: Such as "manifest.csv, line 3".
    where: str
    action: Action
    text: str
    warnings: tuple[str, ...] = ()
    #: The part of `text` that says what a scope file was found to hold.
    reading: str = ""


@dataclass
class ImportPlan:
    rows: list[PlannedRow] = field(default_factory=list)
    #: The kind of record, such as "captures" → how many are new.
    added: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    #: How many of the new captures are faulty, and so stay out of the dataset.
    excluded: int = 0
    unused_columns: tuple[str, ...] = ()
    unmatched_files: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        new = ", ".join(f"{kind} {count}" for kind, count in self.added.items() if count)
        skipped = sum(row.action is Action.SKIP for row in self.rows)
        said = [f"New: {new or 'nothing'}. Rows already there: {skipped}."]
        if self.excluded:
            said.append(f"Captures that are kept, but excluded as faulty: {self.excluded}.")
        if self.unmatched_files:
            said.append(f"Files that match no pattern: {len(self.unmatched_files)}.")
        if self.unused_columns:
            said.append(f"Columns that are not used: {', '.join(self.unused_columns)}.")
        return " ".join(said)

    @contextmanager
    def examining(self, where: str) -> Iterator[None]:
        """Record an error against its row and go on, so that all rows can be fixed at once."""
        try:
            yield
        except Cancelled:
            raise
        except (CreepageError, OSError) as error:
            text = explain(error).removeprefix(f"{where}: ")
            self.rows.append(PlannedRow(where, Action.PROBLEM, text))
            self.problems.append(f"{where}: {text}")

    def require_sound(self) -> None:
        if self.problems:
            more = len(self.problems) - SHOWN_PROBLEMS
            rest = [f"The preview lists {more} more."] if more > 0 else []
            lines = ["Nothing was imported.", *self.problems[:SHOWN_PROBLEMS], *rest]
            raise CreepageError("\n".join(lines))


@contextmanager
def destination(folder: Path) -> Iterator[Campaign]:
    """The campaign, to write to. A new one appears only if the block succeeds."""
    if is_campaign(folder):
        with open_campaign(folder, write=True) as campaign:
            yield campaign
    else:
        with appearing_whole(folder) as hidden, open_campaign(hidden, write=True) as campaign:
            yield campaign


@contextmanager
def for_preview(folder: Path) -> Iterator[Campaign | None]:
    """The campaign, to read; None if the import would create it."""
    if is_campaign(folder):
        with open_campaign(folder) as campaign:
            yield campaign
    else:
        yield None
