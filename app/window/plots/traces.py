"""Waveforms, reduced to the screen's pixels with their peaks kept."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from app.plotting import outline
from app.window.plots.axes import number, time_ticks, time_unit, value_ticks
from app.window.plots.plot import Curve, Plot, label_axis, steady_range
from app.window.theme import SERIES, colours
from creepage.waveform import Samples


@dataclass(frozen=True, eq=False)
class PlotTrace:
    name: str
    values: Samples
    rate: float
    unit: str = "mA"
    #: Where its first sample lies on the time axis.
    start_s: float = 0.0

    @property
    def duration_s(self) -> float:
        return len(self.values) / self.rate

    def at(self, seconds: float) -> float:
        sample = round((seconds - self.start_s) * self.rate)
        return float(self.values[min(max(sample, 0), len(self.values) - 1)])

    def outline(self, start_s: float, stop_s: float, pixels: int) -> tuple[Samples, Samples]:
        first = max(0, int((start_s - self.start_s) * self.rate))
        shown = self.values[first : max(first, int((stop_s - self.start_s) * self.rate) + 2)]
        places, values = outline(shown, pixels)
        return self.start_s + (first + places) / self.rate, values


def time_text(seconds: float, digits: int = 4) -> str:
    factor, unit = time_unit(abs(seconds) or 0.1)
    return f"{number(seconds * factor, digits)} {unit}"


class TracePlot(Plot):
    """Traces in one unit on the left axis, and perhaps the voltage on the right."""

    def __init__(self, name: str = "Waveform") -> None:
        super().__init__(name, time_ticks, "mA")
        self.traces: Sequence[PlotTrace] = ()
        self.voltage: PlotTrace | None = None
        self._curves: list[Curve] = []
        self._voltage_curve = Curve()
        self.view.addItem(self._voltage_curve, ignoreBounds=True)
        self._voltage_curve.setZValue(1)
        self._height = self._voltage_height = (0.0, 0.0)
        self.item.showAxis("right")
        self.item.setContentsMargins(0, 8, 14, 0)
        self.right.unlinkFromView()
        self.view.setMouseEnabled(x=True, y=False)
        self.view.sigXRangeChanged.connect(self._redraw)
        self.view.sigResized.connect(self._redraw)
        self.recolour()

    @property
    def extent(self) -> tuple[float, float]:
        if not self.traces:
            return 0.0, 1.0
        start_s = self.traces[0].start_s
        return start_s, start_s + max(trace.duration_s for trace in self.traces)

    def show_traces(self, traces: Sequence[PlotTrace], voltage: PlotTrace | None = None) -> None:
        before = [trace.name for trace in self.traces], self.voltage is None
        self.traces, self.voltage = traces, voltage
        if before != ([trace.name for trace in traces], voltage is None):
            self._make_curves()
        if traces:
            label_axis(self.left, traces[0].unit)
            self._fit_height()
            self._redraw()
            self.read_under_pointer()

    def show_all(self) -> None:
        self.view.setXRange(*self.extent, padding=0)

    def values_at(self, seconds: float) -> str:
        shown = [*self.traces[:1], *filter(None, [self.voltage])]
        return ", ".join(f"{number(trace.at(seconds), 4)} {trace.unit}" for trace in shown)

    def reading_at(self, x: float, y: float) -> str:
        return f"{time_text(x, 5)}: {self.values_at(x)}"

    def recolour(self) -> None:
        super().recolour()
        theme = colours()
        for curve, colour in zip(self._curves, itertools.cycle((theme.current, *SERIES[1:]))):
            curve.setPen(colour)
        self._voltage_curve.setPen(theme.voltage)
        self.left.setTextPen(theme.current if self.voltage else theme.muted)
        self.right.setTextPen(theme.voltage)

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        if len(self.traces) > 1:
            self._draw_legend(painter)
        super().drawForeground(painter, exposed)

    def _draw_legend(self, painter: QPainter) -> None:
        corner = self.view.sceneBoundingRect().topLeft() + QPointF(4, 3)
        painter.setFont(self.bottom.style["tickFont"])
        width = max(painter.fontMetrics().horizontalAdvance(f"━ {t.name} ") for t in self.traces)
        for place, (curve, trace) in enumerate(zip(self._curves, self.traces, strict=True)):
            box = QRectF(corner.x() + place % 4 * width, corner.y() + place // 4 * 15, width, 15)
            painter.fillRect(box, colours().card)
            painter.setPen(curve.opts["pen"])
            painter.drawText(box, f"━ {trace.name}")

    def _make_curves(self) -> None:
        for curve in self._curves:
            self.view.removeItem(curve)
        self._curves = [Curve(bold=len(self.traces) == 1) for _ in self.traces]
        for curve in self._curves:
            self.view.addItem(curve, ignoreBounds=True)
        self._voltage_curve.setVisible(self.voltage is not None)
        self.right.ticker = value_ticks if self.voltage else lambda *_: ()
        label_axis(self.right, self.voltage.unit if self.voltage else "")
        self.recolour()

    def _fit_height(self) -> None:
        low = min(trace.values.min() for trace in self.traces)
        high = max(trace.values.max() for trace in self.traces)
        if self.voltage:  # Both axes have their zero on the middle line.
            high = max(high, -low)
            low = -high
        if (height := steady_range(self._height, low, high)) != self._height:
            self._height = height
            self.view.setYRange(*height, padding=0)
        if self.voltage:
            self._fit_voltage(self.voltage.values, high / self._height[1])

    def _fit_voltage(self, values: Samples, current_share: float) -> None:
        """Drawn as tall as a current that is in phase with it, the voltage would hide that."""
        peak = max(values.max(), -values.min())
        low, high = steady_range(self._voltage_height, -peak, peak)
        if peak and abs(peak / high - current_share) < 0.06:
            high = peak / (current_share + (0.15 if current_share < 0.7 else -0.15))
            low = -high
        if (low, high) != self._voltage_height:
            self._voltage_height = low, high
            self.right.setRange(low, high)

    def _redraw(self) -> None:
        start_s, stop_s = self.view.viewRange()[0]
        pixels = max(200, round(self.view.width()))
        for curve, trace in zip(self._curves, self.traces, strict=True):
            curve.setData(*trace.outline(start_s, stop_s, pixels))
        if self.voltage and self._voltage_height[1]:
            times, values = self.voltage.outline(start_s, stop_s, pixels)
            (bottom, top), (low, high) = self._height, self._voltage_height
            self._voltage_curve.setData(
                times, bottom + (values - low) * (top - bottom) / (high - low)
            )
