"""The rows of samples in a text file, turned into columns of floats.

Arrow reads each block of rows. A block that it rejects is read cell by cell, which allows for
short rows and names the line of a fault.
"""

import math
import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow import csv

from creepage.errors import CreepageError
from creepage.readers.cells import cell_at, quoted
from creepage.readers.text_span import TextSpan, with_ascii_signs
from creepage.readers.traces import MAX_SAMPLES
from creepage.waveform import Samples

NUMBER = re.compile(
    r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*|,[0-9]+)?|[.,][0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity|nan)",
    re.IGNORECASE | re.ASCII,
)
_MAX_THREADS = 8

#: One column of one block, in the pieces that Arrow gives.
_Chunks = list[NDArray[Any]]


@dataclass(frozen=True)
class NumberFormat:
    separator: str
    decimal_mark: str
    #: The cells in a row, and which of them are numbers.
    width: int
    places: list[int]


def parse_columns(text: TextSpan, form: NumberFormat) -> list[Samples]:
    """An empty cell is NaN."""
    table, rows = np.empty((len(form.places), 0)), 0
    blocks = list(text.blocks())
    with ThreadPoolExecutor(min(_MAX_THREADS, os.cpu_count() or 1)) as pool:
        parsed = (pool.map if len(blocks) > 3 else map)(partial(_parse_block, form), blocks)
        for block, columns in zip(blocks, parsed, strict=True):
            end = rows + sum(map(len, columns[0]))
            if end * max(1, len(columns) - 1) > MAX_SAMPLES:
                pool.shutdown(cancel_futures=True)
                raise CreepageError(
                    f"there are over {MAX_SAMPLES:,} samples. Save the recording in parts."
                )
            if end > table.shape[1]:
                # Room for the rest of the file too, if its rows are about as long.
                expected = 1.2 * end * len(text) / (block.stop - text.start)
                earlier, table = table, np.empty((len(columns), int(expected)))
                table[:, :rows] = earlier[:, :rows]
            for column, chunks in zip(table, columns, strict=True):
                np.concatenate(chunks, out=column[rows:end])
            rows = end
    return list(table[:, :rows])


def _parse_block(form: NumberFormat, block: TextSpan) -> list[_Chunks]:
    with suppress(pyarrow.ArrowInvalid):
        return _parse_with_arrow(block, form)
    with suppress(pyarrow.ArrowInvalid):
        return _parse_with_arrow(TextSpan.of_bytes(with_ascii_signs(block.read())), form)
    return [[column] for column in _parse_by_cell(block, form)]


def _parse_with_arrow(block: TextSpan, form: NumberFormat) -> list[_Chunks]:
    names = [str(place) for place in range(form.width)]
    types = {names[place]: pyarrow.float64() for place in form.places}
    # In a column of remarks, a quote that is never closed would swallow rows unnoticed.
    quote = '"' if len(types) == len(names) else False
    with block.open() as file:
        table = csv.read_csv(
            file.get_stream(block.start, len(block)),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=2**19),
            csv.ParseOptions(delimiter=form.separator, quote_char=quote),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                decimal_point=form.decimal_mark,
                null_values=[],
            ),
            memory_pool=pyarrow.system_memory_pool(),
        )
    # to_numpy() would import pandas, which takes longer than reading a million rows.
    return [list(map(np.from_dlpack, column.chunks)) or [np.empty(0)] for column in table.columns]


def _parse_by_cell(block: TextSpan, form: NumberFormat) -> list[Samples]:
    def fault(line: int, message: str) -> CreepageError:
        return CreepageError(f"line {block.lines_before() + line} has {message}")

    other_mark = "." if form.decimal_mark == "," else ","
    values = []
    for line, cells in block.rows(form.separator):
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
