"""What the rows above the samples say: the instrument's settings and each column's label."""

import math
import re
from collections import defaultdict
from itertools import pairwise, takewhile

from creepage.errors import CreepageError
from creepage.readers.cells import cell_at, key, quoted
from creepage.readers.grid import Grid
from creepage.readers.labels import (
    SETTING_WITH_VALUE,
    Label,
    is_unit,
    number_with_unit,
    split_label,
    unit_of,
)
from creepage.readers.numbers import NUMBER

#: Each setting that matters, and what the makers call it.
_SPELLINGS = {
    "interval": "sampleinterval samplinginterval samplingperiod sampleperiod timeinterval"
    " hresolution increment xincrement xinc tinc tinterval deltax deltat dt",
    "rate": "samplerate samplingrate samplingfrequency samplefrequency fs",
    "start": "start xorg hoffset x0 t0 tstart",
    "length": "recordlength memorylength blocksize size segmentsize points",
    "time unit": "horizontalunits horizontalunit hunit xunits xunit xdimension timeunit timeunits",
    "unit": "verticalunits verticalunit vunit yunits yunit yunitlabel units unit",
    "name": "tracename waveformsource source channel channelname",
    "scale": "verticalscale",
    "format": "ptfmt pointformat",
    "segments": "segments",
    "model": "model modelnumber modelname",
    "serial": "serialnumber",
    "probe": "probeatten probeattenuation proberatio probe",
    "GW Instek": "waveformdata",
    "Hantek": "voltbase",
}
_SETTINGS = {word: name for name, words in _SPELLINGS.items() for word in words.split()}
_NOT_A_NAME = re.compile(r"[-+]?[0-9][0-9.,:/eE-]|[-+]?\.[0-9]|.*[:=]$")
#: In a rate of "10,000 Hz" or "44.100", the mark may be a thousands separator.
_GROUPED = re.compile(r"(?i)[1-9][0-9]{0,2}(?:[.,][0-9]00)+ ?(?:hz|sa?/s|sps)?")
_MAX_NUMBER = 40
_DIGITS = set("123456789")
#: A decimal number with one stray character, or what a logger or a spreadsheet writes instead.
_FAULTY_NUMBER = re.compile(
    r"(?i)(?=.*[.,].?[0-9]|.*[0-9][.,])(?![0-9]+\.[0-9]+\.[0-9]{2,4}$)"
    r"[-+0-9.,e]*.?[-+0-9.,e]*|#\w+(/0)?!|#?n/a|null|err(or)?|over(load|flow|range)?"
)


class Header:
    def __init__(self, grid: Grid, labels: dict[int, Label] | None = None) -> None:
        """The labels are found in the rows above the samples, unless they are given."""
        self._settings: dict[str, list[str]] = defaultdict(list)
        self._rows = rows = grid.header
        for cells in [*rows, *grid.side]:
            self._note(cells)
        for names, values in pairwise(rows):
            # Rigol puts the values of Start and Increment in the row below their names.
            if "increment" in map(key, names) and "start" in map(key, names):
                for name, value in zip(map(key, names), values, strict=False):
                    if name in ("start", "increment"):
                        self._settings[_SETTINGS[name]] = [value]
        self.labels = labels or _labels(rows, list(grid.columns))
        if rows and _is_faulty_sample(rows, list(grid.columns)):
            raise _not_numbers(rows[-1])

    def has(self, setting: str) -> bool:
        return setting in self._settings

    def values(self, setting: str) -> list[str]:
        """One value, or one for each channel, without Siglent's "CH1:" before each."""
        tag = r"(?i)\b(?:ch?\d|analog|math|f\d) ?: ?"
        parts = [part for value in self._settings.get(setting, []) for part in re.split(tag, value)]
        return [part.strip() for part in parts if part.strip()]

    def above(self, setting: str, place: int) -> str:
        """The setting's value in one column, for a header that leaves some channels blank."""
        row = next((cells for cells in self._rows if _setting(cells[0]) == setting), [])
        return cell_at(row, place) if place else ""

    def text(self, setting: str) -> str:
        return next(iter(self.values(setting)), "")

    def numbers(self, setting: str) -> list[float]:
        return [n for value in self.values(setting) if (n := number_with_unit(value)) is not None]

    @property
    def intervals(self) -> list[float]:
        """In seconds: one, one for each channel, or none."""
        rates = [] if _GROUPED.fullmatch(",".join(self.values("rate"))) else self.numbers("rate")
        given = self.numbers("interval") or [1 / rate for rate in rates if rate]
        return [interval for interval in given if 0 < interval < math.inf]

    def _note(self, cells: list[str]) -> None:
        """Take "name,value,value", "name,value,name,value", "name=value" and "name: value"."""
        values: list[str] | None = None
        for before, cell in pairwise(["", *cells]):
            if setting := _setting(cell):
                values = self._settings[setting]
                values += re.split(r"[=:]", cell, maxsplit=1)[1:]
            elif values and NUMBER.fullmatch(before) and is_unit(cell):
                values[-1] += cell
            elif values is not None:
                values.append(cell)


def _setting(cell: str) -> str | None:
    return _SETTINGS.get(key(re.split(r"[=:]", cell)[0]))


def _labels(rows: list[list[str]], places: list[int]) -> dict[int, Label]:
    """Each column's label, from a row of names, a row of units, or both."""
    rows = _label_rows(rows, places)
    names = units = [""] * len(places)
    if rows and _is_units_row(rows[-1]):
        units = rows.pop()
    has_names_too = any(key(cell) and not is_unit(cell) for cell in units)
    if rows and _is_names_row(rows[-1]) and (not has_names_too or _starts_with_time(rows[-1])):
        names = rows[-1]
    else:  # Such as "seconds,current".
        names = [cell * (not is_unit(cell) and key(cell) != "value") for cell in units]
        units = [cell * is_unit(cell) for cell in units]
    labels = {}
    for place, name, unit in zip(places, names, units, strict=True):
        label = split_label("index" if key(unit) == "sequence" else name)
        labels[place] = Label(label.name, unit_of(unit)) if unit_of(unit).symbol else label
    return labels


def _label_rows(rows: list[list[str]], places: list[int]) -> list[list[str]]:
    """The cells over the numbers, in the rows that lie between the settings and the samples."""
    listed = [cells for cells in rows if key(cells[0]) == "tracename"]
    if listed:  # Yokogawa names the channels among its settings.
        return [[cell_at(listed[0], place) if place else "" for place in places]]
    last = takewhile(lambda cells: _setting(cells[0]) in (None, "name"), reversed(rows[-4:]))
    found = [[cell_at(cells, place) for place in places] for cells in last][::-1]
    found = [[""] * len(cells) if _is_settings_row(cells) else cells for cells in found]
    for at, cells in reversed(list(enumerate(found))):
        times = [cell for cell in cells if split_label(cell).names_time]
        if times and not cells[-1] and len(times) < sum(map(bool, cells)):
            raise CreepageError(
                "the rows have more numbers than the header has names. If the comma is both"
                " separator and decimal mark, save the file with semicolons between the columns."
            )
        if _is_units_row(cells) or (times and _is_names_row(cells)):
            for stray in found[at + 1 :]:
                if any(map(NUMBER.fullmatch, stray)):
                    raise _not_numbers(stray)
            return found[: at + 1]
    return found


def _is_faulty_sample(rows: list[list[str]], places: list[int]) -> bool:
    """Whether the last header row is really a sample with a fault in it."""
    if any(map(_setting, rows[-1])) or any(rows[-1][places[-1] + 1 :]):
        return False
    cells = [cell_at(rows[-1], place)[:_MAX_NUMBER] for place in places]
    if len(rows) == 1:  # A lone digit may name a channel.
        return any(
            _FAULTY_NUMBER.fullmatch(c) or (NUMBER.fullmatch(c) and c not in _DIGITS) for c in cells
        )
    # In a longer header, a row that starts with a name is an unknown setting.
    return places[0] == 0 and bool(_FAULTY_NUMBER.fullmatch(cells[0]))


def _not_numbers(cells: list[str]) -> CreepageError:
    return CreepageError(
        f"the row {quoted(', '.join(cells))} above the samples is not all numbers."
        " Fix it, or delete it."
    )


def _is_settings_row(cells: list[str]) -> bool:
    return any(cells) and all(SETTING_WITH_VALUE.search(cell) for cell in cells if cell)


def _is_units_row(cells: list[str]) -> bool:
    """Whether the row has units and no clear names. The letters in "A,B" name channels."""
    others = [split_label(cell) for cell in cells if not is_unit(cell)]
    if any(label.names_time or label.unit.symbol for label in others):
        return False
    return any(is_unit(cell) and cell not in "Aa" for cell in cells) or set(cells) in ({"-"}, {"A"})


def _starts_with_time(names: list[str]) -> bool:
    return key(names[0]) in ("", "source") or any(split_label(name).names_time for name in names)


def _is_names_row(cells: list[str]) -> bool:
    return bool(cells[-1]) and not any(map(_NOT_A_NAME.match, cells))
