"""Choosing each channel's range from what it has just recorded."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace

from creepage.waveform import Waveform
from instruments.roles import Interrupt, Scope, ScopeSetup, never
from instruments.scopes.shot import FULL_SCALE_CODES, FULL_SCALE_V, LEAST_PEAK_V

#: A record that uses less of its range than this is taken again, if the scope has a finer one.
POOR_USE = 0.25
#: A key of `Waveform.details`, where the range could not be fitted to the signal.
FIXED_RANGE = "fixed_range"
_NEARLY_FULL = 0.9
_HEADROOM = 1.25
_TWO_CODES = 0.02
_TRIES = 6
_SURGE_ROOM = 3
_REMEMBERED_RECORDS = 60
_LIVE_HEADROOM, _LIVE_NEARLY_FULL = 1.5, 0.85
_LIVE_RECORDS = 10


def _detail(waveform: Waveform, key: str, index: int) -> float:
    return float(waveform.details[key].split(",")[index])


def full_scale_v(waveform: Waveform, index: int) -> float:
    """Volts at the probe tip from the middle of the screen to its top."""
    return _detail(waveform, FULL_SCALE_V, index)


def range_used(waveform: Waveform, index: int) -> float:
    """The channel's peak as a fraction of its full scale, also once it is scaled to amperes."""
    channel = waveform.channels[index]
    zero = -channel.offset / channel.gain
    peak = max(float(channel.codes.max()) - zero, zero - float(channel.codes.min()))
    return peak / _detail(waveform, FULL_SCALE_CODES, index)


def only_channels(waveform: Waveform, indices: Sequence[int]) -> Waveform:
    """Those channels of a record, with their full scales."""
    details = dict(waveform.details)
    for key in details.keys() & {FULL_SCALE_V, FULL_SCALE_CODES}:
        numbers = details[key].split(",")
        details[key] = ",".join(numbers[index] for index in indices)
    return replace(waveform, channels=tuple(waveform.channels[i] for i in indices), details=details)


def capture_in_range(
    scope: Scope, setup: ScopeSetup, interrupt: Interrupt = never
) -> tuple[Waveform, ScopeSetup]:
    """A record that neither clips nor wastes its range, and the setup to start from next time.

    A signal that is too large, or that keeps changing, gives the best record of a few tries.
    """
    floors_v = [LEAST_PEAK_V * channel.probe for channel in setup.channels]
    unclipped = None
    for attempt in range(_TRIES):
        waveform = scope.capture(setup, interrupt)
        channels, again = [], False
        for index, channel in enumerate(setup.channels):
            full_v, used = full_scale_v(waveform, index), range_used(waveform, index)
            most_v = scope.max_peak_v * channel.probe
            fitting_v = max((used + _TWO_CODES) * _HEADROOM * full_v, floors_v[index])
            peak_v = channel.peak_v
            if waveform.channels[index].clipped:
                # Never come back down to a range that a passing arc has just overrun.
                floors_v[index] = 2 * full_v
                peak_v = most_v if attempt else 5 * full_v
                again |= full_v < most_v * 0.999
            elif used < POOR_USE and fitting_v < 0.9 * min(peak_v, full_v):
                peak_v, again = fitting_v, True
            elif used > _NEARLY_FULL:
                peak_v = fitting_v
            channels.append(replace(channel, peak_v=min(peak_v, most_v)))
        setup = replace(setup, channels=tuple(channels))
        if not again:
            return waveform, setup
        if not any(channel.clipped for channel in waveform.channels):
            unclipped = waveform
    return unclipped or waveform, setup


class LiveRanges:
    """Ranges for a live view, which shows every record. They widen at once, and narrow late."""

    def __init__(self) -> None:
        self._peaks_v: dict[int, deque[float]] = defaultdict(lambda: deque(maxlen=_LIVE_RECORDS))

    def follow(self, setup: ScopeSetup, waveform: Waveform, has_signal: bool) -> ScopeSetup:
        """The setup for the next record. With no signal, the ranges wait for it to return."""
        channels = []
        for index, channel in enumerate(setup.channels):
            full_v, used = full_scale_v(waveform, index), range_used(waveform, index)
            peak_v, peaks_v = channel.peak_v, self._peaks_v[index]
            if waveform.channels[index].clipped:
                peak_v = 5 * full_v
                peaks_v.append(full_v)
            elif has_signal:
                peaks_v.append((used + _TWO_CODES) * full_v)
                is_small = len(peaks_v) == _LIVE_RECORDS and max(peaks_v) < POOR_USE * full_v
                if is_small or used > _LIVE_NEARLY_FULL:
                    peak_v = _LIVE_HEADROOM * max(peaks_v)
            channels.append(replace(channel, peak_v=min(peak_v, Scope.max_peak_v * channel.probe)))
        return replace(setup, channels=tuple(channels))


class RangeFollower:
    """Ranges for back-to-back records, which cannot be retaken.

    Each current keeps room for a surge above its recent peaks. The voltage has a fixed range.
    """

    def __init__(
        self,
        setup: ScopeSetup,
        first_ranges_v: Sequence[float],
        voltage_peak_v: float,
        least_ranges_v: Sequence[float],
    ) -> None:
        self._setup, self._voltage_peak_v = setup, voltage_peak_v
        self._ranges_v, self._least_ranges_v = list(first_ranges_v), least_ranges_v
        self._peaks_v = [deque[float](maxlen=_REMEMBERED_RECORDS) for _ in self._ranges_v]

    def capture(self, scope: Scope, interrupt: Interrupt = never) -> Waveform:
        currents_v = map(max, self._ranges_v, self._least_ranges_v)
        wanted_v = (*currents_v, _HEADROOM * self._voltage_peak_v)
        channels = tuple(
            replace(
                each,
                peak_v=min(max(peak_v, LEAST_PEAK_V * each.probe), scope.max_peak_v * each.probe),
            )
            for each, peak_v in zip(self._setup.channels, wanted_v, strict=False)
        )
        return scope.capture(replace(self._setup, channels=channels), interrupt)

    def follow(self, *records: Waveform) -> None:
        """Choose the next ranges, given each position's part of the record just taken."""
        for index, (record, peaks_v) in enumerate(zip(records, self._peaks_v, strict=True)):
            used = 2 if record.channels[0].clipped else range_used(record, 0)
            peaks_v.append(max(used, _TWO_CODES) * full_scale_v(record, 0))
            # Each change of range costs dead time, so ignore small changes.
            if not 0.4 < _SURGE_ROOM * max(peaks_v) / self._ranges_v[index] < 1.5:
                self._ranges_v[index] = _SURGE_ROOM * max(peaks_v)
