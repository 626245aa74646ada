"""Questions for the operator, the same in the window and in the terminal."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol, TypeVar

from creepage.errors import CreepageError
from creepage.units import parse_quantity
from instruments.roles import InstrumentError
from protocols.bench.control import RunFault
from protocols.tasks import Task

T = TypeVar("T")

PAUSE = "Pause"


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    default: str = ""
    #: Examples of what to type.
    hint: str = ""
    choices: tuple[str, ...] = ()


#: A conductivity meter's reading.
READING = (
    Field("conductivity", "Conductivity", hint="702 µS/cm"),
    Field("temperature", "Temperature", hint="23.5 C"),
    Field("compensation", "The meter's compensation", hint="off, or 2.1 %/C at 25 C"),
)


@dataclass(frozen=True)
class Prompt:
    #: Names the kind of question, for scripts and tests.
    key: str
    text: str
    #: The first is the way forward.
    actions: tuple[str, ...]
    fields: tuple[Field, ...] = ()
    #: Each must be confirmed before the first action can be taken.
    checks: tuple[str, ...] = ()
    #: Why the last answer was refused.
    error: str = ""
    #: An answer given by mistake could hurt someone or end a test.
    safety: bool = False
    tasks: tuple[Task, ...] = ()


@dataclass(frozen=True)
class Answer:
    action: str
    values: Mapping[str, str] = field(default_factory=dict)


class Operator(Protocol):
    @property
    def name(self) -> str: ...

    def ask(self, prompt: Prompt, waiting: Callable[[], None]) -> Answer:
        """Wait for an answer, calling `waiting` often. If that raises, withdraw the question."""


def ask_until_valid(
    prompt: Prompt, ask: Callable[[Prompt], Answer], read: Callable[[Answer], T]
) -> T:
    """Ask again, with the reason and all that was typed, until `read` accepts the answer."""
    while True:
        answer = ask(prompt)
        try:
            return read(answer)
        except (InstrumentError, RunFault):
            raise
        except CreepageError as error:
            kept = (replace(f, default=answer.values.get(f.name, "")) for f in prompt.fields)
            prompt = replace(prompt, fields=tuple(kept), error=str(error))


def amount(text: str, unit: str, what: str, *, zero: bool = False) -> float:
    """A typed quantity that cannot be negative, nor zero unless that is allowed."""
    value = parse_quantity(text, unit, what)
    if value < 0 or (value == 0 and not zero):
        raise CreepageError(f"The {what} must be more than zero, not {text}.")
    return value
