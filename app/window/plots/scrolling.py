"""A spectrogram that scrolls as the samples come."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QHideEvent, QImage, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from app.window.jobs import BackgroundWorker
from app.window.plots.images import ImagePlot, colour_table
from app.window.plots.pictures import Picture
from app.window.plots.rolling import SHOWN_S, RollingSpectrogram
from creepage.waveform import Waveform

FRAME_MS = 33
ASK_EVERY_S = 0.1
#: Columns come in pieces. The right edge stays this far behind the newest, so it never waits.
LEAD_S = 0.25
#: With no new column for this long, the picture no longer describes the bench.
HOLDS_S = 2.0
WAITING = "Waiting for samples from the digitizer."


class _Strip(QWidget):
    """It covers the plot's area, so that a frame draws one image and none of the plot's items."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        #: The time in the stream that is at the right edge.
        self.edge_s = 0.0
        self._image, self._span_s = QImage(), (0.0, 0.0)

    def show_picture(self, picture: Picture) -> None:
        rows, columns = picture.shades.shape
        pixels = np.ascontiguousarray(colour_table(False).take(picture.shades[::-1], axis=0))
        image = QImage(pixels.data, columns, rows, 3 * columns, QImage.Format.Format_RGB888)
        self._image = image.convertToFormat(QImage.Format.Format_RGB32)
        self._span_s = picture.span_s

    def paintEvent(self, event: QPaintEvent) -> None:
        (start_s, stop_s), scale = self._span_s, self.width() / SHOWN_S
        left = self.width() + (start_s - self.edge_s) * scale
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            target = QRectF(left, 0, (stop_s - start_s) * scale, self.height())
            painter.drawImage(target, self._image)


class ScrollingPlot(ImagePlot):
    """It works only while it is on show."""

    def __init__(self) -> None:
        super().__init__("Scrolling Stockwell spectrogram")
        self.view.setMouseEnabled(x=False, y=False)
        self.view.setXRange(-SHOWN_S, 0, padding=0)
        self.strip = _Strip(self.viewport())
        #: What the strip shows, on the stream's time axis.
        self.rolled: Picture | None = None
        self._rolling: RollingSpectrogram | None = None
        self._worker = BackgroundWorker(self)
        self._worker.failed.connect(self._wait)
        self._framed_at = self._asked_at = self._grew_at = 0.0
        self._frames = QTimer(self, interval=FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._frames.timeout.connect(self._frame)
        self.view.sigResized.connect(self._place_strip)
        self.follow(None)

    def follow(self, recent: Callable[[float], Waveform | None] | None) -> None:
        self._worker.forget()
        self._rolling, self.rolled = RollingSpectrogram(recent) if recent else None, None
        self._wait(WAITING)

    def rest(self, why: str) -> None:
        """It draws and computes nothing until `why` is empty again."""
        if why:
            self._frames.stop()
            self._worker.forget()
            self._wait(why)
        elif self.isVisible() and not self._frames.isActive():
            self._frames.start()

    def show_all(self) -> None:
        """It has no zoom."""

    def reading_at(self, x: float, y: float) -> str:
        value = self.rolled and self.rolled.value_at(self.strip.edge_s + x, 10**y)
        where = f"{10**y:.0f} Hz"
        return where if value is None or not self.rolled else f"{where}: {value:.0f} dB"

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._frames.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._frames.stop()

    def _wait(self, words: str) -> None:
        self.strip.hide()
        self.show_hint(words)

    def _place_strip(self) -> None:
        self.strip.setGeometry(self.view.sceneBoundingRect().toRect())

    def _frame(self) -> None:
        now = time.monotonic()
        passed_s, self._framed_at = now - self._framed_at, now
        if self._rolling and not self._worker.busy and now - self._asked_at >= ASK_EVERY_S:
            self._asked_at = now
            self._worker.submit(self._rolling.advance, self._take)
        if self.rolled is None or self.hint:
            return
        if now - self._grew_at > HOLDS_S:
            return self._wait(WAITING)
        newest_s = self.rolled.span_s[1]
        lead_s = newest_s - self.strip.edge_s
        if 0 <= lead_s <= 4 * LEAD_S:
            # A little faster when it is behind and slower when it is ahead, which the eye misses.
            speed = 1 + 0.5 * (lead_s - LEAD_S)
            self.strip.edge_s = min(self.strip.edge_s + speed * passed_s, newest_s)
        else:
            self.strip.edge_s = newest_s - LEAD_S
        self.strip.update()

    def _take(self, picture: Picture | None) -> None:
        if picture is None or picture is self.rolled:
            return
        self.rolled, self._grew_at = picture, time.monotonic()
        self.strip.show_picture(picture)
        if self.hint or not self.picture or self.picture.levels != picture.levels:
            low, high = picture.frequencies[[0, -1]]
            self.set_band((low, high), picture.spacing)
            self.show_picture(replace(picture, shades=picture.shades[:, :1]))  # For its colour bar.
            self.show_hint("")
            self._place_strip()
            self.strip.show()
