"""A logged series, such as one RMS current a second."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from creepage.errors import CreepageError
from creepage.readers.cells import check_size, naming
from creepage.readers.columns import Column, sort_columns
from creepage.readers.grid import read_grid
from creepage.readers.header import Header
from creepage.readers.text import column_time_base, filled_rows
from creepage.readers.text_span import TextSpan
from creepage.readers.traces import MAX_MB
from creepage.waveform import Samples


@dataclass(frozen=True, eq=False)
class LoggedSeries:
    #: As the file has them.
    values: Samples
    #: Where the header names a unit: `values` × `scale` is in `unit`, such as 0.001 and "A".
    unit: str | None
    scale: float
    #: The step of the time column, where there is one that names its unit.
    interval_s: float | None
    warnings: tuple[str, ...]


def read_series(path: Path | str) -> LoggedSeries:
    """Read one bare column of numbers, or one with a header, a time column or time stamps."""
    path = Path(path)
    with naming(path), np.errstate(all="ignore"):
        check_size(path, MAX_MB)
        grid = read_grid(TextSpan.of_file(path))
        columns = sort_columns(grid, Header(grid))
        signal = _current(columns.signals)
        broken = ~np.isfinite(signal.values)
        if broken.any():
            line = grid.line_of(int(broken.argmax()))
            raise CreepageError(f"line {line} has no finite value. Fix the row, or delete it.")
        interval_s, warnings = None, tuple(grid.warnings)
        if time := columns.time:
            base = column_time_base(time, filled_rows(columns, grid), grid, None)
            interval_s = base.interval_s if time.label.unit.symbol else None
            warnings += base.warnings
    unit = signal.label.unit
    return LoggedSeries(signal.values, unit.symbol, unit.scale, interval_s, warnings)


def _current(signals: list[Column]) -> Column:
    currents = [c for c in signals if c.label.unit.symbol == "A" or "curr" in c.label.name.lower()]
    if len(currents or signals) > 1:
        raise CreepageError(
            f"there are {len(signals)} columns of values. Keep one, or head only one current_mA."
        )
    return (currents or signals)[0]
