"""What all wet specimens share: a layer in series with a dry band, which changes in ticks."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from creepage.waveform import Samples
from instruments.simulated.physics import obenaus
from instruments.simulated.physics.coat import Chance
from instruments.simulated.physics.supply import Drive, Sweep, strike_angle

TICK_S = 0.1
#: A longer wait is crossed in coarser ticks.
MOST_TICKS = 60_000
#: An arc must be able to burn at this share of the peak: the very top is too brief.
CREST = 0.97
#: The supply's over-current protection opens this long after a flashover.
TRIP_S = 0.3


class Tick(NamedTuple):
    """The circuit for one tick: a wet layer, in series with a band if one is open."""

    layer_ohm: float
    band_cm: float
    arcing: bool


OPEN = Tick(math.inf, 0.0, False)


class WetLayer(ABC):
    #: Its flashover takes the voltage off every position, not only off its own.
    trips_supply: ClassVar[bool] = False

    def __init__(
        self, capacitance_f: float, electrode_v: float, random: np.random.Generator
    ) -> None:
        #: 0 no arc, 1 arcing, 2 flashover or severe arcing.
        self.outcome = 0
        self.tripped = False
        self._capacitance_f, self._electrode_v, self._random = capacitance_f, electrode_v, random
        self._chance = Chance(int(random.integers(2**63)))
        self._flashed_s: float | None = None
        #: The state is computed in whole ticks, so it runs this far ahead of the clock.
        self._ahead_s = 0.0
        self._tick = OPEN

    @abstractmethod
    def wet(self) -> None:
        """Start the fog, or pour the trough."""

    def wait(self, seconds: float, drive: Drive) -> None:
        if not drive.peak_v:
            self.tripped, self._flashed_s = False, None
        self._ahead_s -= seconds
        live = drive.peak_v and not self.tripped
        tick_s = max(TICK_S, -self._ahead_s / (MOST_TICKS if live else 500))
        while self._ahead_s < 0:
            tick_s = max(min(tick_s, -self._ahead_s), TICK_S)
            self._tick = self._next_tick(tick_s, drive)
            self._ahead_s += tick_s

    def current(self, sweep: Sweep, duration_s: float, drive: Drive) -> Samples:
        source = sweep.trace(sweep.period_v)
        slope = np.roll(sweep.period_v, -1) - np.roll(sweep.period_v, 1)
        current = sweep.trace(slope * (self._capacitance_f * sweep.hz * len(slope) / 2))
        start, reached_s = 0, self._ahead_s
        while True:
            stop = int(sweep.seconds.searchsorted(reached_s))
            if stop > start:
                part = slice(start, stop)
                current[part] += self._conducted(source[part], sweep, part, drive)
            if reached_s >= duration_s:
                break
            start, reached_s = stop, reached_s + TICK_S
            self._tick = self._next_tick(TICK_S, drive)
        self._ahead_s = reached_s - duration_s
        return current

    def _conducted(self, source: Samples, sweep: Sweep, part: slice, drive: Drive) -> Samples:
        layer_ohm, band_cm, arcing = self._tick
        ohm, electrode_v = layer_ohm + drive.source_ohm, self._electrode_v
        if not arcing:
            return source / (math.inf if band_cm else ohm)
        levels = np.linspace(0, 1.05 * drive.peak_v, 128)
        size = np.interp(
            np.abs(source), levels, obenaus.current_a(levels - electrode_v, band_cm, ohm)
        )
        number, angle = sweep.half_cycle(part)
        # After each current zero the arc needs more to strike again than it needs to burn.
        burns = (electrode_v + obenaus.least_v(band_cm, ohm)) / drive.peak_v
        strikes = burns + (1 - burns) * self._random.uniform(0.3, 0.7, number[-1] - number[0] + 1)
        return np.copysign(size, source) * (angle > strike_angle(strikes).take(number - number[0]))

    def _next_tick(self, seconds: float, drive: Drive) -> Tick:
        if self._flashed_s is not None:
            self._flashed_s += seconds
            self.tripped = self._flashed_s >= TRIP_S
            return Tick(math.inf if self.tripped else 0.0, 0.0, False)
        return self._step(seconds, drive)

    def _happens(self, expected: float) -> bool:
        """Whether something happens in a tick in which it is expected so many times."""
        return self._chance.random() < -math.expm1(-expected)

    def _can_burn(self, arc_cm: float, layer_ohm: float, drive: Drive) -> bool:
        return self._available_v(drive) > obenaus.least_v(arc_cm, layer_ohm + drive.source_ohm)

    def _available_v(self, drive: Drive) -> float:
        return CREST * drive.peak_v - self._electrode_v

    @abstractmethod
    def _step(self, seconds: float, drive: Drive) -> Tick:
        """Move the state on."""
