"""A scope's settings: how each is written, asked for and recognised in the reply."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from instruments.replies import short_form, spells, to_flag, to_quantity

Value = str | float | bool


def step_up(value: float, steps: Sequence[float] = (1, 2, 5)) -> float:
    """The least of `steps` × a power of ten that reaches `value`."""
    decade = math.floor(math.log10(value))
    ladder = (float(f"{step}e{power}") for power in (decade, decade + 1) for step in steps)
    return next(rung for rung in ladder if rung >= value * (1 - 1e-9))


@dataclass(frozen=True)
class Setting:
    """`header value` is written, and `header?` must then agree.

    Write a word as the manual does (`NORMal`): the capitals are sent, and either form may come
    back. A value with a comma need only appear in the reply. Where models differ, give a tuple:
    its values are tried in turn, and any will do.
    """

    header: str
    value: Value | tuple[Value, ...]
    #: The command, with `{}` for the value, and the query, where they are not the plain ones.
    write: str = ""
    ask: str = ""
    tolerance: float = 1e-3
    #: It leaves the numbers alone, so the capture goes ahead if the scope refuses or lacks it.
    optional: bool = False
    #: It changes the numbers, so it must agree, unless the model has no such setting.
    may_lack: bool = False
    #: Any larger number will do too.
    at_least: bool = False

    @property
    def query(self) -> str:
        return self.ask or f"{self.header}?"

    def command(self, attempt: int = 0) -> str:
        value = self._values[attempt % len(self._values)]
        return (self.write or f"{self.header} {{}}").format(_spelled(value))

    def agrees(self, reply: str) -> bool:
        return any(self._is(value, reply) for value in self._values)

    @property
    def _values(self) -> tuple[Value, ...]:
        return self.value if isinstance(self.value, tuple) else (self.value,)

    def _is(self, value: Value, reply: str) -> bool:
        if isinstance(value, bool):
            return to_flag(reply) is value
        if isinstance(value, str) and "," in value:
            wanted, fields = value.split(","), reply.split(",")
            starts = range(len(fields) - len(wanted) + 1)
            return any(all(map(spells, fields[start:], wanted)) for start in starts)
        wanted_number = to_quantity(value) if isinstance(value, str) else value
        if wanted_number is None:
            return spells(reply, str(value))
        if (number := to_quantity(reply)) is None:
            return False
        close = math.isclose(number, wanted_number, rel_tol=self.tolerance, abs_tol=1e-9)
        return close or (self.at_least and number > wanted_number)


def _spelled(value: Value) -> str:
    if isinstance(value, bool):
        return "ON" if value else "OFF"
    if isinstance(value, str):
        return short_form(value)
    return f"{value:.10g}"
