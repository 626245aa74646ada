"""One shot of an oscilloscope: what is asked for, and whether the record answers it."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from creepage.waveform import Channel, Waveform
from instruments.roles import ScopeSetup, Unsupported
from instruments.scopes.trace import Trace, bad_record

#: Divisions from the middle of the screen to its top, and the finest range that all families have.
HALF_SCREEN = 4
LEAST_PEAK_V = 0.008
#: Keys of `Waveform.details`, with one number per channel.
FULL_SCALE_V = "full_scale_v"
FULL_SCALE_CODES = "full_scale_codes"

_LONGEST_S = 100
_QUIET_CODES = 16


@dataclass(frozen=True)
class Shot:
    """The time base for one setup. `points` across the screen give the requested rate."""

    setup: ScopeSetup
    seconds_per_division: float
    screen_s: float

    @property
    def points(self) -> int:
        return math.ceil(self.screen_s * self.setup.min_rate_hz - 1e-6)

    def stretched(self, factor: float) -> Self:
        """For choosing the depth of a scope that spreads its points over more than the screen."""
        return replace(self, screen_s=self.screen_s * factor)


def check_request(setup: ScopeSetup, model: str, channel_count: int) -> None:
    numbers = [channel.number for channel in setup.channels]
    if not numbers or len(set(numbers)) < len(numbers):
        raise Unsupported("Give the current and the voltage each a channel of its own.")
    if not all(1 <= number <= channel_count for number in numbers):
        raise Unsupported(f"The {model} has channels 1 to {channel_count}. Choose among those.")
    amounts = [setup.duration_s, setup.min_rate_hz, *(each.probe for each in setup.channels)]
    if not all(0 < amount < math.inf for amount in amounts):
        raise Unsupported("The duration, the rate and each probe factor must be above zero.")
    if setup.duration_s > _LONGEST_S:
        raise Unsupported(f"A record cannot be longer than {_LONGEST_S} s. Take several.")


def check_time_base(traces: list[Trace], shot: Shot) -> None:
    first = traces[0]
    if any(
        len(trace.codes) != len(first.codes) or trace.interval_s != first.interval_s
        for trace in traces
    ):
        raise bad_record("its channels differ in length or rate")
    span_s = len(first.codes) * first.interval_s
    if not 0.9 < span_s / shot.screen_s < 2.6:
        raise bad_record(f"it lasts {span_s:g} s where the screen shows {shot.screen_s:g} s")


def check_distinct(traces: list[Trace]) -> None:
    """Two inputs never have the same noise. Only a quiet or a clipped pair can be equal."""
    for one, other in itertools.combinations(traces, 2):
        is_copy = np.array_equal(one.codes, other.codes) and not one.clipped
        if is_copy and len(np.unique(one.codes)) > _QUIET_CODES:
            raise bad_record("it has one channel twice, so another program may be using the scope")


def to_waveform(
    setup: ScopeSetup, traces: list[Trace], scales_v: list[float], details: dict[str, str]
) -> Waveform:
    channels, full_volts, full_codes = [], [], []
    for channel, trace, scale_v in zip(setup.channels, traces, scales_v, strict=True):
        full_volts.append(HALF_SCREEN * scale_v)
        full_codes.append(full_volts[-1] / trace.gain)
        limits = np.iinfo(trace.codes.dtype)
        # Every converter spans a little more than the screen. This catches a factor of 10 or 256.
        if not 0.5 < full_codes[-1] / (1 << limits.bits - 1) < 1.1:
            raise bad_record(f"its volts per code do not fit {scale_v:g} V a division")
        if abs((limits.min + limits.max) / 2 * trace.gain + trace.offset) > scale_v:
            raise bad_record("its zero is not in the middle of the screen")
        name = f"CH{channel.number}"
        channels.append(Channel(name, "V", trace.codes, trace.gain, trace.offset, trace.clipped))
    details[FULL_SCALE_V] = ",".join(f"{volts:g}" for volts in full_volts)
    details[FULL_SCALE_CODES] = ",".join(f"{codes:g}" for codes in full_codes)
    return Waveform(tuple(channels), traces[0].interval_s, traces[0].start_s, details)
