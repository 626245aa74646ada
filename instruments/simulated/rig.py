"""The simulated rig: one physical model that all of the simulated instruments look at."""

import math
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from creepage.errors import CreepageError
from creepage.waveform import Samples
from instruments.clock import Clock
from instruments.simulated.fast_clock import FastClock
from instruments.simulated.physics import brine, shapes
from instruments.simulated.physics.air import ROOM_C, Air
from instruments.simulated.physics.arrester import Arrester
from instruments.simulated.physics.coat import FILM_ML_CM2, brush
from instruments.simulated.physics.film import Film
from instruments.simulated.physics.plate import Plate
from instruments.simulated.physics.salt_fog import FoggedInsulator
from instruments.simulated.physics.supply import Drive, Mains, Sweep
from instruments.simulated.physics.wet_layer import WetLayer

#: The circuit that suits each kind of specimen, as keyword arguments for `Rig`.
RIGS: dict[str, dict[str, Any]] = {
    "arrester": {"shunt_ohm": 10e3, "series_ohm": 180e3, "divider_ratio": 1000},
    "insulator": {"shunt_ohm": 10.0, "series_ohm": 400.0, "divider_ratio": 2000},
    "trough": {"shunt_ohm": 10.0, "series_ohm": 20.0, "divider_ratio": 100},
    "plate": {
        "shunt_ohm": 10.0,
        "series_ohm": 33e3,
        "divider_ratio": 1000,
        "voltage_at_supply": True,
    },
    "salt-fog": {"shunt_ohm": 10.0, "series_ohm": 400.0, "divider_ratio": 5000},
}
SCOPE_INPUT_OHM = 1e6
#: The shunt's protective circuit clamps here.
CLAMP_V = 75.0
WASH_WATER_S_M = 2e-4
#: What a scope loses between two records, on a clock that would otherwise let it lose nothing.
DEAD_TIME_S = 0.02
HUMIDITY_ERROR_PCT = 0.3
#: The key of the divider among the positions, and what is wired to each input of a scope.
DIVIDER = 0
SCOPE_INPUTS = {1: 1, 2: DIVIDER, 3: 2, 4: 3}

Specimen = Arrester | WetLayer


def salt_for(esdd_mg_cm2: float, kind: str = "arrester") -> float:
    """The slurry, in g of NaCl a litre, that gives this deposit on average."""
    return esdd_mg_cm2 / FILM_ML_CM2[kind]


class Rig:
    """A source and its positions, in a climate chamber; and a beaker.

    Each position is a series resistor, a specimen and a shunt. The divider is across the specimen
    if there is one position, and across the source if there are more.
    """

    def __init__(
        self,
        clock: Clock,
        *,
        seed: int = 0,
        mains_hz: float = 50,
        shunt_ohm: float = 10e3,
        series_ohm: float = 180e3,
        divider_ratio: float = 1000,
        voltage_at_supply: bool = False,
        current_probe: float = 1,
        positions: int = 1,
        ageing: float = 1.0,
        salt_fog: bool = False,
    ) -> None:
        """Specimens wear `ageing` times as fast as in life."""
        self.positions, self.ageing, self.salt_fog = positions, ageing, salt_fog
        self.clock, self.seed, self.mains_hz = clock, seed, mains_hz
        self.shunt_ohm, self.series_ohm, self.divider_ratio = shunt_ohm, series_ohm, divider_ratio
        self.current_probe = current_probe
        self.voltage_at_supply = voltage_at_supply or positions > 1
        self.air = Air(clock, self._up_to_date)
        #: As set. The true voltage differs by a small setting error.
        self.voltage_kv = 0.0
        self._lock = threading.RLock()
        self._random = np.random.Generator(np.random.SFC64([abs(seed), seed < 0]))
        self._supply = Mains(mains_hz, self._random)
        self._setting_error = self._humidity_error_pct = 0.0
        self._time = clock.monotonic()
        self._beaker = (WASH_WATER_S_M, ROOM_C)
        self._phase = 0.0
        #: Those positions that are occupied.
        self._specimens: dict[int, Specimen] = {}
        if positions == 1:
            self._place("", "arrester", 500.0, None, 0.0, 1)
        else:
            self._area_cm2, self._coat = 500.0, brush("", "arrester", None, 0.0)

    @property
    def true_esdd(self) -> float:
        """The salt that was put on the specimen mounted last, in mg/cm²."""
        return self._coat.esdd_mg_cm2

    @property
    def true_outcome(self) -> int:
        """What an observer has seen since mounting: 0 no arc, 1 arcing, 2 severe or flashover."""
        with self._up_to_date():
            return max((each.outcome for each in self._specimens.values()), default=0)

    @property
    def tripped(self) -> bool:
        """A flashover has opened the supply's protection. Setting 0 kV closes it again."""
        with self._up_to_date():
            return self._is_tripped

    def mount(
        self,
        specimen: str,
        kind: str,
        area_cm2: float,
        coating: str | None,
        salt_g_per_l: float,
        position: int = 1,
    ) -> None:
        """The same arguments give the same specimen and coat, whatever the seed."""
        if kind not in RIGS:
            raise CreepageError(f"No {kind!r} is simulated. Choose from: {', '.join(RIGS)}.")
        if not 1 <= position <= self.positions:
            raise CreepageError(f"The simulated rig has no position {position}.")
        with self._up_to_date():
            self._place(specimen, kind, area_cm2, coating, salt_g_per_l, position)

    def take_out(self, position: int) -> None:
        with self._up_to_date():
            self._specimens.pop(position, None)

    def wet(self) -> None:
        """Start the fog, or pour the trough."""
        with self._up_to_date():
            for specimen in self._specimens.values():
                specimen.wet()

    def set_voltage(self, kv: float) -> None:
        with self._up_to_date():
            if kv != self.voltage_kv:
                self._setting_error = self._random.normal(0, 0.003)
            self.voltage_kv = kv
            self._wait(0.0)

    def inputs(self, samples: int, interval_s: float) -> dict[int, Samples]:
        """Volts at a scope's inputs, from a rising zero of the line. It takes its time."""
        with self._up_to_date():
            volts = self._record(self._sweep(samples, interval_s), samples * interval_s, {})
            ends = self._time
        if isinstance(self.clock, FastClock):
            self.clock.run_ahead(ends + DEAD_TIME_S - self.clock.monotonic())
        while (left := ends - self.clock.monotonic()) > 0:
            self.clock.sleep(left)
        return {number: volts[key] for number, key in SCOPE_INPUTS.items() if key in volts}

    def stream(
        self, samples: int, interval_s: float, skews_s: Mapping[int, float]
    ) -> dict[int, Samples]:
        """The next volts of the divider and of each position, each sampled late by its skew.

        It goes on in phase from the last call, and never waits.
        """
        duration_s = samples * interval_s
        with self._up_to_date():
            sweep = self._sweep(samples, interval_s, self._phase)
            self._phase = (self._phase + duration_s * sweep.hz) % 1
            return self._record(sweep, duration_s, skews_s)

    def wash(self, volume_ml: float, blank: bool = False) -> None:
        """Fill the beaker with wash water alone, or with the coat washed into it."""
        with self._lock:
            recovered = 0.0 if blank else 1 - self._random.uniform(0.005, 0.03)
            salt_g_per_l = recovered * self.true_esdd * self._area_cm2 / volume_ml
            temperature_c = float(self._random.normal(ROOM_C, 1.0))
            water_s_m = WASH_WATER_S_M * brine.warming(temperature_c)
            salt_s_m = brine.conductivity_s_m(salt_g_per_l, temperature_c)
            self._beaker = (water_s_m + salt_s_m, temperature_c)

    def beaker(self) -> tuple[float, float]:
        """Its conductivity in S/m, at its own temperature, and that temperature."""
        return self._beaker

    @property
    def _loaded_shunt_ohm(self) -> float:
        return 1 / (1 / self.shunt_ohm + 1 / (SCOPE_INPUT_OHM * self.current_probe))

    @property
    def _is_tripped(self) -> bool:
        """With several positions, each has its own fuse or relay, except in salt fog."""
        specimens = self._specimens.values()
        return any(
            each.tripped and (each.trips_supply or not self.voltage_at_supply) for each in specimens
        )

    def _place(
        self,
        name: str,
        kind: str,
        area_cm2: float,
        coating: str | None,
        salt_g_per_l: float,
        position: int,
    ) -> None:
        self._area_cm2 = area_cm2
        self._coat = coat = brush(name, kind, coating, salt_g_per_l)
        # The air at the specimen is never quite that at the chamber's sensor.
        self._humidity_error_pct = self._random.normal(0, HUMIDITY_ERROR_PCT)
        specimen: Specimen
        if kind == "arrester":
            specimen = Arrester(name, area_cm2, coat, self._random)
        elif kind == "plate":
            specimen = Plate(name, self.ageing, self._random)
        elif kind == "salt-fog" or (kind == "insulator" and self.salt_fog):
            specimen = FoggedInsulator(name, self.ageing, self._random)
        else:
            shape = shapes.trough(coat) if kind == "trough" else shapes.insulator(name, area_cm2)
            specimen = Film(shape, coat, self._random)
        self._specimens[position] = specimen

    def _sweep(self, samples: int, interval_s: float, phase: float = 0.0) -> Sweep:
        return self._supply.sweep(self._drive().peak_v, self._time, samples, interval_s, phase)

    def _record(
        self, sweep: Sweep, duration_s: float, skews_s: Mapping[int, float]
    ) -> dict[int, Samples]:
        samples, drive = len(sweep.seconds), self._drive()
        shunt_noise_v = math.hypot(5e-4, 4e-7 * self.shunt_ohm)
        shunts = {n: self._noise(samples, shunt_noise_v) for n in range(1, self.positions + 1)}
        divider, divider_skew_s = self._noise(samples, 2e-3), skews_s.get(DIVIDER, 0.0)
        if drive.peak_v and samples and not self._is_tripped:
            divider += sweep.later(divider_skew_s).trace(sweep.period_v / self.divider_ratio)
            for position, specimen in self._specimens.items():
                skew_s = skews_s.get(position, 0.0)
                current = specimen.current(sweep.later(skew_s), duration_s, drive)
                shunts[position] += (current * self._loaded_shunt_ohm).clip(-CLAMP_V, CLAMP_V)
                if not self.voltage_at_supply:
                    if lag_s := divider_skew_s - skew_s:
                        current = np.interp(sweep.seconds + lag_s, sweep.seconds, current)
                    divider -= current * (self.series_ohm / self.divider_ratio)
        else:
            self._wait(duration_s)
        self._time += duration_s
        return {DIVIDER: divider} | {n: volts / self.current_probe for n, volts in shunts.items()}

    def _wait(self, seconds: float) -> None:
        drive = self._drive()
        left = replace(drive, peak_v=0.0) if self._is_tripped else drive
        for specimen in self._specimens.values():
            specimen.wait(seconds, drive if specimen.tripped else left)

    def _noise(self, samples: int, rms_v: float) -> Samples:
        noise = self._random.standard_normal(samples, dtype=np.float32)
        return np.multiply(noise, rms_v, dtype=np.float64)

    def _drive(self) -> Drive:
        return Drive(
            peak_v=self.voltage_kv * 1e3 * math.sqrt(2) * (1 + self._setting_error),
            source_ohm=self.series_ohm + self._loaded_shunt_ohm,
            temperature_c=self.air.temperature_c,
            humidity_pct=self.air.humidity_pct + self._humidity_error_pct,
        )

    @contextmanager
    def _up_to_date(self) -> Iterator[None]:
        """Hold the lock, with the specimen brought up to the clock."""
        with self._lock:
            if (seconds := self.clock.monotonic() - self._time) > 0:
                self._wait(seconds)
                self._time += seconds
            yield
