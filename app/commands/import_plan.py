"""What the import commands share."""

import re
import sys
from dataclasses import asdict
from typing import Annotated

import typer
from typer import Option

from app.cli import print_json
from creepage.importing.plan import Action, ImportPlan

PreviewOption = Annotated[bool, Option("--preview", help="Show the plan and store nothing.")]


def print_plan(plan: ImportPlan, preview: bool, as_json: bool) -> None:
    if as_json:
        print_json({**asdict(plan), "added": dict(plan.added), "preview": preview})
    else:
        for row in plan.rows:
            if preview or row.action is Action.LEFT_OUT:
                print(f"{row.where}: {row.action}: {row.text}")
            kind = "excluded" if row.action is Action.EXCLUDE else "warning"
            for warning in row.warnings:
                print(f"{row.where}: {kind}: {warning}")
        for name in plan.unmatched_files:
            print(f"{name}: left out: it matches no pattern")
        print(f"{'Preview only. ' if preview else ''}{plan.summary}")
    if plan.problems:
        count = f"Rows to fix before importing: {len(plan.problems)}."
        sys.stdout.flush()
        print(count, *plan.problems_in_brief(), *ways_out(plan), sep="\n", file=sys.stderr)
        raise typer.Exit(1)


def ways_out(plan: ImportPlan) -> list[str]:
    """The options that would get past the plan's problems."""
    bad = [row for row in plan.rows if row.action is Action.PROBLEM and row.can_be_left_out]
    named = (re.search(r"`(\w+)`", row.text) for row in bad)
    settings = [f"--set {column}=…" for column in dict.fromkeys(n[1] for n in named if n)]
    lines = [f"To fill a column for the files that lack it: {' '.join(settings)}"] * bool(settings)
    if 0 < len(bad) < len(plan.rows):
        lines.append("To import the other files and leave out the bad ones: --skip-bad")
    return lines
