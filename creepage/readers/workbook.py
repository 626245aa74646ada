"""The rows of an XLSX workbook, through openpyxl."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from creepage.errors import CreepageError
from creepage.readers.cells import MAX_COLUMNS, Lines, damaged

_MAX_UNPACKED_MB = 200


class StoredNumber(str):
    """A cell that a workbook stores as a number. Its point is always a decimal point."""


def sheets(path: Path) -> Iterator[tuple[str, Lines]]:
    """Each visible sheet's name, and its rows that are not empty."""
    import openpyxl  # Slow to load, and most files are CSV.

    with damaged("XLSX workbook"), zipfile.ZipFile(path) as archive:
        unpacked_mb = sum(part.file_size for part in archive.infolist()) / 1e6
    if unpacked_mb > _MAX_UNPACKED_MB:
        raise CreepageError(
            f"the workbook unpacks to over {_MAX_UNPACKED_MB} MB. Save one sheet as CSV."
        )
    with damaged("XLSX workbook"), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # Some programs declare fewer rows than they write.
            yield sheet.title, _lines(sheet.iter_rows(values_only=True))


def _lines(rows: Iterable[tuple[object, ...]]) -> Lines:
    with damaged("XLSX workbook"):
        for line, row in enumerate(islice(rows, 2**20), 1):
            # One column past the limit is kept, so that a reader can tell that there are too many.
            cells = [_cell_text(value) for value in row[: MAX_COLUMNS + 1]]
            if any(cells):
                yield line, cells


def _cell_text(value: object) -> str:
    if type(value) in (int, float):
        return StoredNumber(re.sub(r"\.0$", "", repr(value)))
    return "" if value is None else str(value).strip()
