"""Accepting that a file is lost for good, so that `verify` and backups can pass again."""

from collections.abc import Collection, Iterable

from creepage.campaign import capture_folder
from creepage.campaign.folder import DamageError
from creepage.campaign.photo_files import checked_picture
from creepage.campaign.records import CampaignSetting, Capture, Photo, Series, Status
from creepage.campaign.series_file import check_series, series_id
from creepage.campaign.store import Campaign
from creepage.campaign.stored_files import is_series
from creepage.errors import CreepageError

_LOST_SERIES = "lost series"


def write_off(
    campaign: Campaign, ids: Iterable[str], reason: str, operator: str | None = None
) -> None:
    """The records stay, with who said so and why. Nothing is deleted."""
    capture_folder.require_connected(campaign.folder)
    with campaign.transaction():
        for id in ids:
            record = campaign.find(Photo, id=id) or (
                campaign.get(Series, series_id(id)) if is_series(id) else campaign.get(Capture, id)
            )
            if _is_sound(campaign, record, id):
                raise CreepageError(f"The file of {id} is sound, so it cannot be written off.")
            if isinstance(record, Capture):
                campaign.amend(record, reason, operator, status=Status.LOST, status_reason=reason)
            elif isinstance(record, Photo):
                campaign.amend(record, reason, operator, withdrawn=reason)
            else:
                lost = campaign.find(CampaignSetting, id=_LOST_SERIES) or campaign.add(
                    CampaignSetting(id=_LOST_SERIES, value={})
                )
                campaign.amend(lost, reason, operator, value=lost.value | {id: reason})


def lost_series(campaign: Campaign) -> Collection[str]:
    """The ids of those that were written off."""
    setting = campaign.find(CampaignSetting, id=_LOST_SERIES)
    return setting.value.keys() if setting else ()


def _is_sound(campaign: Campaign, record: Capture | Series | Photo, id: str) -> bool:
    try:
        if isinstance(record, Series):
            check_series(campaign, record, samples=id != record.id)
        elif isinstance(record, Photo):
            checked_picture(campaign.folder, record)
        else:
            campaign.checked_content(record)
    except DamageError:
        raise
    except (CreepageError, OSError):
        return False
    return True
