"""Starting an exposure: specimens at several positions, which have the voltage together."""

from collections.abc import Mapping
from dataclasses import replace

from creepage.campaign.records import Run, Specimen
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.overvoltage import OvervoltageRating
from instruments.bench import Bench
from protocols.bench.controller import BenchController
from protocols.engine.disk_space import disk_estimate
from protocols.engine.execution import new_run
from protocols.recipes.recipe import Recipe
from protocols.specimens import checked_name


def require_exposure(recipe: Recipe, bench: Bench, names: Mapping[int, str]) -> None:
    """What can be said before any specimen is looked at. `names` are by position."""
    if not names:
        raise CreepageError("Give a specimen for at least one position.")
    if not recipe.watched and set(names) != {1}:
        raise CreepageError(
            f"The recipe {recipe.name} records one specimen at a time, at position 1. Test them"
            " one after another, or as a batch."
        )
    folded = [checked_name(name).casefold() for name in names.values()]
    for number, name in names.items():
        bench.at(number)
        if folded.count(name.strip().casefold()) > 1:
            raise CreepageError(f"{name} is at two positions. Name each specimen once.")


def start_exposure(
    campaign: Campaign,
    recipe: Recipe,
    bench: BenchController,
    specimens: Mapping[int, Specimen],
    operator: str,
) -> list[Run]:
    """A run for each position, or none at all. Executing any of them carries them all forward."""
    require_exposure(recipe, bench.settings, {at: each.id for at, each in specimens.items()})
    for specimen in specimens.values() if len(specimens) > 1 else ():
        if OvervoltageRating.of(specimen).allowed_s(max(recipe.voltage.levels_kv)) < float("inf"):
            raise CreepageError(
                f"{specimen.id} would be above its continuous operating voltage, and that time is"
                " kept for one specimen only. Test it alone."
            )
    runs = [
        new_run(campaign, recipe, bench, specimens[position], operator, position)
        for position in sorted(specimens)
    ]
    campaign.require_space(disk_estimate(recipe, bench.settings, len(runs)))

    def store() -> list[Run]:
        with campaign.transaction():
            name = f"X{len({run.exposure for run in campaign.all(Run) if run.exposure}) + 1:04}"
            return [campaign.add(replace(run, exposure=name)) for run in runs]

    return bench.writer.submit(store).result()
