"""What the analyser finds in one channel: second by second, and in all."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from creepage.monitoring.harmonics import ORDERS, HarmonicRatios
from creepage.waveform import Samples


@dataclass(frozen=True, eq=False)
class Reading:
    """About one second of one channel, or less before a gap. Readings share no sample."""

    channel: int
    #: From the first sample, gaps included.
    start_s: float
    duration_s: float
    #: The time without samples that ended at `start_s`.
    gap_before_s: float
    mains_hz: float
    #: One for each half cycle.
    half_peaks_ma: Samples
    #: Peaks up to this size cannot be told from noise, and are not counted as surges.
    floor_ma: float
    #: One count for each bin.
    surges: tuple[int, ...]
    #: The size of the charge in each direction.
    positive_c: float
    negative_c: float
    #: These have one entry for each whole cycle. Without a voltage channel, `voltage_v` is None.
    rms_ma: Samples
    cycle_peaks_ma: Samples
    voltage_v: Samples | None
    arcing: NDArray[np.bool_]
    #: Cycles × orders from the first, as peak values.
    harmonics_ma: NDArray[np.float32]
    #: A harmonic up to this size cannot be told from noise.
    harmonic_floor_ma: float

    @property
    def end_s(self) -> float:
        return self.start_s + self.duration_s

    @property
    def peak_ma(self) -> float:
        return float(self.half_peaks_ma.max())


@dataclass(frozen=True)
class ChannelTotals:
    #: The lower edge of each bin, and the half cycles whose peak fell in it.
    bins_ma: Sequence[float]
    surges: Sequence[int]
    peak_ma: float = 0.0
    #: The size of the charge in each direction.
    positive_c: float = 0.0
    negative_c: float = 0.0
    #: Whether all of the charge is without its capacitive part, which needs a voltage channel.
    capacitive_removed: bool = True
    cycles: int = 0
    arcing_cycles: int = 0
    covered_s: float = 0.0
    gaps: int = 0
    gap_s: float = 0.0
    #: Sums of squares over the whole cycles, in mA²: of the RMS, and of each harmonic's peak.
    rms_squares: float = 0.0
    harmonic_squares: tuple[float, ...] = (0.0,) * ORDERS
    harmonic_floor_ma: float = math.inf

    @property
    def rms_ma(self) -> float:
        return math.sqrt(self.rms_squares / max(self.cycles, 1))

    @property
    def harmonics(self) -> HarmonicRatios | None:
        sizes = np.sqrt(np.array(self.harmonic_squares) / max(self.cycles, 1))
        return HarmonicRatios.of(sizes, self.harmonic_floor_ma)

    def plus(self, reading: Reading) -> Self:
        squares = np.square(reading.harmonics_ma).sum(axis=0, dtype=np.float64)
        return replace(
            self,
            surges=[a + b for a, b in zip(self.surges, reading.surges, strict=True)],
            peak_ma=max(self.peak_ma, reading.peak_ma),
            positive_c=self.positive_c + reading.positive_c,
            negative_c=self.negative_c + reading.negative_c,
            capacitive_removed=self.capacitive_removed and reading.voltage_v is not None,
            cycles=self.cycles + len(reading.rms_ma),
            arcing_cycles=self.arcing_cycles + int(np.count_nonzero(reading.arcing)),
            covered_s=self.covered_s + reading.duration_s,
            gaps=self.gaps + (reading.gap_before_s > 0),
            gap_s=self.gap_s + reading.gap_before_s,
            rms_squares=self.rms_squares + float(reading.rms_ma @ reading.rms_ma),
            harmonic_squares=tuple((squares + self.harmonic_squares).tolist()),
            harmonic_floor_ma=min(self.harmonic_floor_ma, reading.harmonic_floor_ma),
        )
