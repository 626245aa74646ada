"""Records and feeds, cut from a digitizer's stream."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from creepage.waveform import Waveform
from instruments.digitizers.skew import MARGIN
from instruments.roles import Digitizer
from instruments.station import Role, Station
from protocols.bench.acquisition import LIVE_S, Acquisition, Record
from protocols.bench.control import Stopped
from protocols.bench.feed import Feed, FeedRequest
from protocols.bench.status import Measurement
from protocols.bench.stream.reader import StreamReader
from protocols.bench.stream.segments import StreamFeed, check_rate


class StreamAcquisition(Acquisition):
    is_continuous = True

    def __init__(
        self,
        station: Station,
        digitizer: Role[Digitizer],
        is_wanted: Callable[[], bool],
        on_record: Callable[[Measurement], None],
    ) -> None:
        super().__init__(station, is_wanted, on_record)
        self._reader = StreamReader(digitizer, station.clock)

    @property
    def rate_hz(self) -> float:
        return self._reader.rate_hz

    @property
    def stalled_s(self) -> float:
        return max(super().stalled_s, self._reader.stalled_s)

    def start(self) -> None:
        self._reader.start()
        super().start()

    def close(self) -> None:
        super().close()
        self._reader.close()

    def join(self, timeout_s: float) -> None:
        super().join(timeout_s)
        self._reader.join(timeout_s)

    @contextmanager
    def feed(self, wanted: FeedRequest) -> Iterator[Feed]:
        for position in wanted.positions:
            self._bench.at(position)  # It refuses one that the bench does not have.
        feed = StreamFeed(tuple(wanted.positions), self._bench.has_voltage, wanted.min_rate_hz)
        with self._reader.telling(feed):
            if self._closing:
                feed.fail(Stopped())
            yield feed

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """The live view takes no samples from anyone, so it goes on."""
        yield

    def _connect(self) -> None:
        try:
            self._reader.await_samples(self._interrupt)
        finally:
            self.identity = self._reader.identity

    def _disconnect(self) -> None:
        """The reader looks after its own link."""

    def _plain_record(self, duration_s: float, min_rate_hz: float) -> Record:
        check_rate(self.rate_hz, min_rate_hz)
        stretch, start, stop = self._reader.await_record(duration_s, self._interrupt)
        raws = stretch.raws(start, stop, tuple(self._positions), self._bench.has_voltage)
        return Record(raws, stretch.at(start))

    def _fitted_record(self, duration_s: float, min_rate_hz: float) -> Record:
        return self._plain_record(duration_s, min_rate_hz)

    def _short_record(self, fitted: bool) -> Record:
        return self._plain_record(LIVE_S, 0.0)

    def _newest(self, position: int, seconds: float) -> Waveform | None:
        stretch = self._reader.newest()
        if stretch is None or (stop := stretch.samples - MARGIN) < 1:
            return None
        start = max(stop - max(round(seconds / stretch.interval_s), 1), 0)
        raw = stretch.raws(start, stop, [position], self._bench.has_voltage)[position]
        return replace(raw, start_s=stretch.blocks[0].counted_s + start * stretch.interval_s)
