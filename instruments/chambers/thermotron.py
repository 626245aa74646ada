"""Thermotron 8800, 8200 and 3800 controllers: four-letter commands, on TCP port 8888 or serial."""

import re

from instruments.chambers.controller import (
    HUMIDITY_OFF,
    STOPPED,
    Controller,
    agrees,
    on_panel,
    same_temperature,
)
from instruments.roles import Climate, InstrumentError

_IDENTITY = r"(?i)thermotron|chamber controller|(?<![\w.])[38][28]00(?![\w.])"
_PRODUCT_CONTROL, _HUMIDITY = 1, 2
_PROGRAM, _MANUAL_HOLD = 1 | 2 | 4, 32
_HUMIDITY_SENSORS = (1, 3, 4)

_ALARMS = {
    1: "too far below its set point",
    2: "too far above its set point",
    16: "below its lower limit",
    32: "above its upper limit",
}
_STOPS = {
    0: f"{STOPPED} it has not been started since it was switched on.",
    2: f"{STOPPED} its Stop key was pressed.",
    3: f"{STOPPED} its program ended.",
    4: "An external input stopped it.",
    5: f"{STOPPED} a computer told it to.",
    6: "An open sensor stopped it.",
    7: "A process alarm stopped it.",
    8: "Its system monitor stopped it.",
    9: "A power failure stopped it.",
    10: "Its Therm-Alarm stopped it.",
    12: "A compressor fault stopped it.",
    18: "A bad program stopped it.",
    26: "An open door stopped it.",
    27: "Humidity sensors that disagree stopped it.",
    28: "A failed humidity sensor stopped it.",
    30: "A deviation alarm stopped it.",
    31: "A remote set point fault stopped it.",
    32: "An open humidity sensor stopped it.",
    35: f"{STOPPED} it made a controlled stop.",
}


class Thermotron(Controller):
    port = 8888
    terminator = "\r"
    baud = 19200

    def identify(self) -> str:
        try:
            name = self.synchronise("IDEN?", _IDENTITY)
        except InstrumentError as error:
            if isinstance(error.__cause__, ConnectionError | EOFError):
                raise
            hint = "Is it a Thermotron, and set to the bench file's terminator?"
            raise InstrumentError(f"{error} {hint}") from error
        if not re.search("8[28]00", name):
            self.command_pause_s = 1.0
        version = self.ask("VRSN?")
        second_channel = self.ask_integer("CCNF2?")
        self.check_in_step()
        if second_channel not in _HUMIDITY_SENSORS:
            raise self.without_humidity()
        return f"Thermotron {name}, {version}"

    def start(self, temperature_c: float, humidity_pct: float) -> None:
        status = self.ask_integer("STAT?")
        fahrenheit = self._fahrenheit()
        self.check_in_step()
        if status & _PROGRAM:
            raise self.busy()
        points = (f"SETP1,{on_panel(temperature_c, fahrenheit)}", f"SETP2,{humidity_pct:.1f}")
        # Some controllers take set points only while running, others only at the next RUNM.
        if not status:
            self.tell(*points, "RUNM")
        elif status & _MANUAL_HOLD:
            self.tell("RESM")
        options = self.ask_integer("OPTN?")
        self.check_in_step()
        if (wanted := (options | _HUMIDITY) & ~_PRODUCT_CONTROL) != options:
            self.tell(f"OPTN{wanted}")
        self.tell(*points)
        if not agrees(self._target(fahrenheit), temperature_c, humidity_pct):
            self.tell("RUNM")
        # Only now can the set point be checked. An idle chamber must not stay on at the old one.
        if not (status or same_temperature(taken_c := self._target(fahrenheit)[0], temperature_c)):
            self.tell("STOP")
            raise self.not_taken(temperature_c, taken_c, "so it was stopped again")

    def read(self) -> Climate:
        fahrenheit = self._fahrenheit()
        temperature_c = self.temperature(self.ask("PVAR1?"), fahrenheit)
        humidity_pct = self.humidity(self.ask("PVAR2?"))
        target = self._target(fahrenheit)
        running = self.ask_integer("STAT?") != 0
        alarms = [*self._alarms(1, "temperature"), *self._alarms(2, "humidity")]
        if not running:
            code = self.ask_integer("SCOD?")
            alarms.append(_STOPS.get(code, f"It stopped with code {code}: see its manual."))
        elif not self.ask_integer("OPTN?") & _HUMIDITY:
            alarms.append(HUMIDITY_OFF)
        self.check_in_step()
        return Climate(temperature_c, humidity_pct, running, tuple(alarms), target)

    def _fahrenheit(self) -> bool:
        return bool(self.ask_integer("TMPS?", 1))

    def _target(self, fahrenheit: bool) -> tuple[float, float]:
        return self.temperature(self.ask("SETP1?"), fahrenheit), self.humidity(self.ask("SETP2?"))

    def _alarms(self, channel: int, name: str) -> list[str]:
        bits = self.ask_integer(f"ALRM{channel}?")
        alarms = [f"The {name} is {words}." for bit, words in _ALARMS.items() if bits & bit]
        if unknown := bits & ~sum(_ALARMS):
            alarms.append(f"The {name} has alarm {unknown}: see the chamber's manual.")
        return alarms
