"""Keeping who acknowledged an alarm, and when, in the journal of its run."""

from creepage.campaign.store import Campaign, open_campaign
from protocols.bench.status import Alarm
from protocols.journal.events import Acknowledged, Logged


def journal_acknowledgement(
    alarm: Alarm, operator: str, now: float, in_use: Campaign | None
) -> Logged[Acknowledged]:
    """`in_use` is open to write. If the alarm is of another campaign, that one is opened."""
    text = f"{operator} acknowledged the {alarm.name} alarm. {alarm.reason}"
    logged = Logged(Acknowledged(text=text), alarm.run, "", now, operator)
    if in_use and in_use.folder == alarm.campaign:
        in_use.log(logged.to_entry())
    elif alarm.campaign:
        with open_campaign(alarm.campaign, write=True, create=False) as campaign:
            campaign.log(logged.to_entry())
    return logged
