"""Checking, backing up and restoring a campaign."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from app.cli import CampaignOption, JsonOption, print_json, progress_bar
from creepage.campaign import backup, store
from creepage.campaign.verify import Verification, verify_folder


def verify(campaign: CampaignOption, as_json: JsonOption = False) -> None:
    with progress_bar() as progress:
        found = verify_folder(campaign, progress)
    _report(found, "Checked", as_json)


def back_up(
    target: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    campaign: CampaignOption,
    as_json: JsonOption = False,
) -> None:
    with store.open_campaign(campaign) as opened, progress_bar() as progress:
        found = backup.backup(opened, target, progress)
    _report(found, f"Copied to {target} and checked", as_json)


def restore(
    saved: Annotated[Path, typer.Argument(metavar="BACKUP", help="The backup's folder.")],
    campaign: CampaignOption,
    as_json: JsonOption = False,
) -> None:
    with progress_bar() as progress:
        found = backup.restore(saved, campaign, progress)
    _report(found, f"Restored to {campaign} and checked", as_json)


def _report(found: Verification, done: str, as_json: bool) -> None:
    if as_json:
        print_json(asdict(found))
    else:
        print(f"{done}: {found.summary}")
    if found.problems:
        typer.echo("\n".join(found.problems), err=True)
        raise typer.Exit(1)
