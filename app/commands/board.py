"""What is in flight, and notes for the next shift."""

import time
from dataclasses import asdict
from typing import Annotated

import typer

from app.cli import CampaignOption, JsonOption, OperatorOption, print_json
from creepage.campaign.records import login_name
from creepage.campaign.store import open_campaign
from protocols.engine.board import board, hand_over


def show_board(campaign: CampaignOption, as_json: JsonOption = False) -> None:
    now = time.time()
    with open_campaign(campaign) as opened:
        rows = board(opened, now)
    if as_json:
        return print_json({"in_flight": [asdict(row) for row in rows]})
    if not rows:
        print("Nothing is in flight.")
    for row in rows:
        names = " ".join(
            filter(None, (row.specimen, row.coating, row.run, "SIMULATED" * row.simulated))
        )
        due = f", due {row.due(now)}" if row.due_at else ""
        print(f"{names}: {row.state}{due}. Next: {row.next_action}. Last operator: {row.operator}.")
        batch = row.batch and f"Batch {row.batch}"
        for line in filter(None, (batch, row.location, row.handover, *row.warnings)):
            print(f"  {line}")


def handover(
    specimen: Annotated[str, typer.Argument(help="The specimen, coating or run.")],
    note: Annotated[str, typer.Argument(help="What the next shift should know.")],
    campaign: CampaignOption,
    operator: OperatorOption = None,
) -> None:
    with open_campaign(campaign, write=True, create=False) as opened:
        hand_over(opened, specimen, note, operator or login_name(), time.time())
