"""Rigol DS1000Z, MSO5000 and the DHO series."""

from collections.abc import Sequence
from typing import ClassVar

from instruments.roles import ChannelSetup, Interrupt
from instruments.scopes.driver import ScopeDriver
from instruments.scopes.settings import Setting
from instruments.scopes.shot import Shot
from instruments.scopes.trace import Codes, Trace, bad_record, decode, read_in_chunks

_RAW = 2
_CHUNK_POINTS = 250_000
_EDGE = Setting(":TRIG:MODE", "EDGE", optional=True)


def rigol_trace(preamble: Sequence[float], codes: Codes) -> Trace:
    """Unlike Keysight's, this y origin is in codes."""
    x_step, x_origin, _, y_step, y_origin, y_reference = preamble[4:]
    return Trace(codes, y_step, -(y_origin + y_reference) * y_step, x_step, x_origin)


class _Rigol(ScopeDriver):
    max_peak_v = 40.0
    stop, single, force = ":STOP", ":SING", ":TFOR"
    wake = ((":TRIG:SWE AUTO", ":RUN"),)
    line_trigger: ClassVar[Sequence[Setting]] = (
        _EDGE,
        Setting(":TRIG:EDGE:SOUR", "ACLine", optional=True),
    )
    ladders: ClassVar[Sequence[Sequence[int]]] = ([10**power for power in range(3, 8)],)
    transfer_format, dtype = "BYTE", "u1"
    has_fifty_ohm = False

    def channel_settings(self, channel: ChannelSetup, volts_per_division: float) -> list[Setting]:
        name = f":CHAN{channel.number}"
        impedance = Setting(f"{name}:IMP", "OMEG", may_lack=not self.has_fifty_ohm)
        return [
            *([impedance] if self.has_fifty_ohm or self.untested else []),
            Setting(f"{name}:DISP", True),
            Setting(f"{name}:PROB", channel.probe),
            Setting(f"{name}:COUP", "DC"),
            Setting(f"{name}:INV", False),
            Setting(f"{name}:BWL", "20M", optional=True),
            Setting(f"{name}:SCAL", volts_per_division),
            Setting(f"{name}:OFFS", 0),
        ]

    def shot_settings(self, shot: Shot) -> list[Setting]:
        return [
            # Channels share the memory.
            *(Setting(f":CHAN{number}:DISP", False) for number in self.unused_channels(shot)),
            Setting(":TIM:MODE", "MAIN"),
            Setting(":ACQ:TYPE", "NORMal"),
            Setting(":TIM:MAIN:SCAL", shot.seconds_per_division),
            Setting(":TIM:MAIN:OFFS", 0, optional=True),
            Setting(":ACQ:MDEP", self.depths(shot, *self.ladders)),
            Setting(":WAV:FORM", self.transfer_format),
        ]

    def is_running(self) -> bool:
        return self.query_word(":TRIG:STAT?", ("RUN", "WAIT", "TD", "AUTO", "STOP")) != "STOP"

    def read_trace(self, number: int, shot: Shot, interrupt: Interrupt) -> Trace:
        self.link.write("*WAI")  # an MSO5000 can hang if it is read too soon after the shot
        self.select_source(Setting(":WAV:SOUR", f"CHANnel{number}"))
        # The DHO refreshes its preamble only when the mode changes.
        for command in (":WAV:MODE NORM", ":WAV:MODE RAW", ":WAV:STAR 1"):
            self.link.write(command)
        preamble = self.link.numbers(self.ask(":WAV:PRE?"), 10)
        if preamble[1] != _RAW:
            raise bad_record("it holds the screen's points, not the memory's")
        # The preamble counts the read window or the screen, depending on the firmware.
        points = int(self.query_number(":ACQ:MDEP?"))

        def chunk_from(first: int) -> Codes:
            self.link.write(f":WAV:STOP {min(first + _CHUNK_POINTS, points)}")
            self.confirm(Setting(":WAV:STAR", first + 1, tolerance=0))
            return decode(self.link.query_block(":WAV:DATA?", interrupt=interrupt), self.dtype)

        return rigol_trace(preamble, read_in_chunks(points, chunk_from))


class RigolDs1000z(_Rigol):
    family = "Rigol DS1000Z and MSO1000Z"
    models = r"RIGOL.*,(DS|MSO)1\d{3}Z"
    divisions = 12
    line_trigger = (_EDGE, Setting(":TRIG:EDGE:SOUR", ("AC", "ACLine"), optional=True))
    #: The depths with one channel on, and with two.
    ladders = ([12_000, 120_000, 1_200_000, 12_000_000], [6_000, 60_000, 600_000, 6_000_000])


class RigolMso5000(_Rigol):
    family = "Rigol MSO5000"
    models = r"RIGOL.*,MSO5\d{3}"


class RigolDho1000(_Rigol):
    family = "Rigol DHO1000"
    models = r"RIGOL.*,(DHO|HDO)1\d{3}"  # they were first sold as HDO
    transfer_format, dtype = "WORD", "<u2"

    def shot_settings(self, shot: Shot) -> list[Setting]:
        return [Setting(":TIM:ROLL", False, write=":TIM:ROLL 0"), *super().shot_settings(shot)]


class RigolDho4000(RigolDho1000):
    family = "Rigol DHO4000"
    models = r"RIGOL.*,(DHO|HDO)4\d{3}"
    has_fifty_ohm = True


class RigolDho(RigolDho1000):
    family = "Rigol DHO800 and DHO900"
    models = r"RIGOL.*,DHO[89]\d\d(?!\d)"
    line_trigger = ()

    def depths(self, shot: Shot, *ladders: Sequence[int]) -> tuple[int, ...]:
        # Above 100 kS/s, its record lasts up to twice as long as the screen.
        fast = shot.setup.min_rate_hz > 100e3
        return super().depths(shot.stretched(2) if fast else shot, *ladders)
