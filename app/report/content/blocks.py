"""The parts that a report is made of, whether it goes to a terminal or on paper."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from creepage.campaign.records import Capture, Photo, Record
from creepage.text_table import NOTHING, TextTable
from creepage.waveform import Samples


@dataclass(frozen=True)
class Chapter:
    """Starts a page."""

    text: str


@dataclass(frozen=True)
class Heading:
    text: str
    #: On paper, this many rows of a table stay on its page.
    rows: int = 2


@dataclass(frozen=True)
class Text:
    text: str
    warning: bool = False


@dataclass(frozen=True)
class Finding:
    """The result that a report opens with."""

    headline: str
    detail: str


@dataclass(frozen=True)
class Working:
    """Lines for a fixed-width font, and the same as a table."""

    lines: Sequence[str]
    table: TextTable


@dataclass(frozen=True)
class WaveformPlot:
    capture: Capture


@dataclass(frozen=True)
class Excerpt:
    caption: str
    amperes: Samples
    duration_s: float


@dataclass(frozen=True)
class Excerpts:
    """Small plots of the current's shape, side by side on one scale."""

    each: Sequence[Excerpt]


@dataclass(frozen=True)
class Photos:
    """Of one specimen, side by side."""

    each: Sequence[Photo]


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    #: Legend → points.
    series: Mapping[str, Sequence[tuple[float, float]]]
    #: Matplotlib's format of a line. Without one, points stand alone.
    style: str = ""
    #: Name → the span of x that it covers.
    bands: dict[str, tuple[float, float]] | None = None
    #: Spans of x in which nothing was recorded, or the time did not count.
    gaps: Sequence[tuple[float, float]] = ()


Block = (
    Chapter
    | Heading
    | Text
    | Finding
    | Working
    | TextTable
    | WaveformPlot
    | Excerpts
    | Photos
    | Chart
)


def facts(pairs: dict[str, str]) -> TextTable:
    """A table of names and values, without the empty values."""
    return TextTable((), [pair for pair in pairs.items() if pair[1] not in ("", NOTHING)])


def section(title: str, table: TextTable, if_empty: str = "") -> Iterator[Block]:
    """A heading and its table. An empty table gives `if_empty`, or no section at all."""
    if table.rows or if_empty:
        yield Heading(title)
        yield table if table.rows else Text(if_empty)


def figure(value: float | None, unit: str = "", form: str = "g", scale: float = 1) -> str:
    if value is None or not math.isfinite(value):
        return NOTHING
    return f"{value * scale:{form}} {unit}".rstrip()


def listed(*parts: str) -> str:
    return ", ".join(part for part in parts if part not in ("", NOTHING))


def marked(record: Record) -> str:
    return f"{record.id} (SIMULATED)" if record.simulated else record.id


def as_text(blocks: Iterable[Block]) -> Iterator[str]:
    """Lines for a terminal. Plots are left out."""
    for block in blocks:
        match block:
            case Chapter(text) | Heading(text):
                yield from ("", text, ("=" if isinstance(block, Chapter) else "-") * len(text))
            case Text(text, warning):
                yield f"Warning: {text}" if warning else text
            case Working(lines):
                yield from lines
            case TextTable():
                yield from block.lines()
