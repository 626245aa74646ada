"""The capture sequence that every oscilloscope driver shares."""

import itertools
import re
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import ClassVar, TypeVar

from creepage.waveform import Waveform
from instruments.link import Link
from instruments.replies import to_flag, to_quantity, to_word, value_in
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
from instruments.scopes.shot import (
    HALF_SCREEN,
    LEAST_PEAK_V,
    Shot,
    check_distinct,
    check_request,
    check_time_base,
    to_waveform,
)
from instruments.scopes.trace import Trace, bad_record

#: What a capture records for a setting that the model lacks.
_NO_ANSWER = "no answer"
_IDENTITY = re.compile(r"^[*A-Za-z][ -~]*,[ -~]*,[ -~]*,[ -~]*$")
_SETTING_ATTEMPTS = 6
_QUICK_POLLS = 4
_POLL_S = 0.02
_TRIGGER_GRACE_S = 0.5

Read = TypeVar("Read")


def identify(link: Link) -> str:
    return link.synchronise("*IDN?", _IDENTITY).removeprefix("*IDN ")


def maker_and_model(identity: str) -> str:
    """Such as `KEYSIGHTTECHNOLOGIES,DSOX2024A`: capitals, with no spaces or hyphens."""
    return re.sub("[ -]", "", ",".join(identity.upper().split(",")[:2]))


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
    #: Words in a reply that mean "no such setting". Most scopes just keep silent.
    denial: ClassVar[str | None] = None

    def __init__(self, link: Link, identity: str) -> None:
        self.link, self.identity = link, identity
        self.model = identity.split(",")[1].strip()
        link.pace_s = self.pace_s
        self._refused: set[Setting] = set()
        #: The queries that it has answered, and those that it lacks, less any channel's number.
        self._answered: set[str] = set()
        self._lacking: set[str] = set()
        self._source: Setting | None = None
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
        return [self.ask(setting.query) for setting in settings]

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
        if not setting.agrees(reply := self.ask(setting.query)):
            raise self._not_accepted(setting, reply)

    def select_source(self, setting: Setting) -> None:
        """Choose the channel to send. All clients share that choice, so it is checked again."""
        self.confirm(setting)
        self._source = setting

    def ask(self, query: str) -> str:
        """The reply without any header."""
        return value_in(self.link.query(query), query)

    def query_number(self, query: str) -> float:
        return self._query(query, to_quantity)

    def query_flag(self, query: str) -> bool:
        return self._query(query, to_flag)

    def query_word(self, query: str, words: Sequence[str]) -> str:
        """The short form of whichever of `words` the scope answers."""
        return self._query(query, lambda reply: to_word(reply, words))

    def _query(self, query: str, read: Callable[[str], Read | None]) -> Read:
        if (value := read(reply := self.ask(query))) is None:
            raise self.link.garbled(reply)
        return value

    def close(self) -> None:
        self.link.close()

    def capture(self, setup: ScopeSetup, interrupt: Interrupt = never) -> Waveform:
        check_request(setup, self.model, self.channel_count)
        try:
            if self.link.broken:
                self._reconnect()
            return self._capture(setup, interrupt)
        except InstrumentError as error:
            if self.link.is_open and not isinstance(error, Unsupported):
                self.link.abandon()
            raise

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

        lacking = [setting for setting in settings if not self._has(setting, interrupt)]
        settings = [setting for setting in settings if setting not in lacking]
        replies = self._apply(settings, interrupt)
        missed = {*lacking, *self._refused}
        on_line = bool(self.line_trigger) and missed.isdisjoint(self.line_trigger)
        forced = self._acquire(shot, on_line, interrupt)
        traces = [self._transfer(channel.number, shot, interrupt) for channel in setup.channels]
        self._check_unchanged(settings, replies)
        check_time_base(traces, shot)
        check_distinct(traces)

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
        details |= {setting.header: _NO_ANSWER for setting in lacking}
        details |= {setting.header: reply for setting, reply in zip(settings, replies, strict=True)}
        self.transfer_s = time.monotonic() - self._ended_at
        waveform = to_waveform(setup, traces, scales_v, details)
        return self._marked_untested(waveform) if self.untested else waveform

    def _transfer(self, number: int, shot: Shot, interrupt: Interrupt) -> Trace:
        trace = self.read_trace(number, shot, interrupt)
        if self._source and not self._source.agrees(self.ask(self._source.query)):
            raise bad_record("a restart or another program changed the channel that was being read")
        return trace

    def _marked_untested(self, waveform: Waveform) -> Waveform:
        warning = (
            f"The {self.model} is an untested model, used with the driver for {self.family}. "
            "Check that its inputs are at 1 MΩ, and check its volts with a known signal."
        )
        details = {**waveform.details, "identity": f"{self.identity} (untested model)"}
        return replace(waveform, details=details, warnings=(warning,))

    def _volts_per_division(self, channel: ChannelSetup) -> float:
        peak_v = min(self.max_peak_v, max(LEAST_PEAK_V, channel.peak_v / channel.probe))
        return step_up(peak_v / HALF_SCREEN) * channel.probe

    def _has(self, setting: Setting, interrupt: Interrupt) -> bool:
        """A scope meets an unknown query with silence, so each is tried alone the first time."""
        on_any_channel = re.sub(r"\d", "", setting.query)
        if setting.query not in self._answered and on_any_channel not in self._lacking:
            # One lost reply must not hide a setting that changes the numbers.
            if any(self._answers(setting, interrupt) for _ in range(1 + setting.may_lack)):
                self._answered.add(setting.query)
            else:
                self._lacking.add(on_any_channel)
        return setting.query in self._answered

    def _answers(self, setting: Setting, interrupt: Interrupt) -> bool:
        interrupt()
        can_do_without = setting.optional or setting.may_lack
        try:
            reply = self.ask(setting.query)
        except InstrumentError as error:
            if not can_do_without:
                raise InstrumentError(
                    f"{error} If this happens every time, the {self.model} may lack the "
                    f"setting {setting.header}, without which its records cannot be trusted."
                ) from error
            self._reconnect()
            return False
        return not (can_do_without and self.denial and self.denial in reply)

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

    def _acquire(self, shot: Shot, on_line: bool, interrupt: Interrupt) -> bool:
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
