"""How much of a test its trend shows."""

import math

from app.window.plots.axes import round_up
from app.window.plots.elapsed import ElapsedPlot
from app.window.widgets import Chooser

WHOLE, ZOOMED = "Whole test", "Zoomed"
SPANS_S = {WHOLE: math.inf, "Last 24 h": 86_400, "Last hour": 3_600, "Last 10 min": 600}
SPANS_S |= {"Last minute": 60, "Last 10 s": 10, "Last second": 1}
#: While a test goes on, its axis grows in steps. One that moved all the time would be hard to read.
AXIS_STEPS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)


class SpanChooser(Chooser):
    def __init__(self, plot: ElapsedPlot) -> None:
        super().__init__("Time shown", list(SPANS_S))
        self._plot = plot
        self.setToolTip("Turn the wheel over the trend to zoom, and drag to move.")
        plot.zoomed.connect(lambda: self.setText(ZOOMED))
        plot.unzoomed.connect(lambda: self.choose(WHOLE))

    def span_s(self, duration_s: float, growing: bool) -> tuple[float, float]:
        if (choice := self.text()) == ZOOMED:
            return self._plot.span_s
        if choice != WHOLE:
            start_s = max(0, duration_s - SPANS_S[choice])
            return start_s, start_s + SPANS_S[choice]
        if not growing:
            return 0, max(1, 1.01 * duration_s)
        unit_s = 3_600 if duration_s > 3_600 else 60
        return 0, unit_s * round_up(max(1, duration_s / unit_s), AXIS_STEPS)
