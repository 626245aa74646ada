"""USB instruments through libusb, with pyvisa-py's USBTMC messages.

Its own read waits in vain after a transfer that fills whole packets, and drops the END mark.
"""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import usb.core
import usb.util
from pyvisa_py.protocols import usbtmc

from instruments.roles import InstrumentError, Unsupported
from instruments.transports.transport import Received

_HEADER = 12
_LONGEST_READ = 1 << 16
_VENDORS_VISA = 'the maker\'s VISA library and set visa = "@ivi" in the bench file'


@dataclass(frozen=True)
class UsbInstrument:
    vendor: int
    product: int
    name: str
    serial_number: str = ""
    #: Why it cannot be opened, and what to do about that.
    problem: str = ""

    @property
    def address(self) -> str:
        """Empty if its serial number could not be read."""
        address = f"USB0::0x{self.vendor:04X}::0x{self.product:04X}::{self.serial_number}::INSTR"
        return address if self.serial_number else ""


def usb_instruments() -> list[UsbInstrument]:
    """Only their names are read. No command is sent."""
    try:
        with _backend_needed():
            return [_described(device) for device in usbtmc.find_tmc_devices()]
    except usb.core.USBError as error:
        raise InstrumentError(f"libusb could not list the USB devices ({error}).") from error


class Usbtmc:
    has_messages = True

    def __init__(self, vendor: int, product: int, serial_number: str, timeout_s: float) -> None:
        try:
            with _backend_needed():
                self._device: Any = usbtmc.USBTMC(vendor, product, serial_number)
        except (ValueError, NotImplementedError, usb.core.USBError) as error:
            raise _not_opened(vendor, product, serial_number, error) from error
        self.set_timeout(timeout_s)

    def set_timeout(self, seconds: float) -> None:
        self._device.timeout = self._device.usb_dev.default_timeout = round(seconds * 1000)

    def send(self, data: bytes) -> None:
        with _plain_failures():
            self._device.write(data)

    def receive(self, count: int, until: bytes) -> Received:
        device, count = self._device, min(count, _LONGEST_READ)
        device._btag = device._btag % 255 + 1
        with _plain_failures():
            device.usb_send_ep.write(usbtmc.BulkInMessage.build_array(device._btag, count))
            try:
                # The transfer before may have left the empty packet that closed it.
                first = self._packets(_HEADER + count) or self._packets(_HEADER + count)
                message = usbtmc.BulkInMessage.from_bytes(first)
                data = message.data
                while len(data) < message.transfer_size:
                    data += self._packets(min(message.transfer_size - len(data), _LONGEST_READ))
            except usb.core.USBError:
                with suppress(usb.core.USBError):
                    device._abort_bulk_in(device._btag)
                raise
        return Received(data[: message.transfer_size], bool(message.transfer_attributes & 1))

    def close(self) -> None:
        self._device.close()

    def _packets(self, count: int) -> bytes:
        """There is room for one more packet, because a short one closes the transfer."""
        endpoint = self._device.usb_recv_ep
        room = (count // endpoint.wMaxPacketSize + 1) * endpoint.wMaxPacketSize
        return endpoint.read(room, self._device.timeout).tobytes()


def _described(device: Any) -> UsbInstrument:
    ids = device.idVendor, device.idProduct
    unnamed = "USB instrument {:04X}:{:04X}".format(*ids)
    try:
        name = " ".join(filter(None, (device.manufacturer, device.product))).replace("\0", "")
        serial_number = (device.serial_number or "").strip("\0 ")
    except (ValueError, NotImplementedError, usb.core.USBError):
        return UsbInstrument(*ids, unnamed, problem=_missing_driver(device.idVendor))
    finally:
        usb.util.dispose_resources(device)
    problem = "" if serial_number else "It states no serial number. Connect it by LAN."
    return UsbInstrument(*ids, name or unnamed, serial_number, problem)


def _missing_driver(vendor: int) -> str:
    if sys.platform == "win32":
        return (
            f"Windows has no WinUSB driver for it, or another program has it open. Install"
            f" {_VENDORS_VISA}, or give it the WinUSB driver with the Zadig program."
        )
    return (
        "This user may not open it. Put the udev rule"
        f' SUBSYSTEM=="usb", ATTR{{idVendor}}=="{vendor:04x}", TAG+="uaccess" in'
        " /etc/udev/rules.d/60-creepage.rules, and plug it in again."
    )


def _not_opened(vendor: int, product: int, serial: str, error: Exception) -> InstrumentError:
    wanted, found = UsbInstrument(vendor, product, "", serial), usb_instruments()
    start = f"The instrument at {wanted.address}"
    for each in found:
        if (each.vendor, each.product) == (vendor, product) and each.problem:
            return InstrumentError(f"{start} is plugged in, but cannot be opened. {each.problem}")
        if each.address.casefold() == wanted.address.casefold():
            return InstrumentError(
                f"{start} could not be opened ({error}). Close any other program that uses it."
            )
    others = ", ".join(each.address for each in found if each.address)
    return InstrumentError(
        f"{start} is not plugged in. Check its power and cable, and that its USB port is set to"
        " Computer or USBTMC." + f" Plugged in: {others}." * bool(others)
    )


@contextmanager
def _backend_needed() -> Iterator[None]:
    try:
        yield
    except usb.core.NoBackendError as error:
        raise Unsupported(
            "USB instruments need the libusb 1.0 driver library, which could not be loaded."
            f" Install libusb, or install {_VENDORS_VISA}."
        ) from error


@contextmanager
def _plain_failures() -> Iterator[None]:
    try:
        yield
    except (ValueError, usb.core.USBError) as error:
        # pyvisa-py wraps a failed write in a ValueError.
        cause = error if isinstance(error, usb.core.USBError) else error.__context__
        if isinstance(cause, usb.core.USBTimeoutError):
            raise TimeoutError from error
        if getattr(cause, "errno", None) == errno.ENODEV:
            raise EOFError from error
        raise
