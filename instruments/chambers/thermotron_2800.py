"""The Thermotron 2800, which states neither its identity, its unit nor its alarms."""

from instruments.chambers.controller import STOPPED, Controller, on_panel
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
        if self.ask_integer("DST") & _STATE_BITS == _PROGRAM:
            raise self.busy()
        degrees = on_panel(temperature_c, self._fahrenheit)
        for command in (f"LTS{degrees}", f"LRS{humidity_pct:.0f}", "RM"):
            self.send(command)
        # No known command reads the humidity set point, so `read` cannot report a target.
        if abs((taken := self.ask_number("DTS", -150, 480)) - float(degrees)) > 0.101:
            raise self.fault(f"was set to {degrees}°, but reads back {taken:g}°. Check its limits.")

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

    def _says_simulated(self) -> bool:
        """Any other ignores the first query, and answering the second saves waiting for it."""
        self.send("SIM")
        if to_number(reply := self.ask("DST")) is None:
            self.link.read_line()
        return reply == "SIMULATED"
