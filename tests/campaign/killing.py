"""Ending a process dead, just before the n-th thing that it does to a file or to SQLite."""

import multiprocessing
import os
import signal
import sqlite3
import sys

import pytest

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="forks hundreds of processes")
_EVENTS = ("open", "os.rename", "os.mkdir", "os.remove", "os.rmdir", "sqlite3.connect")
KILLED = 9


def survives(work, steps):
    """Whether `work` ran to its end in a child that is allowed this many steps."""

    def step(*_):
        nonlocal steps
        steps -= 1
        if steps < 0:
            os._exit(KILLED)

    def traced(*arguments, connect=sqlite3.connect, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(
            lambda sql: sql.strip().startswith(("BEGIN", "INSERT", "COMMIT")) and step()
        )
        return connection

    def child():
        sqlite3.connect = traced
        sys.addaudithook(lambda event, _: event in _EVENTS and step())
        work()

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert process.exitcode in (0, KILLED)
    return process.exitcode == 0


def killed_after(seconds, work):
    """Run `work(report)` in a child that dies after this long, with no chance to tidy up.

    Returns whether it was killed, and the texts that it had reported.
    """
    reading, writing = os.pipe()

    def child():
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        work(lambda text: os.write(writing, f"{text}\n".encode()))
        signal.setitimer(signal.ITIMER_REAL, 0)

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    os.close(writing)
    with os.fdopen(reading) as pipe:
        reported = pipe.read().splitlines()
    process.join()
    assert process.exitcode in (0, -signal.SIGALRM)
    return process.exitcode != 0, reported
