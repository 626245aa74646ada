"""A table of text cells, and its layout for a terminal."""

from collections.abc import Sequence
from dataclasses import dataclass

#: What an empty cell shows.
NOTHING = "–"


@dataclass(frozen=True)
class TextTable:
    """Without a header, each row is a name and its value."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""

    def lines(self) -> list[str]:
        """The title, if there is one, then a line for each row, in aligned columns."""
        rows = [self.header, *self.rows] if self.header else self.rows
        cells = [[cell.replace("\n", "; ") for cell in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        aligned = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
        return [self.title, *aligned] if self.title else aligned
