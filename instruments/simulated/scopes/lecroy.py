"""A Teledyne LeCroy WaveSurfer, and the commands that Siglent's legacy set shares with it."""

import re
import struct
from typing import Any, ClassVar

import numpy as np

from instruments.simulated.framing import Vicp
from instruments.simulated.scopes import simulator
from instruments.simulated.scopes.simulator import Phase, ScopeSimulator, Volts, block
from instruments.simulated.scpi import (
    Choice,
    Flag,
    Number,
    ReplyStyle,
    Request,
    ScpiError,
    SimulatedSetting,
    TextSetting,
    command,
    read_number,
)

#: These scopes have two names for each command, where SCPI has a short and a long form.
_SHORT_NAMES = {
    "COMM_HEADER": "CHDR",
    "COMM_FORMAT": "CFMT",
    "COMM_ORDER": "CORD",
    "TRACE": "TRA",
    "ATTENUATION": "ATTN",
    "VOLT_DIV": "VDIV",
    "OFFSET": "OFST",
    "COUPLING": "CPL",
    "INVERTSET": "INVS",
    "BANDWIDTH_LIMIT": "BWL",
    "TIME_DIV": "TDIV",
    "TRIG_DELAY": "TRDL",
    "TRIG_MODE": "TRMD",
    "TRIG_SELECT": "TRSE",
    "TRIG_LEVEL": "TRLV",
    "TRIG_SLOPE": "TRSL",
    "TRIG_COUPLING": "TRCP",
    "MEMORY_SIZE": "MSIZ",
    "ACQUIRE_WAY": "ACQW",
    "ARM_ACQUISITION": "ARM",
    "FORCE_TRIGGER": "FRTR",
    "SAMPLE_RATE": "SARA",
    "SAMPLE_NUM": "SANU",
    "SAMPLE_STATUS": "SAST",
    "WAVEFORM_SETUP": "WFSU",
    "WAVEFORM": "WF",
}
_LONG_NAMES = {short: long for long, short in _SHORT_NAMES.items()}
_AUTOMATION = re.compile(
    r"'(return *= *)?app\.Acquisition\.(?:C([1-4])|Horizontal)\.(\w+)(?: *= *\"?([-.\w]+)\"?)?'",
    re.I,
)

SETTINGS: dict[str, SimulatedSetting] = {
    "CHDR": Choice("header", "SHORT LONG OFF"),
    "C#:TRA": simulator.ON,
    "C#:ATTN": simulator.PROBE,
    "C#:VDIV": simulator.SCALE,
    "C#:OFST": simulator.OFFSET,
    "C#:CPL": Choice("coupling", "D1M A1M D50 GND"),
    "C#:TRLV": simulator.LEVEL,
    "C#:TRSL": Choice("slope", "POS NEG"),
    "C#:TRCP": Choice("trigger_coupling", "DC AC HFREJ LFREJ"),
    "TDIV": simulator.TIMEBASE,
    "TRDL": simulator.DELAY,
    "TRMD": Choice("sweep", "AUTO NORM SINGLE STOP"),
}
HOSTILE = (
    "C1:ATTN 10;VDIV 0.02;OFST 3;CPL D50;TRA OFF;:C2:CPL GND;:TDIV 5;TRDL 2",
    "TRSE EDGE,SR,EX,HT,OFF;WFSU SP,4,NP,100,FP,7;TRMD STOP;CHDR LONG",
)


def wavedesc(order: str, fields: dict[int, tuple[str, Any]]) -> bytes:
    """A descriptor from offset → (struct code, value)."""
    descriptor = bytearray(b"WAVEDESC".ljust(346, b"\0"))
    for offset, (code, value) in {36: ("i", 346), **fields}.items():
        struct.pack_into(order + code, descriptor, offset, value)
    return bytes(descriptor)


class LeCroyCommandsSimulator(ScopeSimulator):
    commands: ClassVar[dict[str, str]] = {"STOP": "stop", "FRTR": "force"}
    #: What follows a number while headers are on.
    units: ClassVar[dict[str, str]]
    unlisted: ClassVar[tuple[SimulatedSetting, ...]] = (
        TextSetting("source", "C1"),
        TextSetting("bandwidth", "OFF"),
        Number("SP", 0),
        Number("NP", 0),
        Number("FP", 0),
        Number("SN", 0),
    )

    def obey(self, header: str, argument: str) -> str | bytes | None:
        short = re.sub(r"\w+", lambda word: _SHORT_NAMES.get(word[0], word[0]), header.upper())
        return super().obey(short, argument)

    def show(self, value: Any) -> str:
        if isinstance(value, bool):
            return "ON" if value else "OFF"
        return f"{value:.2E}" if isinstance(value, float) else str(value)

    def own_style(self) -> ReplyStyle:
        return ReplyStyle(self.get("header") != "OFF", self.get("header") == "LONG")

    def labelled(self, header: str, reply: bytes) -> bytes:
        if not self.style.headers:
            return reply
        channel, colon, name = header.upper().rstrip("?").rpartition(":")
        name = _SHORT_NAMES.get(name, name)
        unit = self.units.get(name, "")
        if self.style.verbose:
            name = _LONG_NAMES.get(name, name)
        return f"{channel}{colon}{name} ".encode() + reply + unit.encode()

    def change(self, name: str, value: Any, number: int) -> None:
        super().change(name, value, number)
        if name == "sweep":
            {"SINGLE": self.arm, "STOP": self.halt}.get(value, self.run)()

    def window(self) -> slice:
        first, stride = self.get("FP"), max(self.get("SP"), 1)
        return slice(first, first + self.get("NP") * stride if self.get("NP") else None, stride)

    @command("CHDR?")
    def header_state(self, request: Request) -> str:
        return ("LONG" if self.style.verbose else "SHORT") if self.style.headers else "OFF"

    @command("TRMD?")
    def trigger_mode(self, request: Request) -> str:
        return "STOP" if self.poll() is Phase.STOPPED else self.get("sweep")

    @command("ARM", "*TRG")
    def single(self, request: Request) -> None:
        if self.phase is Phase.ARMED:
            self.force_trigger()
        else:
            self.change("sweep", "SINGLE", 1)

    @command("WAIT")
    def wait(self, request: Request) -> None:
        self.await_trigger()

    @command("INR?")
    def internal_state(self, request: Request) -> str:
        return "8193" if self.take_new_record_flag() else "0"

    @command("CMR?", "EXR?")
    def error_register(self, request: Request) -> str:
        faulty = bool(self.errors)
        self.errors.clear()
        return str(int(faulty))

    @command("TRSE")
    def select_trigger(self, request: Request) -> None:
        source = _pairs(request.argument.partition(",")[2]).get("SR", "")
        self.put("source", Choice("source", "C1 C2 C3 C4 EX LINE").read(source))

    @command("TRSE?")
    def trigger_selection(self, request: Request) -> str:
        return f"EDGE,SR,{self.get('source')},HT,OFF"

    @command("BWL")
    def set_bandwidth(self, request: Request) -> None:
        for channel, limit in _pairs(request.argument).items():
            self.put("bandwidth", limit, channel_number(channel))

    @command("BWL?")
    def bandwidths(self, request: Request) -> str:
        return ",".join(f"C{number},{self.get('bandwidth', number)}" for number in (1, 2, 3, 4))

    @command("WFSU")
    def set_window(self, request: Request) -> None:
        for key, text in _pairs(request.argument).items():
            self.put(Choice("key", "SP NP FP SN").read(key), Number(key, 0, 0, 1e9).read(text))

    @command("WFSU?")
    def show_window(self, request: Request) -> str:
        return ",".join(f"{key},{self.get(key)}" for key in ("SP", "NP", "FP"))


def channel_number(text: str) -> int:
    return int(Choice("channel", "C1 C2 C3 C4").read(text)[1])


def _pairs(argument: str) -> dict[str, str]:
    words = argument.upper().replace(" ", "").split(",")
    return dict(zip(words[::2], words[1::2], strict=False))


class LeCroySimulator(LeCroyCommandsSimulator):
    identity = f"LECROY,WS3054,{simulator.SERIAL},8.1.0"
    framing = Vicp
    one_client = True
    units: ClassVar[dict[str, str]] = {
        "VDIV": " V",
        "OFST": " V",
        "TDIV": " S",
        "TRDL": " S",
        "MSIZ": " SAMPLE",
    }
    settings: ClassVar[dict[str, SimulatedSetting]] = {
        **SETTINGS,
        "CORD": Choice("order", "HI LO"),
        "CFMT": TextSetting("format", "DEF9,BYTE,BIN"),
        "MSIZ": Number("depth", 100_000.0),
    }
    _BY_AUTOMATION: ClassVar[dict[str, SimulatedSetting]] = {
        "INVERT": Flag("invert"),
        "AVERAGESWEEPS": Number("averages", 1, 1),
        "ENHANCERESTYPE": TextSetting("noise_filter", "None"),
        "SAMPLEMODE": Choice("sweep_mode", "RealTime Roll Sequence"),
    }
    unlisted = (*LeCroyCommandsSimulator.unlisted, *_BY_AUTOMATION.values())
    hostile = (
        "VBS 'app.Acquisition.C1.Invert=True';VBS 'app.Acquisition.Horizontal.SampleMode=\"Roll\"'",
        "VBS 'app.Acquisition.C1.EnhanceResType=\"3bits\"'",
        "MSIZ 500",
        *HOSTILE,
    )
    _SIZES = (500, 1000, 2500, 10_000, 25_000, 100_000, 250_000, 1_000_000, 2_500_000, 10_000_000)
    _CODES_PER_DIVISION, _TOP, _BOTTOM = 8000, 31744, -32000
    _FILTER_SAMPLES = 101
    has_noise_filter = True
    vertical_unit = b"V"

    def screen(self, number: int, points: int) -> Volts:
        divisions = super().screen(number, points)
        if self.word("noise_filter", number) == "NONE":
            return divisions
        weights = np.hanning(self._FILTER_SAMPLES)
        return np.convolve(divisions, weights / weights.sum(), "same")

    def depth(self) -> int:
        return round(self.get("depth"))

    @command("MSIZ")
    def set_depth(self, request: Request) -> None:
        wanted = read_number(request.argument)  # in which 1M is a thousandth
        self.put("depth", float(min(self._SIZES, key=lambda size: abs(size - wanted))))

    @command("VBS", "VBS?")
    def automate(self, request: Request) -> str | None:
        match = _AUTOMATION.fullmatch(request.argument)
        if match is None or (setting := self._BY_AUTOMATION.get(match[3].upper())) is None:
            raise ScpiError
        if setting.name == "noise_filter" and not self.has_noise_filter:
            return match[1] and f"Object doesn't support this property or method: '{match[3]}'"
        number = int(match[2] or 1)
        if match[1]:
            value = self.get(setting.name, number)
            return str(-value if isinstance(value, bool) else value)
        text = {"TRUE": "1", "-1": "1", "FALSE": "0"}.get(str(match[4]).upper(), str(match[4]))
        self.put(setting.name, setting.read(text), number)
        return None

    @command("C#:WF?")
    def waveform(self, request: Request) -> bytes:
        part = Choice("part", "ALL DESC DAT1").read(request.argument or "ALL")
        record, number, window = self.record(refresh=True), request.number, self.window()
        order = "<" if self.get("order") == "LO" else ">"
        wide = "WORD" in self.get("format").upper()
        narrowing = 1 if wide else 256
        levels = np.rint(
            self.screen(number, record.points)[window] * self._CODES_PER_DIVISION / 256
        )
        codes = (levels * 256).clip(self._BOTTOM, self._TOP) / narrowing
        data = codes.astype(f"{order}i{1 + wide}").tobytes()
        descriptor = wavedesc(
            order,
            {
                16: ("16s", b"LECROY_2_3"),
                32: ("h", wide),
                34: ("h", order == "<"),
                60: ("i", len(data)),
                76: ("16s", b"LECROYWS3054"),
                116: ("i", len(codes)),
                128: ("i", len(codes) - 1),
                132: ("i", window.start),
                136: ("i", window.step),
                156: ("f", self.get("scale", number) / self._CODES_PER_DIVISION * narrowing),
                160: ("f", self.get("offset", number)),
                164: ("f", self._TOP / narrowing),
                168: ("f", self._BOTTOM / narrowing),
                172: ("h", 8),
                176: ("f", record.span_s / record.points),
                180: ("d", -self.get("delay") - record.span_s / 2),
                196: ("48s", self.vertical_unit),
                244: ("48s", b"S"),
                326: ("h", 0 if self.is_fifty_ohm(number) else 2),
                328: ("f", self.get("probe", number)),
                344: ("h", number - 1),
            },
        )
        payload = {"ALL": descriptor + data, "DESC": descriptor, "DAT1": data}[part]
        return f"{part},".encode() + block(payload, 9)
