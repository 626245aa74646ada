"""Accepting that a file is lost for good, so that `verify` and backups can pass again."""

from collections.abc import Iterable

from creepage.campaign import capture_folder
from creepage.campaign.records import Capture, Status
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError


def write_off(
    campaign: Campaign, ids: Iterable[str], reason: str, operator: str | None = None
) -> None:
    """The records stay, with who said so and why. Nothing is deleted."""
    capture_folder.require_connected(campaign.folder)
    with campaign.transaction():
        for id in ids:
            capture = campaign.get(Capture, id)
            try:
                campaign.checked_content(capture)
            except (CreepageError, OSError):
                campaign.amend(capture, reason, operator, status=Status.LOST, status_reason=reason)
            else:
                raise CreepageError(f"The file of {id} is sound. To leave it out, exclude it.")
