"""Which heading of a table means which column, and in what unit."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from creepage.errors import CreepageError
from creepage.readers.cells import key
from creepage.units import parse_quantity


@dataclass(frozen=True)
class Spelling:
    """How people head a column."""

    #: A regular expression for the heading without its unit. A space stands for any punctuation.
    start: str
    #: A unit of the column's kind; empty for text and plain numbers.
    unit: str = ""
    #: An unknown heading that matches this is refused. Ignoring it could change the results.
    suspect: str = ""

    def unit_in(self, heading: str) -> str | None:
        """Empty where the heading is the name alone; None where it is something else."""
        start = self.start.replace(" ", r"[\W_]*")
        plain = unicodedata.normalize("NFKC", heading).strip()
        parts = re.fullmatch(rf"(?i)(?:{start})[\s_.,/:(\[]*(?:in )?(?P<unit>.*?)[)\]]?", plain)
        if not parts or (parts["unit"] and not self.unit):
            return None
        unit = re.sub("(?i)pct", "%", parts["unit"]).replace("_per_", "/").replace("_", "/")
        return unit if not unit or is_unit_of_kind(unit, self.unit) else None


@dataclass(frozen=True)
class Heading:
    text: str
    #: Empty if the heading names none.
    unit: str


def is_unit_of_kind(unit: str, kind: str) -> bool:
    try:
        parse_quantity(f"1 {unit}", kind)
    except CreepageError:
        return False
    return True


def match_headings(
    headings: Sequence[str], spellings: Mapping[str, Spelling]
) -> tuple[dict[str, Heading], list[str]]:
    """Each column that is there → its heading; and the headings that mean none of them."""
    found: dict[str, Heading] = {}
    unused = []
    for text in filter(None, headings):
        units = {name: spelling.unit_in(text) for name, spelling in spellings.items()}
        meant = {name: unit for name, unit in units.items() if unit is not None}
        if not meant:
            unused.append(text)
        for name, unit in meant.items():
            if name in found:
                raise CreepageError(f"there is both {found[name].text!r} and {text!r}. Keep one.")
            found[name] = Heading(text, unit)
    for name, spelling in spellings.items():
        doubtful = [t for t in unused if spelling.suspect and re.search(spelling.suspect, key(t))]
        if doubtful and name not in found:
            raise CreepageError(
                f"the column {doubtful[0]!r} is not understood. If it is the {name}, call it that,"
                " with any unit in brackets. If not, rename it."
            )
    return found, unused
