"""Which column of a wash log holds which reading, and in what unit."""

from pathlib import Path

from creepage.errors import CreepageError
from creepage.importing.headings import Heading, Spelling, match_headings
from creepage.readers.cells import key, naming
from creepage.readers.table import read_table

NEEDED = ("conductivity", "temperature", "volume", "compensation")
#: Optional columns that hold no reading.
PLAIN = ("specimen", "surface", "date", "operator", "note", "simulated")
#: Each reading, as `TypedSurface` names it.
_READINGS = {
    "conductivity": Spelling("(sample )?conductivity|sample", "S/m"),
    "temperature": Spelling("(sample )?temp(erature)?", "degC"),
    "volume": Spelling("(wash |water )?volume", "ml"),
    "compensation": Spelling("(temp(erature)? )?compensation|atc"),
    "area": Spelling("(washed |surface )?area", "cm^2", suspect="area"),
    "blank": Spelling("blank conductivity|conductivity blank|blank", "S/m", suspect="blank"),
    "blank_temperature": Spelling(
        "blank temp(erature)?|temp(erature)? blank", "degC", suspect="blank.*temp|temp.*blank"
    ),
    "dilution": Spelling("dilution( factor)?", suspect="^dil|dilut"),
    "filter_before": Spelling("filter before", "g"),
    "filter_after": Spelling("filter after", "g"),
}


def wash_columns(path: Path) -> tuple[dict[str, Heading], tuple[str, ...]]:
    """Each reading that the log has → its heading; and the headings that are not used."""
    headings = read_table(path, ["coating"]).headings
    with naming(path):
        found, others = match_headings(headings, _READINGS)
    for name in NEEDED:
        if name not in found:
            hint = "its unit in brackets or in each cell"
            if name == "compensation":
                hint = "the meter's temperature compensation: off, or such as 2.1 %/C at 25 C"
            raise CreepageError(f"{path.name} has no column {name}. Add one, with {hint}.")
    return found, tuple(text for text in others if key(text) not in ("coating", *PLAIN))
