"""One CSV file for each table, with a column for each sample, and the dataset card beside them."""

import csv
import io
import math
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from creepage.exporting.tables import Contents, ExportColumn, ExportTable, Place

#: Excel needs it to read UTF-8, and pandas skips it.
BOM = b"\xef\xbb\xbf"
CARD = ".card.md"


def write(contents: Contents, place: Place) -> None:
    for table in contents.tables:
        _write_table(table, contents.file_suffix(table), place)
    place(CARD).write_text(contents.about["card"], encoding="utf-8")


def csv_line(cells: Iterable[Any]) -> bytes:
    """Without its line end. Text is quoted, and a spreadsheet will not take it for a formula."""
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(map(spreadsheet_cell, cells))
    return line.getvalue().removesuffix("\r\n").encode()


def spreadsheet_cell(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return None if isinstance(value, float) and math.isnan(value) else value


def _write_table(table: ExportTable, suffix: str, place: Place) -> None:
    # A second signal gets a file of its own: both would not fit a spreadsheet's 16,384 columns.
    parts = {suffix: [*table.plain, *table.signals[:1]]}
    parts |= {f"{suffix}.{signal.name}": [table.plain[0], signal] for signal in table.signals[1:]}
    with ExitStack() as opened:
        files = {opened.enter_context(place(side).open("xb")): parts[side] for side in parts}
        for file, columns in files.items():
            file.write(BOM + ",".join(map(_heading, columns)).encode() + b"\n")
        for _, block in table.blocks():
            for file, columns in files.items():
                plain = [block[column.name].tolist() for column in columns if not column.shape]
                for row, cells in enumerate(zip(*plain, strict=True)):
                    samples = [_joined(block[c.name][row]) for c in columns if c.shape]
                    file.write(b",".join([csv_line(cells), *samples]) + b"\n")


def _heading(column: ExportColumn) -> str:
    if column.shape:
        return ",".join(f"{column.name}_{sample}" for sample in range(*column.shape))
    return column.name


def _joined(values: NDArray[Any]) -> bytes:
    """The numbers as CSV text. Arrow formats them several times faster than Python does."""
    # Not pa.array, which imports pandas where that is installed, and stalls the window meanwhile.
    kind = pa.from_numpy_dtype(values.dtype)
    column = pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(values)])
    lines = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(include_header=False, batch_size=len(values))
    pyarrow.csv.write_csv(pa.table([column], ["samples"]), lines, options)
    return lines.getvalue().to_pybytes()[:-1].replace(b"\n", b",")
