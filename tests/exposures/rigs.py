"""Long tests of a few seconds, on currents that a test chooses."""

import numpy as np

from creepage.campaign.records import Outcome
from protocols.journal.events import Monitored
from tests.lab import recipe_with, spoil

THREE = {1: "P1", 2: "P2", 3: "P3"}
#: The scope's input for each position.
INPUTS = {1: 1, 2: 3, 3: 4}


def long_recipe(seconds, name="inclined-plane", levels_kv=None, **long_test):
    voltage = {"levels_kv": levels_kv} if levels_kv else {}
    wanted = {"duration_h": seconds / 3600, "wet_first_min": 0, **long_test}
    return recipe_with(name, long_test=wanted, voltage=voltage)


class Currents:
    """Each position of a scope bench carries a sine of `ma` rms while there is voltage."""

    def __init__(self, lab, ma=10.0):
        self.ma = dict.fromkeys(range(1, lab.rig.positions + 1), ma)
        #: The share of its voltage that the supply gives.
        self.supply = 1.0
        #: The zero error of each current's input.
        self.offset_ma = 0.0
        self._rig, self._random = lab.rig, np.random.default_rng(0)
        spoil(lab, self._inputs)

    def _inputs(self, true):
        if not self._rig.voltage_kv:
            return true
        sine = true[2] / true[2].std()
        noise = self._random.normal(0, 1e-4, (1 + len(INPUTS), len(sine)))
        noise[1:] += self.offset_ma / 1e3 * self._rig.shunt_ohm
        shunts = {
            INPUTS[at]: sine * ma / 1e3 * self._rig.shunt_ohm * bool(self.supply) + noise[at]
            for at, ma in self.ma.items()
        }
        return shunts | {2: true[2] * self.supply + noise[0]}


def at_times(run, actions):
    """A listener that does each action once, when this run's records have reached its time."""
    left = dict(actions)

    def listen(logged):
        if isinstance(logged.event, Monitored) and logged.run == run.id:
            for time_s in [each for each in left if each <= logged.event.result.end_s]:
                left.pop(time_s)()

    return listen


def outcomes_of(lab, runs):
    return [lab.campaign.find(Outcome, run=run.id) for run in runs]
