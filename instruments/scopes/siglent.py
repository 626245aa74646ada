"""Siglent, with its legacy command set and its new one."""

import re
from collections.abc import Sequence
from typing import ClassVar

from instruments.link import Link
from instruments.roles import ChannelSetup, Interrupt, Unsupported
from instruments.scopes.descriptor import Descriptor
from instruments.scopes.driver import ScopeDriver, maker_and_model
from instruments.scopes.lecroy import LeCroyCommands, took_a_record
from instruments.scopes.settings import Setting
from instruments.scopes.shot import Shot
from instruments.scopes.trace import Codes, Trace, bad_record, decode, read_in_chunks

_TWO_LINE_FEEDS = b"\n\n"
#: An SDS2000X HD with firmware 1.2.0 to 1.2.2 states the length of a block in words, not bytes.
_COUNTS_WORDS = re.compile(r"SDS2.*[,. ]1\.2\.[0-2]([.R]\d+)?$")
#: These still obey the legacy commands, but have 30 codes a division where it has 25.
_NEWER_MODELS = re.compile(r",SDS[3-7]\d{3}|HD$|PLUS$")
_STOPPED = ("STOP", "FSTOP")
_STATES = ("ARM", "READY", "TRIG'D", "AUTO", "ROLL", *_STOPPED)


def _depth_names(depths: Sequence[int]) -> tuple[str, ...]:
    return tuple(f"{depth / 1e6:g}M" if depth >= 1e6 else f"{depth / 1e3:g}K" for depth in depths)


def legacy_trace(
    codes: Codes, volts_per_division: float, offset_v: float, scale_s: float, rate: float
) -> Trace:
    if rate <= 0:
        raise bad_record("it has no sample rate")
    return Trace(codes, volts_per_division / 25, -offset_v, 1 / rate, -7 * scale_s)


def siglent_trace(fields: Descriptor, codes: Codes, scale_s: float) -> Trace:
    per_division, probe = fields.single(164), fields.single(328)
    if not per_division > 0 or fields.long(136) > 1:
        raise bad_record("its descriptor makes no sense")
    # Some models state the figure for 16-bit codes whichever width they send.
    if (per_division >= 256) != (codes.itemsize == 2):
        per_division *= 256 if codes.itemsize == 2 else 1 / 256
    gain, offset = fields.single(156) / per_division * probe, -fields.single(160) * probe
    return Trace(codes, gain, offset, fields.interval_s, fields.double(180) - 5 * scale_s)


class SiglentLegacy(LeCroyCommands):
    family = "Siglent SDS1000X/X-E and SDS2000X/X-E, and Teledyne T3DSO1000"
    models = r"SIGLENT.*,SDS[12]\d{3}X(E|U)?$|SIGLENT.*,SDS1\d{3}X\+$|,T3DSO1\d{3}$"
    divisions = 14
    pace_s = 0.02
    stop = "STOP"
    wake = (("TRMD AUTO",),)

    def __init__(self, link: Link, identity: str) -> None:
        super().__init__(link, identity)
        if _NEWER_MODELS.search(maker_and_model(identity)):
            raise Unsupported(
                f"With the siglent-legacy driver, the {self.model} would read 20 % too high. "
                "Try siglent-plus or siglent."
            )

    def channel_settings(self, channel: ChannelSetup, volts_per_division: float) -> list[Setting]:
        return [
            *super().channel_settings(channel, volts_per_division),
            Setting(f"C{channel.number}:INVS", False),
            Setting("BWL", f"C{channel.number},ON", optional=True),
        ]

    def shot_settings(self, shot: Shot) -> list[Setting]:
        # The available depths depend on whether two channels share a converter.
        ladders = ([least * 10**power for power in range(4)] for least in (7_000, 14_000))
        return [
            *super().shot_settings(shot),
            Setting("ACQW", "SAMPLING"),
            Setting("MSIZ", _depth_names(self.depths(shot, *ladders))),
        ]

    def is_running(self) -> bool:
        return self.query_word("SAST?", _STATES) not in _STOPPED

    def read_trace(self, number: int, shot: Shot, interrupt: Interrupt) -> Trace:
        self.link.write("WFSU SP,0,NP,0,FP,0")
        points = self.query_number(f"SANU? C{number}")
        data = self.link.query_block(
            f"C{number}:WF? DAT2", trailer=_TWO_LINE_FEEDS, interrupt=interrupt
        )
        queries = (f"C{number}:VDIV?", f"C{number}:OFST?", "TDIV?", "SARA?")
        return legacy_trace(decode(data, "i1", round(points)), *map(self.query_number, queries))


class SiglentPlus(ScopeDriver):
    family = "Siglent SDS2000X Plus"
    models = r"SIGLENT.*,SDS2\d{3}X(PLUS|\+)"
    max_peak_v = 40.0
    pace_s = 0.05
    stop, single, force = ":TRIG:STOP", ":TRIG:MODE SING", ":TRIG:MODE FTRIG"
    wake = ((":TRIG:MODE AUTO", ":TRIG:RUN"), (":TRIG:MODE NORM", ":TRIG:RUN"))
    line_trigger = (
        Setting(":TRIG:TYPE", "EDGE", optional=True),
        Setting(":TRIG:EDGE:SOUR", "LINE", optional=True),
    )
    least_depths: ClassVar[Sequence[int]] = (10_000, 20_000)
    model_settings: ClassVar[Sequence[Setting]] = ()

    @property
    def reads_words(self) -> bool:
        """Its converter has eight bits, and older firmware misstates a block of words' length."""
        return False

    def channel_settings(self, channel: ChannelSetup, volts_per_division: float) -> list[Setting]:
        name = f":CHAN{channel.number}"
        return [
            Setting(f"{name}:IMP", "ONEMeg"),
            Setting(f"{name}:SWIT", True),
            Setting(f"{name}:PROB", channel.probe, write=f"{name}:PROB VAL,{{}}"),
            Setting(f"{name}:COUP", "DC"),
            Setting(f"{name}:INV", False),
            Setting(f"{name}:BWL", "20M", optional=True),
            Setting(f"{name}:SCAL", volts_per_division),
            Setting(f"{name}:OFFS", 0),
        ]

    def shot_settings(self, shot: Shot) -> list[Setting]:
        ladders = ([least * 10**power for power in range(4)] for least in self.least_depths)
        words = [Setting(":WAV:WIDT", "WORD"), Setting(":WAV:BYT", "LSB")]
        return [
            *self.model_settings,
            *(words if self.reads_words else [Setting(":WAV:WIDT", "BYTE")]),
            Setting(":ACQ:MODE", "YT"),
            Setting(":ACQ:TYPE", "NORMal"),
            Setting(":ACQ:SEQ", False),
            Setting(":TIM:SCAL", shot.seconds_per_division),
            Setting(":ACQ:MDEP", _depth_names(self.depths(shot, *ladders))),
            Setting(":TIM:DEL", 0, optional=True),
            Setting(":WAV:INT", 1),
        ]

    def is_running(self) -> bool:
        return self.query_word(":TRIG:STAT?", _STATES) not in _STOPPED

    def has_new_record(self, was_running: bool) -> bool:
        return took_a_record(self)

    def read_trace(self, number: int, shot: Shot, interrupt: Interrupt) -> Trace:
        self.select_source(Setting(":WAV:SOUR", f"C{number}"))
        self.link.write(":WAV:POIN 0")
        # Any second line feed after the descriptor is skipped with the next reply.
        fields = Descriptor(self.link.query_block(":WAV:PRE?"))

        def chunk_from(first: int) -> Codes:
            self.confirm(Setting(":WAV:STAR", first, tolerance=0))
            data = self.link.query_block(":WAV:DATA?", trailer=_TWO_LINE_FEEDS, interrupt=interrupt)
            return decode(data, "<i2" if self.reads_words else "i1")

        codes = read_in_chunks(fields.points, chunk_from)
        return siglent_trace(fields, codes, shot.seconds_per_division)


class SiglentHd(SiglentPlus):
    family = "Siglent SDS800X HD, SDS1000X HD and SDS2000X HD"
    models = r"SIGLENT.*,SDS(8\d\d|[12]\d{3})XHD"
    pace_s = 0.005
    model_settings = (Setting(":ACQ:MMAN", "FMDepth"),)

    @property
    def reads_words(self) -> bool:
        return not _COUNTS_WORDS.search(self.identity)
