"""The Bench page's plots. They skip frames that come faster than they can be drawn."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QStackedWidget, QTabBar, QWidget

from app.plotting import plot_band
from app.window.jobs import BackgroundWorker
from app.window.plots.images import ImagePlot, Picture, in_decibels, in_degrees
from app.window.plots.signal_view import ROWS, SignalView
from app.window.plots.summaries import HarmonicsPlot, TrendPlot
from app.window.plots.traces import PlotTrace
from app.window.widgets import Text, column, row
from creepage.analysis.cycles import analysis_record
from creepage.analysis.metrics import Metrics
from creepage.analysis.spectrogram import cross_spectrogram
from creepage.waveform import CURRENT
from protocols.bench.display import Display, Frame

VIEWS = ("Stockwell", "Cross-Stockwell magnitude", "Cross-Stockwell phase")
ZOOM_CYCLES = 10


class LivePlots(QWidget):
    def __init__(self, display: Display) -> None:
        super().__init__()
        self._display = display
        self._frame: Frame | None = None
        self._summarised: object = None
        self.signal = SignalView(self)
        self.cross = (ImagePlot(VIEWS[1], "magma"), ImagePlot(VIEWS[2], "CET-C2"))
        self.harmonics = HarmonicsPlot()
        self.rms = TrendPlot("RMS trend", "Time, s", "RMS, mA")
        self.climate = TrendPlot("Climate trend", "Time, h", "°C, %RH", ("°C", "%RH"))
        self.figures, self._note = Text(look="heading", wrap=False), Text(look="muted", wrap=False)
        self.figures.setMinimumWidth(100)
        self._note.setMinimumWidth(100)
        self.zoom = QCheckBox(f"{ZOOM_CYCLES} c&ycles")
        self.zoom.setChecked(True)
        self.zoom.toggled.connect(self._apply_zoom)
        self.views, images = QTabBar(expanding=False, drawBase=False), QStackedWidget()
        for name, image in zip(VIEWS, (self.signal.spectrogram, *self.cross), strict=True):
            self.views.addTab(name)
            images.addWidget(image)
        self.views.currentChanged.connect(images.setCurrentIndex)
        self.views.currentChanged.connect(self._show_cross)
        self._cross_worker = BackgroundWorker(self)
        self._cross_worker.failed.connect(self._note.setText)
        summaries = row(self.harmonics, self.rms, self.climate)
        top, tabs = row(self.figures, self.zoom), row(self.views, self._note)
        top.setStretch(0, 1)
        tabs.setStretch(1, 1)
        self.setLayout(layout := column(top, self.signal.waveform, tabs, images, summaries))
        for place, share in ((1, 30), (3, 42), (4, 28)):
            layout.setStretch(place, share)
        for interval, act in ((4, self._draw_frame), (250, self._summarise)):
            timer = QTimer(self, interval=interval)
            timer.timeout.connect(act)
            timer.start()

    def _draw_frame(self) -> None:
        frame = self._display.frame
        if frame is self._frame or self.signal.busy or not self.isVisible():
            return
        first, self._frame = self._frame is None, frame
        if frame is None:
            self.signal.clear()
        else:
            milliamperes = frame.waveform.channel(CURRENT).scaled(1e3, CURRENT, "mA").values
            self.signal.show_signal(
                PlotTrace("", milliamperes, frame.waveform.rate), "Current", "mA"
            )
            if first:
                self._apply_zoom()
        self._show_cross()

    def _apply_zoom(self) -> None:
        if self._frame and self.zoom.isChecked():
            stop_s = ZOOM_CYCLES / self._frame.metrics.fundamental_hz
            self.signal.waveform.view.setXRange(0, stop_s, padding=0)
        else:
            self.signal.waveform.show_all()

    def _show_cross(self) -> None:
        if not (view := self.views.currentIndex()):
            self._note.setText("")
            return
        plot, frame = self.cross[view - 1], self._frame
        if frame is None or frame.reference is None:
            self._note.setText("Needs a coated specimen and its clean reference.")
            plot.show_picture(None)
            return

        def draw(picture: Picture) -> None:
            plot.span(picture.area.right())
            plot.show_picture(picture)

        self._note.setText("Against the clean reference, on aligned cycles.")
        self._cross_worker.submit(lambda: _cross_picture(frame, phase=view == 2), draw)

    def _summarise(self) -> None:
        display, frame = self._display, self._frame
        rms, climate = display.rms_trend.copy(), display.climate_trend.copy()
        state = (frame and frame.at, rms and rms[-1], climate and climate[-1])
        if state == self._summarised or not self.isVisible():
            return
        self._summarised = state
        self.rms.show_points(rms, per_unit_s=1, gain=1e3)
        self.climate.show_points(climate, per_unit_s=3600)
        self.figures.setText(_figures(frame.metrics) if frame else "No record yet")
        if frame:
            self.harmonics.show_harmonics(frame.metrics.harmonics_a)


def _cross_picture(frame: Frame, phase: bool) -> Picture:
    assert frame.reference is not None
    coated, clean = analysis_record(frame.waveform), analysis_record(frame.reference)
    band = plot_band(coated.rate, len(coated.current) / coated.rate)
    cross = cross_spectrogram(
        coated.current * 1e3, clean.current * 1e3, coated.rate, *band, ROWS, 500
    )
    return in_degrees(cross) if phase else in_decibels(cross, "mA²", per_decade=10)


def _figures(metrics: Metrics) -> str:
    parts = [
        f"RMS {metrics.rms_a * 1e3:.3f} mA",
        f"Peak {metrics.peak_a * 1e3:.3f} mA",
        f"THD {metrics.thd * 100:.1f} %",
        f"{metrics.fundamental_hz:.2f} Hz",
    ]
    if metrics.voltage_rms_v is not None:
        parts.append(f"{metrics.voltage_rms_v / 1e3:.4g} kV")
    if metrics.phase_deg is not None:
        parts.append(f"Phase {metrics.phase_deg:.1f}°")
    return "    ".join(parts)
