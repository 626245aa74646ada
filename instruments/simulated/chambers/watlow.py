"""A Watlow F4T's SCPI port: long forms only, no error queue, and running wired to event 1."""

import re
from contextlib import suppress

from instruments.simulated.chambers.cabinet import Cabinet
from instruments.simulated.rig import Rig


class WatlowSimulator(Cabinet):
    def __init__(self, rig: Rig, *, fahrenheit: bool = False, humidity_event: int = 0) -> None:
        """`fahrenheit` is the unit on the network. The panel stays in Celsius."""
        super().__init__(rig, fahrenheit=fahrenheit)
        self.humidity_event = humidity_event

    def handle(self, command: str) -> bytes | None:
        with suppress(ValueError):
            if reply := self._obey(re.split(r"[:\s]+", command.upper().lstrip(":"))):
                return f"{reply}\n".encode()
        return None

    def _obey(self, words: list[str]) -> str | None:
        air = self.air
        match words:
            case ["*IDN?"]:
                return '"Watlow Electric","F4T1L4EAA1H1AAA",SIMULATED,"4.08"'
            case ["UNIT", "TEMPERATURE?"]:
                return "CF"[self.fahrenheit]
            case ["UNIT", "TEMPERATURE", "DISPLAY?"]:
                return "C"
            case ["UNIT", "TEMPERATURE", "C" | "F" as unit]:
                self.fahrenheit = unit == "F"
            case ["SOURCE", "CLOOP1", "PVALUE?" | "SPOINT?" as value]:
                celsius = air.temperature_c if value == "PVALUE?" else air.target_c
                return f"{self.degrees(celsius):.4f}"
            case ["SOURCE", "CLOOP2", "PVALUE?" | "SPOINT?" as value]:
                return f"{air.humidity_pct if value == 'PVALUE?' else air.target_pct:.4f}"
            case ["SOURCE", "CLOOP1" | "CLOOP2" as loop, "ERROR?"]:
                return "ERROR" if self.alarm and loop == "CLOOP2" else "NONE"
            case ["SOURCE", "CLOOP1", "SPOINT", value]:
                air.set(target_c=self.target_c(value))
            case ["SOURCE", "CLOOP2", "SPOINT", value]:
                air.set(target_pct=self.target_pct(value))
            case [output, "STATE?"]:
                on = {1: air.running, self.humidity_event: air.humidity_on}
                return "ON" if on.get(int(output.removeprefix("OUTPUT"))) else "OFF"
            case [output, "STATE", "ON" | "OFF" as state]:
                self._switch(int(output.removeprefix("OUTPUT")), state == "ON")
        return None

    def _switch(self, event: int, on: bool) -> None:
        if event == (self.humidity_event or 1):
            self.air.set(humidity_on=on)
        if event == 1 and on:
            self.run()
        elif event == 1:
            self.stop()
