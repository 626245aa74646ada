"""Weiss and Vötsch chambers over SimServ, on TCP port 2049.

Unconfirmed: which variable and which switch are humidity's. Both are found by name, unless the
bench file gives them.
"""

import math
import re

from instruments.chambers.controller import (
    HUMIDITY_OFF,
    STOPPED,
    UNNAMED_ALARM,
    Controller,
    on_panel,
    warning,
)
from instruments.roles import Climate, Unsupported

_SEPARATOR = "\xb6"
_INFORMATION, _STATUS, _PROGRAM_STATUS = 99997, 10012, 19210
_SET, _SET_POINT, _MEASURED, _UNIT, _VARIABLE_NAME = 11001, 11002, 11004, 11023, 11026
_SWITCH, _SWITCH_STATE, _SWITCH_NAME = 14001, 14003, 14010
_MESSAGES, _MESSAGE_KIND, _MESSAGE_TEXT, _MESSAGE_IS_ACTIVE = 17002, 17005, 17007, 17009
_TEMPERATURE, _MANUAL_RUN = 1, 1
_RUNNING, _WARNING, _ALARM = 2, 4, 8
_ALARM_KIND, _WARNING_KIND = "1", "2"
#: Each of its hundreds of messages is asked for in turn, and a warning may last for hours.
_WARNINGS_EVERY_S = 60
_MOST_NAMES, _MOST_MESSAGES = 32, 999
#: The whole name, so that a dehumidifier or the choice of a humidity sensor is left alone.
_HUMIDITY = re.compile(
    r"(?i)(rel\w*\W*)?(humid(ity|it.{1,2})?|(luft)?feuchte?|r\.?[hf])\W*(on|ein|control|rel\w*)?\W*"
)
_REFUSALS = {
    "-5": "This controller does not know the command.",
    "-6": "Check the limits on its panel.",
}


class Weiss(Controller):
    port = 2049
    terminator = "\r"
    settling_s = 5

    def identify(self) -> str:
        model = self.synchronise(_command(_INFORMATION, 1), f"^1{_SEPARATOR}")[2:]
        serial_number = self._ask_if_known(_INFORMATION, 3) or ""
        self._humidity = self.settings.humidity_variable or self._find(_VARIABLE_NAME, first=2)
        unit = self._ask_if_known(_UNIT, self._humidity) if self._humidity else None
        if not unit or "%" not in unit:
            raise Unsupported(
                f"{self.without_humidity()} If it has, give the number of its variable in %RH as"
                " humidity_variable in the bench file."
            )
        switch = self.settings.humidity_switch
        self._switch = self._find(_SWITCH_NAME, first=1) if switch is None else switch
        self.check_in_step()
        self._warned: tuple[str, ...] = ()
        self._warned_at = -math.inf
        return (
            f"Weiss {model} {serial_number}".strip()
            + f", humidity on variable {self._humidity} with switch {self._switch or 'none'}"
        )

    def start(self, temperature_c: float, humidity_pct: float) -> None:
        program = self._ask_if_known(_PROGRAM_STATUS) or "0"
        fahrenheit, status = self._fahrenheit(), self._status()
        self.check_in_step()
        if status & _RUNNING and self.number(program, 0, 255):
            raise self.busy()
        self._ask(_SET, _TEMPERATURE, on_panel(temperature_c, fahrenheit))
        self._ask(_SET, self._humidity, f"{humidity_pct:.1f}")
        if not status & _RUNNING:
            self.confirm_before_starting(
                temperature_c,
                lambda: self.temperature(self._ask(_SET_POINT, _TEMPERATURE), fahrenheit),
            )
        if self._switch:  # Switches are set and read by their number plus one.
            self._ask(_SWITCH, self._switch + 1, 1)
        self._ask(_SWITCH, _MANUAL_RUN, 1)

    def read(self) -> Climate:
        fahrenheit = self._fahrenheit()
        measured, target = self._both(_MEASURED, fahrenheit), self._both(_SET_POINT, fahrenheit)
        status = self._status()
        alarms = self._alarms() if status & _ALARM else []
        if not status & _RUNNING:
            alarms.append(f"{STOPPED} it is idle.")
        elif self._switch and not self.number(self._ask(_SWITCH_STATE, self._switch + 1), 0, 1):
            alarms.append(HUMIDITY_OFF)
        warnings = self._warnings(status)
        self.check_in_step()
        return Climate(*measured, bool(status & _RUNNING), tuple(alarms), target, warnings)

    def _status(self) -> int:
        return int(self.number(self._ask(_STATUS), 0, 255))

    def _fahrenheit(self) -> bool:
        unit = re.sub("[^A-Z]|DEG", "", self._ask(_UNIT, _TEMPERATURE).upper())
        return self.word(unit, ("C", "F")) == "F"

    def _both(self, number: int, fahrenheit: bool) -> tuple[float, float]:
        temperature_c = self.temperature(self._ask(number, _TEMPERATURE), fahrenheit)
        return temperature_c, self.humidity(self._ask(number, self._humidity))

    def _find(self, names: int, first: int) -> int:
        """The number of the variable or switch that is named as humidity, or 0."""
        for number in range(first, _MOST_NAMES + 1):
            if _HUMIDITY.fullmatch(self._ask_if_known(names, number) or ""):
                return number
        return 0

    def _alarms(self) -> list[str]:
        texts = [f"It reports: {text.rstrip('.')}." for text in self._messages(_ALARM_KIND)]
        return texts or [UNNAMED_ALARM]

    def _warnings(self, status: int) -> tuple[str, ...]:
        if not status & _WARNING:
            self._warned, self._warned_at = (), -math.inf
        elif (now := self.clock.monotonic()) >= self._warned_at + _WARNINGS_EVERY_S:
            self._warned = tuple(map(warning, self._messages(_WARNING_KIND) or [""]))
            self._warned_at = now
        return self._warned

    def _messages(self, kind: str) -> list[str]:
        """Those that are active."""
        count = int(self.number(self._ask_if_known(_MESSAGES) or "0", 0, _MOST_MESSAGES))
        return [
            self._ask_if_known(_MESSAGE_TEXT, number) or f"message {number}"
            for number in range(1, count + 1)
            if self._ask_if_known(_MESSAGE_IS_ACTIVE, number) == "1"
            and self._ask_if_known(_MESSAGE_KIND, number) == kind
        ]

    def _ask(self, number: int, *arguments: object) -> str:
        code, data = self._exchange(number, *arguments)
        if code != "1":
            meaning = _REFUSALS.get(code, "On its panel, allow control by the external interface.")
            asked = " ".join(map(str, (number, *arguments)))
            raise self.fault(f"refused command {asked} ({code}). {meaning}")
        return data

    def _ask_if_known(self, number: int, *arguments: object) -> str | None:
        code, data = self._exchange(number, *arguments)
        return data if code == "1" else None

    def _exchange(self, number: int, *arguments: object) -> tuple[str, str]:
        reply = self.ask(_command(number, *arguments))
        if "read failed" in reply:
            return "read failed", ""
        code, _, data = reply.partition(_SEPARATOR)
        if not re.fullmatch("1|-[0-9]{1,3}", code):
            raise self.link.garbled(reply)
        return code, data.rstrip(_SEPARATOR).strip()


def _command(number: int, *arguments: object) -> str:
    """The 1 is the chamber's number, which matters only behind the maker's server."""
    return _SEPARATOR.join(map(str, (number, 1, *arguments)))
