"""Numbers and quantities as people type them.

pint converts and checks dimensions, but never sees the user's text: it would read "1,5 kV" as
15 kV, "29 C" as coulombs and "ms/cm" as a time per length.
"""

import math
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product
from typing import TYPE_CHECKING, Any

from creepage.errors import CreepageError
from creepage.readers.cells import quoted

if TYPE_CHECKING:
    from pint import Unit, UnitRegistry
    from pydantic import BeforeValidator

MAX_CHARACTERS = 100

# Our own short list, because pint's default registry is slow to build.
_DEFINITIONS = """
p- = 1e-12
n- = 1e-9
u- = 1e-6
m- = 1e-3
c- = 1e-2
d- = 1e-1
k- = 1e3
M- = 1e6
G- = 1e9
meter = [length] = m
second = [time] = s
gram = [mass] = g
ampere = [current] = A
volt = [voltage] = V
percent = [share]
kelvin = [temperature]; offset: 0 = K
degC = kelvin; offset: 273.15
degF = 5 / 9 * kelvin; offset: 233.15 + 200 / 9
inch = 0.0254 * meter
liter = 0.001 * meter ** 3 = l
cc = 0.001 * liter
minute = 60 * second = min
hour = 60 * minute = h
day = 24 * hour
hertz = 1 / second = Hz
ohm = volt / ampere
siemens = ampere / volt = S
"""

#: Unit → the prefixes that a lab puts before it, and the other ways in which it is written.
_SPELLINGS = {
    "m": ("umcdk", "meter meters metre metres"),
    "inch": ("", "in inches"),
    "l": ("umcd", "L liter liters litre litres"),
    "cc": ("", "ccm"),
    "g": ("umk", "gram grams"),
    "s": ("pnum", "sec secs second seconds"),
    "min": ("", "mins minute minutes"),
    "h": ("", "hr hrs hour hours"),
    "day": ("", "d days"),
    "Hz": ("mkMG", "hertz"),
    "A": ("numk", "Arms amp amps ampere amperes"),
    "V": ("umkM", "Vrms volt volts"),
    "ohm": ("mkMG", "Ω Ohm ohms Ohms"),
    "S": ("numd", "mho mhos siemens"),
    "percent": ("", "% %RH"),
    "K": ("", "kelvin"),
    "degC": ("", "C °C oC celsius °celsius"),
    "degF": ("", "F °F oF fahrenheit °fahrenheit"),
    "delta_degC": ("", ""),
}
_PREFIX_WORDS = {"u": "micro", "m": "milli", "c": "centi", "k": "kilo", "M": "mega"}

#: Applied in order to a unit's text, after Unicode normalisation.
_REWRITES = (
    ("[μΜ]", "u"),  # The second is µ in capitals, and no Latin M.
    ("−", "-"),
    (r"(?i)(?:°|\u030a|\bdeg(?:rees?)?\.?) *", "°"),
    (r"(?i) +(rms|rh)\b", r"\1"),
    (r"(?i)sq\.? *([a-z]+)", r"\g<1>2"),
    (r"Sa?/s$", "Hz"),
    (r"\^|\*\*", ""),
    (r" */ *| per ", " /"),
    (r"[·⋅*.]", " "),
)

_GROUP_MARKS = " '’\u00a0\u2009\u202f"
_QUANTITY = re.compile(rf"([-+−]?[0-9.,][0-9.,{_GROUP_MARKS}]*(?:[eE][-+−]?[0-9]+)?)(.*)", re.S)
_NUMBER = re.compile(
    rf"""(?P<sign>[-+]?)
    (?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?P<group>[.,{_GROUP_MARKS}])[0-9]{{3}}(?:(?P=group)[0-9]{{3}})*)
    (?:(?!(?P=group))[.,](?P<fraction>[0-9]*))?
    (?P<exponent>[eE][-+]?[0-9]+)?""",
    re.VERBOSE,
)


def parse_number(text: str) -> float:
    """Read a decimal point or comma, and digit groups. "1,413" could be either, and is refused."""
    typed = text.strip().replace("−", "-")
    if re.fullmatch(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}", typed):
        raise CreepageError(
            f"{typed!r} is ambiguous. Write {typed.replace(',', '')} or {typed.replace(',', '.')}."
        )
    parts = _NUMBER.fullmatch(typed) if len(typed) <= MAX_CHARACTERS else None
    if not parts or not (parts["whole"] or parts["fraction"]):
        raise CreepageError(f"{quoted(text)} is not a number. Write it like 12.5 or 12,5.")
    whole = re.sub("[^0-9]", "", parts["whole"])
    number = float(f"{parts['sign']}{whole}.{parts['fraction'] or ''}{parts['exponent'] or ''}")
    return _finite(number, text)


def parse_quantity(text: str, unit: str, what: str = "") -> float:
    """The value in `unit` of a number typed with its own unit. `what` opens any message.

    Ask for "delta_degC" to read a difference of temperature, such as a tolerance.
    """
    try:
        return _convert(text, unit)
    except CreepageError as error:
        if not what:
            raise
        raise CreepageError(f"{what[0].upper()}{what[1:]}: {error}") from None


def optional_quantity(text: str | None, unit: str, what: str = "") -> float | None:
    """None where nothing was typed."""
    return parse_quantity(text, unit, what) if text and text.strip() else None


def in_unit(unit: str) -> "BeforeValidator":
    """For a pydantic field. A bare number is already in `unit`; text may name another."""
    from pydantic import BeforeValidator  # Slow to load, and the file readers do without it.

    return BeforeValidator(InUnit(unit))


@dataclass(frozen=True)
class InUnit:
    """What `in_unit` validates with. A form finds a field's unit here."""

    unit: str

    def __call__(self, value: Any) -> Any:
        if isinstance(value, bool):
            raise CreepageError(f"Give a number of {_shown(self.unit)}, not true or false.")
        if not isinstance(value, str):
            return value
        parts = _QUANTITY.fullmatch(value.strip())
        return _convert(value, self.unit) if parts and parts[2] else parse_number(value)


def same_unit(typed: str, unit: str) -> bool:
    """Whether `typed` is a way to write `unit`, as "uS / cm" is for "µS/cm"."""
    if _factors(typed) == _factors(unit):  # This saves loading pint.
        return True
    try:
        source, target = _resolve(typed, unit)
    except CreepageError:
        return False
    return bool(source == target)


def require_between(value: float, low: float, high: float, unit: str, what: str) -> float:
    """Refuse a value that no lab could have measured, and NaN."""
    if not low <= value <= high:
        span = f"{low:g} to {high:g} {unit}".rstrip()
        raise CreepageError(
            f"{what} of {f'{value:g} {unit}'.rstrip()} is not plausible: it must be from {span}."
            " Check the number and its unit."
        )
    return value


def _convert(text: str, unit: str) -> float:
    parts = _QUANTITY.fullmatch(text.strip()) if len(text) <= MAX_CHARACTERS else None
    if not parts:
        raise CreepageError(
            f"{quoted(text)} is not a number and a unit. Write it like '12.5 {_shown(unit)}'."
        )
    number = parse_number(parts[1].strip())
    if not parts[2]:
        raise CreepageError(
            f"{quoted(text)} has no unit. Add the one it was read in, such as {_shown(unit)}."
        )
    if parts[2] == unit:  # This saves loading pint.
        return number
    source, target = _resolve(parts[2], unit)
    if source == target:
        return number
    # Rounding drops the last bit that a conversion leaves, so that 77 °F is 25 °C exactly.
    return _finite(float(f"{_registry().convert(number, source, target):.13g}"), text)


@lru_cache(maxsize=256)
def _resolve(typed: str, unit: str) -> tuple["Unit", "Unit"]:
    """The meaning of `typed` that has the dimension of `unit`. Letter case only breaks a tie."""
    if typed in ("k", "K", "M") and unit.endswith(("Ω", "ohm")):  # As resistors are marked.
        typed += "Ω"
    wanted, given = _factors(unit), _factors(typed)
    target = next(reading for reading, exact in _readings(wanted) if exact)
    readings = _readings(given) if len(given) == len(wanted) else []
    fitting = [pair for pair in readings if pair[0].dimensionality == target.dimensionality]
    found = {reading for reading, exact in fitting if exact} or {pair[0] for pair in fitting}
    if len(found) > 1:
        raise CreepageError(f"{typed!r} is ambiguous. Write m for milli and M for mega.")
    if not found:
        advice = f"Use {_shown(unit)} or one like it."
        if "S/" in unit and re.fullmatch("(?i)[muµμ]S", typed):  # As a meter's display has it.
            advice = f"Did you mean {typed}/cm?"
        raise CreepageError(f"{typed!r} is not a unit of the right kind. {advice}")
    source = found.pop()
    if unit == "delta_degC" and str(source) in ("degC", "degF"):
        source = _registry().Unit(f"delta_{source}")
    return source, target


def _factors(typed: str) -> list[str]:
    """For "µS / cm", "uS" and "/cm"."""
    text = unicodedata.normalize("NFKC", typed)
    for pattern, plain in _REWRITES:
        text = re.sub(pattern, plain, text)
    return text.split()


def _readings(factors: list[str]) -> list[tuple["Unit", bool]]:
    """Each unit that the factors could mean, and whether the letter case matches exactly."""
    choices = []
    for word in factors:
        factor = re.fullmatch(r"(/?)([^-/0-9]+)(-?[1-3])?", word)
        if not factor:
            return []
        power = int(factor[3] or 1) * (-1 if factor[1] else 1)
        known = _symbols().get(factor[2].casefold(), [])
        choices.append([(f"{name} ** {power}", written == factor[2]) for written, name in known])
    return [
        (_registry().Unit(" * ".join(term for term, _ in terms)), all(same for _, same in terms))
        for terms in product(*choices)
    ]


@cache
def _symbols() -> dict[str, list[tuple[str, str]]]:
    """Folded spelling → (spelling, pint's name) of each unit that is written so."""
    symbols = defaultdict(list)
    for name, (prefixes, others) in _SPELLINGS.items():
        for spelling, prefix in product([name, *others.split()], ["", *prefixes]):
            for written in {prefix, _PREFIX_WORDS.get(prefix, prefix)}:
                symbols[(written + spelling).casefold()].append((written + spelling, prefix + name))
    return symbols


@cache
def _registry() -> "UnitRegistry[float]":
    import pint  # Slow to load, and many commands convert no unit.

    return pint.UnitRegistry(_DEFINITIONS.splitlines())


def _finite(number: float, text: str) -> float:
    if not math.isfinite(number):
        raise CreepageError(f"{quoted(text)} is too large. Check its exponent.")
    return number


def _shown(unit: str) -> str:
    names = {"degC": "°C", "delta_degC": "K", "percent": "%", "S/m": "µS/cm"}
    return names.get(unit, unit.replace("^", ""))
