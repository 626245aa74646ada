"""A recording in a workbook. Its sheet is read by the same rules as a text file."""

import csv
import io
from dataclasses import replace
from pathlib import Path

from creepage.errors import CreepageError
from creepage.readers.cells import Lines
from creepage.readers.grid import NO_NUMBERS, read_grid
from creepage.readers.header import Header
from creepage.readers.numbers import NUMBER
from creepage.readers.text import grid_waveform
from creepage.readers.text_span import TextSpan
from creepage.readers.workbook import sheets
from creepage.waveform import Waveform


def read_xlsx(path: Path, interval_s: float | None) -> Waveform:
    """Reads the sheet with the most rows of numbers, and the first of them if several tie."""
    found = {name: _as_csv(lines) for name, lines in sheets(path)}
    counts = {name: count for name, (count, _) in found.items() if count}
    if not counts:
        raise CreepageError(NO_NUMBERS)
    chosen = max(counts, key=counts.__getitem__)
    grid = read_grid(TextSpan.of_bytes(found[chosen][1]), separator=",")
    waveform = grid_waveform(grid, Header(grid), interval_s)
    if others := [name for name in counts if name != chosen]:
        warning = f"Only sheet {chosen} is read. Left out: {', '.join(others)}."
        return replace(waveform, warnings=(*waveform.warnings, warning))
    return waveform


def _as_csv(lines: Lines) -> tuple[int, bytes]:
    """The count of rows that hold a number, and text whose line numbers are the sheet's."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    count = written = 0
    for line, cells in lines:
        text.write("\n" * (line - 1 - written))
        writer.writerow(" ".join(cell.split()) for cell in cells)
        count, written = count + any(map(NUMBER.fullmatch, cells)), line
    return count, text.getvalue().encode()
