"""A Keysight InfiniiVision DSO-X 3024T."""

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
    TextSetting,
    command,
    read_number,
)

_CHANNELS = "CHANnel1 CHANnel2 CHANnel3 CHANnel4"
_SOURCE = Choice("transfer_source", _CHANNELS)
_MEASUREMENT_RECORD = 62_500
_CODES_PER_DIVISION = 25


class KeysightSimulator(ScopeSimulator):
    identity = f"KEYSIGHT TECHNOLOGIES,DSO-X 3024T,{simulator.SERIAL},07.50.2021102830"
    most_volts_per_division = 5.0
    settings: ClassVar[dict[str, SimulatedSetting]] = {
        "CHANnel#:DISPlay": simulator.ON,
        "CHANnel#:PROBe": simulator.PROBE,
        "CHANnel#:SCALe": Number("scale", 5.0, 1e-6, 1e6),
        "CHANnel#:OFFSet": simulator.OFFSET,
        "CHANnel#:INVert": simulator.INVERT,
        "CHANnel#:COUPling": Choice("coupling", "DC AC"),
        "CHANnel#:IMPedance": Choice("impedance", "ONEMeg FIFTy"),
        "CHANnel#:BWLimit": Flag("bandwidth"),
        "CHANnel#:VERNier": Flag("vernier"),
        "CHANnel#:UNITs": Choice("unit", "VOLT AMPere"),
        "CHANnel#:LABel": TextSetting("label", '""'),
        "TIMebase:MODE": Choice("sweep_mode", "MAIN WINDow XY ROLL"),
        "TIMebase[:MAIN]:SCALe": simulator.TIMEBASE,
        "TIMebase:POSition": simulator.DELAY,
        "TIMebase:REFerence": Choice("reference", "CENTer LEFT RIGHt"),
        "ACQuire:TYPE": Choice("mode", "NORMal PEAK AVERage HRESolution"),
        "ACQuire:MODE": Choice("segmented", "RTIMe SEGMented"),
        "ACQuire:COUNt": Number("averages", 8, 2, 65_536),
        "ACQuire:COMPlete": Number("complete", 100, 100, 100),
        "TRIGger:MODE": Choice("trigger", "EDGE GLITch PATTern TV"),
        "TRIGger:SWEep": Choice("sweep", "AUTO NORMal"),
        "TRIGger[:EDGE]:SOURce": Choice("source", f"{_CHANNELS} EXTernal LINE"),
        "TRIGger[:EDGE]:SLOPe": Choice("slope", "POSitive NEGative EITHer ALTernate"),
        "TRIGger[:EDGE]:COUPling": Choice("trigger_coupling", "DC AC LFReject"),
        "TRIGger[:EDGE]:LEVel": simulator.LEVEL,
        "WAVeform:SOURce": _SOURCE,
        "WAVeform:FORMat": Choice("format", "BYTE WORD ASCii"),
        "WAVeform:BYTeorder": Choice("order", "MSBFirst LSBFirst"),
        "WAVeform:UNSigned": Flag("unsigned", True),
        "WAVeform:POINts:MODE": Choice("points_mode", "NORMal MAXimum RAW"),
        "WAVeform:POINts": Number("points", 1000),
    }
    commands: ClassVar[dict[str, str]] = {
        "RUN": "start_running",
        "STOP": "stop",
        "TRIGger:FORCe": "force",
        "*TRG": "force",
        "SYSTem:PRESet": "reset",
    }
    hostile = (
        ":CHAN1:PROB 10;SCAL 0.02;OFFS 3;COUP AC;IMP FIFT;INV 1;DISP 0",
        ":CHAN2:PROB 100;INV 1;:TIM:MODE ROLL;SCAL 5;POS 2;:ACQ:TYPE AVER;MODE SEGM",
        ":TRIG:MODE GLIT;SOUR EXT;:WAV:SOUR CHAN3;FORM ASC;UNS 0;POIN 100;:STOP",
    )
    #: Set it to answer the next preamble query with `+0`, as a 2000 X sometimes does.
    preamble_stutters = False
    _armed_event = False

    def centre_v(self, number: int) -> float:
        return self.get("offset", number)

    def depth(self) -> int:
        return 2_000_000 if self.shares_memory() else 4_000_000

    def samples_to_take(self) -> int:
        """Filling the whole memory would be slow, and clients seldom fetch it."""
        samples = 15_625
        while samples < min(50e3 * self.span_s(), self.depth()):
            samples *= 2
        return max(samples, self._points(self.depth(), stopped=True))

    def change(self, name: str, value: Any, number: int) -> None:
        if name == "points" and value < 100:
            raise ScpiError(-222, "Data out of range")
        super().change(name, value, number)

    @command("SINGle")
    def single(self, request: Request) -> None:
        self.arm()
        self._armed_event = True

    @command("DIGitize")
    def digitize(self, request: Request) -> None:
        for source in filter(None, request.argument.split(",")):
            self.put("on", True, int(_SOURCE.read(source.strip())[-1]))
        self.shoot()

    @command("AUToscale")
    def autoscale(self, request: Request) -> None:
        self.run()
        self.put("timebase", 5e-3)
        for number, volts in self._inputs(2500, 20e-6).items():
            self.put("on", True, number)
            self.put("offset", 0.0, number)
            self.change("scale", np.abs(volts).max() * self.get("probe", number) / 3, number)

    @command("OPERegister:CONDition?")
    def condition(self, request: Request) -> str:
        return "+4096" if self.poll() is Phase.STOPPED else "+4136"

    @command("AER?")
    def armed_event(self, request: Request) -> str:
        armed, self._armed_event = self._armed_event, False
        return f"{armed:+d}"

    @command("TER?")
    def trigger_event(self, request: Request) -> str:
        return f"{self.take_new_record_flag():+d}"

    @command("CHANnel#:RANGe")
    def set_range(self, request: Request) -> None:
        self.change("scale", read_number(request.argument) / 8, request.number)

    @command("CHANnel#:RANGe?")
    def vertical_range(self, request: Request) -> str:
        return self.show(8 * self.get("scale", request.number))

    @command("TIMebase[:MAIN]:RANGe")
    def set_time_range(self, request: Request) -> None:
        self.put("timebase", simulator.TIMEBASE.read(repr(read_number(request.argument) / 10)))

    @command("TIMebase[:MAIN]:RANGe?")
    def time_range(self, request: Request) -> str:
        return self.show(self.span_s())

    @command("CHANnel#?")
    def channel_summary(self, request: Request) -> str:
        fields = "RANG OFFS COUP IMP DISP BWL INV LAB UNIT PROB"
        return self._summary(f"CHAN{request.number}", fields) + ";PROB:SKEW +0.00E+00;STYP SING"

    @command("TIMebase?")
    def timebase_summary(self, request: Request) -> str:
        return self._summary("TIM", "MODE REF MAIN:RANG POS")

    @command("ACQuire:SRATe?")
    def sample_rate(self, request: Request) -> str:
        return self.show(self.depth() / self.span_s())

    @command("ACQuire:POINts?")
    def acquired_points(self, request: Request) -> str:
        return str(self.depth())

    @command("WAVeform:POINts")
    def set_points(self, request: Request) -> None:
        if request.argument.upper() in ("MAX", "MAXIMUM"):
            self.put("points_mode", "MAXimum")
            self.put("points", 4_000_000)
        else:
            self.change("points", round(read_number(request.argument)), 1)

    @command("WAVeform:POINts?")
    def points(self, request: Request) -> str:
        return f"{self._preamble()[2]:+d}"

    @command("WAVeform:PREamble?")
    def preamble(self, request: Request) -> str:
        if self.preamble_stutters:
            self.preamble_stutters = False
            return "+0"
        return ",".join(map(self._signed, self._preamble()))

    @command(*simulator.PREAMBLE_QUERIES)
    def preamble_field(self, request: Request) -> str:
        return self._signed(self._preamble()[4 + request.index])

    @command("WAVeform:DATA?")
    def data(self, request: Request) -> bytes:
        self.record(refresh=True)
        number = self.transfer_source()
        levels = np.rint(self.screen(number, self._preamble()[2]) * _CODES_PER_DIVISION)
        levels = levels.clip(-127, 127).astype(np.int16)
        if self.get("format") == "ASCii":
            volts = levels * self.get("scale", number) / _CODES_PER_DIVISION + self.centre_v(number)
            return block(",".join(map("{: .6e}".format, volts.tolist())).encode(), 8)
        codes = levels + 128 if self.get("unsigned") else levels
        if self.get("format") == "BYTE":
            return block(codes.astype(np.uint8).tobytes(), 8)
        order = "<" if self.get("order") == "LSBFirst" else ">"
        return block((codes << 8).astype(f"{order}i2").tobytes(), 8)

    def _points(self, depth: int, stopped: bool) -> int:
        wanted = self.get("points")
        if self.get("points_mode") == "NORMal" or not stopped or wanted < 15_625:
            return min(wanted, _MEASUREMENT_RECORD)
        while depth > wanted:
            depth //= 2
        return depth

    def _preamble(self) -> tuple[int, int, int, int, float, float, int, float, float, int]:
        record, number = self.record(), self.transfer_source()
        points = self._points(record.points, self.phase is Phase.STOPPED)
        form = {"BYTE": 0, "WORD": 1, "ASCii": 4}[self.get("format")]
        kind = ("NORMal", "PEAK", "AVERage", "HRESolution").index(self.get("mode"))
        widening = 256 if form else 1
        before = {"LEFT": 0.1, "CENTer": 0.5, "RIGHt": 0.9}[self.get("reference")]
        return (
            form,
            kind,
            points if number in record.volts else 0,
            1,
            record.span_s / points,
            self.get("delay") - before * record.span_s,
            0,
            self.get("scale", number) / _CODES_PER_DIVISION / widening,
            self.centre_v(number),
            128 * widening if self.get("unsigned") else 0,
        )

    def _signed(self, value: float) -> str:
        return f"{value:+d}" if isinstance(value, int) else self.show(value)

    def _summary(self, branch: str, fields: str) -> str:
        pairs = (f"{field} {self.obey(f'{branch}:{field}?', '')!s}" for field in fields.split())
        return f":{branch}:" + ";".join(pairs)
