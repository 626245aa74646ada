"""A polymer-housed arrester whose coat is damp from the air, but not wet."""

import math

import numpy as np

from creepage.waveform import Samples
from instruments.simulated.physics.blocks import Blocks
from instruments.simulated.physics.brine import warming
from instruments.simulated.physics.coat import Coat, chance_of
from instruments.simulated.physics.supply import Drive, Sweep, strike_angle

CREEPAGE_CM = 32.0
#: Layer conductivity of a fully wet coat on porcelain, for each mg/cm².
WET_S = 100e-6
#: The share of that which a water-repellent housing allows.
POLYMER = 0.2
#: Conduction falls by e for each such step of humidity below saturation.
HUMIDITY_STEP_PCT = 6.5
DISSOLVES_PCT, CRYSTALLISES_PCT = 75.3, 45.0
CRYSTALLINE = 0.2
#: Heating of the hot spot at which its dry band takes half of the most it can.
BAND_W, BAND_MOST = 7.0, 0.55
STRIKE_V = 4_200.0
#: At switch-on the transformer overshoots and the dry band has yet to form.
SETTLING_S, OVERSHOOT = 0.7, 0.02
#: Under voltage the whole coat loses up to this share of its conduction, and regains it when off.
DRIES_BY, DRYING_S = 0.15, 600.0


class Arrester:
    #: Its series resistor keeps it from flashing over.
    tripped = trips_supply = False

    def __init__(self, name: str, area_cm2: float, coat: Coat, random: np.random.Generator) -> None:
        made = chance_of(name, "arrester")
        self.blocks = Blocks(110e-12 * made.spread(0.06), 11.3e3 * 2**0.5 * made.spread(0.015))
        form_factor = CREEPAGE_CM**2 / area_cm2
        self.housing = POLYMER * made.spread(0.06)
        self.outcome = 0
        self._wet_s = WET_S * coat.esdd_mg_cm2 * coat.conduction * self.housing / form_factor
        self._coat = coat
        self._random = random
        self._dissolved = True
        self._dried = 0.0
        self._live_s = 0.0

    def wet(self) -> None:
        self._dissolved = True

    def wait(self, seconds: float, drive: Drive) -> None:
        if not CRYSTALLISES_PCT < drive.humidity_pct < DISSOLVES_PCT:
            self._dissolved = drive.humidity_pct >= DISSOLVES_PCT
        goal = DRIES_BY * self._band_share(drive) / BAND_MOST
        self._dried += (self._dried - goal) * math.expm1(-seconds / DRYING_S)
        self._live_s = self._live_s + seconds if drive.peak_v else 0.0

    def current(self, sweep: Sweep, duration_s: float, drive: Drive) -> Samples:
        damp_s, share = self._damp_s(drive), self._band_share(drive)

        def through(surface_s: float, level: float = 1.0) -> Samples:
            source = sweep.period_v * level
            volts = self.blocks.steady_voltage(source, sweep.hz, drive.source_ohm, surface_s)
            return sweep.trace((source - volts) / drive.source_ohm)

        current = through(damp_s * (1 - share))
        if (burning := self._burning(sweep, share * drive.peak_v)) is not None:
            current += burning * (through(damp_s) - current)
            self.outcome = 1
        if self._live_s < 10 * SETTLING_S:
            unsettled = np.exp(-(self._live_s + sweep.seconds) / SETTLING_S)
            current += unsettled * (through(damp_s, 1 + OVERSHOOT) - current)
        self.wait(duration_s, drive)
        return current

    def _damp_s(self, drive: Drive) -> float:
        wetness = math.exp((drive.humidity_pct - 100) / HUMIDITY_STEP_PCT) * (1 - self._dried)
        salt = 1.0 if self._dissolved else CRYSTALLINE
        return self._wet_s * wetness * salt * warming(drive.temperature_c) / warming(20)

    def _band_share(self, drive: Drive) -> float:
        """The share of the voltage that falls across the dry band."""
        heating_w = self._damp_s(drive) * drive.peak_v**2 / 2 * self._coat.hot_spot
        return BAND_MOST * heating_w / (heating_w + BAND_W)

    def _burning(self, sweep: Sweep, band_v: float) -> Samples | None:
        """How far an arc bridges the band at each sample: from its strike to the current zero."""
        halves = int(sweep.seconds[-1] * 2 * sweep.hz + 2 * sweep.phase) + 2
        # An arc leaves hot air behind, so that strikes come in bursts.
        burst = np.convolve(self._random.standard_normal(halves + 7), np.full(8, 8**-0.5), "valid")
        holds_v = STRIKE_V * self._coat.band_strength * np.exp(0.15 * burst)
        if band_v <= holds_v.min():
            return None
        number, angle = sweep.half_cycle()
        since = angle - strike_angle(holds_v / band_v).take(number)
        # The band's own capacitance empties into the arc as it strikes.
        spike = np.maximum(1 - since / 0.06, 0)
        return np.where(since > 0, 1 + spike, 0.0)
