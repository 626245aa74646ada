"""A researcher's old folder, from formulas that share nothing with the simulated bench."""

from dataclasses import dataclass

import numpy as np

from creepage import open_campaign
from creepage.campaign.records import Capture, Coating, Purpose, Specimen, Wash
from creepage.severity import PAPER
from creepage.waveform import Channel, Waveform
from tests.prediction.severity.generator import RANGES

RATE, SAMPLES = 10_000, 1_000
HUMIDITIES = (60, 70, 80, 90)
CAPACITIVE_MA = {"MOA1": 0.42, "MOA2": 0.5, "MOA3": 0.57}
PATTERN = "{specimen}/ESDD{esdd_mg_cm2}_RH{humidity}_{voltage_kv}kV_{}.csv"


@dataclass(frozen=True)
class Shot:
    specimen: str
    coating: int
    esdd: float
    #: The ESDD of an average coat that conducts as this one does. No method can know more.
    apparent: float
    humidity: int
    kv: int
    milliamperes: np.ndarray

    @property
    def waveform(self):
        return Waveform((Channel("current", "A", self.milliamperes / 1e3),), 1 / RATE)


def shot(specimen, apparent, humidity, kv=10, random=None, coating=0, esdd=0):
    random = random or np.random.default_rng(0)
    angle = 2 * np.pi * (50 * np.arange(SAMPLES) / RATE + random.random())
    surface = 3 * apparent**0.9 * np.exp((humidity - 80) / 11)
    distortion = surface**2 / (surface + 0.5) * (0.08 * np.sin(5 * angle) - np.sin(3 * angle) / 4)
    at_10_kv = CAPACITIVE_MA[specimen] * np.cos(angle) + (0.03 + surface) * np.sin(angle)
    current = kv / 10 * (at_10_kv + distortion) + random.normal(0, 0.008, SAMPLES)
    return Shot(specimen, coating, esdd, apparent, humidity, kv, current)


def shots(coatings, seed=0):
    """Each coating at every humidity."""
    random, found = np.random.default_rng(seed), []
    for number in range(coatings):
        esdd = round(random.uniform(*RANGES[number % len(RANGES)]), 5)
        apparent, specimen = esdd * random.lognormal(0, 0.06), f"MOA{number % 3 + 1}"
        for humidity in HUMIDITIES:
            kv = int(random.choice([10, 11]))
            found.append(shot(specimen, apparent, humidity, kv, random, number, esdd))
    return found


def ceiling(some, predictions):
    """The accuracy on a study's held-out records, of knowing each coat's exact conductance."""
    apparent = {each.esdd: PAPER.classify(each.apparent) for each in some}
    right = [apparent[each.measured_mg_cm2] == each.measured_class for each in predictions]
    return np.average(right, weights=[each.held_out for each in predictions])


def write_folder(folder, some):
    for number, each in enumerate(some):
        name = f"{each.specimen}/ESDD{each.esdd:.5f}_RH{each.humidity}_{each.kv}kV_{number}.csv"
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        table = np.column_stack([np.arange(SAMPLES) / RATE, each.milliamperes])
        np.savetxt(folder / name, table, "%.5g", ",", header="Time (s),Current (mA)", comments="")
    return folder


def write_campaign(folder, some, facts=lambda number, each: {}, washed=lambda each: True):
    """`facts` changes the fields of a capture, such as its coating. ESDD 0 is a reference.

    A coating that is not `washed` has only its class.
    """
    with open_campaign(folder, write=True) as campaign, campaign.transaction():
        for name in CAPACITIVE_MA:
            campaign.add(Specimen(id=name))
        for number, each in enumerate(some):
            fields = {
                "specimen": each.specimen,
                "coating": f"K{each.coating}" if each.esdd else None,
                "purpose": Purpose.TEST if each.esdd else Purpose.REFERENCE,
                "voltage_kv": each.kv,
                "humidity_pct": each.humidity,
            } | facts(number, each)
            if (coating := fields["coating"]) and not campaign.find(Coating, id=coating):
                stated = "" if washed(each) else PAPER.classify(each.esdd)
                campaign.add(Coating(id=coating, specimen=each.specimen, stated_class=stated))
                if not stated:
                    campaign.add(Wash(coating=coating, esdd_mg_cm2=each.esdd))
            campaign.add_capture(Capture(current_gain=1, **fields), each.waveform)
    return folder
