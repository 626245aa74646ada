"""Coating and drying several specimens together, guided from the terminal."""

from typing import Annotated

import typer

from app.cli import BenchOption, CampaignOption, OperatorOption
from app.commands.run import ModelOption, guide, registered
from app.commands.terminal import TerminalOperator
from creepage.campaign.records import Run
from creepage.campaign.store import Campaign
from protocols.batches import require_batch, start_batch
from protocols.bench.controller import BenchController
from protocols.recipes.recipe import load_recipe


def batch(
    recipe: Annotated[str, typer.Argument(help="A TOML file, or the name of a shipped recipe.")],
    specimens: Annotated[list[str], typer.Argument(help="Their names. The first is tested first.")],
    bench: BenchOption,
    campaign: CampaignOption,
    operator: OperatorOption = None,
    model: ModelOption = None,
) -> None:
    """Missing clean references are taken first. After the drying, `resume` tests each specimen."""
    loaded = load_recipe(recipe)
    require_batch(loaded, specimens)

    def start(opened: Campaign, connected: BenchController, person: TerminalOperator) -> Run:
        known = [registered(opened, connected, person, loaded, name) for name in specimens]
        return start_batch(opened, loaded, connected, known, person.name)[0]

    guide(bench, campaign, operator, model, start, is_new=True)
