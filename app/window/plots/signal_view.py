"""A waveform over its spectrogram, zooming together."""

from PySide6.QtCore import QObject

from app.plotting import plot_band
from app.window.jobs import BackgroundWorker
from app.window.plots.images import BAR_WIDTH_PX, ImagePlot, Picture, in_decibels
from app.window.plots.traces import PlotTrace, TracePlot
from creepage.analysis.spectrogram import ZoomableSpectrogram

ROWS, COLUMNS = 256, 1_000


class SignalView(QObject):
    """Owns the two plots, which a page lays out as it likes."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.waveform = TracePlot()
        self.spectrogram = ImagePlot("Stockwell spectrogram")
        self.waveform.item.setContentsMargins(2, 6, 8 + BAR_WIDTH_PX, 2)
        self._worker = BackgroundWorker(self)
        self._trace: PlotTrace | None = None
        self._unit = ""
        self._kept: tuple[PlotTrace, ZoomableSpectrogram] | None = None
        self.waveform.view.sigXRangeChanged.connect(self._zoomed)
        self.spectrogram.view.sigXRangeChanged.connect(
            lambda _, span: self._trace and self.waveform.view.setXRange(*span, padding=0)
        )

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def show_signal(self, trace: PlotTrace, quantity: str, unit: str, *beside: PlotTrace) -> None:
        self._trace = None  # No spectrogram for the zooms on the way.
        self.waveform.label_axes("Time, s", f"{quantity}, {unit}" if unit else quantity)
        self.waveform.show_traces([trace, *beside])
        self.spectrogram.span(self.waveform.duration_s)
        self._trace, self._unit = trace, unit
        self._zoomed()

    def clear(self) -> None:
        self._trace = self._kept = None
        self.waveform.show_traces([])
        self.spectrogram.show_picture(None)

    def _zoomed(self) -> None:
        if trace := self._trace:
            start_s, stop_s = self.waveform.view.viewRange()[0]
            self.spectrogram.view.setXRange(start_s, stop_s, padding=0)
            unit = self._unit
            self._worker.submit(lambda: self._compute(trace, unit, start_s, stop_s), self._draw)

    def _compute(
        self, trace: PlotTrace, unit: str, start_s: float, stop_s: float
    ) -> Picture | None:
        if start_s >= trace.duration_s:
            return None
        kept = self._kept
        if not kept or kept[0] is not trace:
            band = plot_band(trace.rate, trace.duration_s)
            kept = self._kept = trace, ZoomableSpectrogram(trace.values, trace.rate, *band, ROWS)
        return in_decibels(kept[1].view(start_s, stop_s, COLUMNS), unit)

    def _draw(self, picture: Picture | None) -> None:
        if self._trace:
            self.spectrogram.show_picture(picture)
