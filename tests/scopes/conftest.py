from contextlib import ExitStack

import pytest

from instruments.scopes import driver
from instruments.scopes.connect import connect_scope
from instruments.simulated.fast_clock import FastClock
from instruments.simulated.scopes.catalogue import serve_scope
from tests.scopes.known_signal import Signal


@pytest.fixture
def signal():
    return Signal()


@pytest.fixture
def serve(signal):
    with ExitStack() as stack:
        yield lambda name, **options: stack.enter_context(serve_scope(name, signal, **options))


@pytest.fixture
def connect():
    scopes = []

    def connected(server, **options):
        scopes.append(connect_scope(server.address, **options))
        scopes[-1].link.pace_s = 0  # only real firmware needs the pauses
        return scopes[-1]

    yield connected
    for scope in scopes:
        scope.close()


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    """A simulator moves on when it is asked, not as time passes, so a driver need not wait."""
    monkeypatch.setattr(driver, "time", FastClock())
