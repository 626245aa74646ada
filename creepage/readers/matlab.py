"""MATLAB files: up to version 7 through SciPy, and version 7.3 through h5py."""

import math
import struct
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
from scipy.io import matlab

from creepage.errors import CreepageError
from creepage.readers.arrays import arrays_waveform
from creepage.readers.traces import MAX_MB, check_count
from creepage.waveform import Waveform

#: Codes of the version 5 format: types of element, then classes and flags of an array.
_MATRIX, _COMPRESSED, _NUMBER_TYPES = 14, 15, {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_PLAIN_CLASSES, _SPARSE, _IS_COMPLEX = range(4, 16), 5, 0x800


def read_matlab(path: Path, interval_s: float | None) -> Waveform:
    if h5py.is_hdf5(path):
        with h5py.File(path, "r", locking=False) as hdf5:
            return arrays_waveform(_structure(hdf5), interval_s)
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        if matlab.matfile_version(file)[0] == 1:
            data = memoryview(path.read_bytes())
            _check_elements(data[128:], "<" if data[126:128] == b"IM" else ">")
        check_count(sum(math.prod(shape) for _, shape, _ in matlab.whosmat(file)))
        content = matlab.loadmat(file, simplify_cells=True)
    if isinstance(about := content.get("about"), dict) and "card" in about:
        raise CreepageError("this is a campaign's export. Open its captures through the campaign.")
    # Tables and timeseries are objects that only MATLAB can decode.
    plain = {
        name: value
        for name, value in content.items()
        if not name.startswith("__") and not isinstance(value, matlab.MatlabOpaque)
    }
    return arrays_waveform(plain, interval_s)


def _check_elements(data: memoryview, order: str) -> None:
    """SciPy crashes the whole program if it expects numbers and finds another type of element."""
    for kind, content in _elements(data, order):
        if kind == _COMPRESSED:
            unpacked = zlib.decompressobj().decompress(content, MAX_MB * 10**6)
            _check_elements(memoryview(unpacked), order)
        elif kind == _MATRIX and content:
            (flags,) = struct.unpack_from(f"{order}I", content, 8)
            kinds = [kind for kind, _ in _elements(content, order)]
            # Flags, shape and name come first. Sparse and complex arrays have further parts.
            parts = 4 + 2 * (flags & 0xFF == _SPARSE) + bool(flags & _IS_COMPLEX)
            if flags & 0xFF not in _PLAIN_CLASSES:
                _check_elements(content, order)
            elif len(kinds) != parts or not _NUMBER_TYPES.issuperset(kinds):
                raise ValueError("an array has no numbers")


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at + 8 <= len(data):
        kind, size = struct.unpack_from(f"{order}II", data, at)
        if kind >> 16:  # A small element fits inside its own tag.
            kind, size = kind & 0xFFFF, 0
        yield kind, data[at + 8 : at + 8 + size]
        at += 8 + size + (0 if kind == _COMPRESSED else -size % 8)


def _structure(group: h5py.Group) -> dict[str, Any]:
    content: dict[str, Any] = {}
    for name in group:
        # Names with # are MATLAB's own, and any other kind of link may lead out of the file.
        if name.startswith("#") or not isinstance(group.get(name, getlink=True), h5py.HardLink):
            continue
        item = group[name]
        if isinstance(item, h5py.Group):
            content[name] = _structure(item)
        elif _is_plain(item):
            check_count(item.size)
            is_text = item.attrs.get("MATLAB_class") == b"char"
            content[name] = item[()].tobytes().decode("utf-16-le") if is_text else item[()].T
    return content


def _is_plain(item: h5py.Dataset) -> bool:
    is_special = "MATLAB_empty" in item.attrs or "MATLAB_object_decode" in item.attrs
    return item.dtype.kind in "iuf" and not (is_special or item.external or item.is_virtual)
