"""An XLSX summary: a sheet for each table, and one for the dataset card."""

import math
from collections.abc import Iterable
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils import get_column_letter

from creepage.exporting.tables import Contents, Place

_LEAST_WIDTH = 11


def write(contents: Contents, place: Place) -> None:
    # Every row is read first: openpyxl leaves temporary files behind if it is stopped half-way.
    sheets = {
        table.name: [
            [column.name for column in table.columns],
            *([c.cell(row) for c in table.columns] for row in map(table.load, table.items)),
        ]
        for table in contents.tables
    }
    sheets["card"] = [[line] for line in contents.about["card"].splitlines()]
    book = Workbook(write_only=True)
    with place("").open("xb") as file:
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            sheet.freeze_panes = "A2"
            for number, heading in enumerate(rows[0], 1):
                width = max(len(heading) + 2, _LEAST_WIDTH)
                sheet.column_dimensions[get_column_letter(number)].width = width
            for row in rows:
                sheet.append(_cells(sheet, row))
        book.save(file)


def _cells(sheet: Any, values: Iterable[Any]) -> list[Any]:
    cells: list[Any] = []
    for value in values:
        if isinstance(value, str) and value:
            cells.append(WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", value)))
            cells[-1].data_type = "s"  # Or text that starts with = would be a formula.
        else:
            cells.append(None if value == "" or math.isnan(value) else value)
    return cells
