"""Addresses as people type them, in the form that VISA wants."""

import ipaddress
import re
from contextlib import suppress

from creepage.errors import CreepageError

#: The ports that belong to another protocol than a plain socket.
_PROTOCOL_AT = {
    111: "TCPIP0::{}::INSTR",
    1861: "VICP::{}::INSTR",
    4880: "TCPIP0::{}::hislip0::INSTR",
}
_HOST_AND_PORT = re.compile(r"(?i)([a-z0-9][a-z0-9._-]*)(?: *::? *([0-9]{1,9}))?")


def visa_address(typed: str, usual_port: int | None = None, *, vxi11: bool = False) -> str:
    """A bare host gets `usual_port`, or else VXI-11. What is not known stays as it is."""
    if re.match(r"(?i)(ASRL|GPIB|USB|TCPIP|VICP)[0-9]*(::|/|$)", typed):
        return _tidied(typed)
    if serial := re.fullmatch(r"(?i)(?:\\\\\.\\)?COM *([0-9]{1,3}):?", typed):
        return f"ASRL{int(serial[1])}::INSTR"
    if typed.startswith("/dev/") and "::" not in typed:
        return f"ASRL{typed}::INSTR"
    if not (parts := _HOST_AND_PORT.fullmatch(typed)):
        return typed
    host, port = _checked_host(parts[1]), int(parts[2]) if parts[2] else usual_port
    if port is None:
        if vxi11:
            return f"TCPIP0::{host}::INSTR"
        raise CreepageError(
            f"{typed!r} names no port. Add it, as in {host}:5025, or give a serial port such as"
            " COM3."
        )
    if not 0 < port < 65_536:
        raise CreepageError(f"{typed!r} has no valid port. A port is from 1 to 65535.")
    return _PROTOCOL_AT.get(port, "TCPIP0::{}::{}::SOCKET").format(host, port)


def _tidied(full: str) -> str:
    """VISA ignores case, but pyvisa does not. It never raises, because stored runs must load."""
    full = re.sub(r"(?i)^[a-z]+|::(INSTR|SOCKET)$", lambda word: word[0].upper(), full)
    if lan := re.fullmatch(r"((?:TCPIP|VICP)[0-9]*::)([^:,]+)(.*)", full):
        interface, host, rest = lan.groups()
        with suppress(CreepageError):
            host = _checked_host(host)
        is_port = interface.startswith("TCPIP") and re.fullmatch("::[0-9]+", rest)
        return f"{interface}{host}{rest}{'::SOCKET' if is_port else ''}"
    return full


def _checked_host(host: str) -> str:
    """The system would read 192.0.2 as 192.0.0.2, and a panel's 192.000.002.010 as octal."""
    if not re.fullmatch(r"[0-9.]+", host):
        return host
    try:
        return str(ipaddress.IPv4Address(re.sub(r"\b0+(?=[0-9])", "", host)))
    except ValueError:
        raise CreepageError(
            f"{host} is not an IP address. It has four numbers up to 255, as in 192.0.2.7."
        ) from None
