"""What a model was trained on, and whether a record lies outside that."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from creepage.analysis.faults import MAINS_TOLERANCE
from creepage.campaign.references import SAME_VOLTAGE
from creepage.condition import describe_voltage
from creepage.prediction.severity.examples import Example, coatings_of, thinned
from creepage.prediction.severity.features import Observation
from creepage.prediction.severity.kernels import squared_distances
from creepage.severity import ClassScheme
from creepage.waveform import Samples


class Condition(NamedTuple):
    name: str
    unit: str
    #: How far it may lie beyond the trained range.
    allowance: float


CLIMATE = {
    "temperature_c": Condition("temperature", "°C", 2.0),
    "humidity_pct": Condition("humidity", "%RH", 2.0),
}
#: A feature may lie beyond its range by this share of the range, or by the least allowance.
ALLOWANCE, LEAST_ALLOWANCE = 0.25, 0.3
#: A varistor's current rises steeply with voltage, so the voltage's allowance is small.
VOLTAGE_ALLOWANCE = 0.03
#: How far a record may be from its nearest neighbour, over the 99th percentile in training.
DISTANCE_FACTOR = 1.5
MOST_NEIGHBOURS = 1_200
#: An estimate may lie beyond the coats in training by this factor.
BEYOND = 1.25
#: Where an open-ended class ends, since a model file holds only finite numbers.
MOST_MG_CM2 = 10.0


@dataclass(frozen=True, eq=False)
class Envelope:
    voltages_kv: list[float]
    mains_hz: list[float]
    #: 0 if the lightest class was trained on.
    lightest_mg_cm2: float
    heaviest_mg_cm2: float
    #: Lowest and highest, of the climate and of each feature that was recorded.
    climate: dict[str, tuple[float, float]]
    ranges: dict[str, tuple[float, float]]
    #: These features of the training records, divided by `scales`.
    names: list[str]
    neighbours: Samples
    scales: Samples
    furthest: float

    @classmethod
    def of(cls, examples: Sequence[Example], scheme: ClassScheme) -> Self:
        lows, highs = zip(*(_possible_esdd(each, scheme) for each in examples), strict=True)
        lightest = min(lows)
        climate, features = defaultdict(list), defaultdict(list)
        for each in examples:
            for name, value in _climate(each.seen).items():
                climate[name].append(value)
            for name, value in _shape(each.seen).items():
                features[name].append(value)
        kept = [examples[row] for row in thinned(examples, MOST_NEIGHBOURS)]
        points = np.array([list(each.seen.features["shape"].values()) for each in kept])
        scales = np.maximum(points.std(axis=0), LEAST_ALLOWANCE)
        points /= scales
        apart, coatings = squared_distances(points, points), coatings_of(kept)
        apart[coatings[:, None] == coatings] = np.inf
        return cls(
            sorted({each.seen.voltage_kv for each in examples}),
            sorted({each.seen.mains_hz for each in examples}),
            lightest if min(highs) > scheme.classes[0].bounds[1] else 0.0,
            min(max(highs), MOST_MG_CM2),
            {name: (min(values), max(values)) for name, values in climate.items()},
            {name: (min(values), max(values)) for name, values in features.items()},
            list(kept[0].seen.features["shape"]),
            points,
            scales,
            DISTANCE_FACTOR * float(np.sqrt(np.quantile(apart.min(axis=1), 0.99))),
        )

    def outside(
        self, seen: Observation, estimate_mg_cm2: float | None, *, from_classes: bool = False
    ) -> list[str]:
        """The reasons why the model should decline this record."""
        reasons = self.other_conditions(seen) or self._odd_waveform(seen)
        if reasons or estimate_mg_cm2 is None:
            return reasons
        # An estimate that was learnt from the middles of classes already leans towards them.
        beyond = 1 if from_classes else BEYOND
        if estimate_mg_cm2 > beyond * self.heaviest_mg_cm2:
            return [
                f"the coat looks heavier than any trained on ({self.heaviest_mg_cm2:.3g} mg/cm²)"
            ]
        if estimate_mg_cm2 < self.lightest_mg_cm2 / beyond:
            return [
                f"the coat looks lighter than any trained on ({self.lightest_mg_cm2:.3g} mg/cm²)"
            ]
        return []

    def unchecked(self, seen: Observation) -> list[str]:
        """The parts of the climate that the record or the training set lacks."""
        known = _climate(seen).keys() & self.climate.keys()
        return [condition.name for field, condition in CLIMATE.items() if field not in known]

    def varied(self, field: str) -> bool:
        """Whether training spanned more than one setting of this part of the climate."""
        low, high = self.climate.get(field, (0, 0))
        return is_wide(field, low, high)

    def only_humidity(self) -> float | None:
        """The humidity in training, if all of it was at one setting."""
        if "humidity_pct" not in self.climate or self.varied("humidity_pct"):
            return None
        return sum(self.climate["humidity_pct"]) / 2

    def span(self, field: str) -> str:
        low, high = (f"{value:.3g}" for value in self.climate[field])
        return f"{low if low == high else f'{low} to {high}'} {CLIMATE[field].unit}"

    def other_conditions(self, seen: Observation) -> list[str]:
        reasons = []
        if not np.isclose(seen.voltage_kv, self.voltages_kv, rtol=SAME_VOLTAGE).any():
            trained = ", ".join(
                dict.fromkeys(describe_voltage(kv, ".3g") for kv in self.voltages_kv)
            )
            reasons.append(f"the voltage is {describe_voltage(seen.voltage_kv)}, not {trained}")
        if not np.isclose(seen.mains_hz, self.mains_hz, rtol=MAINS_TOLERANCE).any():
            reasons.append(f"the mains is {seen.mains_hz:.3g} Hz, not {self.mains_hz[0]:.3g} Hz")
        for field, value in _climate(seen).items():
            name, unit, allowance = CLIMATE[field]
            low, high = self.climate.get(field, (value, value))
            if not low - allowance <= value <= high + allowance:
                reasons.append(f"the {name} is {value:.3g} {unit}, not {self.span(field)}")
        return reasons

    def _odd_waveform(self, seen: Observation) -> list[str]:
        unusual, features = [], _shape(seen)
        for name, value in features.items():
            low, high = self.ranges.get(name, (value, value))
            least = VOLTAGE_ALLOWANCE if "voltage" in name else LEAST_ALLOWANCE
            allowance = max(ALLOWANCE * (high - low), least)
            if not low - allowance <= value <= high + allowance:
                unusual.append(name)
        if unusual:
            return [f"the waveform is unusual in its {'; '.join(unusual[:3])}"]
        point = np.array([[features[name] for name in self.names]]) / self.scales
        nearest = squared_distances(point, self.neighbours).min()
        return ["the waveform is unlike any in training"] if nearest > self.furthest**2 else []


def is_wide(field: str, low: float, high: float) -> bool:
    return high - low > 2 * CLIMATE[field].allowance


def _possible_esdd(example: Example, scheme: ClassScheme) -> tuple[float, float]:
    esdd = example.esdd_mg_cm2
    return (esdd, esdd) if example.measured else scheme.bounds(scheme.classify(esdd))


def _climate(seen: Observation) -> dict[str, float]:
    return {field: value for field in CLIMATE if (value := getattr(seen, field)) is not None}


def _shape(seen: Observation) -> dict[str, float]:
    return seen.values(["voltage", "phase", "current", "shape"])
