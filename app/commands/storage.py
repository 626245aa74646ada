"""Checking, backing up, restoring and rebuilding a campaign."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from app.cli import CampaignOption, JsonOption, print_json, progress_bar
from creepage.campaign import backup, rebuild
from creepage.campaign.verify import Verification, verify_folder


def verify(campaign: CampaignOption, as_json: JsonOption = False) -> None:
    with progress_bar() as progress:
        found = verify_folder(campaign, progress)
    _report(found, "Checked", as_json)


def back_up(
    target: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    campaign: CampaignOption,
    update: Annotated[
        bool, typer.Option("--update", help="Add what is new to an earlier backup in that folder.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    with progress_bar() as progress:
        found = backup.backup(campaign, target, progress, update=update)
    _report(found, f"Copied to {target} and checked", as_json)


def restore(
    saved: Annotated[Path, typer.Argument(metavar="BACKUP", help="The backup's folder.")],
    campaign: CampaignOption,
    as_json: JsonOption = False,
) -> None:
    with progress_bar() as progress:
        found = backup.restore(saved, campaign, progress)
    _report(found, f"Restored to {campaign} and checked", as_json)


def rebuild_database(campaign: CampaignOption, as_json: JsonOption = False) -> None:
    """It uses the second copy of the records and the capture files, and deletes nothing."""
    with progress_bar() as progress:
        done = rebuild.rebuild(campaign, progress)
    if as_json:
        set_aside = done.set_aside and str(done.set_aside)
        found = {
            "recovered": done.recovered,
            "lost": done.lost,
            "confirmed": done.confirmed,
            "set_aside": set_aside,
        }
        print_json(found | asdict(done.verification))
    else:
        print(*done.lines(), sep="\n")
    _fail_on_problems(done.verification)


def _report(found: Verification, done: str, as_json: bool) -> None:
    if as_json:
        print_json(asdict(found))
    else:
        print(f"{done}: {found.summary}")
    _fail_on_problems(found)


def _fail_on_problems(found: Verification) -> None:
    if found.problems:
        print(*found.problems, sep="\n", file=sys.stderr)
        raise typer.Exit(1)
