"""How one wetting test went: its trend, its surges and its events."""

from dataclasses import dataclass, replace
from enum import StrEnum

from creepage.campaign.records import Capture, Purpose, Run
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.monitoring.course import CourseRecorder, WettingFigures
from creepage.monitoring.monitor import ARCING, DRY_BAND, FLASHOVER, NO_VOLTAGE, SEVERE_ARCING
from creepage.monitoring.recount import current_outcomes
from creepage.monitoring.series import stored_series
from creepage.monitoring.warning import DANGER, FORECAST, SECURE, STAGE_WORDS
from protocols.bench.status import WettingStatus
from protocols.engine.measured import new_monitor
from protocols.journal.events import AlertChanged, RecordsMissed, WettingEnded
from protocols.journal.history import History, recipe_of

#: A journal entry belongs to a capture that ended at most this long before it.
SAME_RECORD_S = 5.0


class EventKind(StrEnum):
    ARCING = ARCING
    SEVERE_ARCING = SEVERE_ARCING
    DRY_BAND = DRY_BAND
    FLASHOVER = FLASHOVER
    NO_VOLTAGE = NO_VOLTAGE
    FORECAST = FORECAST
    DANGER = DANGER
    NO_WARNING = STAGE_WORDS[SECURE]
    GAP = "gap"
    END = "end"


@dataclass(frozen=True)
class CourseEvent:
    #: From switch-on.
    time_s: float
    kind: EventKind
    text: str
    #: The ids of its waveform and of the one just before, where they were kept.
    capture: str | None = None
    capture_before: str | None = None
    #: Only a gap has a length.
    duration_s: float = 0.0
    #: Why the test ended. Only the end has it.
    cause: str = ""


@dataclass(frozen=True)
class WettingCourse:
    figures: WettingFigures
    #: In order of time. Warnings are as they were given, also after a correction.
    events: list[CourseEvent]
    waveforms: list[Capture]


def wetting_course(campaign: Campaign, run_id: str) -> WettingCourse:
    """Also of a test that is still running, or that has no outcome yet."""
    run = campaign.get(Run, run_id)
    history, recipe = History(campaign, run), recipe_of(run)
    if recipe.wetting is None:
        raise CreepageError(f"Run {run.id} is not a wetting test. Choose another.")
    monitor = new_monitor(history)
    stored = stored_series(campaign, run.id, past_damage=True)
    outcomes = current_outcomes(campaign, run=run.id)
    if stored and not stored.series.every_cycle:
        course = stored.course_in_brief()
        totals = outcomes[-1].summary if outcomes else stored.counted(monitor)[0].totals()
    else:
        recorder = CourseRecorder(monitor.circuit.mains_hz)
        for record in stored.records() if stored else ():
            monitor.restore(record.result)
            recorder.add(record.result)
        course, totals = recorder.course(), monitor.totals()
    lost = [
        CourseEvent(
            loss.from_s,
            EventKind.GAP,
            loss.text,
            duration_s=(loss.to_s or loss.from_s) - loss.from_s,
        )
        for loss in (stored.losses() if stored else ())
    ]
    course = replace(course, lost_s=[each.time_s + each.duration_s / 2 for each in lost])
    # Which model followed the test is not stored, so its rules cannot be told afterwards.
    figures = WettingFigures.of_totals(totals, course, monitor.danger_ma)
    captures = stored_waveforms(history)
    events = sorted(course_events(history, captures) + lost, key=lambda event: event.time_s)
    return WettingCourse(figures, events, captures)


def stored_status(campaign: Campaign, run: Run) -> WettingStatus | None:
    """The test of a run that is resumed for its outcome. None if it has recorded nothing."""
    wanted = recipe_of(run).wetting
    if not (wanted and History(campaign, run).was_monitored):
        return None
    figures = wetting_course(campaign, run.id).figures
    return WettingStatus(run.specimen, run.id, None, figures, wanted.duration_min * 60)


def stored_waveforms(history: History) -> list[Capture]:
    return history.campaign.all(Capture, run=history.run.id, purpose=Purpose.MONITOR)


def course_events(history: History, captures: list[Capture]) -> list[CourseEvent]:
    """`captures` are the waveforms that the test stored."""
    if not captures:
        return []
    start = captures[0].at  # The first record is always kept.

    def ended_at(capture: Capture) -> float:
        return capture.at + capture.samples * capture.interval_s

    def event_at(at: float, kind: EventKind, text: str) -> CourseEvent:
        # A simulated scope is faster than its records, so their starts are compared.
        near = (c.id for c in reversed(captures) if c.at <= at <= ended_at(c) + SAME_RECORD_S)
        return CourseEvent(at - start, kind, text, next(near, None))

    events = []
    for before, capture in zip([None, *captures], captures, strict=False):
        adjacent = before and capture.at - ended_at(before) <= SAME_RECORD_S
        events += [
            CourseEvent(
                capture.at - start,
                EventKind(name),
                f"{name.capitalize()}.",
                capture.id,
                before.id if before and adjacent else None,
            )
            for name in capture.note.split(", ")
            if name in (ARCING, SEVERE_ARCING, DRY_BAND, FLASHOVER, NO_VOLTAGE)
        ]
    for alert in history.all(AlertChanged):
        kind = EventKind(STAGE_WORDS[alert.event.stage])
        events.append(event_at(alert.at, kind, alert.event.text))
    for gap in (logged.event for logged in history.all(RecordsMissed)):
        events.append(CourseEvent(gap.time_s, EventKind.GAP, gap.text, duration_s=gap.gap_s))
    for ended in history.all(WettingEnded):
        bands = [event for event in events if event.kind is EventKind.DRY_BAND]
        if ended.event.end == DRY_BAND and bands[1:] and bands[-1].capture == captures[-1].id:
            events.remove(bands[-1])  # The last waveform is kept for the end, not for a new band.
        end = event_at(ended.at, EventKind.END, ended.event.text)
        events.append(replace(end, cause=ended.event.end))
    return sorted(events, key=lambda event: event.time_s)
