"""A Keysight AC6803B feeding the rig through the test transformer."""

import threading
from typing import Any, ClassVar

from instruments.simulated.rig import Rig
from instruments.simulated.scpi import (
    Choice,
    Flag,
    Number,
    Request,
    ScpiError,
    ScpiSimulator,
    SimulatedSetting,
    command,
    read_number,
)
from instruments.simulated.server import AlarmingSimulator, Server

_OVER_CURRENT, _WATCHDOG, _RMS_LIMIT = 2, 32, 4096
_VOLTS = "[SOURce:]VOLTage[:LEVel][:IMMediate][:AMPLitude]"


class AC6800Simulator(ScpiSimulator, AlarmingSimulator):
    """A trip leaves the programmed state on, and clearing it brings that output back."""

    identity = "Keysight,AC6803B,SIMULATED,A.01.00"
    settings: ClassVar[dict[str, SimulatedSetting]] = {
        "OUTPut[:STATe]": Flag("on"),
        "OUTPut:COUPling": Choice("coupling", "AC DC ACDC"),
        "OUTPut:PROTection:WDOG[:STATe]": Flag("watchdog"),
        "OUTPut:PROTection:WDOG:DELay": Number("watchdog_s", 60, 1, 3600),
        "[SOURce:]VOLTage:RANGe[:UPPer]": Number("range", 155.0, 0, 310),
        "[SOURce:]VOLTage:LIMit:LOWer": Number("lowest", 0.0, 0, 315),
        "[SOURce:]VOLTage:LIMit:UPPer": Number("highest", 157.5, 0, 315),
        "[SOURce:]VOLTage:LIMit:STATe": Flag("limited"),
        "[SOURce:]FREQuency[:CW]": Number("hertz", 60.0, 40, 500),
        "[SOURce:]CURRent[:LEVel]": Number("amperes", 20.0, 0.1, 21),
        "[SOURce:]CURRent:PROTection:STATe": Flag("trips"),
    }

    def __init__(self, rig: Rig, transformer_ratio: float) -> None:
        super().__init__()
        self._rig, self.transformer_ratio = rig, transformer_ratio
        #: What the transformer looks like from the primary.
        self.load_ohm = 400.0
        self.volts = self.output_v = 0.0
        self.tripped = self._limiting = self._questionable = 0
        self._fed_at = rig.clock.monotonic()

    def handle(self, command: str) -> bytes | None:
        self.update()
        self._fed_at = self._rig.clock.monotonic()
        reply = super().handle(command)
        self.update()
        return reply

    def update(self) -> None:
        """Act on the watchdog and the load, and pass the output on to the rig."""
        unfed_s = self._rig.clock.monotonic() - self._fed_at
        if self.get("watchdog") and unfed_s > self.get("watchdog_s"):
            self.tripped |= _WATCHDOG
        if self.output_v and self._rig.tripped:
            self.tripped |= _OVER_CURRENT
        wanted_v = self.volts if self.get("on") and not self.tripped else 0.0
        most_v = self.get("amperes") * self.load_ohm
        if wanted_v > most_v and self.get("trips"):
            self.tripped |= _OVER_CURRENT
            wanted_v = 0.0
        self._limiting = _RMS_LIMIT * (wanted_v > most_v)
        self._questionable |= self.tripped | self._limiting
        if (output_v := min(wanted_v, most_v)) != self.output_v:
            self.output_v = output_v
            self._rig.set_voltage(output_v * self.transformer_ratio / 1000)

    def raise_alarm(self) -> None:
        self.tripped |= _OVER_CURRENT
        self.update()

    def restart(self) -> None:
        super().restart()
        self.volts, self.tripped, self._questionable = 0.0, 0, 0
        self.update()

    def change(self, name: str, value: Any, number: int) -> None:
        if name == "range":
            if self.get("on"):
                raise ScpiError(-221, "Settings conflict")
            value = 155.0 if value <= 155 else 310.0
            if value == 155 and self.get("limited") and self.get("highest") > 157.5:
                raise ScpiError(-221, "Settings conflict")
        super().change(name, value, number)

    @command(_VOLTS)
    def set_volts(self, request: Request) -> None:
        volts, *limits = map(read_number, request.argument.split(","))
        for name, limit in zip(("lowest", "highest"), limits, strict=False):
            self.put(name, limit)
        outside = self.get("limited") and not self.get("lowest") <= volts <= self.get("highest")
        if outside or not 0 <= volts <= self._most_v():
            raise ScpiError(-222, "Data out of range")
        self.volts = round(volts, 1)

    @command(f"{_VOLTS}?")
    def programmed_volts(self, request: Request) -> str:
        return self.show(self._most_v() if request.argument.upper()[:3] == "MAX" else self.volts)

    @command("MEASure:VOLTage:AC?", "MEASure:VOLTage:ACDC?")
    def measured_volts(self, request: Request) -> str:
        return self.show(self.output_v + 0.04)

    @command("MEASure:CURRent:AC?", "MEASure:CURRent:ACDC?")
    def measured_amperes(self, request: Request) -> str:
        return self.show(self.output_v / self.load_ohm)

    @command("STATus:QUEStionable:CONDition?")
    def condition(self, request: Request) -> str:
        return f"{self.tripped | self._limiting:+d}"

    @command("STATus:QUEStionable[:EVENt]?")
    def events(self, request: Request) -> str:
        events, self._questionable = self._questionable, 0
        return f"{events:+d}"

    @command("OUTPut:PROTection:CLEar")
    def clear_protection(self, request: Request) -> None:
        self.tripped = 0

    def clear_status(self, request: Request) -> None:
        super().clear_status(request)
        self._questionable = 0

    def _most_v(self) -> float:
        return self.get("range") * 157.5 / 155


class SourceServer(Server):
    """The watchdog must act when no command comes, so a thread keeps the simulator up to date."""

    def __init__(self, simulator: AC6800Simulator) -> None:
        super().__init__(simulator)
        threading.Thread(target=self._tick, args=(simulator,), daemon=True).start()

    def _tick(self, simulator: AC6800Simulator) -> None:
        while not self._closed.wait(0.05):
            with self.lock:
                simulator.update()
