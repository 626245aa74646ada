"""The sample interval that a column of times shows, and whether it can be trusted."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from creepage.errors import CreepageError
from creepage.waveform import Samples

_PIECE_ROWS = 2**15
_DECADES = 10.0 ** np.arange(-300, 301)


@dataclass(frozen=True)
class TimeBase:
    interval_s: float
    start_s: float = 0.0
    warnings: tuple[str, ...] = ()


def runs_evenly(values: Samples) -> bool:
    """Whether a column with no label is a straight ramp, as a time or an index is."""
    picked = values[:: max(1, len(values) // 1000)]
    if len(picked) < 2 or not np.isfinite(picked).all() or picked[0] == picked[-1]:
        return False
    steps = np.diff(picked) * np.sign(picked[-1] - picked[0])
    return bool(steps.min() >= 0 and _off_line(picked).max() < 0.02 * np.ptp(picked))


def mostly_rises(values: Samples) -> bool:
    return len(values) > 1 and bool(np.mean(np.diff(values[:1000]) > 0) > 0.98)


def mostly_steps_by(values: Samples, step: float) -> bool:
    stride = max(1, len(values) // 20)
    return math.isclose(np.median(np.diff(values[::stride])) / stride, step, rel_tol=0.2)


def time_base(
    times: Samples, scale: float, declared_s: float | None, line_of: Callable[[int], int]
) -> TimeBase:
    """`times` × `scale` is seconds. `declared_s` is the interval in the header, if any."""
    warnings = []
    start_s = float(min(times[0], times[-1])) * scale
    if times[-1] < times[0] and np.diff(times).max() <= 0:
        times = -times
        warnings.append("The time column counts down. The samples are kept in the file's order.")
    step = float(times[-1] - times[0]) / (len(times) - 1)
    if declared_s and not step and not np.ptp(times):
        return TimeBase(declared_s, start_s)
    each = (np.diff(piece) for _, piece in _pieces(times))
    if not all(0.5 * step < steps.min() and steps.max() < 1.5 * step for steps in each):
        _require_rounding(times, step, line_of)
        if declared_s and math.isclose(step * scale, declared_s, rel_tol=0.05):
            return TimeBase(declared_s, start_s, tuple(warnings))
        warnings.append("The times are rounded or uneven. The interval is their mean step.")
    elif _off_line(times[:: max(1, len(times) // 1000)]).max() > step:
        warnings.append("The sample times are uneven. The interval is their mean step.")
    if declared_s and not math.isclose(step * scale, declared_s, rel_tol=0.01):
        warnings.append(
            f"The header gives an interval of {declared_s:g} s, but the time column, which is"
            f" used, steps by {step * scale:g} s."
        )
    return TimeBase(step * scale, start_s, tuple(warnings))


def _pieces(times: Samples) -> Iterator[tuple[int, Samples]]:
    """Pieces that fit the processor's cache and overlap by one, each with its first row."""
    return ((at, times[at : at + _PIECE_ROWS + 1]) for at in range(0, len(times) - 1, _PIECE_ROWS))


def _require_rounding(times: Samples, step: float, line_of: Callable[[int], int]) -> None:
    """Refuse uneven steps, unless too few digits or a little jitter explain them."""
    shortest = min(np.diff(piece).min() for _, piece in _pieces(times))
    if shortest < 0:
        row = int(np.argmax(np.diff(times) < 0))
        raise CreepageError(
            f"the time goes back on line {line_of(row + 1)}, so this is not one recording. Save"
            " each recording or segment in a file of its own."
        )
    if not step:
        raise CreepageError("the time never changes. Save the times with more digits.")
    # Rounding lengthens steps all along the record, or repeats times. A gap does neither.
    lone_gaps = shortest > 0 and _has_few_long_steps(np.diff(times))
    rounding_step = _rounding_step(times)
    if lone_gaps or _leaves_the_line(times, step, rounding_step):
        steps, digit = np.diff(times), rounding_step(times)
        row = int(np.argmax(steps - np.maximum(digit[1:], digit[:-1]) * (not lone_gaps)))
        raise CreepageError(
            f"the time steps by {steps[row]:g} on line {line_of(row + 1)} and by"
            f" {np.median(steps) or step:g} elsewhere, so samples are missing or unevenly spaced."
            " Save one unbroken recording."
        )


def _has_few_long_steps(steps: Samples) -> bool:
    return bool(0 < np.mean(steps > 1.75 * np.median(steps)) <= max(0.01, 1 / len(steps)))


def _leaves_the_line(
    times: Samples, step: float, rounding_step: Callable[[Samples], Samples]
) -> bool:
    """Whether a time is further from the straight line than rounding and jitter can explain."""
    first, last = rounding_step(times[[0, -1]])

    def allowed(some: Samples, rows: Samples) -> Samples:
        rounding = rounding_step(some) + first + (last - first) / (len(times) - 1) * rows
        return 0.51 * rounding + 0.45 * step

    ramp = step * np.arange(_PIECE_ROWS + 1)
    for at, piece in _pieces(times):
        off = piece - ramp[: len(piece)]
        off -= times[0] + step * at
        np.abs(off, out=off)
        # Most pieces pass even with the least allowance, which is that of the time nearest zero.
        least = allowed(np.clip([0.0], piece[0], piece[-1]), np.array([at, at + len(piece)])).min()
        if off.max() > least and (off > allowed(piece, at + np.arange(len(piece)) * 1.0)).any():
            return True
    return False


def _rounding_step(times: Samples) -> Callable[[Samples], Samples]:
    """A function that gives the step to which each time was rounded when it was saved."""
    largest = max(abs(times[0]), abs(times[-1]))

    def decade(size: Samples) -> Samples:
        return _DECADES[_DECADES.searchsorted(np.maximum(size, largest * 1e-15), "right") - 1]

    def coarsest(values: Samples) -> float:
        whole = (d for d in range(12) if np.allclose(v := values * 10**d, v.round(), 0, 1e-3))
        return 10.0 ** -next(whole, 12)

    sizes, top = np.abs(times[:: max(1, len(times) // 2000) | 1]), decade(largest)
    last_digit, last_decimal = coarsest(sizes / decade(sizes)), top * coarsest(sizes / top)
    # Many scopes compute times in single precision. That is not possible far from time zero.
    single = 2.0**-22 if largest < 100 * (times[-1] - times[0]) else 0

    def rounding_step(some: Samples) -> Samples:
        size = np.abs(some)
        return np.maximum(decade(size) * last_digit, last_decimal) + single * size

    return rounding_step


def _off_line(values: Samples) -> Samples:
    return np.abs(values - np.linspace(values[0], values[-1], len(values)))
