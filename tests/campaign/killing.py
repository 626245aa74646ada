"""Ending a process dead, just before the n-th thing that it does to a file or to SQLite."""

import multiprocessing
import os
import sqlite3
import sys
import tempfile
import time
from pathlib import Path

import cloudpickle
import pytest

from tests.conftest import ROOT

_FORKS = hasattr(os, "fork")
_CHILDREN = multiprocessing.get_context("fork" if _FORKS else "spawn")
#: With no fork, each child takes seconds to load the program.
starts_many_processes = (lambda test: test) if _FORKS else pytest.mark.timeout(3600)
_EVENTS = ("open", "os.rename", "os.mkdir", "os.remove", "os.rmdir", "sqlite3.connect")
#: Loading a module is not a step.
_PROGRAM = (sys.prefix, sys.base_prefix, str(ROOT))
KILLED = 9


def survives(work, steps):
    """Whether `work` ran to its end in a child that is allowed this many steps."""

    def step():
        nonlocal steps
        steps -= 1
        if steps < 0:
            os._exit(KILLED)

    def audited(event, details):
        if event in _EVENTS and not str(details[0]).startswith(_PROGRAM):
            step()

    def child():
        def traced(*arguments, connect=sqlite3.connect, **options):
            connection = connect(*arguments, **options)
            connection.set_trace_callback(
                lambda sql: sql.strip().startswith(("BEGIN", "INSERT", "COMMIT")) and step()
            )
            return connection

        sqlite3.connect = traced
        sys.addaudithook(audited)
        work()

    process = _start(child)
    process.join()
    assert process.exitcode in (0, KILLED)
    return process.exitcode == 0


def seconds_of(work):
    """How long `work(report)` takes in a child, without the child's start."""
    process = _start(lambda: work(lambda text: None))
    began = time.monotonic()
    process.join()
    assert process.exitcode == 0
    return time.monotonic() - began


def killed_after(seconds, work):
    """Run `work(report)` in a child that dies after this long, with no chance to tidy up.

    Returns whether it was killed, and the texts that it had reported.
    """
    with tempfile.TemporaryDirectory() as scratch:
        reports = Path(scratch, "reports")

        def child():
            with reports.open("wb", buffering=0) as file:
                work(lambda text: file.write(f"{text}\n".encode()))

        process = _start(child)
        process.join(seconds)
        process.kill()
        process.join()
        assert process.exitcode <= 0
        reported = reports.read_text(encoding="utf-8").splitlines() if reports.exists() else []
    return process.exitcode != 0, reported


def _start(child):
    """Returns once the child has loaded the program, and begins its work."""
    ready, tell = _CHILDREN.Pipe(duplex=False)
    sent = child if _FORKS else cloudpickle.dumps(child)
    process = _CHILDREN.Process(target=_work, args=(sent, tell, tempfile.gettempdir()))
    process.start()
    tell.close()
    with ready:
        ready.recv()
    return process


def _work(sent, tell, scratch):
    child = sent if _FORKS else cloudpickle.loads(sent)
    tempfile.tempdir = scratch
    tell.send("ready")
    child()
    os._exit(0)
