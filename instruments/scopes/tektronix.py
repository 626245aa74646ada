"""Tektronix, in its three dialects."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from instruments.roles import ChannelSetup, Interrupt, Unsupported
from instruments.scopes.driver import ScopeDriver
from instruments.scopes.settings import Setting, step_up
from instruments.scopes.shot import Shot
from instruments.scopes.trace import Codes, Trace, bad_record, decode, require_volts

#: Asked one by one, because the order of the whole preamble differs between models.
_PREAMBLE = ("XINCR", "XZERO", "PT_OFF", "YMULT", "YOFF", "YZERO")
#: A FilterVu low-pass at this frequency or above leaves leakage current alone.
_HARMLESS_FILTER_HZ = 1e6


def _line_trigger(branch: str) -> tuple[Setting, ...]:
    return (
        Setting(f"{branch}:TYP", ("EDGE", "EDG"), optional=True),
        Setting(f"{branch}:EDGE:SOU", "LINE", optional=True),
    )


def _twenty_mhz(name: str) -> Setting:
    return Setting(f"{name}:BAN", (20e6, "TWEnty"), optional=True)


def _no_amperes(header: str) -> Setting:
    """It is optional only because each record's unit is checked as well."""
    return Setting(header, False, optional=True)


def tektronix_trace(preamble: dict[str, float], codes: Codes) -> Trace:
    gain, interval_s = preamble["YMULT"], preamble["XINCR"]
    offset = preamble["YZERO"] - preamble["YOFF"] * gain
    start_s = preamble["XZERO"] - preamble.get("PT_OFF", 0) * interval_s
    return Trace(codes, gain, offset, interval_s, start_s)


class _Tektronix(ScopeDriver):
    stop, single, force = "ACQ:STATE STOP", "ACQ:STATE RUN", "TRIG FORC"
    line_trigger: ClassVar[Sequence[Setting]] = _line_trigger("TRIG:A")
    trigger_branch = "TRIG:A"
    preamble_branch = "WFMOUTPRE"
    preamble_fields: ClassVar[Sequence[str]] = _PREAMBLE
    encoding: ClassVar[Sequence[Setting]] = (Setting("DAT:ENC", "SRIbinary"),)
    #: Bytes in a sample.
    width = 2
    has_fifty_ohm = False

    def input_settings(self, name: str, probe: float) -> list[Setting]:
        return [
            _no_amperes(f"{name}:AMPSVIAVOLT:ENA"),
            Setting(f"{name}:PRO:GAIN", 1 / probe),
            _twenty_mhz(name),
            Setting(f"{name}:OFFS", 0),
        ]

    def record_settings(self, shot: Shot) -> list[Setting]:
        return [Setting("HOR:DEL:MOD", False, optional=True)]

    def channel_settings(self, channel: ChannelSetup, volts_per_division: float) -> list[Setting]:
        name = f"CH{channel.number}"
        termination = Setting(f"{name}:TER", (1e6, "MEG"), may_lack=not self.has_fifty_ohm)
        return [
            *([termination] if self.has_fifty_ohm or self.untested else []),
            *self.input_settings(name, channel.probe),
            Setting(f"SEL:{name}", True),
            Setting(f"{name}:COUP", "DC"),
            Setting(f"{name}:INV", False),
            Setting(f"{name}:SCA", volts_per_division),
            Setting(f"{name}:POS", 0),
        ]

    def shot_settings(self, shot: Shot) -> list[Setting]:
        return [
            Setting("HEAD", False, optional=True),
            Setting("ACQ:MOD", "SAMple"),
            Setting("ACQ:STOPA", "SEQuence"),
            Setting(f"{self.trigger_branch}:MOD", "NORMal"),  # in auto mode it would roll
            *self.record_settings(shot),
            *self.encoding,
            Setting("DAT:WID", self.width),
            Setting("DAT:STAR", 1),
        ]

    def is_running(self) -> bool:
        return self.query_flag("ACQ:STATE?")

    def has_new_record(self, was_running: bool) -> bool:
        return was_running and self.query_number("ACQ:NUMAC?") >= 1

    def select(self, number: int) -> None:
        self.select_source(Setting("DAT:SOU", f"CH{number}"))

    def read_trace(self, number: int, shot: Shot, interrupt: Interrupt) -> Trace:
        self.select(number)
        require_volts(self.ask(f"{self.preamble_branch}:YUNIT?"), number)
        # NR_PT describes the last transfer's window, which does not follow the record.
        points = self.query_number("HOR:RECO?")
        self.link.write(f"DAT:STOP {points:.0f}")
        preamble = {
            field: self.query_number(f"{self.preamble_branch}:{field}?")
            for field in self.preamble_fields
        }
        data = self.link.query_block("CURV?", interrupt=interrupt)
        return tektronix_trace(preamble, decode(data, f"<i{self.width}", points))


class TektronixTds(_Tektronix):
    family = "Tektronix TDS200/1000/2000, TBS1000/B and TPS2000 (2,500 points)"
    models = r"TEKTRONIX,(TDS2\d\d(?!\d)|TDS[12]\d{3}|TBS1\d{3}(?!C)|TPS2\d{3})"
    time_steps = (1, 2.5, 5)
    line_trigger = _line_trigger("TRIG:MAI")
    trigger_branch = "TRIG:MAI"
    preamble_branch = "WFMPRE"

    def input_settings(self, name: str, probe: float) -> list[Setting]:
        return [
            Setting(f"{name}:PRO", probe),
            Setting(f"{name}:BAN", (True, "TWEnty"), optional=True),
        ]

    def record_settings(self, shot: Shot) -> list[Setting]:
        self.depths(shot, [2500])
        return [Setting("HOR:SCA", shot.seconds_per_division), Setting("HOR:POS", 0, optional=True)]


class TektronixDpo2000(_Tektronix):
    family = "Tektronix DPO/MSO2000"
    models = r"TEKTRONIX,(DPO|MSO)2\d{3}"
    time_steps = (1, 2, 4)
    width = 1

    def record_settings(self, shot: Shot) -> list[Setting]:
        return [
            *super().record_settings(shot),
            Setting("HOR:RECO", self.depths(shot, [100_000, 1_000_000], [125_000, 1_250_000])),
            Setting("HOR:SCA", shot.seconds_per_division),
            Setting("DAT:RESO", "FULL"),  # otherwise it sends 6,250 points at most
            Setting("FILTERV:FREQ", _HARMLESS_FILTER_HZ, write="FILTERV:FREQ 200E6", at_least=True),
        ]

    def select(self, number: int) -> None:
        """Which composition holds the plain samples depends on the record."""
        super().select(number)
        offered = self.ask("DAT:COMP:AVAIL?").upper()
        if not (plain := [name for name in ("SINGULAR_YT", "COMPOSITE_YT") if name in offered]):
            raise bad_record("it offers no plain samples")
        self.confirm(Setting("DAT:COMP", plain[0]))


class TektronixTbs2000(_Tektronix):
    family = "Tektronix TBS2000 and TBS2000B"
    models = r"TEKTRONIX,TBS2\d{3}"
    divisions = 15
    time_steps = (1, 2, 4)
    preamble_fields = tuple(field for field in _PREAMBLE if field != "PT_OFF")
    encoding = (Setting("WFMO:ENC", "BINary"), Setting("WFMO:BN_F", "RI"))
    width = 1  # words are reported to come in the wrong byte order

    def record_settings(self, shot: Shot) -> list[Setting]:
        # Its record is somewhat longer than its screen.
        depths = self.depths(shot.stretched(4 / 3), [2 * 10**power for power in range(3, 7)])
        return [
            *super().record_settings(shot),
            Setting("HOR:RECO", depths),
            Setting("HOR:SCA", shot.seconds_per_division),
        ]


class TektronixMdo(_Tektronix):
    family = "Tektronix DPO/MSO/MDO3000 and 4000"
    models = r"TEKTRONIX,(DPO|MSO|MDO)[34]\d{3}"
    max_peak_v = 40.0
    time_steps = (1, 2, 4)
    has_fifty_ohm = True

    def record_settings(self, shot: Shot) -> list[Setting]:
        return [
            *super().record_settings(shot),
            Setting("HOR:RECO", self.depths(shot, [10**power for power in range(3, 8)])),
            Setting("HOR:SCA", shot.seconds_per_division),
        ]


class TektronixMdo3(TektronixMdo):
    family = "Tektronix 3 Series MDO"
    models = r"TEKTRONIX,MDO3[24](?!\d)"


class TektronixMso2(_Tektronix):
    family = "Tektronix 2 Series MSO"
    models = r"TEKTRONIX,MSO2\d(?!\d)"
    max_peak_v = 40.0
    line_trigger: ClassVar[Sequence[Setting]] = ()

    def input_settings(self, name: str, probe: float) -> list[Setting]:
        return [
            _no_amperes(f"{name}:PROBEF:EXTU:STATE"),
            Setting(f"{name}:PROBEF:EXTA", probe),
            _twenty_mhz(name),
            Setting(f"{name}:OFFS", 0),
        ]

    def record_settings(self, shot: Shot) -> list[Setting]:
        rate = step_up(max(shot.points, 1000) / shot.screen_s, (1.25, 2.5))
        self.depths(shot, [10_000_000])
        return [
            *super().record_settings(shot),
            Setting("HOR:MODE", "MANual"),
            Setting("HOR:MODE:SAMPLER", rate),
            Setting("HOR:MODE:RECO", math.ceil(rate * shot.screen_s - 1e-6)),
        ]

    def read_trace(self, number: int, shot: Shot, interrupt: Interrupt) -> Trace:
        trace = super().read_trace(number, shot, interrupt)
        return replace(trace, overloaded=self.query_flag(f"CH{number}:CLIP?"))


class TektronixMso(TektronixMso2):
    family = "Tektronix 4, 5 and 6 Series MSO"
    models = r"TEKTRONIX,MSO[456]\d(?!\d)"
    line_trigger = _Tektronix.line_trigger
    has_fifty_ohm = True

    def input_settings(self, name: str, probe: float) -> list[Setting]:
        # The external factor comes on top of a probe that the scope has recognised by itself.
        sensed_gain = self.query_number(f"{name}:PRO:GAIN?")
        if sensed_gain < 1 and probe * sensed_gain < 0.999:
            raise Unsupported(
                f"The {self.model} senses a {1 / sensed_gain:g}× probe on {name}, but the bench "
                f"settings say {probe:g}×. Correct them, or change the probe."
            )
        return super().input_settings(name, probe * sensed_gain)
