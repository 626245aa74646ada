"""Timeouts that cost no real time, and that a busy machine cannot bring about."""

import select
import time

from instruments.port import VisaPort
from instruments.simulated.faults import Fault
from instruments.simulated.server import Server

#: After these, the reply that a driver waits for may never come.
SILENCING = {Fault.STALL, Fault.LATE, Fault.CUT_BLOCK, Fault.GARBAGE, Fault.IGNORE, Fault.RESET}
SHORT_MS = 10


def hasten_timeouts(monkeypatch):
    """A port keeps its long timeout until its server has spoilt that very connection."""
    servers = {}
    serve, connect = Server.__init__, VisaPort.__init__
    write, receive = VisaPort.write, VisaPort._receive

    def served(server, simulator):
        serve(server, simulator)
        servers[server.address] = server

    def connected(port, address, *settings):
        port.fired = servers[address].fired if address in servers else []
        port.known, port.asked = len(port.fired), False
        connect(port, address, *settings)

    def spoilt(port):
        return not SILENCING.isdisjoint(port.fired[port.known :])

    def written(port, data):
        port.asked = True
        write(port, data)

    def received(port, *wanted):
        deadline = time.monotonic() + port._timeout_s
        while port.asked and port._socket and not spoilt(port) and time.monotonic() < deadline:
            port.asked = not select.select([port._socket], [], [], 0.002)[0]
        if spoilt(port):
            port._resource.timeout = SHORT_MS
            port._socket.settimeout(SHORT_MS / 1000)
        return receive(port, *wanted)

    monkeypatch.setattr(Server, "__init__", served)
    monkeypatch.setattr(VisaPort, "__init__", connected)
    monkeypatch.setattr(VisaPort, "write", written)
    monkeypatch.setattr(VisaPort, "_receive", received)
