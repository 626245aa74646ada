"""Flashover alarms, which stay until a person acknowledges them."""

import logging
import threading

from protocols.bench.status import Alarm

log = logging.getLogger(__name__)


class AlarmLatch:
    """Holds the worst alarm of each run, even once the run is over. Any thread may call it."""

    def __init__(self) -> None:
        #: The newest first.
        self.held: tuple[Alarm, ...] = ()
        self._lock = threading.Lock()

    def raise_alarm(self, alarm: Alarm) -> None:
        with self._lock:
            if not any(each.run == alarm.run and each.level >= alarm.level for each in self.held):
                self.held = (alarm, *(each for each in self.held if each.run != alarm.run))

    def acknowledge(self, alarm: Alarm, operator: str) -> None:
        """Only the alarm that was seen. A worse one that has just taken its place stays."""
        with self._lock:
            self.held = tuple(each for each in self.held if each is not alarm)
        log.info("%s acknowledged the %s alarm of run %s.", operator, alarm.level.name, alarm.run)
