"""A slab on the inclined plane: contaminant runs down it, and arcs burn a track into it."""

import math

import numpy as np

from instruments.simulated.physics.coat import chance_of
from instruments.simulated.physics.supply import Drive
from instruments.simulated.physics.wet_layer import OPEN, Tick, WetLayer

CAPACITANCE_F, ELECTRODE_V = 3e-12, 500.0
#: The running film over the 50 mm between the electrodes, and a track that bridges them.
FILM_OHM, TRACK_OHM = 140e3, 3e3
BAND_CM = 0.4
#: On average: a whole film boils apart, an arc goes out, and the flow closes the band again.
FILM_S, ARC_S, REWETTING_S = 0.5, 0.6, 0.25
#: The film lasts so long, and the median slab so many hours, at this voltage.
USUAL_PEAK_V, MEDIAN_LIFE_H, LIFE_SPREAD = 4.5e3 * math.sqrt(2), 9.0, 0.7
#: The track shorts this share of the film by the end of the slab's life. Then it runs away.
TRACKED_SHARE, RUNAWAY_S = 0.4, 0.8
RELAY_A, RELAY_S = 0.060, 3.0


class Plate(WetLayer):
    """The contaminant flows from the moment that it is mounted."""

    def __init__(self, name: str, ageing: float, random: np.random.Generator) -> None:
        super().__init__(CAPACITANCE_F, ELECTRODE_V, random)
        made = chance_of(name, "tracking")
        self.life_h = MEDIAN_LIFE_H * made.spread(LIFE_SPREAD)
        self._film_ohm = FILM_OHM * made.spread(0.08)
        self._wear_per_s = ageing / (self.life_h * 3600)
        #: The share of its life that is used, and the time since all of it was.
        self._wear = self._running_s = 0.0
        self._over_s = 0.0
        self._is_parted = self._arcing = False

    def wet(self) -> None:
        """It is wet already."""

    def _step(self, seconds: float, drive: Drive) -> Tick:
        if self._over_s >= RELAY_S:  # The relay latches.
            self.tripped = bool(drive.peak_v)
            return OPEN
        ohm = self._film_ohm * (1 - TRACKED_SHARE * min(self._wear, 1))
        if self._wear < 1:
            return self._scintillate(seconds, ohm * self._chance.spread(0.15), drive)
        self.outcome, self._running_s = 2, self._running_s + seconds
        ohm = (TRACK_OHM + ohm * math.exp(-self._running_s / RUNAWAY_S)) * self._chance.spread(0.05)
        is_over = drive.peak_v / math.sqrt(2) / (ohm + drive.source_ohm) >= RELAY_A
        self._over_s = self._over_s + seconds if is_over else 0.0
        return Tick(ohm, 0.0, False)

    def _scintillate(self, seconds: float, ohm: float, drive: Drive) -> Tick:
        heating = (drive.peak_v / USUAL_PEAK_V) ** 2
        # Both the number of arcs and the power of each go with the heating.
        self._wear += self._wear_per_s * heating**2 * seconds
        if not self._is_parted:
            self._is_parted = self._arcing = self._happens(heating * seconds / FILM_S)
        elif self._arcing:
            self._arcing = not self._happens(seconds / ARC_S)
        else:
            self._is_parted = not self._happens(seconds / REWETTING_S)
        if not self._is_parted:
            return Tick(ohm, 0.0, False)
        band_cm = BAND_CM * self._chance.spread(0.3)
        self._arcing = self._arcing and self._can_burn(band_cm, ohm, drive)
        self.outcome = max(self.outcome, int(self._arcing))
        return Tick(ohm, band_cm, self._arcing)
