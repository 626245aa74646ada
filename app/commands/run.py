"""Running tests: `demo`, `run`, `resume` and `recipes`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli import BenchOption, CampaignOption, OperatorOption, ReplaceOption
from creepage.errors import CreepageError

RecipeArgument = Annotated[
    str, typer.Argument(help="A TOML file, or the name of a shipped recipe.")
]
ModelOption = Annotated[
    Path | None, typer.Option(help="A flashover model with a cut-off, for a wetting test.")
]


def demo(
    headless: Annotated[bool, typer.Option("--headless", help="Run in the terminal.")] = False,
    campaign: Annotated[
        Path | None, typer.Option(help="The campaign folder. Default: one kept for demos.")
    ] = None,
    coatings: Annotated[
        int, typer.Option(min=0, max=100_000, help="How many more to test in the terminal.")
    ] = 3,
    seed: Annotated[int, typer.Option(help="Chooses the slurries and the noise.")] = 0,
    recipe: Annotated[str, typer.Option(help="A TOML file or a shipped recipe.")] = "arrester",
) -> None:
    from app.home import demo_campaign
    from app.window.launch import launch, why_no_window

    folder = campaign or demo_campaign()
    if not headless:
        if not (reason := why_no_window()):
            launch(folder, demo_seed=seed, recipe=recipe)
            return
        print(f"{reason}\nRunning the session in the terminal instead.", flush=True)

    from app.commands.terminal import Screen, pause_on_signals
    from creepage import open_campaign
    from protocols.demo import run_demo
    from protocols.engine.context import Control
    from protocols.engine.execution import Ending
    from protocols.recipes.recipe import load_recipe

    chosen, control = load_recipe(recipe), Control()
    screen = Screen(control)
    with open_campaign(folder, write=True) as opened, pause_on_signals(control):
        screen.show(f"SIMULATED bench. Campaign: {folder}")
        ending = run_demo(opened, chosen, coatings, seed, screen.show_entry, control)
    if ending is not Ending.FINISHED:
        raise CreepageError(f"The session is {ending}. Run the same command to carry on.")
    screen.show(f'Done. Next: creepage export dataset.h5 --campaign "{folder}"')


def run(
    recipe: RecipeArgument,
    bench: BenchOption,
    campaign: CampaignOption,
    specimen: Annotated[str | None, typer.Option(help="Its name. Default: ask.")] = None,
    operator: OperatorOption = None,
    model: ModelOption = None,
) -> None:
    """Type pause or abort at any time."""
    from app.commands.guided import guide
    from protocols.recipes.recipe import load_recipe

    guide(bench, campaign, operator, recipe=load_recipe(recipe), specimen=specimen, model=model)


def resume(
    specimen: Annotated[str, typer.Argument(help="The specimen, coating or run to go on with.")],
    bench: BenchOption,
    campaign: CampaignOption,
    operator: OperatorOption = None,
    model: ModelOption = None,
) -> None:
    from app.commands.guided import guide

    guide(bench, campaign, operator, recipe=None, specimen=specimen, model=model)


def recipes(
    recipe: Annotated[str | None, typer.Argument(help="Check this one and list its steps.")] = None,
    copy_to: Annotated[Path | None, typer.Option(help="Save a copy to edit.")] = None,
    replace: ReplaceOption = False,
) -> None:
    from protocols.recipes.plan import plan
    from protocols.recipes.recipe import SHIPPED, copy_recipe, load_recipe

    if recipe is None:
        for name in SHIPPED:
            print(f"{name:14} {load_recipe(name).name}")
    elif copy_to:
        copy_recipe(recipe, copy_to, replace)
    else:
        for step in plan(load_recipe(recipe)):
            print(f"{step.id:20} {step.title}")
