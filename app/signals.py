"""Ctrl-C, Ctrl-Z, a shutdown and a closed terminal all become one request to stop."""

import ctypes
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

#: Ctrl-Z is among them, because a suspended program could not switch off.
NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP", "SIGBREAK")
#: Windows ends a program five seconds after its console is closed.
_CTRL_CLOSE_EVENT, CLOSING_S = 2, 4.5
_AT_ONCE_S = 0.02


@contextmanager
def stop_on_signals(stop: Callable[[], object]) -> Iterator[None]:
    """`stop` is called on a thread of its own, so it works while the main thread is blocked."""
    numbers = {getattr(signal, name) for name in NAMES if hasattr(signal, name)}
    inbox, outbox = socket.socketpair()
    outbox.setblocking(False)

    def listen() -> None:
        with inbox:
            while received := inbox.recv(64):
                if numbers.intersection(received):
                    stop()

    with ExitStack() as undo:
        undo.enter_context(outbox)
        undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(outbox.fileno()))
        for number in numbers:
            undo.callback(signal.signal, number, signal.signal(number, lambda *_: None))
        undo.enter_context(_stop_on_console_close(stop))
        threading.Thread(target=listen, name="signals", daemon=True).start()
        yield


def typed_lines(keyboard: Iterable[bytes], stop: Callable[[], object]) -> Iterator[bytes]:
    """Until the terminal has gone.

    On Windows, Ctrl-C also looks like the end of the input. But the keyboard is needed after it, to
    confirm that the voltage is off. A console that has gone ends the next read too, and at once.
    """
    yield from keyboard
    while sys.platform == "win32":
        stop()
        began = time.perf_counter()
        yield from keyboard
        if time.perf_counter() - began < _AT_ONCE_S:
            return


@contextmanager
def _stop_on_console_close(stop: Callable[[], object]) -> Iterator[None]:
    """Windows sends no signal for that, and ends the program as soon as the handler returns."""
    if sys.platform != "win32":
        yield
        return
    stopped = threading.Event()

    @ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)
    def handle(event: int) -> bool:
        if event >= _CTRL_CLOSE_EVENT:  # Also logging off and shutting down.
            stop()
            stopped.wait(CLOSING_S)
        return event >= _CTRL_CLOSE_EVENT

    ctypes.windll.kernel32.SetConsoleCtrlHandler(handle, True)
    try:
        yield
    finally:
        stopped.set()
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handle, False)
