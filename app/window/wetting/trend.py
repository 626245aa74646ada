"""The trend of a test, with the choice of its quantity and span, and its figures in a table."""

from PySide6.QtWidgets import QStackedWidget, QTabBar

from app.window.plots.course import CoursePlot
from app.window.plots.course_lines import Quantity, lines_of
from app.window.plots.panels import Panel
from app.window.plots.span_chooser import WHOLE, SpanChooser
from app.window.tables import TableView
from app.window.widgets import named
from creepage.monitoring.course import WettingFigures


class TrendPanel(Panel):
    def __init__(self) -> None:
        self.plot, self.table = CoursePlot(), TableView("Figures")
        self.tabs, self._stack = named(QTabBar(expanding=False), "Trend"), QStackedWidget()
        self.span = SpanChooser(self.plot)
        self._stack.addWidget(self.plot)
        self._stack.addWidget(self.table)
        for name in (*Quantity, "Figures"):
            self.tabs.addTab(name)
        super().__init__(named(self._stack, "Trend"), self.tabs, tools=(self.span,))
        self._figures: WettingFigures | None = None
        self._growing = False
        self.tabs.currentChanged.connect(self._redraw)
        self.span.changed.connect(self._redraw)

    def clear(self, hint: str) -> None:
        self._figures = None
        self.span.setText(WHOLE)
        self.table.show_rows((), ())
        self.plot.show_hint(hint)

    def show_figures(self, figures: WettingFigures, growing: bool) -> None:
        self._figures, self._growing = figures, growing
        for place, quantity in enumerate(Quantity):
            if (known := bool(lines_of(figures.course, quantity))) != self.tabs.isTabVisible(place):
                self.tabs.setTabVisible(place, known)
        self._redraw()

    def _redraw(self) -> None:
        quantities, place = list(Quantity), self.tabs.currentIndex()
        is_plot = place < len(quantities)
        self._stack.setCurrentWidget(self.plot if is_plot else self.table)
        self.span.setEnabled(is_plot)
        if (figures := self._figures) is None:
            return
        if is_plot:
            span_s = self.span.span_s(figures.course.duration_s, self._growing)
            self.plot.show_course(figures.course, quantities[place], figures.danger_ma, span_s)
            self.plot.show_hint("")
        else:
            scrolled = self.table.verticalScrollBar().value()
            self.table.show_rows(("Figure", "Value"), figures.rows)
            self.table.verticalScrollBar().setValue(scrolled)
