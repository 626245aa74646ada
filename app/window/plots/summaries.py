"""Harmonics and trends."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from app.plotting import outline
from app.window.plots.axes import age_ticks, number, round_up
from app.window.plots.plot import Curve, Plot, steady_range
from app.window.theme import colours
from creepage.waveform import Samples

ORDERS_SHOWN = 15
SPANS_S = (30, 60, 120, 300, 600, 1_800, 3_600, 7_200, 21_600, 43_200, 86_400)
MARK_GAP_PX = 64


def _odd_orders(low: float, high: float, pixels: float) -> list[tuple[float, str]]:
    return [(order, str(order)) for order in range(3, ORDERS_SHOWN + 1, 2)]


class HarmonicsPlot(Plot):
    def __init__(self) -> None:
        super().__init__("Harmonics", _odd_orders, "%")
        self._orders = np.arange(2, ORDERS_SHOWN + 1)
        self.percent, self._top = np.zeros(len(self._orders)), 0.0
        self._bars = pg.BarGraphItem(x=self._orders, height=0, width=0.6, pen=pg.mkPen(None))
        self.view.addItem(self._bars, ignoreBounds=True)
        self.view.setXRange(1.3, ORDERS_SHOWN + 0.7, padding=0)
        self.recolour()

    def show_harmonics(self, amperes: Samples) -> None:
        self.percent = np.nan_to_num(100 * amperes[1:ORDERS_SHOWN] / (amperes[0] or 1))
        self._bars.setOpts(height=self.percent)
        if not 0.4 * self._top <= (highest := max(self.percent.max(), 2.0)) <= self._top:
            self._top = round_up(1.1 * highest, (1, 1.5, 2, 3, 5, 7.5, 10))
            self.view.setYRange(0, self._top, padding=0)
        self.show_hint("")
        self.read_under_pointer()

    def reading_at(self, x: float, y: float) -> str:
        order = min(max(round(x), 2), ORDERS_SHOWN)
        return f"Harmonic {order}: {self.percent[order - 2]:.1f} %"

    def recolour(self) -> None:
        super().recolour()
        self._bars.setOpts(brush=colours().current)


class TrendPlot(Plot):
    """One quantity against the time before now, with marks where captures were stored."""

    def __init__(self, name: str, unit: str, least_range: float) -> None:
        super().__init__(name, age_ticks, unit)
        self._unit, self._least_range = unit, least_range
        self._curve = Curve(bold=True)
        self.view.addItem(self._curve, ignoreBounds=True)
        self.ages, self.values = np.empty(0), np.empty(0)
        self.marks: Sequence[tuple[int, str]] = ()
        self._span_s, self._height = 0.0, (0.0, 0.0)
        self.recolour()

    def show_points(
        self, ages_s: Samples, values: Samples, marks: Sequence[tuple[int, str]] = ()
    ) -> None:
        """Oldest first. A mark is the number of a point, and its text."""
        self.ages, self.values, self.marks = ages_s, values, marks
        oldest_s = ages_s.max()
        span_s = next((s for s in SPANS_S if s >= oldest_s), 86_400 * (oldest_s // 86_400 + 1))
        if span_s != self._span_s:
            self._span_s = span_s
            self.view.setXRange(-span_s, 0, padding=0)
        low, high = values.min(), values.max()
        spare = max(0, max(self._least_range, 0.05 * high) - (high - low)) / 2
        if (height := steady_range(self._height, low - spare, high + spare)) != self._height:
            self._height = height
            self.view.setYRange(*height, padding=0)
        places, shown = outline(values, max(100, round(self.view.width())))
        self._curve.setData(-ages_s[places.astype(np.intp)], shown)
        self.show_hint("")

    def reading_at(self, x: float, y: float) -> str:
        nearest = np.abs(self.ages + x).argmin()
        return f"{number(self.values[nearest], 4)} {self._unit}"

    def recolour(self) -> None:
        super().recolour()
        self._curve.setPen(colours().current)

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        if not self.hint and len(self.values):
            self._draw_marks(painter)
        super().drawForeground(painter, exposed)

    def _draw_marks(self, painter: QPainter) -> None:
        theme, area = colours(), self.view.sceneBoundingRect()
        painter.save()
        painter.setClipRect(area)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self.bottom.style["tickFont"])
        free_x = area.right() + MARK_GAP_PX
        for point, text in [(-1, ""), *reversed(self.marks)]:
            at = self.view.mapViewToScene(QPointF(-self.ages[point], self.values[point]))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.good if text else theme.current))
            painter.drawEllipse(at, *[4.0 if text else 2.5] * 2)
            middle = min(max(at.x(), area.left() + 30), area.right() - 30)
            if text and middle <= free_x - MARK_GAP_PX:
                free_x = middle
                top = at.y() + 5 if at.y() < area.top() + 20 else at.y() - 19
                painter.setPen(QColor(theme.muted))
                box = QRectF(middle - 50, top, 100, 14)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
        painter.restore()
