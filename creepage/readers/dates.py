"""Dates as spreadsheets write them."""

import re
from collections.abc import Iterable
from datetime import datetime

from dateutil import parser

from creepage.errors import CreepageError
from creepage.readers.cells import quoted

_YEAR_LAST = re.compile(r"([0-9]{1,2})([-/.]) ?([0-9]{1,2})\2 ?[0-9]{4}\b")
_YEAR_FIRST = re.compile(r"[0-9]{4}([-/.])[0-9]{1,2}\1[0-9]{1,2}(?![0-9])")
_MONTH_NAMED = re.compile(
    r"(?i)(?=.*\b[0-9]{4}\b).*(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)"
)
_FIX = "Write it year first, like 2025-01-31 or 2025-01-31 14:30."


def day_first(cells: Iterable[str]) -> bool | None:
    """Whether a column of dates puts the day before the month; None if it does not show."""
    shown = set()
    for date in filter(None, map(_YEAR_LAST.match, cells)):
        if int(date[3]) > 12:
            shown.add(False)
        elif int(date[1]) > 12 or date[2] == ".":
            shown.add(True)
    return shown.pop() if len(shown) == 1 else None


def parse_date(text: str, column_is_day_first: bool | None) -> datetime:
    """A date with no time is at midnight, and one with no zone is in this computer's."""
    first: bool | None = False
    if date := _YEAR_LAST.match(text):
        first = column_is_day_first
        if first is None and int(date[1]) != int(date[3]) and max(map(int, date.group(1, 3))) <= 12:
            raise CreepageError(f"{quoted(text)} could be day first or month first. {_FIX}")
    try:
        if len(text) > 60 or not (date or _YEAR_FIRST.match(text) or _MONTH_NAMED.match(text)):
            raise ValueError
        # A missing part is taken from the default, so two different defaults reveal it.
        one, other = (
            parser.parse(text, default=default, dayfirst=bool(first), tzinfos=_offset)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))  # noqa: DTZ001
        )
        if one != other:
            raise ValueError
        return one.astimezone()
    except (ValueError, ArithmeticError, OSError):
        raise CreepageError(f"{quoted(text)} is not a whole date. {_FIX}") from None


def _offset(zone: str | None, seconds: int | None) -> int | None:
    if zone and seconds is None:
        raise ValueError  # IST and CST each name several zones.
    return seconds
