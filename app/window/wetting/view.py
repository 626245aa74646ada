"""The trend, the surges, the events and their waveforms."""

import math
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from app.window.header.readings import current_figure
from app.window.header.readout import Reading, Readout
from app.window.jobs import BackgroundWorker
from app.window.plots.axes import elapsed_text
from app.window.plots.course import Mark
from app.window.plots.panels import Panel, side_by_side, stacked
from app.window.plots.surges import SurgePlot
from app.window.wetting.events import EventList
from app.window.wetting.timeline import EventLine, Timeline, gap_lines
from app.window.wetting.trend import TrendPanel
from app.window.wetting.waveform import WaveformPanel
from app.window.widgets import Part, Text, card, column, row
from app.window.workspace import Workspace
from creepage.monitoring.course import WettingFigures
from protocols.wording import span

PICK_AN_EVENT = "Choose an event, or double-click the trend, to see a stored waveform."
READOUT_PX = 48


class WettingView(QWidget):
    """Of one specimen. A page that has several gives it the one that is chosen."""

    #: The user has opened an event, so the waveform is no longer the live one.
    event_opened = Signal()

    def __init__(
        self, workspace: Workspace, reader: BackgroundWorker, *tools: Part, waveforms: bool = True
    ) -> None:
        """`tools` stand beside the readouts. A file has no stored `waveforms`."""
        super().__init__()
        self._workspace, self._reader = workspace, reader
        self.figures: WettingFigures | None = None
        self._timeline, self._gaps = Timeline(), 0
        self.elapsed, self.recorded = Readout("Under voltage"), Readout("Recorded")
        self.peak, self.charge = Readout("Highest peak", "peak"), Readout("Charge")
        self.trend, self.surges = TrendPanel(), SurgePlot()
        self.waveform, self.events = WaveformPanel(), EventList()
        self._lay_out(tools, waveforms)
        self.events.opened.connect(self.open_event)
        self.trend.plot.picked.connect(self._open_nearest)

    def clear(self, hint: str) -> None:
        self._reader.forget()
        self.figures = None
        self.trend.clear(hint)
        self.surges.show_hint("The surges are counted here.")
        self.waveform.clear(PICK_AN_EVENT)
        self.show_timeline(Timeline())
        for readout in (self.elapsed, self.recorded, self.peak, self.charge):
            readout.show_reading(Reading())

    def show_figures(self, figures: WettingFigures, limit_s: float | None = None) -> None:
        """With `limit_s`, the test is still going on."""
        self.figures = figures
        self.trend.show_figures(figures, growing=limit_s is not None)
        if figures.surges:
            self.surges.show_counts(figures.bins_ma, figures.surges, figures.danger_ma)
        self.surges.show_hint("" if figures.surges else "Counting surges needs the waveform.")
        of = f"of {span(limit_s)}" if limit_s else ""
        self.elapsed.show_reading(Reading(((elapsed_text(figures.elapsed_s), of),)))
        percent = math.floor(1000 * figures.coverage + 1e-6) / 10
        self.recorded.show_reading(Reading(((f"{percent:.1f}", "%"),)))
        if math.isfinite(figures.peak_ma):
            size, unit = current_figure(figures.peak_ma / 1e3)
            self.peak.show_reading(Reading(((">" * figures.clipped + size, unit),)))
        if (charge_c := figures.course.charge_c) is not None and len(charge_c):
            size, unit = current_figure(float(charge_c[-1]))
            self.charge.show_reading(Reading(((size, unit.replace("A", "C")),)))
        if len(figures.course.gaps) != self._gaps:
            self.show_timeline(self._timeline)

    def show_timeline(self, timeline: Timeline) -> None:
        gaps = gap_lines(self.figures.course) if self.figures else []
        self._timeline, self._gaps = timeline, len(gaps)
        self.events.show_events([*timeline.events, *gaps])
        marks = (Mark(e.time_s, e.colour or "edge") for e in timeline.events)
        # The warnings come last, to be drawn on top.
        self.trend.plot.marks = sorted(marks, key=lambda m: (m.colour != "edge", m.colour == "bad"))
        self.trend.plot.viewport().update()

    def open_event(self, event: EventLine) -> None:
        self.event_opened.emit()
        self._reader.forget()
        self.trend.bring_into_view(event.time_s)
        if event.capture is None:
            self.waveform.clear(f"{event.detail} No waveform was stored at this time.".strip())
            return
        self.waveform.clear("Reading the waveform…")
        caption = f"{event.name} · {elapsed_text(event.time_s)} · {event.capture}"
        show = partial(self.waveform.show_waveform, caption=caption)
        self._reader.submit(partial(self._workspace.campaign.waveform, event.capture), show)

    def open_worst_event(self) -> None:
        """The latest flashover or danger; without one, the latest event that has a waveform."""
        events = self.events.events
        places = [place for place, event in enumerate(events) if event.capture]
        best = min(places, key=lambda place: events[place].colour != "bad", default=None)
        if best is not None and (item := self.events.topLevelItem(best)):
            self.events.setCurrentItem(item)

    def forget_event(self) -> None:
        self._reader.forget()
        self.events.clearSelection()
        self.trend.plot.point_at(None)

    def _open_nearest(self, time_s: float) -> None:
        if waveforms := self._timeline.waveforms:
            self.events.clearSelection()
            self.open_event(min(waveforms, key=lambda each: abs(each.time_s - time_s)))

    def _lay_out(self, tools: tuple[Part, ...], waveforms: bool) -> None:
        self._reader.failed.connect(self.waveform.clear)
        readouts = row()
        for readout, share in (
            (self.elapsed, 5),
            (self.recorded, 3),
            (self.peak, 3),
            (self.charge, 3),
        ):
            readout.setFixedHeight(READOUT_PX)
            readouts.addWidget(readout, share)
        strip = card(line := row(readouts, *tools))
        line.setStretch(0, 1)
        strip.setContentsMargins(14, 8, 12, 4)
        surges = Panel(self.surges, Text("Surges", "heading", wrap=False))
        surges.note.setText("by peak, in mA")
        events = Panel(self.events, Text("Events", "heading", wrap=False))
        if waveforms:
            events.note.setText("each opens its waveform")
            left = stacked({self.trend: 56, self.waveform: 44})
        else:
            left = stacked({self.trend: 1})
            self.waveform.setParent(self)
            self.waveform.hide()
        panels = side_by_side({left: 68, stacked({surges: 56, events: 44}): 32})
        self.setLayout(layout := column(strip, panels))
        layout.setSpacing(8)
        layout.setStretch(1, 1)
