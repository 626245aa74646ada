"""Acquisition from an oscilloscope, which records on command and is blind in between."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np

from creepage.waveform import CURRENT, Waveform
from instruments.roles import InstrumentError, Scope, ScopeSetup, Unsupported
from instruments.scopes.ranging import LiveRanges, RangeFollower, capture_in_range, only_channels
from instruments.station import Role, Station
from protocols.bench.acquisition import LIVE_S, Acquisition, Record
from protocols.bench.feed import SWITCHED_ON, Feed, FeedRequest, Segment
from protocols.bench.measuring import draws_current
from protocols.bench.status import Measurement
from protocols.bench.worker import Job

#: Of the live view. The second rate is for a scope with little memory.
LIVE_RATE_HZ, LEAST_LIVE_RATE_HZ = 50e3, 10e3
#: Below this share of its voltage, a test is off.
SWITCHED_OFF = 0.05


class ScopeAcquisition(Acquisition):
    is_continuous = False

    def __init__(
        self,
        station: Station,
        scope: Role[Scope],
        is_wanted: Callable[[], bool],
        on_record: Callable[[Measurement], None],
    ) -> None:
        super().__init__(station, is_wanted, on_record)
        self._scope = scope
        self._live_setup = self._setup_of(list(self._positions), LIVE_S, LIVE_RATE_HZ)
        self._ranges = LiveRanges()
        #: The latest record, with all of its channels, and by position.
        self._seen: Waveform | None = None
        self._raws: dict[int, Waveform] = {}

    @property
    def rate_hz(self) -> float:
        return self._seen.rate if self._seen else 0.0

    @contextmanager
    def feed(self, wanted: FeedRequest) -> Iterator[Feed]:
        shunts_v, least_v = (
            [range_ma / 1e3 / self._positions[n].current_gain for n in wanted.positions]
            for range_ma in (wanted.first_range_ma, wanted.least_range_ma)
        )
        divider_v = wanted.kilovolts * 1e3 * math.sqrt(2) / self._bench.divider_ratio
        setup = self._setup_of(wanted.positions, wanted.duration_s, wanted.min_rate_hz)
        with self.reserved():
            yield _ScopeFeed(self, wanted, RangeFollower(setup, shunts_v, divider_v, least_v))

    def _setup(self, duration_s: float, min_rate_hz: float) -> ScopeSetup:
        return replace(self._live_setup, duration_s=duration_s, min_rate_hz=min_rate_hz)

    def _setup_of(
        self, positions: Sequence[int], duration_s: float, min_rate_hz: float
    ) -> ScopeSetup:
        """The current of each position, then the voltage."""
        setups = [self._positions[n].scope_setup(duration_s, min_rate_hz) for n in positions]
        currents = (setup.channels[0] for setup in setups)
        return replace(setups[0], channels=(*currents, *setups[0].channels[1:]))

    def _connect(self) -> None:
        self.identity = self._scope.get().identity

    def _disconnect(self) -> None:
        self._scope.drop()

    def _newest(self, position: int, seconds: float) -> Waveform | None:
        if (raw := self._raws.get(position)) is None:
            return None
        samples = max(round(seconds * raw.rate), 1)
        channels = tuple(replace(each, codes=each.codes[-samples:]) for each in raw.channels)
        return replace(raw, channels=channels)

    def _fitted_record(self, duration_s: float, min_rate_hz: float) -> Record:
        wanted = self._setup(duration_s, min_rate_hz)
        seen, fitted = capture_in_range(self._scope.get(), wanted, self._interrupt)
        self._live_setup = replace(self._live_setup, channels=fitted.channels)
        return self._record_of(seen, list(self._positions))

    def _plain_record(self, duration_s: float, min_rate_hz: float) -> Record:
        seen = self._scope.get().capture(self._setup(duration_s, min_rate_hz), self._interrupt)
        return self._record_of(seen, list(self._positions))

    def _short_record(self, fitted: bool) -> Record:
        take = self._fitted_record if fitted else self._plain_record
        if self._live_setup.min_rate_hz > LEAST_LIVE_RATE_HZ:
            with suppress(Unsupported):
                return take(LIVE_S, self._live_setup.min_rate_hz)
            self._live_setup = replace(self._live_setup, min_rate_hz=LEAST_LIVE_RATE_HZ)
        return take(LIVE_S, self._live_setup.min_rate_hz)

    def _live_record(self) -> Measurement:
        measurement = super()._live_record()
        assert self._seen is not None
        self._live_setup = self._ranges.follow(self._live_setup, self._seen, measurement.live)
        return measurement

    def _following(self, ranges: RangeFollower, positions: Sequence[int]) -> Record:
        """One of an unbroken series, which is kept even if it clips."""
        return self._record_of(ranges.capture(self._scope.get(), self._interrupt), positions)

    def _record_of(self, seen: Waveform, positions: Sequence[int]) -> Record:
        ended_at = self._clock.now() - (self._scope.get().transfer_s if self._clock.flows else 0)
        if self._seen and _repeats(seen, self._seen):
            raise InstrumentError("The scope sent its last record again instead of a new one.")
        voltage = range(len(positions), len(seen.channels))
        self._seen = seen
        self._raws = {
            position: self._positions[position].named(only_channels(seen, [index, *voltage]))
            for index, position in enumerate(positions)
        }
        return Record(self._raws, ended_at - seen.duration_s)


class _ScopeFeed:
    """Each segment is one record, armed when it is asked for."""

    def __init__(
        self, acquisition: ScopeAcquisition, wanted: FeedRequest, ranges: RangeFollower
    ) -> None:
        self._acquisition, self._positions, self._ranges = acquisition, wanted.positions, ranges
        self._kilovolts, self._least_a = wanted.kilovolts, wanted.least_current_ma / 1e3
        self._has_begun = False
        self._lost = ""

    def next(self) -> Job[Segment]:
        return self._acquisition._ahead_of_live_view(self._take)

    def _take(self) -> Segment:
        acquisition, positions = self._acquisition, self._positions
        shown = acquisition.shown_position
        try:
            measurement = acquisition._measure(
                lambda: acquisition._following(self._ranges, positions),
                shown if shown in positions else positions[0],
            )
        except InstrumentError as error:
            self._lost = self._lost or str(error)
            raise
        raws, lost, self._lost = acquisition._raws, self._lost, ""
        if self._is_under_voltage(measurement.measured_kv, raws):
            self._ranges.follow(*raws.values())
        start_s = acquisition._clock.monotonic() - measurement.raw.duration_s
        return Segment(measurement.at, start_s, follows=False, is_last=True, lost=lost, raws=raws)

    def _is_under_voltage(self, kilovolts: float | None, raws: dict[int, Waveform]) -> bool:
        """Ranges that followed the noise before switching on would clip the first current."""
        if any(raw.channel(CURRENT).clipped for raw in raws.values()):
            self._has_begun = True
        elif kilovolts is not None:
            self._has_begun |= kilovolts >= SWITCHED_ON * self._kilovolts
            return self._has_begun and kilovolts >= SWITCHED_OFF * self._kilovolts
        elif not self._has_begun:
            benches = self._acquisition._positions
            self._has_begun = any(
                draws_current(raw, benches[n], self._least_a or benches[n].least_live_a)
                for n, raw in raws.items()
            )
        return self._has_begun


def _repeats(new: Waveform, old: Waveform) -> bool:
    # A flat line may truly repeat. It is flagged as an open lead.
    return any(
        np.array_equal(a.codes, b.codes) and a.codes.min() != a.codes.max()
        for a, b in zip(new.channels, old.channels, strict=False)
    )
