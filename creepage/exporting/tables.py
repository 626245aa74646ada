"""The form in which every writer receives an export."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

#: Some rows of a table: column name → array, with the rows along its first axis.
Block = dict[str, NDArray[Any]]
#: Takes a suffix such as ".card.md", or "" for the export itself, and gives the path to write.
Place = Callable[[str], Path]

BLOCK_BYTES = 32_000_000
#: The table at the root of an export.
MAIN = "labelled"


@dataclass(frozen=True)
class ExportColumn:
    name: str
    dtype: DTypeLike
    unit: str
    meaning: str
    #: None stands for a missing value: NaN, or empty text.
    value: Callable[[Any], Any]
    #: The shape of one row's value. Only a signal column has one.
    shape: tuple[int, ...] = ()

    @property
    def row_bytes(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize

    def cell(self, item: Any) -> Any:
        value = self.value(item)
        if self.dtype is object:
            return "" if value is None else str(value).replace("\0", "")
        return np.nan if value is None else value


@dataclass(frozen=True)
class ExportTable:
    name: str
    meaning: str
    columns: Sequence[ExportColumn]
    items: Sequence[Any]
    #: Turns an item into what the columns read. This is where waveforms are loaded.
    load: Callable[[Any], Any] = field(default=lambda item: item)

    @property
    def signals(self) -> list[ExportColumn]:
        return [column for column in self.columns if column.shape]

    @property
    def plain(self) -> list[ExportColumn]:
        return [column for column in self.columns if not column.shape]

    @property
    def row_bytes(self) -> int:
        return sum(column.row_bytes for column in self.columns)

    def blocks(self) -> Iterator[tuple[int, Block]]:
        """The number of each block's first row, and its rows. The next block reuses its memory."""
        step = max(1, min(BLOCK_BYTES // self.row_bytes, len(self.items)))
        block = {c.name: np.empty((step, *c.shape), c.dtype) for c in self.columns}
        for start in range(0, len(self.items), step):
            items = self.items[start : start + step]
            for row, loaded in enumerate(map(self.load, items)):
                for column in self.columns:
                    block[column.name][row] = column.cell(loaded)
            yield start, {name: values[: len(items)] for name, values in block.items()}


@dataclass(frozen=True)
class Contents:
    #: None is empty.
    tables: list[ExportTable]
    #: Provenance, as text, numbers and flags. It includes the dataset card.
    about: dict[str, Any]

    def file_suffix(self, table: ExportTable) -> str:
        """The suffix of a table's file. The main table has none, and takes the export's name."""
        return "" if table is self.tables[0] else f".{table.name}"


def text(name: str, meaning: str, value: Callable[[Any], Any]) -> ExportColumn:
    return ExportColumn(name, object, "", meaning, value)


def number(name: str, unit: str, meaning: str, value: Callable[[Any], Any]) -> ExportColumn:
    return ExportColumn(name, np.float64, unit, meaning, value)


def iso_time(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")
