"""Which columns of a text file are time, which count the rows, and which are signals."""

import re
import string
from dataclasses import dataclass, replace

import numpy as np

from creepage.errors import CreepageError
from creepage.readers.cells import key, quoted
from creepage.readers.grid import Grid
from creepage.readers.header import Header
from creepage.readers.labels import CHANNEL, Label, Unit, unit_of
from creepage.readers.time_base import mostly_rises, mostly_steps_by, runs_evenly
from creepage.readers.traces import SPECTRUM, TOO_SHORT
from creepage.waveform import Samples

_INDEX = re.compile(
    r"(sample|point|row|record|scan|line)?(s|index|idx|id|no|nr|num|number|count|counter)?"
    r"|n|i|unnamed0|sequence"
)
_DIFFERENT_TIMES = "the channels have different times. Save each in its own file."


@dataclass(frozen=True, eq=False)
class Column:
    place: int
    label: Label
    values: Samples


@dataclass(frozen=True)
class Columns:
    #: Its unit is a multiple of seconds, or is not named.
    time: Column | None
    signals: list[Column]
    #: How much later than `time` each signal starts, by its own times. Empty if none does.
    delays_s: tuple[float, ...] = ()


def sort_columns(grid: Grid, header: Header) -> Columns:
    columns = [Column(at, header.labels[at], values) for at, values in grid.columns.items()]
    time_unit = unit_of(header.text("time unit"))
    first = columns[0]
    if len(first.values) < 2:
        raise CreepageError(TOO_SHORT)
    by_frequency = first.label.unit.symbol == "Hz" or (
        key(first.label.name).startswith("freq") and not first.label.unit.symbol
    )
    if time_unit.symbol in ("Hz", "Frequency") or (by_frequency and mostly_rises(first.values)):
        raise CreepageError(SPECTRUM)
    if len(columns) == 1 and not first.label.names_time:
        return Columns(None, columns)
    columns = [column for column in columns if not _is_index(column, column is first)]
    times = [column for column in columns if _is_time(column)]
    if not times and len(columns) > 1 and _is_unlabelled_time(columns[0], header):
        times = columns[:1]
    time = times[0] if times else None
    delays_s: tuple[float, ...] = ()
    signals = [column for column in columns if column not in times]
    if time:
        if not all(_same_steps(time, other) for other in times[1:]):
            raise CreepageError(_DIFFERENT_TIMES)
        # Some makers repeat the time before each channel.
        signals = [c for c in signals if c.label.name or not _same_steps(time, c)]
        unit = _time_unit(time.label, time_unit)
        delays = _delays(time, [c for c in columns if c not in signals], signals)
        delays_s = tuple(delay * unit.scale for delay in delays)
        time = replace(time, label=Label(time.label.name, unit))
    if not signals:
        raise CreepageError(
            "there are times but no values as plain numbers. Save the waveform with a channel on,"
            " and with its unit in the header only."
        )
    return Columns(time, signals, delays_s)


def _delays(time: Column, times: list[Column], signals: list[Column]) -> list[float]:
    """In the unit of `time`. Each signal has the nearest times to its left."""

    def delay(other: Column) -> float:
        scale = other.label.unit.scale / time.label.unit.scale
        return float(np.nanmedian(other.values[:1000] * scale - time.values[:1000]))

    delays = {other.place: delay(other) if other is not time else 0.0 for other in times}
    if len(times) < 2 or max(map(abs, delays.values())) <= abs(np.diff(time.values[:2])[0]) / 100:
        return []
    owners = [max((at for at in delays if at < each.place), default=-1) for each in signals]
    if set(owners) != set(delays):
        raise CreepageError(_DIFFERENT_TIMES)
    return [delays[owner] for owner in owners]


def _is_index(column: Column, is_first: bool) -> bool:
    label, values = column.label, column.values
    is_named = bool(label.name and _INDEX.fullmatch(key(label.name)))
    # A first column that counts in ones is a row number under any name but that of a time.
    is_time = label.names_time and key(label.name) != "x"
    if label.unit.symbol or not (is_named or (is_first and not is_time)):
        return False
    if values[-1] != np.round(values[-1]):
        return False
    steps = np.diff(values)
    if np.mean(steps == 1) > 0.9 and (steps != 1).any():
        raise CreepageError(
            f"the sample numbers jump after {values[np.argmax(steps != 1)]:.0f}, so samples are"
            " missing. Save one unbroken recording."
        )
    return bool((steps == 1).all()) or (is_named and len(label.name) > 1 and runs_evenly(values))


def _is_time(column: Column) -> bool:
    label, values = column.label, column.values
    if label.names_time and label.unit.symbol not in ("V", "A"):
        # A one-letter name is not enough: T may be a temperature.
        if len(label.name.rstrip(string.digits)) > 1 or label.unit.symbol == "s":
            return True
        return runs_evenly(values) or mostly_rises(values)
    in_seconds = label.unit.symbol == "s"
    return in_seconds and (not label.name or runs_evenly(values) or mostly_rises(values))


def _is_unlabelled_time(column: Column, header: Header) -> bool:
    if column.label.unit.symbol or CHANNEL.fullmatch(column.label.name):
        return False
    values = column.values[np.isfinite(column.values)]
    if header.intervals and len(values) > 1:
        return runs_evenly(values) or mostly_steps_by(values, header.intervals[0])
    return runs_evenly(values) or mostly_rises(values)


def _same_steps(time: Column, other: Column) -> bool:
    one, two = (np.diff(c.values[:1000]) * c.label.unit.scale for c in (time, other))
    return bool(np.allclose(one, two, rtol=0.01, atol=0, equal_nan=True))


def _time_unit(label: Label, declared: Unit) -> Unit:
    if label.unit.symbol not in ("s", None):
        raise CreepageError(
            f"the time is in {quoted(str(label.unit.symbol))}. Give it in s, ms, us or ns."
        )
    return label.unit if label.unit.symbol or declared.symbol != "s" else declared
