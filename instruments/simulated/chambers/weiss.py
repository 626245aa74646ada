"""A Weiss chamber's SimServ port: numbered commands, with a pilcrow between the fields."""

from collections.abc import Sequence

from instruments.simulated.chambers.cabinet import Cabinet
from instruments.simulated.rig import Rig

_MESSAGES = (("2", "Demineralised water is low"), ("1", "Test specimen protection tripped"))


class WeissSimulator(Cabinet):
    command_end = b"\r"

    def __init__(
        self,
        rig: Rig,
        *,
        fahrenheit: bool = False,
        variables: Sequence[str] = ("Temperature", "Humidity", "Fan speed"),
        switches: Sequence[str] = (
            "Cond. protection",
            "Humidity",
            "Dehumidifier",
            "Compressed air",
        ),
        humidity: tuple[int, int] = (2, 2),
    ) -> None:
        """`humidity` gives the numbers of its variable and its switch."""
        super().__init__(rig, fahrenheit=fahrenheit)
        self._variables = {str(number): name for number, name in enumerate(variables, 1)}
        self._switches = {str(number): name for number, name in enumerate(switches, 1)}
        # The first output is the manual run, so each switch is one further on.
        self._humidity, self._humidity_output = str(humidity[0]), str(humidity[1] + 1)
        self.outputs = {str(number): "0" for number in range(2, len(switches) + 2)}
        self.humidity_fitted, self.warning = True, False

    def handle(self, command: str) -> bytes | None:
        number, *fields = command.split("¶")
        try:
            answer = self._obey(number, fields[1:]) if fields[:1] == ["1"] else "-6"
        except (KeyError, IndexError, ValueError):
            answer = "-6"
        return f"{answer}\r\n".encode("latin-1")

    def _obey(self, number: str, arguments: list[str]) -> str:
        match number, arguments:
            case "11001", ["1", value]:
                self.air.set(target_c=self.target_c(value))
            case "11001", [self._humidity, value]:
                self.air.set(target_pct=self.target_pct(value))
            case "14001", ["1", "1"]:
                self.run()
            case "14001", ["1", "0"]:
                self.stop()
            case "14001", [self._humidity_output, "0" | "1" as state]:
                self.air.set(humidity_on=state == "1")
            case "14001", [output, "0" | "1" as state] if output in self.outputs:
                self.outputs[output] = state
            case "11001" | "14001", _:
                return "-6"
            case _:
                answer = self._value(number, arguments[0] if arguments else "")
                return "-5" if answer is None else f"1¶{answer}"
        return "1"

    def _value(self, number: str, which: str) -> str | None:
        air = self.air
        match number:
            case "99997":
                # Public clients insist on this model.
                return {"1": "LabEvent T/210/70/5", "2": "2020", "3": "SIMULATED"}[which]
            case "10012":
                return str(1 + 2 * air.running + 4 * self.warning + 8 * self.alarm)
            case "19210":
                return f"{self.program:d}"
            case "11018":
                return str(len(self._variables))
            case "11002" | "11004" | "11023" | "11026":
                return self._variable(which)[("11026", "11023", "11004", "11002").index(number)]
            case "14007":
                return str(len(self._switches))
            case "14010":
                return self._switches[which]
            case "14003":
                live = {"1": f"{air.running:d}", self._humidity_output: f"{air.humidity_on:d}"}
                return (self.outputs | live)[which]
            case "17002":
                return str(len(_MESSAGES))
            case "17005" | "17007":
                return _MESSAGES[int(which) - 1][number == "17007"]
            case "17009":
                return f"{(self.warning, self.alarm)[int(which) - 1]:d}"
        return None

    def _variable(self, which: str) -> tuple[str, str, str, str]:
        """Its name, unit, value and set point."""
        air, name = self.air, self._variables[which]
        if which == "1":
            values = self.degrees(air.temperature_c), self.degrees(air.target_c)
            unit = "°F" if self.fahrenheit else "°C"
        elif which != self._humidity:
            values, unit = (100, 100), "%"
        elif self.humidity_fitted:
            values, unit = (air.humidity_pct, air.target_pct), "%rH"
        else:
            raise KeyError(which)
        return name, unit, f"{values[0]:.4f}", f"{values[1]:.4f}"
