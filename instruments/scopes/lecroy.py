"""Teledyne LeCroy, and the command set that Siglent's older scopes took from it."""

from dataclasses import replace

from instruments.roles import ChannelSetup, Interrupt
from instruments.scopes.descriptor import Descriptor
from instruments.scopes.driver import ScopeDriver
from instruments.scopes.settings import Setting
from instruments.scopes.shot import Shot
from instruments.scopes.trace import Trace, bad_record, decode, require_volts


def took_a_record(scope: ScopeDriver) -> bool:
    """Each new record sets the lowest bit of this register, and reading clears it."""
    return bool(int(scope.query_number("INR?")) & 1)


class LeCroyCommands(ScopeDriver):
    max_peak_v = 40.0
    stop, single, force = "TRMD STOP", "TRMD SINGLE", "FRTR"
    line_trigger = (Setting("TRSE", "EDGE,SR,LINE,HT,OFF", optional=True),)

    def channel_settings(self, channel: ChannelSetup, volts_per_division: float) -> list[Setting]:
        name = f"C{channel.number}"
        return [
            Setting(f"{name}:CPL", "D1M"),
            Setting(f"{name}:TRA", True),
            Setting(f"{name}:ATTN", channel.probe),
            Setting(f"{name}:VDIV", volts_per_division),
            Setting(f"{name}:OFST", 0),
        ]

    def shot_settings(self, shot: Shot) -> list[Setting]:
        return [
            Setting("CHDR", "OFF", optional=True),
            Setting("TDIV", shot.seconds_per_division),
            Setting("TRDL", 0),
        ]

    def has_new_record(self, was_running: bool) -> bool:
        return took_a_record(self)


def lecroy_trace(block: bytes) -> Trace:
    fields = Descriptor(block)
    lengths = [fields.long(offset) for offset in (36, 40, 48, 52)]
    first, last = fields.long(124), fields.long(128)
    if fields.short(34) != 1 or min(lengths) < 0 or not 0 <= first <= last < fields.points:
        raise bad_record("its descriptor makes no sense")
    codes = decode(block[sum(lengths) :], fields.dtype, fields.points)[first : last + 1]
    return Trace(
        codes,
        gain=fields.single(156),
        offset=-fields.single(160),
        interval_s=fields.interval_s,
        start_s=fields.double(180) + first * fields.interval_s,
        overloaded=int(codes.max()) >= fields.single(164) or int(codes.min()) <= fields.single(168),
    )


def _automation(name: str, value: str | int) -> Setting:
    """A setting that only the scope's Visual Basic interface reaches."""
    path = f"app.Acquisition.{name}"
    literal = f'"{value}"' if isinstance(value, str) else int(value)
    return Setting(name, value, write=f"VBS '{path}={literal}'", ask=f"VBS? 'return={path}'")


class LeCroy(LeCroyCommands):
    family = "Teledyne LeCroy WaveSurfer, WaveRunner, WavePro and HDO"
    models = r"LECROY,(WS|WR|WP|HDO|MDA|WAVE(SURFER|RUNNER|PRO))"
    denial = "support this property"

    @property
    def channel_count(self) -> int:
        return 8 if super().channel_count == 8 else 4  # older numbers end in the bandwidth

    def channel_settings(self, channel: ChannelSetup, volts_per_division: float) -> list[Setting]:
        name = f"C{channel.number}"
        return [
            *super().channel_settings(channel, volts_per_division),
            Setting("BWL", (f"{name},20MHZ", f"{name},ON"), optional=True),
            _automation(f"{name}.Invert", False),
            _automation(f"{name}.AverageSweeps", 1),
            # This filter scales with the sample rate, so here it would cut the harmonics.
            replace(_automation(f"{name}.EnhanceResType", "None"), may_lack=True),
        ]

    def shot_settings(self, shot: Shot) -> list[Setting]:
        return [
            *super().shot_settings(shot),
            _automation("Horizontal.SampleMode", "RealTime"),
            Setting("MSIZ", self.depths(shot, [10**power for power in range(4, 8)])),
            Setting("CFMT", "DEF9,WORD,BIN"),
            Setting("CORD", "LO"),
        ]

    def is_running(self) -> bool:
        return self.query_word("TRMD?", ("AUTO", "NORMal", "SINGLE", "STOP")) != "STOP"

    def read_trace(self, number: int, shot: Shot, interrupt: Interrupt) -> Trace:
        self.link.write("WFSU SP,0,NP,0,FP,0,SN,0")
        block = self.link.query_block(f"C{number}:WF? ALL", interrupt=interrupt)
        require_volts(Descriptor(block).text(196) or "V", number)
        return lecroy_trace(block)
