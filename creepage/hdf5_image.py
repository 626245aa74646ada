"""HDF5 files as bytes, with a checksum after their end, where other programs ignore it.

The HDF5 library can hang or crash on a damaged file, so the checksum is tested before it looks.
"""

import io
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import h5py

from creepage.errors import CreepageError

MARK = b"Creepage CRC-32 "
_CRC_BYTES = 4
#: The header of an item in a "global heap": its index and its size.
_HEAP_ITEM = struct.Struct("<H6xQ")


def with_checksum(image: bytes) -> bytes:
    return image + MARK + zlib.crc32(image).to_bytes(_CRC_BYTES)


def has_checksum(content: bytes) -> bool:
    """Files of Creepage 0.1 have none."""
    return content.endswith(MARK, 0, -_CRC_BYTES)


@contextmanager
def opened_image(content: bytes, complaint: str) -> Iterator[h5py.File]:
    """Any failure to read the file inside this block becomes the complaint."""
    if has_checksum(content):
        image = memoryview(content)[: -len(MARK) - _CRC_BYTES]
        if zlib.crc32(image) != int.from_bytes(content[-_CRC_BYTES:]):
            raise CreepageError(complaint)
    elif _has_endless_heap(content):
        raise CreepageError(complaint)
    try:
        with h5py.File(io.BytesIO(content), "r") as file:
            yield file
    except CreepageError:
        raise
    except Exception as error:  # h5py raises nearly every built-in kind on a damaged file.
        raise CreepageError(complaint) from error


def plain_arrays(file: h5py.File, size: int) -> dict[str, h5py.Dataset]:
    """The file's datasets, provided that they lie whole within its `size` bytes."""
    if not all(isinstance(file.get(name, getlink=True), h5py.HardLink) for name in file):
        raise ValueError("a link to elsewhere")
    arrays = dict(file.items())
    if any(array.external or array.is_virtual for array in arrays.values()):
        raise ValueError("data in another file")
    if sum(array.nbytes for array in arrays.values()) > size:
        raise ValueError("more data is declared than the file holds")
    return arrays


def _has_endless_heap(content: bytes) -> bool:
    """HDF5 steps through a heap of texts by their sizes, for ever if damage leads it to a zero."""
    for heap in re.finditer(rb"GCOL\x01\0\0\0(.{8})", content, re.DOTALL):
        at, end = heap.end(), heap.start() + int.from_bytes(heap[1], "little")
        while at + _HEAP_ITEM.size <= min(end, len(content)):
            index, size = _HEAP_ITEM.unpack_from(content, at)
            if not (index or size):
                return True
            # Item 0 is the free space, and its size includes its header.
            at += _HEAP_ITEM.size + -(-size // 8) * 8 if index else size
    return False
