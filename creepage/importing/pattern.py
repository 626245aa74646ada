"""Name patterns: the facts that a file's path gives, such as `{specimen}/{voltage_kv}kV_{}.csv`."""

import re
import unicodedata
from dataclasses import dataclass

from creepage.errors import CreepageError
from creepage.importing.columns import COLUMNS, RATIOS, named_column
from creepage.importing.headings import is_unit_of_kind
from creepage.importing.known import CLEAN, folded

_LETTERS = r"(?:[^\W\d_]|[%°])"
#: Names often have a p for the decimal point. The number is taken whole or not at all.
_NUMBER = r"(?:[0-9]+(?:[.,p][0-9]+)?|(?<![0-9])\.[0-9]+)(?:e[-+]?[0-9]{1,2})?(?![0-9])"
_NOT_INSIDE_NUMBER = r"(?<![0-9.])(?<![0-9][,p])(?<![0-9]e-)"
#: A dash before a temperature is a minus sign only where it cannot be a separator.
_MINUS = r"(?:−|(?<![^-_ /(=])-)?"
_ENDS_IN_T = re.compile(r"(?i)(?<![^\W\d_])t(emp(erature)?)?$")
_DATE = (
    r"(?:(?:19|20)[0-9]{2}(?:[-_./][0-9]{1,2}[-_./][0-9]{1,2}|[0-9]{4})"
    r"|[0-9]{1,2}[-_.][0-9]{1,2}[-_.][0-9]{4})"
    r"(?:[-_ t]?[0-9]{2}(?:[-_.:h]?[0-9]{2}){1,2})??(?![0-9])"
)
_REFERENCE = re.compile(r"(?i)(?<![^\W\d_])(?<!not[-_ ])(clean|ref|reference)(?![^\W\d_])")
_LABELS = ("coating", "esdd_mg_cm2", "class")


@dataclass(frozen=True)
class _Field:
    column: str
    #: The unit that the field's name gives, as in {voltage_v}; mostly empty.
    unit: str
    #: Whether it comes straight after a {}, so that only its own form shows where it starts.
    follows_skip: bool

    @property
    def is_number(self) -> bool:
        return bool(COLUMNS[self.column].unit) or self.column in RATIOS


@dataclass(frozen=True)
class NameFacts:
    """The `cells` and `faults` of a `TypedRow`."""

    cells: dict[str, str]
    faults: dict[str, str]


class NamePattern:
    """Letter case does not matter. Where a path fits in several ways, earlier texts are shorter."""

    def __init__(self, text: str) -> None:
        plain = unicodedata.normalize("NFC", text.strip()).replace("\\", "/").removeprefix("./")
        parts = re.split(r"\{([^{}]*)\}", re.sub(r"(\{\})+", "{}", plain))
        literals, names = parts[::2], [name.strip() for name in parts[1::2]]
        if not plain or re.search("[{}]", "".join(literals)):
            raise CreepageError(
                f"The pattern {text!r} is empty, or has a brace with no partner. Write it like"
                " {specimen}/{coating}_{voltage_kv}kV_{}.csv."
            )
        if re.search("[*?]", "".join(literals)):
            raise CreepageError(f"The pattern {text!r} has * or ?. Write {{}} for text to skip.")
        touching = [place > 0 and not literals[place] for place in range(len(names))]
        fields = [
            _Field(*named_column(name), touches) if name else None
            for name, touches in zip(names, touching, strict=True)
        ]
        expression = re.escape(literals[0])
        for place, field in enumerate(fields):
            if touching[place] and not _can_touch(fields[place - 1], field):
                raise CreepageError(
                    f"In the pattern {text!r}, nothing shows where {{{names[place - 1]}}} ends."
                    " Add the text that follows it."
                )
            expression += _expression(field) + re.escape(literals[place + 1])
        self._fields = [field for field in fields if field]
        self._expression = re.compile(expression, re.IGNORECASE)

    def facts(self, path: str) -> NameFacts | None:
        """None if the path, which has / between its parts, does not match."""
        match = self._expression.fullmatch(unicodedata.normalize("NFC", path))
        if not match:
            return None
        cells: dict[str, str] = {}
        faults = {}
        for group, field in enumerate(self._fields, 1):
            column, cell = field.column, match[group].strip()
            if field.is_number:
                cell = cell.replace("−", "-")
                cell = _number_text(field, cell, match.string[match.end(group) :])
            elif column == "date":
                cell = _date_text(cell)
            if column == "esdd_mg_cm2" and re.fullmatch(r"0+[1-9][0-9]*( .*)?", cell):
                faults[column] = f"the ESDD {cell} lacks its decimal point. Write it like 0.05."
            if column == "esdd_mg_cm2" and cell == "0" and (cut := _skipped_digits(match, group)):
                faults[column] = (
                    f"the ESDD 0{cut} may be 0.{cut[1:]}, or 0. Write it like 0.05, or as clean."
                )
            if column == "voltage_kv" and (whole := _skipped_whole_part(match, group)):
                faults[column] = (
                    f"the voltage may be {whole}.{cell}, or {cell}. Write it like 12.5, or give"
                    f" the {whole} a column in the pattern, such as {{note}}."
                )
            if column == "temperature" and _has_doubtful_dash(match, group, field.follows_skip):
                size = cell.removeprefix("-")
                faults[column] = (
                    f"the temperature may be -{size.split()[0]} or {size}. If the dash only"
                    " separates, put it in the pattern. If it is a minus, write it like _-5C."
                )
            if folded(cells.setdefault(column, cell)) != folded(cell):
                faults[column] = f"the path gives {column} as both {cells[column]} and {cell}."
        return NameFacts(cells, faults)


def names_reference(path: str, cells: dict[str, str]) -> bool:
    """Whether a file with no label of any kind calls itself clean, ref or reference."""
    return not any(map(cells.get, _LABELS)) and bool(_REFERENCE.search(path))


def _skipped_digits(match: re.Match[str], group: int) -> str:
    """Such as the _05 of 0_05, unless the next column starts with them."""
    end = match.end(group)
    digits = re.match(rf"[-_](0[0-9]+|[0-9]+(?![0-9]|[.,p][0-9]|{_LETTERS}))", match.string[end:])
    is_taken = group < match.re.groups and match.start(group + 1) == end + 1
    return digits[0] if digits and not is_taken else ""


def _skipped_whole_part(match: re.Match[str], group: int) -> str:
    """Such as the 12 of 12_5kV, unless another column has taken it."""
    start = match.start(group)
    whole = re.search(r"(?:^|[-_/ ])([1-9][0-9]?)_$", match.string[:start])
    is_taken = group > 1 and match.end(group - 1) == start - 1
    return whole[1] if whole and not is_taken and re.fullmatch(r"5\D*", match[group]) else ""


def _has_doubtful_dash(match: re.Match[str], group: int, follows_skip: bool) -> bool:
    """Such as that of 10kV-25C taken as a minus sign, or that of T-25C skipped as a separator."""
    before = match.string[: match.start(group)]
    if match[group].startswith("-"):
        return bool(re.search(r"[^-_ /(=]$", before)) and not _ENDS_IN_T.search(before)
    return follows_skip and before.endswith("-") and bool(_ENDS_IN_T.search(before[:-1]))


def _can_touch(before: _Field | None, field: _Field | None) -> bool:
    """Only a number or a date shows by itself where it starts and ends."""
    kept = [each for each in (before, field) if each]
    return len(kept) == 1 and (kept[0].is_number or kept[0].column == "date")


def _expression(field: _Field | None) -> str:
    if not field:
        return "[^/]*?"
    start = _NOT_INSIDE_NUMBER if field.follows_skip else ""
    if field.column == "date":
        return f"{start}({_DATE})"
    if not field.is_number:
        return "([^/]+?)"
    sign = (_MINUS if field.follows_skip else "[-−]?") if field.column == "temperature" else ""
    word = f"|{CLEAN}" if field.column == "esdd_mg_cm2" else ""
    return f"{start}({sign}{_NUMBER}(?: ?{_LETTERS}+?)??{word})"


def _number_text(field: _Field, cell: str, rest: str) -> str:
    """With the unit that follows it in the name: `{shunt_ohm}k` must not read 10k as 10 Ω."""
    parts = re.fullmatch(rf"(?i)(-?{_NUMBER})(.*)", cell)
    if not parts:
        return cell
    number, own = re.sub("[,pP]", ".", parts[1]), parts[2].strip()
    following = re.match(rf" ?({_LETTERS}*)", parts[2] + rest)
    letters = following[1] if following else ""
    kind = COLUMNS[field.column].unit
    for unit in (letters, f"{letters}ohm", f"{letters}/cm2") if letters and kind else ():
        if is_unit_of_kind(unit, kind):
            return f"{number} {unit}"
    return f"{number} {own or field.unit}".rstrip()


def _date_text(cell: str) -> str:
    """With the separators that `parse_date` knows."""
    parts = re.fullmatch(
        r"(?i)([0-9]{4})([0-9]{2})([0-9]{2})(.*)|([0-9]+)[-_./]([0-9]+)[-_./]([0-9]{4}|[0-9]{1,2})(.*)",
        cell,
    )
    *day, clock = [part for part in parts.groups() if part is not None] if parts else [cell, ""]
    mark = "." if re.match(r"[0-9]{1,2}\.", cell) else "-"
    return f"{mark.join(day)} {':'.join(re.findall('[0-9]{2}', clock))}".rstrip()
