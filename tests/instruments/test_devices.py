"""The list of what is plugged in, on a mock bus only."""

import errno
import json
import socket
import sys

import pytest
import usb.backend.libusb0
import usb.backend.libusb1
import usb.backend.openusb
import usb.core

from app.commands.devices import devices
from instruments.devices import Device, plugged_in
from instruments.link import Link
from instruments.roles import InstrumentError
from tests.link.usb_mock import Bus, Gadget, plug_in_serial_ports

SCOPE = "USB0::0x2A8D::0x0396::CN1::INSTR"


@pytest.fixture(autouse=True)
def nothing_real(monkeypatch):
    monkeypatch.setattr(socket.socket, "__init__", lambda *_: pytest.fail("It used the network."))
    plug_in_serial_ports(monkeypatch)
    Bus(monkeypatch)


def test_instruments_and_ports_are_listed_and_other_usb_devices_are_not(monkeypatch, capsys):
    Bus(monkeypatch, Gadget("KEYBOARD", kind=(3, 1)), Gadget("CN1"))
    plug_in_serial_ports(monkeypatch, COM1="n/a", COM10="FTDI (COM10)", COM3="Orion Star (COM3)")
    assert plugged_in().devices == (
        Device(SCOPE, "usb", "Keysight DSO-X 1204G"),
        Device("COM3", "serial", "Orion Star"),
        Device("COM10", "serial", "FTDI"),
        Device("COM1", "serial", "Serial port"),
    )
    devices(as_json=True)
    assert json.loads(capsys.readouterr().out)["problems"] == []
    devices()
    assert f"{SCOPE}  Keysight DSO-X 1204G\n" in capsys.readouterr().out


def test_an_empty_list_says_what_to_check(capsys):
    devices()
    assert "Check the power and the cable" in capsys.readouterr().out


def test_a_missing_libusb_is_named_and_serial_ports_are_still_listed(monkeypatch):
    import libusb_package

    for backend in (usb.backend.libusb1, usb.backend.libusb0, usb.backend.openusb):
        monkeypatch.setattr(backend, "get_backend", lambda **_: None)
    monkeypatch.setattr(libusb_package, "get_libusb1_backend", lambda: None)
    plug_in_serial_ports(monkeypatch, COM3="Orion Star")
    found = plugged_in()
    assert [device.address for device in found.devices] == ["COM3"]
    with pytest.raises(InstrumentError, match=r"libusb.*@ivi") as raised:
        Link(SCOPE)
    assert found.problems == (str(raised.value),)


@pytest.mark.parametrize(
    ("platform", "error", "words"),
    [
        ("win32", NotImplementedError("Operation not supported"), "@ivi.*WinUSB driver"),
        ("linux", usb.core.USBError("Access denied", -3, errno.EACCES), 'udev rule.*"2a8d"'),
    ],
)
def test_a_device_that_cannot_be_opened_names_what_it_lacks(monkeypatch, platform, error, words):
    Bus(monkeypatch, Gadget("CN1", locked=error))
    assert not plugged_in().devices  # Its modules load before the platform changes.
    monkeypatch.setattr(sys, "platform", platform)
    with pytest.raises(InstrumentError, match=words) as raised:
        Link(SCOPE)
    assert plugged_in().problems[0].endswith(str(raised.value).partition("opened. ")[2])


def test_a_wrong_usb_address_gets_the_right_one(monkeypatch):
    Bus(monkeypatch, Gadget("CN1"))
    with pytest.raises(InstrumentError, match=f"not plugged in.*Plugged in: {SCOPE}"):
        Link(SCOPE.replace("CN1", "CN2"))
