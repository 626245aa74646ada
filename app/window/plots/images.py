"""Time-frequency images with a colour bar."""

import math
from functools import cache

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from app.window.plots.axes import hertz_ticks, log_hertz_ticks, number, time_ticks, value_ticks
from app.window.plots.pictures import Picture
from app.window.plots.plot import AXIS_WIDTH_PX, Plot
from app.window.plots.traces import time_text
from creepage.analysis.spectrogram import Spacing

BAR_WIDTH_PX, BAR_GAP_PX = 9, 6


@cache
def colour_table(is_phase: bool) -> NDArray[np.uint8]:
    """Black where there is no value. Phase has colours that join up at ±180°."""
    colours = pg.colormap.get("CET-C2" if is_phase else "magma").getLookupTable(nPts=255)
    return np.vstack([np.zeros((1, 3), np.uint8), colours[:, :3]])


def _phase_ticks(low: float, high: float, pixels: float) -> list[tuple[float, str]]:
    return [(degrees, f"{number(degrees)}°") for degrees in range(-180, 181, 90)]


class _SmoothImage(pg.ImageItem):
    def paint(self, painter: QPainter, *rest: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        super().paint(painter, *rest)


class ImagePlot(Plot):
    """With log spacing, its height is in log10 of hertz."""

    def __init__(self, name: str) -> None:
        super().__init__(name, time_ticks, "Hz", log_hertz_ticks)
        self.picture: Picture | None = None
        self.spacing: Spacing = "log"
        self._whole_band: tuple[float, float] | None = None
        self._image, self._bar = _SmoothImage(), _SmoothImage()
        self.view.addItem(self._image, ignoreBounds=True)
        self._bar.setParentItem(self.item)
        self.grid.over_image = True
        self.grid.setZValue(200)
        self.item.showAxis("right")
        self.item.setContentsMargins(0, 8, 14, 0)
        self.right.unlinkFromView()
        self.right.setStyle(tickTextOffset=BAR_WIDTH_PX + BAR_GAP_PX + 5)
        self.right.setWidth(AXIS_WIDTH_PX)
        self.view.setMouseEnabled(x=True, y=True)
        self.view.sigResized.connect(self._place_bar)
        self.recolour()

    @property
    def zoomed_band(self) -> tuple[float, float] | None:
        low, high = map(self._hertz, self.view.viewRange()[1])
        whole = self._whole_band
        return None if whole is None or np.allclose((low, high), whole) else (low, high)

    def set_band(self, band: tuple[float, float], spacing: Spacing) -> None:
        """The widest band that can be shown. A zoom stays for as long as that does."""
        if spacing == self.spacing and self._whole_band and np.allclose(band, self._whole_band):
            return
        self._whole_band, self.spacing = band, spacing
        self.left.ticker = log_hertz_ticks if spacing == "log" else hertz_ticks
        low, high = map(self._height, band)
        self.view.setLimits(yMin=low, yMax=high, minYRange=(high - low) / 100)
        self.view.setYRange(low, high, padding=0)

    def show_picture(self, picture: Picture | None) -> None:
        old, self.picture = self.picture, picture
        if picture is None:
            self._image.clear()
            return
        table = colour_table(picture.is_phase)
        self._image.setImage(picture.shades, autoLevels=False, lut=table)
        low, high = map(self._height, picture.frequencies[[0, -1]])
        half_row = (high - low) / (len(picture.frequencies) - 1) / 2
        start_s, stop_s = picture.span_s
        self._image.setRect(start_s, low - half_row, stop_s - start_s, high - low + 2 * half_row)
        if not old or old.levels != picture.levels:
            self._bar.setImage(table[:0:-1, None], autoLevels=False)
            self._place_bar()
            self.right.ticker = _phase_ticks if picture.is_phase else value_ticks
            self.right.setRange(*picture.levels)
        self.read_under_pointer()

    def show_all(self) -> None:
        limits = self.view.state["limits"]
        if self.picture:
            self.view.setRange(xRange=limits["xLimits"], yRange=limits["yLimits"], padding=0)

    def reading_at(self, x: float, y: float) -> str:
        where = f"{time_text(x, 5)}, {number(hertz := self._hertz(y), 4)} Hz"
        if not self.picture or (value := self.picture.value_at(x, hertz)) is None:
            return where
        low, high = self.picture.levels
        beyond = "" if self.picture.is_phase else "≤ " * (value <= low) + "≥ " * (value >= high)
        return f"{where}: {beyond}{number(round(value))} {self.picture.unit}"

    def _height(self, hertz: float) -> float:
        return math.log10(hertz) if self.spacing == "log" else hertz

    def _hertz(self, height: float) -> float:
        return 10**height if self.spacing == "log" else height

    def _place_bar(self) -> None:
        if self._bar.image is not None:
            area = self.view.geometry()
            left = area.right() + BAR_GAP_PX
            self._bar.setRect(QRectF(left, area.top(), BAR_WIDTH_PX, area.height()))
