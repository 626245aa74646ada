"""Steady state: cycle RMS and harmonics that stay put over several records."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from creepage.analysis.metrics import Metrics
from protocols.recipes.recipe import Steady

ODD_HARMONICS = slice(2, 7, 2)  # 3, 5 and 7


class SteadyState:
    def __init__(self, wanted: Steady) -> None:
        self._wanted = wanted
        self._cycles: deque[NDArray[np.float64]] = deque(maxlen=wanted.records)
        self._harmonics: deque[NDArray[np.float64]] = deque(maxlen=wanted.records)

    def add(self, cycle_rms_a: NDArray[np.float64], metrics: Metrics) -> None:
        self._cycles.append(cycle_rms_a)
        self._harmonics.append(np.asarray(metrics.harmonics_a))

    @property
    def reached(self) -> bool:
        if len(self._cycles) < self._wanted.records:
            return False
        cycles, harmonics = np.concatenate(self._cycles), np.array(self._harmonics)
        allowed_a = self._wanted.rms_tolerance_pct / 100 * cycles.mean()
        drift_a = np.ptp([record.mean() for record in self._cycles])
        harmonic_drift_a = np.ptp(harmonics[:, ODD_HARMONICS], axis=0).max()
        return bool(
            max(cycles.std(), drift_a) <= allowed_a
            and harmonic_drift_a
            <= self._wanted.harmonic_tolerance_pct / 100 * harmonics[:, 0].mean()
        )
