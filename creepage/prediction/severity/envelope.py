"""What a model was trained on, and whether a record lies outside that."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from creepage.prediction.severity.examples import Example, coatings_of, thinned
from creepage.prediction.severity.features import Observation
from creepage.prediction.severity.kernels import squared_distances
from creepage.waveform import Samples

VOLTAGE_TOLERANCE = 0.01
#: Field → its name, its unit, and how far it may lie beyond the trained range.
CLIMATE = {"temperature_c": ("temperature", "°C", 2.0), "humidity_pct": ("humidity", "%RH", 2.0)}
#: A feature may lie beyond its range by this share of the range, or by the least allowance.
ALLOWANCE, LEAST_ALLOWANCE = 0.25, 0.3
#: A varistor's current rises steeply with voltage, so the voltage's allowance is small.
VOLTAGE_ALLOWANCE = 0.03
#: How far a record may be from its nearest neighbour, over the 99th percentile in training.
DISTANCE_FACTOR = 1.5
MOST_NEIGHBOURS = 1_200
#: An estimate may exceed the heaviest coat in training by this factor.
HEAVIER = 1.25


@dataclass(frozen=True, eq=False)
class Envelope:
    voltages_kv: list[float]
    mains_hz: list[float]
    heaviest_mg_cm2: float
    #: Lowest and highest, of the climate and of each feature that was recorded.
    climate: dict[str, tuple[float, float]]
    ranges: dict[str, tuple[float, float]]
    #: The current's features of the training records, divided by `scales`.
    neighbours: Samples
    scales: Samples
    furthest: float

    @classmethod
    def of(cls, examples: Sequence[Example]) -> Self:
        climate, features = defaultdict(list), defaultdict(list)
        for each in examples:
            for name, value in _climate(each.seen).items():
                climate[name].append(value)
            for name, value in _shape(each.seen).items():
                features[name].append(value)
        kept = [examples[row] for row in thinned(examples, MOST_NEIGHBOURS)]
        points = np.array([_point(each.seen) for each in kept])
        scales = np.maximum(points.std(axis=0), LEAST_ALLOWANCE)
        points /= scales
        apart, coatings = squared_distances(points, points), coatings_of(kept)
        apart[coatings[:, None] == coatings] = np.inf
        return cls(
            sorted({each.seen.voltage_kv for each in examples}),
            sorted({each.seen.mains_hz for each in examples}),
            max(each.esdd_mg_cm2 for each in examples),
            {name: (min(values), max(values)) for name, values in climate.items()},
            {name: (min(values), max(values)) for name, values in features.items()},
            points,
            scales,
            DISTANCE_FACTOR * float(np.sqrt(np.quantile(apart.min(axis=1), 0.99))),
        )

    def outside(self, seen: Observation, estimate_mg_cm2: float = 0.0) -> list[str]:
        """The reasons why the model should decline this record."""
        reasons = self._other_conditions(seen) or self._odd_waveform(seen)
        if not reasons and estimate_mg_cm2 > HEAVIER * self.heaviest_mg_cm2:
            return [
                f"the coat looks heavier than any trained on ({self.heaviest_mg_cm2:.3g} mg/cm²)"
            ]
        return reasons

    def unchecked(self, seen: Observation) -> list[str]:
        """The parts of the climate that the record or the training set lacks."""
        known = _climate(seen).keys() & self.climate.keys()
        return [name for field, (name, _, _) in CLIMATE.items() if field not in known]

    def _other_conditions(self, seen: Observation) -> list[str]:
        reasons = []
        if not np.isclose(seen.voltage_kv, self.voltages_kv, rtol=VOLTAGE_TOLERANCE).any():
            trained = ", ".join(f"{kv:g}" for kv in self.voltages_kv)
            reasons.append(f"the voltage is {seen.voltage_kv:g} kV, not {trained} kV")
        if seen.mains_hz not in self.mains_hz:
            reasons.append(f"the mains is {seen.mains_hz:g} Hz, not {self.mains_hz[0]:g} Hz")
        for field, value in _climate(seen).items():
            name, unit, allowance = CLIMATE[field]
            low, high = self.climate.get(field, (value, value))
            if not low - allowance <= value <= high + allowance:
                reasons.append(f"the {name} is {value:.3g} {unit}, not {low:.3g} to {high:.3g}")
        return reasons

    def _odd_waveform(self, seen: Observation) -> list[str]:
        unusual = []
        for name, value in _shape(seen).items():
            low, high = self.ranges.get(name, (value, value))
            least = VOLTAGE_ALLOWANCE if "voltage" in name else LEAST_ALLOWANCE
            allowance = max(ALLOWANCE * (high - low), least)
            if not low - allowance <= value <= high + allowance:
                unusual.append(name)
        if unusual:
            return [f"the waveform is unusual in its {'; '.join(unusual[:3])}"]
        nearest = squared_distances(np.array([_point(seen)]) / self.scales, self.neighbours).min()
        return ["the waveform is unlike any in training"] if nearest > self.furthest**2 else []


def _climate(seen: Observation) -> dict[str, float]:
    return {field: value for field in CLIMATE if (value := getattr(seen, field)) is not None}


def _shape(seen: Observation) -> dict[str, float]:
    return seen.features.get("voltage", {}) | seen.features["current"]


def _point(seen: Observation) -> list[float]:
    return list(seen.features["current"].values())
