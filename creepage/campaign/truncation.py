"""Making a database that was cut short readable: SQLite refuses the whole of such a file."""

import sqlite3
import struct
from contextlib import closing, suppress
from pathlib import Path

from creepage.campaign.database import READ_ERRORS, open_file
from creepage.campaign.migration import begin_migration

#: From SQLite's header: the size of a page, the number of pages, and the format.
_HEADER = struct.Struct(">16xH10xI28xI")
#: A larger length in the header is itself damage.
_MAX_BYTES = 1 << 31


def completions(path: Path) -> list[Path]:
    """The file itself if it is whole. Otherwise two copies beside it, filled up in different ways.

    A row that reaches into the filling reads differently in the two.
    """
    with suppress(*READ_ERRORS):
        open_file(path).close()  # It applies any journal that a crash left.
    size = path.stat().st_size
    with path.open("rb") as file:
        page, pages, version = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size, b"\0"))
    if not size < page * pages < _MAX_BYTES:
        return [path]
    content, copies = path.read_bytes(), []
    schema = _schema_pages(path.with_name("model"), page) if version == 1 else {}
    for filling in (b"\0", b"\1"):
        whole = bytearray(content.ljust(page * pages, filling))
        for start, usual in schema.items():
            if start + page > size:
                whole[start : start + page] = usual
        copies.append(path.with_name(f"completed-{filling[0]}"))
        copies[-1].write_bytes(whole)
    return copies


def _schema_pages(model: Path, page: int) -> dict[int, bytes]:
    """By their offsets. They lie behind most tables, and are the same in each file of format 1."""
    with closing(sqlite3.connect(model, isolation_level=None)) as new:
        new.execute(f"PRAGMA page_size = {page}")
        begin_migration(new, 1)
        new.execute("COMMIT")
        roots = {1, *(root for (root,) in new.execute("SELECT rootpage FROM sqlite_master"))}
    content = model.read_bytes()
    starts = (start for start in range(0, len(content), page) if start // page + 1 not in roots)
    return {start: content[start : start + page] for start in starts}
