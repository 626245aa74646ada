"""The trend of a test, with the choice of its quantity and span, and its figures in a table."""

import math

from PySide6.QtWidgets import QStackedWidget, QTabBar

from app.window.plots.axes import round_up
from app.window.plots.course import CoursePlot
from app.window.plots.course_lines import Quantity, lines_of
from app.window.plots.panels import Panel
from app.window.tables import TableView
from app.window.widgets import Chooser, named
from creepage.monitoring.course import WettingFigures

WHOLE, ZOOMED = "Whole test", "Zoomed"
SPANS_S = {WHOLE: math.inf, "Last hour": 3_600, "Last 10 min": 600, "Last minute": 60}
SPANS_S |= {"Last 10 s": 10, "Last second": 1}
#: While a test goes on, its axis grows in steps. One that moved all the time would be hard to read.
AXIS_STEPS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)


class TrendPanel(Panel):
    def __init__(self) -> None:
        self.plot, self.table = CoursePlot(), TableView("Figures")
        self.tabs, self._stack = named(QTabBar(expanding=False), "Trend"), QStackedWidget()
        self.span = Chooser("Time shown", list(SPANS_S))
        self.span.setToolTip("Turn the wheel over the trend to zoom, and drag to move.")
        self._stack.addWidget(self.plot)
        self._stack.addWidget(self.table)
        for name in (*Quantity, "Figures"):
            self.tabs.addTab(name)
        super().__init__(named(self._stack, "Trend"), self.tabs, tools=(self.span,))
        self._figures: WettingFigures | None = None
        self._growing = False
        self.tabs.currentChanged.connect(self._redraw)
        self.span.changed.connect(self._redraw)
        self.plot.zoomed.connect(lambda: self.span.setText(ZOOMED))
        self.plot.unzoomed.connect(lambda: self.span.choose(WHOLE))

    def clear(self, hint: str) -> None:
        self._figures = None
        self.span.setText(WHOLE)
        self.table.show_rows((), ())
        self.plot.marks = ()
        self.plot.point_at(None)
        self.plot.show_hint(hint)

    def show_figures(self, figures: WettingFigures, growing: bool) -> None:
        self._figures, self._growing = figures, growing
        for place, quantity in enumerate(Quantity):
            if (known := bool(lines_of(figures.course, quantity))) != self.tabs.isTabVisible(place):
                self.tabs.setTabVisible(place, known)
        self._redraw()

    def bring_into_view(self, time_s: float) -> None:
        start_s, stop_s = self.plot.span_s
        if not start_s <= time_s <= stop_s:
            half_s = (stop_s - start_s) / 2
            self.plot.view.setXRange(time_s - half_s, time_s + half_s, padding=0)
        self.plot.point_at(time_s)

    def _redraw(self) -> None:
        quantities, place = list(Quantity), self.tabs.currentIndex()
        is_plot = place < len(quantities)
        self._stack.setCurrentWidget(self.plot if is_plot else self.table)
        self.span.setEnabled(is_plot)
        if (figures := self._figures) is None:
            return
        if is_plot:
            span_s = self._span_s(figures.course.duration_s)
            self.plot.show_course(figures.course, quantities[place], figures.danger_ma, span_s)
            self.plot.show_hint("")
        else:
            scrolled = self.table.verticalScrollBar().value()
            self.table.show_rows(("Figure", "Value"), figures.rows)
            self.table.verticalScrollBar().setValue(scrolled)

    def _span_s(self, duration_s: float) -> tuple[float, float]:
        if (choice := self.span.text()) == ZOOMED:
            return self.plot.span_s
        if choice != WHOLE:
            start_s = max(0, duration_s - SPANS_S[choice])
            return start_s, start_s + SPANS_S[choice]
        if not self._growing:
            return 0, max(1, 1.01 * duration_s)
        unit_s = 3_600 if duration_s > 3_600 else 60
        return 0, unit_s * round_up(max(1, duration_s / unit_s), AXIS_STEPS)
