"""The facts that a manifest, a name pattern or a setting can give about a scope file."""

from collections.abc import Sequence

from creepage.errors import CreepageError
from creepage.importing.headings import Heading, Spelling, match_headings
from creepage.readers.cells import key

#: A number with no unit, in its cell or its heading, is in the unit that stands here.
COLUMNS = {
    "file": Spelling("file( name| path)?|path"),
    "specimen": Spelling("specimen( id| name)?"),
    "coating": Spelling("coating( id| name)?"),
    "esdd_mg_cm2": Spelling("esdd", "mg/cm^2", suspect="^esdd(?!unc|err|class)"),
    "class": Spelling("(severity |pollution |esdd )?class|severity"),
    "voltage_kv": Spelling("(test |applied |nominal )?voltage|(?=kv$)", "kV"),
    "humidity": Spelling("(relative |rel )?humidity|% rh|r h", "percent"),
    "temperature": Spelling(r"(air |ambient )?temp(erature)?|t(?=[\W_])", "degC"),
    "date": Spelling("date( time)?|time stamp"),
    "shunt_ohm": Spelling("(r )?shunt( resistance| resistor)?", "ohm"),
    "probe_ratio": Spelling(
        "(current )?probe( ratio| factor| attenuation)|attenuation",
        suspect="^(current)?probe(x|gain|ratio|factor|atten|$)",
    ),
    "probe_setting": Spelling("probe setting"),
    "input_ohm": Spelling("input( resistance| impedance)?", "ohm"),
    "channel": Spelling("(current )?channel"),
    "unit": Spelling("(current )?units?"),
    "voltage_channel": Spelling("voltage channel"),
    "divider_ratio": Spelling("(voltage )?divider( ratio)?"),
    "interval_s": Spelling("(sample |sampling )?interval|dt", "s"),
    "rate_hz": Spelling("(sample |sampling )rate|fs", "Hz"),
    "mains_hz": Spelling("(mains |supply |line |power )freq(uency)?|mains", "Hz"),
    "operator": Spelling("operator"),
    "note": Spelling("notes?"),
    "simulated": Spelling("simulated"),
}
RATIOS = ("probe_ratio", "probe_setting", "divider_ratio")
_OWN_NAMES = {key(name): name for name in COLUMNS} | {"probe": "probe_ratio"}


def columns_of(headings: Sequence[str]) -> tuple[dict[str, Heading], list[str]]:
    """As `match_headings`. A column under its own name goes before any other spelling of it."""
    own = {_OWN_NAMES[key(text)]: Heading(text, "") for text in headings if key(text) in _OWN_NAMES}
    others = [text for text in headings if key(text) not in _OWN_NAMES]
    found, unused = match_headings(others, {n: s for n, s in COLUMNS.items() if n not in own})
    return own | found, unused


def named_column(name: str) -> tuple[str, str]:
    """The column that a pattern or a setting means, and the unit that its name gives, if any."""
    found, _ = columns_of([name.strip()])
    found.pop("file", None)
    if not found:
        raise CreepageError(
            f"There is no column {name!r}. Choose from {', '.join(list(COLUMNS)[1:])}."
        )
    column, heading = found.popitem()
    return column, heading.unit
