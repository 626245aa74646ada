"""A USB bus in place of libusb, so that PyUSB and pyvisa-py run as they do with a real one."""

import array
import errno
import socket
import struct
from types import SimpleNamespace

import usb.backend
import usb.backend.libusb1
import usb.core
from serial.tools.list_ports_common import ListPortInfo

from instruments.simulated.framing import Lines

PACKET = 64
_LENGTH = struct.Struct("!?I")


class UsbCable(Lines):
    """Between a `Gadget` and its simulator: each reply has its END flag and length in front."""

    @staticmethod
    def address(port):
        return f"USB0::0x2A8D::0x0396::SIM{port}::INSTR"

    def send(self, reply, *, whole=True):
        super().send(_LENGTH.pack(whole, len(reply)) + reply)


class Gadget:
    """A device on the bus. With a serial number `SIM<port>`, it is the simulator on that port."""

    def __init__(self, serial, *, kind=(0xFE, 3), locked=None, transfer=1 << 20):
        self.strings = [None, "Keysight", "DSO-X 1204G", serial]
        self.kind, self.locked, self.transfer = kind, locked, transfer
        self.cable, self.reply, self.ends, self.request = None, b"", False, None

    def connected(self):
        if self.cable is None:
            self.cable = socket.create_connection(("127.0.0.1", int(self.strings[3][3:])))
            self.cable.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self.cable

    def unplug(self):
        if self.cable:
            self.cable.close()
        self.cable, self.reply = None, b""

    def write(self, data):
        kind, tag, size = struct.unpack_from("<BBxxI", data)
        if kind == 1:
            self.connected().sendall(data[12 : 12 + size])
        else:
            self.request = tag, size

    def read(self, timeout_s):
        if not self.request:
            raise TimeoutError
        (tag, size), self.request = self.request, None
        if not self.reply:
            self.connected().settimeout(timeout_s)
            wire = Lines(self.cable, b"")
            if not (header := wire.take(_LENGTH.size)):
                raise ConnectionError
            self.ends, length = _LENGTH.unpack(header)
            self.reply = wire.take(length)
        size = min(size, self.transfer)
        data, self.reply = self.reply[:size], self.reply[size:]
        header = struct.pack(
            "<BBBxIB3x", 2, tag, 255 - tag, len(data), self.ends and not self.reply
        )
        return header + data + bytes(-len(data) % 4)


class Descriptor(SimpleNamespace):
    def __getattr__(self, name):
        return 0


class Bus(usb.backend.IBackend):
    def __init__(self, monkeypatch, *gadgets):
        self.gadgets = list(gadgets)
        monkeypatch.setattr(usb.backend.libusb1, "get_backend", lambda **_: self)

    def enumerate_devices(self):
        return self.gadgets

    def get_device_descriptor(self, gadget):
        names = {"iManufacturer": 1, "iProduct": 2, "iSerialNumber": 3 * bool(gadget.strings[3])}
        return Descriptor(idVendor=0x2A8D, idProduct=0x0396, bNumConfigurations=1, **names)

    def get_configuration_descriptor(self, gadget, configuration):
        return Descriptor(bNumInterfaces=1, bConfigurationValue=1)

    def get_interface_descriptor(self, gadget, interface, alternative, configuration):
        if interface or alternative:
            raise IndexError
        kind, subclass = gadget.kind
        return Descriptor(bNumEndpoints=2, bInterfaceClass=kind, bInterfaceSubClass=subclass)

    def get_endpoint_descriptor(self, gadget, endpoint, *_):
        return Descriptor(
            bEndpointAddress=(1, 0x82)[endpoint], bmAttributes=2, wMaxPacketSize=PACKET
        )

    def open_device(self, gadget):
        if gadget.locked:
            raise gadget.locked
        return gadget

    def close_device(self, gadget):
        gadget.unplug()

    def get_configuration(self, gadget):
        return 1

    def claim_interface(self, *_):
        pass

    release_interface = claim_interface

    def ctrl_transfer(self, gadget, request_type, request, value, index, data, timeout):
        reply = bytes(len(data))
        if request == 6:  # A string. The first is the list of languages.
            text = (gadget.strings[value & 255] or "\u0409").encode("utf-16-le")
            reply = bytes([2 + len(text), 3]) + text
        data[: len(reply)] = array.array("B", reply)
        return len(reply)

    def bulk_write(self, gadget, endpoint, interface, data, timeout):
        try:
            gadget.write(data.tobytes())
        except OSError:
            raise usb.core.USBError("No such device", -4, errno.ENODEV) from None
        return len(data)

    def bulk_read(self, gadget, endpoint, interface, buffer, timeout):
        try:
            data = gadget.read(timeout / 1000)
        except TimeoutError:
            raise usb.core.USBTimeoutError("Operation timed out", -7, errno.ETIMEDOUT) from None
        except OSError:
            raise usb.core.USBError("No such device", -4, errno.ENODEV) from None
        buffer[: len(data)] = array.array("B", data)
        return len(data)


def plug_in_serial_ports(monkeypatch, **descriptions):
    """One that is described as "n/a" is on the main board, and the others are USB adapters."""
    ports = [ListPortInfo(name, skip_link_detection=True) for name in descriptions]
    for port in ports:
        port.description = descriptions[port.device]
        port.vid = None if port.description == "n/a" else 0x0403
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: ports)
