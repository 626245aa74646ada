"""A logged series, such as one RMS current a second."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from creepage.errors import CreepageError
from creepage.readers.cells import check_size, key, naming, quoted
from creepage.readers.columns import Column, sort_columns
from creepage.readers.dates import day_first, parse_date
from creepage.readers.grid import Grid, read_grid
from creepage.readers.header import Header
from creepage.readers.labels import split_label
from creepage.readers.stamps import seconds_of_day_in_text, stamps_in_text
from creepage.readers.text_span import TextSpan
from creepage.readers.traces import MAX_MB, OVER_RANGE, TOO_SHORT
from creepage.waveform import Samples

RMS, PEAK = "rms", "peak"
_KINDS = {RMS: re.compile(r"(?i)rms"), PEAK: re.compile(r"(?i)peak|pk(?![a-z])")}
#: Milliseconds since 1970, from the year 2001 to 2096.
_EPOCH_MS = (1e12, 4e12)
_NO_READING = (-999, -999.9, -999.99, -9999, -9999.9, -99999)
_BLANK_LINE = re.compile(rb"\n\r?\n")
_DATE = re.compile(
    rb"(?m)(?<![0-9.])([0-9]{4}([-/.])[0-9]{1,2}\2[0-9]{1,2}"
    rb"|[0-9]{1,2}([-/.])(?:[0-9]{1,2}|[A-Za-z]{3})\3[0-9]{4})(?![0-9]).*"
)


@dataclass(frozen=True, eq=False)
class LoggedSeries:
    #: As the file has them. Rows with no value are left out; `rows` numbers the others.
    values: Samples
    rows: NDArray[np.intp]
    #: Where the header names a unit: `values` × `scale` is in `unit`, such as 0.001 and "A".
    unit: str | None
    scale: float
    #: `RMS` or `PEAK`, where the header says which.
    kind: str | None
    #: From the first value, where there are times or stamps. A time column may name no unit.
    times: Samples | None
    times_are_seconds: bool
    warnings: tuple[str, ...]


def read_series(path: Path | str, column: str | None = None) -> LoggedSeries:
    """Read a column of numbers, bare or with a header, a time column or time stamps.

    `column` is its name, or its place in the row, from 1.
    """
    path = Path(path)
    with naming(path), np.errstate(all="ignore"):
        check_size(path, MAX_MB)
        grid = read_grid(TextSpan.of_file(path))
        header = Header(grid)
        columns = sort_columns(grid, header)
        signal = _chosen(columns.signals, column)
        if np.isinf(signal.values).any():
            line = grid.line_of(int(np.isinf(signal.values).argmax()))
            raise CreepageError(f"line {line} has no finite value. Fix the row, or delete it.")
        is_marker = _markers(signal.values)
        if is_marker.any():
            first = int(is_marker.argmax())
            grid.warnings.append(
                f"{signal.values[first]:g} on line {grid.line_of(first)} marks a failed or"
                f" over-range reading. Such values are left out: {is_marker.sum()} in all."
            )
        rows = np.flatnonzero(~(np.isnan(signal.values) | is_marker))
        if len(rows) < 2:
            raise CreepageError(TOO_SHORT)
        time = columns.time
        times = time.values * time.label.unit.scale if time else _stamps(grid, len(signal.values))
        unnamed = time and not time.label.unit.symbol
        if times is not None and unnamed and _EPOCH_MS[0] < times[rows[0]] < _EPOCH_MS[1]:
            times = (times - times[rows[0]]) / 1e3
        if times is not None:
            times = _rising(times[rows], rows, grid)
        places = _places_of_rows(grid, len(signal.values))
    heading = " ".join(row[signal.place] for row in grid.header[-2:] if len(row) > signal.place)
    kinds = [kind for kind, word in _KINDS.items() if word.search(heading)]
    return LoggedSeries(
        signal.values[rows],
        places[rows],
        signal.label.unit.symbol,
        signal.label.unit.scale,
        kinds[0] if len(kinds) == 1 else None,
        times,
        not time or bool(time.label.unit.symbol),
        tuple(grid.warnings),
    )


def _markers(values: Samples) -> NDArray[np.bool_]:
    """A negative code is a marker only where no true reading is negative."""
    is_marker = np.abs(values) >= OVER_RANGE
    if (negative := values[(values < 0) & ~is_marker]).size and np.isin(
        negative, _NO_READING
    ).all():
        is_marker |= values < 0
    return is_marker


def _places_of_rows(grid: Grid, count: int) -> NDArray[np.intp]:
    """In a lone column, a blank line is an empty cell, unless one follows every value."""
    body = grid.body
    if not body or len(grid.columns) > 1 or not _BLANK_LINE.search(body.read().rstrip()):
        return np.arange(count)
    lines = np.array([line for line, _ in body.rows(grid.separator)][grid.first_row :])
    return (
        (lines - lines[0]) // np.gcd.reduce(np.diff(lines))
        if len(lines) == count
        else np.arange(count)
    )


def _chosen(signals: list[Column], wanted: str | None) -> Column:
    if wanted is None:
        found = [c for c in signals if c.label.unit.symbol == "A" or "curr" in c.label.name.lower()]
        found = found or signals
    else:
        label = split_label(wanted)
        found = [c for c in signals if c.label.name and key(c.label.name) == key(label.name)]
        found = found or [c for c in signals if str(c.place + 1) == wanted.strip()]
    if len(found) == 1:
        return found[0]
    choices = ", ".join(
        f"{c.place + 1} ({c.label.name})" if c.label.name else str(c.place + 1) for c in signals
    )
    cause = f"there are {len(signals)} columns of values"
    if wanted is not None:
        cause = f"{quoted(wanted)} is not one column of values"
    raise CreepageError(f"{cause}. Choose one with --column: {choices}.")


def _stamps(grid: Grid, count: int) -> Samples | None:
    """The dates count too, where each row has one: a log can pause for a night or a weekend."""
    if (
        not grid.body
        or (seconds := seconds_of_day_in_text(grid.body, grid.separator, count)) is None
    ):
        return None
    dates = [found[0] for block in grid.body.blocks() for found in _DATE.findall(block.read())]
    if len(dates) != count:
        return stamps_in_text(grid.body, grid.separator, count)
    texts = {date: date.decode() for date in dict.fromkeys(dates)}
    shown = day_first(texts.values())
    # Where the order of day and month does not show, the one that makes the log shorter is right.
    orders = (
        {date: parse_date(text, order).toordinal() for date, text in texts.items()}
        for order in ([True, False] if shown is None else [shown])
    )
    days = min(orders, key=lambda each: max(each.values()) - min(each.values()))
    return seconds + 86_400.0 * (np.array([days[date] for date in dates]) - days[dates[0]])


def _rising(times: Samples, rows: NDArray[np.intp], grid: Grid) -> Samples | None:
    """Times from the first. Values that share a tick of a coarse clock are spread over it."""
    steps = np.diff(times, prepend=-np.inf)
    if not (is_right := np.isfinite(times) & (steps >= 0)).all():
        raise CreepageError(
            f"the time is missing or goes back on line {grid.line_of(rows[is_right.argmin()])}."
            " Fix the row, or save each test in a file of its own."
        )
    ticks = np.flatnonzero(steps)
    if len(ticks) < 2:
        return None
    if len(ticks) < len(times):
        counts = np.diff(ticks, append=len(times))
        within = np.arange(len(times)) - ticks.repeat(counts)
        times = times + steps[ticks].min() * within / np.maximum(counts, np.median(counts)).repeat(
            counts
        )
    return (times - times[0]).round(9)
