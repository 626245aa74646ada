"""The positions that share one voltage, and the segments of samples that reach them."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from creepage.analysis.cycles import cycle_rms
from creepage.campaign.records import Series
from creepage.condition import describe_voltage
from creepage.monitoring.monitor import LONGEST_BLIND_S
from creepage.monitoring.record import HALF, RecordResult
from creepage.monitoring.withstand import LONGEST_GAP_S
from creepage.waveform import CURRENT
from protocols.bench.control import RunFault
from protocols.bench.feed import SWITCHED_ON, Feed, FeedRequest, Segment
from protocols.bench.status import ExposureStatus
from protocols.engine.exposure_requests import (
    AddNote,
    EndTest,
    ExposureRequest,
    Interrupt,
    TakeOutRequest,
)
from protocols.engine.position import Position
from protocols.engine.session import Session
from protocols.journal.events import Noted, RecordsMissed
from protocols.wording import span

SWITCH_ON_S = 120
#: The next record waits this long for the disk. Usually, then, a kill loses only the one in hand.
DISK_WAIT_S = 0.1
#: The position's own relay has this long to open, once its specimen has failed.
RELAY_S = 6.0
#: A scope's range is at least this many times the RMS limit, or a sudden failure would clip.
LIMIT_RANGE = 1.6
#: The times in a series file reach a little further.
LONGEST_AXIS_S = 480 * 86_400
TAKEN_OUT, SEEN_TO_FAIL, ENDED_EARLY = "taken out", "seen to fail", "ended early"

#: Ends a position's test. It is given why, as one of a few words and in the operator's own.
Ender = Callable[[Position, str, str], None]


class Exposure:
    """Make it while the voltage is off. Its time counts from the test's first record."""

    def __init__(self, session: Session) -> None:
        self._session, self._context = session, session.context
        self.positions = [Position(session, history) for history in session.histories]
        #: The end of the latest segment.
        self.time_s: float = max(each.monitor.totals()["elapsed_s"] for each in self.positions)
        firsts = (session.campaign.find(Series, run=each.run.id) for each in self.positions)
        self._started_at = next((series.at for series in firsts if series), None)
        self._origin_s = 0.0
        self._has_begun = False
        self._segments_after_trip = 0
        self._overloaded_s = dict.fromkeys(self.positions, 0.0)

    @property
    def active(self) -> list[Position]:
        return [position for position in self.positions if not position.end]

    @contextmanager
    def recording(self, kilovolts: float) -> Iterator[Feed]:
        """However it ends, what the analysers still hold is stored."""
        wanted, record = self._session.recipe.watched, self._session.recipe.record
        assert wanted is not None
        long_test = self._session.recipe.long_test
        request = FeedRequest(
            [position.number for position in self.positions],
            *self._session.recorder.size,
            wanted.first_range_ma,
            kilovolts,
            least_current_ma=record.min_current_ma,
            least_range_ma=LIMIT_RANGE * (long_test.limit_ma or 0) if long_test else 0,
        )
        try:
            with self._context.bench.acquisition.feed(request) as feed:
                yield feed
        finally:
            for position in self.active if self._has_begun else ():
                position.rest()

    def next_segment(self, feed: Feed) -> Segment:
        self.tick()
        return self._context.use(feed.next, despite_trip=True)

    def tick(self) -> None:
        """A flashover trips the source. A digitizer's record of it may be two segments away."""
        if writing := self._session.journal.last_job:
            writing.is_done_within(DISK_WAIT_S)
        if self._context.has_tripped and self._session.bench.digitizer:
            self._segments_after_trip += 1
            if self._segments_after_trip <= 2:
                return
        self._context.tick()

    def await_voltage(self, feed: Feed, kilovolts: float, then: str = "") -> Segment:
        """The first segment at the test voltage, or of a flashover on the way there."""
        context, voltage = self._context, describe_voltage(kilovolts)
        deadline = context.clock.monotonic() + SWITCH_ON_S
        switch_on = "" if self._session.bench.source else f" Switch on now, at {voltage}."
        while context.clock.monotonic() < deadline:
            context.say(f"Recording.{switch_on}{then}")
            segment = self.next_segment(feed)
            if any(self._is_switched_on(each, segment, kilovolts) for each in self.active):
                return segment
        raise RunFault(
            f"The {self._session.bench.input_role} saw no {voltage} within {span(SWITCH_ON_S)}."
            " Check the leads."
        )

    def begin(self, first: Segment, kilovolts: float) -> None:
        """The time that an interruption took stays on the axis."""
        time_s = 0.0
        if self._started_at is not None:
            time_s = max(first.at - self._started_at, self.time_s + 1)
        if time_s + self._session.recipe.planned_s > LONGEST_AXIS_S:
            raise RunFault(
                f"This test began {span(time_s)} ago, which is too long for it to go on. Check the"
                " computer's clock, or end the test."
            )
        self._started_at = self._started_at or first.at
        self._origin_s, self.time_s, self._has_begun = first.start_s - time_s, time_s, True
        self.use_level(kilovolts)

    def use_level(self, kilovolts: float) -> None:
        assert self._started_at is not None
        for position in self.active:
            position.begin_series(kilovolts, self._started_at)

    def gap_before(self, segment: Segment) -> RecordsMissed | None:
        gap_s = segment.start_s - self._origin_s - self.time_s
        is_stream = self._session.bench.digitizer is not None
        if segment.follows or gap_s <= 0:
            return None
        if not (segment.lost or is_stream or gap_s > LONGEST_BLIND_S):
            return None
        length = span(gap_s) if gap_s >= 10 else f"{gap_s:.2g} s"
        text = f"Nothing was recorded for {length}, from {span(self.time_s)} into the test."
        if gap_s > LONGEST_GAP_S and self._session.recipe.wetting:
            text += " So this test cannot count as a withstand."
        return RecordsMissed(text=f"{text} {segment.lost}".strip(), time_s=self.time_s, gap_s=gap_s)

    def add(self, segment: Segment) -> list[tuple[Position, RecordResult]]:
        time_s = max(segment.start_s - self._origin_s, self.time_s)
        self.time_s = time_s + segment.duration_s
        for position in self.positions:
            is_overloaded = bool(position.end) and _is_overloaded(position, segment)
            before_s = self._overloaded_s[position]
            self._overloaded_s[position] = before_s + segment.duration_s if is_overloaded else 0
        return [(each, result) for each in self.active for result in each.add(segment, time_s)]

    @property
    def overload(self) -> str:
        """Why the voltage must go off for a specimen whose test has ended; empty if it need not."""
        for position, seconds in self._overloaded_s.items():
            if seconds >= RELAY_S:
                return (
                    f"{position.name} still carries a large current, though its test has ended."
                    " It has to be disconnected."
                )
        return ""

    @contextmanager
    def serving(self, end: Ender, after: Callable[[Interrupt | None], None]) -> Iterator[None]:
        """Inside, each wait does what the operator has asked for, and then calls `after`."""

        def serve(waiting: deque[ExposureRequest]) -> None:
            while waiting:
                match request := waiting.popleft():
                    case AddNote(text) if text.strip():
                        self._session.journal.post(Noted(text=text.strip(), time_s=self.time_s))
                    case Interrupt():
                        after(request)
                    case TakeOutRequest() | EndTest() if self._end_as_asked(request, end):
                        after(None)

        with self._session.requests.of_exposure() as waiting:
            self._context.watchers.append(watcher := lambda: serve(waiting))
            try:
                yield
            finally:
                self._context.watchers.remove(watcher)

    def show(
        self,
        kilovolts: float,
        under_voltage_s: float,
        planned_s: float,
        coverage: float,
        is_counting: bool,
    ) -> None:
        recipe = self._session.recipe
        status = ExposureStatus(
            title=recipe.name,
            kilovolts=kilovolts,
            positions=tuple(position.status() for position in self.positions),
            under_voltage_s=under_voltage_s,
            planned_s=planned_s,
            coverage=coverage,
            is_counting=is_counting,
            can_interrupt=recipe.long_test is not None,
            time_s=self.time_s,
            limit_ma=recipe.long_test.limit_ma if recipe.long_test else None,
        )
        self._context.show(exposure=status)

    def _end_as_asked(self, request: TakeOutRequest | EndTest, end: Ender) -> bool:
        chosen, why, refusal = self.active, ENDED_EARLY, ""
        if isinstance(request, TakeOutRequest):
            chosen = [each for each in chosen if each.number == request.position]
            why = SEEN_TO_FAIL if request.failed else TAKEN_OUT
            refusal = "" if chosen else f"No specimen is under test at position {request.position}."
        if not request.reason.strip():
            refusal = refusal or "Say why the test ends. The reason goes into its journal."
        if refusal:
            self._session.requests.refused(refusal)
            return False
        for position in chosen:
            end(position, why, request.reason.strip())
        return True

    def _is_switched_on(self, position: Position, segment: Segment, kilovolts: float) -> bool:
        stretch = position.stretch_of(segment, 0.0)
        if stretch.clipped or not (seen := stretch.measurement):
            return stretch.clipped
        if seen.measured_kv is None:
            return bool(
                seen.metrics.harmonics_a[0] * 1e3 >= self._session.recipe.record.min_current_ma
            )
        current = stretch.waveform.channel(CURRENT).values
        highest_a = cycle_rms(current, stretch.raw.rate, stretch.mains_hz).max(initial=0)
        is_shorted = highest_a > HALF * position.monitor.circuit.short_circuit_a
        return bool(is_shorted) or seen.measured_kv >= SWITCHED_ON * kilovolts


def _is_overloaded(position: Position, segment: Segment) -> bool:
    stretch, circuit = position.stretch_of(segment, 0.0), position.monitor.circuit
    most_ma = circuit.limit_ma or HALF * circuit.short_circuit_a * 1e3
    if stretch.clipped:  # The true current is not known, and a short circuit is nearly square.
        most_ma = min(most_ma, 0.8 * stretch.peak_ma)
    return stretch.alternating_ma >= most_ma
