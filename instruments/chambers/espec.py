"""Espec P-300, SCP-220 and Platinous J controllers, which answer every command."""

from instruments.chambers.controller import HUMIDITY_OFF, STOPPED, Controller
from instruments.roles import Climate

#: The dry bulb, the wet bulb if there is one, the controller, and the highest temperature.
_TYPE = r"^[A-Z]\w*, *(\w*, *)?[A-Z][\w -]*, *\d+(\.\d)?$"
_MODES = ("OFF", "STANDBY", "CONSTANT", "RUN")
_REFUSALS = {
    "DATA OUT OF RANGE": "The value is outside the limits set on its panel.",
    "PROTECT ON": "Remote changes are locked. Unlock them on its panel.",
    "CONT NOT READY-1": "It has no humidity control.",
    "CHB NOT READY": "It is not ready. Look for an alarm on its panel.",
    "INVALID REQ": "This model cannot do that.",
    "ADDR ERR": "It expects an RS-485 address. Connect it by LAN or RS-232.",
}


class Espec(Controller):
    port = 57732
    terminator = "\r\n"
    query_pause_s, command_pause_s = 0.2, 0.5

    def identify(self) -> str:
        kind = self.synchronise("TYPE?", _TYPE)
        if len([part for part in kind.split(",") if part.strip()]) < 4:
            raise self.without_humidity()
        return f"Espec {kind.split(',')[2].strip()}, {self._exchange('ROM?')}"

    def start(self, temperature_c: float, humidity_pct: float) -> None:
        if (mode := self.word(self._exchange("MODE?"), _MODES)) == "RUN":
            raise self.busy()
        self._set(f"TEMP,S{temperature_c:.1f}")
        self._set(f"HUMI,S{humidity_pct:.0f}")
        if mode != "CONSTANT":
            self.confirm_before_starting(temperature_c, self._set_point_c)
        self._set("MODE,CONSTANT")

    def read(self) -> Climate:
        target_c = self._set_point_c()
        target_pct = self._fields("HUMI?")[1]
        # Ask this last. A valid mode word shows that the earlier replies were in step.
        temperature, humidity, mode, alarm_count = self._fields("MON?")
        running = self.word(mode, _MODES) in ("CONSTANT", "RUN")
        measured = self.temperature(temperature), self.humidity(humidity)
        target = None if target_pct == "OFF" else (target_c, self.humidity(target_pct))
        alarms = self._alarms() if self.number(alarm_count, 0, 99) else []
        if not running:
            alarms.append(f"{STOPPED} it is {'off' if mode == 'OFF' else 'in standby'}.")
        elif target is None:
            alarms.append(HUMIDITY_OFF)
        return Climate(*measured, running, tuple(alarms), target)

    def _set_point_c(self) -> float:
        return self.temperature(self._fields("TEMP?")[1])

    def _set(self, command: str) -> None:
        if (reply := self._exchange(command)).replace(" ", "") != f"OK:{command}":
            raise self.link.garbled(reply)

    def _alarms(self) -> list[str]:
        """The active alarms by number only, because their meanings differ between models."""
        _, *codes = (self.number(code, 0, 9999) for code in self._exchange("ALARM?").split(","))
        names = [f"Alarm {code:g}" for code in codes] or ["An alarm"]
        return [f"{name} is active: its panel names the cause." for name in names]

    def _fields(self, query: str) -> list[str]:
        reply = self._exchange(query)
        if len(fields := [field.strip() for field in reply.split(",")]) != 4:
            raise self.link.garbled(reply)
        return fields

    def _exchange(self, command: str) -> str:
        self.send(command, is_query=command.endswith("?"))
        reply = self.link.read_line()
        if reply.startswith("NA:"):
            reason = reply[3:].strip()
            meaning = _REFUSALS.get(reason, "See its manual.")
            raise self.fault(f"refused {command} ({reason}). {meaning}")
        return reply
