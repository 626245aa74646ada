"""The cards of the positions, over the trends, surges, events and waveforms of the chosen one."""

from collections.abc import Callable, Sequence

from app.window.exposure.cards import PositionCards
from app.window.exposure.trend import Overview, PositionTrends
from app.window.jobs import BackgroundWorker
from app.window.plots.panels import GAP_PX
from app.window.tables import TableView
from app.window.theme import position_colour
from app.window.wetting.timeline import EventLine, Timeline
from app.window.wetting.timeline_view import TimelineView
from app.window.wetting.waveform import WaveformPanel
from app.window.widgets import column
from app.window.workspace import Workspace


class ExposureView(TimelineView):
    def __init__(
        self,
        workspace: Workspace,
        new_worker: Callable[[], BackgroundWorker],
        waveform: WaveformPanel,
        tables: Sequence[TableView] = (),
    ) -> None:
        trend = PositionTrends(new_worker(), tables)
        super().__init__(workspace, new_worker(), trend.plot, waveform)
        self.trend, self.cards, self.position = trend, PositionCards(), 1
        self.rows = column(self.cards, self._panels(trend, 53))
        self.rows.setSpacing(GAP_PX)
        self.rows.setStretch(1, 1)
        self.setLayout(self.rows)
        self.cards.chosen.connect(self._show_position)
        trend.overview_read.connect(self._show_overview)

    def clear(self, hint: str) -> None:
        super().clear(hint)
        self.trend.clear(hint)
        self.cards.show_faces(())

    def show_timeline(self, timeline: Timeline) -> None:
        self.trend.plot.bands = timeline.bands
        super().show_timeline(timeline)

    def show_surges(self, bins_ma: Sequence[float], counts: Sequence[int]) -> None:
        if counts:
            self.surges.show_counts(bins_ma, counts, colour=position_colour(self.position))
            self.surges.show_hint("")

    def open_event(self, event: EventLine) -> None:
        if event.position:
            self.cards.choose(event.position)
        super().open_event(event)

    def _is_own(self, event: EventLine) -> bool:
        return event.position in (None, self.position)

    def _show_position(self, position: int) -> None:
        self.position = position
        self.trend.plot.choose(position)
        self.surge_title.setText(f"Surges, position {position}")
        self._mark_events()

    def _show_overview(self, overview: Overview) -> None:
        self.cards.show_courses(overview.courses, overview.duration_s)
