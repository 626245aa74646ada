"""Rohde & Schwarz RTB2000 and RTM3000."""

from instruments.roles import ChannelSetup, Interrupt
from instruments.scopes.driver import ScopeDriver
from instruments.scopes.settings import Setting
from instruments.scopes.shot import Shot
from instruments.scopes.trace import Trace, bad_record, decode

_DEPTHS = [step * 10**power for power in range(4, 7) for step in (1, 2, 5)] + [10_000_000]
#: The converter's rate divides only by whole numbers, so a record falls short of its depth.
_DEPTH_SHORTFALL = 0.3
#: In normal trigger mode, the rate does not always follow the time base.
_NEW_TIME_BASE = "TIM:SCAL {};:TRIG:A:MODE AUTO;:TRIG:A:MODE NORM"


class RohdeSchwarz(ScopeDriver):
    family = "Rohde & Schwarz RTB2000, RTB 2 and RTM3000"
    models = r"ROHDE&SCHWARZ,(RTB2|RTM3\d{3})"
    divisions = 12
    stop, single, force = "ACQ:STAT BRE", "SING", "*TRG"
    line_trigger = (
        Setting("TRIG:A:TYPE", "LINE", optional=True),
        Setting("TRIG:A:SOUR", "LINE", optional=True),
    )

    @property
    def channel_count(self) -> int:
        return 4 if self.model.upper() == "RTB2" else super().channel_count

    def channel_settings(self, channel: ChannelSetup, volts_per_division: float) -> list[Setting]:
        name = f"CHAN{channel.number}"
        return [
            Setting(f"{name}:COUP", "DCLimit"),  # plain DC is 50 Ω on the RTM3000
            Setting(f"{name}:STAT", True),
            Setting(f"PROB{channel.number}:SET:ATT:MAN", channel.probe),
            Setting(f"{name}:POL", "NORMal"),
            Setting(f"{name}:TYPE", "SAMPle"),
            Setting(f"{name}:BAND", "B20", optional=True),
            Setting(f"{name}:SCAL", volts_per_division),
            Setting(f"{name}:OFFS", 0),
            Setting(f"{name}:POS", 0),
        ]

    def shot_settings(self, shot: Shot) -> list[Setting]:
        with_room = shot.stretched(1 / (1 - _DEPTH_SHORTFALL))
        return [
            Setting("TIM:ROLL:AUT", False),
            Setting("ACQ:TYPE", "REFresh"),
            Setting("ACQ:NSIN:COUN", 1),
            Setting("TIM:SCAL", shot.seconds_per_division, write=_NEW_TIME_BASE),
            Setting("TIM:POS", 0, optional=True),
            Setting("ACQ:POIN:AUT", False),
            Setting("ACQ:POIN", self.depths(with_room, _DEPTHS), tolerance=_DEPTH_SHORTFALL),
            Setting("TRIG:A:MODE", "NORMal"),
            Setting("FORM", "UINTeger,16"),
            Setting("FORM:BORD", "LSBFirst"),
        ]

    def is_running(self) -> bool:
        return self._state() in ("RUN", "STOP")  # STOP means that it is still stopping

    def has_new_record(self, was_running: bool) -> bool:
        return was_running and self._state() == "COMP"

    def read_trace(self, number: int, shot: Shot, interrupt: Interrupt) -> Trace:
        branch = f"CHAN{number}:DATA"
        self.link.write(f"{branch}:POIN DMAX")
        *_, points, per_sample = self.link.numbers(self.ask(f"{branch}:HEAD?"), 4)
        if per_sample != 1:
            raise bad_record("it holds pairs of minimum and maximum")
        gain, offset, interval_s, start_s = (
            self.query_number(f"{branch}:{field}?") for field in ("YINC", "YOR", "XINC", "XOR")
        )
        codes = decode(self.link.query_block(f"{branch}?", interrupt=interrupt), "<u2", points)
        over_range = int(self.query_number("STAT:QUES:ADCS:COND?")) >> 2 * (number - 1) & 0b11
        return Trace(codes, gain, offset, interval_s, start_s, overloaded=bool(over_range))

    def _state(self) -> str:
        return self.query_word("ACQ:STAT?", ("RUN", "STOPping", "COMPlete", "BREak"))
