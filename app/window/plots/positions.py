"""One quantity of every position of a test, with the chosen position on top."""

import math
from collections.abc import Mapping
from enum import StrEnum

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from app.window.plots.axes import elapsed_text, number
from app.window.plots.course_lines import broken_outline
from app.window.plots.elapsed import BLIND_PX, GAP, INTERRUPTED, ElapsedPlot
from app.window.plots.plot import Curve
from app.window.theme import colours, position_colour, tinted
from creepage.monitoring.course import Course
from creepage.waveform import Samples

#: How much of its colour a position keeps while another is chosen.
FAINT = 0.45
#: A few dry seconds must not squeeze all the others into the top of the log axis.
SPARED = 0.02
NOT_SHOWN = {GAP: "not recorded", INTERRUPTED: "interrupted"}


class Trend(StrEnum):
    RMS = "RMS"
    PEAK = "Peak"
    CHARGE = "Charge"
    THIRD = "Third harmonic"

    @property
    def unit(self) -> str:
        return {Trend.CHARGE: "C", Trend.THIRD: "%"}.get(self, "mA")

    def of(self, course: Course) -> Samples:
        columns = (course.rms_ma, course.peak_ma, course.charge_c, course.third_pct)
        values = dict(zip(Trend, columns, strict=True))[self]
        return np.full(len(course.start_s), np.nan) if values is None else values


class PositionsPlot(ElapsedPlot):
    def __init__(self) -> None:
        super().__init__()
        #: Position → the part of its course that is on screen.
        self.courses: Mapping[int, Course] = {}
        self.curves: dict[int, Curve] = {}
        self.trend, self.chosen = Trend.RMS, 1
        self.limit_ma: float | None = None
        #: GAP and INTERRUPTED → the start and the end of each, in rows.
        self.bands: Mapping[str, Samples] = {}
        self.recolour()

    def show_courses(self, courses: Mapping[int, Course]) -> None:
        self.courses = courses
        if courses.keys() != self.curves.keys():
            for curve in self.curves.values():
                self.view.removeItem(curve)
            self.curves = {position: Curve() for position in courses}
            for curve in self.curves.values():
                self.view.addItem(curve, ignoreBounds=True)
            self._colour_curves()
        self._redraw()

    def show_trend(self, trend: Trend) -> None:
        self.trend = trend
        self._use_unit(trend.unit)
        self._redraw()

    def choose(self, position: int) -> None:
        self.chosen = position
        self._colour_curves()

    def reading_at(self, x: float, y: float) -> str:
        when = elapsed_text(x)
        for name, rows in self.bands.items():
            if ((rows[:, 0] <= x) & (x <= rows[:, 1])).any():
                return f"{when}: {NOT_SHOWN[name]}"
        course = self.courses.get(self.chosen)
        at = int(np.searchsorted(course.start_s, x, "right")) - 1 if course else -1
        if not course or at < 0 or x > course.end_s[at] + BLIND_PX * self.pixel_s:
            return f"{when}: {NOT_SHOWN[GAP]}"
        value = float(self.trend.of(course)[at])
        figure = f"{number(value, 4)} {self.unit}" if math.isfinite(value) else "no value"
        return f"{when}, position {self.chosen}: {figure}"

    def recolour(self) -> None:
        super().recolour()
        self._colour_curves()

    def _colour_curves(self) -> None:
        for position, curve in self.curves.items():
            curve.bold = position == self.chosen
            curve.setPen(tinted(position_colour(position), 1 if curve.bold else FAINT))
            curve.setZValue(int(curve.bold))

    def _redraw(self) -> None:
        (from_s, to_s), pixel_s, outlines = self.span_s, self.pixel_s, []
        for course in self.courses.values():
            first = max(0, int(np.searchsorted(course.end_s, from_s)) - 1)
            part = slice(first, int(np.searchsorted(course.start_s, to_s)) + 1)
            columns = (course.start_s[part], course.end_s[part], self.trend.of(course)[part])
            outlines.append(broken_outline(*columns, pixel_s, BLIND_PX * pixel_s))
        limit_ma = self.limit_ma if self.trend is Trend.RMS else None
        heights = self._fit([values for _, values, _ in outlines], limit_ma, SPARED)
        for position, (times, _, joins), values in zip(
            self.courses, outlines, heights, strict=True
        ):
            self.curves[position].setData(times, values, connect=joins)
        self.viewport().update()
        self.read_under_pointer()

    def _annotate(self, painter: QPainter, area: QRectF) -> None:
        self._draw_bands(painter, area, self.bands)
        if self.limit_ma and self.trend is Trend.RMS:
            self._draw_limit(painter, self.limit_ma, f"{self.limit_ma:g} mA limit", colours().bad)
