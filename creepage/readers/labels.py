"""The names and units of columns and channels, as makers and people write them."""

import re
import unicodedata
from dataclasses import dataclass

from creepage.errors import CreepageError
from creepage.readers.cells import key

#: What a letter becomes if it was not saved as UTF-8.
UNREADABLE = "\ufffd"

# An unreadable prefix is most often µ. Russian recorders use Cyrillic letters.
_PREFIXES = {
    1.0: [""],
    1e3: ["k", "kilo", "к"],
    1e-3: ["m", "milli", "м"],
    1e-6: ["u", "μ", UNREADABLE, "micro", "мк"],
    1e-9: ["n", "nano"],
    1e-12: ["p", "pico"],
}
_BASES = {
    "V": "v volt volts vrms в",
    "A": "a amp amps ampere amperes arms а",
    "s": "s sec secs second seconds sekunde sekunden с",
}
_UNITS = {
    prefix + spelling: (base, scale)
    for base, spellings in _BASES.items()
    for spelling in spellings.split()
    for scale, prefixes in _PREFIXES.items()
    for prefix in prefixes
    if prefix + spelling not in ("pa", "ks", "кс")
} | {
    spelling: ("s", scale)
    for scale, spellings in {60.0: "min mins minute minutes", 3600.0: "h hr hour hours"}.items()
    for spelling in spellings.split()
}
_NO_UNIT = {"", "value", "unknown", "none", "sequence", "u"}
_FREQUENCY = re.compile(r"(?i)[kmg]?hz|hertz")
_TIME = re.compile(
    r"(elapsed|relative|rel|sample|test)?(time|zeit|temps|tiempo|tempo|elapsed)"
    r"(stamps?|s|axis|values?|elapsed|[0-9]|ch[0-9])?|t[0-9]?|x|xaxis|xvalue|время|时间"
)
CHANNEL = re.compile(r"(?i)(c|ch|chan|channel|kanal) ?[0-9a-d]\b.*")
#: Such as "timebase=40(ms)" or "Range 2 V". The unit is the setting's, and not a column's.
SETTING_WITH_VALUE = re.compile(
    r"(?i)(?:(?<!ch)(?<!channel)[=:]|(?:base|range|scale|offset|delay) )"
    r" ?[-+]?[0-9][0-9.,e+-]* ?(?:[(\[][^()\[\]]*[)\]]|[^\s()\[\]]*)$"
)
_BRACKETS = re.compile(r"(.*?)[(\[]([^()\[\]]*)[)\]]")
_SUFFIX = re.compile(
    r"(?i)(.*?)(?:(?:^| )in |[_/, ]+|(?<=^ch\d)|(?<=^math\d))"
    r"([^\s_/,]+?)(?:[ _](?:rms|pk|peak))?"
)
#: A unit inside a label, as in "I (A) CH1" and "mv_shunt", or joined to its end, as in "leakmA".
_INNER = re.compile(
    r"(?<=[(\[])[VA](?=[)\]])|(?<![^\W_])(?i:[muμ][va])(?=[ _)\]]|$)"
    r"|(?:(?<=[A-Za-z])|(?<=[A-Za-z][-.]))(?:[muμ][VA]|kV)$"
)
#: As in "tms", "Time-ms", "time_ms_rel" and "ms_time".
_TIME_WITH_UNIT = re.compile(
    r"(?i)(?:time|zeit|t)[-._ ]?([muμn]s(?:ec)?)(?:[-._ ]\w+)?|([muμn]s(?:ec)?)[-._ ]?time"
)


@dataclass(frozen=True)
class Unit:
    """`symbol` is V, A, s, Hz, any other unit as it was labelled, or None."""

    symbol: str | None = None
    scale: float = 1.0


@dataclass(frozen=True)
class Label:
    name: str = ""
    unit: Unit = Unit()

    @property
    def names_time(self) -> bool:
        return bool(_TIME.fullmatch(key(self.name)))


def unit_of(label: str) -> Unit:
    label = _tidy(label).strip("()[] ")
    if spaced := re.fullmatch(r"(?i)([mukμ]) ([avs])", label):
        label = spaced[1] + spaced[2]
    if label == "MV":
        raise CreepageError("the unit 'MV' could be millivolts or megavolts. Write mV, V or kV.")
    if known := _UNITS.get(re.sub(r"[ _](rms|pk|peak|ac|dc)$", "", label.casefold())):
        return Unit(*known)
    if _FREQUENCY.fullmatch(label):
        return Unit("Hz")
    if label.casefold() == "voltage":  # In the row of units of early Rigol scopes.
        return Unit("V")
    is_sign = label == "%" or UNREADABLE in label
    return Unit(None if key(label) in _NO_UNIT and not is_sign else label)


def is_unit(label: str) -> bool:
    """Whether a cell can only be a unit, and so belongs to a row of units."""
    label = _tidy(label)
    bracketed = (parts := _BRACKETS.fullmatch(label)) and not parts[1]
    return bool(bracketed) or _is_known(label) or label.casefold() == "sequence"


def split_label(label: str) -> Label:
    """The name and unit in "Time (ms)", "current_mA", "C1 in V", "I/mA", "CH1V" or "Volts"."""
    label = re.sub(r"\{(\w+)\}$", _in_brackets, _tidy(label).lstrip("#% "))
    label = re.sub(r"(?i)(?<=\w[ _][mukμ])[ _](?=[avs]$)", "", label)  # "Current m A".
    if setting := SETTING_WITH_VALUE.search(label):
        inner = _INNER.search(label[: setting.start()])
        return Label(label, unit_of(inner[0]) if inner else Unit())
    if parts := _BRACKETS.fullmatch(label):
        if CHANNEL.fullmatch(parts[2]) and key(parts[1]) == "x":
            return Label(parts[2])
        return Label(parts[1].strip(" _/") or label, unit_of(parts[2]))
    if (parts := _SUFFIX.fullmatch(label)) and _is_known(parts[2]):
        name, unit = parts[1], unit_of(parts[2])
        # Channel A and phase_a are not in amperes, nor is I_min in minutes.
        if parts[2] in ("A", "a"):
            is_name = not re.search(r"(?i)curr|leak|strom|^i|^(ch|math)\d.$| in ", label)
        else:
            is_name = unit.scale >= 60 and unit.symbol == "s" and not Label(name).names_time
        if not is_name:
            return Label(name or label, unit)
    if time := _TIME_WITH_UNIT.fullmatch(label):
        return Label("time", unit_of(time[1] or time[2]))
    if inner := _INNER.search(label):
        return Label(label, unit_of(inner[0]))
    return Label(label, unit_of(label) if _is_known(label) and label not in "AaHh" else Unit())


def number_with_unit(text: str) -> float | None:
    """A setting such as "2e-05", "0.40uS" or "100 MSa/s", in the unit with no prefix."""
    parts = re.fullmatch(r"([-+]?[0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]+)?)\s*(\S*)", _tidy(text))
    if not parts or re.fullmatch(r"[1-9][0-9]{0,2},000", parts[1]):
        return None
    number = float(parts[1].replace(",", "."))
    if rate := re.fullmatch(r"(?i)([kmg]?)(hz|sa?/s|sps)", parts[2]):
        return number * 1e3 ** ["", "k", "m", "g"].index(rate[1].lower())
    return number * unit_of(parts[2]).scale if not parts[2] or _is_known(parts[2]) else None


def _in_brackets(braces: re.Match[str]) -> str:
    return f"({braces[1]})" if _is_known(braces[1]) else braces[0]


def _is_known(label: str) -> bool:
    return label.casefold() in _UNITS or bool(_FREQUENCY.fullmatch(label))


def _tidy(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label[:200]).replace("\0", "").split())
