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

#: A meter moves between these by itself, so none can be taken for granted.
CONDUCTIVITY_UNITS = ("µS/cm", "mS/cm", "mS/m", "S/m")
UNIT_CHOICES = (
    CONDUCTIVITY_UNITS,
    ("V", "kV"),
    ("µA", "mA", "A", "kA"),
    ("Ω", "kΩ", "MΩ"),
    ("Hz", "kHz", "MHz"),
    ("µs", "ms", "s", "min", "h", "days"),
    ("°C", "°F"),
    ("mg", "g", "kg"),
    ("ml", "l"),
    ("mm", "cm", "m"),
    ("mm²", "cm²", "m²"),
    ("µg/cm²", "mg/cm²"),
)


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    default: str = ""
    #: Examples of what to type.
    hint: str = ""
    choices: tuple[str, ...] = ()
    #: Makes it a quantity. The window offers this unit first, among those of `UNIT_CHOICES`.
    unit: str = ""
    #: The name under which its last value is kept, to be offered again. Never for a reading.
    repeats: str = ""

    @property
    def units(self) -> tuple[str, ...]:
        return next((units for units in UNIT_CHOICES if self.unit in units), (self.unit,))


def usual_amount(name: str, label: str, usual: float, unit: str, repeats: bool = True) -> Field:
    """What a recipe asks for. Another amount is offered again only while the recipe's stands."""
    default = f"{usual:.12g} {unit}"
    return Field(name, label, default, unit=unit, repeats=f"{name} in place of {default}" * repeats)


#: A conductivity meter's reading.
READING = (
    Field("conductivity", "Conductivity", hint="702 µS/cm", unit="µS/cm"),
    Field("temperature", "Temperature", hint="23.5 C", unit="°C"),
    Field(
        "compensation", "Meter compensation", hint="off, or 2.1 %/C at 25 C", repeats="compensation"
    ),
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
    #: The part of `text` that must stand out.
    caution: str = ""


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
