"""The trend of a long test, with its limits, gaps and events."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from app.window.plots.axes import elapsed_text, elapsed_ticks, log_ticks, number, value_ticks
from app.window.plots.course_lines import (
    UNITS,
    Line,
    Quantity,
    broken_outline,
    has_every_cycle,
    lines_of,
)
from app.window.plots.plot import Curve, Plot, label_axis, steady_range
from app.window.theme import colours
from creepage.monitoring.course import Course
from creepage.monitoring.warning import DANGER_PEAK_MA
from creepage.waveform import Samples
from protocols.wording import span

#: The scope's blind time between two records is drawn once it is this wide.
BLIND_PX = 8
#: With no more than this on screen, each mains cycle is drawn.
CYCLES_WITHIN_S = 15.0
LEAST_SPAN_S = 1.0
#: The log axis shows no more than this, and nothing below that current.
MOST_DECADES, LEAST_MA = 5, 1e-3
#: The limits are left out where the current stays this many decades below them.
FAR_DECADES = 2
MOST_GAPS = 150


@dataclass(frozen=True)
class Mark:
    time_s: float
    #: Names one of the theme's.
    colour: str


class CoursePlot(Plot):
    #: The user has moved or zoomed it.
    zoomed = Signal()
    #: The user has asked for the whole test again.
    unzoomed = Signal()
    #: A time was double-clicked.
    picked = Signal(float)

    def __init__(self) -> None:
        super().__init__("Trend", elapsed_ticks, "mA", log_ticks)
        self.course = Course(np.empty(0), np.empty(0))
        self.quantity = Quantity.CURRENT
        self.marks: Sequence[Mark] = ()
        #: One for each line, and a faint one for the records' peaks while cycles are drawn.
        self.curves = [Curve(bold=True), Curve(bold=True), Curve()]
        #: The time of the waveform that is open.
        self._cursor_s: float | None = None
        self._lines: list[Line] = []
        self._blind = np.empty((0, 2))
        self._danger_ma, self._height, self._arranging = DANGER_PEAK_MA, (0.0, 0.0), False
        for curve in self.curves:
            self.view.addItem(curve, ignoreBounds=True)
        self.item.setContentsMargins(0, 10, 24, 0)
        self.view.setMouseEnabled(x=True, y=False)
        self.view.sigXRangeChanged.connect(self._moved)
        self.view.sigResized.connect(self._redraw)
        self.recolour()

    @property
    def span_s(self) -> tuple[float, float]:
        start_s, stop_s = self.view.viewRange()[0]
        return start_s, stop_s

    def show_course(
        self, course: Course, quantity: Quantity, danger_ma: float, span_s: tuple[float, float]
    ) -> None:
        if quantity is not self.quantity:
            self._height = (0.0, 0.0)
            self.left.ticker = log_ticks if quantity is Quantity.CURRENT else value_ticks
            label_axis(self.left, UNITS[quantity])
        self.course, self.quantity, self._danger_ma = course, quantity, danger_ma
        self._lines = lines_of(course, quantity)
        self._arranging = True
        limits = [0, max(span_s[1], 1.01 * course.duration_s)]
        self.view.state["limits"].update(xLimits=limits, xRange=[LEAST_SPAN_S, None])
        self.view.setXRange(*span_s, padding=0)
        self._arranging = False
        self._colour_curves()
        self._redraw()

    def point_at(self, time_s: float | None) -> None:
        self._cursor_s = time_s
        self.viewport().update()

    def show_all(self) -> None:
        self.unzoomed.emit()

    def reading_at(self, x: float, y: float) -> str:
        course, (start_s, stop_s) = self.course, self.span_s
        at = int(np.searchsorted(course.start_s, x, "right")) - 1
        is_close = stop_s - start_s <= CYCLES_WITHIN_S
        when = elapsed_text(x, 2 if is_close else 0)
        unrecorded = (*self._blind, *course.gaps)
        if at < 0 or x > course.duration_s or any(a <= x <= b for a, b in unrecorded):
            return f"{when}: not recorded"
        values = [line.values[at] for line in self._lines]
        if is_close and course.cycles and len(times := course.cycles.time_s):
            cycle = min(int(np.searchsorted(times, x - 0.01)), len(times) - 1)
            if abs(times[cycle] - x) < 0.03:
                values = [
                    value if line.cycles is None else line.cycles[cycle]
                    for line, value in zip(self._lines, values, strict=True)
                ]
        parts = (
            f"{line.name} {number(float(value), 4)} {UNITS[self.quantity]}"
            for line, value in zip(self._lines, values, strict=True)
            if math.isfinite(value)
        )
        return f"{when}: {', '.join(parts) or 'no value'}"

    def recolour(self) -> None:
        super().recolour()
        self._colour_curves()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self.hint:
            self.picked.emit(self.view.mapSceneToView(event.position()).x())

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        if not self.hint:
            area = self.view.sceneBoundingRect()
            painter.save()
            painter.setFont(self.bottom.style["tickFont"])
            painter.setClipRect(area.adjusted(0, -10, 0, 0))
            self._draw_gaps(painter, area)
            self._draw_marks(painter, area)
            if self.quantity is Quantity.CURRENT:
                self._draw_limits(painter, area)
                self._draw_legend(painter, area)
            painter.restore()
        super().drawForeground(painter, exposed)

    def _colour_curves(self) -> None:
        self.curves[-1].setPen(colours().muted)
        for curve, line in zip(self.curves, self._lines, strict=False):
            curve.setPen(getattr(colours(), line.colour))

    def _moved(self) -> None:
        if not self._arranging:
            self._redraw()
            self.zoomed.emit()

    def _redraw(self) -> None:
        course, (from_s, to_s) = self.course, self.span_s
        pixel_s = (to_s - from_s) / max(200, self.view.width())
        first = max(0, int(np.searchsorted(course.end_s, from_s)) - 1)
        part = slice(first, int(np.searchsorted(course.start_s, to_s)) + 1)
        start_s, end_s = course.start_s[part], course.end_s[part]
        shortest_gap_s = np.diff(course.gaps).min(initial=math.inf)
        break_s = min(BLIND_PX * pixel_s, 0.999 * shortest_gap_s)
        blind = np.flatnonzero(start_s[1:] - end_s[:-1] > BLIND_PX * pixel_s)
        self._blind = np.column_stack([end_s[blind], start_s[blind + 1]])
        outlines = [
            broken_outline(start_s, end_s, line.values[part], pixel_s, break_s)
            for line in self._lines
        ]
        nothing = (np.empty(0), np.empty(0), np.empty(0, bool))
        outlines += [nothing] * (len(self.curves) - len(outlines))
        is_close = self.quantity is Quantity.CURRENT and to_s - from_s <= CYCLES_WITHIN_S
        if is_close and (cycles := course.cycles) and has_every_cycle(course, part):
            # The records' peaks stay: a surge at a record's edge is in no whole cycle.
            outlines[-1] = outlines[0]
            near = slice(*np.searchsorted(cycles.time_s, (from_s - 0.1, to_s + 0.1)))
            times = cycles.time_s[near]
            joins = np.diff(times, append=math.inf) < 0.05
            outlines[:2] = [
                (times, ma[near].astype(float), joins) for ma in (cycles.peak_ma, cycles.rms_ma)
            ]
        heights = [values for _, values, _ in outlines]
        if self.quantity is Quantity.CURRENT:
            heights = [np.log10(np.maximum(values, LEAST_MA)) for values in heights]
        bottom, top = self._fit_height(np.concatenate(heights))
        for curve, (times, _, joins), values in zip(self.curves, outlines, heights, strict=True):
            # What is too small for the axis runs along its foot, or it would pass for a gap.
            curve.setData(times, np.maximum(values, bottom + 0.005 * (top - bottom)), connect=joins)
        self.viewport().update()

    def _fit_height(self, values: Samples) -> tuple[float, float]:
        if self.quantity is Quantity.CURRENT:
            limit = math.log10(self._danger_ma)
            is_far = len(values) and values.max() < limit - FAR_DECADES
            high = (values.max() if is_far else values.max(initial=limit)) + 0.15
            measurable = values[values > math.log10(LEAST_MA)]
            low = max(measurable.min(initial=high - 1) - 0.05, high - MOST_DECADES)
            height = (math.floor(4 * low) / 4, math.ceil(4 * high) / 4)
        else:
            height = (0.0, steady_range(self._height, 0, values.max(initial=1e-6))[1])
        if height != self._height:
            self._height = height
            self.view.setYRange(*height, padding=0)
        return height

    def _x(self, time_s: float, area: QRectF) -> float:
        start_s, stop_s = self.span_s
        share = min(max((time_s - start_s) / (stop_s - start_s), -0.1), 1.1)
        return area.left() + share * area.width()

    def _draw_gaps(self, painter: QPainter, area: QRectF) -> None:
        (from_s, to_s), gaps, shade = self.span_s, self.course.gaps, QColor(colours().muted)
        gaps = gaps[(gaps[:, 1] > from_s) & (gaps[:, 0] < to_s)]
        longest = gaps[np.sort(np.argsort(gaps[:, 0] - gaps[:, 1])[:MOST_GAPS])]
        for stretches, alpha in ((self._blind, 16), (longest, 70)):
            shade.setAlpha(alpha)
            for start_s, end_s in stretches.tolist():
                left, right = self._x(start_s, area), self._x(end_s, area)
                painter.fillRect(
                    QRectF(left, area.top(), max(2, right - left), area.height()), shade
                )
        painter.setPen(QColor(colours().muted))
        free_x = area.left()
        for start_s, end_s in longest.tolist():
            if (left := max(self._x(start_s, area), area.left()) + 5) >= free_x:
                painter.drawText(QPointF(left, area.bottom() - 5), f"gap {span(end_s - start_s)}")
                free_x = left + 90

    def _draw_marks(self, painter: QPainter, area: QRectF) -> None:
        theme, top = colours(), area.top()
        if self._cursor_s is not None:
            x = self._x(self._cursor_s, area)
            painter.setPen(QPen(QColor(theme.text), 1, Qt.PenStyle.DotLine))
            painter.drawLine(QLineF(x, top, x, area.bottom()))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        start_s, stop_s = self.span_s
        shown = (each for each in self.marks if start_s <= each.time_s <= stop_s)
        scale = area.width() / (stop_s - start_s)
        for place, colour in {(round(scale * (m.time_s - start_s)), m.colour): 0 for m in shown}:
            x = area.left() + place
            painter.setBrush(QColor(getattr(theme, colour)))
            painter.drawPolygon([QPointF(x - 4, top - 8), QPointF(x + 4, top - 8), QPointF(x, top)])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def _draw_limits(self, painter: QPainter, area: QRectF) -> None:
        theme = colours()
        limits = (("Danger", 1.0, theme.bad, -4), ("Forecast", 0.5, theme.voltage, 13))
        for name, share, colour, below in limits:
            milliamperes = share * self._danger_ma
            y = self.view.mapViewToScene(QPointF(0, math.log10(milliamperes))).y()
            if y < area.top():
                continue
            painter.setPen(QPen(QColor(colour), 1, Qt.PenStyle.DashLine))
            painter.drawLine(QLineF(area.left(), y, area.right(), y))
            words = f"{name}: a discharge of {milliamperes:.3g} mA"
            self._label(painter, area.left() + 6, y + below, words)

    def _draw_legend(self, painter: QPainter, area: QRectF) -> None:
        for place, line in enumerate(reversed(self._lines), 1):
            painter.setPen(QColor(getattr(colours(), line.colour)))
            self._label(painter, area.right() - 52 * place, area.bottom() - 5, f"━ {line.name}")

    def _label(self, painter: QPainter, x: float, baseline: float, text: str) -> None:
        ground = QColor(colours().card)
        ground.setAlpha(200)
        width = painter.fontMetrics().horizontalAdvance(text)
        painter.fillRect(QRectF(x - 2, baseline - 10, width + 4, 13), ground)
        painter.drawText(QPointF(x, baseline), text)
