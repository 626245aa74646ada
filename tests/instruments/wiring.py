"""One simulator on loopback, and a station that reaches it."""

from contextlib import contextmanager

from creepage.settings_file import validated
from instruments.bench import Bench
from instruments.simulated.fast_clock import FastClock
from instruments.simulated.rig import Rig
from instruments.simulated.server import Server, Simulator
from instruments.station import Station

#: Long enough for a busy machine; `SHORT_S` is for tests that wait for it to run out.
PATIENT_S, SHORT_S = 5, 0.25


def new_rig():
    return Rig(FastClock())


def station_for(role, address, clock, **settings):
    table = {"address": address, "timeout_s": PATIENT_S, **settings}
    scope = {"address": "never opened", "voltage_channel": 2}
    station = Station(validated(Bench, {"scope": scope, role: table}, "test"))
    station.clock = clock
    return station


@contextmanager
def wired(role, simulator, clock, **settings):
    with (
        Server(simulator) as server,
        station_for(role, server.address, clock, **settings) as station,
    ):
        yield station, server


def overheard(simulator):
    """The commands that reach the simulator from now on."""
    heard, handle = [], simulator.handle

    def listen(command):
        heard.append(command)
        return handle(command)

    simulator.handle = listen
    return heard


class Canned(Simulator):
    """Answers from a table, as a manual or a capture has it."""

    def __init__(self, command_end, replies):
        self.command_end, self.replies = command_end, replies

    def handle(self, command):
        return self.replies.get(command)

    def restart(self):
        pass
