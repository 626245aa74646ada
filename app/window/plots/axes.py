"""Axes with round ticks, and the grid that follows them."""

import math
from collections.abc import Callable, Sequence
from itertools import product

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QFontMetrics, QPainter

from app.window.theme import colours

#: Low, high and the length in pixels → the place and the text of each tick.
Ticker = Callable[[float, float, float], Sequence[tuple[float, str]]]

TIME_GAP_PX, VALUE_GAP_PX, LOG_GAP_PX = 80, 26, 17
#: What an upright axis needs beside its numbers, for its title.
TITLE_PX = 20
#: Multiples of a power of ten, the most wanted first.
LOG_TICKS = (5, 1, 2.5, 1.5, 3.5, 2, 7, 3, 4, 6, 8)
CLOCK_STEPS_S: tuple[int, ...] = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1_800)
CLOCK_STEPS_S += tuple(3_600 * hours for hours in (1, 2, 3, 6, 12, 24))


def round_up(least: float, multiples: Sequence[float] = (1, 2, 5, 10)) -> float:
    decade = 10.0 ** math.floor(math.log10(least))
    return next(each * decade for each in multiples if each * decade >= least * (1 - 1e-9))


def number(value: float, digits: int = 8) -> str:
    return f"{value + 0.0:.{digits}g}".replace("-", "−")


def time_unit(seconds: float) -> tuple[float, str]:
    """The factor and the name of the unit that suits times of this size."""
    return (1.0, "s") if seconds >= 1.5 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")


def _multiples(step: float, low: float, high: float) -> list[float]:
    first, last = math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6)
    return [count * step for count in range(first, last + 1)]


def value_ticks(low: float, high: float, pixels: float) -> list[tuple[float, str]]:
    step = round_up((high - low) * min(VALUE_GAP_PX / pixels, 0.4))
    if len(_multiples(step, low, high)) < 2:  # One number alone gives no scale.
        step = round_up(0.4 * step)
    return [(value, number(value)) for value in _multiples(step, low, high)]


def time_ticks(low: float, high: float, pixels: float) -> list[tuple[float, str]]:
    step = round_up((high - low) * TIME_GAP_PX / pixels, (1, 2, 2.5, 5, 10))
    factor, unit = time_unit(max(-low, high))
    return [(at, f"{number(at * factor)} {unit}") for at in _multiples(step, low, high)]


def age_ticks(low: float, high: float, pixels: float) -> list[tuple[float, str]]:
    """For seconds before now."""
    least = (high - low) * TIME_GAP_PX / pixels
    step = _clock_step(least)
    size, unit = (3_600, "h") if step >= 3_600 else (60, "min") if step >= 60 else (1, "s")
    places = _multiples(step, low, high)
    return [(at, f"{number(at / size)} {unit}" if at else "now") for at in places]


def elapsed_text(seconds: float, decimals: int = 0) -> str:
    """As a stopwatch shows it: hours, minutes and seconds."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    width = 3 + decimals if decimals else 2
    return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{rest:0{width}.{decimals}f}"


def elapsed_ticks(low: float, high: float, pixels: float) -> list[tuple[float, str]]:
    """For seconds since the start of a test."""
    least = (high - low) * TIME_GAP_PX / pixels
    step = round_up(least) if least < 1 else _clock_step(least)
    places = _multiples(step, low, high)
    for size, unit in ((3_600, "h"), (60, "min"), (0.1, "s")):
        if step >= size and (unit == "h" or high <= (7_200 if unit == "min" else 300)):
            return [(at, f"{number(at / max(size, 1))} {unit}") for at in places]
    return [(at, elapsed_text(at, (step < 1) + (step < 0.1))) for at in places]


def _clock_step(least: float) -> float:
    return next((s for s in CLOCK_STEPS_S if s >= least), 3_600 * round_up(least / 3_600))


def log_ticks(low: float, high: float, pixels: float) -> list[tuple[float, str]]:
    """For an axis in log10 of its values."""
    decade_px = pixels / (high - low)
    multiples = (1, 2, 5) if decade_px >= 3.3 * LOG_GAP_PX else (1,)
    decades = range(math.floor(low), math.ceil(high) + 1, math.ceil(LOG_GAP_PX / decade_px))
    values = (multiple * 10.0**decade for decade, multiple in product(decades, multiples))
    return [(math.log10(v), _kilo(v)) for v in values if low <= math.log10(v) <= high]


def hertz_ticks(low: float, high: float, pixels: float) -> list[tuple[float, str]]:
    return [(value, _kilo(value)) for value, _ in value_ticks(low, high, pixels)]


def log_hertz_ticks(low: float, high: float, pixels: float) -> list[tuple[float, str]]:
    """For an axis in log10 of hertz."""
    if high - low < 0.5:
        return [(math.log10(hz), text) for hz, text in hertz_ticks(10**low, 10**high, pixels)]
    gap, ticks = LOG_GAP_PX * (high - low) / pixels, dict[float, str]()
    for multiple, decade in product(LOG_TICKS, range(math.floor(low), math.ceil(high))):
        place = decade + math.log10(multiple)
        if low + gap / 3 <= place <= high and all(abs(place - other) >= gap for other in ticks):
            ticks[place] = _kilo(multiple * 10.0**decade)
    return list(ticks.items())


def _kilo(hertz: float) -> str:
    size, prefix = (1e6, "M") if hertz >= 1e6 else (1e3, "k") if hertz >= 1e3 else (1, "")
    return number(hertz / size) + prefix


class Axis(pg.AxisItem):
    _least_px = 0

    def __init__(self, side: str, ticker: Ticker = value_ticks) -> None:
        super().__init__(side, maxTickLength=0)
        self.ticker = ticker
        self.enableAutoSIPrefix(False)
        self.setStyle(maxTickLevel=0, hideOverlappingLabels=False, textFillLimits=[(0, 1.0)])
        self.setCacheMode(self.CacheMode.DeviceCoordinateCache)

    def keep_width(self, pixels: int) -> None:
        """It grows only where long numbers would otherwise be printed over its title."""
        self._least_px = pixels
        self.setWidth(pixels)

    def setRange(self, low: float, high: float) -> None:
        super().setRange(low, high)
        if self._least_px and (font := self.style["tickFont"]):
            widths = map(QFontMetrics(font).horizontalAdvance, self.ticks().values())
            wanted = max(self._least_px, max(widths, default=0) + TITLE_PX * bool(self.labelText))
            if wanted != self.fixedWidth:
                self.setWidth(wanted)

    def ticks(self) -> dict[float, str]:
        low, high = self.range
        pixels = self.width() if self.orientation == "bottom" else self.height()
        return dict(self.ticker(low, high, max(pixels, 40))) if high > low else {}

    def boundingRect(self) -> QRectF:
        """With room for the text of a tick at either end."""
        across, down = (30, 0) if self.orientation == "bottom" else (0, 8)
        return self.mapRectFromParent(self.geometry()).adjusted(-across, -down, across, down)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        return [(1.0, list(self.ticks()))]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        ticks = self.ticks()
        return [ticks.get(value, "") for value in values]


class Grid(pg.GraphicsWidget):
    """pyqtgraph's own grid is part of the axes, whose text it would draw again for every record."""

    def __init__(self, view: pg.ViewBox, across: Axis, up: Axis) -> None:
        super().__init__(view)
        self._view, self._across, self._up = view, across, up
        self._lines: list[QLineF] | None = None
        #: Over an image it is faint and white.
        self.over_image = False
        self.setZValue(-200)
        view.sigResized.connect(self.renew)
        view.sigRangeChanged.connect(self.renew)

    def renew(self) -> None:
        self._lines = None
        self.setGeometry(self._view.rect())
        self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        width, height = self.width() - 1, self.height() - 1
        if self._lines is None:
            (left, right), (bottom, top) = self._view.viewRange()
            xs = [(x - left) / (right - left) * width for x in self._across.ticks()]
            ys = [(top - y) / (top - bottom) * height for y in self._up.ticks()]
            self._lines = [QLineF(x, 0, x, height) for x in (0, width, *xs)]
            self._lines += [QLineF(0, y, width, y) for y in (0, height, *ys)]
        painter.setPen(pg.mkPen((255, 255, 255, 28) if self.over_image else colours().line))
        painter.drawLines(self._lines)
