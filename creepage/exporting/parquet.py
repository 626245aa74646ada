"""One Parquet file for each table. A signal is a column of lists."""

import json
import math
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from creepage.exporting.tables import Contents, ExportColumn, Place


def write(contents: Contents, place: Place) -> None:
    # pandas shows this entry as DataFrame.attrs.
    metadata = {"PANDAS_ATTRS": json.dumps(contents.about)}
    for table in contents.tables:
        schema = pa.schema(map(_field, table.columns), metadata)
        plain = [column.name for column in table.plain]
        with (
            place(contents.file_suffix(table)).open("xb") as file,
            pq.ParquetWriter(file, schema, use_dictionary=plain, write_statistics=plain) as writer,
        ):
            for _, block in table.blocks():
                arrays = [_array(block[field.name], field.type) for field in schema]
                writer.write_batch(pa.record_batch(arrays, schema=schema))


def _field(column: ExportColumn) -> pa.Field:
    kind = pa.string() if column.dtype is object else pa.from_numpy_dtype(np.dtype(column.dtype))
    metadata = {"units": column.unit, "description": column.meaning}
    if column.shape:
        kind = pa.list_(kind, math.prod(column.shape))
        metadata["shape"] = json.dumps(column.shape)
    return pa.field(column.name, kind, metadata=metadata)


def _array(values: NDArray[Any], kind: pa.DataType) -> pa.Array:
    if values.ndim == 1:
        return pa.array(values, kind)
    return pa.FixedSizeListArray.from_arrays(values.reshape(-1), type=kind)
