"""What each correction changed."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from app.report.content.blocks import Block, Heading, Text
from app.report.content.snapshot import grouped
from calibration.readings import describe_compensation
from calibration.register import when
from creepage.campaign.key_words import describe_key, describe_value
from creepage.campaign.records import Amendment
from creepage.conductivity import Compensation
from creepage.overvoltage import describe_curve
from creepage.text_table import TextTable

#: These only hold other values, so their names would add nothing.
_HOLDERS = ("inputs", "value", "summary", "details", "")


def amendments(made: Sequence[Amendment]) -> Iterator[Block]:
    """A table for each correction, in which records that changed alike share a row."""
    yield Heading("Amendments")
    if not made:
        yield Text("None.")
    for (operator, reason), run in groupby(made, lambda each: (each.operator, each.reason)):
        together = list(run)
        changes = {
            str(record): "\n".join(line for each in own for line in _lines(each))
            for record, own in grouped(together, lambda each: each.record).items()
        }
        rows = [(", ".join(ids), str(text)) for text, ids in grouped(changes, changes.get).items()]
        yield Text(f"{when(together[0].at)}, {operator}: “{reason}”")
        yield TextTable(("Records", "Change"), rows)


def _lines(change: Amendment) -> Iterator[str]:
    for line in _changes("", change.field, change.old, change.new):
        yield line[0].upper() + line[1:]


def _changes(within: str, key: str, old: Any, new: Any) -> Iterator[str]:
    """A line for each part of the value that changed. `within` names what holds the key."""
    if old == new or (key == "raw" and new.startswith(old)):
        return
    name = ", ".join(filter(None, (within, describe_key(key))))
    if key == "flags":
        yield from (f"flag lifted: {flag}" for flag in old if flag not in new)
        yield from (f"flag added: {flag}" for flag in new if flag not in old)
    elif key == "surfaces" and len(old or ()) == len(new or ()):
        for before, after in zip(old, new, strict=True):
            yield from _changes(before["name"], "", before, after)
    elif isinstance(old, dict) and isinstance(new, dict) and key != "compensation":
        for inner in old | new:
            holder = within if key in _HOLDERS else name
            yield from _changes(holder, inner, old.get(inner), new.get(inner))
    else:
        yield f"{name}: {_words(key, old)} → {_words(key, new)}"


def _words(key: str, value: Any) -> str:
    if key == "compensation":
        return describe_compensation(value and Compensation(**value))
    if key == "overvoltage_curve" and value:
        return describe_curve(value)
    return when(value) if key == "at" and value else describe_value(key, value)
