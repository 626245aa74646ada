"""A file's analysis, as the plots of a wetting test show it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from app.window.forms import Values
from app.window.plots.axes import elapsed_text
from app.window.wetting.timeline import EventLine, Timeline, event_line, stage_lines
from creepage.monitoring.course import Course, WettingFigures
from creepage.monitoring.recording import analyse_recording
from creepage.monitoring.recording_setup import RecordingSetup
from creepage.monitoring.replay import WarningReplay, replay_file
from creepage.monitoring.warning import DANGER_PEAK_MA
from creepage.progress import Progress
from creepage.readers.series import PEAK, RMS
from creepage.units import optional_quantity
from protocols.engine.wetting_course import EventKind
from protocols.prompts import Field

RECORDING_FIELDS = (
    Field("channels", "Current channels", hint="empty for all; or CH1, CH2"),
    Field("voltage_channel", "Voltage channel", hint="if the file does not say"),
    Field("voltage", "Test voltage", hint="empty to measure it", unit="kV"),
    Field("shunt", "Shunt", hint="for channels in volts", unit="Ω"),
    Field("unit", "Unit of the currents", hint="such as mA, if the file names none"),
    Field("interval", "Sample interval", hint="if the file has no times", unit="µs"),
    Field("series", "Series resistance", hint="to tell a flashover", unit="Ω"),
    Field("creepage", "Creepage", hint="for the critical current", unit="mm"),
    Field("bins", "Surge bins, mA", hint="1 5 10 20 50 100 250 500"),
)
LOGGED = {"as the header says, or else RMS": None, "RMS": RMS, "peak": PEAK}
LOG_FIELDS = (
    Field("interval", "Time between values", hint="if the file has no times", unit="s"),
    Field("unit", "Their unit", hint="such as mA, if the file names none"),
    Field("column", "Column", hint="its name or number, if there are several"),
    Field("values", "The values are", choices=tuple(LOGGED)),
)
GRAVEST_FIRST = (EventKind.FLASHOVER, EventKind.DANGER, EventKind.FORECAST)


@dataclass(frozen=True)
class ChannelContent:
    name: str
    figures: WettingFigures
    timeline: Timeline

    @property
    def first_s(self) -> dict[EventKind, float]:
        """When each of `GRAVEST_FIRST` that there was first came, in that order."""
        latest_first = sorted(self.timeline.events, key=lambda event: -event.time_s)
        times = {event.name.lower(): event.time_s for event in latest_first}
        return {kind: times[kind] for kind in GRAVEST_FIRST if kind in times}

    @property
    def gravity(self) -> list[bool]:
        return [kind in self.first_s for kind in GRAVEST_FIRST]

    @property
    def label(self) -> str:
        return ": ".join([self.name, *list(self.first_s)[:1]])

    @property
    def finding(self) -> str:
        firsts = (f"First {kind} at {elapsed_text(s)}." for kind, s in self.first_s.items())
        return " ".join(firsts) or "No warning and no flashover."


@dataclass(frozen=True)
class FileContent:
    channels: Sequence[ChannelContent]
    warnings: Sequence[str]


def naming_fields(message: str, fields: Sequence[Field]) -> str:
    """The readers name the command's options. In a form, those are fields."""
    labels = {f"--{field.name.replace('_', '-')}": f"“{field.label}”" for field in fields}

    def name(match: re.Match[str]) -> str:
        if match["option"] not in labels:
            return match[0]
        label = labels[match["option"]]
        return f"such as {match['value']} in {label}" if match["value"] else label

    message = re.sub(r"such as (?P<option>--[a-z-]+) (?P<value>'[^']*'|\w+)", name, message)
    return re.sub(r"(?P<option>--[a-z-]+)(?P<value>)", name, message)


def analysed(path: Path, typed: Values, progress: Progress) -> FileContent:
    found = analyse_recording(path, RecordingSetup.typed(**typed), progress, keep_course=True)
    channels = []
    for channel, table in zip(found.channels, found.tables(), strict=True):
        assert channel.recorder is not None
        figures = WettingFigures.of(channel.monitor, channel.recorder.course())
        firsts = channel.monitor.totals()["first_events_s"].items()
        events = [*(event_line(at_s, kind) for kind, at_s in firsts), *stage_lines(channel.changes)]
        channels.append(
            ChannelContent(channel.name, replace(figures, rows=table.rows), Timeline(events))
        )
    return FileContent(channels, found.warnings)


def replayed(path: Path, typed: Values, progress: Progress) -> FileContent:
    interval_s = optional_quantity(typed["interval"], "s", "the interval")
    unit_ma = optional_quantity(typed["unit"] and f"1 {typed['unit']}", "mA", "the unit")
    column, kind = typed["column"] or None, LOGGED[typed["values"]]
    found = replay_file(path, interval_s, unit_ma, progress, column=column, kind=kind)
    events: list[EventLine] = stage_lines(found.changes)
    if found.flashover_s is not None:
        detail = "To judge by the current alone."
        events.append(event_line(found.flashover_s, EventKind.FLASHOVER, detail))
    return FileContent([ChannelContent("", _log_figures(found), Timeline(events))], found.warnings)


def _log_figures(found: WarningReplay) -> WettingFigures:
    start_s, is_peak = found.time_s, found.kind == PEAK
    # A value holds until the next one, unless that is a gap away.
    end_s = np.append(start_s[1:], found.duration_s)
    before_gaps = np.searchsorted(start_s, [gap.time_s for gap in found.gaps]) - 1
    end_s[before_gaps] = start_s[before_gaps] + found.interval_s
    values = found.current_ma
    course = Course(start_s, end_s, None if is_peak else values, values if is_peak else None)
    firsts = {f"First {stage}": at_s for stage, at_s in found.first_s.items()}
    times = firsts | {"Flashover, to judge by the current alone": found.flashover_s}
    rows = [
        ("Values", f"{len(values):,} of {'peak' if is_peak else 'RMS'} current"),
        ("Time between values", f"{found.interval_s:.6g} s"),
        ("Highest value", f"{values.max():.4g} mA"),
        ("Baseline", "none" if found.baseline_ma is None else f"{found.baseline_ma:.4g} mA"),
        *((name, f"{elapsed_text(s)} ({s:.10g} s)") for name, s in times.items() if s is not None),
    ]
    return WettingFigures(
        course=course,
        elapsed_s=found.duration_s,
        coverage=1 - sum(gap.duration_s for gap in found.gaps) / found.duration_s,
        peak_ma=float(values.max()) if is_peak else math.nan,
        clipped=False,
        danger_ma=DANGER_PEAK_MA,
        rows=rows,
    )
