"""A CTS controller. Commands have no terminator, and it ignores those that it does not know."""

import re
from collections.abc import Iterator
from contextlib import suppress

from instruments.simulated.chambers.cabinet import Cabinet
from instruments.simulated.framing import Lines
from instruments.simulated.rig import Rig

#: The number of bytes after each command's letter.
_ARGUMENT_BYTES = {b"A": 1, b"a": 7, b"s": 3, b"p": 3, b"u": 7, b"d": 7}


def _checksum(data: bytes) -> int:
    total = 0
    for byte in data:
        total ^= byte
    return total % 128 + 128


class _BareOrFramed(Lines):
    """It answers a serial frame in kind, as a chamber behind a serial-to-LAN converter does."""

    _framed = False

    def commands(self) -> Iterator[bytes]:
        while first := self.take(1):
            self._framed = first == b"\x02"
            if not self._framed:
                yield first + self.take(_ARGUMENT_BYTES.get(first, 0))
                continue
            inside = b""
            while len(inside) < 64 and (byte := self.take(1)) not in (b"\x03", b""):
                inside += byte
            if inside[:1] == b"\x81" and inside[-1] == _checksum(inside[:-1]):
                yield bytes(byte % 128 for byte in inside[1:-1])

    def send(self, reply: bytes, *, whole: bool = True) -> None:
        if self._framed:
            inside = bytes(byte % 128 + 128 for byte in b"\x01" + reply)
            reply = b"\x02" + inside + bytes([_checksum(inside), 3]) * whole
        super().send(reply)


class CtsSimulator(Cabinet):
    framing = _BareOrFramed

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self.warning = False

    def handle(self, command: str) -> bytes | None:
        return self._answer(command).encode("latin-1")

    def _answer(self, command: str) -> str:
        air = self.air
        if setting := re.fullmatch(r"a([01]) ([-\d]\d\d\.\d)", command):
            with suppress(ValueError):
                self._set(setting[1], setting[2])
            return "a"
        match command:
            case "A0":
                return f"A0 {air.temperature_c:05.1f} {air.target_c:05.1f}"
            case "A1":
                return f"A1 {air.humidity_pct:05.1f} {air.target_pct:05.1f}"
            case "s1 1":
                self.run()
                return "s1"
            case "s1 0":
                self.stop()
                return "s1"
            case "S":
                code = "3" if self.alarm else "\x01" if self.warning else "0"
                return f"S{air.running:d}{code != '0':d}1{air.humidity_on:d}0000{code}"
            case "F":
                text = "Temp. limiter" if self.alarm else "Add water" * self.warning
                # A real one has no identity, but simulated data must be marked.
                return f"F{text} (SIMULATED)".ljust(33)
            case "P":
                return f"P{self.program:03d}"
            case "T":
                return "T010120120000"
        return ""

    def _set(self, channel: str, value: str) -> None:
        if channel == "0":
            self.air.set(target_c=self.target_c(value))
        else:  # A set point of 0 switches humidity off.
            self.air.set(target_pct=self.target_pct(value), humidity_on=float(value) > 0)
