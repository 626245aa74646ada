"""Clipping that a file does not declare: peaks that are cut flat."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from creepage.waveform import Channel

#: A cut peak holds this many times more samples at its top than in the levels just below.
_PILE_UP, _PILE_UP_IF_ROUND = 3, 8
#: Those levels: this many steps of the converter, and at least this share of the range.
_STEPS_BELOW, _SHARE_BELOW = 3.5, 0.01
#: An amplifier may saturate before noise is added. The top is then this share of the range deep.
_NOISY_TOP = 0.005
_LEAST_SAMPLES = 5
_SAMPLES_FOR_STEP = 50_000


def has_flat_peaks(channel: Channel) -> bool:
    """A converter's steps flatten every peak a little, so a flat top alone proves nothing."""
    codes = channel.codes
    high, low = float(codes.max()), float(codes.min())
    sizes = [abs(code * channel.gain + channel.offset) for code in (high, low)]
    # A current that rests at zero between its pulses is flat there by nature.
    return high > low and any(
        size > max(sizes) / 5 and _piles_up(codes, end, high - low, is_top, top)
        for size, end, is_top in zip(sizes, (high, low), (True, False), strict=True)
        for top in (0.0, _NOISY_TOP * (high - low))
    )


def _piles_up(codes: NDArray[Any], end: float, span: float, is_top: bool, top: float) -> bool:
    """Whether the samples within `top` of the highest or lowest one are those of a cut peak."""

    def within(depth: float) -> NDArray[np.bool_]:
        return codes >= end - depth if is_top else codes <= end + depth

    at_end = within(top)
    count = np.count_nonzero(at_end)
    # Most records end here, before the slow work.
    if count <= _PILE_UP * (np.count_nonzero(within(top + 0.99 * _SHARE_BELOW * span)) - count):
        return False
    if count < _LEAST_SAMPLES or not (at_end[:-2] & at_end[1:-1] & at_end[2:]).any():
        return False
    # Some scopes repeat every sample several times.
    if count * np.count_nonzero(codes[1:] != codes[:-1]) < _LEAST_SAMPLES * len(codes):
        return False
    depths = end - codes.astype(float) if is_top else codes.astype(float) - end
    depths -= top
    below = depths[(depths > 0) & (depths < span / 2)]
    levels = np.unique(below[:_SAMPLES_FOR_STEP])[:8]
    if len(levels) < _STEPS_BELOW:  # Too coarse to tell.
        return False
    step = np.diff(levels if top else np.append(0, levels)).min()
    band = max(_STEPS_BELOW * step, _SHARE_BELOW * span)
    near, both = (np.count_nonzero(below < depth) for depth in (band, 1.9 * band))
    # A cut meets the wave at a corner. A wave that is flat by nature slows down before its top.
    has_corner = near <= 1.5 * (both - near)
    if top:  # A noisy top is weaker evidence, so it needs both signs.
        return bool(has_corner and count > _PILE_UP_IF_ROUND * near)
    return bool(count > (_PILE_UP if has_corner else _PILE_UP_IF_ROUND) * near)
