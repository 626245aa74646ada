"""A flashover alarm. It stays on every page, and sounds, until it is acknowledged."""

from __future__ import annotations

import math
import time
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QApplication, QWidget

from app.window.header.readout import sized
from app.window.theme import CAUTION, DANGER, ON_CAUTION, colours
from app.window.widgets import button, plain_tip, row
from app.window.workspace import Workspace
from app.wording import ALARM_SOUNDS_EVERY_S, alarm_detail, alarm_headline, alarm_text
from protocols.bench.status import Alarm, AlarmLevel

if TYPE_CHECKING:
    from protocols.journal.events import Acknowledged, Logged

ACKNOWLEDGE_KEYS = "Ctrl+Shift+A"
#: A click that was meant for the alarm before must not acknowledge this one.
UNSEEN_S = 0.7


class AlarmBox(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.setAccessibleName("Flashover alarm")
        self.alarm: Alarm | None = None
        self._shown_at = self._sounded_at = -math.inf
        self._flash = False
        self.button = button("Acknowledge", self.acknowledge, "alarm")
        self.button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # The Test menu has it for the keyboard.
        self.button.setToolTip(f"Stops the sound ({ACKNOWLEDGE_KEYS}). It does not switch off.")
        self.setLayout(layout := row(None, self.button))
        layout.setContentsMargins(0, 0, 10, 0)

    def acknowledge(self) -> None:
        from protocols.engine.acknowledgement import journal_acknowledgement

        workspace, alarm = self._workspace, self.alarm
        if not (alarm and alarm in workspace.connection.alarms.held and self.button.isEnabled()):
            return
        workspace.connection.alarms.acknowledge(alarm, workspace.operator)
        in_use = workspace.writer if workspace.reader and not workspace.read_only else None
        note = partial(journal_acknowledgement, alarm, workspace.operator, workspace.now(), in_use)

        def noted(logged: Logged[Acknowledged]) -> None:
            run = workspace.runner.run
            if run and in_use and (run.id, in_use.folder) == (alarm.run, alarm.campaign):
                workspace.runner.logged.emit(logged)

        workspace.jobs.start("Noting the acknowledgement", lambda _: note(), noted)

    def show_alarm(self, alarm: Alarm | None) -> None:
        now = time.monotonic()
        if alarm is not self.alarm:
            self.alarm, self._shown_at, self._sounded_at = alarm, now, -math.inf
            self.setAccessibleDescription(alarm_text(alarm) if alarm else "")
            self.setToolTip(plain_tip(alarm_text(alarm)) if alarm else "")
            self.update()
        if alarm is None:
            return
        self.button.setEnabled(now - self._shown_at >= UNSEEN_S)
        if now - self._sounded_at >= ALARM_SOUNDS_EVERY_S[alarm.level]:
            self._sounded_at = now
            QApplication.beep()
            QApplication.alert(self.window())
        if (flash := (now - self._shown_at) % 1 < 0.5) != self._flash:
            self._flash = flash
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (alarm := self.alarm) is None:
            return
        is_forecast = alarm.level is AlarmLevel.FORECAST
        ground, ink = (CAUTION, ON_CAUTION) if is_forecast else (DANGER, "white")
        area = QRectF(self.rect()).adjusted(1.5, 1.5, -1.5, -1.5)
        words = area.adjusted(11, 0, self.button.x() - area.right() - 6, 0)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(colours().text if self._flash else ground), 3))
            painter.setBrush(QColor(ground))
            painter.drawRoundedRect(area, 6, 6)
            painter.setPen(QColor(ink))
            lines = (
                (f"▲ {alarm_headline(alarm)}", 0.37, 0.52, True),
                (alarm_detail(alarm), 0.22, 0.85, False),
            )
            for text, size, baseline, bold in lines:
                pixels = size * area.height()
                needed = QFontMetricsF(sized(self.font(), pixels, bold=bold)).horizontalAdvance(
                    text
                )
                pixels *= min(1, max(0.85, 0.97 * words.width() / needed))
                painter.setFont(font := sized(self.font(), pixels, bold=bold))
                cut = QFontMetricsF(font).elidedText(
                    text, Qt.TextElideMode.ElideRight, words.width()
                )
                painter.drawText(round(words.x()), round(area.y() + baseline * area.height()), cut)
