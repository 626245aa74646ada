"""A reading in large figures."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from app.window.theme import colours

DASH = "—"


@dataclass(frozen=True)
class Reading:
    #: Pairs of a figure and its unit.
    parts: Sequence[tuple[str, str]] = ((DASH, ""),)
    #: Such as "12 s ago", once the reading no longer describes the bench.
    age: str = ""
    alarming: bool = False
    #: How much of a limit is used up, for a bar below the figures.
    share: float | None = None


def sized(font: QFont, pixels: float, *, bold: bool = False) -> QFont:
    font = QFont(font)
    font.setPixelSize(max(8, round(pixels)))
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    font.setFeature(QFont.Tag("tnum"), 1)  # Figures of one width do not jitter.
    return font


class Readout(QWidget):
    """Its size comes from the header alone, so no reading moves its neighbours."""

    def __init__(self, title: str, colour: str = "text", *, large: bool = True) -> None:
        """`colour` names one of the theme's."""
        super().__init__()
        self.title, self._colour, self._large = title, colour, large
        self.reading = Reading()
        self.setAccessibleName(title)

    def text(self) -> str:
        figures = " ".join(word for part in self.reading.parts for word in part if word)
        return f"{figures}, {self.reading.age}" if self.reading.age else figures

    def entitle(self, title: str) -> None:
        if title != self.title:
            self.title = title
            self.setAccessibleName(title)
            self.update()

    def show_reading(self, reading: Reading) -> None:
        if reading != self.reading:
            self.reading = reading
            self.setAccessibleDescription(self.text())
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, reading, height = colours(), self.reading, self.height()
        colour = theme.bad if reading.alarming else getattr(theme, self._colour)
        if reading.age or reading.parts[0][0] == DASH:
            colour = theme.disabled
        with QPainter(self) as painter:
            title_font = sized(self.font(), 0.2 * height, bold=True)
            painter.setFont(title_font)
            painter.setPen(QColor(theme.voltage if reading.age else theme.muted))
            painter.drawText(QPointF(0, 0.22 * height), self._heading(QFontMetricsF(title_font)))
            baseline = (0.9 if reading.share is None else 0.74) * height
            left = 0.0
            for text, font, is_figure in self._words((0.7 if self._large else 0.42) * height):
                painter.setFont(font)
                painter.setPen(QColor(colour if is_figure else theme.muted))
                painter.drawText(QPointF(left, baseline), text)
                left += QFontMetricsF(font).horizontalAdvance(text)
            if reading.share is not None:
                self._draw_bar(painter, reading.share)

    def _heading(self, metrics: QFontMetricsF) -> str:
        """Where there is no room for both, the age matters more than the name."""
        if not (age := self.reading.age):
            return self.title
        both = f"{self.title.partition(',')[0]}: {age}"
        return both if metrics.horizontalAdvance(both) <= self.width() else age

    def _words(self, pixels: float) -> list[tuple[str, QFont, bool]]:
        """Each with its font, made smaller until they all fit."""
        while True:
            figures, units = (
                sized(self.font(), pixels, bold=True),
                sized(self.font(), 7 + pixels / 4),
            )
            words = []
            for figure, unit in self.reading.parts:
                words += [(figure, figures, True), (f" {unit} ", units, False)]
            width = sum(QFontMetricsF(font).horizontalAdvance(text) for text, font, _ in words)
            if width <= self.width() or pixels < 12:
                return words
            pixels *= 0.93

    def _draw_bar(self, painter: QPainter, share: float) -> None:
        theme = colours()
        bar = QRectF(0, 0.84 * self.height(), self.width() - 6, 0.1 * self.height())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        used = theme.bad if self.reading.alarming else theme.voltage
        for colour, part in ((theme.edge, 1.0), (used, min(share, 1.0))):
            painter.setBrush(QColor(colour))
            painter.drawRoundedRect(
                QRectF(bar.x(), bar.y(), bar.width() * part, bar.height()), 2, 2
            )
