"""CTS chambers over their ASCII protocol: bare on TCP port 1080, and in frames on a serial line.

Unconfirmed: the status flags differ between models, so the bench file says which is humidity's.
"""

import re
from functools import reduce
from operator import xor

from instruments.chambers.controller import (
    HUMIDITY_OFF,
    STOPPED,
    UNNAMED_ALARM,
    Controller,
    warning,
)
from instruments.roles import Climate, InstrumentError

_START, _END, _ADDRESS, _TOP_BIT = b"\x02", b"\x03", 0x81, 0x80
_LONGEST_FRAME = 64
_VALUE = r"([-0-9][0-9]{2}\.[0-9])"
#: Such as "add water". The chamber runs on.
_WARNINGS = "\x01\x02\x03\x04\x05\x06"


class Cts(Controller):
    port = 1080
    baud, parity = 19200, "odd"
    settling_s = 5

    def identify(self) -> str:
        usual = "SERIAL" if self.link.address.upper().startswith("ASRL") else "LAN"
        self._framed = (self.settings.framing or usual) == "SERIAL"
        self._humidity = self.settings.humidity_channel or 1
        self._status()
        return self.marked("CTS chamber", lambda: "SIMULATED" in self._message())

    def start(self, temperature_c: float, humidity_pct: float) -> None:
        if (running := self._status()[1] == "1") and self._runs_a_program():
            raise self.busy()
        self._exchange(f"a0 {temperature_c:05.1f}", 1, "a")
        self._exchange(f"a{self._humidity} {humidity_pct:05.1f}", 1, "a")
        if not running:
            self.confirm_before_starting(
                temperature_c, lambda: self.temperature(self._channel(0)[1])
            )
        self._exchange("s1 1", 2, "s1")

    def read(self) -> Climate:
        temperature_c, target_c = map(self.temperature, self._channel(0))
        humidity_pct, target_pct = map(self.humidity, self._channel(self._humidity))
        running, fault, flags, code = self._status().groups()
        alarms: list[str] = []
        warnings: tuple[str, ...] = ()
        if code in _WARNINGS and (running == "1" or fault == "0"):
            warnings = (warning(self._message()),)
        elif fault == "1":
            alarms.append(f"It reports: {text}." if (text := self._message()) else UNNAMED_ALARM)
        flag = self.settings.humidity_flag
        if running == "0":
            alarms.append(f"{STOPPED} it is switched off.")
        elif flag and flags[flag - 1] == "0":
            alarms.append(HUMIDITY_OFF)
        target = target_c, target_pct
        return Climate(temperature_c, humidity_pct, running == "1", tuple(alarms), target, warnings)

    def _message(self) -> str:
        text = self._exchange("F", 33, "F(.*)")[1].strip("\0 .")
        return text if text.isprintable() else ""

    def _status(self) -> re.Match[str]:
        return self._exchange("S", 10, "S([01])([01])([01]{6})(.)")

    def _channel(self, number: int) -> tuple[str, ...]:
        """The measured value and the set point."""
        return self._exchange(f"A{number}", 14, f"A{number} {_VALUE} {_VALUE}").groups()

    def _runs_a_program(self) -> bool:
        """A controller keeps silent about a command that it lacks. Twice is no line fault."""
        for _ in range(2):
            try:
                return self._exchange("P", 4, "P[0-9]{3}")[0] != "P000"
            except InstrumentError:
                self.link.reopen()
        return False

    def _exchange(self, command: str, length: int, pattern: str) -> re.Match[str]:
        """A reply repeats its command's letter, so one that is out of step does not match."""
        text = command.encode("ascii")
        self.link.write_bytes(frame(text) if self._framed else text, command)
        reply = (self._read_frame() if self._framed else self.link.read_bytes(length)).decode(
            "latin-1"
        )
        if not (match := re.fullmatch(pattern, reply, re.DOTALL)):
            raise self.link.garbled(reply)
        return match

    def _read_frame(self) -> bytes:
        received = b""
        while not received.endswith(_END) and len(received) < _LONGEST_FRAME:
            received += self.link.read_bytes(1)
        text = bytes(byte & ~_TOP_BIT for byte in received[2:-2])
        if frame(text) != received:
            raise self.link.garbled(received.hex(" "))
        return text


def frame(text: bytes) -> bytes:
    body = bytes([_ADDRESS, *(byte | _TOP_BIT for byte in text)])
    return _START + body + bytes([reduce(xor, body) | _TOP_BIT]) + _END
