"""How a long test, or a wetting test of several specimens, went: its totals and its events."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from creepage.campaign.records import Capture, Outcome, Run, Series
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.monitoring.recount import current_outcomes
from creepage.monitoring.warning import STAGE_WORDS
from protocols.engine.measured import measured_so_far
from protocols.engine.voltage_time import Interruption, VoltageTime, long_totals
from protocols.journal.events import (
    AlertChanged,
    Interrupted,
    Logged,
    Noted,
    Observed,
    RecordsMissed,
    Stored,
    UnderVoltage,
    WettingEnded,
)
from protocols.journal.history import History, exposure_runs
from protocols.recipes.recipe import Recipe

#: A record starts a little before the waveform that it was mostly read from.
SAME_RECORD_S = 1.1
_OF_ALL = (UnderVoltage, Interrupted, RecordsMissed, Noted)
_OF_ONE = (Observed, AlertChanged, WettingEnded)


class Happening(StrEnum):
    """The kinds of event, besides the monitor's own events and its stages of warning."""

    UNDER_VOLTAGE = "under voltage"
    INTERRUPTED = "interrupted"
    GAP = "gap"
    NOTE = "note"
    END = "end"
    WAVEFORM = "waveform"


@dataclass(frozen=True)
class ExposureEvent:
    #: From the test's first record, and by the calendar.
    time_s: float
    at: float
    kind: str
    text: str
    #: None for an event of all positions.
    run: str | None = None
    position: int | None = None
    #: The id of its waveform, if one was kept.
    capture: str | None = None
    #: Only a gap has a length.
    duration_s: float = 0.0
    #: Why the test ended. Only an end has it.
    cause: str = ""


@dataclass(frozen=True)
class PositionCourse:
    run: Run
    #: None until its test has ended and been judged.
    outcome: Outcome | None
    #: As `describe_totals` reads them.
    totals: Mapping[str, Any]
    #: Of a long test, up to this position's own end.
    interruptions: list[Interruption]
    #: Every waveform that was kept, each with the reason as its text.
    waveforms: list[ExposureEvent]


@dataclass(frozen=True)
class ExposureCourse:
    recipe: Recipe
    #: None if nothing has been recorded.
    started_at: float | None
    positions: list[PositionCourse]
    #: In order of time. Warnings are as they were given, also after a correction.
    events: list[ExposureEvent]

    @property
    def gaps(self) -> list[ExposureEvent]:
        return [event for event in self.events if event.kind == Happening.GAP]

    @property
    def notes(self) -> list[ExposureEvent]:
        return [event for event in self.events if event.kind == Happening.NOTE]

    @property
    def interruptions(self) -> list[Interruption]:
        return max((each.interruptions for each in self.positions), key=len)


def event_of(logged: Logged[Any], position: int | None = None) -> ExposureEvent | None:
    """None for an entry that is no event of the test itself. `position` is that of its run."""
    event = logged.event
    if not isinstance(event, _OF_ALL + _OF_ONE) or event.time_s is None:
        return None
    found = ExposureEvent(event.time_s, logged.at, Happening.NOTE, event.text)
    own = replace(found, run=logged.run, position=position)
    match event:
        case UnderVoltage():
            return replace(found, kind=Happening.UNDER_VOLTAGE)
        case Interrupted():
            return replace(found, kind=Happening.INTERRUPTED)
        case RecordsMissed():
            return replace(found, kind=Happening.GAP, duration_s=event.gap_s)
        case Observed():
            return replace(own, kind=event.event)
        case AlertChanged():
            return replace(own, kind=STAGE_WORDS[event.stage])
        case WettingEnded():
            return replace(own, kind=Happening.END, cause=event.end)
    return replace(found, text=f"{event.text} ({logged.operator})")


def with_waveform(event: ExposureEvent, waveforms: Sequence[ExposureEvent]) -> ExposureEvent:
    """`waveforms` are those of the event's own position, in order of time."""
    # An end is dated by the end of its record, and any other event by the start.
    latest_s = event.time_s + (0.0 if event.kind == Happening.END else 0.5)
    at = bisect_right(waveforms, latest_s, key=lambda each: each.time_s) - 1
    if event.run and at >= 0 and event.time_s - waveforms[at].time_s <= SAME_RECORD_S:
        return replace(event, capture=waveforms[at].capture)
    return event


def exposure_course(campaign: Campaign, run_id: str, *, alone: bool = False) -> ExposureCourse:
    """Of this run and, unless `alone`, the others of its exposure. It may still be running."""
    run = campaign.get(Run, run_id)
    histories = [
        History(campaign, each) for each in ([run] if alone else exposure_runs(campaign, run))
    ]
    if not histories[0].recipe.watched:
        raise CreepageError(f"Run {run.id} is a test at steady state. Choose another.")
    positions, events = [], []
    shared: list[ExposureEvent] = []
    for history in histories:
        positions.append(course := _position_course(history))
        own = _events(history, course.waveforms)
        events += [event for event in own if event.run]
        shared = max(shared, [event for event in own if not event.run], key=len)
    firsts = (campaign.find(Series, run=each.run.id) for each in histories)
    started_at = next((series.at for series in firsts if series), None)
    # An interruption is journalled once it is known, which after a crash is much later.
    dated = (
        replace(each, at=started_at + each.time_s)
        if started_at and each.kind in (Happening.INTERRUPTED, Happening.GAP)
        else each
        for each in shared
    )
    ordered = sorted([*dated, *events], key=lambda event: event.time_s)
    return ExposureCourse(histories[0].recipe, started_at, positions, ordered)


def _position_course(history: History) -> PositionCourse:
    campaign, run, time = history.campaign, history.run, VoltageTime.of(history)
    outcomes = current_outcomes(campaign, run=run.id)
    totals = outcomes[-1].summary if outcomes else measured_so_far(history).monitor.totals()
    if history.recipe.long_test and not outcomes:
        totals = long_totals(history.recipe, totals, time, history.end)
    captures = {capture.id: capture for capture in campaign.all(Capture, run=run.id)}
    waveforms = [
        ExposureEvent(
            time_s, capture.at, Happening.WAVEFORM, capture.note, run.id, run.position, capture.id
        )
        for stored in history.all(Stored)
        if (time_s := stored.event.time_s) is not None
        and (capture := captures.get(stored.event.capture))
    ]
    waveforms.sort(key=lambda event: event.time_s)
    outcome = outcomes[-1] if outcomes else None
    return PositionCourse(run, outcome, totals, time.interruptions, waveforms)


def _events(history: History, waveforms: list[ExposureEvent]) -> list[ExposureEvent]:
    """Those of all positions count only while this one was under test."""
    events = []
    for logged in history.in_order(*_OF_ALL, *_OF_ONE):
        if event := event_of(logged, history.run.position):
            events.append(with_waveform(event, waveforms))
            if event.kind == Happening.END:
                break
    return events
