"""The Thermotron 2800, which states neither its identity, its unit nor its alarms."""

from instruments.chambers.controller import STOPPED, Controller, on_panel, same_temperature
from instruments.link import to_number
from instruments.roles import Climate, Unsupported

_STATE_BITS, _STOPPED, _PROGRAM = 7, 0, 3


class Thermotron2800(Controller):
    terminator = "\r\n"
    query_pause_s = command_pause_s = 0.2

    def identify(self) -> str:
        if self.settings.panel_unit is None:
            raise Unsupported(
                "A Thermotron 2800 cannot say whether it works in Celsius or Fahrenheit."
                ' Read its panel, and give the chamber panel_unit = "C" or "F" in the bench file.'
            )
        self._fahrenheit = self.settings.panel_unit == "F"
        self.read()
        return self.marked("Thermotron 2800", self._says_simulated)

    def start(self, temperature_c: float, humidity_pct: float) -> None:
        if (state := self.ask_integer("DST") & _STATE_BITS) == _PROGRAM:
            raise self.busy()
        self.send(f"LTS{on_panel(temperature_c, self._fahrenheit)}")
        self.send(f"LRS{humidity_pct:.0f}")
        if state == _STOPPED:
            self.confirm_before_starting(temperature_c, self._set_point_c)
        self.send("RM")
        # No known command reads the humidity set point, so `read` cannot report a target.
        if not same_temperature(taken_c := self._set_point_c(), temperature_c):
            raise self.not_taken(temperature_c, taken_c, "and is running")

    def read(self) -> Climate:
        status = self.ask_integer("DST")
        temperature_c = self.temperature(self.ask("DTV"), self._fahrenheit)
        humidity_pct = self.humidity(self.ask("DRV"))
        # With no identity to ask for, the same status twice shows that no reply was shifted.
        if (again := self.ask_integer("DST")) != status:
            raise self.link.garbled(str(again))
        running = status & _STATE_BITS != _STOPPED
        alarms = () if running else (f"{STOPPED} only its panel shows why.",)
        return Climate(temperature_c, humidity_pct, running, alarms)

    def _set_point_c(self) -> float:
        return self.temperature(self.ask("DTS"), self._fahrenheit)

    def _says_simulated(self) -> bool:
        """Any other ignores the first query, and answering the second saves waiting for it."""
        self.send("SIM")
        if to_number(reply := self.ask("DST")) is None:
            self.link.read_line()
        return reply == "SIMULATED"
