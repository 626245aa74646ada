"""What the trends of a test share: its time axis, limits, unrecorded times and events."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen

from app.window.plots.axes import elapsed_ticks, log_ticks, value_ticks
from app.window.plots.plot import Plot, label_axis, steady_range
from app.window.theme import colours
from app.wording import short_span
from creepage.waveform import Samples

LEAST_SPAN_S = 1.0
#: The scope's blind time between two records is drawn once it is this wide.
BLIND_PX = 8
#: The log axis shows no more than this, and nothing below that current.
MOST_DECADES, LEAST_MA = 5, 1e-3
#: A limit is left out where the current stays this many decades below it.
FAR_DECADES = 2
MOST_BANDS = 150
GAP, INTERRUPTED = "gap", "interrupted"
#: What a band is called → its colour in the theme, and how strong that is.
BAND_LOOKS = {GAP: ("muted", 70), INTERRUPTED: ("voltage", 45)}


@dataclass(frozen=True)
class Mark:
    time_s: float
    #: Names one of the theme's.
    colour: str


class ElapsedPlot(Plot):
    """A current has a log axis, and any other quantity a linear one from zero."""

    #: The user has moved or zoomed it.
    zoomed = Signal()
    #: The user has asked for the whole test again.
    unzoomed = Signal()
    #: A time was double-clicked.
    picked = Signal(float)

    def __init__(self) -> None:
        super().__init__("Trend", elapsed_ticks, "mA", log_ticks)
        self.marks: Sequence[Mark] = ()
        self.unit = "mA"
        #: The time of the waveform that is open.
        self._cursor_s: float | None = None
        self._height, self._arranging = (0.0, 0.0), False
        self.item.setContentsMargins(0, 10, 24, 0)
        self.view.setMouseEnabled(x=True, y=False)
        self.view.sigXRangeChanged.connect(self._moved)
        self.view.sigResized.connect(self._redraw)

    @property
    def span_s(self) -> tuple[float, float]:
        start_s, stop_s = self.view.viewRange()[0]
        return start_s, stop_s

    @property
    def pixel_s(self) -> float:
        start_s, stop_s = self.span_s
        return (stop_s - start_s) / max(200, float(self.view.width()))

    def show_span(self, span_s: tuple[float, float], duration_s: float) -> None:
        self._arranging = True
        limits = [0, max(span_s[1], 1.01 * duration_s)]
        self.view.state["limits"].update(xLimits=limits, xRange=[LEAST_SPAN_S, None])
        self.view.setXRange(*span_s, padding=0)
        self._arranging = False

    def point_at(self, time_s: float | None) -> None:
        self._cursor_s = time_s
        self.viewport().update()

    def bring_into_view(self, time_s: float) -> None:
        start_s, stop_s = self.span_s
        if not (self.hint or start_s <= time_s <= stop_s):
            half_s = (stop_s - start_s) / 2
            self.view.setXRange(time_s - half_s, time_s + half_s, padding=0)
        self.point_at(time_s)

    def show_all(self) -> None:
        self.unzoomed.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self.hint:
            self.picked.emit(self.view.mapSceneToView(event.position()).x())

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        if not self.hint:
            area = self.view.sceneBoundingRect()
            painter.save()
            painter.setFont(self.bottom.style["tickFont"])
            painter.setClipRect(area.adjusted(0, -10, 0, 0))
            self._annotate(painter, area)
            self._draw_marks(painter, area)
            painter.restore()
        super().drawForeground(painter, exposed)

    def _redraw(self) -> None:
        raise NotImplementedError

    def _annotate(self, painter: QPainter, area: QRectF) -> None:
        raise NotImplementedError

    def _moved(self) -> None:
        if not self._arranging:
            self._redraw()
            self.zoomed.emit()

    def _use_unit(self, unit: str) -> None:
        if unit != self.unit:
            self.unit, self._height = unit, (0.0, 0.0)
            self.left.ticker = log_ticks if unit == "mA" else value_ticks
            label_axis(self.left, unit)

    def _fit(
        self, lines: Sequence[Samples], limit_ma: float | None, spared: float = 0.0
    ) -> list[Samples]:
        """Fit the axis to the lines, and give their heights on it.

        A log axis need not reach down to the lowest values, up to the `spared` share of them.
        """
        if self.unit == "mA":
            lines = [np.log10(np.maximum(values, LEAST_MA)) for values in lines]
            height = _log_height(np.concatenate([*lines, []]), limit_ma, spared)
        else:
            highest = max((values.max(initial=1e-6) for values in lines), default=1.0)
            height = (0.0, steady_range(self._height, 0, highest)[1])
        if height != self._height:
            self._height = height
            self.view.setYRange(*height, padding=0)
        # What is too small for the axis runs along its foot, or it would pass for a gap.
        foot = height[0] + 0.005 * (height[1] - height[0])
        return [np.maximum(values, foot) for values in lines]

    def _x(self, time_s: float, area: QRectF) -> float:
        start_s, stop_s = self.span_s
        share = min(max((time_s - start_s) / (stop_s - start_s), -0.1), 1.1)
        return area.left() + share * area.width()

    def _shade(
        self, painter: QPainter, area: QRectF, stretches: Samples, colour: str, alpha: int
    ) -> None:
        shade = QColor(getattr(colours(), colour))
        shade.setAlpha(alpha)
        for start_s, end_s in stretches.tolist():
            left, right = self._x(start_s, area), self._x(end_s, area)
            painter.fillRect(QRectF(left, area.top(), max(2, right - left), area.height()), shade)

    def _draw_bands(self, painter: QPainter, area: QRectF, bands: Mapping[str, Samples]) -> None:
        """Each band is a row of its start and end. Where names collide, the longest has its own."""
        (from_s, to_s), named = self.span_s, list[tuple[float, float, str]]()
        for name, rows in bands.items():
            rows = rows[(rows[:, 1] > from_s) & (rows[:, 0] < to_s)]
            longest = rows[np.argsort(rows[:, 0] - rows[:, 1])[:MOST_BANDS]]
            self._shade(painter, area, longest, *BAND_LOOKS[name])
            named += [(end_s - start_s, start_s, name) for start_s, end_s in longest.tolist()]
        taken: list[tuple[float, float]] = []
        for length_s, start_s, name in sorted(named, reverse=True):
            words = f"{name} {short_span(length_s)}"
            width = painter.fontMetrics().horizontalAdvance(words) + 8
            left = min(max(self._x(start_s, area), area.left()) + 5, area.right() - width)
            if all(left + width < low or left > high for low, high in taken):
                taken.append((left, left + width))
                painter.setPen(QColor(getattr(colours(), BAND_LOOKS[name][0])))
                self._label(painter, left, area.bottom() - 5, words)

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

    def _draw_limit(
        self,
        painter: QPainter,
        ma: float,
        words: str,
        colour: str,
        *,
        below: bool = False,
        from_s: float = 0.0,
    ) -> None:
        area, y = (
            self.view.sceneBoundingRect(),
            self.view.mapViewToScene(QPointF(0, math.log10(ma))),
        )
        left = max(area.left(), self._x(from_s, area)) if from_s else area.left()
        if area.top() <= y.y() <= area.bottom() and left < area.right():
            painter.setPen(QPen(QColor(colour), 1, Qt.PenStyle.DashLine))
            painter.drawLine(QLineF(left, y.y(), area.right(), y.y()))
            last_x = area.right() - painter.fontMetrics().horizontalAdvance(words) - 6
            self._label(painter, min(left + 6, last_x), y.y() + (13 if below else -4), words)

    def _label(self, painter: QPainter, x: float, baseline: float, text: str) -> None:
        ground = QColor(colours().card)
        ground.setAlpha(200)
        width = painter.fontMetrics().horizontalAdvance(text)
        painter.fillRect(QRectF(x - 2, baseline - 10, width + 4, 13), ground)
        painter.drawText(QPointF(x, baseline), text)


def _log_height(decades: Samples, limit_ma: float | None, spared: float) -> tuple[float, float]:
    high = decades.max() if len(decades) else math.log10(limit_ma or 1)
    if limit_ma and high >= (limit := math.log10(limit_ma)) - FAR_DECADES:
        high = max(high, limit)
    high += 0.15
    measurable = decades[decades > math.log10(LEAST_MA)]
    least = float(np.quantile(measurable, spared)) if len(measurable) else high
    low = max(min(least, high - 1) - 0.05, high - MOST_DECADES)
    return math.floor(4 * low) / 4, math.ceil(4 * high) / 4
