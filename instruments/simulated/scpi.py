"""The SCPI grammar that simulators share: long and short forms, compound commands, an error queue.

Headers are written as in a manual: `[SOURce:]VOLTage[:LEVel]`, `CHANnel#:SCALe?`. The capitals
are the short form, brackets are optional, and `#` is a number that defaults to 1.
"""

import math
import re
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, ClassVar, NamedTuple, TypeVar

from instruments.simulated.server import Simulator

_UNIT = re.compile(r"""(?:"[^"]*"|'[^']*'|[^;])+""")
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:E[-+]?\d+)?)\s*(MA|[NUMKG](?!HZ))?[A-Z/]*")
_MULTIPLIERS = {None: 1, "N": 1e-9, "U": 1e-6, "M": 1e-3, "K": 1e3, "MA": 1e6, "G": 1e9}


class ScpiError(Exception):
    """The command is refused: it goes in the error queue, and a query gets no reply."""

    def __init__(self, code: int = -224, text: str = "Illegal parameter value") -> None:
        self.code, self.text = code, text


@dataclass(frozen=True)
class Request:
    #: What stood for `#` in the header.
    number: int
    argument: str
    #: Which of the method's headers it was.
    index: int = 0


def short_form(word: str) -> str:
    return re.sub("[a-z]", "", word)


@dataclass(frozen=True)
class ReplyStyle:
    """Whether replies start with their header, and whether words are spelled in full."""

    headers: bool = False
    verbose: bool = False

    def spelled(self, word: str) -> str:
        return word.upper() if self.verbose else short_form(word)


@cache
def spellings(header: str) -> re.Pattern[str]:
    def either(word: re.Match[str]) -> str:
        return f"(?:{word[0].upper()}|{short_form(word[0])})"

    literal = re.sub(r"[*?.]", r"\\\g<0>", header).replace("[", "(?:").replace("]", ")?")
    return re.compile(re.sub(r"\w+", either, literal).replace("#", r"(\d{0,3})"), re.IGNORECASE)


def read_number(text: str) -> float:
    match = _NUMBER.fullmatch(text.strip().upper())
    if match is None or not math.isfinite(value := float(match[1]) * _MULTIPLIERS[match[2]]):
        raise ScpiError(-104, "Data type error")
    return value


@dataclass(frozen=True)
class Number:
    name: str
    default: float
    low: float = -math.inf
    high: float = math.inf

    def read(self, text: str) -> float:
        if not self.low <= (value := read_number(text)) <= self.high:
            raise ScpiError(-222, "Data out of range")
        return round(value) if isinstance(self.default, int) else value


@dataclass(frozen=True)
class Flag:
    name: str
    default: bool = False

    def read(self, text: str) -> bool:
        if text.upper() not in ("ON", "OFF", "1", "0"):
            raise ScpiError
        return text.upper() in ("ON", "1")


@dataclass(frozen=True)
class Choice:
    """One of the words in `words`, kept as it is written there. The first is the default."""

    name: str
    words: str

    @property
    def default(self) -> str:
        return self.words.split()[0]

    def read(self, text: str) -> str:
        for word in self.words.split():
            if spellings(word).fullmatch(text):
                return word
        raise ScpiError


@dataclass(frozen=True)
class TextSetting:
    name: str
    default: str = ""

    def read(self, text: str) -> str:
        return text


SimulatedSetting = Number | Flag | Choice | TextSetting
Handler = TypeVar("Handler", bound=Callable[..., str | bytes | None])


def command(*headers: str) -> Callable[[Handler], Handler]:
    """Mark `method(self, request)` as the answer to these headers. It outranks `settings`."""

    def mark(method: Handler) -> Handler:
        vars(method)["headers"] = headers
        return method

    return mark


class _Route(NamedTuple):
    #: The name of the method, or the setting.
    target: str | SimulatedSetting
    number: int
    #: Which of the method's headers it is, and that header as the manual writes it.
    position: int
    pattern: str


@lru_cache(maxsize=8192)
def _route(simulator: "type[ScpiSimulator]", header: str) -> _Route | None:
    routes: list[tuple[str, str | SimulatedSetting, int]] = [
        (pattern, name, index)
        for base in simulator.__mro__
        for name, member in vars(base).items()
        for index, pattern in enumerate(getattr(member, "headers", ()))
    ]
    routes += [(pattern, name, 0) for pattern, name in simulator.commands.items()]
    routes += [(f"{pattern}[?]", setting, 0) for pattern, setting in simulator.settings.items()]
    for pattern, target, index in routes:
        if match := spellings(pattern).fullmatch(header):
            return _Route(target, int(next(filter(None, match.groups()), 1)), index, pattern)
    return None


class ScpiSimulator(Simulator):
    """Subclasses list plain `settings`, and mark methods with `@command` for the rest."""

    identity: str
    #: Header → setting. Each can be set and queried; `get` and `put` reach it by name.
    settings: ClassVar[Mapping[str, SimulatedSetting]] = {}
    #: Header → the name of an inherited method that answers it.
    commands: ClassVar[Mapping[str, str]] = {}
    #: Settings that only a method reaches.
    unlisted: ClassVar[tuple[SimulatedSetting, ...]] = ()
    #: The highest number that a header may hold.
    channels = 1
    no_error = '+0,"No error"'
    #: Set it to reply in this style whatever a client asks for, as another firmware might.
    fixed_style: ReplyStyle | None = None

    def __init__(self) -> None:
        every = (*self.unlisted, *self.settings.values())
        self._defaults = {setting.name: setting.default for setting in every}
        self._values: dict[tuple[str, int], Any] = {}
        self.errors: deque[ScpiError] = deque(maxlen=30)
        self._events = 0

    def get(self, name: str, number: int = 1) -> Any:
        return self._values.get((name, number), self._defaults[name])

    def put(self, name: str, value: Any, number: int = 1) -> None:
        self._values[name, number] = value

    def change(self, name: str, value: Any, number: int) -> None:
        """A client sets a setting. Override it to round, ignore or refuse."""
        self.put(name, value, number)

    def own_style(self) -> ReplyStyle:
        """Override it where a client can choose."""
        return ReplyStyle()

    @property
    def style(self) -> ReplyStyle:
        return self.fixed_style or self.own_style()

    def show(self, value: Any) -> str:
        """A value as this instrument writes it."""
        if isinstance(value, str):
            return self.style.spelled(value)
        if isinstance(value, bool) and self.style.verbose:
            return "ON" if value else "OFF"
        return f"{value:+.8E}" if isinstance(value, float) else f"{value:d}"

    def labelled(self, header: str, reply: bytes) -> bytes:
        """The reply after its header, if the style has one."""
        if not self.style.headers or header.startswith("*"):
            return reply
        if route := _route(type(self), header):
            header = re.sub(r"[][]", "", route.pattern).replace("#", str(route.number))
        return f":{self.style.spelled(header.rstrip('?'))} ".encode() + reply

    def restart(self) -> None:
        self._values.clear()
        self.errors.clear()

    def handle(self, command: str) -> bytes | None:
        replies, branch = [], ""
        for unit in filter(str.strip, _UNIT.findall(command)):
            header, argument = [*unit.split(None, 1), ""][:2]
            # A header continues the last one's branch, unless it makes sense only from the root.
            if header[0] not in ":*" and (
                _route(type(self), branch + header) or not _route(type(self), header)
            ):
                header = branch + header
            header = header.lstrip(":")
            if not header.startswith("*"):
                branch = header[: header.rfind(":") + 1]
            try:
                reply = self.obey(header, argument.strip())
            except ScpiError as error:
                self.errors.append(error)
                self._events |= 32 if error.code > -200 else 16
                continue
            if reply is not None:
                data = reply.encode("latin-1") if isinstance(reply, str) else reply
                replies.append(self.labelled(header, data))
        return b";".join(replies) + b"\n" if replies else None

    def knows(self, header: str) -> bool:
        return _route(type(self), header) is not None

    def obey(self, header: str, argument: str) -> str | bytes | None:
        """Carry out one command of a line."""
        target, number, index, _ = _route(type(self), header) or (None, 0, 0, "")
        if target is None or not 1 <= number <= self.channels:
            raise ScpiError(-113, "Undefined header")
        if isinstance(target, str):
            return getattr(self, target)(Request(number, argument, index))
        if not header.endswith("?"):
            self.change(target.name, target.read(argument), number)
            return None
        value = self.get(target.name, number)
        return value if isinstance(target, TextSetting) else self.show(value)

    @command("*IDN?")
    def identify(self, request: Request) -> str:
        return self.identity

    @command("*RST")
    def reset(self, request: Request) -> None:
        self.restart()

    @command("*CLS")
    def clear_status(self, request: Request) -> None:
        self.errors.clear()
        self._events = 0

    @command("*OPC?")
    def operation_complete(self, request: Request) -> str:
        return "1"

    @command("*OPC")
    def note_completion(self, request: Request) -> None:
        self._events |= 1

    @command("*WAI", "*ESE", "*SRE")
    def accept(self, request: Request) -> None:
        """Nothing here overlaps, and a socket has no service request."""

    @command("*TST?", "*OPT?")
    def nothing_to_report(self, request: Request) -> str:
        return "0"

    @command("*ESR?")
    def event_status(self, request: Request) -> str:
        events, self._events = self._events, 0
        return str(events)

    @command("*STB?")
    def status_byte(self, request: Request) -> str:
        return str(4 * bool(self.errors) + 32 * bool(self._events))

    @command("SYSTem:ERRor[:NEXT]?")
    def next_error(self, request: Request) -> str:
        if not self.errors:
            return self.no_error
        error = self.errors.popleft()
        return f'{error.code},"{error.text}"'
