"""The columns of numbers in a text file, and the rows that stand above them."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from statistics import mode

import numpy as np

from creepage.errors import CreepageError
from creepage.readers.cells import AMBIGUOUS, cell_at, decimal_marks, quoted
from creepage.readers.numbers import NUMBER, NumberFormat, parse_columns, text_rows
from creepage.readers.traces import MAX_SAMPLES, TOO_SHORT
from creepage.waveform import Samples

MAX_COLUMNS = 200
_HEADER_WITHIN = 500
_LOOK_BYTES = 16_384
#: Tektronix and LeCroy write settings in three columns to the left of the first samples.
_SIDE_COLUMNS = 3

#: A date or a time of day. Its middle part is all digits or a month, so 5.4e-01 is none.
_STAMP = re.compile(r"[0-9]+[-/.: ](?:[0-9]+|[A-Za-z]{3,9})[-/.: ][0-9]")
_SPACED_LABEL = re.compile(r"[^\s(\[#]\S*(?: [(\[].{0,20}?[)\]])?|[(\[]\S+")
_SEGMENT_HEADER = re.compile(rb"^Channels[\t,](?:.*\n){1,20}?X_Value.*", re.MULTILINE)


@dataclass(frozen=True)
class Grid:
    #: The rows above the samples, and the settings beside them.
    header: list[list[str]]
    side: list[list[str]]
    #: By place in the row. An empty cell is NaN.
    columns: dict[int, Samples]
    warnings: list[str]
    _text: "_Text"

    def line_of(self, row: int) -> int:
        return next(islice(self._text.rows(), row, None))[0]


@dataclass(frozen=True)
class _Text:
    data: bytes
    separator: str
    first_line: int = 1

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        return (row for row in text_rows(self.data, self.separator) if row[0] >= self.first_line)

    def start(self) -> int:
        return sum(map(len, islice(io.BytesIO(self.data), self.first_line - 1)))

    def last_row(self) -> list[str]:
        ending = _Text(b"\n".join(self.data[-_LOOK_BYTES:].splitlines()[-5:]), self.separator)
        return [[], *(cells for _, cells in ending.rows())][-1]


def read_grid(data: bytes) -> Grid:
    data, warnings = _join_segments(_plain(data))
    sample = _sample(data)
    separator = _separator(data, sample)
    rows = [cells for _, cells in _Text(sample, separator).rows()]
    places = _numeric_places(rows)
    if len(data) > 2 * MAX_SAMPLES and data.count(b"\n") * max(1, len(places) - 1) > MAX_SAMPLES:
        raise CreepageError(f"there are over {MAX_SAMPLES:,} samples. Save the recording in parts.")
    header, first_line = _header(_Text(data, separator), places, rows[-1][0])
    text = _Text(data, separator, first_line)
    opening = [cells for _, cells in islice(text.rows(), 40)]
    side = [cells[: places[0]] for cells in opening] if places[0] >= _SIDE_COLUMNS else []
    rows = opening + [cells for cells in rows if _is_samples(cells, places)]
    if _ends_mid_row(text, rows[:-1], places[-1]):
        text = _Text(data[: data.rfind(b"\n") + 1], separator, first_line)
        warnings.append("The file stops in the middle of its last row, which is left out.")
    last = text.last_row()
    if _STAMP.match(opening[0][0]) and last and not _STAMP.match(last[0]):
        raise CreepageError(f"the last row, {quoted(last[0])}, is not a sample. Delete it.")
    mark = _decimal_mark([[cell_at(cells, place) for cells in rows] for place in places], separator)
    width = max(places[-1] + 1, mode(map(len, rows)))
    if (start := text.start()) >= len(text.data):
        raise CreepageError(TOO_SHORT)
    columns = parse_columns(text.data, start, NumberFormat(separator, mark, width, places))
    return Grid(header, side, dict(zip(places, columns, strict=True)), warnings, text)


def _plain(data: bytes) -> bytes:
    """The text with LF or CRLF line ends, and the signs that stand for numbers in ASCII."""
    if data[:256].count(0) > 20 or data.startswith(b"PK\3\4"):
        raise CreepageError(
            "this is neither UTF-8 text nor a known kind of recording. Save it as CSV UTF-8."
        )
    data = data.removeprefix(codecs.BOM_UTF8).rstrip(b"\0\x1a")
    if re.search(rb"\r[^\n]", data[:_LOOK_BYTES]):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not data.isascii():
        data = data.replace("∞".encode(), b"inf").replace("−".encode(), b"-")
    return data


def _join_segments(data: bytes) -> tuple[bytes, list[str]]:
    """LabVIEW repeats its header before each block that it appends to a file."""
    first = data.startswith(b"LabVIEW Measurement") and _SEGMENT_HEADER.search(data)
    if not first:
        return data, []
    rest, later = _SEGMENT_HEADER.subn(lambda m: b"\n" * m[0].count(b"\n"), data[first.end() :])
    joined = f"The file holds {later + 1} segments, joined here. There may be pauses between them."
    return data[: first.end()] + rest, [joined] if later else []


def _sample(data: bytes) -> bytes:
    """Some lines that are surely samples: from the middle, or from the end of a short file."""
    if len(data) > _LOOK_BYTES:
        middle = len(data) // 2
        lines = data[middle : middle + _LOOK_BYTES].splitlines()[1:-1][:40]
    else:
        lines = [line for line in data.splitlines() if re.search(rb"[0-9]", line)][-5:]
    return b"\n".join(lines)


def _separator(data: bytes, sample: bytes) -> str:
    def numbers(separator: str) -> int:
        rows = _Text(sample, separator).rows()
        found = [[bool(NUMBER.fullmatch(cell)) for cell in cells if cell] for _, cells in rows]
        # Spaces also stand inside dates and remarks.
        return sum(sum(row) for row in found if separator != " " or all(row))

    separator = max(";\t| ,", key=lambda mark: (numbers(mark), mark.encode() in sample))
    if separator == "," and _is_one_column_with_decimal_commas(data, sample):
        return "\t" if b"\t" in sample else ";"
    if separator.encode() in sample:
        return separator
    # One column of samples: the header shows how settings are split from their names.
    return ";" if b"," in sample else max(",;\t", key=lambda m: data[:1000].count(m.encode()))


def _is_one_column_with_decimal_commas(data: bytes, sample: bytes) -> bool:
    """0,054 is one number, unless its first half counts up or the header names two columns."""
    lines = [line.strip() for line in sample.splitlines() if line.strip()]
    halves = [re.fullmatch(rb"([-+]?[0-9]+)(,[0-9]+([eE][-+]?[0-9]+)?)?", line) for line in lines]
    if not all(half or b"," not in line for half, line in zip(halves, lines, strict=True)):
        return False
    if re.search(rb"(?m),0[0-9]|^\t", sample):
        return True
    wholes = [float(half[1]) for half in halves if half]
    counts_up = len(wholes) > 1 and len(steps := set(np.diff(wholes))) == 1 and min(steps) > 0
    return not counts_up and not re.search(rb'(?m)^"?[A-Za-z][^,;\n]*,\s?\S', data[:1000])


def _numeric_places(rows: list[list[str]]) -> list[int]:
    found = [[at for at, cell in enumerate(cells) if NUMBER.fullmatch(cell)] for cells in rows]
    votes = Counter(place for places in found for place in places)
    places = sorted(place for place, count in votes.items() if 2 * count > sum(map(bool, found)))
    if not places:
        raise CreepageError("there are no columns of numbers. Save the waveform as CSV.")
    if places[-1] >= MAX_COLUMNS:
        raise CreepageError(f"there are over {MAX_COLUMNS} columns. Save one sample in each row.")
    return places


def _is_samples(cells: list[str], places: list[int]) -> bool:
    filled = [cell for place in places if (cell := cell_at(cells, place))]
    return bool(filled) and all(map(NUMBER.fullmatch, filled))


def _header(text: _Text, places: list[int], usual_start: str) -> tuple[list[list[str]], int]:
    """The rows above the samples, and the line on which those start."""
    header: list[list[str]] = []
    rows = islice(text.rows(), _numbers_its_columns(text, places), _HEADER_WITHIN)
    for line, cells in rows:
        first = cell_at(cells, places[0])
        # "BlockSize,10010" is a setting where a sample reads ",0.5".
        is_setting = (
            0 < places[0] < _SIDE_COLUMNS and cells[0][:1].isalpha() > usual_start[:1].isalpha()
        )
        # A row with a fault in it still starts the samples, but a lone digit may name a channel.
        is_faulty = (NUMBER.fullmatch(first) and not re.fullmatch("[1-9]", first)) or (
            places[0] and _STAMP.match(usual_start) and _STAMP.match(cells[0])
        )
        if not is_setting and (_is_samples(cells, places) or is_faulty):
            return list(filter(None, header)), line
        cells = cells[:MAX_COLUMNS]
        # Between spaces, "# Time (ms)" is one label.
        header.append(_SPACED_LABEL.findall(" ".join(cells)) if text.separator == " " else cells)
    raise CreepageError(
        f"no samples start within {_HEADER_WITHIN} lines. Save the waveform as CSV."
    )


def _numbers_its_columns(text: _Text, places: list[int]) -> bool:
    """pandas heads unnamed columns "0,1". Were that a sample, the next would come after time 0."""
    rows = (cells for _, cells in text.rows())
    top, below = next(rows, [""]), next(rows, [""])
    numbers = [cell for cell in top if cell]
    return (
        len(numbers) > 1
        and numbers == [str(place) for place in range(len(numbers))]
        and bool(re.fullmatch(r"-.*|0([.,]0*)?(e\+0*)?", cell_at(below, places[0])))
    )


def _ends_mid_row(text: _Text, rows: list[list[str]], last_place: int) -> bool:
    """Whether a last line with no line end is shorter than the format of the others allows."""
    last = text.last_row()
    if text.data.endswith((b"\n", b"\r")) or not last or len(rows) < 10:
        return False

    def fraction(cells: list[str]) -> int:
        return len(cell_at(cells, last_place).lstrip("+-").lstrip("0123456789"))

    lengths = {fraction(cells) for cells in rows if cell_at(cells, last_place)}
    return not _is_samples(last, [last_place]) or (
        len(lengths) == 1 and fraction(last) < min(lengths)
    )


def _decimal_mark(columns: list[list[str]], separator: str) -> str:
    shown = Counter(mark for cells in columns for cell in cells for mark in decimal_marks([cell]))
    if shown:
        return shown.most_common(1)[0][0]
    for cells in columns:
        doubts = list(filter(None, map(AMBIGUOUS.fullmatch, cells)))
        # 987 beside 1.012 suggests that the mark groups thousands.
        if doubts and any(re.fullmatch(r"[-+]?[0-9]{3}", cell) for cell in cells):
            if separator == "," and doubts[0][1] == ".":
                continue
            raise CreepageError(
                f"{quoted(doubts[0][0])} is ambiguous. Save the file with no thousands separator."
            )
    return "," if any("," in cell for cells in columns for cell in cells) else "."
