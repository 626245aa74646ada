"""A Rohde & Schwarz RTM3004."""

import math
from typing import Any, ClassVar

import numpy as np

from instruments.simulated.scopes import simulator
from instruments.simulated.scopes.simulator import Phase, ScopeSimulator, block
from instruments.simulated.scpi import (
    Choice,
    Flag,
    Number,
    Request,
    SimulatedSetting,
    TextSetting,
    command,
    short_form,
)

_SCREEN_POINTS = 1200
_CONVERTER_RATE = 2.5e9
_FORMATS = {"ASC,0": "", "REAL,32": "f4", "UINT,8": "u1", "UINT,16": "u2"}
_TRANSFER_POINTS = Choice("transfer_points", "DEFault MAXimum DMAXimum")


class RohdeSchwarzSimulator(ScopeSimulator):
    identity = f"Rohde&Schwarz,RTM3004,1335.8794k04/{simulator.SERIAL},01.550"
    no_error = '0,"No error"'
    one_client = True
    divisions = 12
    settings: ClassVar[dict[str, SimulatedSetting]] = {
        "CHANnel#:STATe": simulator.ON,
        "PROBe#:SETup:ATTenuation:MANual": simulator.PROBE,
        "CHANnel#:SCALe": simulator.SCALE,
        "CHANnel#:OFFSet": simulator.OFFSET,
        "CHANnel#:POSition": Number("position", 0.0, -5, 5),
        "CHANnel#:POLarity": Choice("polarity", "NORMal INVerted"),
        "CHANnel#:COUPling": Choice("coupling", "DCLimit ACLimit GND DC"),
        "CHANnel#:BANDwidth": Choice("bandwidth", "FULL B20"),
        "CHANnel#:TYPE": Choice("decimation", "SAMPle PDETect HRESolution"),
        "CHANnel#:DATA:POINts": _TRANSFER_POINTS,
        "TIMebase:SCALe": simulator.TIMEBASE,
        "TIMebase:POSition": simulator.DELAY,
        "TIMebase:ROLL:AUTomatic": Flag("automatic_roll"),
        "TIMebase:ROLL:MTIMe": Number("roll_from", 0.5, 0.05, 500),
        "ACQuire:TYPE": Choice("mode", "REFresh AVERage ENVelope"),
        "ACQuire:NSINgle:COUNt": Number("shots", 1, 1),
        "ACQuire:POINts:AUTomatic": Flag("automatic_depth", True),
        "ACQuire:POINts[:VALue]": Number("depth", 10_000, 5000, 80_000_000),
        "TRIGger:A:MODE": Choice("sweep", "AUTO NORMal"),
        "TRIGger:A:TYPE": Choice("trigger", "EDGE WIDTh TV LINE"),
        "TRIGger:A:SOURce": Choice("source", "CH1 CH2 CH3 CH4 EXTernanalog LINE"),
        "TRIGger:A:EDGE:SLOPe": Choice("slope", "POSitive NEGative EITHer"),
        "TRIGger:A:LEVel#[:VALue]": simulator.LEVEL,
        "FORMat[:DATA]": TextSetting("format", "ASC,0"),
        "FORMat:BORDer": Choice("order", "MSBFirst LSBFirst"),
    }
    commands: ClassVar[dict[str, str]] = {
        "RUN": "start_running",
        "RUNContinous": "start_running",
        "*TRG": "force",
    }
    unlisted = (simulator.INVERT,)
    hostile = (
        "PROB1:SET:ATT:MAN 10;:CHAN1:SCAL 0.02;OFFS 3;POS 2;COUP DC;POL INV;TYPE PDET;STAT OFF",
        "CHAN2:POL INV;:TIM:SCAL 5;POS 2;ROLL:AUT ON;MTIM 0.05;:ACQ:TYPE AVER;NSIN:COUN 8",
        "TRIG:A:TYPE WIDT;SOUR EXT;:FORM REAL,32;:STOP",
    )
    _interrupted = False
    #: In normal trigger mode it goes on sampling for the time base that it had before.
    _stale_span_s: float | None = None

    def span_s(self) -> float:
        return self._stale_span_s or super().span_s()

    def restart(self) -> None:
        super().restart()
        self._stale_span_s = None

    def depth(self) -> int:
        """Seldom a round number, because the converter's rate is divided by a whole one."""
        wanted = 20_000 if self.get("automatic_depth") else self.get("depth")
        conversions = _CONVERTER_RATE * self.span_s()
        return max(round(conversions / (1024 * math.ceil(conversions / 1024 / wanted))), 100)

    def centre_v(self, number: int) -> float:
        return self.get("offset", number) - self.get("position", number) * self.get("scale", number)

    def rolls(self) -> bool:
        return self.get("automatic_roll") and self.get("timebase") >= self.get("roll_from")

    def is_fifty_ohm(self, number: int) -> bool:
        return self.get("coupling", number) == "DC"

    def change(self, name: str, value: Any, number: int) -> None:
        if name == "timebase" and self.get("sweep") == "NORMal":
            self._stale_span_s = self.span_s()
        if (name, value) == ("sweep", "AUTO"):
            self._stale_span_s = None
        if name == "polarity":
            self.put("invert", value == "INVerted", number)
        if name == "format":
            kind, _, bits = value.partition(",")
            kind = short_form(Choice("kind", "ASCii REAL UINTeger").read(kind.strip()))
            bits = bits.strip() or {"ASC": "0", "REAL": "32", "UINT": "8"}[kind]
            value = Choice("format", " ".join(_FORMATS)).read(f"{kind},{bits}")
        super().change(name, value, number)

    @command("SINGle", "RUNSingle")
    def single(self, request: Request) -> None:
        self._interrupted = False
        self.arm()

    @command("STOP")
    def stop(self, request: Request) -> None:
        self._interrupted |= self.phase is not Phase.STOPPED
        self.halt()

    @command("ACQuire:STATe")
    def set_state(self, request: Request) -> None:
        running = Choice("state", "RUN STOPping BREak").read(request.argument) == "RUN"
        (self.start_running if running else self.stop)(request)

    @command("ACQuire:STATe?")
    def state(self, request: Request) -> str:
        if self.poll() is not Phase.STOPPED:
            return "RUN"
        return self.show("BREak" if self._interrupted else "COMPlete")

    @command("SYSTem:ERRor:ALL?")
    def all_errors(self, request: Request) -> str:
        return ",".join(self.next_error(request) for _ in range(max(len(self.errors), 1)))

    @command("TIMebase:ACQTime", "TIMebase:RANGe")
    def set_span(self, request: Request) -> None:
        self.put("timebase", Number("span", 1.0, 1e-8, 6000).read(request.argument) / 12)

    @command("TIMebase:ACQTime?", "TIMebase:RANGe?")
    def span(self, request: Request) -> str:
        return self.show(self.span_s())

    @command("ACQuire:POINts[:VALue]?")
    def acquired_points(self, request: Request) -> str:
        return str(self.depth())

    @command("ACQuire:SRATe?")
    def sample_rate(self, request: Request) -> str:
        return self.show(self.depth() / self.span_s())

    @command("STATus:QUEStionable:ADCState:CONDition?")
    def converter_state(self, request: Request) -> str:
        flags = [flag for number in (1, 2, 3, 4) for flag in self.overrun(number, 5.0)]
        return str(sum(flag << bit for bit, flag in enumerate(flags)))

    @command("CHANnel#:DATA:POINts?")
    def transfer_points(self, request: Request) -> str:
        return str(self._points(request.number))

    @command("CHANnel#:DATA:HEADer?")
    def data_header(self, request: Request) -> str:
        start_s, step_s, *_ = self._scaling(request.number)
        points, pairs = self._points(request.number), self.get("decimation", request.number)
        stop_s = start_s + (points - 1) * step_s
        return f"{start_s:.5E},{stop_s:.5E},{points},{2 if pairs == 'PDETect' else 1}"

    @command(*(f"CHANnel#:DATA:{x}?" for x in ("XORigin", "XINCrement", "YORigin", "YINCrement")))
    def scaling(self, request: Request) -> str:
        return f"{self._scaling(request.number)[request.index]:.9E}"

    @command("CHANnel#:DATA?")
    def data(self, request: Request) -> bytes:
        self.record(refresh=True)
        number, dtype = request.number, _FORMATS[self.get("format")]
        # Ten bits span 10.24 divisions.
        levels = (np.rint(self.screen(number, self._points(number)) * 100) + 510).clip(0, 1023)
        values = (levels - 510) * self.get("scale", number) / 100 + self.centre_v(number)
        if not dtype:
            return ",".join(map("{:.5E}".format, values.tolist())).encode()
        values = {"u1": np.rint(levels / 4).clip(0, 255), "u2": levels * 64}.get(dtype, values)
        order = "<" if self.get("order") == "LSBFirst" else ">"
        return block(values.astype(order + dtype).tobytes())

    def _points(self, number: int) -> int:
        record = self.record()
        deep = self.get("transfer_points", number) != "DEFault" and self.phase is Phase.STOPPED
        return record.points if deep else min(record.points, _SCREEN_POINTS)

    def _scaling(self, number: int) -> tuple[float, float, float, float]:
        span_s, scale_v = self.record().span_s, self.get("scale", number)
        per_division = 25 if self.get("format") == "UINT,8" else 6400
        start_s, bottom_v = self.get("delay") - span_s / 2, self.centre_v(number) - 5.1 * scale_v
        return start_s, span_s / self._points(number), bottom_v, scale_v / per_division
