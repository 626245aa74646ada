"""Starting a batch: several specimens that are coated from one slurry and dried together."""

from collections.abc import Sequence
from dataclasses import replace

from creepage.campaign.records import Run, Specimen
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from protocols.bench.controller import BenchController
from protocols.engine.batch import next_batch_name
from protocols.engine.execution import new_run
from protocols.recipes.recipe import Recipe
from protocols.specimens import checked_name, require_testable

MAX_SPECIMENS = 50


def require_batch(recipe: Recipe, names: Sequence[str]) -> None:
    """What can be said before any specimen is looked at."""
    if not 2 <= len(names) <= MAX_SPECIMENS:
        raise CreepageError(
            f"A batch has 2 to {MAX_SPECIMENS} specimens. For one specimen, start a single test."
        )
    folded = [checked_name(name).casefold() for name in names]
    if twice := next((name for name in names if folded.count(name.strip().casefold()) > 1), None):
        raise CreepageError(f"{twice} is in the batch twice. Name each specimen once.")
    if not (recipe.drying and recipe.drying.duration_h):
        raise CreepageError(
            f"The recipe {recipe.name} does not dry its coats, so they cannot wait for their turn."
            " Test its specimens one at a time."
        )


def why_not_in_batch(specimen: Specimen, recipe: Recipe) -> str:
    """Empty if its nameplate suits the recipe."""
    try:
        require_testable(specimen, recipe)
    except CreepageError as error:
        return str(error)
    return ""


def start_batch(
    campaign: Campaign,
    recipe: Recipe,
    bench: BenchController,
    specimens: Sequence[Specimen],
    operator: str,
) -> list[Run]:
    """A run for each specimen, or none at all. Executing any of them carries the batch forward."""
    require_batch(recipe, [specimen.id for specimen in specimens])
    runs = [new_run(campaign, recipe, bench, specimen, operator) for specimen in specimens]

    def store() -> list[Run]:
        with campaign.transaction():
            name = next_batch_name(campaign)
            return [campaign.add(replace(run, batch=name)) for run in runs]

    return bench.writer.submit(store).result()
