"""Waveforms, reduced to the screen's pixels with their peaks kept."""

import html
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg

from app.plotting import outline
from app.window.plots.plot import Plot
from app.window.theme import SERIES
from creepage.waveform import Samples


@dataclass(frozen=True, eq=False)
class PlotTrace:
    name: str
    values: Samples
    rate: float

    @property
    def duration_s(self) -> float:
        return len(self.values) / self.rate

    def outline(self, start_s: float, stop_s: float, pixels: int) -> tuple[Samples, Samples]:
        first = max(0, int(start_s * self.rate))
        shown = self.values[first : max(first, int(stop_s * self.rate) + 2)]
        places, values = outline(shown, pixels)
        return (first + places) / self.rate, values


class TracePlot(Plot):
    def __init__(self, name: str = "Waveform", y_label: str = "Current, mA") -> None:
        super().__init__(name, "Time, s", y_label)
        self.traces: Sequence[PlotTrace] = ()
        self._curves: list[pg.PlotCurveItem] = []
        self._legend = self.item.addLegend(offset=(-4, 2), colCount=4)
        self._span = (0.0, 0.0)
        self.view.disableAutoRange()
        self.view.setMouseEnabled(x=True, y=False)
        self.view.sigXRangeChanged.connect(self._redraw)
        self.recolour()

    @property
    def duration_s(self) -> float:
        return max((trace.duration_s for trace in self.traces), default=0.0)

    def show_traces(self, traces: Sequence[PlotTrace]) -> None:
        """The zoom stays, as long as the records are of one length."""
        before = self.duration_s
        if [trace.name for trace in traces] != [trace.name for trace in self.traces]:
            self._make_curves(traces)
        self.traces = traces
        if not traces:
            return
        self._fit_height(min(t.values.min() for t in traces), max(t.values.max() for t in traces))
        if abs(self.duration_s - before) > 0.01 * self.duration_s:
            shortest = 8 / max(trace.rate for trace in traces)
            self.view.setLimits(xMin=0, xMax=self.duration_s, minXRange=shortest)
            self.show_all()
        self._redraw()

    def show_all(self) -> None:
        self.view.setXRange(0, self.duration_s or 1, padding=0)

    def reading_at(self, x: float, y: float) -> str:
        if self.traces:
            trace = self.traces[0]
            y = trace.values[np.clip(round(x * trace.rate), 0, len(trace.values) - 1)]
        return super().reading_at(x, y)

    def _make_curves(self, traces: Sequence[PlotTrace]) -> None:
        self.item.clear()
        self._legend.clear()
        self._curves = []
        for trace, colour in zip(traces, itertools.cycle(SERIES)):
            curve = pg.PlotCurveItem(pen=pg.mkPen(colour, width=1), skipFiniteCheck=True)
            self.item.addItem(curve)
            self._curves.append(curve)
            if len(traces) > 1:
                self._legend.addItem(curve, html.escape(trace.name))

    def _fit_height(self, low: float, high: float) -> None:
        # An axis that moved with every frame would be hard to read, and slow to draw.
        bottom, top = self._span
        if low < bottom or high > top or high - low < 0.6 * (top - bottom):
            margin = 0.15 * (high - low) or 1.0
            self._span = (low - margin, high + margin)
            self.view.setYRange(*self._span, padding=0)

    def _redraw(self) -> None:
        start_s, stop_s = self.view.viewRange()[0]
        pixels = max(200, round(self.view.width()))
        for curve, trace in zip(self._curves, self.traces, strict=True):
            curve.setData(*trace.outline(start_s, stop_s, pixels), skipFiniteCheck=True)
