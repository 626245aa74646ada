"""Recordings saved as arrays, by NumPy or MATLAB.

The longest arrays become columns, and single values become settings. From there on, the rules are
those of a text file.
"""

import math
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from creepage.errors import CreepageError
from creepage.readers.cells import key
from creepage.readers.grid import Grid
from creepage.readers.header import Header
from creepage.readers.labels import Label, split_label
from creepage.readers.stamps import seconds_from_first
from creepage.readers.text import grid_waveform
from creepage.readers.traces import MAX_MB, check_count
from creepage.waveform import Waveform

#: Such a name says nothing, so the array takes the name of the structure that holds it.
_GENERIC_NAMES = ("data", "values", "value", "arr0")
#: Usual names of variables. In a text file these could be the names of columns.
_SETTING_NAMES = {
    **dict.fromkeys(("rate", "ratehz", "sr", "fshz", "sampleratehz"), "sample rate"),
    **dict.fromkeys(("interval", "intervals", "ts", "dts", "sampleintervals"), "sample interval"),
}
#: With more channels than this, the samples could also run along the shorter side of a matrix.
_MOST_EVIDENT_CHANNELS = 16


@dataclass(frozen=True, eq=False)
class _Variable:
    name: str
    values: NDArray[Any]


def read_numpy(path: Path, interval_s: float | None) -> Waveform:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_MB * 1e6:
                raise CreepageError(f"the file unpacks to over {MAX_MB} MB. Save it in parts.")
    with path.open("rb") as file:
        try:
            loaded = np.load(file, allow_pickle=False)
            variables = dict(loaded) if isinstance(loaded, Mapping) else {"": loaded}
        except ValueError as error:
            if "pickle" not in str(error):
                raise
            raise CreepageError(
                "the file holds Python objects, which are not safe to load. Save plain arrays of"
                " numbers."
            ) from None
    return arrays_waveform(variables, interval_s)


def arrays_waveform(content: Mapping[str, Any], interval_s: float | None) -> Waveform:
    """`content` holds arrays, single values, and further mappings and lists of them."""
    variables = list(_variables(content, ""))
    settings = [
        [_SETTING_NAMES.get(key(variable.name), variable.name), str(variable.values.item())]
        for variable in variables
        if variable.values.size == 1
    ]
    arrays = [v for v in variables if v.values.size > 1 and v.values.dtype.kind in "iufcM"]
    if not arrays:
        raise CreepageError("there is no array of numbers. Save the samples as a plain array.")
    check_count(sum(array.values.size for array in arrays))
    count = _sample_count(arrays)
    columns, warnings = [], []
    for array in arrays:
        if count in array.values.shape:
            columns += _columns(array, count)
            if (channels := array.values.size // count) > _MOST_EVIDENT_CHANNELS:
                warnings.append(f"The matrix is read as {channels} channels of {count} samples.")
    if left_out := [array.name for array in arrays if count not in array.values.shape]:
        warnings.append(f"Left out for another length: {', '.join(left_out)}.")
    grid = Grid([], settings, {at: values for at, (_, values) in enumerate(columns)}, warnings)
    labels = {at: label for at, (label, _) in enumerate(columns)}
    header = Header(grid, labels)
    for step_s, rate in zip(header.numbers("interval"), header.numbers("rate"), strict=False):
        if not math.isclose(step_s * rate, 1, rel_tol=0.01):
            raise CreepageError(
                f"the rate of {rate:g} Hz and the interval of {step_s:g} s disagree. Save only the"
                " one that is right."
            )
    return grid_waveform(grid, header, interval_s)


def _variables(item: Any, name: str) -> Iterator[_Variable]:
    if isinstance(item, np.ndarray) and item.dtype.names:
        item = {field: item[field] for field in item.dtype.names}
    if isinstance(item, Mapping):
        for field, value in item.items():
            if key(field) in _GENERIC_NAMES:
                yield from _variables(_scaled(value, item), name)
            else:
                yield from _variables(value, field)
    elif isinstance(item, list) or np.asarray(item).dtype == object:
        for part in item if isinstance(item, list) else np.ravel(item):
            if isinstance(part, Mapping | list | np.ndarray):
                yield from _variables(part, name)
    else:
        yield _Variable(name, np.squeeze(item))


def _scaled(values: Any, structure: Mapping[str, Any]) -> Any:
    """Keysight scopes store converter codes, with their scale beside them."""
    if "YInc" in structure and np.asarray(values).dtype.kind in "iu":
        return values * np.float64(structure["YInc"]) + np.float64(structure["YOrg"])
    return values


def _sample_count(arrays: list[_Variable]) -> int:
    """The length of a list of times that fits the largest array, or that array's longer side."""
    shape = max((array.values for array in arrays), key=np.size).shape
    times = (a.values for a in arrays if a.values.ndim == 1 and split_label(a.name).names_time)
    return next((len(values) for values in times if len(values) in shape), max(shape))


def _columns(array: _Variable, count: int) -> list[tuple[Label, NDArray[np.float64]]]:
    values, label = array.values, split_label(array.name)
    if values.dtype.kind == "c" or values.ndim > 2:
        raise CreepageError(
            f"{array.name or 'the array'} is complex or has over two dimensions. Save real"
            " samples, with one channel in each column."
        )
    if values.dtype.kind == "M":
        return [(split_label("time (s)"), seconds_from_first(values))]
    if values.ndim == 1:
        return [(label, values.astype(float))]
    rows = values.T if len(values) == count else values
    return [
        (Label(label.name and f"{label.name} {number}", label.unit), row.astype(float))
        for number, row in enumerate(rows, 1)
    ]
