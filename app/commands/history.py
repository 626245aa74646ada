"""Sections of the report, as text: `trace`, `products` and `equipment list`."""

import time
from dataclasses import asdict
from typing import Annotated

import typer

from app.cli import CampaignOption, JsonOption, print_json
from app.report.content.blocks import as_text
from app.report.content.coating import trace, trace_records
from app.report.content.history import made_from, register
from app.report.content.snapshot import CampaignSnapshot
from calibration.register import equipment_at, overdue
from creepage import open_campaign
from creepage.campaign.products import products, staleness
from creepage.campaign.records import Check, Equipment


def show_trace(
    id: Annotated[str, typer.Argument(help="A capture, a coating, a wash or a run.")],
    campaign: CampaignOption,
    json: JsonOption = False,
) -> None:
    with open_campaign(campaign) as opened:
        if json:
            print_json(trace_records(CampaignSnapshot(opened), id))
        else:
            print(*as_text(trace(CampaignSnapshot(opened), id)), sep="\n")


def list_products(campaign: CampaignOption, as_json: JsonOption = False) -> None:
    with open_campaign(campaign) as opened:
        if not as_json:
            return print(*as_text(made_from(opened)), sep="\n")
        found = [(product, staleness(opened, product)) for product in products(opened)]
    print_json({"products": [{**asdict(p), "stale": bool(why), "why": why} for p, why in found]})


def list_equipment(campaign: CampaignOption, json: JsonOption = False) -> None:
    with open_campaign(campaign) as opened:
        if not json:
            return print(*as_text(register(opened)), sep="\n")
        now = time.time()
        records = {kind.table: list(map(asdict, opened.all(kind))) for kind in (Equipment, Check)}
        print_json(
            records | {"in_service": equipment_at(opened, now), "overdue": overdue(opened, now)}
        )
