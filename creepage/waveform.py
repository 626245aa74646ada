"""A recording as an oscilloscope or a file gave it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from creepage.errors import CreepageError

Samples = NDArray[np.float64]

#: Channel names of a capture in a campaign.
CURRENT = "current"
VOLTAGE = "voltage"


@dataclass(frozen=True, eq=False)
class Channel:
    """Raw codes and their scaling. A value in `unit` is code × gain + offset."""

    name: str
    unit: str | None
    codes: NDArray[Any]
    gain: float = 1.0
    offset: float = 0.0
    clipped: bool = False

    @property
    def values(self) -> Samples:
        values = np.multiply(self.codes, self.gain, dtype=np.float64)
        values += self.offset
        return values

    def scaled(self, factor: float, name: str, unit: str) -> "Channel":
        """The same codes seen through a shunt or a divider."""
        return replace(
            self, name=name, unit=unit, gain=self.gain * factor, offset=self.offset * factor
        )


@dataclass(frozen=True, eq=False)
class Waveform:
    """Channels on one time base. `details` holds the instrument's identity and settings."""

    channels: tuple[Channel, ...]
    interval_s: float
    start_s: float = 0.0
    details: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    @property
    def rate(self) -> float:
        # Division alone gives 24999.999999999996 for 40 µs, which int() makes 24999.
        return float(f"{1 / self.interval_s:.15g}")

    @property
    def samples(self) -> int:
        return len(self.channels[0].codes)

    @property
    def duration_s(self) -> float:
        return self.samples * self.interval_s

    def find(self, name: str) -> Channel | None:
        return next((c for c in self.channels if c.name.casefold() == name.casefold()), None)

    def channel(self, name: str) -> Channel:
        found = self.find(name)
        if found is None:
            names = ", ".join(channel.name for channel in self.channels)
            raise CreepageError(f"There is no channel {name!r}. Choose from: {names}.")
        return found


def calibrated(raw: Waveform, current_gain: float, voltage_gain: float | None) -> Waveform:
    """The scope's volts as amperes through the specimen and volts across it."""
    channels = [raw.channel(CURRENT).scaled(current_gain, CURRENT, "A")]
    if voltage_gain and (voltage := raw.find(VOLTAGE)):
        channels.append(voltage.scaled(voltage_gain, VOLTAGE, "V"))
    return replace(raw, channels=tuple(channels))
