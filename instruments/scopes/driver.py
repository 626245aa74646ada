"""The capture sequence that every oscilloscope driver shares."""

import itertools
import math
import re
import time
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from creepage.waveform import Channel, Waveform
from instruments.link import Link
from instruments.roles import (
    ChannelSetup,
    InstrumentError,
    Interrupt,
    Scope,
    ScopeSetup,
    Unsupported,
    never,
)
from instruments.scopes.settings import Setting, step_up
from instruments.scopes.trace import Trace, bad_record

#: Divisions from the middle of the screen to its top, and the finest range that all families have.
HALF_SCREEN = 4
LEAST_PEAK_V = 0.008
#: Keys of `Waveform.details`, with one number per channel.
FULL_SCALE_V = "full_scale_v"
FULL_SCALE_CODES = "full_scale_codes"

_IDENTITY = re.compile(r"^[*A-Za-z][ -~]*,[ -~]*,[ -~]*,[ -~]*$")
_LONGEST_S = 100
_SETTING_ATTEMPTS = 6
_QUICK_POLLS = 4
_POLL_S = 0.02
_TRIGGER_GRACE_S = 0.5


def identify(link: Link) -> str:
    return link.synchronise("*IDN?", _IDENTITY).removeprefix("*IDN ")


def maker_and_model(identity: str) -> str:
    """Such as `KEYSIGHTTECHNOLOGIES,DSOX2024A`: capitals, with no spaces or hyphens."""
    return re.sub("[ -]", "", ",".join(identity.upper().split(",")[:2]))


@dataclass(frozen=True)
class Shot:
    """The time base for one setup. `points` across the screen give the requested rate."""

    setup: ScopeSetup
    seconds_per_division: float
    screen_s: float

    @property
    def points(self) -> int:
        return math.ceil(self.screen_s * self.setup.min_rate_hz - 1e-6)


class ScopeDriver(Scope):
    """The shared sequence. A subclass supplies its family's settings, run state and transfer."""

    #: For the list of known models, and a pattern to find in `maker_and_model`.
    family: ClassVar[str]
    models: ClassVar[str]

    divisions: ClassVar[int] = 10
    time_steps: ClassVar[Sequence[float]] = (1, 2, 5)
    pace_s: ClassVar[float] = 0.0

    stop: ClassVar[str]
    single: ClassVar[str]
    force: ClassVar[str]
    #: Groups of commands to try, for a scope that ignores some settings while it is stopped.
    wake: ClassVar[Sequence[Sequence[str]]] = ((),)
    #: Optional settings that select the mains as trigger. Without them, the trigger is forced.
    line_trigger: ClassVar[Sequence[Setting]] = ()

    def __init__(self, link: Link, identity: str) -> None:
        self.link, self.identity = link, identity
        self.model = identity.split(",")[1].strip()
        link.pace_s = self.pace_s
        self._refused: set[Setting] = set()
        self._spare_time = 1.0
        self._ended_at = 0.0

    @abstractmethod
    def channel_settings(self, channel: ChannelSetup, volts_per_division: float) -> list[Setting]:
        """On, 1 MΩ, DC coupled, upright and centred, with this probe factor and scale."""

    @abstractmethod
    def shot_settings(self, shot: Shot) -> list[Setting]:
        """Plain sampling with no roll, the time base, the depth and the transfer format."""

    @abstractmethod
    def is_running(self) -> bool:
        """Whether it is armed or acquiring."""

    @abstractmethod
    def read_trace(self, number: int, shot: Shot, interrupt: Interrupt) -> Trace:
        """The whole record of one channel."""

    def has_new_record(self, was_running: bool) -> bool:
        """Asked while stopped. Just after arming, "stopped" may still describe the old record.

        Override it where the scope latches an event. It is also asked before arming, to clear it.
        """
        return was_running

    def read_back(self, settings: Sequence[Setting]) -> list[str]:
        return [self.link.query(setting.query) for setting in settings]

    @property
    def untested(self) -> bool:
        """Whether the user chose this driver for a model that it was not written for."""
        return not re.search(self.models, maker_and_model(self.identity))

    @property
    def channel_count(self) -> int:
        """The number of channels, which is the last digit of the model number."""
        last_digit = re.search(r"\d(?!\d)", self.model)
        return int(last_digit[0]) if last_digit and last_digit[0] in "2468" else 4

    def unused_channels(self, shot: Shot) -> list[int]:
        used = {channel.number for channel in shot.setup.channels}
        return [number for number in range(1, self.channel_count + 1) if number not in used]

    def depths(self, shot: Shot, *ladders: Sequence[int]) -> tuple[int, ...]:
        """From each list of memory depths, the smallest that holds the record."""
        enough = [[depth for depth in ladder if depth >= shot.points] for ladder in ladders]
        if not any(enough):
            raise self._too_few_points(shot, max(map(max, ladders)))
        return tuple(sorted({min(depths) for depths in enough if depths}))

    def confirm(self, setting: Setting) -> None:
        """Write one setting now, and read it back."""
        self.link.write(setting.command())
        if not setting.agrees(reply := self.link.query(setting.query)):
            raise self._not_accepted(setting, reply)

    def query_word(self, query: str, words: Sequence[str]) -> str:
        if (reply := self.link.query(query).upper()) not in words:
            raise self.link.garbled(reply)
        return reply

    def close(self) -> None:
        self.link.close()

    def capture(self, setup: ScopeSetup, interrupt: Interrupt = never) -> Waveform:
        self._check_request(setup)
        try:
            if self.link.broken:
                self._reconnect()
            return self._capture(setup, interrupt)
        except InstrumentError as error:
            if self.link.is_open and not isinstance(error, Unsupported):
                self.link.abandon()
            raise

    def _check_request(self, setup: ScopeSetup) -> None:
        numbers = [channel.number for channel in setup.channels]
        if not numbers or len(set(numbers)) < len(numbers):
            raise Unsupported("Give the current and the voltage each a channel of its own.")
        if not all(1 <= number <= self.channel_count for number in numbers):
            raise Unsupported(
                f"The {self.model} has channels 1 to {self.channel_count}. Choose among those."
            )
        amounts = [setup.duration_s, setup.min_rate_hz, *(each.probe for each in setup.channels)]
        if not all(0 < amount < math.inf for amount in amounts):
            raise Unsupported("The duration, the rate and each probe factor must be above zero.")
        if setup.duration_s > _LONGEST_S:
            raise Unsupported(f"A record cannot be longer than {_LONGEST_S} s. Take several.")

    def _reconnect(self) -> None:
        self.link.reopen()
        if (identity := identify(self.link)) != self.identity:
            self.link.abandon()
            raise Unsupported(
                f"{self.link.address} is now {identity}, not {self.identity}. "
                "Check the address, then connect again."
            )
        self._refused.clear()

    def _capture(self, setup: ScopeSetup, interrupt: Interrupt) -> Waveform:
        scale_s = step_up(setup.duration_s * self._spare_time / self.divisions, self.time_steps)
        shot = Shot(setup, scale_s, scale_s * self.divisions)
        scales_v = [self._volts_per_division(channel) for channel in setup.channels]
        settings = [*self.shot_settings(shot), *self.line_trigger]
        for channel, scale_v in zip(setup.channels, scales_v, strict=True):
            settings += self.channel_settings(channel, scale_v)

        replies = self._apply(settings, interrupt)
        forced = self._acquire(shot, interrupt)
        traces = [self.read_trace(channel.number, shot, interrupt) for channel in setup.channels]
        self._check_unchanged(settings, replies)
        _check_time_base(traces, shot)

        first = traces[0]
        if first.interval_s * setup.min_rate_hz > 1 + 1e-6:
            raise self._too_few_points(shot, len(first.codes), sent=True)
        if len(first.codes) * first.interval_s < setup.duration_s * (1 - 1e-6):
            if self._spare_time > 1:
                raise bad_record("it is shorter than the time base")
            # Some models deliver a few points less than the screen, so take a wider one.
            self._spare_time = 1.1
            return self._capture(setup, interrupt)

        details = {"identity": self.identity, "trigger": "forced" if forced else "line"}
        details |= {setting.header: reply for setting, reply in zip(settings, replies, strict=True)}
        self.transfer_s = time.monotonic() - self._ended_at
        waveform = _waveform(setup, traces, scales_v, details)
        return self._marked_untested(waveform) if self.untested else waveform

    def _marked_untested(self, waveform: Waveform) -> Waveform:
        warning = (
            f"The {self.model} is an untested model, driven like a {self.family}. "
            "Check that its inputs are at 1 MΩ, and check its volts with a known signal."
        )
        details = {**waveform.details, "identity": f"{self.identity} (untested model)"}
        return replace(waveform, details=details, warnings=(warning,))

    def _volts_per_division(self, channel: ChannelSetup) -> float:
        peak_v = min(self.max_peak_v, max(LEAST_PEAK_V, channel.peak_v / channel.probe))
        return step_up(peak_v / HALF_SCREEN) * channel.probe

    def _apply(self, settings: list[Setting], interrupt: Interrupt) -> list[str]:
        """Write whatever differs until all agree, because one setting can move another."""
        for attempt in itertools.count():
            interrupt()
            replies = self.read_back(settings)
            wrong = {
                setting: reply
                for setting, reply in zip(settings, replies, strict=True)
                if not setting.agrees(reply) and setting not in self._refused
            }
            if not wrong or attempt == _SETTING_ATTEMPTS:
                break
            for command in self.wake[attempt // 2 % len(self.wake)]:
                self.link.write(command)
            for setting in wrong:
                self.link.write(setting.command(attempt))
        for setting, reply in wrong.items():
            if not setting.optional:
                raise self._not_accepted(setting, reply)
            self._refused.add(setting)
        return replies

    def _acquire(self, shot: Shot, interrupt: Interrupt) -> bool:
        """Take one record, and say whether its trigger had to be forced."""
        self.link.write(self.stop)
        for _ in _polls(self.link.timeout_s, interrupt):
            if not self.is_running():
                break
        else:
            raise self._no_record("did not stop")
        self.has_new_record(False)
        self.link.write(self.single)
        earliest_end = time.monotonic() + shot.screen_s

        on_line = self.line_trigger and self._refused.isdisjoint(self.line_trigger)
        patience_s = shot.screen_s + _TRIGGER_GRACE_S if on_line else 0
        was_running = forced = False
        for waited_s in _polls(patience_s + 2 * shot.screen_s + self.link.timeout_s, interrupt):
            asked_at = time.monotonic()
            if self.is_running():
                was_running = True
                if waited_s >= patience_s:  # repeated, as it is ignored until the scope is ready
                    self.link.write(self.force)
                    forced = True
            elif self.has_new_record(was_running):
                # The answer may have waited for the record, or have been held up on its way.
                self._ended_at = min(max(asked_at, earliest_end), time.monotonic())
                return forced
            elif waited_s > self.link.timeout_s:
                break
        raise self._no_record("did not finish its record" if was_running else "did not arm")

    def _check_unchanged(self, settings: list[Setting], before: list[str]) -> None:
        for setting, old, new in zip(settings, before, self.read_back(settings), strict=True):
            if new != old and not setting.agrees(new):
                raise bad_record(
                    f"{setting.header} changed from {old!a} to {new[:60]!a} during the capture, "
                    "so the scope was restarted or adjusted"
                )

    def _no_record(self, what: str) -> InstrumentError:
        return InstrumentError(
            f"The {self.model} {what}. Close any dialog on its screen, leave its front panel "
            "alone, and capture again."
        )

    def _not_accepted(self, setting: Setting, reply: str) -> InstrumentError:
        return InstrumentError(
            f"The {self.model} did not accept {setting.command()!r}: it reads {reply[:80]!a}. "
            "Check that the probe is the one in the bench settings, press the scope's default "
            "set-up key, and try again."
        )

    def _too_few_points(self, shot: Shot, points: int, sent: bool = False) -> InstrumentError:
        rate, duration_s = shot.setup.min_rate_hz, shot.setup.duration_s
        # A short transfer is worth a retry. Too little memory is not.
        return (InstrumentError if sent else Unsupported)(
            f"The {self.model} {'sent' if sent else 'holds'} only {points:,} points a channel, "
            f"too few for {duration_s:g} s at {rate / 1e3:g} kS/s. That is {points / rate:g} s at "
            f"this rate, or {duration_s:g} s at {points / shot.screen_s / 1e3:g} kS/s. "
            "Ask for a shorter or slower record, or use a scope with more memory."
        )


def _polls(limit_s: float, interrupt: Interrupt) -> Iterator[float]:
    """Yield the time slept so far, until `limit_s`. No clock is read, so that replays match."""
    deadline = time.monotonic() + limit_s
    for poll in itertools.count(1 - _QUICK_POLLS):
        interrupt()
        if poll > 0:
            if time.monotonic() > deadline:
                return
            time.sleep(_POLL_S)
        yield max(poll, 0) * _POLL_S


def _check_time_base(traces: list[Trace], shot: Shot) -> None:
    first = traces[0]
    if any(
        len(trace.codes) != len(first.codes) or trace.interval_s != first.interval_s
        for trace in traces
    ):
        raise bad_record("its channels differ in length or rate")
    span_s = len(first.codes) * first.interval_s
    if not 0.9 < span_s / shot.screen_s < 2.6:
        raise bad_record(f"it lasts {span_s:g} s where the screen shows {shot.screen_s:g} s")


def _waveform(
    setup: ScopeSetup, traces: list[Trace], scales_v: list[float], details: dict[str, str]
) -> Waveform:
    channels, full_volts, full_codes = [], [], []
    for channel, trace, scale_v in zip(setup.channels, traces, scales_v, strict=True):
        full_volts.append(HALF_SCREEN * scale_v)
        full_codes.append(full_volts[-1] / trace.gain)
        # Every converter spans a little more than the screen. This catches a factor of 10 or 256.
        if not 0.5 < full_codes[-1] / (1 << np.iinfo(trace.codes.dtype).bits - 1) < 1.1:
            raise bad_record(f"its volts per code do not fit {scale_v:g} V a division")
        name = f"CH{channel.number}"
        channels.append(Channel(name, "V", trace.codes, trace.gain, trace.offset, trace.clipped))
    details[FULL_SCALE_V] = ",".join(f"{volts:g}" for volts in full_volts)
    details[FULL_SCALE_CODES] = ",".join(f"{codes:g}" for codes in full_codes)
    return Waveform(tuple(channels), traces[0].interval_s, traces[0].start_s, details)
