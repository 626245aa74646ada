"""From a converter's codes and its own calibration to channels with a linear scale."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from creepage.waveform import Channel, Samples
from instruments.roles import Unsupported

Codes = NDArray[np.integer[Any]]

#: A converter may saturate this little short of its range, or of its last code.
_NEARLY = 0.999


class InputScale:
    """A stored channel has only a gain and an offset, but a calibration may be bent.

    Where it is, each code moves to the nearest one on the straight line between its ends.
    """

    def __init__(
        self,
        name: str,
        to_volts: Callable[[Samples], Samples],
        bits: int,
        range_v: float,
        probe: float,
    ) -> None:
        """`to_volts` takes signed codes of `bits` bits. The input spans ± `range_v`."""
        self._name, self._to_volts, self._probe = name, to_volts, probe
        top = 2 ** (bits - 1) - 1
        codes = np.linspace(-top - 1, top, 4097)
        volts = to_volts(codes)
        spans_range = all(0.9 < end / range_v < 2 for end in (-volts[0], volts[-1]))
        if not (spans_range and (np.diff(volts) > 0).all()):
            raise Unsupported(
                f"The digitizer's calibration of {name} does not fit its range of ±{range_v:g} V."
                " Have it calibrated, or use another device."
            )
        self._gain = float(volts[-1] - volts[0]) / (2 * top + 1)
        self._offset = float(volts[-1]) - top * self._gain
        self._is_bent = np.abs(self._straightened(codes) - codes).max() > 0.5
        ends = np.interp([-range_v, range_v], volts, codes)
        self._lowest, self._highest = ends * _NEARLY

    def channel(self, codes: Codes) -> Channel:
        clipped = bool(codes.min() <= self._lowest or codes.max() >= self._highest)
        if self._is_bent:
            codes = np.rint(self._straightened(codes.astype(np.float64))).astype(codes.dtype)
        gain, offset = self._gain * self._probe, self._offset * self._probe
        return Channel(self._name, "V", np.ascontiguousarray(codes), gain, offset, clipped)

    def _straightened(self, codes: Samples) -> Samples:
        return (self._to_volts(codes) - self._offset) / self._gain
