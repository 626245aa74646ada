"""How much of the disk a test will take."""

import math
import shutil
from pathlib import Path

from creepage.monitoring.series import EVERY_CYCLE_UP_TO_S
from instruments.bench import Bench
from protocols.recipes.recipe import Recipe

#: Enough for the captures of a test at steady state.
SPACE_FOR_A_TEST = 50_000_000
#: Those of the timer, of the highest peak, and round a few events.
WAVEFORMS_IN_AN_INTERVAL = 6


def disk_estimate(recipe: Recipe, bench: Bench, positions: int = 1) -> int:
    """In bytes, and on the generous side."""
    if not (wanted := recipe.watched):
        return SPACE_FOR_A_TEST
    seconds = recipe.planned_s
    rate_hz = bench.digitizer.rate_hz if bench.digitizer else 2 * recipe.record.min_rate_hz
    waveforms = WAVEFORMS_IN_AN_INTERVAL * (seconds / wanted.keep_every_s + 1)
    series = seconds * (1500 if seconds <= EVERY_CYCLE_UP_TO_S else 80)
    return round(positions * (series + min(waveforms, seconds) * 6 * rate_hz))


def describe_disk_space(folder: Path, recipe: Recipe, bench: Bench, positions: int) -> str:
    needed, free = disk_estimate(recipe, bench, positions), shutil.disk_usage(folder).free
    return f"This test needs up to {_size(needed)} on the disk, which has {_size(free)} free."


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{math.ceil(count / 1e6)} MB"
