"""A stretch of a text file. It is read in blocks, so a large file is never all in memory."""

import codecs
import io
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import pyarrow

from creepage.readers.cells import Lines, split_lines

#: Enough to hold several lines of the widest layout.
LOOK_BYTES = 16_384
_BLOCK_BYTES = 2**21
#: The first and last rows are the likeliest to be irregular, so they get small blocks.
_END_BYTES = 1_500
_QUOTES_CLOSED = re.compile(r'[^"]*(?:(?<![^,;\t| ])"[^"]*"(?![^,;\s|])[^"]*)*')


@dataclass(frozen=True)
class TextSpan:
    source: Path | pyarrow.Buffer
    start: int
    stop: int

    @staticmethod
    def of_file(path: Path) -> "TextSpan":
        whole = TextSpan(path, 0, path.stat().st_size)
        return whole.part(3 * (whole.read(0, 3) == codecs.BOM_UTF8))

    @staticmethod
    def of_bytes(data: bytes) -> "TextSpan":
        # Arrow gets a copy. Its threads can crash the exit if they still hold Python's memory.
        copy = pyarrow.BufferOutputStream()
        copy.write(data)
        return TextSpan(copy.getvalue(), 0, len(data))

    def __len__(self) -> int:
        return self.stop - self.start

    def part(self, start: int, stop: int | None = None) -> "TextSpan":
        """Counted in bytes, like a slice."""
        within = range(self.start, self.stop)[start:stop]
        return replace(self, start=within.start, stop=max(within.start, within.stop))

    def open(self) -> pyarrow.NativeFile:
        """The whole source, and not only this span."""
        if isinstance(self.source, Path):
            return pyarrow.OSFile(os.fsencode(self.source))
        return pyarrow.BufferReader(self.source)

    def read(self, start: int = 0, stop: int | None = None) -> bytes:
        part = self.part(start, stop)
        with self.open() as file:
            return file.read_at(len(part), part.start)

    def blocks(self) -> Iterator["TextSpan"]:
        """The span in pieces of whole lines."""
        inner, done = range(_END_BYTES, len(self) - _END_BYTES, _BLOCK_BYTES), 0
        for at in (*inner, inner.stop):
            if at > done and (to_line_end := self.read(at, at + LOOK_BYTES).find(b"\n") + 1):
                yield self.part(done, at + to_line_end)
                done = at + to_line_end
        if done < len(self):
            yield self.part(done)

    def rows(self, separator: str) -> Lines:
        """Each row's line number within the span, and its cells."""
        lines = chain.from_iterable(_lines(block.read()) for block in self.blocks())
        return split_lines(lines, separator)

    def from_line(self, number: int) -> "TextSpan":
        lines = chain.from_iterable(io.BytesIO(block.read()) for block in self.blocks())
        return self.part(sum(map(len, islice(lines, number - 1))))

    def lines_before(self) -> int:
        before = TextSpan(self.source, 0, self.start)
        return sum(block.read().count(b"\n") for block in before.blocks())


def text_rows(data: bytes, separator: str) -> list[list[str]]:
    return [cells for _, cells in split_lines(_lines(data), separator)]


def with_ascii_signs(data: bytes) -> bytes:
    if data.isascii():
        return data
    return data.replace("∞".encode(), b"inf").replace("−".encode(), b"-")


def _lines(data: bytes) -> Iterator[str]:
    for line in io.TextIOWrapper(io.BytesIO(with_ascii_signs(data)), "utf-8", "replace"):
        # A quote that is never closed would swallow the samples after it.
        yield line if _QUOTES_CLOSED.fullmatch(line) else line.replace('"', "")
