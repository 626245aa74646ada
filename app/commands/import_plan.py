"""What the import commands share."""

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
            if preview:
                print(f"{row.where}: {row.action}: {row.text}")
            kind = "excluded" if row.action is Action.EXCLUDE else "warning"
            for warning in row.warnings:
                print(f"{row.where}: {kind}: {warning}")
        for name in plan.unmatched_files:
            print(f"{name}: left out: it matches no pattern")
        print(f"{'Preview only. ' if preview else ''}{plan.summary}")
    if plan.problems:
        print(f"Rows to fix before importing: {len(plan.problems)}.", file=sys.stderr)
        raise typer.Exit(1)
