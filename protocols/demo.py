"""A test session on the simulated bench, with a scripted operator."""

import math
import random
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from creepage.campaign.records import Coating, Entry, Run, Specimen
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.severity import PAPER
from instruments.simulated.bench import SimulatedBench
from instruments.simulated.fast_clock import FastClock
from instruments.simulated.rig import salt_for
from instruments.station import Station
from protocols.engine.board import recipe_of
from protocols.engine.context import Control
from protocols.engine.execution import Ending, execute, start_run
from protocols.engine.journal import open_runs
from protocols.prompts import Answer, Field, Prompt
from protocols.recipes.recipe import Recipe
from protocols.specimens import find_specimen, register_specimen, specimen_fields

SPECIMENS = 6
NAMEPLATE = {"continuous_kv": "9 kV", "area_cm2": "500 cm2"}
ESDD_SPAN = (0.01, 0.45)
TROUGH_NACL_G = (15.0, 20.0, 25.0, 30.0)
#: How often the script takes the first way out of trouble before it takes the last.
PATIENCE = 3


class ScriptedOperator:
    """Takes every default. It needs the simulated bench itself, so it cannot answer for another."""

    name = "simulated operator"

    def __init__(self, simulated: SimulatedBench, station: Station) -> None:
        if station.bench is not simulated.bench:
            raise CreepageError("A scripted operator may only work the bench that it simulates.")
        self._troubles: Counter[str] = Counter()

    def ask(self, prompt: Prompt, waiting: Callable[[], None]) -> Answer:
        waiting()
        if prompt.error:
            raise CreepageError(f"The scripted operator's answer was refused: {prompt.error}")
        self._troubles[prompt.key] += 1
        give_up = prompt.key in ("retake", "fault") and self._troubles[prompt.key] > PATIENCE
        action = prompt.actions[-1 if give_up or prompt.key == "unwashed" else 0]
        return Answer(action, {field.name: field.default for field in prompt.fields})


def demo_clock(campaign: Campaign, pace_s: float = 0.0) -> FastClock:
    """Simulated days run ahead of the calendar, and carry on from where they had got to."""
    (latest,) = campaign.query("SELECT coalesce(max(at), 0) FROM journal")[0]
    return FastClock(max(time.time(), latest + 60), pace_s)


@contextmanager
def simulated_station(
    clock: FastClock, kind: str, seed: int = 0
) -> Iterator[tuple[SimulatedBench, Station]]:
    with (
        SimulatedBench(kind=kind, seed=seed, clock=clock) as simulated,
        Station(simulated.bench) as station,
    ):
        yield simulated, station


def next_demo_test(campaign: Campaign, recipe: Recipe, seed: int) -> tuple[str, Recipe]:
    """A specimen's name, and the recipe with a slurry aimed at the class whose turn it is."""
    number = campaign.query(f"SELECT count(*) FROM {Coating.table} WHERE simulated")[0][0]
    kind, dice = recipe.specimen.kind, random.Random(f"{seed}/{number}")
    if recipe.withstand:  # A series repeats one test.
        return f"SIM-{kind[0].upper()}1", recipe
    if recipe.wetting:
        nacl_g = dice.choice(TROUGH_NACL_G)
    else:
        low, high = PAPER.bounds(PAPER.names[(number + 2) % len(PAPER.names)])
        bounds = (max(low, ESDD_SPAN[0]), min(high, ESDD_SPAN[1]))
        aim = math.exp(dice.uniform(*map(math.log, bounds)))
        nacl_g = round(salt_for(aim, kind) * recipe.slurry.water_ml / 1e3, 2)
    name = f"SIM-{kind[0].upper()}{number % SPECIMENS + 1}"
    return name, recipe.changed("slurry", nacl_g=nacl_g)


def with_nameplate(fields: Iterable[Field]) -> tuple[Field, ...]:
    """A registration form, with what the recipe leaves open read off a simulated specimen."""
    return tuple(replace(f, default=f.default or NAMEPLATE.get(f.name, "")) for f in fields)


def run_demo(
    campaign: Campaign,
    recipe: Recipe,
    coatings: int,
    seed: int,
    listener: Callable[[Entry], None],
    control: Control | None = None,
) -> Ending:
    """Finish the simulated runs that are open, then test `coatings` more."""
    clock = demo_clock(campaign)

    def carry_out(run: Run, simulated: SimulatedBench, station: Station) -> Ending:
        operator = ScriptedOperator(simulated, station)
        return execute(campaign, run, station, operator, control=control, listener=listener)

    for run in open_runs(campaign):
        if run.simulated:
            with simulated_station(clock, recipe_of(run).specimen.kind, seed) as bench:
                if (ending := carry_out(run, *bench)) is not Ending.FINISHED:
                    return ending
    # Hundreds of simulated coatings need not fill a disk with settling records and climate logs.
    recipe = recipe.changed("steady", keep_waveforms=False).changed("drying", log_every_min=240.0)
    with simulated_station(clock, recipe.specimen.kind, seed) as (simulated, station):
        for _ in range(coatings):
            name, aimed = next_demo_test(campaign, recipe, seed)
            specimen = find_specimen(campaign, name) or _register(campaign, recipe, name, clock)
            run = start_run(campaign, aimed, station, specimen, ScriptedOperator.name)
            if (ending := carry_out(run, simulated, station)) is not Ending.FINISHED:
                return ending
    return Ending.FINISHED


def _register(campaign: Campaign, recipe: Recipe, name: str, clock: FastClock) -> Specimen:
    typed = {field.name: field.default for field in with_nameplate(specimen_fields(recipe))}
    stamp = {"at": clock.now(), "operator": ScriptedOperator.name, "simulated": True}
    return register_specimen(campaign, recipe, name, typed, **stamp)
