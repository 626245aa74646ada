"""The trend of one specimen's wetting test, with its limits, gaps and events."""

import math

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from app.window.plots.axes import elapsed_text, number
from app.window.plots.course_lines import (
    UNITS,
    Line,
    Quantity,
    broken_outline,
    has_every_cycle,
    lines_of,
)
from app.window.plots.elapsed import BLIND_PX, GAP, ElapsedPlot
from app.window.plots.plot import Curve
from app.window.theme import colours
from creepage.monitoring.course import Course
from creepage.monitoring.warning import DANGER, DANGER_PEAK_MA, FORECAST

#: With no more than this on screen, each mains cycle is drawn.
CYCLES_WITHIN_S = 15.0


class CoursePlot(ElapsedPlot):
    def __init__(self) -> None:
        super().__init__()
        self.course = Course(np.empty(0), np.empty(0))
        self.quantity = Quantity.CURRENT
        #: One for each line, and a faint one for the records' peaks while cycles are drawn.
        self.curves = [Curve(bold=True), Curve(bold=True), Curve()]
        self._lines: list[Line] = []
        self._blind = np.empty((0, 2))
        self._danger_ma = DANGER_PEAK_MA
        for curve in self.curves:
            self.view.addItem(curve, ignoreBounds=True)
        self.recolour()

    def show_course(
        self, course: Course, quantity: Quantity, danger_ma: float, span_s: tuple[float, float]
    ) -> None:
        self._use_unit(UNITS[quantity])
        self.course, self.quantity, self._danger_ma = course, quantity, danger_ma
        self._lines = lines_of(course, quantity)
        self.show_span(span_s, course.duration_s)
        self._colour_curves()
        self._redraw()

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

    def _colour_curves(self) -> None:
        self.curves[-1].setPen(colours().muted)
        for curve, line in zip(self.curves, self._lines, strict=False):
            curve.setPen(getattr(colours(), line.colour))

    def _redraw(self) -> None:
        course, (from_s, to_s), pixel_s = self.course, self.span_s, self.pixel_s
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
        heights = self._fit([values for _, values, _ in outlines], self._danger_ma)
        for curve, (times, _, joins), values in zip(self.curves, outlines, heights, strict=True):
            curve.setData(times, values, connect=joins)
        self.viewport().update()

    def _annotate(self, painter: QPainter, area: QRectF) -> None:
        self._shade(painter, area, self._blind, "muted", 16)
        self._draw_bands(painter, area, {GAP: self.course.gaps})
        if self.quantity is not Quantity.CURRENT:
            return
        theme = colours()
        for stage, share, colour in ((DANGER, 1.0, theme.bad), (FORECAST, 0.5, theme.voltage)):
            milliamperes = share * self._danger_ma
            words = f"{stage.capitalize()}: a discharge of {milliamperes:.3g} mA"
            from_s = self.course.warns_from_s(stage, milliamperes)
            self._draw_limit(painter, milliamperes, words, colour, below=share < 1, from_s=from_s)
        for place, line in enumerate(reversed(self._lines), 1):
            painter.setPen(QColor(getattr(theme, line.colour)))
            self._label(painter, area.right() - 52 * place, area.bottom() - 5, f"━ {line.name}")
