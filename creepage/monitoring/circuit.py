"""The test circuit, as far as the monitor needs to know it."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Circuit:
    #: The nominal test voltage, RMS.
    voltage_v: float
    #: Everything in series with the specimen: source, resistor and shunt.
    source_ohm: float
    mains_hz: float = 50.0
    creepage_mm: float | None = None

    @property
    def short_circuit_a(self) -> float:
        """RMS."""
        return self.voltage_v / self.source_ohm if self.source_ohm else math.inf

    @property
    def critical_a(self) -> float:
        """The peak at which an arc can grow to flashover, by Claverie and Porcheron's constants."""
        if not self.creepage_mm:
            return math.inf
        peak_v_per_cm = self.voltage_v * math.sqrt(2) / (self.creepage_mm / 10)
        return (100 / peak_v_per_cm) ** 2
