"""What the views of a test share: its events, each with its waveform, and its surges."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from app.window.jobs import BackgroundWorker
from app.window.plots.axes import elapsed_text
from app.window.plots.elapsed import ElapsedPlot, Mark
from app.window.plots.panels import Panel, side_by_side, stacked
from app.window.plots.surges import SurgePlot
from app.window.wetting.events import EventList
from app.window.wetting.timeline import EventLine, Timeline
from app.window.wetting.waveform import WaveformPanel
from app.window.widgets import Text
from app.window.workspace import Workspace

PICK_AN_EVENT = "Choose an event, or double-click the trend, to see a stored waveform."
NO_SURGES_YET = "The surges are counted here."


class TimelineView(QWidget):
    #: The user has opened an event, so the waveform is no longer the live one.
    event_opened = Signal()

    def __init__(
        self,
        workspace: Workspace,
        reader: BackgroundWorker,
        plot: ElapsedPlot,
        waveform: WaveformPanel,
    ) -> None:
        super().__init__()
        self._workspace, self._reader, self._plot = workspace, reader, plot
        self.timeline = Timeline()
        self.waveform, self.events, self.surges = waveform, EventList(), SurgePlot()
        self.surge_title = Text("Surges", "heading", wrap=False)
        self.events.opened.connect(self.open_event)
        plot.picked.connect(self._open_nearest)
        reader.failed.connect(waveform.clear)

    def clear(self, hint: str) -> None:
        self.forget_event()
        self.surges.show_hint(NO_SURGES_YET)
        self.waveform.clear(PICK_AN_EVENT)
        self.show_timeline(Timeline())

    def show_timeline(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.events.show_events([*timeline.events, *self._gap_lines()])
        self._mark_events()

    def open_event(self, event: EventLine) -> None:
        self.event_opened.emit()
        self._reader.forget()
        self._plot.bring_into_view(event.time_s)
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
        places = [at for at, event in enumerate(events) if event.capture and self._is_own(event)]
        best = min(places, key=lambda place: events[place].colour != "bad", default=None)
        if best is not None and (item := self.events.topLevelItem(best)):
            self.events.setCurrentItem(item)
        else:
            self.forget_event()
            self.waveform.clear(PICK_AN_EVENT)

    def forget_event(self) -> None:
        self._reader.forget()
        self.events.clearSelection()
        self._plot.point_at(None)

    def _gap_lines(self) -> list[EventLine]:
        """For gaps that the timeline does not list."""
        return []

    def _is_own(self, event: EventLine) -> bool:
        """It is of the specimen that is on show."""
        return True

    def _mark_events(self) -> None:
        events = filter(self._is_own, self.timeline.events)
        marks = (Mark(event.time_s, event.colour or "edge") for event in events)
        # The warnings come last, to be drawn on top.
        self._plot.marks = sorted(marks, key=lambda m: (m.colour != "edge", m.colour == "bad"))
        self._plot.viewport().update()

    def _open_nearest(self, time_s: float) -> None:
        if waveforms := list(filter(self._is_own, self.timeline.waveforms)):
            self.events.clearSelection()
            self.open_event(min(waveforms, key=lambda each: abs(each.time_s - time_s)))

    def _panels(self, trend: Panel, trend_share: int, waveforms: bool = True) -> QWidget:
        surges = Panel(self.surges, self.surge_title)
        surges.note.setText("by peak, in mA")
        events = Panel(self.events, Text("Events", "heading", wrap=False))
        rest = 100 - trend_share
        if waveforms:
            events.note.setText("each opens its waveform")
            left = stacked({trend: trend_share, self.waveform: rest})
        else:
            left = stacked({trend: 1})
            self.waveform.setParent(self)
            self.waveform.hide()
        return side_by_side({left: 68, stacked({surges: trend_share, events: rest}): 32})
