"""The lines of a test's list of events, each with the stored waveform that shows it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from creepage.campaign.records import Capture, Run
from creepage.campaign.store import Campaign
from creepage.monitoring.course import Course
from creepage.monitoring.events import FLASHOVER, OVER_LIMIT
from creepage.monitoring.warning import DANGER, FORECAST, STAGE_WORDS, Change
from creepage.waveform import Samples
from protocols.engine.wetting_course import CourseEvent, EventKind, course_events, stored_waveforms
from protocols.journal.history import History
from protocols.wording import span

#: Kind → the name of its colour in the theme.
COLOURS = {FLASHOVER: "bad", OVER_LIMIT: "bad", DANGER: "bad", FORECAST: "voltage"}


@dataclass(frozen=True)
class EventLine:
    #: From switch-on.
    time_s: float
    name: str
    detail: str = ""
    capture: str | None = None
    #: Only a warning or a flashover has one.
    colour: str = ""
    #: In a test of several. None for what befell them all.
    position: int | None = None


@dataclass(frozen=True)
class Timeline:
    events: Sequence[EventLine] = ()
    #: Every stored waveform, also those that were kept at intervals.
    waveforms: Sequence[EventLine] = ()
    #: Gaps and interruptions by their name, where the trend cannot tell them itself.
    bands: Mapping[str, Samples] = field(default_factory=dict)


def event_line(time_s: float, kind: str, detail: str = "", capture: str | None = None) -> EventLine:
    return EventLine(time_s, kind.capitalize(), detail, capture, COLOURS.get(kind, ""))


def stage_lines(changes: Sequence[Change]) -> list[EventLine]:
    return [event_line(c.time_s, STAGE_WORDS[c.alert.stage], c.alert.rule) for c in changes]


def gap_lines(course: Course) -> list[EventLine]:
    return [
        EventLine(start_s, f"Gap of {span(end_s - start_s)}", "Nothing was recorded.")
        for start_s, end_s in course.gaps.tolist()
    ]


def read_timeline(campaign: Campaign, run_id: str) -> Timeline:
    history = History(campaign, campaign.get(Run, run_id))
    captures = stored_waveforms(history)
    return timeline_of(course_events(history, captures), captures)


def timeline_of(events: Sequence[CourseEvent], captures: Sequence[Capture]) -> Timeline:
    """Without the gaps, which the trend knows also where no journal names them."""
    if not captures:
        return Timeline()
    waveforms = {
        c.id: EventLine(c.at - captures[0].at, c.note.capitalize(), capture=c.id) for c in captures
    }
    lines = [EventLine(0, "Voltage on", capture=captures[0].id)]
    for event in events:
        if event.kind is EventKind.FLASHOVER and event.capture_before:
            time_s = waveforms[event.capture_before].time_s
            lines.append(EventLine(time_s, "Before the flashover", capture=event.capture_before))
        if event.kind is EventKind.END:
            lines.append(EventLine(event.time_s, f"End: {event.cause}", event.text, event.capture))
        elif event.kind is not EventKind.GAP:
            # Older journals have other words for no warning.
            detail = "" if event.kind is EventKind.NO_WARNING else event.text
            lines.append(event_line(event.time_s, event.kind, detail, event.capture))
    return Timeline(lines, list(waveforms.values()))
