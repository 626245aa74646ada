"""What an import will do, row by row, and the campaign that it goes to."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from creepage.campaign.folder import appearing_whole
from creepage.campaign.layout import is_campaign
from creepage.campaign.store import Campaign, open_campaign
from creepage.errors import CreepageError, explain
from creepage.name_lists import some
from creepage.progress import Cancelled

SHOWN_PROBLEMS, SHOWN_ROWS = 10, 5


class Action(StrEnum):
    ADD = "add"
    #: It is added, but is faulty and stays out of the dataset.
    EXCLUDE = "exclude"
    #: The campaign, or an earlier row, has it already.
    SKIP = "skip"
    PROBLEM = "problem"
    #: It is bad, and the user asked to do without such rows.
    LEFT_OUT = "left out"


@dataclass(frozen=True)
class PlannedRow:
    #: Such as "manifest.csv, line 3".
    where: str
    action: Action
    text: str
    warnings: tuple[str, ...] = ()
    #: The part of `text` that says what a scope file was found to hold.
    reading: str = ""
    #: Whether its problem is its own. Where two rows disagree, either may be the wrong one.
    can_be_left_out: bool = False


@dataclass
class ImportPlan:
    rows: list[PlannedRow] = field(default_factory=list)
    #: The kind of record, such as "captures" → how many are new.
    added: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    #: How many of the new captures are faulty, and so stay out of the dataset.
    excluded: int = 0
    #: How many of the new captures have no date, where other rows have one.
    undated: int = 0
    unused_columns: tuple[str, ...] = ()
    unmatched_files: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        new = ", ".join(f"{kind} {count}" for kind, count in self.added.items() if count)
        skipped = sum(row.action is Action.SKIP for row in self.rows)
        said = [f"New: {new or 'nothing'}. Rows already there: {skipped}."]
        if self.excluded:
            said.append(f"Captures that are kept, but excluded as faulty: {self.excluded}.")
        if self.undated:
            said.append(f"Captures with no date: {self.undated}.")
        if left_out := sum(row.action is Action.LEFT_OUT for row in self.rows):
            said.append(f"Bad files that are left out: {left_out}.")
        if self.unmatched_files:
            said.append(f"Files that match no pattern: {len(self.unmatched_files)}.")
        if self.unused_columns:
            said.append(f"Columns that are not used: {', '.join(self.unused_columns)}.")
        return " ".join(said)

    @contextmanager
    def examining(self, where: str, *, alone: bool = False) -> Iterator[None]:
        """Record an error against its row and go on, so that all rows can be fixed at once.

        `alone` is for checks that look at no other row, and add nothing to the plan.
        """
        try:
            yield
        except Cancelled:
            raise
        except (CreepageError, OSError) as error:
            text = explain(error).removeprefix(f"{where}: ").removeprefix(f"{Path(where).name}: ")
            self.rows.append(PlannedRow(where, Action.PROBLEM, text, can_be_left_out=alone))
            self.problems.append(f"{where}: {text}")

    def leave_out_bad_rows(self) -> None:
        """Unless that would leave none."""
        if all(row.can_be_left_out for row in self.rows):
            return
        self.rows = [
            replace(row, action=Action.LEFT_OUT) if row.can_be_left_out else row
            for row in self.rows
        ]
        self.problems = [f"{r.where}: {r.text}" for r in self.rows if r.action is Action.PROBLEM]

    def problems_in_brief(self) -> list[str]:
        """A line for each kind of problem, with the first rows that have it."""
        places = defaultdict(list)
        for row in self.rows:
            if row.action is Action.PROBLEM:
                places[row.text].append(row.where)
        lines = [f"{some(rows, SHOWN_ROWS, '; ')}: {text}" for text, rows in places.items()]
        if len(lines) > SHOWN_PROBLEMS:
            lines[SHOWN_PROBLEMS:] = [f"The preview lists {len(lines) - SHOWN_PROBLEMS} more."]
        return lines

    def require_sound(self) -> None:
        if self.problems:
            raise UnsoundPlan(self)


class UnsoundPlan(CreepageError):
    def __init__(self, plan: ImportPlan) -> None:
        super().__init__("\n".join(["Nothing was imported.", *plan.problems_in_brief()]))
        self.plan = plan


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
