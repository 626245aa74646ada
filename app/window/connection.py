"""The window's hold on the instruments, from connection to disconnection."""

import time
from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from app.home import bench_logs
from instruments.bench import Bench
from protocols.bench.alarms import AlarmLatch
from protocols.bench.controller import BenchController
from protocols.bench.status import BenchStatus

#: A new record waits no longer than this to be noticed.
POLL_MS = 5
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

    def open(self, bench: Bench, *, logged: bool) -> BenchController:
        """A connection to this very bench is kept. The demo's benches are not `logged`."""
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
            self.controller = self.status = None
            controller.close()
            self.changed.emit()
            self.ticked.emit()

    def poll(self) -> None:
        if self.controller is None:
            return
        before, self.status = self.status, self.controller.status()
        if before is None or self.status.measurement is not before.measurement:
            self.recorded.emit()
        if (now := time.monotonic()) - self._ticked_at >= TICK_S:
            self._ticked_at = now
            self.ticked.emit()
