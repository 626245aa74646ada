"""How much of the disk a test will take."""

import math
import shutil
from pathlib import Path

from creepage.monitoring.disk_space import estimate_bytes
from creepage.monitoring.series import EVERY_CYCLE_UP_TO_S
from instruments.bench import Bench
from protocols.recipes.recipe import Recipe

#: Enough for the captures of a test at steady state.
SPACE_FOR_A_TEST = 50_000_000
#: Those of the timer, of the highest peak, and round a few events.
WAVEFORMS_IN_AN_INTERVAL = 6
#: Of a waveform: a code of the current with a resampled voltage, and the rest of its file.
BYTES_PER_INSTANT, FILE_BYTES = 6, 20_000


def disk_estimate(recipe: Recipe, bench: Bench, positions: int = 1) -> int:
    """In bytes, and on the generous side."""
    if not (wanted := recipe.watched):
        return SPACE_FOR_A_TEST
    seconds = recipe.planned_s
    rate_hz = bench.digitizer.rate_hz if bench.digitizer else 2 * recipe.record.min_rate_hz
    series = estimate_bytes(
        seconds,
        bins=len(wanted.surge_bins_ma),
        mains_hz=bench.mains_hz,
        every_cycle=seconds <= EVERY_CYCLE_UP_TO_S,
        record_s=1.0 if bench.digitizer else recipe.record.duration_s,
        samples_per_s=2 * rate_hz * wanted.keep_everything,
    )
    waveforms = min(WAVEFORMS_IN_AN_INTERVAL * (seconds / wanted.keep_every_s + 1), seconds + 1)
    return round(positions * (series + waveforms * (BYTES_PER_INSTANT * rate_hz + FILE_BYTES)))


def describe_disk_space(folder: Path, recipe: Recipe, bench: Bench, positions: int) -> str:
    needed, free = disk_estimate(recipe, bench, positions), shutil.disk_usage(folder).free
    return f"This test needs up to {_size(needed)} on the disk, which has {_size(free)} free."


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{math.ceil(count / 1e6)} MB"
