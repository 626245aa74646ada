"""The rows of samples in a text file, turned into columns of floats.

The text is cut into blocks. NumPy finds the cells of a regular block and Arrow converts them, which
takes less work than Arrow's own CSV reader. Any other block is read cell by cell.
"""

import io
import math
import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, starmap

import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow._compute import CastOptions, call_function

from creepage.errors import CreepageError
from creepage.readers.cells import cell_at, quoted, split_lines
from creepage.waveform import Samples

NUMBER = re.compile(
    r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*|,[0-9]+)?|[.,][0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity|nan)",
    re.IGNORECASE | re.ASCII,
)
_CLOSED = re.compile(r'[^"]*(?:(?<![^,;\t| ])"[^"]*"(?![^,;\s|])[^"]*)*')
_BLOCK_BYTES = 2**20
#: The first and last rows are the likeliest to be irregular, so they get small blocks.
_END_BYTES = 1_500
_MAX_PADDING = 30
_MAX_THREADS = 8


@dataclass(frozen=True)
class NumberFormat:
    separator: str
    decimal_mark: str
    #: The cells in a row, and which of them are numbers.
    width: int
    places: list[int]


def text_rows(data: bytes, separator: str) -> Iterator[tuple[int, list[str]]]:
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace")
    # A quote that is never closed would swallow the samples after it.
    closed = (line if _CLOSED.fullmatch(line) else line.replace('"', "") for line in lines)
    return split_lines(closed, separator)


def parse_columns(data: bytes, start: int, form: NumberFormat) -> list[Samples]:
    """The rows from byte `start` on. An empty cell is NaN."""
    spans = list(_blocks(data, start))
    parse = partial(_parse_block, data, form)
    if len(spans) <= 3:
        blocks = list(map(parse, spans))
    else:
        with ThreadPoolExecutor(min(_MAX_THREADS, os.cpu_count() or 1)) as pool:
            blocks = list(pool.map(parse, spans))
    return [_joined(parts) for parts in zip(*blocks, strict=True)]


def _joined(parts: Sequence[Samples]) -> Samples:
    """In Arrow's memory, which is reused. NumPy would have the system clear new pages."""
    room = pyarrow.allocate_buffer(sum(part.nbytes for part in parts))
    return np.concatenate(parts, out=np.frombuffer(room, np.float64))


def _blocks(data: bytes, start: int) -> Iterator[slice]:
    inner = range(start + _END_BYTES, len(data) - _END_BYTES, _BLOCK_BYTES)
    cuts = {data.find(b"\n", at) + 1 for at in (*inner, max(start, inner.stop))} - {0}
    return starmap(slice, pairwise(sorted({start, *cuts, len(data)})))


def _parse_block(data: bytes, form: NumberFormat, span: slice) -> list[Samples]:
    try:
        return _parse_regular(data[span], form)
    except ValueError:
        return _parse_by_cell(data, span, form)


def _parse_regular(block: bytes, form: NumberFormat) -> list[Samples]:
    """Raises ValueError unless all rows are alike, and all their numbers are there."""
    if b'"' in block or not block.endswith(b"\n"):
        raise ValueError
    text = np.frombuffer(block, np.uint8)
    is_line_end = text == ord("\n")
    ends = np.flatnonzero(is_line_end | (text == ord(form.separator))).astype(np.int32)
    row_ends = ends.reshape(-1, form.width)[:, -1]
    if len(row_ends) != np.count_nonzero(is_line_end) or not is_line_end[row_ends].all():
        raise ValueError
    if form.decimal_mark == ",":
        text = text ^ ((text | 2) == ord(".")).view(np.uint8) * np.uint8(2)  # Swaps , and .
    starts = np.concatenate([[0], ends[:-1] + 1], dtype=np.int32)
    columns = []
    for place in form.places:
        first, last = starts[place :: form.width], ends[place :: form.width]
        for _ in range(_MAX_PADDING if form.separator != " " and b" " in block else 0):
            if not (padded := text[first] == ord(" ")).any():
                break
            first = first + padded
        if place == form.width - 1 and b"\r" in block:
            last = last - (text[last - 1] == ord("\r"))
        columns.append(_floats(text, first, last))
    return columns


def _floats(text: NDArray[np.uint8], first: NDArray[np.int32], last: NDArray[np.int32]) -> Samples:
    """Arrow sees the text in place, as strings of which every other one is missing."""
    edges = np.empty(2 * len(first), np.int32)
    edges[::2], edges[1::2] = first, last
    count = len(edges) - 1
    parts = (b"\x55" * (count // 8 + 1), edges, text)
    cells = pyarrow.Array.from_buffers(pyarrow.binary(), count, [*map(pyarrow.py_buffer, parts)])
    # Arrow's own cast and to_numpy import modules that take longer than a million rows do.
    floats = call_function("cast", [cells], CastOptions(pyarrow.float64()))
    return np.frombuffer(floats.buffers()[1], np.float64, count)[::2].copy()


def _parse_by_cell(data: bytes, span: slice, form: NumberFormat) -> list[Samples]:
    def fault(line: int, message: str) -> CreepageError:
        return CreepageError(f"line {line + data.count(10, 0, span.start)} has {message}")

    other_mark = "." if form.decimal_mark == "," else ","
    values = []
    for line, cells in text_rows(data[span], form.separator):
        if len(cells) > form.width and any(map(NUMBER.fullmatch, cells[form.places[-1] + 1 :])):
            raise fault(line, "more numbers than the others. Fix the row, or save the file again.")
        for cell in (cell_at(cells, place) for place in form.places):
            if cell and (other_mark in cell or not NUMBER.fullmatch(cell)):
                raise fault(
                    line,
                    f"{quoted(cell)} where a number like 1234{form.decimal_mark}5 belongs."
                    " Fix the cell, or delete the row if it is not a sample.",
                )
            values.append(float(cell.replace(",", ".")) if cell else math.nan)
    return list(np.reshape(values, (-1, len(form.places))).T)
