"""Every way to reach a simulator, by name."""

from contextlib import contextmanager

import pytest

from instruments.simulated.framing import Lines
from instruments.simulated.transports import LAN_FRAMINGS
from tests.link.usb_mock import Bus, Gadget, UsbCable


class SerialCable(Lines):
    @staticmethod
    def address(port):
        return f"ASRLsocket://127.0.0.1:{port}::INSTR"


@contextmanager
def reachable(server, **options):
    """A USB simulator is plugged into a mock bus, and a serial one is reached by its socket."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        if server.address.startswith("USB"):
            Bus(monkeypatch, Gadget(server.address.split("::")[3], **options))
        if server.address.startswith("ASRL"):  # On Windows pyvisa-py puts COM before the name.
            monkeypatch.setattr("pyvisa_py.serial.IS_WIN", False)
        yield


def varied(framing, **settings):
    return type(framing.__name__, (framing,), settings)


FRAMINGS = LAN_FRAMINGS | {"usb": UsbCable, "serial": SerialCable}
