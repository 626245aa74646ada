"""Keeps Python's garbage collector out of Qt's way."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QTimer

#: Every so many young collections, one is full.
FULL_EVERY = 100
#: Drawing takes the interpreter's lock hundreds of times a frame, and waits this long for a busy
#: worker each time.
DRAWING_SWITCH_S = 0.0002


@contextmanager
def garbage_collected_between_events() -> Iterator[None]:
    """Windows must be made, used and destroyed within this.

    Python collects wherever it happens to allocate: on any thread, and in any callback from Qt.
    A Qt object that dies on another thread crashes. One that dies inside the destructor of another
    waits for ever for a lock that Qt holds there. So only the event loop collects.
    """
    modules = turn = 0

    def collect() -> None:
        nonlocal modules, turn
        turn += 1
        if modules != len(sys.modules):
            # Libraries stay for good, and walking them in each collection takes 100 ms.
            modules = len(sys.modules)
            gc.freeze()
        else:
            gc.collect(1 if turn % FULL_EVERY else 2)

    usual_interval_s = sys.getswitchinterval()
    sys.setswitchinterval(DRAWING_SWITCH_S)
    gc.disable()
    timer = QTimer(interval=100)
    timer.timeout.connect(collect)
    timer.start()
    try:
        yield
    finally:
        timer.stop()
        gc.unfreeze()
        gc.collect()
        gc.enable()
        sys.setswitchinterval(usual_interval_s)
