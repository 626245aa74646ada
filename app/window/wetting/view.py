"""The trend, the surges, the events and their waveforms."""

import math

from app.window.header.readings import current_figure, share_reading
from app.window.header.readout import Reading, Readout
from app.window.jobs import BackgroundWorker
from app.window.plots.axes import elapsed_text
from app.window.wetting.timeline import EventLine, gap_lines
from app.window.wetting.timeline_view import TimelineView
from app.window.wetting.trend import TrendPanel
from app.window.wetting.waveform import WaveformPanel
from app.window.widgets import Part, card, column, row
from app.window.workspace import Workspace
from creepage.monitoring.course import WettingFigures
from creepage.monitoring.warning import DANGER
from protocols.wording import span

READOUT_PX = 48


class WettingView(TimelineView):
    """Of one specimen. A page that has several gives it the one that is chosen."""

    def __init__(
        self,
        workspace: Workspace,
        reader: BackgroundWorker,
        *tools: Part,
        waveform: WaveformPanel | None = None,
        waveforms: bool = True,
    ) -> None:
        """`tools` stand beside the readouts. A file has no stored `waveforms`."""
        trend = TrendPanel()
        super().__init__(workspace, reader, trend.plot, waveform or WaveformPanel())
        self.trend, self._gaps = trend, 0
        self.figures: WettingFigures | None = None
        self.elapsed, self.recorded = Readout("Under voltage"), Readout("Recorded")
        self.peak, self.charge = Readout("Highest peak", "peak"), Readout("Charge")
        self._lay_out(tools, waveforms)

    def clear(self, hint: str) -> None:
        self.figures = None
        super().clear(hint)
        self.trend.clear(hint)
        for readout in (self.elapsed, self.recorded, self.peak, self.charge):
            readout.show_reading(Reading())

    def show_figures(self, figures: WettingFigures, limit_s: float | None = None) -> None:
        """With `limit_s`, the test is still going on."""
        self.figures = figures
        self.trend.show_figures(figures, growing=limit_s is not None)
        if figures.surges:
            was_steady = figures.course.warns_from_s(DANGER, figures.danger_ma) > 0
            red_from_ma = math.inf if was_steady else figures.danger_ma
            self.surges.show_counts(figures.bins_ma, figures.surges, red_from_ma)
        self.surges.show_hint("" if figures.surges else "Counting surges needs the waveform.")
        of = f"of {span(limit_s)}" if limit_s else ""
        self.elapsed.show_reading(Reading(((elapsed_text(figures.elapsed_s), of),)))
        self.recorded.show_reading(share_reading(figures.coverage))
        if math.isfinite(figures.peak_ma):
            size, unit = current_figure(figures.peak_ma / 1e3)
            self.peak.show_reading(Reading(((">" * figures.clipped + size, unit),)))
        if (charge_c := figures.course.charge_c) is not None and len(charge_c):
            size, unit = current_figure(float(charge_c[-1]))
            self.charge.show_reading(Reading(((size, unit.replace("A", "C")),)))
        if len(figures.course.gaps) != self._gaps:
            self.show_timeline(self.timeline)

    def _gap_lines(self) -> list[EventLine]:
        gaps = gap_lines(self.figures.course) if self.figures else []
        self._gaps = len(gaps)
        return gaps

    def _lay_out(self, tools: tuple[Part, ...], waveforms: bool) -> None:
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
        self.setLayout(layout := column(strip, self._panels(self.trend, 56, waveforms)))
        layout.setSpacing(8)
        layout.setStretch(1, 1)
