"""A digitizer's stream as segments of one second, which wait until the test asks for them."""

import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from instruments.digitizers.skew import MARGIN
from instruments.roles import Unsupported
from protocols.bench.control import Stopped
from protocols.bench.feed import Segment
from protocols.bench.stream.stretch import Stretch
from protocols.bench.stream.timing import TimedBlock
from protocols.bench.worker import Job

#: The queue holds so many segments, or fewer if they would take more memory than this.
MOST_SEGMENTS, MOST_BYTES = 60, 200e6
OVERRUN = "The computer did not keep up with the digitizer."


def check_rate(rate_hz: float, min_rate_hz: float) -> None:
    if rate_hz < 0.999 * min_rate_hz:
        raise Unsupported(
            f"The digitizer takes {rate_hz:,.0f} samples a second, and the recipe needs"
            f" {min_rate_hz:,.0f}. Raise rate_hz in the bench file, or lower the recipe's"
            " record.min_digitizer_rate_hz."
        )


class StreamFeed:
    """The reader's thread adds to it, and the test's thread takes from it."""

    def __init__(self, positions: Sequence[int], has_voltage: bool, min_rate_hz: float) -> None:
        self._positions, self._has_voltage, self._min_rate_hz = positions, has_voltage, min_rate_hz
        #: The blocks that are still needed, and the first sample in them that is in no segment.
        self._blocks: list[TimedBlock] = []
        self._start = 0
        #: From the count of samples to the clock, as they stood when the feed began.
        self._to_clock_s: float | None = None
        self._follows, self._lost = False, ""
        self._lock = threading.Lock()
        self._queue: deque[Segment] = deque()
        self._job: Job[Segment] | None = None
        self._is_stopped = False

    def next(self) -> Job[Segment]:
        with self._lock:
            last = self._job
            if last and not last.done():
                last.abandoned = False
                return last
            if last and last.abandoned and not last.exception():
                self._queue.appendleft(last.result())
            job = self._job = Job[Segment]()
            if self._queue:
                job.set_result(self._queue.popleft())
            elif self._is_stopped:
                job.set_exception(Stopped())
            return job

    def add(self, block: TimedBlock) -> None:
        try:
            check_rate(block.waveform.rate, self._min_rate_hz)
        except Unsupported as error:
            return self.fail(error)
        if self._to_clock_s is None:
            self._to_clock_s = block.monotonic - block.counted_s
        elif block.lost:
            self.end()
            self._lost = self._lost or block.lost
        self._blocks.append(block)
        self._cut(is_at_end=False)

    def end(self) -> None:
        self._cut(is_at_end=True)
        self._blocks, self._start, self._follows = [], 0, False

    def fail(self, error: Exception) -> None:
        with self._lock:
            self._is_stopped |= isinstance(error, Stopped)
            if self._job and not self._job.done():
                self._job.set_exception(error)

    def _cut(self, is_at_end: bool) -> None:
        """A segment waits for the few samples after it that its voltage is resampled from."""
        blocks = self._blocks
        while blocks:
            stretch, first, start = Stretch(tuple(blocks)), blocks[0], self._start
            stop, samples = start + round(first.waveform.rate), stretch.samples
            if start == samples or (stop + MARGIN > samples and not is_at_end):
                return
            stop = min(stop, samples)
            assert self._to_clock_s is not None
            start_s = self._to_clock_s + first.counted_s + start * stretch.interval_s
            raws = stretch.raws(start, stop, self._positions, self._has_voltage)
            self._offer(Segment(stretch.at(start), start_s, False, stop == samples, "", raws))
            while stop - blocks[0].waveform.samples >= MARGIN:
                stop -= blocks.pop(0).waveform.samples
            self._start = stop

    def _offer(self, segment: Segment) -> None:
        segment = replace(segment, follows=self._follows, lost=self._lost)
        size = sum(each.codes.nbytes for raw in segment.raws.values() for each in raw.channels)
        with self._lock:
            if self._job and not self._job.done():
                self._job.set_result(segment)
            elif len(self._queue) < max(min(MOST_SEGMENTS, MOST_BYTES / size), 2):
                self._queue.append(segment)
            else:
                self._follows, self._lost = False, self._lost or OVERRUN
                return
        self._follows, self._lost = True, ""
