"""An exposure's events as the lines of its list, and as the bands of its trend."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise

import numpy as np

from app.window.plots.elapsed import GAP, INTERRUPTED
from app.window.wetting.events import MOST_EVENTS
from app.window.wetting.timeline import COLOURS, EventLine, Timeline
from app.wording import calendar_time, short_span
from protocols.engine.exposure_course import (
    ExposureCourse,
    ExposureEvent,
    Happening,
    event_of,
    with_waveform,
)
from protocols.journal.events import Event, Logged, Stored

_OFF_THEN_ON = (Happening.INTERRUPTED, Happening.UNDER_VOLTAGE)
_BAND_EDGES = (Happening.GAP, *_OFF_THEN_ON)


def stored_timeline(course: ExposureCourse) -> Timeline:
    waveforms = chain.from_iterable(position.waveforms for position in course.positions)
    return _timeline(course.events[-MOST_EVENTS:], waveforms, course.events)


class LiveTimeline:
    """It keeps only the newest of each kind, so that weeks of events do not fill the memory."""

    def __init__(self) -> None:
        self._events = deque[ExposureEvent](maxlen=MOST_EVENTS)
        self._edges = deque[ExposureEvent](maxlen=MOST_EVENTS)
        self._waveforms = defaultdict[int | None, deque[ExposureEvent]](
            lambda: deque(maxlen=MOST_EVENTS)
        )
        self._is_new = False

    def take_stored(self, course: ExposureCourse) -> None:
        waveforms = chain.from_iterable(position.waveforms for position in course.positions)
        heard = chain(self._events, *self._waveforms.values())
        # What is stored has more detail than what was heard of it.
        found = {_identity(each): each for each in (*heard, *course.events, *waveforms)}
        for kept in (self._events, self._edges, self._waveforms):
            kept.clear()
        for event in sorted(found.values(), key=lambda event: event.time_s):
            self._add(event)

    def note(self, logged: Logged[Event], positions: Mapping[str, int]) -> None:
        """`positions` are by run."""
        entry, position = logged.event, positions.get(logged.run or "")
        event = event_of(logged, position)
        if isinstance(entry, Stored) and entry.time_s is not None:
            facts = ("waveform", logged.run, position, entry.capture)
            self._add(ExposureEvent(entry.time_s, logged.at, Happening.WAVEFORM, *facts))
        elif event:
            self._add(event)

    def news(self) -> Timeline | None:
        """None while nothing has changed."""
        if not self._is_new:
            return None
        self._is_new = False
        own = {
            position: sorted(kept, key=lambda event: event.time_s)
            for position, kept in self._waveforms.items()
        }
        # A waveform is stored a little after its event, and each run is told of a shared event.
        events = {_identity(event): event for event in self._events}.values()
        shown = [with_waveform(event, own.get(event.position, ())) for event in events]
        return _timeline(shown, chain.from_iterable(own.values()), self._edges)

    def _add(self, event: ExposureEvent) -> None:
        self._is_new = True
        if event.kind == Happening.WAVEFORM:
            self._waveforms[event.position].append(event)
            return
        self._events.append(event)
        if event.kind in _BAND_EDGES:
            self._edges.append(event)


def _identity(event: ExposureEvent) -> tuple[object, ...]:
    is_waveform = event.kind == Happening.WAVEFORM
    return (event.time_s, event.kind, event.run, event.capture if is_waveform else event.text)


def _timeline(
    events: Iterable[ExposureEvent],
    waveforms: Iterable[ExposureEvent],
    edges: Sequence[ExposureEvent],
) -> Timeline:
    gaps = {(e.time_s, e.time_s + e.duration_s) for e in edges if e.kind == Happening.GAP}
    switches = (event for event in edges if event.kind in _OFF_THEN_ON)
    interruptions = {
        (off.time_s, on.time_s)
        for off, on in pairwise(switches)
        if (off.kind, on.kind) == _OFF_THEN_ON
    }
    bands = {
        name: np.array(sorted(stretches), float).reshape(-1, 2)
        for name, stretches in ((INTERRUPTED, interruptions), (GAP, gaps))
    }
    kept = [
        EventLine(each.time_s, each.text.capitalize(), capture=each.capture, position=each.position)
        for each in waveforms
    ]
    return Timeline(list(map(_line, events)), kept, bands)


def _line(event: ExposureEvent) -> EventLine:
    names: dict[str, str] = {
        Happening.GAP: f"Gap of {short_span(event.duration_s)}",
        Happening.UNDER_VOLTAGE: event.text.removesuffix("."),
        Happening.NOTE: f"Note: {event.text}",
        Happening.END: f"End: {event.cause}",
    }
    return EventLine(
        event.time_s,
        names.get(event.kind, event.kind.capitalize()),
        f"{calendar_time(event.at)}. {event.text}",
        event.capture,
        COLOURS.get(event.kind, ""),
        event.position,
    )
