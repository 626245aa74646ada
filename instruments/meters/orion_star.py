"""Thermo Orion Star A212 and A215 conductivity meters, over RS-232 or USB serial."""

import re

from creepage.conductivity import Compensation, ConductivityReading
from instruments.bench_tables import MeterSettings
from instruments.driver import Driver, to_celsius
from instruments.link import to_number
from instruments.meters.settling import settled
from instruments.roles import InstrumentError, Meter, Unsupported

_SIEMENS_PER_METRE = {"uS/cm": 1e-4, "mS/cm": 0.1}


class OrionStar(Driver[MeterSettings], Meter):
    terminator = "\r"
    prompt = ">"

    def identify(self) -> str:
        lines = self.synchronise("SYSTEM", r"(?s)SYSTEM.*A21\d").partition("SYSTEM")[2].splitlines()
        self._exchange("SETCSV")
        return "Orion Star " + next(line.strip() for line in lines if "A21" in line)

    def read(self) -> ConductivityReading:
        return settled(self._measure, self.clock)

    def _measure(self) -> ConductivityReading:
        if not (lines := self._exchange("GETMEAS")):
            raise self.fault("gave no reading. Put it on its measuring screen.")
        return parse_reading(lines[-1])

    def _exchange(self, command: str) -> list[str]:
        """The lines after the command's echo. Lines before it were sent unasked, and may be old."""
        reply = self.ask(command)
        _, echo, answer = reply.rpartition(command)
        if not echo:
            raise self.link.garbled(reply)
        return [line.strip() for line in re.split("[\r\n]", answer) if line.strip()]


def parse_reading(line: str) -> ConductivityReading:
    """Fields are counted from the mode, as a dual-channel meter may send both channels."""
    plain = line.replace("µ", "u").replace("°", "").replace("(ATC)", "")
    found = re.search(r"(?i), *CH-?\d *, *COND *,(.*)", plain)
    if not found and re.search(r", *CH-?\d *, *[A-Za-z]+ *,", line):
        raise Unsupported("The meter is not measuring conductivity. Set its mode to Cond.")
    fields = [field.strip() for field in found[1].split(",")] if found else []
    unreadable = InstrumentError(
        f"The meter's line {line[:200]!a} holds no usable reading."
        " Check its cable and its cell, and that the sample is within range."
    )
    if len(fields) < 11:
        raise unreadable
    value, unit, _, _, temperature, scale, coefficient, per, reference, reference_scale = fields[
        :10
    ]

    def number(text: str, low: float, high: float) -> float:
        if (read := to_number(text)) is None or not low <= read <= high:
            raise unreadable
        return read

    def celsius(text: str, letter: str) -> float:
        if letter not in ("C", "F"):
            raise unreadable
        fahrenheit = letter == "F"
        return to_celsius(number(text, *((23, 221) if fahrenheit else (-5, 105))), fahrenheit)

    if "MAN" in scale:
        raise Unsupported("The meter's temperature was typed in. Connect its temperature probe.")
    if re.match(r"(?i)nLF|EP", coefficient):
        raise Unsupported(
            f"The meter's {coefficient} compensation cannot be undone. Set it to linear or off."
        )
    if unit not in _SIEMENS_PER_METRE:
        raise unreadable
    compensation = None
    if coefficient.upper() != "OFF" and (percent := number(coefficient, 0, 10)):
        if per != "%/C":
            raise unreadable
        compensation = Compensation(percent, celsius(reference, reference_scale))
    shown_s_m = number(value, 0, 1e4) * _SIEMENS_PER_METRE[unit]
    return ConductivityReading(shown_s_m, celsius(temperature, scale), compensation, line)
