"""Times given as clock stamps, such as 2025-01-31 10:00:59.9505."""

import re
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from creepage.errors import CreepageError
from creepage.readers.text_span import TextSpan
from creepage.waveform import Samples

_DAY_S = 86_400
#: Hour, minute, second, the digits after the given marks, and A or P for a 12-hour clock.
_CLOCK = r"(?<![0-9])([0-9]{1,2}):([0-9]{2}):([0-9]{2})(?:[%s]([0-9]+))?(?: ?([AaPp])\.? ?[Mm])?"
#: With this many ticks of a coarse clock, the mean step is right within 1 %.
_LEAST_TICKS = 100


def stamps_in_text(body: TextSpan, separator: str, count: int) -> Samples | None:
    """Seconds from the first of `count` rows, or None if the rows have no time of day.

    The date is not read, so the order of its day and month does not matter.
    """
    if (seconds := seconds_of_day_in_text(body, separator, count)) is None:
        return None
    midnights = np.cumsum(np.diff(seconds, prepend=seconds[0]) < -_DAY_S / 2)
    return (seconds - seconds[0] + midnights * _DAY_S).round(10)


def seconds_of_day_in_text(body: TextSpan, separator: str, count: int) -> Samples | None:
    clock = re.compile(_CLOCK % ".,:")
    opening = [clock.search("\n".join(cells)) for _, cells in islice(body.rows(separator), 40)]
    if not all(opening):
        return None
    # A comma after the seconds may be a separator.
    marks = ".,:" if any(stamp and "," in stamp[0] for stamp in opening) else ".:"
    in_line = re.compile(f"{_CLOCK % marks}.*".encode())
    found = (in_line.findall(block.read()) for block in body.blocks())
    seconds = np.concatenate([_seconds_of_day(np.array(parts)) for parts in found if parts])
    if len(seconds) != count:
        lines = (line for line, cells in body.rows(separator) if not any(map(clock.search, cells)))
        line = body.lines_before() + next(lines, 1)
        raise CreepageError(f"line {line} has no time of day. Fix the row, or delete it.")
    return seconds


def seconds_from_first(stamps: NDArray[np.datetime64]) -> Samples:
    return (stamps - stamps[0]) / np.timedelta64(1, "s")


def can_time_samples(seconds: Samples, interval_is_known: bool) -> bool:
    """Stamps that repeat come from a coarse clock, and serve only where nothing better is known."""
    ticks = int(np.count_nonzero(np.diff(seconds)))
    return ticks == len(seconds) - 1 > 0 or (ticks >= _LEAST_TICKS and not interval_is_known)


def _seconds_of_day(parts: NDArray[Any]) -> Samples:
    hours, minutes, seconds = parts[:, :3].astype(float).T
    half_of_day = np.strings.upper(parts[:, 4])
    hours = np.where(half_of_day == b"", hours, hours % 12 + 12 * (half_of_day == b"P"))
    return hours * 3600 + minutes * 60 + seconds + np.strings.add(b"0.", parts[:, 3]).astype(float)
