"""`creepage equipment add`: a new entry in the equipment register."""

from typing import Annotated

import typer

from app.cli import CampaignOption, FirstDayOption, OperatorOption
from calibration.register import add_equipment, parse_day, period
from creepage import open_campaign


def add_entry(
    role: Annotated[str, typer.Argument(help="Such as shunt, divider, scope or meter.")],
    name: Annotated[str, typer.Argument(help="Its model and serial number.")],
    campaign: CampaignOption,
    certificate: Annotated[str, typer.Option(help="Its calibration certificate.")] = "",
    due: Annotated[str | None, typer.Option(help="The certificate's last day.")] = None,
    since: FirstDayOption = None,
    operator: OperatorOption = None,
) -> None:
    last_day = parse_day(due, "The due date") if due else None
    start = period(since, None)[0] if since else None
    with open_campaign(campaign, write=True) as opened:
        entry = add_equipment(
            opened,
            role,
            name,
            certificate=certificate,
            due=last_day,
            since=start,
            operator=operator,
        )
    print(f"Registered as {entry.id}.")
