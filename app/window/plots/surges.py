"""How many half cycles peaked in each range of current."""

import math
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from app.window.plots.axes import log_ticks, number
from app.window.plots.plot import Plot
from app.window.theme import colours

#: On the log axis the bars stand on this, so that a count of one shows.
FLOOR = -0.3
LABEL_PX = 24


class SurgePlot(Plot):
    def __init__(self) -> None:
        super().__init__("Surges", self._edge_ticks, "half cycles", _count_ticks)
        self.bins_ma: Sequence[float] = ()
        self.counts: Sequence[int] = ()
        self._danger_ma, self._colour = math.inf, ""
        self._bars = pg.BarGraphItem(x=[0], height=0, width=0.8, pen=pg.mkPen(None))
        self.view.addItem(self._bars, ignoreBounds=True)
        self.left.keep_width(46)
        self.item.setContentsMargins(0, 10, 8, 0)
        self.recolour()

    def show_counts(
        self,
        bins_ma: Sequence[float],
        counts: Sequence[int],
        danger_ma: float = math.inf,
        colour: str = "",
    ) -> None:
        wanted = (bins_ma, counts, danger_ma, colour)
        if wanted != (self.bins_ma, self.counts, self._danger_ma, self._colour):
            self.bins_ma, self.counts, self._danger_ma, self._colour = wanted
            top = math.ceil(2 * math.log10(max(10, *counts)) + 0.6) / 2
            self.view.setRange(xRange=(-0.1, len(counts)), yRange=(FLOOR, top), padding=0)
            self.bottom.picture = None  # Other bins have other ticks over the same range.
            self.bottom.update()
            self._draw_bars()
            self.viewport().update()  # The counts stand above the bars, outside their bounds.

    def reading_at(self, x: float, y: float) -> str:
        at = min(max(math.floor(x), 0), len(self.counts) - 1)
        low, *higher = self.bins_ma[at:]
        sizes = f"{low:g} to {higher[0]:g} mA" if higher else f"{low:g} mA or more"
        return f"{sizes}: {self.counts[at]:,}"

    def recolour(self) -> None:
        super().recolour()
        self._draw_bars()

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        if not self.hint and self.view.width() >= LABEL_PX * len(self.counts):
            font = self.font()
            font.setPixelSize(10)
            painter.setFont(font)
            painter.setPen(QColor(colours().muted))
            for at, count in enumerate(self.counts):
                if count:
                    top = self.view.mapViewToScene(QPointF(at + 0.5, math.log10(count)))
                    box = QRectF(top.x() - 25, top.y() - 14, 50, 13)
                    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, _brief(count))
        super().drawForeground(painter, exposed)

    def _edge_ticks(self, low: float, high: float, pixels: float) -> list[tuple[float, str]]:
        edges = list(enumerate(self.__dict__.get("bins_ma", ())))
        stride = max(1, math.ceil(LABEL_PX * len(edges) / pixels))
        return [(at, number(edge, 4)) for at, edge in edges[::stride]]

    def _draw_bars(self) -> None:
        if self.counts:
            theme = colours()
            usual = self._colour or theme.peak
            self._bars.setOpts(
                x=np.arange(len(self.counts)) + 0.5,
                y0=FLOOR,
                height=[math.log10(count) - FLOOR if count else 0 for count in self.counts],
                brushes=[theme.bad if ma >= self._danger_ma else usual for ma in self.bins_ma],
            )


def _count_ticks(low: float, high: float, pixels: float) -> list[tuple[float, str]]:
    return [(at, text) for at, text in log_ticks(0, max(high, 1), pixels) if at == round(at)]


def _brief(count: int) -> str:
    size, prefix = (1e6, "M") if count >= 999_500 else (1e3, "k") if count >= 1_000 else (1, "")
    shown = count / size
    return f"{shown:.{int(size > 1 and shown < 9.95)}f}{prefix}"
