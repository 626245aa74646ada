"""How much disk one position of a long test needs."""

import math

from creepage.monitoring.series_blocks import block_bytes

#: Of a code of 16 bits. Noise of 30 codes packs to about half of that, and pure noise not at all.
BYTES_PER_SAMPLE = 2
#: A block's description, and the rest of its last frame.
_SAMPLE_BLOCK_BYTES = 1300
#: For the summary, the few records that keep their cycles, and each frame's checksum.
_MARGIN = 1.01


def estimate_bytes(
    duration_s: float,
    *,
    bins: int,
    mains_hz: float = 50.0,
    every_cycle: bool = False,
    record_s: float = 1.0,
    samples_per_s: float = 0.0,
) -> int:
    """For a series, at most. `samples_per_s` counts both channels, if every sample is kept."""
    records = duration_s / record_s
    size = records * block_bytes(math.ceil(record_s * mains_hz), bins, every_cycle=every_cycle)
    if samples_per_s:
        size += duration_s * samples_per_s * BYTES_PER_SAMPLE + records * _SAMPLE_BLOCK_BYTES
    return math.ceil(_MARGIN * size)
