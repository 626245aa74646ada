"""Drawing the trend of a 24 h test, against pyqtgraph's own plot of the same values."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QApplication

from app.window.plots.course import CoursePlot
from app.window.plots.course_lines import Quantity
from benchmarks.measure import Row, best_time
from creepage.monitoring.course import Course, Cycles

DAY_S, MAINS_HZ = 86_400, 50


def rows(scratch: Path) -> Iterator[Row]:
    qt = QApplication.instance() or QApplication([])
    dice = np.random.default_rng(0)
    cycle_ma = dice.lognormal(1, 0.5, DAY_S * MAINS_HZ).astype(np.float32)
    cycles = Cycles(np.arange(len(cycle_ma)) / MAINS_HZ, cycle_ma, 2 * cycle_ma)
    start_s, rms_ma = np.arange(float(DAY_S)), dice.lognormal(1, 0.5, DAY_S)
    ours, peer = CoursePlot(), pg.PlotWidget()
    curves = [peer.plot(autoDownsample=True, clipToView=True) for _ in range(2)]
    peer.setLogMode(y=True)
    for plot in (ours, peer):
        plot.resize(660, 280)
        plot.show()
    qt.processEvents()

    def draw(span_s: tuple[float, float]) -> None:
        course = Course(start_s, start_s + 0.98, rms_ma, 2 * rms_ma, cycles=cycles)
        ours.show_course(course, Quantity.CURRENT, 100, span_s)
        ours.viewport().repaint()

    def draw_peer(span_s: tuple[float, float]) -> None:
        peer.setXRange(*span_s)
        for curve, factor in zip(curves, (1, 2), strict=True):
            curve.setData(start_s, factor * rms_ma)
        peer.viewport().repaint()

    for size, span_s in (("all of 24 h", (0, DAY_S)), ("1 s of 24 h", (DAY_S - 1, DAY_S))):
        seconds, peer_s = (best_time(partial(work, span_s), 20) for work in (draw, draw_peer))
        yield Row("Draw a test's trend", "window", size, seconds, None, "pyqtgraph", peer_s)
    for plot in (ours, peer):
        plot.close()
