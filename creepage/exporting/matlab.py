"""One MATLAB level 5 file. Columns of a side table are named like `references_current`."""

import io
import struct
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from scipy.io import savemat

from creepage.errors import CreepageError
from creepage.exporting.tables import MAIN, Contents, ExportColumn, Place

MAX_VARIABLE_BYTES = 2**31 - 1024
# Codes of the MAT-file format.
INT8, INT32, UINT32, MATRIX = 1, 5, 6, 14
#: Bytes in a number → its array class and its data type.
FLOATS = {4: (7, 7), 8: (6, 9)}


def write(contents: Contents, place: Place) -> None:
    for table in contents.tables:
        for signal in table.signals:
            if (size := len(table.items) * signal.row_bytes) > MAX_VARIABLE_BYTES:
                raise CreepageError(
                    f"`{signal.name}` would take {size / 1e9:.1f} GB, and a MATLAB variable holds"
                    " 2 GB. Export to HDF5, which MATLAB reads with h5read."
                )
    with place("").open("xb") as file:
        savemat(file, {"about": contents.about})
        for table in contents.tables:
            prefix, rows = "" if table.name == MAIN else f"{table.name}_", len(table.items)
            offsets = {s.name: _reserve(file, prefix + s.name, s, rows) for s in table.signals}
            plain = {column.name: np.empty(rows, column.dtype) for column in table.plain}
            for start, block in table.blocks():
                for name, values in block.items():
                    if name in plain:
                        plain[name][start : start + len(values)] = values
                    else:
                        _fill(file, offsets[name] + start * values.itemsize, rows, values)
            file.seek(0, io.SEEK_END)
            savemat(file, {prefix + name: v for name, v in plain.items()}, oned_as="column")


def _reserve(file: BinaryIO, name: str, signal: ExportColumn, rows: int) -> int:
    """Add an empty variable and return its place. SciPy would hold its data in memory twice."""
    array_class, data_type = FLOATS[np.dtype(signal.dtype).itemsize]
    size = rows * signal.row_bytes
    head = (
        _element(UINT32, struct.pack("=II", array_class, 0))
        + _element(INT32, np.array([rows, *signal.shape], np.int32).tobytes())
        + _element(INT8, name.encode())
        + struct.pack("=II", data_type, size)
    )
    padded = size + -size % 8
    file.write(struct.pack("=II", MATRIX, len(head) + padded) + head)
    offset = file.tell()
    file.truncate(offset + padded)
    file.seek(0, io.SEEK_END)
    return offset


def _element(data_type: int, content: bytes) -> bytes:
    return struct.pack("=II", data_type, len(content)) + content + bytes(-len(content) % 8)


def _fill(file: BinaryIO, offset: int, rows: int, values: NDArray[Any]) -> None:
    """Write a block of rows. MATLAB stores column by column, so each column gets a piece."""
    by_column = values.T
    for number, index in enumerate(np.ndindex(by_column.shape[:-1])):
        file.seek(offset + number * rows * values.itemsize)
        file.write(by_column[index].tobytes())
