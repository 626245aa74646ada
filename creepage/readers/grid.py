"""The columns of numbers in a text file, and the rows that stand above them."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from statistics import mode

import numpy as np

from creepage.errors import CreepageError
from creepage.readers.cells import AMBIGUOUS, MAX_COLUMNS, cell_at, decimal_marks, quoted
from creepage.readers.numbers import NUMBER, NumberFormat, parse_columns
from creepage.readers.text_span import LOOK_BYTES, TextSpan, text_rows, with_ascii_signs
from creepage.readers.traces import TOO_SHORT
from creepage.waveform import Samples

NO_NUMBERS = "there are no columns of numbers. Save the waveform as CSV."
_HEADER_WITHIN = 500
#: Tektronix and LeCroy write settings in three columns to the left of the first samples.
_SIDE_COLUMNS = 3

#: A date or a time of day. Its middle part is digits or a month, which rules out 5.4e-01.
_STAMP = re.compile(r"[0-9]+[-/.: ](?:[0-9]+|[A-Za-z]{3,9})[-/.: ][0-9]")
_SPACED_LABEL = re.compile(r"[^\s(\[#]\S*(?: [(\[].{0,20}?[)\]])?|[(\[]\S+")
_WITH_UNIT = re.compile(rf"(?i){NUMBER.pattern} ?[kmuµμnp]?[VA]")
_GROUPED = re.compile(r"[-+]?[0-9]{1,3}([,.'\s][0-9]{3})+([.,][0-9]+)?")
_SEGMENT_HEADER = re.compile(rb"^Channels[\t,](?:.*\n){1,20}?X_Value.*", re.MULTILINE)


@dataclass(frozen=True)
class Grid:
    #: The rows above the samples, and the settings beside them.
    header: list[list[str]]
    side: list[list[str]]
    #: By place in the row. An empty cell is NaN.
    columns: dict[int, Samples]
    warnings: list[str]
    #: The rows of samples, if they came from text.
    body: TextSpan | None = None
    separator: str = ""
    form: NumberFormat | None = None
    #: The row of `body` at which the columns start.
    first_row: int = 0

    def line_of(self, row: int) -> int:
        if self.body is None:
            return row + 1
        row += self.first_row
        return self.body.lines_before() + next(islice(self.body.rows(self.separator), row, None))[0]


def read_grid(text: TextSpan, separator: str = "") -> Grid:
    """The separator is found from the text, unless it is given."""
    text, warnings = _join_segments(_plain(text))
    sample = _sample(text)
    separator = separator or _separator(text.read(0, 1000), sample)
    rows = text_rows(sample, separator)
    _refuse_disguised_numbers(rows)
    places = _numeric_places(rows)
    header, first_line = _header(text, separator, places, rows[-1][0])
    body = text.from_line(first_line)
    opening = [cells for _, cells in islice(body.rows(separator), 40)]
    if not opening:
        raise CreepageError(TOO_SHORT)
    side = [cells[: places[0]] for cells in opening] if places[0] >= _SIDE_COLUMNS else []
    rows = opening + [cells for cells in rows if _is_samples(cells, places)]
    if _ends_mid_row(body, separator, rows[:-1], places[-1]):
        body = body.part(0, -len(body.read(-LOOK_BYTES).rpartition(b"\n")[2]))
        warnings.append("The file stops in the middle of its last row, which is left out.")
    last = _last_row(body, separator)
    if _STAMP.match(opening[0][0]) and last and not _STAMP.match(last[0]):
        raise CreepageError(f"the last row, {quoted(last[0])}, is not a sample. Delete it.")
    mark = _decimal_mark([[cell_at(cells, place) for cells in rows] for place in places], separator)
    width = max(places[-1] + 1, mode(map(len, rows)))
    form = NumberFormat(separator, mark, width, places)
    columns = dict(zip(places, parse_columns(body, form), strict=True))
    return Grid(header, side, columns, warnings, body, separator, form)


def _plain(text: TextSpan) -> TextSpan:
    """The text with LF or CRLF line ends, and no padding at its end."""
    head = text.read(0, LOOK_BYTES)
    if head[:256].count(0) > 20 or head.startswith(b"PK\3\4"):
        raise CreepageError(
            "this is neither UTF-8 text nor a known kind of recording. Save it as CSV UTF-8."
        )
    if re.search(rb"\r[^\n]", head) or text.read(-1) in (b"\0", b"\x1a"):
        data = text.read().rstrip(b"\0\x1a")
        return TextSpan.of_bytes(data.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
    return text


def _join_segments(text: TextSpan) -> tuple[TextSpan, list[str]]:
    """LabVIEW repeats its header before each block that it appends to a file."""
    data = text.read() if text.read(0, 100).startswith(b"LabVIEW Measurement") else b""
    if not (first := _SEGMENT_HEADER.search(data)):
        return text, []
    rest, later = _SEGMENT_HEADER.subn(lambda m: b"\n" * m[0].count(b"\n"), data[first.end() :])
    joined = f"The file holds {later + 1} segments, joined here. There may be pauses between them."
    return TextSpan.of_bytes(data[: first.end()] + rest), [joined] if later else []


def _sample(text: TextSpan) -> bytes:
    """Some lines that are surely samples: from the middle, or from the end of a short file."""
    if len(text) > LOOK_BYTES:
        middle = len(text) // 2
        lines = text.read(middle, middle + LOOK_BYTES).splitlines()[1:-1][:40]
    else:
        lines = [line for line in text.read().splitlines() if re.search(rb"[0-9]", line)][-5:]
    return with_ascii_signs(b"\n".join(lines))


def _last_row(text: TextSpan, separator: str) -> list[str]:
    rows = text_rows(b"\n".join(text.read(-LOOK_BYTES).splitlines()[-5:]), separator)
    return rows[-1] if rows else []


def _separator(head: bytes, sample: bytes) -> str:
    def numbers(separator: str) -> int:
        rows = text_rows(sample, separator)
        found = [[bool(NUMBER.fullmatch(cell)) for cell in cells if cell] for cells in rows]
        # Spaces also stand inside dates and remarks.
        return sum(sum(row) for row in found if separator != " " or all(row))

    separator = max(";\t| ,", key=lambda mark: (numbers(mark), mark.encode() in sample))
    if separator == "," and _is_one_column_with_decimal_commas(head, sample):
        return "\t" if b"\t" in sample else ";"
    if separator.encode() in sample:
        return separator
    # With only one column of samples, the header has to show the separator.
    return ";" if b"," in sample else max(",;\t", key=lambda m: head.count(m.encode()))


def _is_one_column_with_decimal_commas(head: bytes, sample: bytes) -> bool:
    """0,054 is one number, unless its first half counts up or the header names two columns."""
    lines = [line.strip() for line in sample.splitlines() if line.strip()]
    halves = [re.fullmatch(rb"([-+]?[0-9]+)(,[0-9]+([eE][-+]?[0-9]+)?)?", line) for line in lines]
    if not all(half or b"," not in line for half, line in zip(halves, lines, strict=True)):
        return False
    if re.search(rb"(?m),0[0-9]|^\t", sample):
        return True
    wholes = [float(half[1]) for half in halves if half]
    counts_up = len(wholes) > 1 and len(steps := set(np.diff(wholes))) == 1 and min(steps) > 0
    return not counts_up and not re.search(rb'(?m)^"?[A-Za-z][^,;\n]*,\s?\S', head)


def _refuse_disguised_numbers(rows: list[list[str]]) -> None:
    """Such a column would pass for remarks, and another channel be taken in its place."""
    for cells in zip(*rows, strict=False):
        if len(set(cells)) <= 2:
            continue
        if all(map(_WITH_UNIT.fullmatch, cells)):
            raise CreepageError(
                f"cells such as {quoted(cells[0])} hold a unit. Give it in the header only."
            )
        others = [cell for cell in cells if not NUMBER.fullmatch(cell)]
        if others and all(map(_GROUPED.fullmatch, others)):
            raise CreepageError(
                f"cells such as {quoted(others[0])} have a thousands separator. Save without it."
            )


def _numeric_places(rows: list[list[str]]) -> list[int]:
    found = [[at for at, cell in enumerate(cells) if NUMBER.fullmatch(cell)] for cells in rows]
    votes = Counter(place for places in found for place in places)
    places = sorted(place for place, count in votes.items() if 2 * count > sum(map(bool, found)))
    if not places:
        raise CreepageError(NO_NUMBERS)
    if places[-1] >= MAX_COLUMNS:
        raise CreepageError(f"there are over {MAX_COLUMNS} columns. Save one sample in each row.")
    return places


def _is_samples(cells: list[str], places: list[int]) -> bool:
    filled = [cell for place in places if (cell := cell_at(cells, place))]
    return bool(filled) and all(map(NUMBER.fullmatch, filled))


def _header(
    text: TextSpan, separator: str, places: list[int], usual_start: str
) -> tuple[list[list[str]], int]:
    """The rows above the samples, and the line on which those start."""
    header: list[list[str]] = []
    rows = islice(text.rows(separator), _has_pandas_header(text, separator, places), _HEADER_WITHIN)
    for line, cells in rows:
        first = cell_at(cells, places[0])
        # If samples start with an empty cell, as in ",0.5", then "BlockSize,10010" is a setting.
        is_setting = (
            0 < places[0] < _SIDE_COLUMNS and cells[0][:1].isalpha() > usual_start[:1].isalpha()
        )
        # A faulty row that starts with a number is a sample. A lone digit may be a channel name.
        is_faulty = (NUMBER.fullmatch(first) and not re.fullmatch("[1-9]", first)) or (
            places[0] and _STAMP.match(usual_start) and _STAMP.match(cells[0])
        )
        if not is_setting and (_is_samples(cells, places) or is_faulty):
            return list(filter(None, header)), line
        cells = cells[:MAX_COLUMNS]
        # Between spaces, "# Time (ms)" is one label.
        header.append(_SPACED_LABEL.findall(" ".join(cells)) if separator == " " else cells)
    raise CreepageError(
        f"no samples start within {_HEADER_WITHIN} lines. Save the waveform as CSV."
    )


def _has_pandas_header(text: TextSpan, separator: str, places: list[int]) -> bool:
    """pandas names unnamed columns "0,1". That is no sample if the next time is not above 0."""
    rows = (cells for _, cells in text.rows(separator))
    top, below = next(rows, [""]), next(rows, [""])
    numbers = [cell for cell in top if cell]
    return (
        len(numbers) > 1
        and numbers == [str(place) for place in range(len(numbers))]
        and bool(re.fullmatch(r"-.*|0([.,]0*)?(e\+0*)?", cell_at(below, places[0])))
    )


def _ends_mid_row(text: TextSpan, separator: str, rows: list[list[str]], last_place: int) -> bool:
    """Whether the last line has no line end, and fewer cells or digits than the other lines."""
    last = _last_row(text, separator)
    if text.read(-1) in (b"\n", b"\r") or not last or len(rows) < 10:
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
