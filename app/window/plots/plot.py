"""What every plot has: units, a grid, a reading under the pointer, zoom, and image export."""

import html

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QFrame, QGraphicsSceneWheelEvent

from app.window.file_dialogs import file_to_save
from app.window.plots.axes import Axis, Grid, Ticker, value_ticks
from app.window.theme import colours
from app.window.widgets import Text, add_action, tell

pg.setConfigOptions(imageAxisOrder="row-major", antialias=False)

#: The same in every plot, so that plots above each other share their time axis.
AXIS_WIDTH_PX = 56
#: A curve that travels so many heights of its plot is slow to smooth, and looks no better for it.
DENSE_HEIGHTS = 30
Key = Qt.Key


class Curve(pg.PlotCurveItem):
    """Qt is slow with wide lines, so a bold curve is a thin one drawn three times."""

    def __init__(self, *, bold: bool = False) -> None:
        super().__init__(skipFiniteCheck=True)
        self.bold = bold

    def paint(self, painter: QPainter, *_: object) -> None:
        if self.xData is None or len(self.xData) < 2:
            return
        path = painter.transform().map(self.getPath())
        smooth = np.abs(np.diff(self.yData)).sum() < DENSE_HEIGHTS * self.boundingRect().height()
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, bool(smooth))
        painter.setPen(self.opts["pen"])
        for shift in ((-0.4, -0.3), (0.8, 0), (-0.4, 0.7)) if self.bold and smooth else ((0, 0),):
            painter.translate(*shift)
            painter.drawPath(path)

    def boundingRect(self) -> QRectF:
        """The whole view, which is quicker to know than the data's extent."""
        # The item's own `viewRect` keeps its first answer, so the curve would vanish far from it.
        view = self.getViewBox()
        return view.viewRect() if isinstance(view, pg.ViewBox) else QRectF()

    def viewTransformChanged(self) -> None:
        self.prepareGeometryChange()
        super().viewTransformChanged()


class _View(pg.ViewBox):
    def wheelEvent(self, event: QGraphicsSceneWheelEvent, axis: int | None = None) -> None:
        if axis is None:
            axis = int(bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier))
        super().wheelEvent(event, axis)


class Plot(pg.PlotWidget):
    def __init__(self, name: str, across: Ticker, unit: str, up: Ticker = value_ticks) -> None:
        axes = {"bottom": Axis("bottom", across), "left": Axis("left", up), "right": Axis("right")}
        super().__init__(viewBox=_View(enableMenu=False), axisItems=axes, enableMenu=False)
        self.setAccessibleName(name)
        self.setMinimumSize(200, 70)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.bottom, self.left, self.right = axes.values()
        self.item = self.getPlotItem()
        self.view = self.item.getViewBox()
        self.view.disableAutoRange()
        self.view.setMouseEnabled(x=False, y=False)
        self.item.hideButtons()
        self.item.hideAxis("right")
        self.item.setContentsMargins(0, 8, 16, 0)
        self.left.keep_width(AXIS_WIDTH_PX)
        self.right.setWidth(AXIS_WIDTH_PX)
        self.bottom.setHeight(20)
        font = self.font()
        font.setPixelSize(11)
        for axis in axes.values():
            axis.setTickFont(font)
            axis.label.setFont(font)
        label_axis(self.left, unit)
        self.grid = Grid(self.view, self.bottom, self.left)
        #: Said in place of the plot, while there is nothing to show.
        self.hint = ""
        #: Said over a dimmed plot, while what it shows is old.
        self.stale = ""
        self._readout = Text(look="calm", wrap=False)
        self._readout.setParent(self)
        self._readout.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._readout.hide()
        self._pointer: QPointF | None = None
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        add_action(self, "Show all", self.show_all, "Home")
        add_action(self, "Save image…", self._save, "Ctrl+S")
        for action in self.actions():
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)

    def show_hint(self, hint: str) -> None:
        if hint != self.hint:
            self.hint = hint
            self.item.setVisible(not hint)
            # pyqtgraph gives no room to an axis that was changed while it was hidden.
            self.bottom.setHeight(self.bottom.fixedHeight)
            for axis in (self.left, self.right):
                axis.setWidth(axis.fixedWidth)
            self.setAccessibleDescription(hint)
            self.viewport().update()

    def mark_stale(self, words: str) -> None:
        if words != self.stale:
            self.stale = words
            self.viewport().update()

    def recolour(self) -> None:
        theme = colours()
        self.setBackground(theme.card)
        for axis in (self.bottom, self.left, self.right):
            axis.setPen(pg.mkPen(None))
            axis.setTextPen(theme.muted)

    def show_all(self) -> None:
        """Undo the zoom, in a plot that has one."""

    def reading_at(self, x: float, y: float) -> str:
        raise NotImplementedError

    def read_under_pointer(self) -> None:
        at, area = self._pointer, self.view.sceneBoundingRect()
        if at is None or self.hint or not area.contains(at):
            self._readout.hide()
            return
        point = self.view.mapSceneToView(at)
        self._readout.say(self.reading_at(point.x(), point.y()))
        self._readout.adjustSize()
        self._readout.move(max(0, round(area.right()) - self._readout.width()), round(area.top()))

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        if not (self.hint or self.stale or self.hasFocus()):
            return
        theme, area = colours(), self.sceneRect()
        if self.hint or self.stale:
            veil = QColor(theme.card)
            veil.setAlpha(170)
            painter.fillRect(area, veil)
            painter.setFont(self.font())
            painter.setPen(QColor(theme.muted if self.hint else theme.text))
            centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(area.adjusted(20, 0, -20, 0), centred, self.hint or self.stale)
        if self.hasFocus():
            painter.setPen(QColor(theme.edge))
            painter.drawRect(area.adjusted(0, 0, -1, -1))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and "_pointer" in self.__dict__:
            self.recolour()
        super().changeEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._pointer = event.position()
        self.read_under_pointer()

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._pointer = None
        self.read_under_pointer()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, (across, up) = event.key(), self.view.mouseEnabled()
        zooms = {Key.Key_Plus: 0.5, Key.Key_Equal: 0.5, Key.Key_Minus: 2.0}
        heights = {Key.Key_PageUp: 0.5, Key.Key_PageDown: 2.0}
        shifts = {Key.Key_Left: -0.2, Key.Key_Right: 0.2}
        lifts = {Key.Key_Down: -0.2, Key.Key_Up: 0.2}
        if across and key in zooms:
            self.view.scaleBy(x=zooms[Key(key)])
        elif across and key in shifts:
            self.view.translateBy(x=shifts[Key(key)] * self.view.viewRect().width())
        elif up and key in heights:
            self.view.scaleBy(y=heights[Key(key)])
        elif up and key in lifts:
            self.view.translateBy(y=lifts[Key(key)] * self.view.viewRect().height())
        else:
            event.ignore()

    def _save(self) -> None:
        path = file_to_save(self, "Save image", f"{self.accessibleName()}.png", "PNG (*.png)")
        if path and not self.grab().save(str(path), "PNG"):
            tell(self, f"{path} could not be written. Choose another folder.", bad=True)


def label_axis(axis: Axis, text: str) -> None:
    if axis.labelText != (escaped := html.escape(text)):
        axis.setLabel(escaped)


def steady_range(shown: tuple[float, float], low: float, high: float) -> tuple[float, float]:
    """A range for these values. An axis that moved with every record would be hard to read."""
    bottom, top = shown
    if bottom <= low and high <= top and high - low >= 0.5 * (top - bottom) > 0:
        return shown
    margin = 0.15 * (high - low) or 0.1 * abs(high) or 1.0
    return low - margin, high + margin
