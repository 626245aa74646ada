"""What the drivers of chambers, meters and sources share."""

import re
from abc import abstractmethod
from collections.abc import Collection
from typing import ClassVar, Generic, TypeVar

from instruments.bench_tables import DriverSettings
from instruments.clock import Clock
from instruments.link import Link, to_number
from instruments.replies import to_flag, to_word, value_in
from instruments.roles import Instrument, InstrumentError, Interrupt, never

Settings = TypeVar("Settings", bound=DriverSettings)


def wait_until(clock: Clock, monotonic_s: float, interrupt: Interrupt = never) -> None:
    # Stop within a microsecond: a shorter sleep may be lost in the clock's rounding.
    while (left_s := monotonic_s - clock.monotonic()) > 1e-6:
        interrupt()
        clock.sleep(left_s)


def to_celsius(degrees: float, fahrenheit: bool) -> float:
    return round((degrees - 32) / 1.8, 3) if fahrenheit else degrees


class Driver(Instrument, Generic[Settings]):
    """A driver over one link. Its class attributes tell the station how to open that link."""

    terminator: ClassVar[str] = "\n"
    #: What ends a reply, where that is not the terminator's last character.
    prompt: ClassVar[str] = ""
    baud: ClassVar[int] = 9600
    parity: ClassVar[str] = "none"
    #: The TCP port for an address that names only a host.
    port: ClassVar[int | None] = None
    #: The pause that the instrument needs after a query, and after any other command.
    query_pause_s = 0.0
    command_pause_s = 0.0

    def __init__(self, link: Link, settings: Settings, clock: Clock) -> None:
        self.link, self.settings, self.clock = link, settings, clock
        self._ready_at = 0.0
        self._landmark = ("", "")
        self.identity = self.identify()

    @abstractmethod
    def identify(self) -> str:
        """Discard stale replies and return the identity.

        Raise if it is another kind of instrument.
        """

    def close(self) -> None:
        self.link.close()

    def send(self, command: str, *, is_query: bool = False) -> None:
        if self._ready_at:
            wait_until(self.clock, self._ready_at)
        self.link.write(command)
        self._pause(self.query_pause_s if is_query else self.command_pause_s)

    def synchronise(self, query: str, answer: str) -> str:
        """Discard stale replies until one matches `answer`. `check_in_step` repeats this query."""
        self._landmark = (query, self.link.synchronise(query, re.compile(answer)))
        self._pause(self.query_pause_s)
        return self._landmark[1]

    def check_in_step(self, stray_lines: int = 0) -> None:
        """Repeat a query with a known answer, to detect a stray line that shifts all replies."""
        query, answer = self._landmark
        self.send(query, is_query=True)
        for _ in range(1 + stray_lines):
            if (reply := self.link.read_line()) == answer:
                return
        raise self.link.garbled(reply)

    def ask(self, query: str) -> str:
        self.send(query, is_query=True)
        return self.link.read_line()

    def ask_value(self, query: str) -> str:
        """The reply without any header or quotes."""
        return value_in(self.ask(query), query)

    def ask_flag(self, query: str) -> bool:
        if (flag := to_flag(reply := self.ask_value(query))) is None:
            raise self.link.garbled(reply)
        return flag

    def ask_number(self, query: str, low: float, high: float) -> float:
        return self.number(self.ask_value(query), low, high)

    def ask_integer(self, query: str, high: int = 0xFFFF) -> int:
        reply = self.ask_value(query)
        if not (value := self.number(reply, 0, high)).is_integer():
            raise self.link.garbled(reply)
        return int(value)

    def number(self, text: str, low: float, high: float) -> float:
        """Parse a number. One outside the instrument's range counts as a garbled reply."""
        value = to_number(text)
        if value is None or not low <= value <= high:
            raise self.link.garbled(text)
        return value

    def word(self, text: str, words: Collection[str]) -> str:
        if (word := to_word(text, words)) is None:
            raise self.link.garbled(text)
        return word

    def fault(self, text: str) -> InstrumentError:
        return InstrumentError(f"The {self.settings.role} at {self.link.address} {text}")

    def _pause(self, seconds: float) -> None:
        self._ready_at = self.clock.monotonic() + seconds if seconds else 0.0
