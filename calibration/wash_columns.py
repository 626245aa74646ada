"""Which column of a wash log holds which reading, and in what unit."""

import re
import unicodedata
from pathlib import Path

from creepage.errors import CreepageError
from creepage.readers.cells import key
from creepage.readers.table import read_table
from creepage.units import parse_quantity

NEEDED = ("conductivity", "temperature", "volume", "compensation")
#: Each reading, as `TypedSurface` names it → a unit of its kind, and how its heading may start.
_READINGS = {
    "conductivity": ("S/m", "(sample )?conductivity|sample"),
    "temperature": ("degC", "(sample )?temp(erature)?"),
    "volume": ("ml", "(wash |water )?volume"),
    "compensation": ("", "(temp(erature)? )?compensation|atc"),
    "area": ("cm^2", "(washed |surface )?area"),
    "blank": ("S/m", "blank conductivity|conductivity blank|blank"),
    "blank_temperature": ("degC", "blank temp(erature)?|temp(erature)? blank"),
    "dilution": ("", "dilution( factor)?"),
    "filter_before": ("g", "filter before"),
    "filter_after": ("g", "filter after"),
}
#: An unknown heading that matches one of these is refused. Ignoring it could change the ESDD.
_SUSPECT_HEADINGS = {
    "area": "area",
    "blank": "blank",
    "blank_temperature": "blank.*temp|temp.*blank",
    "dilution": "^dil|dilut",
}


def wash_columns(path: Path) -> dict[str, tuple[str, str]]:
    """Each reading that the log has → its heading, and the unit in that heading, if any."""
    found: dict[str, tuple[str, str]] = {}
    unknown = []
    for heading in read_table(path, ["coating"]).headings:
        readings = {n: unit for n in _READINGS if (unit := _unit_in(heading, n)) is not None}
        if not readings:
            unknown.append(heading)
        for name, unit in readings.items():
            if name in found:
                both = f"{found[name][0]!r} and {heading!r}"
                raise CreepageError(f"{path.name} has both {both}. Keep one.")
            found[name] = heading, unit
    for name, pattern in _SUSPECT_HEADINGS.items():
        doubtful = [heading for heading in unknown if re.search(pattern, key(heading))]
        if doubtful and name not in found:
            raise CreepageError(
                f"{path.name}: the column {doubtful[0]!r} is not understood. If it is the"
                f" {name}, call it that, with any unit in brackets. If not, rename it."
            )
    for name in NEEDED:
        if name not in found:
            hint = "its unit in brackets or in each cell"
            if name == "compensation":
                hint = "the meter's temperature compensation: off, or such as 2.1 %/C at 25 C"
            raise CreepageError(f"{path.name} has no column {name}. Add one, with {hint}.")
    return found


def _unit_in(heading: str, name: str) -> str | None:
    """The heading's unit: empty if it has none, and None if it is not this reading's heading."""
    kind, start = _READINGS[name]
    start = start.replace(" ", r"[\W_]*")
    plain = unicodedata.normalize("NFKC", heading)
    parts = re.fullmatch(rf"(?i)(?:{start})[\s_.,/:(\[]*(?:in )?(?P<unit>.*?)[)\]]?", plain)
    if not parts or (parts["unit"] and not kind):
        return None
    unit = parts["unit"].replace("_per_", "/").replace("_", "/")
    try:
        if unit:
            parse_quantity(f"1 {unit}", kind)
    except CreepageError:
        return None
    return unit
