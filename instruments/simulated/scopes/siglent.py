"""Siglent's SDS824X HD and SDS2104X Plus."""

from typing import Any, ClassVar

import numpy as np

from instruments.simulated.scopes import simulator
from instruments.simulated.scopes.lecroy import wavedesc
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

_CHANNELS = "C1 C2 C3 C4"
_SCALES_S = [step * 10.0**power for power in range(-10, 4) for step in (1, 2, 5)][1:]
_SETTINGS: dict[str, SimulatedSetting] = {
    "CHANnel#:SWITch": simulator.ON,
    "CHANnel#:VISible": Flag("visible", True),
    "CHANnel#:PROBe": simulator.PROBE,
    "CHANnel#:SCALe": simulator.SCALE,
    "CHANnel#:OFFSet": simulator.OFFSET,
    "CHANnel#:INVert": simulator.INVERT,
    "CHANnel#:COUPling": Choice("coupling", "DC AC GND"),
    "CHANnel#:IMPedance": Choice("impedance", "ONEMeg FIFTy"),
    "CHANnel#:BWLimit": Choice("bandwidth", "FULL 20M"),
    "CHANnel#:UNIT": Choice("unit", "V A"),
    "TIMebase:SCALe": simulator.TIMEBASE,
    "TIMebase:DELay": simulator.DELAY,
    "ACQuire:MODE": Choice("sweep_mode", "YT XY ROLL"),
    "ACQuire:TYPE": Choice("mode", "NORMal PEAK AVERage"),
    "ACQuire:SEQuence": Flag("sequence"),
    "ACQuire:MDEPth": Number("depth", 10_000),
    "TRIGger:TYPE": Choice("trigger", "EDGE PULSe SLOPe VIDeo"),
    "TRIGger:MODE": Choice("sweep", "AUTO NORMal SINGle FTRIG"),
    "TRIGger:EDGE:SOURce": Choice("source", f"{_CHANNELS} EX LINE"),
    "TRIGger:EDGE:SLOPe": Choice("slope", "RISing FALLing ALTernate"),
    "TRIGger:EDGE:LEVel": simulator.LEVEL,
    "WAVeform:SOURce": Choice("transfer_source", _CHANNELS),
    "WAVeform:WIDTh": Choice("width", "BYTE WORD"),
    "WAVeform:BYTeorder": Choice("order", "LSB MSB"),
    "WAVeform:STARt": Number("start", 0, 0, 1e9),
    "WAVeform:POINt": Number("points", 0, 0),
    "WAVeform:INTerval": Number("stride", 1, 1, 1e9),
}
_HOSTILE = (
    ":CHAN1:PROB VAL,10;SCAL 0.02;OFFS 3;COUP GND;INV ON;SWIT OFF;:CHAN2:INV ON",
    ":ACQ:MODE ROLL;TYPE AVER;SEQ ON;:TIM:SCAL 5;DEL 2;:TRIG:TYPE PULS;EDGE:SOUR EX",
    ":WAV:SOUR C3;BYT MSB;STAR 7;POIN 100;INT 4;:TRIG:STOP",
)


def status_word(scope: ScopeSimulator) -> str:
    phase = scope.poll()
    if phase in (Phase.ARMING, Phase.STOPPED):
        return "Stop"
    return "Roll" if scope.rolls() else "Ready" if phase is Phase.ARMED else "Auto"


class PlusSimulator(ScopeSimulator):
    identity = f"Siglent Technologies,SDS2104X Plus,{simulator.SERIAL},5.4.1.3.9R6"
    no_error = '0,"No error"'
    status_lags = True
    frozen_when_stopped = ("depth",)
    settings = _SETTINGS
    commands: ClassVar[dict[str, str]] = {"TRIGger:RUN": "start_running", "TRIGger:STOP": "stop"}
    hostile: ClassVar[tuple[str, ...]] = (":CHAN1:IMP FIFT;:WAV:WIDT WORD", *_HOSTILE)
    bits = 8
    most_points_a_read = 1_000_000
    #: This firmware gives the length of a block of words in samples.
    counts_words = True
    _last_change = ""

    def depth(self) -> int:
        return self.get("depth")

    def takes_depth(self) -> bool:
        return self._last_change != "timebase"

    def show(self, value: Any) -> str:
        if isinstance(value, bool):
            return "ON" if value else "OFF"
        if isinstance(value, str) and self.fixed_style:
            return super().show(value)
        return f"{value:.2E}" if isinstance(value, float) else str(value)

    def labelled(self, header: str, reply: bytes) -> bytes:
        """A query kept from the legacy set still answers with its header."""
        if header.upper() == "INR?" and not self.fixed_style:
            return b"INR " + reply
        return super().labelled(header, reply)

    def change(self, name: str, value: Any, number: int) -> None:
        if name == "source" and value[0] == "C" and not self.get("on", int(value[1])):
            value = "LINE"
        if name != "depth" or self.takes_depth():
            super().change(name, value, number)
        self._last_change = name
        if (name, value) == ("sweep", "FTRIG"):
            self.shoot()
        elif name == "sweep":
            self.start_running(Request(1, ""))

    @command("CHANnel#:PROBe")
    def set_probe(self, request: Request) -> None:
        word, _, factor = request.argument.partition(",")
        Choice("word", "VALue").read(word)
        self.change("probe", simulator.PROBE.read(factor), request.number)

    @command("TRIGger:STATus?")
    def status(self, request: Request) -> str:
        return status_word(self)

    @command("INR?")
    def internal_state(self, request: Request) -> str:
        return "8193" if self.take_new_record_flag() else "0"

    @command("ACQuire:MDEPth")
    def set_depth(self, request: Request) -> None:
        depth = round(read_number(request.argument.upper().replace("M", "MA")))
        if depth not in (10_000, 100_000, 1_000_000, 10_000_000):
            raise ScpiError
        self.change("depth", depth, 1)

    @command("ACQuire:MDEPth?")
    def show_depth(self, request: Request) -> str:
        millions, rest = divmod(self.depth(), 10**6)
        return f"{millions}M" if millions else f"{rest // 1000}k"

    @command("ACQuire:POINts?")
    def acquired_points(self, request: Request) -> str:
        return self.show(float(self.depth()))

    @command("ACQuire:SRATe?")
    def sample_rate(self, request: Request) -> str:
        return self.show(self.depth() / self.span_s())

    @command("WAVeform:MAXPoint?")
    def most_points(self, request: Request) -> str:
        return str(self.most_points_a_read)

    @command("WAVeform:PREamble?")
    def preamble(self, request: Request) -> bytes:
        record, number = self.record(), self.transfer_source()
        probe, wide = self.get("probe", number), self.get("width") == "WORD"
        fields: dict[int, tuple[str, Any]] = {
            32: ("h", wide),
            34: ("h", self.get("order") == "MSB"),
            60: ("i", record.points * (1 + wide)),
            116: ("i", record.points),
            132: ("i", self.get("start")),
            136: ("i", self.get("stride")),
            156: ("f", self.get("scale", number) / probe),
            160: ("f", self.get("offset", number) / probe),
            # The 12-bit model states the figures for words even while it sends bytes.
            164: ("f", 7680 if wide or self.bits > 8 else 30),
            172: ("h", 16 if self.bits > 8 else 8),
            176: ("f", record.span_s / record.points),
            180: ("d", self.get("delay")),
            324: ("h", np.abs(np.array(_SCALES_S) - record.span_s / 10).argmin()),
            328: ("f", probe),
            344: ("h", number - 1),
        }
        return b"DESC," + block(wavedesc("<", fields), 9)

    @command("WAVeform:DATA?")
    def data(self, request: Request) -> bytes:
        screen = self.screen(
            self.transfer_source(), self.record(refresh=not self.get("start")).points
        )
        count = min(self.get("points") or self.most_points_a_read, self.most_points_a_read)
        levels = 1 << self.bits - 1
        codes = np.rint(screen[self.get("start") :: self.get("stride")][:count] * levels * 30 / 128)
        words = codes.clip(-levels, levels - 1).astype(np.int16) << 16 - self.bits
        if self.get("width") == "BYTE":
            data = (words >> 8).astype(np.int8).tobytes()
        else:
            data = words.astype("<i2" if self.get("order") == "LSB" else ">i2").tobytes()
        length = len(words) if self.counts_words else len(data)
        return b"DAT2,#9%09d%b\n" % (length, data)


class HdSimulator(PlusSimulator):
    identity = f"Siglent Technologies,SDS824X HD,{simulator.SERIAL},3.8.12.1.1.3.8"
    settings: ClassVar[dict[str, SimulatedSetting]] = {
        **_SETTINGS,
        "CHANnel#:IMPedance": Choice("impedance", "ONEMeg"),
        "ACQuire:MMANagement": Choice("management", "AUTO FSRate FMDepth"),
    }
    hostile = _HOSTILE
    bits = 12
    most_points_a_read = 5_000_000
    counts_words = False

    def takes_depth(self) -> bool:
        return super().takes_depth() and self.get("management") == "FMDepth"
