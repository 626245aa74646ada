"""Many records in brief at once, as arrays in today's milliamperes and volts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from creepage.campaign.records import Series
from creepage.monitoring import series_blocks
from creepage.monitoring.analyser import EDGE_ROUNDING
from creepage.monitoring.circuit import circuit_of_series
from creepage.monitoring.events import (
    ARCING,
    DRY_BAND,
    FLASHOVER,
    NO_VOLTAGE,
    OVER_LIMIT,
    SEVERE_ARCING,
)
from creepage.monitoring.record import HALF, LOADED
from creepage.monitoring.series_blocks import LADDER_BITS, Gains, expanded, flag_bits
from creepage.waveform import Samples

Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Briefs:
    """Each property has one value for each record."""

    #: Of `series_blocks.brief_type`.
    rows: NDArray[np.void]
    series: Series

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice) -> "Briefs":
        return Briefs(self.rows[part], self.series)

    @cached_property
    def start_s(self) -> Samples:
        return series_blocks.time_s(self.rows)

    @cached_property
    def duration_s(self) -> Samples:
        return self.rows["duration_s"].astype(float)

    @cached_property
    def end_s(self) -> Samples:
        return self.start_s + self.duration_s

    @cached_property
    def cycles(self) -> NDArray[np.int64]:
        """Those under voltage, which alone count for the RMS figures."""
        return self.rows["cycles"].astype(np.int64)

    @property
    def peak_ma(self) -> Samples:
        return self.rows["highest"].astype(float) * Gains.of(self.series).milliamperes

    @property
    def rms_ma(self) -> Samples:
        """NaN without a cycle under voltage."""
        rms_ma = np.sqrt(self.milliamperes("rms_mean") ** 2 + self.milliamperes("rms_std") ** 2)
        return np.where(self.cycles, rms_ma, np.nan)

    @property
    def positive_c(self) -> Samples:
        return self.milliamperes("positive") / 1e3

    @property
    def negative_c(self) -> Samples:
        return self.milliamperes("negative") / 1e3

    @property
    def charge_c(self) -> Samples:
        """Both directions together."""
        return np.abs(self.positive_c) + np.abs(self.negative_c)

    @property
    def measured_v(self) -> Samples:
        """NaN without a divider."""
        return expanded(self.rows["voltage"]) * (self.series.voltage_gain or np.nan)

    @cached_property
    def has_current(self) -> Flags:
        """A mains current stands clear of the noise."""
        return self.rows["harmonics"][:, 0] != 0

    def harmonic(self, place: int) -> Samples:
        """The field of `HarmonicRatios` at that place. NaN without a mains current."""
        return np.where(self.has_current, expanded(self.rows["harmonics"][:, place]), np.nan)

    def milliamperes(self, name: str) -> Samples:
        return expanded(self.rows[name]) * Gains.of(self.series).milliamperes

    def has(self, *flags: str) -> Flags:
        """Any of these events, stages or flags of a `RecordResult`."""
        return self._flags & flag_bits(*flags) != 0

    @cached_property
    def _flags(self) -> NDArray[np.uint16]:
        return self.rows["flags"].copy()

    def corrected_since(self, first: Series) -> Self:
        """With the counts and events that today's gains give. `first` has those of the time."""
        if Gains.of(first) == Gains.of(self.series):
            return self
        rows, circuit = self.rows.copy(), circuit_of_series(self.series)
        short_ma = circuit.short_circuit_a * 1e3
        is_dead = self.measured_v <= HALF * circuit.voltage_v
        is_shorted = self.milliamperes("rms_highest") > HALF * short_ma
        if self.series.current_gain != first.current_gain:
            rows["surges"] = self._surges_by_ladder()
        if circuit.limit_ma:
            is_dead &= self.milliamperes("rms_highest") <= LOADED * short_ma
            is_shorted[:] = False
            _set(rows, np.ones(len(rows), np.bool_), off=[OVER_LIMIT])
            _set(rows, self.milliamperes("held") >= circuit.limit_ma, on=[OVER_LIMIT])
        is_dead &= (self.cycles > 0) & ~is_shorted
        _set(rows, is_shorted, on=[FLASHOVER, "shorted"], off=[DRY_BAND])
        _set(rows, is_dead, on=[NO_VOLTAGE], off=[ARCING, SEVERE_ARCING, DRY_BAND, "ends_live"])
        for name in ("cycles", "arcing_cycles", "harmonics", *series_blocks.RMS_FIELDS):
            rows[name][is_dead] = 0
        return type(self)(rows, self.series)

    def _surges_by_ladder(self) -> NDArray[np.int64]:
        """The peaks under a bin's edge are the set bits before the step that reaches the edge."""
        ladder = np.ascontiguousarray(self.rows["ladder"].T)
        steps_to = np.zeros((len(ladder) + 1, len(self)), np.uint8)
        for byte, bits in enumerate(ladder):
            steps_to[byte + 1] = steps_to[byte] + np.bitwise_count(~bits)
        steps = steps_to[-1].astype(np.int64)
        peaks = LADDER_BITS - steps
        lowest_ma = np.maximum(self.milliamperes("lowest"), 1e-30)
        span = np.log(np.maximum(self.peak_ma / lowest_ma, 1 + 1e-9))
        from_edge = np.zeros((len(self.series.bins_ma) + 1, len(self)), np.int64)
        for counts, edge_ma in zip(from_edge, self.series.bins_ma, strict=False):
            rung = np.ceil(np.log(edge_ma / EDGE_ROUNDING / lowest_ma) * steps / span)
            counts[:] = np.where(rung <= 0, peaks, 0)
            within = np.flatnonzero((rung > 0) & (rung <= steps))
            wanted = rung[within].astype(np.uint8)
            byte_at = (steps_to[1:, within] < wanted).sum(axis=0)
            bit = _clear_bits()[ladder[byte_at, within], wanted - steps_to[byte_at, within] - 1]
            counts[within] = peaks[within] - (8 * byte_at + bit - (wanted - 1))
        return (from_edge[:-1] - from_edge[1:]).T


def _set(rows: NDArray[Any], where: Flags, on: Sequence[str] = (), off: Sequence[str] = ()) -> None:
    flags = rows["flags"]
    flags[where] = flags[where] & ~np.uint16(flag_bits(*off)) | flag_bits(*on)


@cache
def _clear_bits() -> NDArray[np.intp]:
    """For each byte, the places of its clear bits, from the highest bit."""
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
    return np.argsort(bits, axis=1, kind="stable")
