"""The Watlow F4T over SCPI, on TCP port 5025. Loop 1 is temperature and loop 2 humidity."""

from instruments.chambers.controller import HUMIDITY_OFF, STOPPED, Controller, on_panel
from instruments.roles import Climate

_SENSOR_STATES = ("NONE", "ERROR")


class WatlowF4T(Controller):
    """It has no run command: each chamber's maker wires running and humidity to events."""

    port = 5025
    command_pause_s = 0.5

    def identify(self) -> str:
        return self.synchronise("*IDN?", r"(?i)watlow.*F4T").replace('"', "")

    def start(self, temperature_c: float, humidity_pct: float) -> None:
        fahrenheit = self._fahrenheit()
        events = (self.settings.humidity_event, self.settings.run_event)
        self.tell(
            f":SOURCE:CLOOP1:SPOINT {on_panel(temperature_c, fahrenheit)}",
            f":SOURCE:CLOOP2:SPOINT {humidity_pct:.1f}",
        )
        if not self._is_on(self.settings.run_event):
            self.confirm_before_starting(
                temperature_c, lambda: self._loops("SPOINT", fahrenheit)[0]
            )
        self.tell(*(f":OUTPUT{event}:STATE ON" for event in events if event))

    def read(self) -> Climate:
        fahrenheit = self._fahrenheit()
        measured, target = self._loops("PVALUE", fahrenheit), self._loops("SPOINT", fahrenheit)
        alarms = [
            f"The {sensor} sensor has failed."
            for loop, sensor in enumerate(("temperature", "humidity"), 1)
            if self.word(self.ask_value(f":SOURCE:CLOOP{loop}:ERROR?"), _SENSOR_STATES) == "ERROR"
        ]
        if not (running := self._is_on(self.settings.run_event)):
            alarms.append(f"{STOPPED} event {self.settings.run_event} is off.")
        elif not self._is_on(self.settings.humidity_event):
            alarms.append(HUMIDITY_OFF)
        self.check_in_step()
        return Climate(*measured, running, tuple(alarms), target)

    def _fahrenheit(self) -> bool:
        """The unit on the network, which need not be the panel's."""
        return self.word(self.ask_value(":UNIT:TEMPERATURE?"), ("C", "F")) == "F"

    def _loops(self, value: str, fahrenheit: bool) -> tuple[float, float]:
        temperature_c = self.temperature(self.ask_value(f":SOURCE:CLOOP1:{value}?"), fahrenheit)
        return temperature_c, self.humidity(self.ask_value(f":SOURCE:CLOOP2:{value}?"))

    def _is_on(self, event: int) -> bool:
        return not event or self.ask_flag(f":OUTPUT{event}:STATE?")
