"""The USB instruments and serial ports of this computer. The network is never searched."""

from dataclasses import dataclass

from serial.tools import list_ports

from instruments.roles import InstrumentError

NONE_FOUND = (
    "No USB instrument or serial port was found. Check the power and the cable, and that a scope's"
    " USB port is set to Computer or USBTMC. A serial adapter needs its maker's driver."
)


@dataclass(frozen=True)
class Device:
    #: As the bench file takes it.
    address: str
    #: "usb" or "serial".
    kind: str
    name: str


@dataclass(frozen=True)
class PluggedIn:
    devices: tuple[Device, ...]
    #: What keeps a device off the list, and what to do about it.
    problems: tuple[str, ...]


def plugged_in() -> PluggedIn:
    """No command is sent to any of them."""
    from instruments.transports.usbtmc import usb_instruments  # Slow to load.

    devices, problems = [], []
    try:
        for each in usb_instruments():
            if each.problem:
                problems.append(f"{each.name} is plugged in, but cannot be used. {each.problem}")
            else:
                devices.append(Device(each.address, "usb", each.name))
    except InstrumentError as error:
        problems.append(str(error))
    # Adapters first, because a meter is more often on one than on a port of the main board.
    for port in sorted(list_ports.comports(), key=lambda port: (port.vid is None, port)):
        name = port.description.removesuffix(f" ({port.device})")
        devices.append(Device(port.device, "serial", "Serial port" if name == "n/a" else name))
    return PluggedIn(tuple(devices), tuple(problems or [NONE_FOUND] * (not devices)))
