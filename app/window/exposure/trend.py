"""The trends of all positions. A worker reads from the series only what is on screen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QTabBar

from app.window.jobs import BackgroundWorker
from app.window.plots.panels import Panel
from app.window.plots.positions import PositionsPlot, Trend
from app.window.plots.span_chooser import WHOLE, SpanChooser
from app.window.tables import TableView
from app.window.widgets import named
from creepage.campaign.store import Campaign
from creepage.monitoring.course import Course
from creepage.monitoring.zoom import SeriesTrend

READING, NOTHING_YET = "Reading the test…", "The trends appear once the voltage is on."
#: Of the whole test: enough for a wide screen.
OVERVIEW_POINTS = 1_200
#: Where a second is less than a point, the whole test is drawn again after this long.
OVERVIEW_EVERY_S = 10.0


@dataclass(frozen=True, eq=False)
class Overview:
    duration_s: float
    courses: Mapping[int, Course]


class _Series:
    """For one thread at a time."""

    def __init__(self, campaign: Campaign, runs: Mapping[int, str]) -> None:
        self._campaign, self._runs = campaign, runs
        self._overview = Overview(0, {})

    @cached_property
    def _trends(self) -> dict[int, SeriesTrend]:
        return {n: SeriesTrend(self._campaign, run) for n, run in self._runs.items()}

    def catch_up(self, growing: bool) -> tuple[float, Overview]:
        for trend in self._trends.values():
            trend.refresh()
        duration_s = max(trend.duration_s for trend in self._trends.values())
        step_s = min(duration_s / OVERVIEW_POINTS, OVERVIEW_EVERY_S) * growing
        if duration_s - self._overview.duration_s > step_s:
            self._overview = Overview(duration_s, self.between(0, duration_s, OVERVIEW_POINTS))
        return duration_s, self._overview

    def between(self, from_s: float, to_s: float, points: int) -> dict[int, Course]:
        return {n: trend.between(from_s, to_s, points) for n, trend in self._trends.items()}


class PositionTrends(Panel):
    #: A new `Overview` of the whole test.
    overview_read = Signal(object)
    #: The plot shows all that was asked of it.
    drawn = Signal()

    def __init__(self, reader: BackgroundWorker, tables: Sequence[TableView] = ()) -> None:
        """Each of the `tables` gets a tab after those of the trends."""
        self.plot, self._stack = PositionsPlot(), QStackedWidget()
        self.tabs, self.span = named(QTabBar(expanding=False), "Trend"), SpanChooser(self.plot)
        for name in (*Trend, *(table.accessibleName() for table in tables)):
            self.tabs.addTab(name)
        self._stack.addWidget(self.plot)
        for table in tables:
            self._stack.addWidget(table)
        super().__init__(named(self._stack, "Trend"), self.tabs, tools=(self.span,))
        self._reader = reader
        self._series: _Series | None = None
        self._overview = Overview(0, {})
        self.duration_s, self._growing = 0.0, False
        self.tabs.currentChanged.connect(self._turn_to)
        self.span.changed.connect(self._read_span)
        self.plot.zoomed.connect(self._read_span)
        reader.failed.connect(self.plot.show_hint)

    def clear(self, hint: str) -> None:
        self._reader.forget()
        self._series, self._overview, self.duration_s = None, Overview(0, {}), 0.0
        self.span.setText(WHOLE)
        self.plot.show_courses({})
        self.plot.show_hint(hint)

    def open(self, campaign: Campaign, runs: Mapping[int, str], *, growing: bool) -> None:
        self.clear(READING)
        self._series, self._growing = _Series(campaign, runs), growing
        self._reader.submit(partial(self._series.catch_up, growing), self._caught_up)

    def catch_up(self, *, growing: bool) -> None:
        """Take in what was recorded since. While the test is `growing`, a zoom comes first."""
        self._growing = growing
        if self._series and not (growing and self._reader.busy):
            self._reader.submit(partial(self._series.catch_up, growing), self._caught_up)

    def _turn_to(self, place: int) -> None:
        trends = list(Trend)
        self._stack.setCurrentIndex(max(0, place - len(trends) + 1))
        self.span.setEnabled(place < len(trends))
        if place < len(trends):
            self.plot.show_trend(trends[place])

    def _caught_up(self, found: tuple[float, Overview]) -> None:
        (self.duration_s, overview), before_s = found, self.duration_s
        if is_new := overview is not self._overview:
            self._overview = overview
            self.overview_read.emit(overview)
        if not self.duration_s:
            self.plot.show_hint(NOTHING_YET)
        elif self.plot.hint or not self._growing:
            self._read_span()
        elif self.span.text() == WHOLE:
            if is_new:
                self._read_span()
        elif self.duration_s > before_s and self._span_s()[1] >= before_s:
            self._read_span()

    def _span_s(self) -> tuple[float, float]:
        return self.span.span_s(self.duration_s, self._growing)

    def _read_span(self) -> None:
        if not (self._series and self.duration_s):
            return
        if self.span.text() == WHOLE:
            return self._draw(self.span.text(), self._overview.courses)
        points = max(200, round(self.plot.view.width()))
        read = partial(self._series.between, *self._span_s(), points)
        self._reader.submit(read, partial(self._draw, self.span.text()))

    def _draw(self, choice: str, courses: Mapping[int, Course]) -> None:
        if choice == self.span.text():
            self.plot.show_span(self._span_s(), self.duration_s)
            self.plot.show_hint("")
            self.plot.show_courses(courses)
            self.drawn.emit()
