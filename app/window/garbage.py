"""Keeps Python's own housekeeping from holding up the window."""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

#: Every so many young collections, one is full.
FULL_EVERY = 100


class GarbageCollector(QObject):
    """Collects garbage on the window's thread, the only one on which Qt objects may die."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        # Drawing takes the interpreter's lock hundreds of times a frame, and waits this long for
        # a busy worker each time.
        sys.setswitchinterval(0.0002)
        gc.disable()
        self.destroyed.connect(lambda: gc.enable())
        self._modules = self._turn = 0
        timer = QTimer(self, interval=100)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        self._turn += 1
        if self._modules != len(sys.modules):
            # Libraries stay for good, and walking them in each collection takes 100 ms.
            self._modules = len(sys.modules)
            gc.freeze()
        else:
            gc.collect(1 if self._turn % FULL_EVERY else 2)
