"""The manifest: a table that says what each scope file is a recording of."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from creepage.errors import CreepageError
from creepage.importing.cells import is_bare_number
from creepage.importing.columns import COLUMNS, RATIOS, columns_of
from creepage.importing.file_list import FileList, TypedRow
from creepage.importing.headings import Heading
from creepage.readers.cells import naming
from creepage.readers.table import Row, read_table


def read_manifest(path: Path | str) -> FileList:
    path = Path(path)
    headings = _headings(path)
    with naming(path):
        columns, unused = columns_of(headings)
    table = read_table(path, [heading.text for heading in columns.values()])
    return FileList(tuple(_typed_row(row, columns, path) for row in table), tuple(unused))


def _headings(path: Path) -> list[str]:
    """The header is the first row that names the column of files."""
    try:
        return read_table(path, ["file"]).headings
    except CreepageError:
        for other in ("file name", "file path", "path"):
            with suppress(CreepageError):
                return read_table(path, [other]).headings
        raise


def _typed_row(row: Row, columns: Mapping[str, Heading], path: Path) -> TypedRow:
    cells, faults = {}, {}
    for column, heading in columns.items():
        try:
            cells[column] = _plain_text(row, column, heading)
        except CreepageError as error:
            cells[column], faults[column] = row.text(heading.text), str(error)
    return TypedRow(f"{path.name}, line {row.line}", path.parent, cells, faults)


def _plain_text(row: Row, column: str, heading: Heading) -> str:
    """The cell in a form that needs neither its heading nor the other rows to be understood."""
    cell = row.text(heading.text)
    if column == "file":
        return cell.replace("\\", "/")
    if column == "date" and cell:
        return row.date(heading.text).isoformat(" ")
    is_number = is_bare_number(cell) and any(map(str.isdigit, cell))
    if is_number and (COLUMNS[column].unit or column in RATIOS):
        return f"{row.number(heading.text):.15g} {heading.unit}".rstrip()
    return cell
