"""Arrester currents from formulas that share nothing with the simulated bench."""

from dataclasses import dataclass

import numpy as np

from creepage import open_campaign
from creepage.campaign.records import Capture, Coating, Purpose, Specimen, Wash
from creepage.waveform import Channel, Waveform

RANGES = [(0.008, 0.05), (0.05, 0.1), (0.1, 0.2), (0.2, 0.3), (0.3, 0.5)]
VOLTAGES_KV = (10.0, 11.0)


@dataclass
class Lab:
    seed: int = 0
    specimens: int = 4
    rate: float = 20e3
    duration_s: float = 0.2
    mains_hz: float = 50
    with_voltage: bool = False
    #: Surface current at 10 kV and 0.1 mg/cm², and the power of ESDD that it follows.
    surface_ma: float = 0.35
    exponent: float = 0.85
    coat_spread: float = 0.07
    specimen_spread: float = 0.1
    arcing: float = 1.0
    noise_ma: float = 0.015

    def __post_init__(self):
        self.random = np.random.default_rng(self.seed)
        self.made = self.random.lognormal(0, self.specimen_spread, (self.specimens, 3))

    def record(self, specimen, kv, esdd):
        random, (capacitance, ageing, housing) = self.random, self.made[specimen]
        hz = self.mains_hz + random.normal(0, 0.08)
        time = np.arange(round(self.rate * self.duration_s)) / self.rate
        angle = 2 * np.pi * hz * time + random.uniform(0, 2 * np.pi)
        level, third = kv / 10 * random.normal(1, 0.005), random.normal(0.01, 0.003)
        volts = level * (np.sin(angle) + third * np.sin(3 * angle))
        ma = 0.55 * capacitance * level * (np.cos(angle) + 3 * third * np.cos(3 * angle))
        ma += 0.04 * volts + 0.08 * ageing * volts**11
        surface = self.surface_ma * housing**0.4 * (esdd / 0.1) ** self.exponent
        surface *= volts * random.lognormal(0, 0.03)
        half = (angle // np.pi).astype(int)
        strikes = random.random(half[-1] + 1) < self.arcing * esdd**2 / (esdd**2 + 0.09)
        burning = strikes[half] * (angle % np.pi > random.uniform(0.9, 1.5, len(strikes))[half])
        ma += surface * (1 + 0.7 * burning) + random.normal(0, self.noise_ma, len(time))
        channels = [Channel("current", "A", (ma + random.normal(0, 0.02)) / 1e3)]
        if self.with_voltage:
            channels.append(Channel("voltage", "V", volts * 1e4 * np.sqrt(2)))
        return Waveform(tuple(channels), 1 / self.rate)

    def campaign(
        self, folder, coatings, *, label=lambda number, esdd: esdd, references=True, **facts
    ):
        """`facts` are fields of every capture."""
        mark = {"simulated": facts.pop("simulated", False)}
        names = [f"A{self.seed}-{number}" for number in range(self.specimens)]

        def capture(specimen, coating, esdd):
            for kv in VOLTAGES_KV:
                row = Capture(
                    specimen=names[specimen],
                    coating=coating,
                    purpose=Purpose.TEST if coating else Purpose.REFERENCE,
                    voltage_kv=kv,
                    current_gain=1,
                    voltage_gain=1 if self.with_voltage else None,
                    **mark | facts,
                )
                campaign.add_capture(row, self.record(specimen, kv, esdd))

        with open_campaign(folder, write=True) as campaign, campaign.transaction():
            for specimen, name in enumerate(names):
                campaign.add(Specimen(id=name, **mark))
                if references:
                    capture(specimen, None, 0)
            for number in range(coatings):
                specimen = self.random.integers(self.specimens)
                esdd = self.random.uniform(*RANGES[number % len(RANGES)])
                coating = campaign.add(Coating(specimen=names[specimen], **mark))
                capture(specimen, coating.id, esdd * self.random.lognormal(0, self.coat_spread))
                campaign.add(Wash(coating=coating.id, esdd_mg_cm2=label(number, esdd), **mark))
        return folder
