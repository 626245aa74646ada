"""`creepage demo`."""

from pathlib import Path
from typing import Annotated

import typer

from app.commands.terminal import Screen
from app.home import demo_campaign
from app.signals import stop_on_signals
from app.support import start_log
from app.window.launch import launch, why_no_window
from creepage.campaign.store import open_campaign
from creepage.errors import CreepageError
from protocols.bench.control import Control
from protocols.demo import run_demo
from protocols.journal.events import Ending
from protocols.recipes.recipe import load_recipe


def demo(
    headless: Annotated[bool, typer.Option("--headless", help="Run in the terminal.")] = False,
    campaign: Annotated[
        Path | None, typer.Option(help="The campaign folder. Default: one kept for demos.")
    ] = None,
    coatings: Annotated[
        int, typer.Option(min=0, max=100_000, help="How many more to test in the terminal.")
    ] = 3,
    seed: Annotated[int, typer.Option(help="The same seed gives the same data.")] = 0,
    recipe: Annotated[str, typer.Option(help="A TOML file or a shipped recipe.")] = "arrester",
) -> None:
    folder, chosen = campaign or demo_campaign(), load_recipe(recipe)
    if not headless:
        if not (reason := why_no_window()):
            launch(folder, demo_seed=seed, recipe=recipe)
            return
        print(f"{reason}\nRunning the session in the terminal instead.", flush=True)
    # Its journal has every event, and hundreds of coatings would push real ones out of the log.
    start_log(events=False)
    screen = Screen(control := Control())
    with open_campaign(folder, write=True) as opened, stop_on_signals(control.pause):
        screen.show(f"SIMULATED bench. Campaign: {folder}")
        ending = run_demo(opened, chosen, coatings, seed, screen.show_event, control)
    if ending is not Ending.FINISHED:
        raise CreepageError(f"The session is {ending}. Run the same command to resume it.")
    command = "outcomes" if chosen.long_test else "export dataset.h5"
    screen.show(f'Done. Next: creepage {command} --campaign "{folder}"')
