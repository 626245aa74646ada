"""How a current compares with its own past. Nothing here depends on its unit or on later values.

Windows count values, which come about once a second or more slowly.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from creepage.waveform import Samples

Flags = NDArray[np.bool_]

#: The level is the median of this many values, which lone surges do not move.
LEVEL_VALUES = 11
MINUTE = 60
#: The baseline is the level of the first minute in which it changed by less than this share.
STEADY = 0.1
#: A level this many times the highest before it means that the voltage was only now switched on.
SWITCH_ON = 20.0
#: Below this share of the baseline, the voltage is off or the layer is dry.
DEAD = 0.2

#: Restlessness is the mean, over this many values, of how far each one turns back on the last.
#: Steps and ramps never turn back. One turn counts for at most this share of the level.
RESTLESS_VALUES, LARGEST_TURN = 30, 0.1
#: A log can be faster than its meter, and repeat each reading up to this many times.
MOST_REPEATS = 5
#: A current is restless at this many times its own mean so far, and at least this share.
RESTLESS_OVER_PAST, LEAST_RESTLESS = 3.0, 0.005
#: A surge is this many times the last minute's level. A jump is a level that much higher.
SURGE, JUMP = 5.0, 3.0

_REMEMBERED = 2 * MINUTE + RESTLESS_VALUES
#: So that a change of unit cannot tip a value that lies on a threshold.
_TIE = 1 + 1e-9


@dataclass(frozen=True, eq=False)
class Signs:
    """One entry for each value."""

    #: The level over the baseline; 0 until there is a baseline.
    growth: Samples
    restless: Flags
    #: Separate surges in the last minute.
    surges: Samples
    jumped: Flags
    #: The value is near zero, compared with the baseline or else with the highest level so far.
    dead: Flags


class Trend:
    def __init__(self) -> None:
        self.baseline: float | None = None
        #: The last values, tops and floors since switch-on.
        self._recent = np.empty((3, 0))
        self._turn_sum, self._turn_count = 0.0, 0
        self._highest, self._step = 0.0, math.inf

    def add(self, values: Samples, tops: Samples, floors: Samples) -> Signs:
        """`tops` are the surges within each value. Nothing under its floor can be resolved."""
        fresh, parts = np.array([values, tops, floors]), []
        while fresh.shape[1]:
            parts.append(self._add_until_switch_on(fresh))
            fresh = fresh[:, parts[-1].shape[1] :]
        growth, restless, surges, jumped, dead = np.hstack(parts) if parts else np.empty((5, 0))
        return Signs(growth, restless > 0, surges, jumped > 0, dead > 0)

    def _add_until_switch_on(self, fresh: Samples) -> Samples:
        old = self._recent.shape[1]
        known = np.hstack([self._recent, fresh])
        level = np.maximum(_running_median(known[0], LEVEL_VALUES), known[2])
        earlier = _earlier(level, LEVEL_VALUES)
        highest = np.maximum(np.maximum.accumulate(earlier[old:]), self._highest)
        switched_on = np.flatnonzero(level[old:] > SWITCH_ON * _TIE * highest)
        stop = old + int(switched_on[0]) + 1 if len(switched_on) else len(level)
        values, tops, floors = known[:, :stop]
        level, earlier = level[:stop], earlier[:stop]

        first = self._find_baseline(values, level, old)
        signs = np.zeros((5, stop))
        signs[4, old:] = values[old:] * _TIE < DEAD * highest[: stop - old]
        if self.baseline:
            signs[0, first:] = (level * _TIE / np.maximum(self.baseline, floors))[first:]
            signs[1, first:] = self._restless(
                values, level, first, first > old or not self._turn_count
            )
            signs[4, first:] = values[first:] * _TIE < DEAD * self.baseline
            signs[3, first:] = (level * _TIE >= JUMP * np.maximum(earlier, self.baseline))[first:]
        usual = np.maximum(_running_sum(level, MINUTE) / _counts(stop, MINUTE), level)
        is_surge = (tops * _TIE >= SURGE * usual) & (level > 0)
        is_surge[:RESTLESS_VALUES] = False  # The usual level is not known yet.
        signs[2] = _running_sum(is_surge & ~_earlier(is_surge, 1), MINUTE)

        self._recent = known[:, max(0, stop - _REMEMBERED) : stop].copy()
        self._highest = float(highest[stop - old - 1])
        if len(switched_on):
            signs[:, -1] = 0
            self.baseline, self._recent, self._highest = None, np.empty((3, 0)), float(level[-1])
            self._turn_sum, self._turn_count, self._step = 0.0, 0, math.inf
        return signs[:, old:]

    def _find_baseline(self, values: Samples, level: Samples, old: int) -> int:
        """The first new value that has a baseline."""
        if self.baseline:
            return old
        is_steady = np.abs(level - _earlier(level, MINUTE)) * _TIE < STEADY * level
        is_steady[: max(old, MINUTE)] = False
        if not is_steady.any():
            return len(values)
        first = int(is_steady.argmax())
        self.baseline = float(np.median(level[first - MINUTE : first + 1])) or float(level[first])
        return first

    def _restless(self, values: Samples, level: Samples, first: int, is_new: bool) -> Flags:
        assert self.baseline
        # A logger writes zero for a reading that it has missed.
        values = np.where(values == 0, _earlier(values, 1), values)
        change = np.diff(values, prepend=values[0])
        size, just_before = np.abs(change), _earlier(change, 1)
        places = np.arange(len(change))
        changed_at = _earlier(np.maximum.accumulate(places * (change != 0)), 1)
        # A log that repeats its readings never changes twice in a row.
        repeats = _running_sum(change * just_before != 0, RESTLESS_VALUES) == 0
        is_held = repeats & (places - changed_at <= MOST_REPEATS)
        before = np.where(is_held, change[changed_at], just_before)
        is_live = level > DEAD * _TIE * self.baseline
        per_level = is_live / np.maximum(level, DEAD * self.baseline)
        turns = np.minimum(size, np.abs(before)) * (change * before < 0) * per_level
        np.minimum(turns, LARGEST_TURN, out=turns)
        now, unrepeated = (
            _running_sum(each, RESTLESS_VALUES)[first:] / RESTLESS_VALUES
            for each in (turns, turns * (just_before != 0))
        )

        # The past begins with the minute that gave the baseline.
        start = first - MINUTE * is_new
        sums = self._turn_sum + np.cumsum(turns[start:])
        counts = self._turn_count + np.cumsum(is_live[start:])
        steps = np.minimum.accumulate(np.where(size[start:] > 0, size[start:], self._step))
        steps = np.minimum(steps, self._step)
        self._turn_sum, self._turn_count, self._step = sums[-1], counts[-1], steps[-1]
        past = (sums / np.maximum(counts, 1))[first - start :]
        # A logger's last digit flickers by itself, and rests in between.
        flicker = np.minimum(steps[first - start :], level[first:]) * per_level[first:] / 2
        least = np.maximum(RESTLESS_OVER_PAST * past, LEAST_RESTLESS)
        return (now * _TIE >= least) & (np.maximum(unrepeated, now / 2) * _TIE >= flicker)


def _running_median(values: Samples, count: int) -> Samples:
    """Of each value and those before it. At the start, the first value stands for the missing."""
    padded = np.concatenate([np.full(count - 1, values[0]), values])
    return np.sort(sliding_window_view(padded, count))[:, count // 2]


def _running_sum(values: NDArray[Any], count: int) -> Samples:
    sums = np.cumsum(values, dtype=np.float64)
    sums[count:] -= sums[:-count].copy()
    return sums


def _counts(length: int, most: int) -> NDArray[np.intp]:
    return np.minimum(np.arange(1, length + 1), most)


def _earlier(values: NDArray[Any], by: int) -> NDArray[Any]:
    return np.concatenate([np.full(by, values[0]), values])[: len(values)]
