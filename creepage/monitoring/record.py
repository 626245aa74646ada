"""What one record of a wetting test shows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from creepage.monitoring.circuit import Circuit
from creepage.monitoring.figures import Reading
from creepage.monitoring.harmonics import HarmonicRatios
from creepage.monitoring.inputs import RmsSummary
from creepage.monitoring.warning import SECURE
from creepage.waveform import Samples

#: The voltage counts as there above this share of nominal, and the specimen as shorted above
#: this share of the short-circuit current.
HALF = 0.5
#: With a current limit, this share of the short-circuit current also shows that the voltage is on.
LOADED = 0.25
#: A clipped cycle is nearly square when its RMS is over this share of its peak.
SQUARE = 0.9
#: It is flat from this share, which takes a sine of over four times the input's range.
FLAT = 0.95
#: A scope's range follows the current, so that a mere step clips flat on a range under this.
LEAST_FLAT_MA = 50.0
#: On a range of this, or of this share of the short-circuit current, no leakage clips square.
BEYOND_LEAKAGE_MA, BEYOND_LEAKAGE_SHARE = 500.0, 0.25
#: Under this share of the input's range, a current has stopped. An offset is less.
STOPPED = 0.05


@dataclass(frozen=True, eq=False)
class RecordCycles:
    """Every whole cycle of a record, under voltage or not."""

    rms_ma: Samples
    peak_ma: Samples
    voltage_v: Samples | None
    arcing: NDArray[np.bool_]
    #: The peak of each half cycle that stands clear of the noise.
    surge_peaks_ma: Samples

    def live_and_shorted(
        self, circuit: Circuit, clipped_at_ma: float | None
    ) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        has_voltage = np.ones(len(self.rms_ma), np.bool_)
        if self.voltage_v is not None:
            has_voltage = self.voltage_v > HALF * circuit.voltage_v
        if circuit.limit_ma:
            # Its resistor is meant to take most of the voltage while the specimen scintillates.
            is_loaded = self.rms_ma > LOADED * circuit.short_circuit_a * 1e3
            return has_voltage | is_loaded, np.zeros_like(has_voltage)
        shorted = self.rms_ma > HALF * circuit.short_circuit_a * 1e3
        if clipped_at_ma is not None:
            # Beyond the input's range, a short circuit shows by the voltage that it pulls down.
            shorted |= ~has_voltage & (self.rms_ma > HALF * clipped_at_ma)
            if circuit.at_supply and self._square_is_a_short(circuit, clipped_at_ma):
                shorted |= self.rms_ma > SQUARE * clipped_at_ma
        return has_voltage & ~shorted, shorted

    def _square_is_a_short(self, circuit: Circuit, clipped_at_ma: float) -> bool:
        """Leakage too can fill a small range. But it opens no fuse and trips no supply."""
        after_ma = self.after_flat_ma(circuit, clipped_at_ma)
        return clipped_at_ma >= _beyond_leakage_ma(circuit) or has_stopped(after_ma, clipped_at_ma)

    def touch_a_short(self, circuit: Circuit, clipped_at_ma: float | None) -> NDArray[np.bool_]:
        """Whether each cycle's peak is that of a short circuit, however brief."""
        if circuit.limit_ma:
            return np.zeros(len(self.peak_ma), np.bool_)
        least_ma = HALF * math.sqrt(2) * circuit.short_circuit_a * 1e3
        if clipped_at_ma is not None and clipped_at_ma >= _beyond_leakage_ma(circuit):
            least_ma = min(least_ma, SQUARE * clipped_at_ma)
        return self.peak_ma > least_ma

    def after_flat_ma(self, circuit: Circuit, clipped_at_ma: float) -> Samples | None:
        """The RMS of the cycles after the last flat one. None if there is no such cycle."""
        flat = np.flatnonzero(self.rms_ma > FLAT * clipped_at_ma)
        if not (len(flat) and (circuit.continuous or clipped_at_ma >= LEAST_FLAT_MA)):
            return None
        return self.rms_ma[flat[-1] + 2 :]  # The next one holds its end.


def _beyond_leakage_ma(circuit: Circuit) -> float:
    return min(BEYOND_LEAKAGE_MA, BEYOND_LEAKAGE_SHARE * circuit.short_circuit_a * 1e3)


def has_stopped(rms_ma: Samples | None, range_ma: float) -> bool:
    return rms_ma is not None and len(rms_ma) > 0 and rms_ma.max() < STOPPED * range_ma


@dataclass(frozen=True, kw_only=True)
class RecordResult:
    #: From switch-on to the start of the record.
    time_s: float
    duration_s: float
    covered_s: float
    #: For each whole cycle that was under voltage and no short circuit. Empty if kept in brief.
    rms_ma: Sequence[float] = ()
    peak_ma: Sequence[float] = ()
    #: Of every sample, like the surges and the charge.
    highest_ma: float
    floor_ma: float
    surges: list[int]
    positive_c: float
    negative_c: float
    capacitive_removed: bool
    harmonics: HarmonicRatios | None = None
    arcing_cycles: int = 0
    shorted: bool = False
    ends_live: bool = True
    clipped: bool
    #: The highest RMS current that had lasted for the circuit's `limit_s`. 0 without a limit.
    held_ma: float = 0.0
    #: Samples are missing before it, other than in a scope's usual dead time.
    after_gap: bool = False
    #: What the monitor made of it. `began` are the events that the last record lacked.
    events: Sequence[str] = ()
    began: Sequence[str] = ()
    stage: str = SECURE
    rule: str = ""
    #: None if it was kept in brief, or in a journal.
    cycles: RecordCycles | None = field(default=None, compare=False, repr=False)
    rms_in_brief: RmsSummary | None = None

    @property
    def end_s(self) -> float:
        return self.time_s + self.duration_s

    @property
    def is_steady(self) -> bool:
        """It kept its voltage to its end."""
        return self.ends_live and not self.shorted

    @cached_property
    def rms(self) -> RmsSummary:
        return self.rms_in_brief or RmsSummary.of(self.rms_ma)

    @classmethod
    def of(
        cls, time_s: float, readings: Sequence[Reading], circuit: Circuit, *, clipped: bool
    ) -> Self:
        """From the analyser's readings of one channel, with no gap between them."""
        volts = [each.voltage_v for each in readings if each.voltage_v is not None]
        cycles = RecordCycles(
            rms_ma=np.concatenate([each.rms_ma for each in readings]),
            peak_ma=np.concatenate([each.cycle_peaks_ma for each in readings]),
            voltage_v=np.concatenate(volts) if volts else None,
            arcing=np.concatenate([each.arcing for each in readings]),
            surge_peaks_ma=np.concatenate(
                [each.half_peaks_ma[each.half_peaks_ma > each.floor_ma] for each in readings]
            ),
        )
        highest_ma = max(reading.peak_ma for reading in readings)
        live, _ = cycles.live_and_shorted(circuit, highest_ma if clipped else None)
        sizes_ma = np.concatenate([reading.harmonics_ma for reading in readings])[live]
        duration_s = sum(reading.duration_s for reading in readings)
        return cls(
            time_s=time_s,
            duration_s=duration_s,
            covered_s=duration_s,
            highest_ma=highest_ma,
            floor_ma=max(reading.floor_ma for reading in readings),
            surges=np.sum([reading.surges for reading in readings], axis=0).tolist(),
            positive_c=sum(reading.positive_c for reading in readings),
            negative_c=sum(reading.negative_c for reading in readings),
            capacitive_removed=bool(volts),
            harmonics=HarmonicRatios.of(
                np.sqrt(np.square(sizes_ma).sum(axis=0) / max(len(sizes_ma), 1)),
                max(reading.harmonic_floor_ma for reading in readings),
            ),
            clipped=clipped,
            cycles=cycles,
        ).sorted_by(circuit)

    def sorted_by(self, circuit: Circuit) -> Self:
        """With its cycles sorted into those under voltage, short circuits and the rest."""
        cycles = self.cycles
        assert cycles is not None
        clipped_at_ma = self.highest_ma if self.clipped else None
        live, shorted = cycles.live_and_shorted(circuit, clipped_at_ma)
        # A switching or a short circuit also takes a part of the cycle next to it.
        beside = np.pad(live, 1, constant_values=True)
        if len(live):  # Beyond the record's ends, one shows only by the peak of that part.
            beside[[0, -1]] = ~cycles.touch_a_short(circuit, clipped_at_ma)[[0, -1]]
        whole = live & beside[:-2] & beside[2:]
        return replace(
            self,
            rms_ma=cycles.rms_ma[whole].tolist(),
            peak_ma=cycles.peak_ma[whole].tolist(),
            arcing_cycles=int(np.count_nonzero(cycles.arcing & whole)),
            shorted=bool(np.count_nonzero(shorted)),
            ends_live=not len(live) or bool(live[-1]),
        )

    def to_data(self) -> dict[str, Any]:
        """Plain values, under the names that the journal of format 1 has."""
        later = ("held_ma", "after_gap", "cycles", "rms_in_brief")
        names = (each.name for each in fields(self) if each.name not in later)
        plain = {name: getattr(self, name) for name in names}
        lists = {name: list(plain[name]) for name in ("rms_ma", "peak_ma", "events", "began")}
        return plain | lists | {"harmonics": self.harmonics and asdict(self.harmonics)}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        known = {field.name: data[field.name] for field in fields(cls) if field.name in data}
        # Older journals hold only the peaks of whole cycles.
        known.setdefault("highest_ma", max(data["peak_ma"], default=0.0))
        known["harmonics"] = data["harmonics"] and HarmonicRatios(**data["harmonics"])
        return cls(**known)


@dataclass(frozen=True)
class StoredRecord:
    #: When it ended, in seconds since 1970.
    at: float
    step: str
    measured_kv: float | None
    result: RecordResult
