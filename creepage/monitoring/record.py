"""What one record of a wetting test shows, and how the journal holds it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

import numpy as np

from creepage.monitoring.circuit import Circuit
from creepage.monitoring.figures import Reading
from creepage.monitoring.harmonics import HarmonicRatios
from creepage.monitoring.warning import SECURE
from creepage.waveform import Samples

#: The voltage counts as there above this share of nominal, and the specimen as shorted above
#: this share of the short-circuit current.
HALF = 0.5


@dataclass(frozen=True)
class RecordResult:
    #: From switch-on to the start of the record.
    time_s: float
    duration_s: float
    covered_s: float
    #: For each whole cycle that was under voltage and no short circuit.
    rms_ma: list[float]
    peak_ma: list[float]
    #: Of every sample, like the surges and the charge.
    highest_ma: float
    floor_ma: float
    surges: list[int]
    positive_c: float
    negative_c: float
    capacitive_removed: bool
    harmonics: HarmonicRatios | None
    arcing_cycles: int
    shorted: bool
    ends_live: bool
    clipped: bool
    #: What the monitor made of it at the time. `began` are the events that the last record lacked.
    events: Sequence[str] = ()
    began: Sequence[str] = ()
    stage: str = SECURE
    rule: str = ""

    @property
    def end_s(self) -> float:
        return self.time_s + self.duration_s

    @classmethod
    def of(
        cls, time_s: float, readings: Sequence[Reading], circuit: Circuit, *, clipped: bool
    ) -> Self:
        """From the analyser's readings of one channel, with no gap between them."""
        rms_ma = np.concatenate([reading.rms_ma for reading in readings])
        highest_ma = max(reading.peak_ma for reading in readings)
        shorted = rms_ma > HALF * circuit.short_circuit_a * 1e3
        live = ~shorted
        if volts := [each.voltage_v for each in readings if each.voltage_v is not None]:
            has_voltage = np.concatenate(volts) > HALF * circuit.voltage_v
            live &= has_voltage
            # Beyond the scope's range, a short circuit shows by the voltage that it pulls down.
            shorted |= clipped & ~has_voltage & (rms_ma > HALF * highest_ma)
        sizes_ma = np.concatenate([reading.harmonics_ma for reading in readings])[live]
        duration_s = sum(reading.duration_s for reading in readings)
        return cls(
            time_s=time_s,
            duration_s=duration_s,
            covered_s=duration_s,
            rms_ma=_brief(rms_ma[live]),
            peak_ma=_brief(np.concatenate([each.cycle_peaks_ma for each in readings])[live]),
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
            arcing_cycles=int(np.concatenate([each.arcing for each in readings])[live].sum()),
            shorted=bool(shorted.any()),
            ends_live=bool(live[-1:].all()),
            clipped=clipped,
        )

    def to_data(self) -> dict[str, Any]:
        return asdict(self) | {"events": list(self.events), "began": list(self.began)}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        known = {field.name: data[field.name] for field in fields(cls) if field.name in data}
        # Older journals hold only the peaks of whole cycles.
        known.setdefault("highest_ma", max(data["peak_ma"], default=0.0))
        known["harmonics"] = data["harmonics"] and HarmonicRatios(**data["harmonics"])
        return cls(**known)


def _brief(values: Samples) -> list[float]:
    """Four digits keep the journal small, and are more than a scope resolves."""
    return [float(f"{value:.4g}") for value in values.tolist()]
