"""What all simulated Tektronix scopes share."""

from typing import Any, ClassVar

import numpy as np

from instruments.simulated.scopes import simulator
from instruments.simulated.scopes.simulator import Phase, ScopeSimulator, block
from instruments.simulated.scpi import (
    Choice,
    Flag,
    Number,
    ReplyStyle,
    Request,
    ScpiError,
    SimulatedSetting,
    command,
    spellings,
)

_CHANNELS = "CH1 CH2 CH3 CH4"
_AMPERES_A_VOLT = 0.5
COMMON: dict[str, SimulatedSetting] = {
    "HEADer": Flag("header", True),
    "VERBose": Flag("verbose", True),
    "SELect:CH#": simulator.ON,
    "CH#:SCAle": simulator.SCALE,
    "CH#:VOLts": simulator.SCALE,
    "CH#:POSition": Number("position", 0.0, -8, 8),
    "CH#:COUPling": Choice("coupling", "DC AC GND"),
    "CH#:INVert": simulator.INVERT,
    "HORizontal[:MAIn]:SCAle": simulator.TIMEBASE,
    "ACQuire:MODe": Choice("mode", "SAMple PEAKdetect HIRes AVErage"),
    "ACQuire:STOPAfter": Choice("stop_after", "RUNSTop SEQuence"),
    "DATa:SOUrce": Choice("transfer_source", _CHANNELS),
    "DATa:ENCdg": Choice("encoding", "RIBinary RPBinary SRIbinary SRPbinary ASCIi"),
    "DATa:WIDth": Number("width", 1, 1, 2),
    "DATa:STARt": Number("start", 1, 1),
    "DATa:STOP": Number("stop", 2500, 1),
}


def trigger_settings(branch: str, sources: str) -> dict[str, SimulatedSetting]:
    return {
        f"TRIGger:{branch}:TYPe": Choice("trigger", "EDGe PULse VIDeo"),
        f"TRIGger:{branch}:MODe": Choice("sweep", "AUTO NORMal"),
        f"TRIGger:{branch}:EDGE:SOUrce": Choice("source", f"{_CHANNELS} {sources}"),
        f"TRIGger:{branch}:EDGE:SLOpe": Choice("slope", "RISe FALL"),
        f"TRIGger:{branch}:LEVel[:CH#]": simulator.LEVEL,
    }


MODERN: dict[str, SimulatedSetting] = {
    **COMMON,
    **trigger_settings("A", "AUX LINE"),
    "CH#:OFFSet": simulator.OFFSET,
    "CH#:BANdwidth": Number("bandwidth", 1e9, 20e6),
    "HORizontal:DELay:MODe": Flag("delayed"),
    "HORizontal:DELay:TIMe": simulator.DELAY,
    "HORizontal:POSition": Number("trigger_percent", 50.0, 0, 100),
    "HORizontal[:MODE]:RECOrdlength": Number("depth", 10_000, 1000, 62_500_000),
    "WFMOutpre:BYT_Nr": COMMON["DATa:WIDth"],
}
AMPERES: dict[str, SimulatedSetting] = {"CH#:AMPSVIAVOLTs:ENAble": Flag("amperes")}
TERMINATION: dict[str, SimulatedSetting] = {"CH#:TERmination": Number("termination", 1e6, 50, 1e6)}
HOSTILE = (
    "CH1:SCA 0.02;POS 3;COUP AC;INV ON;:CH2:INV ON;:SEL:CH1 OFF;:HOR:SCA 4;:ACQ:MOD AVE",
    "DAT:SOU CH3;ENC ASCI;STAR 101;STOP 200;:ACQ:STATE STOP;:HEAD ON;:VERB OFF",
)
MODERN_HOSTILE = (*HOSTILE, "CH1:OFFS 2;:HOR:DEL:MOD ON;TIM 5;:TRIG:A:EDGE:SOU AUX")


class TektronixSimulator(ScopeSimulator):
    #: Newer models still answer to the old name.
    preamble_branches: ClassVar[tuple[str, ...]] = ("WFMOutpre", "WFMPre")
    time_steps: ClassVar[tuple[float, ...]] = (1, 2, 4)
    lengths: ClassVar[tuple[int, ...]] = ()
    #: Whether PT_OFF gives the trigger's place; otherwise it is 0 and XZERO does.
    has_point_offset = False
    volts = '"V"'

    def depth(self) -> int:
        return self.get("depth")

    def centre_v(self, number: int) -> float:
        return self._offset_v(number) - self.get("position", number) * self.get("scale", number)

    def probe_factor(self, number: int) -> float:
        return self.get("probe", number) * (_AMPERES_A_VOLT if self.in_amperes(number) else 1)

    def in_amperes(self, number: int) -> bool:
        """Whether the channel is set to show the current through a shunt."""
        return self.word("amperes", number) in ("TRUE", "A")

    def rolls(self) -> bool:
        return self.get("sweep") == "AUTO" and self.get("timebase") >= 0.04

    def is_fifty_ohm(self, number: int) -> bool:
        return self.word("termination", number).startswith("50")

    def change(self, name: str, value: Any, number: int) -> None:
        if name == "timebase":
            scales = (step * 10.0**power for power in range(-9, 3) for step in self.time_steps)
            value = min(scales, key=lambda scale: abs(scale - value))
        if name == "depth" and self.lengths:
            value = min(self.lengths, key=lambda length: abs(length - value))
        super().change(name, value, number)

    def own_style(self) -> ReplyStyle:
        return ReplyStyle(self.get("header"), self.get("verbose"))

    def show(self, value: Any) -> str:
        if isinstance(value, str):
            return super().show(value)
        return f"{value:.7E}" if isinstance(value, float) else f"{value:d}"

    def obey(self, header: str, argument: str) -> str | bytes | None:
        branch, _, field = header.removesuffix("?").partition(":")
        in_preamble = any(spellings(name).fullmatch(branch) for name in self.preamble_branches)
        if in_preamble and header.endswith("?") and not self.knows(header):
            preamble = self._preamble()
            if names := [key for key in preamble if not field or spellings(key).fullmatch(field)]:
                return ";".join(self.show(preamble[name]) for name in names)
        if spellings("SYSTem").fullmatch(branch):
            raise ScpiError(-113, "Undefined header")
        return super().obey(header, argument)

    @command("HEADer?")
    def header_state(self, request: Request) -> str:
        return self.show(self.style.headers)

    @command("ALLEv?", "EVMsg?")
    def events(self, request: Request) -> str:
        messages = [f'{-error.code},"{error.text}"' for error in self.errors]
        self.errors.clear()
        return ",".join(messages) or '0,"No events to report - queue empty"'

    @command("ACQuire:STATE")
    def set_state(self, request: Request) -> None:
        if Choice("state", "OFF STOP 0 ON RUN 1").read(request.argument) in ("OFF", "STOP", "0"):
            self.halt()
        elif self.get("stop_after") == "SEQuence":
            self.new_record = False
            self.arm()
        else:
            self.run()

    @command("ACQuire:STATE?")
    def state(self, request: Request) -> str:
        return self.show(self.poll() is not Phase.STOPPED)

    @command("BUSY?")
    def busy(self, request: Request) -> str:
        return self.show(self.poll() is Phase.ARMED)

    @command("ACQuire:NUMACq?")
    def acquisitions(self, request: Request) -> str:
        return self.show(self.new_record)

    @command("TRIGger")
    def force(self, request: Request) -> None:
        Choice("action", "FORCe").read(request.argument)
        self.force_trigger()

    @command("HORizontal:RECOrdlength?")
    def record_length(self, request: Request) -> str:
        return str(self.depth())

    @command("HORizontal[:MODE]:SAMPLERate?")
    def sample_rate(self, request: Request) -> str:
        return self.show(self.depth() / self.span_s())

    @command("CURVe?")
    def curve(self, request: Request) -> bytes:
        points, encoding = self.record(refresh=True).points, self.get("encoding")
        levels = np.rint(self.screen(self.transfer_source(), points)[self.window()] * 25).clip(
            -127, 127
        )
        codes = (levels.astype(np.int32) + 128 * ("RP" in encoding)) * self._widening()
        if encoding == "ASCIi":
            return ",".join(map(str, codes.tolist())).encode()
        return block(codes.astype(f"{self.byte_order()}u{self.get('width')}").tobytes())

    def byte_order(self) -> str:
        return "<" if self.get("encoding").startswith("S") else ">"

    def window(self) -> slice:
        first, last = sorted(min(self.get(end), self.record().points) for end in ("start", "stop"))
        return slice(first - 1, last, 1)

    def _widening(self) -> int:
        return 256 ** (self.get("width") - 1)

    def _offset_v(self, number: int) -> float:
        return float(self.word("offset", number) or 0)

    def coding(self) -> dict[str, str]:
        encoding = self.get("encoding")
        return {
            "ENCdg": "ASCii" if encoding == "ASCIi" else "BINary",
            "BN_Fmt": "RP" if "RP" in encoding else "RI",
            "BYT_Or": "LSB" if encoding.startswith("S") else "MSB",
        }

    def _preamble(self) -> dict[str, Any]:
        record, number, window = self.record(), self.transfer_source(), self.window()
        encoding, interval_s = self.get("encoding"), record.span_s / record.points
        before_trigger = record.points // 2 - window.start
        return {
            "BYT_Nr": self.get("width"),
            "BIT_Nr": 8 * self.get("width"),
            **self.coding(),
            "NR_Pt": len(range(record.points)[window]),
            "PT_Fmt": "Y",
            "XINcr": interval_s * window.step,
            "PT_Off": before_trigger if self.has_point_offset else 0,
            "XZEro": 0.0 if self.has_point_offset else -before_trigger * interval_s,
            "XUNit": '"S"',
            "YMUlt": self.get("scale", number) / 25 / self._widening(),
            "YZEro": self._offset_v(number),
            "YOFf": (25 * self.get("position", number) + 128 * ("RP" in encoding))
            * self._widening(),
            "YUNit": '"A"' if self.in_amperes(number) else self.volts,
        }
