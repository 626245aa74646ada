"""A simulated digitizer in a process of its own, whose signal has surges that are known."""

import math
import multiprocessing
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from creepage.waveform import Samples
from instruments.bench import Bench
from instruments.clock import WallClock
from instruments.simulated.bench import SimulatedBench
from instruments.simulated.rig import DIVIDER, RIGS

#: It is off 50 Hz, so that half cycles fall across every boundary of blocks and seconds.
MAINS_HZ = 50.03
CIRCUIT = RIGS["plate"]
#: The peak of a quiet half cycle, and of each size of surge.
QUIET_MA, SURGES_MA = 0.3, (3, 7, 15, 30, 70)
SURGE_SHARE, NOISE_V = 0.2, 3e-4
#: So long after switching on, and before the end, there is no surge.
CALM_S = 3.0


def planted_peaks_ma(positions: int, seconds: float) -> NDArray[np.float32]:
    """For each position, the peak of each half cycle from switching on."""
    calm, halves = round(CALM_S * 2 * MAINS_HZ), round(seconds * 2 * MAINS_HZ)
    shares = [1 - SURGE_SHARE, *[SURGE_SHARE / len(SURGES_MA)] * len(SURGES_MA)]
    sizes_ma = np.array([QUIET_MA, *SURGES_MA], np.float32)
    peaks_ma = np.random.default_rng(0).choice(sizes_ma, (positions, halves), p=shares)
    peaks_ma[:, :calm] = peaks_ma[:, -calm:] = QUIET_MA
    return peaks_ma


class _Planted:
    def __init__(self, peaks_ma: NDArray[np.float32], kilovolts: Any) -> None:
        self._peaks_v, self._kilovolts = peaks_ma * (CIRCUIT["shunt_ohm"] / 1e3), kilovolts
        self._random = np.random.default_rng(1)
        self._noise = self._random.normal(0, NOISE_V, 1 << 20).astype(np.float32)
        self._on_s = 0.0

    def __call__(
        self, samples: int, interval_s: float, skews_s: Mapping[int, float]
    ) -> dict[int, Samples]:
        peak_v = self._kilovolts.value * 1e3 * math.sqrt(2) / CIRCUIT["divider_ratio"]
        seconds = self._on_s + np.arange(samples) * interval_s
        self._on_s += samples * interval_s * bool(peak_v)
        volts = {}
        for key, skew_s in skews_s.items():
            start = self._random.integers(len(self._noise) - samples)
            volts[key] = self._noise[start : start + samples].astype(np.float64)
            if peak_v:
                halves = (seconds + skew_s) * (2 * MAINS_HZ)
                number = halves.astype(np.intp)
                sine = np.sin((math.pi * (halves - (number & ~1))).astype(np.float32))
                size = (
                    peak_v if key == DIVIDER else self._peaks_v[key - 1].take(number, mode="clip")
                )
                volts[key] += size * sine
        return volts


def _serve(pipe: Connection, kilovolts: Any, seconds: float, choices: dict[str, Any]) -> None:
    signal = _Planted(planted_peaks_ma(choices["positions"], seconds), kilovolts)
    with SimulatedBench(
        kind="plate", chamber="manual", clock=WallClock(), signal=signal, **choices
    ) as simulated:
        pipe.send(simulated.bench.model_copy(update={"simulation": None}))
        pipe.poll(None)


@contextmanager
def planted_bench(seconds: float, **choices: Any) -> Iterator[tuple[Bench, Any]]:
    """A bench on the wall clock, and its variac, whose `value` is in kV."""
    processes = multiprocessing.get_context("spawn")
    (ours, theirs), kilovolts = processes.Pipe(), processes.Value("d", 0.0, lock=False)
    process = processes.Process(
        target=_serve, args=(theirs, kilovolts, seconds, choices), daemon=True
    )
    process.start()
    theirs.close()
    try:
        yield ours.recv(), kilovolts
    finally:
        ours.close()
        process.join(10)
