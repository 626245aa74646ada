"""Keysight and Agilent InfiniiVision."""

from collections.abc import Sequence

from instruments.replies import value_in
from instruments.roles import ChannelSetup, Interrupt
from instruments.scopes.driver import ScopeDriver
from instruments.scopes.settings import Setting, step_up
from instruments.scopes.shot import Shot
from instruments.scopes.trace import Trace, bad_record, decode

_RUN_BIT = 8
_WORD, _NORMAL = 1, 0


def keysight_trace(preamble: Sequence[float], data: bytes) -> Trace:
    form, kind, points, _, x_step, x_origin, x_reference, y_step, y_origin, y_reference = preamble
    if (form, kind) != (_WORD, _NORMAL):
        raise bad_record("it is not plain 16-bit samples")
    codes = decode(data, "<u2", points)
    if not codes.all():
        raise bad_record("it has holes where nothing was acquired")
    offset = y_origin - y_reference * y_step
    return Trace(codes, y_step, offset, x_step, x_origin - x_reference * x_step)


class Keysight(ScopeDriver):
    family = "Keysight InfiniiVision 1000 X to 6000 X"
    # Infiniium models start alike, but have five digits or start with 9.
    models = r"(KEYSIGHT|AGILENT).*,(DSOX|MSOX|EDUX)[1-6]\d{3}(?!\d)"
    stop, single, force = ":STOP", ":SING", ":TRIG:FORC"
    line_trigger = (
        Setting(":TRIG:MODE", "EDGE", optional=True),
        Setting(":TRIG:EDGE:SOUR", "LINE", optional=True),
    )

    def channel_settings(self, channel: ChannelSetup, volts_per_division: float) -> list[Setting]:
        name = f":CHAN{channel.number}"
        return [
            Setting(f"{name}:IMP", "ONEMeg"),
            Setting(f"{name}:DISP", True),
            Setting(f"{name}:PROB", channel.probe),
            Setting(f"{name}:COUP", "DC"),
            Setting(f"{name}:INV", False),
            Setting(f"{name}:BWL", True, optional=True),
            Setting(f"{name}:SCAL", volts_per_division),
            Setting(f"{name}:OFFS", 0),
        ]

    def shot_settings(self, shot: Shot) -> list[Setting]:
        return [
            Setting(":TIM:MODE", "MAIN"),
            Setting(":ACQ:TYPE", "NORMal"),
            Setting(":ACQ:MODE", "RTIMe"),
            Setting(":TIM:SCAL", shot.seconds_per_division),
            Setting(":TIM:POS", 0, optional=True),
            Setting(":WAV:FORM", "WORD"),
            Setting(":WAV:BYT", "LSBFirst"),
            Setting(":WAV:UNS", True),
        ]

    def read_back(self, settings: Sequence[Setting]) -> list[str]:
        queries = [setting.query for setting in settings]
        reply = self.link.query(";".join(queries))
        if len(replies := reply.split(";")) != len(settings):
            raise self.link.garbled(reply)
        return list(map(value_in, replies, queries))

    def is_running(self) -> bool:
        return bool(int(self.query_number(":OPER:COND?")) & _RUN_BIT)

    def has_new_record(self, was_running: bool) -> bool:
        return self.query_flag(":TER?")

    def read_trace(self, number: int, shot: Shot, interrupt: Interrupt) -> Trace:
        self.select_source(Setting(":WAV:SOUR", f"CHANnel{number}"))
        # The scope decimates by a whole factor, so it may send only about half this many points.
        points = max(step_up(2 * shot.points), 100)
        self.link.write(f":WAV:POIN:MODE RAW;:WAV:POIN {points:.0f}")
        preamble = self._preamble()
        return keysight_trace(preamble, self.link.query_block(":WAV:DATA?", interrupt=interrupt))

    def _preamble(self) -> list[float]:
        reply = self.ask(":WAV:PRE?")
        if reply == "+0":  # the 2000 X sometimes says only this just after a shot
            reply = self.ask(":WAV:PRE?")
        return self.link.numbers(reply, 10)
