"""`creepage plan`: what to coat next."""

from dataclasses import asdict
from typing import Annotated

import typer

from app.cli import CampaignOption, JsonOption, OperatorOption, print_json
from creepage import open_campaign
from protocols.planning import class_table, next_coatings, plan, set_class_target


def plan_campaign(
    campaign: CampaignOption,
    target: Annotated[int | None, typer.Option(help="Set the coatings wanted in a class.")] = None,
    next: Annotated[int, typer.Option(min=0, help="List this many, in a random order.")] = 0,
    operator: OperatorOption = None,
    json: JsonOption = False,
) -> None:
    with open_campaign(campaign, write=target is not None, create=False) as opened:
        if target is not None:
            set_class_target(opened, target, operator)
        planned = plan(opened)
    order = [(specimen, aim.name) for specimen, aim in next_coatings(planned, next)]
    if json:
        return print_json(asdict(planned) | {"advice": planned.advice, "next": order})
    print(*class_table(planned).lines(), planned.advice, sep="\n")
    for turn, (specimen, name) in enumerate(order, start=1):
        print(f"{turn}. Coat {specimen} for class {name}.")
