"""A test session on the simulated bench, with a scripted operator."""

import itertools
import math
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from creepage.campaign.records import Coating, Run, Specimen
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.severity import PAPER
from instruments.clock import Clock
from instruments.simulated.bench import SimulatedBench
from instruments.simulated.fast_clock import FastClock
from instruments.simulated.rig import salt_for
from protocols.bench.control import Control
from protocols.bench.controller import BenchController
from protocols.engine.execution import execute, start_run
from protocols.engine.journal import Listener
from protocols.exposures import start_exposure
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
#: A demo's long test: its length, and its specimens at one time.
LONG_TEST_S, POSITIONS = 60.0, 5
#: That length stands for the 6 h on the inclined plane, and for the 1,000 h in salt fog.
PLATE_AGEING, FOG_AGEING = 360.0, 60_000.0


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


def shortened(recipe: Recipe) -> Recipe:
    """A digitizer runs in real time, so a demo's long test takes a minute. Its name says so."""
    if not (long_test := recipe.long_test) or recipe.planned_s <= LONG_TEST_S:
        return recipe
    duration_h = long_test.duration_h * LONG_TEST_S / recipe.planned_s
    brief = recipe.changed("long_test", duration_h=duration_h, keep_every_s=LONG_TEST_S / 3)
    return brief.model_copy(update={"name": f"{recipe.name}, shortened"})


def simulated_bench_for(recipe: Recipe, **choices: Any) -> SimulatedBench:
    """`choices` go to the `SimulatedBench`. A long test's specimens wear fast enough to show it."""
    kind = recipe.specimen.kind
    if not recipe.long_test:
        return SimulatedBench(kind=kind, **choices)
    rig, ageing = ("salt-fog", FOG_AGEING) if kind == "insulator" else (kind, PLATE_AGEING)
    usual: dict[str, Any] = {"digitizer": "labjack-t7", "positions": POSITIONS, "ageing": ageing}
    return SimulatedBench(kind=rig, **usual | choices)


@contextmanager
def _connected(
    clock: FastClock, recipe: Recipe, seed: int
) -> Iterator[tuple[SimulatedBench, BenchController]]:
    with (
        simulated_bench_for(recipe, seed=seed, clock=clock) as simulated,
        BenchController(simulated.bench, operator=lambda: ScriptedOperator.name) as bench,
    ):
        yield simulated, bench


def long_test_names(campaign: Campaign, recipe: Recipe, count: int = POSITIONS) -> list[str]:
    """Of new specimens, since a long test wears them out."""
    stem = f"SIM-{'P' if recipe.specimen.kind == 'plate' else 'F'}"
    names = (f"{stem}{number}" for number in itertools.count(1))
    used = {run.specimen for run in campaign.all(Run)}
    return list(itertools.islice((name for name in names if name not in used), count))


def next_demo_test(campaign: Campaign, recipe: Recipe, seed: int) -> tuple[str, Recipe]:
    """A specimen's name, and the recipe with a slurry aimed at the class whose turn it is."""
    number = campaign.count(Coating, simulated=True)
    kind, dice = recipe.specimen.kind, random.Random(f"{seed}/{number}")
    if recipe.long_test:
        return long_test_names(campaign, recipe)[0], shortened(recipe)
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

    Except in a long test its clock does not flow, so the same seed gives the same data.
    """

    def carry_out(run: Run, simulated: SimulatedBench, bench: BenchController) -> Ending:
        operator = ScriptedOperator(simulated, bench)
        return execute(campaign, run, bench, operator, control=control, listener=listener)

    def clock_for(chosen: Recipe) -> FastClock:
        return demo_clock(campaign, flows=chosen.long_test is not None)

    # One run of an exposure carries the others to their end too.
    while run := next((each for each in open_runs(campaign) if each.simulated), None):
        with _connected(clock_for(recipe_of(run)), recipe_of(run), seed) as connected:
            if (ending := carry_out(run, *connected)) is not Ending.FINISHED:
                return ending
    # Hundreds of simulated coatings need not fill a disk with settling records and climate logs.
    recipe = recipe.changed("steady", keep_waveforms=False).changed("drying", log_every_min=240.0)
    at_once = POSITIONS if recipe.long_test else 1
    with _connected(clock_for(recipe), recipe, seed) as (simulated, bench):
        for done in range(0, coatings, at_once):
            run = _start(campaign, recipe, bench, min(at_once, coatings - done), seed)
            if (ending := carry_out(run, simulated, bench)) is not Ending.FINISHED:
                return ending
    return Ending.FINISHED


def _start(
    campaign: Campaign, recipe: Recipe, bench: BenchController, count: int, seed: int
) -> Run:
    name, aimed = next_demo_test(campaign, recipe, seed)
    if not recipe.long_test:
        specimen = _register(campaign, recipe, name, bench.clock)
        return start_run(campaign, aimed, bench, specimen, ScriptedOperator.name)
    names = enumerate(long_test_names(campaign, recipe, count), 1)
    specimens = {at: _register(campaign, recipe, each, bench.clock) for at, each in names}
    return start_exposure(campaign, aimed, bench, specimens, ScriptedOperator.name)[0]


def _register(campaign: Campaign, recipe: Recipe, name: str, clock: Clock) -> Specimen:
    known = find_specimen(campaign, name)
    typed = {field.name: field.default for field in with_nameplate(specimen_fields(recipe, known))}
    if known and not typed:
        return known
    stamp = {"at": clock.now(), "operator": ScriptedOperator.name, "simulated": True}
    return register_specimen(campaign, recipe, name, typed, **stamp)
