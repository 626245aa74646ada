"""Checking, backing up, restoring and rebuilding a campaign."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from app.cli import (
    CampaignOption,
    JsonOption,
    OperatorOption,
    ReasonOption,
    print_json,
    progress_bar,
)
from creepage.campaign import backup, backup_age, losses, rebuild
from creepage.campaign.store import open_campaign, require_campaign
from creepage.campaign.verify import Verification, verify_folder


def verify(campaign: CampaignOption, as_json: JsonOption = False) -> None:
    with progress_bar() as progress:
        found = verify_folder(campaign, progress)
    _report(found, "Checked", as_json, backup_age.describe_last_backup(campaign))


def back_up(
    target: Annotated[Path, typer.Argument(help="A new or empty folder; with --update, a backup.")],
    campaign: CampaignOption,
    update: Annotated[
        bool, typer.Option("--update", help="Add what is new to an earlier backup, and check both.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    with progress_bar() as progress:
        found = backup.backup(campaign, target, progress, update=update)
    _report(found, f"Copied to {target} and checked", as_json)


def last_backup(campaign: CampaignOption, as_json: JsonOption = False) -> None:
    require_campaign(campaign)
    if as_json:
        last = backup_age.last_backup(campaign)
        print_json({"last_backup": last and asdict(last)})
    else:
        print(backup_age.describe_last_backup(campaign))


def write_off(
    ids: Annotated[list[str], typer.Argument(help="The ids that `verify` names.")],
    campaign: CampaignOption,
    reason: ReasonOption,
    operator: OperatorOption = None,
) -> None:
    """Their records stay. They are left out of exports and models, and `verify` passes again."""
    with open_campaign(campaign, write=True, create=False) as opened:
        losses.write_off(opened, ids, reason, operator)
    print(f"Written off as lost: {', '.join(ids)}. `creepage products` shows what is stale.")


def restore(
    saved: Annotated[Path, typer.Argument(metavar="BACKUP", help="The backup's folder.")],
    campaign: CampaignOption,
    as_json: JsonOption = False,
) -> None:
    with progress_bar() as progress:
        found = backup.restore(saved, campaign, progress)
    next_step = f'To open it: creepage window --campaign "{campaign}"'
    _report(found, f"Restored to {campaign} and checked", as_json, next_step)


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
        print(*done.lines(), f"Checked: {done.verification.summary}", sep="\n")
    _fail_on_problems(done.verification)


def _report(found: Verification, done: str, as_json: bool, *more: str) -> None:
    if as_json:
        print_json(asdict(found))
    else:
        print(f"{done}: {found.summary}", *found.notes, *more, sep="\n")
    _fail_on_problems(found)


def _fail_on_problems(found: Verification) -> None:
    if found.problems:
        print(*found.problems, *found.advice, sep="\n", file=sys.stderr)
        raise typer.Exit(1)
