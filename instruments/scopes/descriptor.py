"""The WAVEDESC structure, which LeCroy defined and Siglent borrowed."""

import struct

from instruments.scopes.trace import bad_record

_LENGTH = 346


class Descriptor:
    """Little-endian fields by their offset. Their meanings differ between the two makers."""

    def __init__(self, block: bytes) -> None:
        if len(block) < _LENGTH or not block.startswith(b"WAVEDESC"):
            raise bad_record("it has no descriptor, so no acquisition has completed")
        self._block = block

    def short(self, offset: int) -> int:
        return struct.unpack_from("<h", self._block, offset)[0]

    def long(self, offset: int) -> int:
        return struct.unpack_from("<i", self._block, offset)[0]

    def single(self, offset: int) -> float:
        return struct.unpack_from("<f", self._block, offset)[0]

    def double(self, offset: int) -> float:
        return struct.unpack_from("<d", self._block, offset)[0]

    def text(self, offset: int) -> str:
        return self._block[offset:_LENGTH].partition(b"\0")[0].decode("latin-1").strip()

    @property
    def dtype(self) -> str:
        return "<i2" if self.short(32) else "i1"

    @property
    def points(self) -> int:
        return self.long(116)

    @property
    def interval_s(self) -> float:
        """Rounded to the digits that the field holds, so that 100 kS/s stays a round rate."""
        return float(f"{self.single(176):.7g}")
