"""Leakage currents, in blocks of any length, turned into figures for each half cycle and second."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from creepage.errors import CreepageError
from creepage.monitoring.figures import ChannelTotals, Reading
from creepage.monitoring.half_cycles import (
    NEAR_CURRENT_ZERO,
    NEAR_VOLTAGE_ZERO,
    Block,
    HalfCycles,
    Seam,
)
from creepage.monitoring.harmonics import arcing_cycles, cycle_phasors, mean_admittance
from creepage.monitoring.mains import LOWEST, MainsPhase, follow_mains, noise_of
from creepage.waveform import Channel, Samples

BINS_MA = (1.0, 5.0, 10.0, 20.0, 50.0, 100.0, 250.0, 500.0)
LEAST_SAMPLES_PER_CYCLE = 16
#: A peak or a harmonic counts above this many standard deviations of its noise.
NOISE_SIGMAS = 6.0
#: Samples are kept in single precision, which must not drop a peak on a bin's edge below it.
EDGE_ROUNDING = 1 + 2e-7
_PRECISION = 1e-5


def check_bins(bins_ma: Sequence[float]) -> None:
    if not len(bins_ma) or not all(low < high < math.inf for low, high in pairwise([0, *bins_ma])):
        raise CreepageError("The surge bins must be rising currents above 0, such as 1, 5, 10.")


def count_surges(peaks_ma: Samples, bins_ma: Sequence[float]) -> list[int]:
    bins = np.searchsorted(bins_ma, peaks_ma * EDGE_ROUNDING, "right")
    return np.bincount(bins, minlength=len(bins_ma) + 1)[1:].tolist()


def converter_step(channel: Channel) -> float:
    """0 where the codes are not a converter's. A word's lowest 8 bits may be only padding."""
    codes = channel.codes
    if codes.dtype.kind not in "iu":
        return 0.0
    changing = int(np.bitwise_or.reduce(codes ^ codes[:1])) if codes.itemsize > 1 else 1
    return abs(channel.gain) * min(max(changing & -changing, 1), 256)


@dataclass(frozen=True, eq=False)
class _Track:
    """Channels that are cut at the same zeros, and how far that has got."""

    channels: range
    hz: float
    #: For each channel, −1 if its shunt is wired against the voltage, and otherwise 1.
    ways: Samples
    seam: Seam | None = None


class LeakageAnalyser:
    """Give it each block with `add`, and each break in the samples with `gap`.

    It works on whole seconds, counted from the last gap, so the lengths of the blocks change
    nothing. Its memory does not grow. Use it from one thread.
    """

    def __init__(
        self,
        rate: float,
        channels: int = 1,
        bins_ma: Sequence[float] = BINS_MA,
        mains_hz: float = 50.0,
    ) -> None:
        """`mains_hz` is nominal: the true frequency is followed from 0.7 to 1.4 times it."""
        check_bins(bins_ma)
        if not (channels >= 1 and 10 <= mains_hz < math.inf):
            raise CreepageError("Give at least one channel, and a mains frequency from 10 Hz up.")
        if not LEAST_SAMPLES_PER_CYCLE * mains_hz <= rate < math.inf:
            raise CreepageError(
                f"{rate:.4g} samples a second cannot show the half cycles of the mains. Record"
                f" {LEAST_SAMPLES_PER_CYCLE * mains_hz:g} or more."
            )
        self.rate, self.channels, self.bins_ma = rate, channels, tuple(map(float, bins_ma))
        #: The converter's step on each channel, where it is known. Two steps are no surge.
        self.steps_a = np.zeros(channels)
        self._mains_hz = mains_hz
        self._totals = [ChannelTotals(list(self.bins_ma), [0] * len(bins_ma))] * channels
        self._second = round(rate)
        #: The end of each second is kept, since its last half cycles go on in the next.
        self._kept = math.ceil(3 * rate / (LOWEST * mains_hz))
        #: The currents, and the voltage below them.
        self._samples = np.empty((channels + 1, 0), np.float32)
        self._count = 0
        self._has_voltage = False
        self._tracks: list[_Track] = []
        #: The time of the first sample that is held, and the gap before it if it follows one.
        self._start_s = self._gap_s = 0.0

    @property
    def totals(self) -> list[ChannelTotals]:
        """For each channel, up to the last sample that was added."""
        return _summed(self._totals, self._read(end=True)[0])

    def add(self, amperes: ArrayLike, volts: ArrayLike | None = None) -> list[Reading]:
        """Take channels × samples, and the voltage's samples. Returns the seconds they complete."""
        currents, voltage = self._checked(amperes, volts)
        done, count, readings = 0, currents.shape[1], []
        if count and (not self._count or self._has_voltage != (voltage is not None)):
            readings += self.flush()
            self._start(voltage is not None)
        while done < count:
            full = self._second + (self._kept if self._tracks[0].seam else 0)
            taken = min(full - self._count, count - done)
            room = self._room(taken)
            room[:-1] = currents[:, done : done + taken]
            if voltage is not None:
                room[-1] = voltage[done : done + taken]
            done += taken
            if self._count == full:
                readings += self._advance(end=False)
        return readings

    def gap(self, duration_s: float) -> list[Reading]:
        """Samples are missing for this long. Returns the readings that were still open."""
        if not 0 <= duration_s < math.inf:
            raise CreepageError(f"A gap cannot last {duration_s:g} s.")
        readings = self.flush()
        self._start_s += duration_s
        self._gap_s += duration_s
        return readings

    def flush(self) -> list[Reading]:
        """The samples end here. Returns the readings that were still open."""
        return self._advance(end=True) if self._count else []

    def _checked(
        self, amperes: ArrayLike, volts: ArrayLike | None
    ) -> tuple[Block, NDArray[np.float32] | None]:
        currents = np.atleast_2d(_single(amperes, "current"))
        if currents.ndim != 2 or len(currents) != self.channels:
            raise CreepageError(
                f"The currents must be {self.channels} channels × samples, not {currents.shape}."
            )
        voltage = None if volts is None else _single(volts, "voltage")
        if voltage is not None and voltage.shape != currents.shape[1:]:
            raise CreepageError(
                f"The voltage must be one row of {currents.shape[1]} samples, like each current,"
                f" not {voltage.shape}."
            )
        return currents, voltage

    def _start(self, has_voltage: bool) -> None:
        """With no voltage to go by, each current is cut at its own zeros."""
        hz = self._tracks[0].hz if self._tracks else self._mains_hz
        size = self.channels if has_voltage else 1
        self._tracks = [
            _Track(range(at, at + size), hz, np.ones(size)) for at in range(0, self.channels, size)
        ]
        self._has_voltage = has_voltage

    def _room(self, count: int) -> Block:
        """Memory is taken as it is needed, since a fast scope never records a whole second."""
        held, self._count = self._count, self._count + count
        if self._count > self._samples.shape[1]:
            size = min(10 * self._count, self._second + self._kept)
            earlier, self._samples = self._samples, np.empty((self.channels + 1, size), np.float32)
            self._samples[:, :held] = earlier[:, :held]
        return self._samples[:, held : self._count]

    def _advance(self, end: bool) -> list[Reading]:
        readings, tracks = self._read(end)
        self._totals = _summed(self._totals, readings)
        dropped = self._count if end else self._count - self._kept
        rows = self._samples[: self.channels + self._has_voltage]
        rows[:, : self._count - dropped] = rows[:, dropped : self._count]
        self._count -= dropped
        self._start_s += dropped / self.rate
        self._gap_s = 0.0
        self._tracks = [replace(t, seam=t.seam and t.seam.moved(-dropped)) for t in tracks]
        return readings

    def _read(self, end: bool) -> tuple[list[Reading], list[_Track]]:
        """What the samples in hand show. This changes nothing."""
        readings, tracks = [], []
        for track in self._tracks if self._count else []:
            currents = self._samples[track.channels.start : track.channels.stop, : self._count]
            volts = self._samples[-1:, : self._count] if self._has_voltage else None
            phase, by_voltage = self._follow(track, currents, volts)
            near = NEAR_VOLTAGE_ZERO if by_voltage else NEAR_CURRENT_ZERO
            cut = HalfCycles.cut(phase, self.rate / phase.hz, self._count, track.seam, near, end)
            found, ways = self._measure(track, cut, currents, volts, by_voltage)
            readings += found
            tracks.append(_Track(track.channels, phase.hz, ways, None if end else cut.seam))
        return readings, tracks

    def _follow(
        self, track: _Track, currents: Block, volts: Block | None
    ) -> tuple[MainsPhase, bool]:
        """The phase, and whether the voltage gave it. If not, the largest current did."""
        known = self.rate, self._mains_hz, track.hz, track.seam.zero if track.seam else 0.0
        if volts is not None and (phase := follow_mains(volts[0], *known, is_voltage=True)).is_seen:
            return phase, True
        largest = currents[np.vecdot(currents, currents).argmax()]
        return follow_mains(largest, *known, is_voltage=False), False

    def _measure(
        self, track: _Track, cut: HalfCycles, currents: Block, volts: Block | None, by_voltage: bool
    ) -> tuple[list[Reading], Samples]:
        channels, ways = track.channels, track.ways
        noise, steps = noise_of(currents, cut.period), self.steps_a[channels]
        floors = np.maximum(NOISE_SIGMAS * noise, 2 * steps * EDGE_ROUNDING)
        harmonic_floors = np.maximum(NOISE_SIGMAS * cut.harmonic_noise(noise), steps / 2)
        # Rounding gives harmonics even to a constant.
        harmonic_floors = np.maximum(harmonic_floors, _PRECISION * np.abs(currents[:, 0]))
        cycles = cut.whole_cycles(currents)
        phasors = cycle_phasors(cycles, cut.period)
        sums, voltage_v, voltage_phasors = cut.sums(currents), None, None
        if volts is not None:
            voltage_cycles = cut.whole_cycles(volts)
            voltage_v = cut.rms(voltage_cycles)[0]
        if volts is not None and by_voltage:
            voltage_phasors = cycle_phasors(voltage_cycles, cut.period)
            siemens, fundamental_v = mean_admittance(phasors, voltage_phasors)
            # Both parts of a passive specimen's current are positive, unless it is wired reversed.
            forward = (siemens.real + siemens.imag) * fundamental_v * math.sqrt(len(cut.cycles))
            ways = np.where(np.abs(forward) > harmonic_floors, np.sign(forward), ways)
            signs = np.outer(ways, cut.polarity)
            peaks = cut.peaks(currents, signs)
            charges = _resistive(
                cut, sums, signs, volts[0], ways * np.maximum(ways * siemens.imag, 0)
            )
        else:
            peaks = cut.peaks(currents, cut.polarity)
            is_loud = peaks > floors[:, None]
            charges = _rectified(sums, cut.sums(np.abs(currents)), cut.polarity, is_loud)
        arcing = arcing_cycles(phasors, voltage_phasors, harmonic_floors)
        peaks_ma, rms_ma, sizes_ma = peaks * 1e3, cut.rms(cycles) * 1e3, np.abs(phasors) * 1e3
        cycle_peaks_ma = np.maximum(peaks_ma[:, cut.cycles], peaks_ma[:, cut.cycles + 1])
        surges_ma = peaks_ma * (peaks > floors[:, None])
        start, stop = cut.edges[[0, -1]].tolist()
        readings = [
            Reading(
                channel=channel,
                start_s=self._start_s + (start + 0.5) / self.rate,
                duration_s=(stop - start) / self.rate,
                gap_before_s=self._gap_s,
                mains_hz=self.rate / cut.period,
                half_peaks_ma=peaks_ma[row],
                floor_ma=float(floors[row]) * 1e3,
                surges=tuple(count_surges(surges_ma[row], self.bins_ma)),
                positive_c=float(charges[0][row]) / self.rate,
                negative_c=float(charges[1][row]) / self.rate,
                rms_ma=rms_ma[row],
                cycle_peaks_ma=cycle_peaks_ma[row],
                voltage_v=voltage_v,
                arcing=arcing[row],
                harmonics_ma=sizes_ma[row],
                harmonic_floor_ma=float(harmonic_floors[row]) * 1e3,
            )
            for row, channel in enumerate(channels)
        ]
        return readings, ways


def _resistive(
    cut: HalfCycles, sums: Samples, signs: Samples, volts: NDArray[np.float32], susceptance: Samples
) -> tuple[Samples, Samples]:
    """The sums over the positive and the negative half cycles, without the capacitive current.

    A capacitance takes no net charge between true zeros of the voltage. What it takes because of
    harmonics, or in a half cycle that is cut short, is subtracted.
    """
    sums = sums - np.outer(susceptance * cut.period / math.tau, np.diff(cut.at_edges(volts)))
    return (sums * (signs > 0)).sum(axis=1), -(sums * (signs < 0)).sum(axis=1)


def _rectified(
    sums: Samples, sizes: Samples, signs: Samples, is_loud: NDArray[np.bool_]
) -> tuple[Samples, Samples]:
    """The sums of the positive and the negative current. Noise is left to cancel itself."""
    padded = np.pad(is_loud, ((0, 0), (1, 1)))
    sizes = np.where(padded[:, :-2] | is_loud | padded[:, 2:], sizes, sums * signs)
    return (sizes + sums).sum(axis=1) / 2, (sizes - sums).sum(axis=1) / 2


def _single(values: ArrayLike, name: str) -> NDArray[np.float32]:
    try:
        with np.errstate(over="ignore"):
            single = np.asarray(values).astype(np.float32, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise CreepageError(f"The {name} must be an array of real numbers.") from None
    if single.size and not -1e12 < single.min() <= single.max() < 1e12:
        raise CreepageError(
            f"The {name} has a sample that is missing or over range. Leave it out, as a gap."
        )
    return single


def _summed(totals: Sequence[ChannelTotals], readings: Sequence[Reading]) -> list[ChannelTotals]:
    summed = list(totals)
    for reading in readings:
        summed[reading.channel] = summed[reading.channel].plus(reading)
    return summed
