"""A figure of each capture against its ESDD."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent

from app.window.plots.axes import number
from app.window.plots.plot import Plot, label_axis, steady_range
from app.window.theme import colours

NO_POINTS = "No capture here has an ESDD and this figure yet. Record a wash, or change the filter."
REACH_PX, TICK_GAP_PX = 10, 44


@dataclass(frozen=True)
class Point:
    capture: str
    esdd_mg_cm2: float
    value: float
    #: Such as accepted, or given the right class.
    is_good: bool


def esdd_ticks(low: float, high: float, pixels: float) -> list[tuple[float, str]]:
    """For an axis in log10 of the ESDD."""
    gap, ticks = TICK_GAP_PX * (high - low) / pixels, dict[float, str]()
    for multiple, decade in product((1, 5, 2, 3, 7), range(math.floor(low), math.ceil(high) + 1)):
        place = decade + math.log10(multiple)
        if low <= place <= high and all(abs(place - other) >= gap for other in ticks):
            ticks[place] = number(multiple * 10.0**decade)
    return list(ticks.items())


class EsddPlot(Plot):
    """Good points are dots, and the others crosses. The chosen ones have a ring."""

    picked = Signal(str)

    def __init__(self) -> None:
        super().__init__("Against ESDD", esdd_ticks, "")
        self.points: Sequence[Point] = ()
        self._places = np.empty((0, 2))
        self._chosen: Collection[str] = ()
        self._dots = pg.ScatterPlotItem(symbol="o", size=7, pen=None)
        self._crosses = pg.ScatterPlotItem(symbol="x", size=9, pen=None)
        self._rings = pg.ScatterPlotItem(symbol="o", size=14, brush=None)
        for item in (self._dots, self._crosses, self._rings):
            self.view.addItem(item, ignoreBounds=True)
        self.view.setMouseEnabled(x=True, y=True)
        self.show_hint(NO_POINTS)
        self.recolour()

    def show_points(self, points: Sequence[Point], quantity: str) -> None:
        is_same = (points, quantity) == (self.points, self.left.labelText)
        self.points = points
        self._places = np.reshape([(math.log10(p.esdd_mg_cm2), p.value) for p in points], (-1, 2))
        good = np.array([point.is_good for point in points], bool)
        self._dots.setData(*self._places[good].T)
        self._crosses.setData(*self._places[~good].T)
        label_axis(self.left, quantity)
        self.show_hint("" if points else NO_POINTS)
        self.mark(self._chosen)
        if not is_same:
            self.show_all()

    def mark(self, captures: Collection[str]) -> None:
        self._chosen = set(captures)
        marked = np.array([point.capture in self._chosen for point in self.points], bool)
        self._rings.setData(*self._places[marked].T)

    def show_all(self) -> None:
        if self.points:
            (left, bottom), (right, top) = self._places.min(axis=0), self._places.max(axis=0)
            spare = max(0.1, 0.25 - (right - left) / 2)
            self.view.setXRange(left - spare, right + spare, padding=0)
            self.view.setYRange(*steady_range((math.inf, 0), bottom, top), padding=0)

    def reading_at(self, x: float, y: float) -> str:
        point, _ = self._nearest(x, y)
        return f"{point.capture}: {number(point.value, 4)} at {point.esdd_mg_cm2:.3g} mg/cm²"

    def recolour(self) -> None:
        super().recolour()
        theme = colours()
        see_through = QColor(theme.current)
        see_through.setAlpha(170)
        self._dots.setBrush(see_through)
        self._crosses.setBrush(theme.bad)
        self._rings.setPen(pg.mkPen(theme.text, width=1.5))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        if self.points and event.button() == Qt.MouseButton.LeftButton:
            at = self.view.mapSceneToView(event.position())
            point, distance_px = self._nearest(at.x(), at.y())
            if distance_px <= REACH_PX:
                self.picked.emit(point.capture)

    def _nearest(self, x: float, y: float) -> tuple[Point, float]:
        distances = np.hypot(*((self._places - (x, y)) / self.view.viewPixelSize()).T)
        return self.points[distances.argmin()], float(distances.min())
