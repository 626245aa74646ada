"""The simulated benches of the demo: one for each kind of test, all on one clock."""

from contextlib import ExitStack

from creepage.campaign.store import Campaign
from instruments.simulated.bench import SimulatedBench
from instruments.simulated.staging import make_live
from protocols.demo import demo_clock, simulated_bench_for
from protocols.recipes.recipe import Recipe, load_recipe

#: Real seconds for each simulated wait, so that a person can follow the demo.
DEMO_PACE_S = 0.06


class DemoBenches:
    def __init__(self, campaign: Campaign, seed: int, mains_hz: float) -> None:
        self.seed, self._mains_hz = seed, mains_hz
        self.clock = demo_clock(campaign, DEMO_PACE_S)
        #: The one that the bench in use is for.
        self.recipe = load_recipe("arrester")
        self._benches: dict[tuple[str, bool], SimulatedBench] = {}
        self._opened = ExitStack()

    @property
    def current(self) -> SimulatedBench:
        return self.bench_for(self.recipe)

    def bench_for(self, recipe: Recipe) -> SimulatedBench:
        key = (recipe.specimen.kind, recipe.long_test is not None)
        if key not in self._benches:
            bench = simulated_bench_for(
                recipe, seed=self.seed, clock=self.clock, mains_hz=self._mains_hz
            )
            self._benches[key] = self._opened.enter_context(bench)
        return self._benches[key]

    def change_mains(self, mains_hz: float) -> None:
        """The benches are made anew, with the voltage off."""
        self.close()
        self._benches, self._mains_hz = {}, mains_hz

    def energise(self) -> None:
        """Put a coated specimen under voltage, to have something to look at."""
        self.clock.pace_s = 0
        make_live(self.current)
        self.clock.pace_s = DEMO_PACE_S

    def switch_off(self) -> None:
        self.current.rig.set_voltage(0)

    def close(self) -> None:
        self._opened.close()
