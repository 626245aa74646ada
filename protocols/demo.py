"""A test session on the simulated bench, with a scripted operator."""

import math
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from creepage.campaign.records import Coating, Run, Specimen
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.severity import PAPER
from instruments.simulated.bench import SimulatedBench
from instruments.simulated.fast_clock import FastClock
from instruments.simulated.rig import salt_for
from protocols.bench.control import Control
from protocols.bench.controller import BenchController
from protocols.engine.execution import execute, start_run
from protocols.engine.journal import Listener
from protocols.journal.events import Ending
from protocols.journal.history import open_runs, recipe_of
from protocols.prompts import PAUSE, Answer, Prompt
from protocols.recipes.recipe import Recipe
from protocols.specimens import find_specimen, register_specimen, specimen_fields
from protocols.technician import with_nameplate

SPECIMENS = 6
ESDD_SPAN = (0.01, 0.45)
TROUGH_NACL_G = (15.0, 20.0, 25.0, 30.0)
#: How often the script takes the first way out of trouble before it takes the last.
PATIENCE = 3


class ScriptedOperator:
    """Takes every default. It needs the simulated bench itself, so it cannot answer for another."""

    name = "simulated operator"

    def __init__(self, simulated: SimulatedBench, bench: BenchController) -> None:
        if bench.settings is not simulated.bench:
            raise CreepageError("A scripted operator may only work the bench that it simulates.")
        self._troubles: Counter[str] = Counter()

    def ask(self, prompt: Prompt, waiting: Callable[[], None]) -> Answer:
        waiting()
        if prompt.error:
            raise CreepageError(f"The scripted operator's answer was refused: {prompt.error}")
        self._troubles[prompt.key] += 1
        give_up = prompt.key in ("retake", "fault") and self._troubles[prompt.key] > PATIENCE
        action = prompt.actions[-1 if give_up or prompt.actions[0] == PAUSE else 0]
        values = {field.name: field.default for field in prompt.fields}
        return Answer(
            action, {"reason": "The script was stopped."} if prompt.key == "abort" else values
        )


def demo_clock(campaign: Campaign, pace_s: float = 0.0, flows: bool = True) -> FastClock:
    """Simulated days run ahead of the calendar, and carry on from where they had got to."""
    # From a whole second, times round alike in every session with the same seed.
    return FastClock(math.ceil(max(time.time(), campaign.journal_ends_at + 60)), pace_s, flows)


@contextmanager
def _connected(
    clock: FastClock, kind: str, seed: int
) -> Iterator[tuple[SimulatedBench, BenchController]]:
    with (
        SimulatedBench(kind=kind, seed=seed, clock=clock) as simulated,
        BenchController(simulated.bench, operator=lambda: ScriptedOperator.name) as bench,
    ):
        yield simulated, bench


def next_demo_test(campaign: Campaign, recipe: Recipe, seed: int) -> tuple[str, Recipe]:
    """A specimen's name, and the recipe with a slurry aimed at the class whose turn it is."""
    number = campaign.count(Coating, simulated=True)
    kind, dice = recipe.specimen.kind, random.Random(f"{seed}/{number}")
    if recipe.withstand:  # A series repeats one test.
        return f"SIM-{kind[0].upper()}1", recipe
    if recipe.wetting or not recipe.slurry:
        nacl_g = dice.choice(TROUGH_NACL_G)
    else:
        low, high = PAPER.bounds(PAPER.names[(number + 2) % len(PAPER.names)])
        bounds = (max(low, ESDD_SPAN[0]), min(high, ESDD_SPAN[1]))
        aim = math.exp(dice.uniform(*map(math.log, bounds)))
        nacl_g = round(salt_for(aim, kind) * recipe.slurry.water_ml / 1e3, 2)
    name = f"SIM-{kind[0].upper()}{number % SPECIMENS + 1}"
    return name, recipe.changed("slurry", nacl_g=nacl_g)


def run_demo(
    campaign: Campaign,
    recipe: Recipe,
    coatings: int,
    seed: int,
    listener: Listener,
    control: Control | None = None,
) -> Ending:
    """Finish the simulated runs that are open, then test `coatings` more.

    Its clock does not flow, so the same seed gives the same data.
    """
    clock = demo_clock(campaign, flows=False)

    def carry_out(run: Run, simulated: SimulatedBench, bench: BenchController) -> Ending:
        operator = ScriptedOperator(simulated, bench)
        return execute(campaign, run, bench, operator, control=control, listener=listener)

    for run in open_runs(campaign):
        if run.simulated:
            with _connected(clock, recipe_of(run).specimen.kind, seed) as connected:
                if (ending := carry_out(run, *connected)) is not Ending.FINISHED:
                    return ending
    # Hundreds of simulated coatings need not fill a disk with settling records and climate logs.
    recipe = recipe.changed("steady", keep_waveforms=False).changed("drying", log_every_min=240.0)
    with _connected(clock, recipe.specimen.kind, seed) as (simulated, bench):
        for _ in range(coatings):
            name, aimed = next_demo_test(campaign, recipe, seed)
            specimen = _register(campaign, recipe, name, clock)
            run = start_run(campaign, aimed, bench, specimen, ScriptedOperator.name)
            if (ending := carry_out(run, simulated, bench)) is not Ending.FINISHED:
                return ending
    return Ending.FINISHED


def _register(campaign: Campaign, recipe: Recipe, name: str, clock: FastClock) -> Specimen:
    known = find_specimen(campaign, name)
    typed = {field.name: field.default for field in with_nameplate(specimen_fields(recipe, known))}
    if known and not typed:
        return known
    stamp = {"at": clock.now(), "operator": ScriptedOperator.name, "simulated": True}
    return register_specimen(campaign, recipe, name, typed, **stamp)
