"""Reading a reply in any of the ways that instruments write it. None means that it is not one."""

import re
from collections.abc import Iterable

from instruments.link import to_number

_WITH_HEADER = re.compile(r"(:?[*A-Za-z][\w:]+) +(.+)", re.DOTALL)
_QUOTED = re.compile(r"""(["'])([^"']*)\1""")
_WITH_UNIT = re.compile(r"(.*?[0-9.]) ?(MA|[nNuUmMkKG])?(V|[sS]|H[zZ]|Sa/s|pts| ?SAMPLE)?")
_PREFIXES = {"N": 1e-9, "U": 1e-6, "K": 1e3, "MA": 1e6, "G": 1e9}
_FLAG_WORDS = {"ON": True, "TRUE": True, "OFF": False, "FALSE": False}
#: Visual Basic, which LeCroy's scopes speak, writes true as -1.
_FLAG_NUMBERS: dict[float | None, bool] = {0: False, 1: True, -1: True}


def value_in(reply: str, query: str) -> str:
    """The reply without its quotes or the query's header. Another query's header stays."""
    labelled = _WITH_HEADER.fullmatch(reply := reply.strip())
    if labelled and _same_header(labelled[1], query.partition("?")[0]):
        reply = labelled[2]
    quoted = _QUOTED.fullmatch(reply)
    return quoted[2].strip() if quoted else reply


def to_quantity(text: str) -> float | None:
    """A number that may carry a prefix and a unit, such as `1.00GSa/s` or `70K`."""
    match = _WITH_UNIT.fullmatch(text)
    if match is None or (number := to_number(match[1])) is None:
        return None
    prefix, unit = match[2] or "", match[3]
    if prefix.upper() == "M":  # SCPI writes millivolts as MV, and milliseconds as MS
        return number * (1e-3 if prefix == "m" or unit in ("V", "s", "S") else 1e6)
    return number * _PREFIXES.get(prefix.upper(), 1)


def to_flag(text: str) -> bool | None:
    return _FLAG_WORDS.get(text.upper(), _FLAG_NUMBERS.get(to_number(text)))


def to_word(text: str, words: Iterable[str]) -> str | None:
    """The short form of the word that `text` spells. Give words as a manual does: `CHANnel1`."""
    return next((short_form(word).upper() for word in words if spells(text, word)), None)


def short_form(word: str) -> str:
    return re.sub(r"(?<=[A-Z])[a-z]+", "", word)


def spells(text: str, word: str) -> bool:
    """Whether `text` is the short form, the long form or one between them, in any case."""
    pattern = re.sub(r"(?<=[A-Z])[a-z]+", _any_beginning, re.escape(word))
    return bool(re.fullmatch(pattern, text.strip(), re.IGNORECASE))


def _any_beginning(tail: re.Match[str]) -> str:
    return f"(?:{'|'.join(tail[0][:end] for end in range(len(tail[0]) + 1))})"


def _same_header(one: str, other: str) -> bool:
    """A short header has the long one's letters in order: `HOR:SCA`, `HORIZONTAL:MAIN:SCALE`."""
    short, long = sorted((name.upper().replace(":", "") for name in (one, other)), key=len)
    letters = iter(long)
    return all(letter in letters for letter in short)
