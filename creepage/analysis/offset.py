"""The zero error of a current's input, told from a direct current in the specimen.

On an alternating supply, a direct current needs unequal half cycles, and those have a second
harmonic of about its own size or more. An offset has none.
"""

import numpy as np

from creepage.analysis.cycles import Timing, head
from creepage.analysis.metrics import phasors
from creepage.waveform import CURRENT, Waveform

_LOOKED_AT_S = 2.0
_LEAST_CYCLES = 8
#: An offset is this many times both the second harmonic and its own scatter.
_CLEARLY = 4.0
#: Less than this share of the fundamental's peak changes no figure.
_NEGLIGIBLE = 1e-3


def zero_error(waveform: Waveform) -> float | None:
    """In amperes, from the start of a waveform. 0 if it has no clear one; None without mains."""
    start = head(waveform, _LOOKED_AT_S)
    if start.samples < 2:
        return None
    timing = Timing.of(start)
    if not timing.source or timing.whole_cycles < _LEAST_CYCLES:
        return None
    cycles = timing.cycles(start.channel(CURRENT).values, timing.whole_cycles)
    first, second = np.abs(phasors(cycles)[:, :2]).T
    symmetrical = np.argsort(second)[: len(cycles) // 4]
    means = cycles[symmetrical].mean(axis=1)
    offset = float(np.median(means))
    doubt = _CLEARLY * max(second[symmetrical].max(), means.std())
    return offset if abs(offset) > max(doubt, _NEGLIGIBLE * np.median(first)) else 0.0
