"""One position's part of a segment."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from creepage.analysis.metrics import measure
from creepage.analysis.offset import zero_error
from creepage.waveform import CURRENT, VOLTAGE, Samples, Waveform, calibrated
from instruments.bench import Bench
from protocols.bench.status import Measurement

#: A gap can cut a segment so short that it has no figures of its own.
LEAST_MEASURABLE_S = 0.1


@dataclass(frozen=True, eq=False)
class Stretch:
    #: When it began: by the calendar, and from the test's first record.
    at: float
    time_s: float
    #: Volts at the inputs, and the same as amperes and volts of the specimen.
    raw: Waveform
    waveform: Waveform
    mains_hz: float

    @classmethod
    def of(cls, raw: Waveform, bench: Bench, at: float, time_s: float) -> Self:
        waveform = calibrated(raw, bench.current_gain, bench.voltage_gain)
        return cls(at, time_s, raw, waveform, bench.mains_hz)

    @cached_property
    def measurement(self) -> Measurement | None:
        if self.raw.duration_s < LEAST_MEASURABLE_S:
            return None
        metrics = measure(self.waveform, self.mains_hz)
        return Measurement(self.raw, self.waveform, metrics, self.at, live=True)

    @property
    def measured_kv(self) -> float | None:
        return self.measurement.measured_kv if self.measurement else None

    @property
    def clipped(self) -> bool:
        return self.raw.channel(CURRENT).clipped

    @property
    def voltage_clipped(self) -> bool:
        voltage = self.raw.find(VOLTAGE)
        return voltage is not None and voltage.clipped

    @cached_property
    def peak_ma(self) -> float:
        current = self.waveform.channel(CURRENT)
        extremes = (current.codes.min(), current.codes.max())
        return 1e3 * max(abs(float(code) * current.gain + current.offset) for code in extremes)

    @property
    def amperes(self) -> Samples:
        """Without the input's offset, which drifts over weeks and changes with a scope's range."""
        # Clipping at the unequal ends of a range would look like an offset.
        offset_a = None if self.clipped else zero_error(self.waveform)
        return self.waveform.channel(CURRENT).values - (offset_a or 0.0)

    @property
    def alternating_ma(self) -> float:
        """RMS, without the offset that an open input may drift to."""
        return 1e3 * float(self.waveform.channel(CURRENT).values.std())
