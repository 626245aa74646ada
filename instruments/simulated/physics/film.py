"""A salt film under voltage: it wets, warms, dries to a band, arcs and may flash over."""

import math
from dataclasses import dataclass

import numpy as np

from instruments.simulated.physics import obenaus
from instruments.simulated.physics.air import ROOM_C
from instruments.simulated.physics.brine import conductivity_s_m
from instruments.simulated.physics.coat import Coat
from instruments.simulated.physics.supply import Drive
from instruments.simulated.physics.wet_layer import Tick, WetLayer

EVAPORATION_J_PER_MG = 2.26
#: Water, in mg/cm², that a dry layer keeps, and at which half of the pores conduct.
DRY, PORES = 0.02, 1.0
#: The neck is the zone that dries first. This is its share of the length.
NECK = 0.04
BREAKDOWN_V_CM = 5_000.0
COOLING_S, HOTTEST_RISE_K = 60.0, 60.0
SEVERE_AFTER_S = 10.0


@dataclass(frozen=True)
class Shape:
    length_cm: float
    #: Length over mean width.
    form_factor: float
    area_cm2: float
    capacitance_f: float
    #: The share of the brine's conduction that the kaolin leaves.
    mobility: float
    #: Heating of the neck over the mean, for an even coat.
    focus: float
    rise_k_per_w: float
    #: Water in mg/cm²: poured at once, arriving each second as fog, and held before it drips.
    poured: float
    fog: float
    holds: float
    electrode_v: float
    #: A band opens this wide, is widened by the charge of its arcs, and narrows in fog.
    band_cm: float
    widening_cm_per_c: float
    closing_cm_per_s: float
    #: How long an arc burns, on average, before the air blows it out.
    arc_life_s: float


class Film(WetLayer):
    def __init__(self, shape: Shape, coat: Coat, random: np.random.Generator) -> None:
        super().__init__(shape.capacitance_f, shape.electrode_v, random)
        self._shape, self._coat = shape, coat
        self._salt = coat.esdd_mg_cm2
        self._water = self._neck = DRY
        self._fog = self._rise_k = self._band_cm = self._burnt_s = 0.0
        self._arcing = False

    def wet(self) -> None:
        self._fog = self._shape.fog
        if self._shape.poured and self._water <= DRY:
            self._water = self._neck = self._shape.poured
            # The rest of the tick in hand would stay dry, and lower the initial current.
            self._tick = Tick(self._ohm(self._water, ROOM_C), 0.0, False)

    def _step(self, seconds: float, drive: Drive) -> Tick:
        temperature_c = drive.temperature_c + self._rise_k
        ohm = (1 - NECK) * self._ohm(self._water, temperature_c)
        neck_ohm = NECK * self._ohm(self._neck, temperature_c)
        if neck_ohm > ohm and not self._band_cm:
            # The neck now takes most of the voltage. Its last brine draws an arc as it parts.
            self._band_cm = self._shape.band_cm * self._chance.spread(0.1)
            self._arcing = True
        path_cm = 0.0
        if self._band_cm:
            path_cm = self._band_cm * self._chance.spread(0.05)  # An arc wanders.
            amperes, neck_ohm = self._arc(seconds, path_cm, ohm, drive), 0.0
        else:
            amperes = drive.peak_v / math.sqrt(2) / (ohm + neck_ohm + drive.source_ohm)
        tick = Tick(ohm + neck_ohm, path_cm, self._arcing)
        self._wet_and_dry(seconds, amperes**2 * ohm, amperes**2 * neck_ohm)
        return tick

    def _ohm(self, water: float, temperature_c: float) -> float:
        """The resistance of the whole length, if it all held this much water."""
        brine_s_cm = conductivity_s_m(1e3 * self._salt / water, temperature_c) / 100
        layer_s = brine_s_cm * water / 1e3 * water / (water + PORES) * self._shape.mobility
        return self._shape.form_factor / (layer_s * self._coat.conduction)

    def _arc(self, seconds: float, path_cm: float, layer_ohm: float, drive: Drive) -> float:
        """Strike, burn or quench the arc over the band. Returns its RMS current."""
        shape, chance = self._shape, self._chance
        ohm = layer_ohm + drive.source_ohm
        available_v = self._available_v(drive)
        if self._arcing:
            self._arcing = chance.random() < math.exp(-seconds / shape.arc_life_s)
        else:
            holds_v = BREAKDOWN_V_CM * self._band_cm * self._coat.band_strength
            self._arcing = drive.peak_v > holds_v * chance.spread(0.05)
        self._arcing = self._arcing and self._can_burn(path_cm, layer_ohm, drive)
        if not self._arcing:
            self._burnt_s = 0.0
            return 0.0
        self._burnt_s += seconds
        self.outcome = max(self.outcome, 2 if self._burnt_s >= SEVERE_AFTER_S else 1)
        if available_v * chance.spread(0.03) > obenaus.critical_v(shape.length_cm, ohm):
            self.outcome, self._flashed_s = 2, 0.0
        amperes = 0.6 * available_v / ohm
        self._band_cm += shape.widening_cm_per_c * amperes * seconds
        return amperes

    def _wet_and_dry(self, seconds: float, watts: float, neck_watts: float) -> None:
        shape = self._shape
        rise_k = min(watts * shape.rise_k_per_w, HOTTEST_RISE_K)
        self._rise_k += (self._rise_k - rise_k) * math.expm1(-seconds / COOLING_S)
        dried_per_w = seconds / EVAPORATION_J_PER_MG / shape.area_cm2
        self._water = max(self._water + self._fog * seconds - watts * dried_per_w, DRY)
        if self._water > shape.holds:  # What drips off takes its salt with it.
            self._salt *= shape.holds / self._water
            self._water = shape.holds
        self._band_cm = max(self._band_cm - shape.closing_cm_per_s * seconds, 0.0)
        if not self._band_cm:
            self._arcing = False
            dried = neck_watts / NECK * dried_per_w * shape.focus * math.sqrt(self._coat.hot_spot)
            self._neck = min(max(self._neck + self._fog * seconds - dried, DRY), shape.holds)
