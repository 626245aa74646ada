"""Wetting tests on the simulated rig, fed straight to the monitor through an 8-bit digitiser."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from creepage.monitoring.circuit import Circuit
from creepage.monitoring.monitor import DRY_BAND, FLASHOVER, NO_VOLTAGE, Monitor
from creepage.monitoring.record import RecordResult
from creepage.shunt import amperes_per_volt
from creepage.waveform import CURRENT, VOLTAGE, Channel, Waveform
from instruments.simulated.rig import RIGS, Rig


class SteppedClock:
    """Moves only when slept on, so that a seed repeats exactly."""

    def __init__(self) -> None:
        self.seconds = 0.0

    def now(self) -> float:
        return self.seconds

    monotonic = now

    def sleep(self, seconds: float) -> None:
        self.seconds += max(seconds, 1e-9)


@dataclass(frozen=True)
class Plan:
    kind: str
    area_cm2: float
    creepage_mm: float
    voltage_kv: float
    range_ma: float
    #: Fog before switch-on, and the longest time under voltage.
    fog_s: float
    limit_s: float

    @property
    def circuit(self) -> Circuit:
        rig = RIGS[self.kind]
        source_ohm = rig["series_ohm"] + rig["shunt_ohm"]
        return Circuit(self.voltage_kv * 1e3, source_ohm, creepage_mm=self.creepage_mm)


TROUGH = Plan("trough", 11.1, 185, 0.23, 250, 0, 900)
PROCEDURE_A = Plan("insulator", 1500, 320, 8, 500, 1500, 900)
PROCEDURE_B = Plan("insulator", 1500, 320, 8, 500, 0, 6000)


class WettingTest:
    def __init__(self, plan: Plan, salt_g_per_l: float, seed: int) -> None:
        self.plan = plan
        self.monitor = Monitor(plan.circuit)
        self.rig = Rig(SteppedClock(), seed=seed, **RIGS[plan.kind])
        self.rig.mount("specimen", plan.kind, plan.area_cm2, f"coat {seed}", salt_g_per_l)
        self.rig.wet()
        self.rig.clock.sleep(plan.fog_s)
        self.rig.set_voltage(plan.voltage_kv)

    def record(self, duration_s: float, rate: float) -> Waveform:
        volts = self.rig.inputs(round(duration_s * rate), 1 / rate)
        amperes = volts[1] * amperes_per_volt(self.rig.shunt_ohm)
        current = _digitised(CURRENT, "A", amperes, self.plan.range_ma / 1e3)
        voltage = _digitised(
            VOLTAGE, "V", volts[2] * self.rig.divider_ratio, self.plan.voltage_kv * 2e3
        )
        return Waveform((current, voltage), 1 / rate)

    def run(self, duration_s: float, dead_s: float, rate: float) -> Iterator[RecordResult]:
        """Each record's result, until flashover, the trough's dry band, or the time limit."""
        clock = self.rig.clock
        ends = {FLASHOVER, NO_VOLTAGE, *[DRY_BAND] * (self.plan.kind == "trough")}
        while (time_s := clock.now() - self.plan.fog_s) < self.plan.limit_s:
            result = self.monitor.add(time_s, self.record(duration_s, rate))
            yield result
            if ends.intersection(result.events):
                return
            clock.sleep(dead_s)


def _digitised(name: str, unit: str, values: np.ndarray, full_scale: float) -> Channel:
    step = full_scale / 127
    codes = np.rint(values / step)
    clipped = bool(np.abs(codes).max() > 127)
    return Channel(name, unit, codes.clip(-127, 127).astype(np.int8), step, clipped=clipped)
