"""The test voltage: harmonics, drift, and the time base of one record."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from creepage.waveform import Samples

#: Points in the table of one period.
POINTS = 512
ANGLES = np.arange(POINTS) * (math.tau / POINTS)
#: Order → (share of the fundamental, phase), as on a lightly loaded low-voltage network.
HARMONICS = {3: (0.005, 0.6), 5: (0.012, 2.6), 7: (0.005, 0.3)}
DRIFT_PERIODS_S = np.array([190.0, 1_300.0, 9_700.0, 86_400.0])


@dataclass(frozen=True)
class Drive:
    """What acts on the specimen."""

    peak_v: float
    #: The series resistor and the shunt.
    source_ohm: float
    temperature_c: float
    humidity_pct: float


@dataclass(frozen=True)
class Sweep:
    """The supply during one record."""

    hz: float
    #: One period of the source voltage.
    period_v: Samples
    seconds: Samples
    #: Cycles since a rising zero of the line, at the first sample.
    phase: float = 0.0

    def later(self, seconds: float) -> "Sweep":
        """As an input sees it that is sampled so much later."""
        return replace(self, phase=self.phase + seconds * self.hz) if seconds else self

    @cached_property
    def _position(self) -> tuple[NDArray[np.intp], Samples]:
        position = self.seconds * (self.hz * POINTS) + self.phase * POINTS
        whole = position.astype(np.intp)
        return whole, position - whole

    @cached_property
    def _point(self) -> NDArray[np.intp]:
        return self._position[0] & (POINTS - 1)

    def trace(self, period: Samples) -> Samples:
        """A table of one period, at every sample."""
        trace = np.diff(period, append=period[0]).take(self._point)
        trace *= self._position[1]
        trace += period.take(self._point)
        return trace

    def half_cycle(self, part: slice = slice(None)) -> tuple[NDArray[np.intp], Samples]:
        """For every sample, the number of its half cycle and the angle within that."""
        halves = self.seconds[part] * (2 * self.hz) + 2 * self.phase
        number = halves.astype(np.intp)
        return number, (halves - number) * math.pi


def strike_angle(share_of_peak: Samples) -> Samples:
    """Where in a half cycle a sine first reaches this share of its peak; never, above 1."""
    return np.where(share_of_peak < 1, np.arcsin(np.minimum(share_of_peak, 1)), np.inf)


class Mains:
    def __init__(self, mains_hz: float, random: np.random.Generator) -> None:
        self._mains_hz = mains_hz
        self._phases = random.uniform(0, math.tau, (2 + len(HARMONICS), len(DRIFT_PERIODS_S)))

    def sweep(
        self, peak_v: float, now: float, samples: int, interval_s: float, phase: float = 0.0
    ) -> Sweep:
        drifts = np.sin(math.tau * now / DRIFT_PERIODS_S + self._phases).mean(axis=1)
        frequency, level, *distortions = drifts
        period = np.sin(ANGLES)
        for (order, (share, shift)), drift in zip(HARMONICS.items(), distortions, strict=True):
            period += share * (1 + 0.4 * drift) * np.sin(order * ANGLES + shift)
        return Sweep(
            hz=self._mains_hz * (1 + 0.0015 * frequency),
            period_v=period * peak_v * (1 + 0.002 * level),
            seconds=np.arange(samples, dtype=np.float64) * interval_s,
            phase=phase,
        )
