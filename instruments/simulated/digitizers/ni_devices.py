"""The hardware behind the simulated NI-DAQmx server."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from creepage.waveform import Samples

RANGE_V = 10.0


@dataclass(frozen=True)
class DeviceModel:
    product: str
    #: A chassis has several modules.
    devices: tuple[str, ...]
    inputs_each: int
    bits: int
    #: Of one device's inputs together.
    most_samples_s: float
    #: Every rate is this divided by a whole number.
    timebase_hz: float
    is_multiplexed: bool

    @property
    def inputs(self) -> list[str]:
        return [f"{device}/ai{n}" for device in self.devices for n in range(self.inputs_each)]

    def true_rate_hz(self, asked_hz: float) -> float:
        """The next that it can make, upwards."""
        return self.timebase_hz / max(math.floor(self.timebase_hz / asked_hz), 1)

    def convert_rate_hz(self, rate_hz: float, inputs: int) -> float:
        """The fastest conversion and 10 µs to settle or, if that does not fit, an even spread."""
        return max(1 / (1 / self.most_samples_s + 10e-6), rate_hz * inputs)

    def coefficients(self, number: int) -> list[float]:
        """Volts from the code of this input, constant term first. Each input has its own."""
        top = 2 ** (self.bits - 1)
        bend = [3e-4, -1.1e-3] if self.is_multiplexed else []
        at_top_v = [2.1e-3 - 3e-4 * number, 1.053 * RANGE_V + 2e-3 * number, *bend]
        return [volts / top**power for power, volts in enumerate(at_top_v)]

    def codes(self, number: int, volts: Samples) -> NDArray[Any]:
        offset, slope, *bend = self.coefficients(number)
        top = 2 ** (self.bits - 1)
        codes = ((volts - offset) / slope).clip(-2 * top, 2 * top)
        if bend:  # So slight that one correction is enough.
            codes -= codes * codes * (bend[0] / slope + bend[1] / slope * codes)
        return np.rint(codes).clip(-top, top - 1).astype(np.int16 if self.bits <= 16 else np.int32)


#: Like an X series board, but fast enough to find the limits of the program that reads it.
MULTIPLEXED = DeviceModel("USB-6363", ("Dev1",), 32, 16, 8e6, 100e6, is_multiplexed=True)
_MODULES = tuple(f"cDAQ1Mod{slot}" for slot in range(1, 5))
MULTIPLEXED_MODULES = DeviceModel("NI 9205", _MODULES, 32, 16, 250e3, 80e6, is_multiplexed=True)
DELTA_SIGMA_MODULES = DeviceModel("NI 9239", _MODULES, 4, 24, 200e3, 50e3, is_multiplexed=False)
