"""The window's hold on the instruments, from connection to disconnection."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from app.home import bench_logs
from app.window.garbage import DRAWING_SWITCH_S
from protocols.bench.alarms import AlarmLatch
from protocols.bench.status import BenchStatus

if TYPE_CHECKING:
    from instruments.bench import Bench
    from protocols.bench.controller import BenchController

#: A new record waits no longer than this to be noticed.
POLL_MS = 5
#: While several positions are recorded, the recorder's threads need the interpreter's lock more
#: than the window does. So it looks less often, and they are not made to hand the lock over.
RECORDING_POLL_MS, RECORDING_SWITCH_S = 50, 0.005
BEHIND_S = 1.5
#: Figures that change faster than this cannot be read.
TICK_S = 0.1


class BenchConnection(QObject):
    #: It was connected or disconnected.
    changed = Signal()
    #: `status` holds a new record.
    recorded = Signal()
    #: Time to put `status` in words again.
    ticked = Signal()

    def __init__(self, parent: QObject, operator: Callable[[], str]) -> None:
        super().__init__(parent)
        self.controller: BenchController | None = None
        self.status: BenchStatus | None = None
        #: They outlast a connection.
        self.alarms = AlarmLatch()
        self._operator = operator
        self._ticked_at = 0.0
        self._timer = QTimer(self, interval=POLL_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self.poll)

    @property
    def recorder_is_behind(self) -> bool:
        """Then plots that need not be drawn are left out."""
        return self.controller is not None and self.controller.writer.waited_s > BEHIND_S

    def open(self, bench: Bench, *, logged: bool) -> BenchController:
        """A connection to this very bench is kept. The demo's benches are not `logged`."""
        from protocols.bench.controller import BenchController

        if self.controller is None or self.controller.settings != bench:
            self.close()
            self.controller = BenchController(
                bench, bench_logs() if logged else None, self._operator, alarms=self.alarms
            )
            self.status = self.controller.status()
            self._timer.start()
            self.changed.emit()
        return self.controller

    def close(self) -> None:
        if controller := self.controller:
            self._timer.stop()
            self._favour_recording(False)
            self.controller = self.status = None
            controller.close()
            self.changed.emit()
            self.ticked.emit()

    def poll(self) -> None:
        if self.controller is None:
            return
        before, self.status = self.status, self.controller.status()
        self._favour_recording(bool(self.status.activity and self.status.activity.exposure))
        if before is None or self.status.measurement is not before.measurement:
            self.recorded.emit()
        if (now := time.monotonic()) - self._ticked_at >= TICK_S:
            self._ticked_at = now
            self.ticked.emit()

    def _favour_recording(self, wanted: bool) -> None:
        if (interval_ms := RECORDING_POLL_MS if wanted else POLL_MS) != self._timer.interval():
            self._timer.setInterval(interval_ms)
            sys.setswitchinterval(RECORDING_SWITCH_S if wanted else DRAWING_SWITCH_S)
