"""Rigol's DS1104Z, MSO5074, DHO924S, DHO1074 and DHO4204."""

from typing import Any, ClassVar

import numpy as np

from instruments.simulated.scopes import simulator
from instruments.simulated.scopes.simulator import Phase, ScopeSimulator, block
from instruments.simulated.scpi import (
    Choice,
    Flag,
    Number,
    Request,
    ScpiError,
    SimulatedSetting,
    command,
    read_number,
)

_CHANNELS = "CHANnel1 CHANnel2 CHANnel3 CHANnel4"


def _settings(sources: str) -> dict[str, SimulatedSetting]:
    return {
        "CHANnel#:DISPlay": simulator.ON,
        "CHANnel#:PROBe": simulator.PROBE,
        "CHANnel#:SCALe": simulator.SCALE,
        "CHANnel#:OFFSet": simulator.OFFSET,
        "CHANnel#:INVert": simulator.INVERT,
        "CHANnel#:COUPling": Choice("coupling", "DC AC GND"),
        "CHANnel#:BWLimit": Choice("bandwidth", "OFF 20M"),
        "CHANnel#:VERNier": Flag("vernier"),
        "CHANnel#:UNITs": Choice("unit", "VOLTage WATT AMPere UNKNown"),
        "TIMebase:MODE": Choice("sweep_mode", "MAIN XY ROLL"),
        "TIMebase[:MAIN]:SCALe": simulator.TIMEBASE,
        "TIMebase[:MAIN]:OFFSet": simulator.DELAY,
        "ACQuire:TYPE": Choice("mode", "NORMal AVERages PEAK HRESolution"),
        "ACQuire:AVERages": Number("averages", 2, 2, 1024),
        "ACQuire:MDEPth": Number("depth", 0),
        "TRIGger:MODE": Choice("trigger", "EDGE PULSe SLOPe VIDeo"),
        "TRIGger:SWEep": Choice("sweep", "AUTO NORMal SINGle"),
        "TRIGger:EDGe:SOURce": Choice("source", f"{_CHANNELS} EXT {sources}"),
        "TRIGger:EDGe:SLOPe": Choice("slope", "POSitive NEGative RFALl"),
        "TRIGger:EDGe:LEVel": simulator.LEVEL,
        "WAVeform:SOURce": Choice("transfer_source", _CHANNELS),
        "WAVeform:MODE": Choice("points_mode", "NORMal MAXimum RAW"),
        "WAVeform:FORMat": Choice("format", "BYTE WORD ASCii"),
        "WAVeform:STARt": Number("start", 1, 1),
        "WAVeform:STOP": Number("stop", 1200, 1),
        "SYSTem:LOCKed": Flag("locked"),
    }


class _RigolSimulator(ScopeSimulator):
    no_error = '0,"No error"'
    status_lags = True
    frozen_when_stopped = ("depth",)
    commands: ClassVar[dict[str, str]] = {"RUN": "start_running", "STOP": "stop", "TFORce": "force"}
    hostile: ClassVar[tuple[str, ...]] = (
        ":CHAN1:PROB 10;SCAL 0.02;OFFS 3;COUP GND;INV 1;DISP 0;:CHAN2:INV 1",
        ":CHAN3:DISP 1;:CHAN4:DISP 1;:TIM:MODE ROLL;SCAL 5;OFFS 2;:ACQ:TYPE AVER",
        ":TRIG:MODE PULS;EDG:SOUR EXT;:WAV:SOUR CHAN3;FORM ASC;STAR 101;STOP 200;:STOP",
    )
    most_bytes_a_read = 25_000_000

    def depths(self) -> list[int]:
        return [1000, 10_000, 100_000, 1_000_000, 10_000_000, 25_000_000]

    def depth(self) -> int:
        return self.get("depth") if self.get("depth") in self.depths() else self.depths()[1]

    def code_scale(self) -> tuple[int, int]:
        """Codes a division, and the code in the middle of the screen."""
        return 25, 127

    def show(self, value: Any) -> str:
        return f"{value:.6e}" if isinstance(value, float) else super().show(value)

    def change(self, name: str, value: Any, number: int) -> None:
        super().change(name, value, number)
        if (name, value) == ("sweep", "SINGle"):
            self.arm()

    @command("SINGle")
    def single(self, request: Request) -> None:
        self.change("sweep", "SINGle", 1)

    @command("TRIGger:STATus?")
    def status(self, request: Request) -> str:
        return {Phase.RUNNING: "AUTO", Phase.ARMED: "WAIT"}.get(self.poll(), "STOP")

    @command("ACQuire:MDEPth")
    def set_depth(self, request: Request) -> None:
        text = request.argument.upper().replace("M", "MA")
        depth = 0 if text == "AUTO" else round(read_number(text))
        if depth and depth not in self.depths():
            raise ScpiError
        self.change("depth", depth, 1)

    @command("ACQuire:MDEPth?")
    def show_depth(self, request: Request) -> str:
        return f"{self.depth():.4E}" if self.get("depth") in self.depths() else "AUTO"

    @command("ACQuire:SRATe?")
    def sample_rate(self, request: Request) -> str:
        return self.show(self.depth() / self.span_s())

    @command("WAVeform:PREamble?")
    def preamble(self, request: Request) -> str:
        return ",".join(map(self.show, self._preamble()))

    @command(*simulator.PREAMBLE_QUERIES)
    def preamble_field(self, request: Request) -> str:
        return self.show(self._preamble()[request.index + 4])

    @command("WAVeform:DATA?")
    def data(self, request: Request) -> bytes:
        number, form, window = self.transfer_source(), self.get("format"), self._window()
        too_many = len(window) * (2 if form == "WORD" else 1) > self.most_bytes_a_read
        if number not in self.record(refresh=True).volts or too_many:
            return block(b"", 9)
        per_division, middle = self.code_scale()
        screen = self.screen(number, self._points())[window.start : window.stop]
        codes = (np.rint(screen * per_division) + middle).clip(0, 255 if middle < 256 else 65535)
        if form == "ASCii":
            volts = (codes - middle) * self.get("scale", number) / per_division
            volts += self.centre_v(number)
            return block(",".join(map(self.show, volts.tolist())).encode(), 9)
        return block(codes.astype("<u2" if form == "WORD" else "u1").tobytes(), 9)

    def stated_points(self) -> int:
        return self._points()

    def _points(self) -> int:
        record = self.record()
        deep = self.get("points_mode") != "NORMal" and self.phase is Phase.STOPPED
        return record.points if deep else 100 * self.divisions

    def _window(self) -> range:
        return range(self._points())[self.get("start") - 1 : self.get("stop")]

    def _preamble(self) -> list[float]:
        span_s, number = self.record().span_s, self.transfer_source()
        per_division, middle = self.code_scale()
        step_v = self.get("scale", number) / per_division
        return [
            ("BYTE", "WORD", "ASCii").index(self.get("format")),
            ("NORMal", "MAXimum", "RAW").index(self.get("points_mode")),
            self.stated_points(),
            1,
            span_s / self._points(),
            self.get("delay") - span_s / 2,
            0,
            step_v,
            round(self.get("offset", number) / step_v),
            middle,
        ]


class Ds1000zSimulator(_RigolSimulator):
    identity = f"RIGOL TECHNOLOGIES,DS1104Z,{simulator.SERIAL},00.04.04.SP4"
    divisions = 12
    most_bytes_a_read = 250_000
    settings = _settings("AC")

    def depths(self) -> list[int]:
        least = (12_000, 12_000, 6_000, 3_000, 3_000)[len(self.channels_on())]
        return [least * 10**power for power in range(4)]

    @command("ACQuire:MDEPth?")
    def show_depth(self, request: Request) -> str:
        return str(self.depth()) if self.get("depth") in self.depths() else "AUTO"


class Mso5000Simulator(_RigolSimulator):
    identity = f"RIGOL TECHNOLOGIES,MSO5074,{simulator.SERIAL},00.01.03.03.00"
    settings = _settings("ACLine")
    #: Set it to ignore a read that follows a shot with no `*WAI`, as some firmware does.
    needs_wait = False
    _busy = False

    def shoot(self) -> None:
        super().shoot()
        self._busy = self.needs_wait

    def data(self, request: Request) -> bytes:
        if self._busy:
            raise ScpiError(-200, "Execution error")
        return super().data(request)

    @command("*WAI")
    def wait(self, request: Request) -> None:
        self._busy = False

    def code_scale(self) -> tuple[int, int]:
        return 25, 128


class Dho1000Simulator(_RigolSimulator):
    identity = f"RIGOL TECHNOLOGIES,DHO1074,{simulator.SERIAL},00.02.12"
    settings: ClassVar[dict[str, SimulatedSetting]] = _settings("ACLine")
    unlisted = (Number("automatic_roll", 1, 0, 1),)

    @command("TIMebase:ROLL")
    def set_roll(self, request: Request) -> None:
        self.put("automatic_roll", int(Choice("roll", "0 1").read(request.argument)))

    @command("TIMebase:ROLL?")
    def roll(self, request: Request) -> str:
        return str(self.get("automatic_roll"))

    def rolls(self) -> bool:
        return super().rolls() or (self.get("automatic_roll") and self.get("timebase") >= 0.05)

    def code_scale(self) -> tuple[int, int]:
        return (30, 128) if self.get("format") == "BYTE" else (7500, 32768)

    def stated_points(self) -> int:
        return len(self._window())


class Dho4000Simulator(Dho1000Simulator):
    identity = f"RIGOL TECHNOLOGIES,DHO4204,{simulator.SERIAL},00.02.13"
    settings: ClassVar[dict[str, SimulatedSetting]] = {
        **Dho1000Simulator.settings,
        "CHANnel#:IMPedance": Choice("impedance", "OMEG FIFTy"),
    }
    hostile = (":CHAN1:IMP FIFT", *Dho1000Simulator.hostile)


class DhoSimulator(Dho1000Simulator):
    identity = f"RIGOL TECHNOLOGIES,DHO924S,{simulator.SERIAL},00.01.04"
    settings: ClassVar[dict[str, SimulatedSetting]] = {
        **_settings(""),
        "ACQuire:TYPE": Choice("mode", "NORMal AVERages PEAK ULTRa"),
    }
    #: Above 100 kS/s it has only these rates, so its record outlasts the screen.
    _FAST_RATES = (125e3, 250e3, 500e3, 1.25e6, 2.5e6, 6.25e6, 12.5e6, 31.25e6, 62.5e6, 156.25e6)

    def span_s(self) -> float:
        rate = self.depth() / super().span_s()
        return self.depth() / max((fast for fast in self._FAST_RATES if fast < rate), default=rate)
