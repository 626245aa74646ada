"""The RMS current and the climate over time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtWidgets import QStackedWidget, QTabBar

from app.window.plots.panels import Panel
from app.window.plots.summaries import TrendPlot
from app.window.widgets import named
from creepage.waveform import Samples
from protocols.bench.controller import BenchController
from protocols.bench.status import CurrentPoint

NO_CURRENT = "The RMS current of each record is plotted here."
NO_CLIMATE = "The chamber has not been read yet."
#: So long with no current parts one energising from the next.
BREAK_S, LEAD_IN_S = 300.0, 10.0


class Trends(Panel):
    def __init__(self) -> None:
        self.rms = TrendPlot("RMS trend", "mA", 0.002)
        self.humidity = TrendPlot("Humidity trend", "%RH", 2)
        self.temperature = TrendPlot("Temperature trend", "°C", 1)
        self.tabs, self._plots = named(QTabBar(expanding=False), "Trend"), QStackedWidget()
        plots = {
            "RMS current": self.rms,
            "Humidity": self.humidity,
            "Temperature": self.temperature,
        }
        for name, plot in plots.items():
            self.tabs.addTab(name)
            self._plots.addWidget(plot)
        super().__init__(named(self._plots, "Trends"), self.tabs)
        self.tabs.currentChanged.connect(self._plots.setCurrentIndex)
        self.clear()

    def clear(self) -> None:
        self.rms.show_hint(NO_CURRENT)
        for plot in (self.humidity, self.temperature):
            plot.show_hint(NO_CLIMATE)

    def follow(self, controller: BenchController, now: float) -> None:
        plot = self._plots.currentWidget()
        if plot is self.rms:
            self._show_rms(controller.current_trend(), now, controller.settings.least_live_a)
        elif isinstance(plot, TrendPlot) and (latest := controller.climate.latest):
            readings = (*controller.climate_trend(), latest)
            climates = (each.climate for each in readings)
            humid = plot is self.humidity
            values = [air.humidity_pct if humid else air.temperature_c for air in climates]
            plot.show_points(now - np.array([each.at for each in readings]), np.array(values))

    def _show_rms(self, points: Sequence[CurrentPoint], now: float, least_a: float) -> None:
        if not points:
            return
        ages_s = now - np.array([point.at for point in points])
        amperes = np.array([point.rms_a for point in points])
        first = _first_to_show(ages_s, amperes >= least_a)
        marks = [(at, point.capture) for at, point in enumerate(points[first:]) if point.capture]
        self.rms.show_points(ages_s[first:], 1e3 * amperes[first:], marks)


def _first_to_show(ages_s: Samples, has_current: NDArray[np.bool_]) -> int:
    """The trend begins just before the latest energising, which hours of nothing would squeeze."""
    times_on = np.append(ages_s[has_current], ages_s[-1])
    breaks = np.flatnonzero(np.diff(times_on) < -BREAK_S)
    oldest_s = times_on[breaks[-1] + 1 if len(breaks) else 0] + LEAD_IN_S
    return int(np.argmax(ages_s <= oldest_s))
