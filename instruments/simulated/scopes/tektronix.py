"""Tektronix scopes of the three dialects."""

from typing import ClassVar

import numpy as np

from instruments.simulated.scopes import simulator
from instruments.simulated.scopes.simulator import Volts
from instruments.simulated.scopes.tektronix_commands import (
    AMPERES,
    COMMON,
    HOSTILE,
    MODERN,
    MODERN_HOSTILE,
    TERMINATION,
    TektronixSimulator,
    trigger_settings,
)
from instruments.simulated.scpi import (
    Choice,
    Flag,
    Number,
    Request,
    ScpiError,
    SimulatedSetting,
    command,
)


class Tbs1000Simulator(TektronixSimulator):
    identity = f"TEKTRONIX,TBS 1202B,{simulator.SERIAL},CF:91.1CT FV:v4.0"
    channels = 2
    most_volts_per_division = 5.0
    preamble_branches = ("WFMPre",)
    volts = '"Volts"'
    time_steps = (1, 2.5, 5)
    settings: ClassVar[dict[str, SimulatedSetting]] = {
        **COMMON,
        **trigger_settings("MAIn", "EXT LINE"),
        "CH#:PRObe": simulator.PROBE,
        "CH#:YUNit": Choice("amperes", "V A"),
        "CH#:BANdwidth": Choice("bandwidth", "OFF ON"),
        "HORizontal[:MAIn]:POSition": simulator.DELAY,
    }
    hostile = ("CH1:PRO 10;:HOR:POS 2;:TRIG:MAI:EDGE:SOU EXT", *HOSTILE)

    def depth(self) -> int:
        return 2500


class MdoSimulator(TektronixSimulator):
    identity = f"TEKTRONIX,MDO3104,{simulator.SERIAL},CF:91.1CT FV:v1.30"
    lengths: ClassVar[tuple[int, ...]] = (1000, 10_000, 100_000, 1_000_000, 5_000_000, 10_000_000)
    settings: ClassVar[dict[str, SimulatedSetting]] = {**MODERN, **AMPERES, **TERMINATION}
    unlisted = (simulator.PROBE,)
    hostile = (
        "CH2:AMPSVIAVOLT:ENA ON",
        "CH1:PRO:GAIN 0.1;:CH1:TER 50;:HOR:RECO 1000",
        *MODERN_HOSTILE,
    )

    @command("CH#:PRObe:GAIN")
    def set_probe_gain(self, request: Request) -> None:
        gain = Number("gain", 1.0, 1e-4, 1e3).read(request.argument)
        self.change("probe", 1 / gain, request.number)

    @command("CH#:PRObe:GAIN?")
    def probe_gain(self, request: Request) -> str:
        return self.show(1 / self.get("probe", request.number))


class Mdo3Simulator(MdoSimulator):
    identity = f"TEKTRONIX,MDO34,{simulator.SERIAL},CF:91.1CT FV:v1.10.0"


class Tbs2000Simulator(MdoSimulator):
    identity = f"TEKTRONIX,TBS2104,{simulator.SERIAL},CF:91.1CT FV:v1.23; FPGA:v1.21; "
    most_volts_per_division = 5.0
    #: The screen shows 15 of them.
    divisions = 16
    lengths = (2000, 20_000, 200_000, 2_000_000, 20_000_000)
    settings: ClassVar[dict[str, SimulatedSetting]] = {
        **MODERN,
        **AMPERES,
        "CH#:BANdwidth": Choice("bandwidth", "FULl TWEnty"),
        "HORizontal[:MODE]:RECOrdlength": Number("depth", 2000),
    }
    hostile = (
        "CH2:AMPSVIAVOLT:ENA ON",
        "CH1:PRO:GAIN 0.1;:HOR:RECO 2000;:WFMO:BN_F RP",
        *MODERN_HOSTILE,
    )

    def byte_order(self) -> str:
        """Users report that words come in the other order than was asked for."""
        return "<" if super().byte_order() == ">" else ">"

    @command("WFMOutpre:ENCdg")
    def set_encoding(self, request: Request) -> None:
        text = Choice("encoding", "BINary ASCii").read(request.argument) == "ASCii"
        self.put("encoding", "ASCIi" if text else "RPBinary")

    @command("WFMOutpre:BN_Fmt")
    def set_number_format(self, request: Request) -> None:
        kind = Choice("format", "RI RP").read(request.argument)
        if self.get("encoding") != "ASCIi":
            self.put("encoding", f"{kind}Binary")

    @command("WFMOutpre:ENCdg?", "WFMOutpre:BN_Fmt?")
    def encoding(self, request: Request) -> str:
        return self.show(self.coding()[("ENCdg", "BN_Fmt")[request.index]])


class Dpo2000Simulator(MdoSimulator):
    identity = f"TEKTRONIX,DPO2024B,{simulator.SERIAL},CF:91.1CT FV:v1.56"
    most_volts_per_division = 5.0
    lengths = (125_000, 1_250_000)
    settings: ClassVar[dict[str, SimulatedSetting]] = {
        **MODERN,
        **AMPERES,
        "HORizontal[:MODE]:RECOrdlength": Number("depth", 125_000),
        "DATa:RESOlution": Choice("resolution", "REDUced FULL"),
        "DATa:COMPosition": Choice("composition", "COMPOSITE_YT COMPOSITE_ENV SINGULAR_YT"),
        "CH#:BANdwidth": Choice("bandwidth", "FULl TWEnty"),
        "FILTERVu:FREQuency": Number("filter", 200_000_000, 1),
    }
    hostile = (
        "CH2:AMPSVIAVOLT:ENA ON",
        "CH1:PRO:GAIN 0.1;:HOR:RECO 1250000;:FILTERV:FREQ 150;:DAT:COMP COMPOSITE_ENV",
        *MODERN_HOSTILE,
    )
    #: What a record of plain samples can be sent as. It depends on the acquisition.
    compositions = ("COMPOSITE_YT", "COMPOSITE_ENV")

    def screen(self, number: int, points: int) -> Volts:
        divisions = super().screen(number, points)
        cutoff_hz, span_s = self.get("filter"), self.record().span_s
        if cutoff_hz * span_s > points:
            return divisions
        hertz = np.fft.rfftfreq(points, span_s / points)
        return np.fft.irfft(np.fft.rfft(divisions) / np.hypot(1, hertz / cutoff_hz), points)

    def curve(self, request: Request) -> bytes:
        composition = self.get("composition")
        too_wide = composition != "SINGULAR_YT" and self.get("width") > 1
        if composition not in self.compositions or too_wide:
            raise ScpiError(-221, "Settings conflict")
        return super().curve(request)

    @command("DATa:COMPosition:AVAILable?")
    def available_compositions(self, request: Request) -> str:
        return ",".join(self.compositions)

    def window(self) -> slice:
        if self.get("resolution") == "FULL":
            return super().window()
        return slice(0, None, self.record().points // 6250)


class Mso2Simulator(TektronixSimulator):
    identity = f"TEKTRONIX,MSO22,{simulator.SERIAL},CF:91.1CT FV:1.41.55.993"
    channels = 2
    has_point_offset = True
    settings: ClassVar[dict[str, SimulatedSetting]] = {
        **MODERN,
        **trigger_settings("A", "AUX"),
        "CH#:PROBEFunc:EXTAtten": simulator.PROBE,
        "CH#:PROBEFunc:EXTUnits:STATE": Flag("amperes"),
        "HORizontal:MODE": Choice("horizontal_mode", "AUTO MANual"),
        "HORizontal[:MODE]:SAMPLERate": Number("rate", 1.25e6, 1, 2.5e9),
    }
    hostile: ClassVar[tuple[str, ...]] = (
        "CH1:PROBEF:EXTA 10;:CH2:PROBEF:EXTU:STATE ON",
        *MODERN_HOSTILE,
    )

    def span_s(self) -> float:
        if self.get("horizontal_mode") == "MANual":
            return self.depth() / self.get("rate")
        return super().span_s()

    @command("CH#:CLIPping?")
    def clipping(self, request: Request) -> str:
        return self.show(any(self.overrun(request.number, 5.0)))


class MsoSimulator(Mso2Simulator):
    identity = f"TEKTRONIX,MSO54,{simulator.SERIAL},CF:91.1CT FV:1.44.3.433"
    channels = 4
    keeps_unread = True
    settings: ClassVar[dict[str, SimulatedSetting]] = {
        **Mso2Simulator.settings,
        **trigger_settings("A", "AUX LINE"),
        **TERMINATION,
    }
    hostile = ("CH1:TER 50", *Mso2Simulator.hostile)
    #: The attenuation of a probe that the scope recognises by itself, on every channel.
    sensed_probe = 1.0

    def probe_factor(self, number: int) -> float:
        return self.sensed_probe * super().probe_factor(number)

    @command("CH#:PRObe:GAIN?")
    def probe_gain(self, request: Request) -> str:
        return self.show(1 / self.sensed_probe)
