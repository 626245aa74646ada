"""A pair of time cursors on a waveform."""

import pyqtgraph as pg
from PySide6.QtCore import QObject, Qt, Signal

from app.window.plots.axes import number
from app.window.plots.traces import TracePlot, time_text
from app.window.theme import ACCENT, SERIES
from app.window.widgets import add_action

#: Key → the cursor that it moves, and which way.
KEYS = {"Shift+Left": (0, -1), "Shift+Right": (0, 1), "Ctrl+Left": (1, -1), "Ctrl+Right": (1, 1)}
STEPS_ACROSS = 200


class CursorPair(QObject):
    moved = Signal()

    def __init__(self, plot: TracePlot) -> None:
        super().__init__(plot)
        self._plot, self.shown = plot, False
        pen = pg.mkPen(SERIES[-1], style=Qt.PenStyle.DashLine)
        self.lines = [
            pg.InfiniteLine(
                pen=pen,
                hoverPen=pg.mkPen(ACCENT, width=2),
                movable=True,
                label=name,
                labelOpts={"position": 0.93, "color": SERIES[-1]},
            )
            for name in "AB"
        ]
        for line in self.lines:
            line.hide()
            line.setZValue(10)
            line.sigPositionChanged.connect(self.moved)
            plot.view.addItem(line, ignoreBounds=True)
        for key, (cursor, way) in KEYS.items():
            text = f"Move cursor {'AB'[cursor]} {'left' if way < 0 else 'right'}"
            action = add_action(plot, text, lambda c=cursor, w=way: self._step(c, w), key)  # type: ignore[misc]
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)

    def show(self, shown: bool) -> None:
        self.shown = shown
        start_s, stop_s = self._plot.view.viewRange()[0]
        for line, share in zip(self.lines, (0.425, 0.625), strict=True):
            line.setVisible(shown)
            line.setValue(start_s + share * (stop_s - start_s))
        self.moved.emit()

    def text(self) -> str:
        if not (self.shown and self._plot.traces):
            return ""
        first, second = (line.value() for line in self.lines)
        apart_s = abs(second - first)
        parts = [f"Δt {time_text(apart_s)}"]
        if apart_s:
            parts.append(f"1/Δt {number(1 / apart_s, 5)} Hz")
        parts += [f"A {self._plot.values_at(first)}", f"B {self._plot.values_at(second)}"]
        return " · ".join(parts)

    def _step(self, cursor: int, way: int) -> None:
        start_s, stop_s = self._plot.view.viewRange()[0]
        line = self.lines[cursor]
        moved_s = line.value() + way * (stop_s - start_s) / STEPS_ACROSS
        line.setValue(min(max(moved_s, start_s), stop_s))
