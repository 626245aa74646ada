"""The test circuit, as far as the monitor needs to know it."""

import math
from dataclasses import dataclass

from creepage.campaign.records import Series


@dataclass(frozen=True)
class Circuit:
    #: The nominal test voltage, RMS.
    voltage_v: float
    #: Everything in series with the specimen: source, resistor and shunt.
    source_ohm: float
    mains_hz: float = 50.0
    creepage_mm: float | None = None
    #: The voltage is measured before the series resistor, so a short circuit does not pull it down.
    at_supply: bool = False
    #: The specimen fails when this RMS current has lasted this long.
    limit_ma: float | None = None
    limit_s: float | None = None
    #: It is recorded by a digitizer, so that any time between two records is a gap.
    continuous: bool = False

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


def circuit_of_series(series: Series) -> Circuit:
    source_ohm = series.series_ohm + series.shunt_ohm
    return Circuit(
        series.voltage_kv * 1e3,
        source_ohm,
        series.mains_hz,
        at_supply=series.at_supply,
        limit_ma=series.limit_ma,
        limit_s=series.limit_s,
        continuous=series.continuous,
    )
