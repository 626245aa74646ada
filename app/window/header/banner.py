"""The state of the high voltage, and any alarm, in large words."""

import time
from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QWidget

from app.window.header.readout import sized
from app.window.theme import CAUTION, DANGER, ON_CAUTION, colours
from app.window.widgets import plain_tip
from creepage.monitoring.warning import SECURE
from protocols.bench.status import BenchStatus, HighVoltageState
from protocols.wording import span

ALARM = "SWITCH OFF NOW"
HEADLINES = {
    HighVoltageState.LIVE: "HIGH VOLTAGE LIVE",
    HighVoltageState.UNKNOWN: "TREAT AS LIVE",
    HighVoltageState.OFF: "OFF, NOT EARTHED",
    HighVoltageState.EARTHED: "ISOLATED AND EARTHED",
}
#: The alarm sounds, and its colours change places, this often.
ALARM_PERIOD_S = 1.0


@dataclass(frozen=True)
class Notice:
    headline: str
    detail: str
    state: HighVoltageState | None = None


def notice_of(status: BenchStatus | None) -> Notice:
    if status is None:
        return Notice("NOT CONNECTED", "The high voltage is not being watched")
    voltage, alert = status.voltage, status.alert
    if voltage.alarm:
        return Notice(ALARM, voltage.alarm, HighVoltageState.LIVE)
    if voltage.state is HighVoltageState.LIVE:
        warns = alert and alert.stage != SECURE
        detail = f"▲ {alert.stage.upper()}: {alert.rule}".rstrip(": ") if alert and warns else ""
    elif voltage.state is HighVoltageState.UNKNOWN or voltage.at is None:
        detail = "Nobody has confirmed that it is off"
    elif voltage.state is HighVoltageState.OFF:
        detail = "Earth the rig before you touch it"
    else:
        detail = f"Confirmed {span(max(0, status.now - voltage.at))} ago"
    return Notice(HEADLINES[voltage.state], detail, voltage.state)


class Banner(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("High voltage")
        self.notice = notice_of(None)
        self._flash = False
        self._sounded_at = -ALARM_PERIOD_S

    def show_status(self, status: BenchStatus | None) -> None:
        notice, now = notice_of(status), time.monotonic()
        flash = notice.headline == ALARM and now - self._sounded_at >= ALARM_PERIOD_S / 2
        if notice.headline == ALARM and now - self._sounded_at >= ALARM_PERIOD_S:
            self._sounded_at = now
            QApplication.beep()
            QApplication.alert(self.window())
        if (notice, flash) != (self.notice, self._flash):
            self.notice, self._flash = notice, flash
            self.setAccessibleDescription(f"{notice.headline}. {notice.detail}")
            self.setToolTip(notice.detail and plain_tip(notice.detail))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, notice, area = colours(), self.notice, QRectF(self.rect())
        if self._flash or notice.state is HighVoltageState.UNKNOWN:
            ground, ink = CAUTION, ON_CAUTION
        elif notice.state is HighVoltageState.LIVE:
            ground, ink = DANGER, "white"
        else:
            ground, ink = theme.line, theme.text if notice.state else theme.muted
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(ground))
            painter.drawRoundedRect(area, 7, 7)
            painter.setPen(QColor(ink))
            room, pixels = area.width() - 20, 0.46 * area.height()
            metrics = QFontMetricsF(sized(self.font(), pixels, bold=True))
            pixels *= min(1, 0.95 * room / metrics.horizontalAdvance(notice.headline))
            painter.setFont(sized(self.font(), pixels, bold=True))
            above = area.adjusted(0, 0, 0, -0.28 * area.height() * bool(notice.detail))
            painter.drawText(above, Qt.AlignmentFlag.AlignCenter, notice.headline)
            painter.setFont(font := sized(self.font(), 0.21 * area.height()))
            detail = QFontMetricsF(font).elidedText(
                notice.detail, Qt.TextElideMode.ElideRight, room
            )
            below = area.adjusted(0, 0.56 * area.height(), 0, -2)
            painter.drawText(below, Qt.AlignmentFlag.AlignCenter, detail)
