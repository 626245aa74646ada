"""Timeouts that cost no real time, and that a busy machine cannot bring about."""

import select
import time

from pyvisa_py.protocols import rpc

from instruments.port import VisaPort
from instruments.simulated.faults import Fault
from instruments.simulated.server import Server
from instruments.transports.usbtmc import Usbtmc
from instruments.transports.vxi11 import Vxi11

#: After these, the reply that a driver waits for may never come.
SILENCING = {Fault.STALL, Fault.LATE, Fault.CUT_BLOCK, Fault.GARBAGE, Fault.IGNORE, Fault.RESET}
SHORT_MS = 10


def hasten_timeouts(monkeypatch):
    """A port keeps its long timeout until its server has spoilt that very connection."""
    servers, ports, receive_record = {}, {}, rpc._recvrecord
    serve, connect = Server.__init__, VisaPort.__init__
    write, receive = VisaPort.write, VisaPort._receive

    def served(server, *settings):
        serve(server, *settings)
        servers[server.address] = server

    def connected(port, address, *settings):
        port.fired = servers[address].fired if address in servers else []
        port.known, port.asked = len(port.fired), False
        connect(port, address, *settings)
        ports[getattr(port._transport, "socket", None)] = port

    def spoilt(port):
        return not SILENCING.isdisjoint(port.fired[port.known :])

    def written(port, data):
        port.asked = True
        write(port, data)

    def await_reply(port, watched):
        deadline = time.monotonic() + port._timeout_s
        while not spoilt(port) and time.monotonic() < deadline:
            if select.select([watched], [], [], 0.002)[0]:
                return

    def received(port, *wanted):
        transport = port._transport
        if isinstance(transport, Usbtmc):
            watched = transport._device.usb_dev._ctx.dev.cable
        else:  # VXI-11 sends nothing until it is asked.
            watched = None if isinstance(transport, Vxi11) else transport.socket
        if port.asked and watched:
            await_reply(port, watched)
        port.asked = False
        if spoilt(port):
            transport.set_timeout(SHORT_MS / 1000)
        return receive(port, *wanted)

    def call_answered(watched, timeout_s, **options):
        if port := ports.get(watched):
            await_reply(port, watched)
            timeout_s = SHORT_MS / 1000 if spoilt(port) else timeout_s
        return receive_record(watched, timeout_s, **options)

    monkeypatch.setattr(rpc, "_recvrecord", call_answered)
    monkeypatch.setattr(Server, "__init__", served)
    monkeypatch.setattr(VisaPort, "__init__", connected)
    monkeypatch.setattr(VisaPort, "write", written)
    monkeypatch.setattr(VisaPort, "_receive", received)
