"""A card for each position: its figure, its state and a small trend."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QKeyEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QTransform,
)
from PySide6.QtWidgets import QAbstractButton, QButtonGroup, QGridLayout, QSizePolicy, QWidget

from app.window.header.readout import DASH, sized
from app.window.plots.course_lines import broken_outline
from app.window.plots.panels import GAP_PX
from app.window.plots.positions import Trend
from app.window.theme import colours, position_colour, tinted
from app.window.widgets import plain_tip
from creepage.monitoring.course import Course

#: So many cards stand in one row. More take two rows of lower cards.
MOST_IN_A_ROW = 6
TALL_PX, LOW_PX = 100, 62
TREND_POINTS = 120
Align = Qt.AlignmentFlag
LEFT, RIGHT = Align.AlignLeft | Align.AlignVCenter, Align.AlignRight | Align.AlignVCenter
STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


@dataclass(frozen=True)
class Face:
    """What a card says."""

    position: int
    specimen: str
    state: str
    #: That of the state. It names one of the theme's.
    colour: str = "muted"
    figure: str = DASH
    unit: str = ""
    detail: str = ""

    @property
    def name(self) -> str:
        return f"{self.position} · {self.specimen}"


class PositionCard(QAbstractButton):
    def __init__(self, face: Face) -> None:
        super().__init__()
        self.setCheckable(True)
        self.setAutoExclusive(True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName(f"Position {face.name}")
        #: In a square of side one.
        self.trend = QPainterPath()
        self.show_face(face)

    def show_face(self, face: Face) -> None:
        self.face = face
        words = f"{face.figure} {face.unit}. {face.state}. {face.detail}".strip()
        self.setAccessibleDescription(words)
        self.setToolTip(plain_tip(f"Position {face.name}: {words}"))
        self.update()

    def show_course(self, course: Course, duration_s: float) -> None:
        point_s = max(duration_s, 1) / TREND_POINTS
        columns = (course.start_s, course.end_s, Trend.RMS.of(course))
        times, values, joins = broken_outline(*columns, point_s, max(2 * point_s, 5))
        heights = 1 - values / max(values.max(initial=0), 1e-9)
        self.trend = pg.arrayToQPath(times / max(duration_s, 1), heights, joins.astype(np.int32))
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        cards = self.group().buttons()
        if step := STEPS.get(Qt.Key(event.key())):
            following = cards[(cards.index(self) + step) % len(cards)]
            following.setFocus()
            following.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, face, own = colours(), self.face, position_colour(self.face.position)
        is_tall = self.height() >= TALL_PX
        edge = theme.bad if face.colour == "bad" else own if self.isChecked() else theme.card
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme.text if self.hasFocus() else edge), 2))
            painter.setBrush(tinted(own, 0.16 * self.isChecked()))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 6, 6)
            side, ends = (13, 8) if is_tall else (8, 4)
            area = QRectF(self.rect()).adjusted(side, ends, -side, -ends)
            trend = self._write_tall(painter, area) if is_tall else self._write_low(painter, area)
            if trend.width() >= 20:
                place = QTransform(trend.width(), 0, 0, trend.height(), trend.x(), trend.y())
                painter.strokePath(place.map(self.trend), QPen(QColor(own), 1))

    def _write_tall(self, painter: QPainter, area: QRectF) -> QRectF:
        """Both ways of writing return the room that is left for the trend."""
        face, line = self.face, QRectF(area.x(), area.y(), area.width(), 18)
        most = line.adjusted(min(line.width() / 3, 70), 0, 0, 0)
        state_px = self._write(painter, most, face.state, self._font(12), face.colour, RIGHT)
        self._write(painter, line.adjusted(0, 0, -state_px - 8, 0), face.name, self._font(13))
        self._write_figure(
            painter, QRectF(area.x(), area.y() + 19, area.width(), 36), 30, face.unit
        )
        return area.adjusted(0, 58, 0, 0)

    def _write_low(self, painter: QPainter, area: QRectF) -> QRectF:
        face, line = self.face, QRectF(area.x(), area.y(), area.width(), 16)
        self._write(painter, line, face.name, self._font(12))
        self._write(painter, line.translated(0, 38), face.state, self._font(11), face.colour)
        middle = QRectF(area.x(), area.y() + 15, area.width(), 24)
        used_px = self._write_figure(painter, middle, 20, face.unit.partition(" ")[0])
        return middle.adjusted(max(used_px + 5, min(76, 0.62 * area.width())), 2, 0, -2)

    def _write_figure(self, painter: QPainter, box: QRectF, pixels: int, unit: str) -> float:
        colour = "disabled" if self.face.figure == DASH else "text"
        used_px = self._write(painter, box, self.face.figure, self._font(pixels), colour)
        rest, font = (
            box.adjusted(used_px, 0.38 * pixels, 0, 0),
            sized(self.font(), 5 + pixels / 3.3),
        )
        return used_px + self._write(painter, rest, f" {unit}", font, "muted")

    def _font(self, pixels: int) -> QFont:
        return sized(self.font(), pixels, bold=True)

    def _write(
        self,
        painter: QPainter,
        box: QRectF,
        text: str,
        font: QFont,
        colour: str = "text",
        side: Qt.AlignmentFlag = LEFT,
    ) -> float:
        """Returns the width that it took."""
        metrics = QFontMetricsF(font)
        shown = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, box.width())
        painter.setFont(font)
        painter.setPen(QColor(getattr(colours(), colour)))
        painter.drawText(box, side, shown)
        return metrics.horizontalAdvance(shown)


class PositionCards(QWidget):
    #: The number of the position that is chosen now.
    chosen = Signal(int)
    #: It was the user who chose it. This comes second.
    clicked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.cards: dict[int, PositionCard] = {}
        self._group, self._grid = QButtonGroup(self), QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(GAP_PX)
        self._group.idToggled.connect(self._toggled)
        self._group.idClicked.connect(self.clicked)

    def choose(self, position: int) -> None:
        if card := self.cards.get(position):
            card.setChecked(True)

    def show_faces(self, faces: Sequence[Face]) -> None:
        if [face.name for face in faces] != [card.face.name for card in self.cards.values()]:
            self._make_cards(faces)
        for face in faces:
            if face != (card := self.cards[face.position]).face:
                card.show_face(face)

    def show_courses(self, courses: Mapping[int, Course], duration_s: float) -> None:
        for position in courses.keys() & self.cards.keys():
            self.cards[position].show_course(courses[position], duration_s)

    def _toggled(self, position: int, is_chosen: bool) -> None:
        if is_chosen:
            self.chosen.emit(position)

    def _make_cards(self, faces: Sequence[Face]) -> None:
        for card in self.cards.values():
            self._group.removeButton(card)
            self._grid.removeWidget(card)
            card.hide()
            card.deleteLater()
        self.cards = {face.position: PositionCard(face) for face in faces}
        rows = 1 if len(faces) <= MOST_IN_A_ROW else 2
        for place, (position, card) in enumerate(self.cards.items()):
            card.setFixedHeight(TALL_PX if rows == 1 else LOW_PX)
            self._grid.addWidget(card, *divmod(place, math.ceil(len(faces) / rows)))
            self._group.addButton(card, position)
        if faces:
            self.choose(faces[0].position)
