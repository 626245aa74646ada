"""A polymer insulator in salt fog: it slowly stops repelling water, and then surges in bursts."""

import math

import numpy as np

from instruments.simulated.physics import obenaus
from instruments.simulated.physics.coat import chance_of
from instruments.simulated.physics.supply import Drive
from instruments.simulated.physics.wet_layer import Tick, WetLayer

CREEPAGE_CM, BAND_CM = 50.0, 1.5
CAPACITANCE_F, ELECTRODE_V = 30e-12, 840.0
#: Between bursts: a surface that repels water, and one that no longer does.
REPELLENT_OHM, WETTED_OHM = 500e6, 15e6
#: In a burst, the drops on a wetted surface have joined into a path. Its resistance varies widely.
PATH_OHM, PATH_SPREAD = 2.2e6, 0.6
#: Means, on a wetted surface: between bursts, of a burst, and of an arc or a pause within it.
QUIET_S, BURST_S, FLICKER_S = 40.0, 4.0, 0.3
#: Time constants of the water repellence: lost under voltage, and regained without.
LOSS_H, LOSS_SPREAD, RECOVERY_H = 200.0, 0.4, 48.0


class FoggedInsulator(WetLayer):
    """It is in the fog from the moment that it is mounted."""

    trips_supply = True

    def __init__(self, name: str, ageing: float, random: np.random.Generator) -> None:
        super().__init__(CAPACITANCE_F, ELECTRODE_V, random)
        #: From 0, when it is new, to 1.
        self.wettability = 0.0
        self._ageing, self._loss_h = ageing, LOSS_H * chance_of(name, "fog").spread(LOSS_SPREAD)
        #: None between bursts.
        self._path_ohm: float | None = None
        self._arcing = False

    def wet(self) -> None:
        """It is wet already."""

    def _step(self, seconds: float, drive: Drive) -> Tick:
        goal, hours = (1.0, self._loss_h) if drive.peak_v else (0.0, RECOVERY_H)
        left = math.exp(-seconds * self._ageing / 3600 / hours)
        self.wettability = wettability = goal + (self.wettability - goal) * left
        if self._path_ohm is None:
            if drive.peak_v and self._happens(wettability * seconds / QUIET_S):
                self._path_ohm = PATH_OHM * self._chance.spread(PATH_SPREAD) / wettability**0.5
                self._arcing = True
        elif self._happens(seconds / BURST_S):
            self._path_ohm = None
        elif self._happens(seconds / FLICKER_S):
            self._arcing = not self._arcing
        ohm = self._path_ohm
        if not (ohm and self._arcing and self._can_burn(BAND_CM, ohm, drive)):
            return Tick(REPELLENT_OHM * (WETTED_OHM / REPELLENT_OHM) ** wettability, 0.0, False)
        self.outcome = max(self.outcome, 1)
        if self._available_v(drive) > obenaus.critical_v(CREEPAGE_CM, ohm + drive.source_ohm):
            self.outcome, self._flashed_s, self._path_ohm = 2, 0.0, None
        return Tick(ohm * self._chance.spread(0.1), BAND_CM, True)
