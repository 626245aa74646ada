"""One reader for every maker's CSV and text layout."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from creepage.errors import CreepageError
from creepage.readers.cells import key
from creepage.readers.columns import Column, Columns, sort_columns
from creepage.readers.grid import Grid, read_grid
from creepage.readers.header import Header
from creepage.readers.labels import Label, Unit, is_unit, unit_of
from creepage.readers.stamps import can_time_samples, stamps_in_text
from creepage.readers.text_span import TextSpan
from creepage.readers.time_base import TimeBase, time_base
from creepage.readers.traces import (
    NO_INTERVAL,
    PEAK_DETECT,
    SEQUENCE,
    TOO_SHORT,
    TimedChannel,
    on_one_time_base,
)
from creepage.waveform import Channel, Waveform

_GW_INSTEK_COUNTS_PER_DIVISION = 25
#: Nobody samples mains this slowly, so such times are likely to be milliseconds.
_TOO_SLOW_S = 0.005
#: The years 2000 to 2050, as spreadsheets and MATLAB count them in days.
_DAY_NUMBERS = ((36_526, 54_789), (730_486, 748_749))
_EXTREMES = re.compile(r"(?i)peak detect|(\b|_)(min|max)(imum)?\b")


def read_text(path: Path, interval_s: float | None) -> Waveform:
    grid = read_grid(TextSpan.of_file(path))
    return grid_waveform(grid, Header(grid), interval_s)


def grid_waveform(grid: Grid, header: Header, interval_s: float | None) -> Waveform:
    if max(header.numbers("segments"), default=1) > 1:
        raise CreepageError(SEQUENCE)
    columns = sort_columns(grid, header)
    if columns.time is None:
        is_known = bool(header.intervals) or interval_s is not None
        columns = replace(columns, time=_clock(grid, len(columns.signals[0].values), is_known))
    rows = filled_rows(columns, grid)
    base = _time_base(columns.time, rows, grid, header, interval_s)
    names = _names(columns.signals, header)
    units, unit_warnings = _units(columns, header)
    channels = tuple(
        Channel(name, unit.symbol, column.values[rows], unit.scale)
        for column, name, unit in zip(columns.signals, names, units, strict=True)
    )
    warnings = [*grid.warnings, *base.warnings, *unit_warnings]
    count = len(columns.signals[0].values)
    left_out = count - (rows.stop - rows.start)
    # Keysight often starts with one row that has a time and nothing else.
    is_keysight = columns.time is not None and key(columns.time.label.name) == "xaxis"
    if left_out and not (is_keysight and left_out == rows.start == 1):
        warnings.append(f"Rows at the start or end lack a value; {left_out} left out.")
    if count < (declared := max(header.numbers("length")[:1], default=0)):
        warnings.append(f"The header gives {declared:.0f} samples, but the file has {count}.")
    if header.text("format").upper() == "ENV" or all(map(_EXTREMES.search, names)):
        warnings.append(PEAK_DETECT)
    details = {name: text for name in ("model", "serial", "probe") if (text := header.text(name))}
    if len(probes := header.values("probe")) == len(names) > 1:
        details |= {f"{name} probe": text for name, text in zip(names, probes, strict=True)}
    if columns.delays_s:
        timed = [
            TimedChannel(channel, base.interval_s, base.start_s + delay_s)
            for channel, delay_s in zip(channels, columns.delays_s, strict=True)
        ]
        return on_one_time_base(timed, warnings, details)
    return Waveform(channels, base.interval_s, base.start_s, details, tuple(warnings))


def _clock(grid: Grid, count: int, interval_is_known: bool) -> Column | None:
    seconds = stamps_in_text(grid.body, grid.separator, count) if grid.body else None
    if seconds is None or not can_time_samples(seconds, interval_is_known):
        return None
    return Column(0, Label("time", Unit("s")), seconds)


def filled_rows(columns: Columns, grid: Grid) -> slice:
    """The rows in which every column has a value. Only rows at either end may lack one."""
    used = [*columns.signals, *filter(None, [columns.time])]
    if all(math.isfinite(column.values.sum()) for column in used):
        return slice(0, len(used[0].values))
    missing = np.logical_or.reduce([np.isnan(column.values) for column in columns.signals])
    if columns.time:
        missing |= ~np.isfinite(columns.time.values)
    rows = slice(int(missing.argmin()), len(missing) - int(missing[::-1].argmin()))
    if missing[rows].any():
        line = grid.line_of(rows.start + int(missing[rows].argmax()))
        raise CreepageError(f"line {line} lacks a value. Save one unbroken recording.")
    if rows.stop - rows.start < 2:
        raise CreepageError(TOO_SHORT)
    return rows


def column_time_base(time: Column, rows: slice, grid: Grid, declared_s: float | None) -> TimeBase:
    return time_base(
        time.values[rows],
        time.label.unit.scale,
        declared_s,
        lambda row: grid.line_of(rows.start + row),
    )


def _time_base(
    time: Column | None, rows: slice, grid: Grid, header: Header, given_s: float | None
) -> TimeBase:
    declared = header.intervals
    if time is None:
        if declared and not math.isclose(min(declared), max(declared), rel_tol=1e-3):
            raise CreepageError("the channels have different rates. Save each in its own file.")
        interval_s = declared[0] if declared else given_s
        if interval_s is None:
            raise CreepageError(NO_INTERVAL)
        return TimeBase(interval_s, next(iter(header.numbers("start")), 0.0))
    base = column_time_base(time, rows, grid, declared[0] if declared else None)
    if time.label.unit.symbol or declared:
        return base
    if base.interval_s >= _TOO_SLOW_S or any(a < base.start_s < b for a, b in _DAY_NUMBERS):
        warning = "The times name no unit and are taken as seconds. If not, head them Time (ms)."
        return replace(base, warnings=(*base.warnings, warning))
    return base


def _names(signals: list[Column], header: Header) -> list[str]:
    listed = header.values("name")
    if len(listed) != len(signals):
        listed = [f"CH{number}" for number in range(1, len(signals) + 1)]
    return [column.label.name or name for column, name in zip(signals, listed, strict=True)]


def _unit(column: Column, signals: list[Column], header: Header) -> Unit:
    listed = header.values("unit")
    if len(listed) == len(signals):
        declared = unit_of(listed[signals.index(column)])
    elif len(set(listed)) == 1 and (len(listed) > 1 or unit_of(listed[0]).scale != 1):
        declared = unit_of(listed[0])
    else:  # One unit for several channels applies only to the column that it stands above.
        declared = unit_of(above if is_unit(above := header.above("unit", column.place)) else "")
    # Some scopes head every column "Volt", whatever the probe.
    own = column.label.unit
    return own if own.symbol == "A" or own.scale != 1 or not declared.symbol else declared


def _units(columns: Columns, header: Header) -> tuple[list[Unit], list[str]]:
    units = [_unit(column, columns.signals, header) for column in columns.signals]
    if header.has("GW Instek") and columns.time is None:
        return _gw_instek_counts(units, header.numbers("scale"))
    if header.has("Hantek"):
        # The file names no unit. Firmware that gives its scale in µV writes millivolts.
        unit = "mV" if "uv" in key(header.text("Hantek")) else "V"
        return [unit_of(unit)] * len(units), [
            f"Hantek files name no unit; {unit} is assumed. Check against the scope's screen."
        ]
    return units, []


def _gw_instek_counts(units: list[Unit], scales: list[float]) -> tuple[list[Unit], list[str]]:
    if len(scales) != len(units):
        raise CreepageError("the samples are raw counts with no scale. Save them as Detail CSV.")
    return [
        Unit(unit.symbol, unit.scale * scale / _GW_INSTEK_COUNTS_PER_DIVISION)
        for unit, scale in zip(units, scales, strict=True)
    ], [
        f"The samples are raw counts, scaled at {_GW_INSTEK_COUNTS_PER_DIVISION} a division with no"
        " offset. Check against the scope's screen, or save as Detail CSV."
    ]
