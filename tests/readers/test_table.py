from datetime import UTC, datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from creepage.errors import CreepageError
from creepage.readers import table
from creepage.readers.series import read_series
from creepage.readers.table import read_table


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "log.csv"

    def save(text):
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return save


def column(saved, cells, kind="number", separator=";"):
    text = f"id{separator}x\n" + "".join(f'a{separator}"{cell}"\n' for cell in cells)
    return [getattr(row, kind)("x") for row in read_table(saved(text), ["id", "x"])]


@pytest.mark.parametrize(
    "text",
    [
        "file,voltage_kv\né.csv,10.5\nb.csv,1.125\n",
        "\ufeffsep=;\r\nLog;\r\n;\r\nFile ; Voltage (kV)\r\né.csv;10,5\r\n\r\nb.csv;1,125\r\n;",
        "VOLTAGE_KV\tNote\tFILE\r10.5\tx\te\u0301.csv\r1.125\t\tb.csv",
        '"file", "voltage kv",\n"é.csv", "10,5",\nb.csv, "1,125",\n',
    ],
)
def test_a_table_reads_the_same_however_it_is_saved(saved, text):
    rows = read_table(saved(text), ["file", "voltage_kv"], ["operator"])
    assert rows.columns == ("file", "voltage_kv")
    got = [(row.text("file"), row.number("voltage_kv"), row.text("operator")) for row in rows]
    assert got == [("é.csv", 10.5, ""), ("b.csv", 1.125, "")]


def test_a_workbook_with_a_notes_sheet_first(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    noon = datetime(2025, 2, 1, 12)  # noqa: DTZ001
    for cells in ([], [None, "ID", "x", "At"], [None, 7, 1.125, noon], [None, "b", "2,5", noon]):
        sheet.append(cells)
    book.save(path := tmp_path / "log.xlsx")
    rows = read_table(path, ["id", "x", "at"])
    got = [(row.line, row.text("id"), row.number("x"), row.date("at")) for row in rows]
    assert got == [(3, "7", 1.125, noon.astimezone()), (4, "b", 2.5, noon.astimezone())]
    path.write_bytes(path.read_bytes().replace(b"xl/workbook", b"xl/workbooq"))
    with pytest.raises(CreepageError, match="damaged"):
        read_table(path, ["id"])


@pytest.mark.parametrize(
    ("cells", "separator", "numbers"),
    [
        (["1,250", "0,5"], ";", [1.25, 0.5]),
        (["1.250", "0,5"], ";", [1250, 0.5]),
        (["1,250", "2,500.5"], ",", [1250, 2500.5]),
        (["1.250"], ",", [1.25]),
        (["1\xa0250,5", "−2"], ";", [1250.5, -2]),
    ],
)
def test_a_column_decides_its_ambiguous_numbers(saved, cells, separator, numbers):
    assert column(saved, cells, separator=separator) == numbers


@pytest.mark.parametrize("cells", [["10,000"], ["10.000", "5"], ["1,250", "0,5", "0.5"]])
def test_a_number_that_nothing_decides_is_refused(saved, cells):
    with pytest.raises(CreepageError, match=f"line 2: x '{cells[0]}' is ambiguous. Write"):
        column(saved, cells)


@pytest.mark.parametrize(
    "cells",
    [
        ["2025-02-01"],
        ["2025/2/1"],
        ["01.02.2025"],
        ["1 Feb 2025"],
        ["February 1, 2025"],
        ["01/02/2025", "13/02/2025"],
        ["2/1/2025 12:00 AM", "2/13/2025"],
    ],
)
def test_date_spellings(saved, cells):
    assert column(saved, cells, "date")[0] == datetime(2025, 2, 1).astimezone()


def test_a_date_keeps_its_zone(saved):
    (moment,) = column(saved, ["2025-02-01T12:00+05:30"], "date")
    assert moment == datetime(2025, 2, 1, 6, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "cell", ["01/02/2025", "01/02/25", "45689", "Feb 2025", "2025-13-01", "2025-02-01 10:00 IST"]
)
def test_a_doubtful_date_is_refused(saved, cell):
    with pytest.raises(CreepageError, match=r"line 2: x .* Write it year first"):
        column(saved, [cell], "date")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id;y\na;1\n", "no column x"),
        ("id,x,X\na,1,2\n", "x twice"),
        ("id,x\n", "no rows"),
        ("id,x\na,10,5\n", "line 2 has more cells"),
        ("id,x,\na,10,5\nb,2,\n", "line 2 has more cells"),
        ('id,x,note\na,1,"open\nb,2,\n', "line 2 .* never closed"),
        ("id,x\n\na,\n", "line 3: x is empty"),
        ("id,x\na,nan\n", "line 2: x 'nan' is not a number"),
        ("id,x\né,1\n".encode("cp1252"), "CSV UTF-8"),
        ("id,x\n" + "a,1\n" * 11, "over 10 rows"),
    ],
)
def test_faults_are_named(saved, monkeypatch, text, message):
    monkeypatch.setattr(table, "MAX_ROWS", 10)
    with pytest.raises(CreepageError, match=f"^log.csv.*{message}"):
        [row.number("x") for row in read_table(saved(text), ["id", "x"])]


@given(st.text('0123456789.,;/-:+eT "\n\0', max_size=30), st.sampled_from(["number", "date"]))
def test_any_cell_gives_a_value_or_a_message(saved, cell, kind):
    try:
        assert all(isinstance(value, float | datetime) for value in column(saved, [cell], kind))
    except CreepageError as error:
        assert str(error).startswith("log.csv")


@pytest.mark.parametrize(
    ("text", "unit", "interval_s"),
    [
        ("0.054\n0.05\n1.2\n", None, None),
        ("0,054\r\n0,05\r\n\r\n1,2", None, None),
        ("Current (mA)\n0,054\n0,05\n1,2\n", "A", None),
        ("0,0.054\n1,0.05\n2,1.2\n", None, None),
        ("time_min;RH (%);I (mA)\n0;70;0,054\n1;71;0,05\n2;70;1,2\n", "A", 60),
        ("at,mA\n1 Feb 2025 10:00,0.054\n1 Feb 2025 10:01,0.05\n1 Feb 2025 10:02,1.2\n", "A", None),
    ],
)
def test_a_logged_series(saved, text, unit, interval_s):
    series = read_series(saved(text))
    assert series.values.tolist() == [0.054, 0.05, 1.2]
    assert (series.unit, series.scale) == (unit, 1e-3 if unit else 1)
    assert (None if series.times is None else series.times[1]) == interval_s


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.1\n0.2\ninf\n0.1\n", "line 3 has no finite value"),
        ("0.1\n0.2\nerror\n0.1\n", "line 3 has 'error'"),
        ("a,b\n0.3,0.1\n0.1,0.2\n0.2,0.1\n", "2 columns"),
        ("10:00:00,0.1\n10:00:01,0.2\nTotal,0.3\n", "'Total', is not a sample"),
    ],
)
def test_a_faulty_series_is_refused(saved, text, message):
    with pytest.raises(CreepageError, match=message):
        read_series(saved(text))


@pytest.mark.parametrize("form", ["%.18e", "%.1e", "%.2E", "%g"])
@pytest.mark.parametrize("values", [[0.54, 0.7, 1.5], [1.5, 20, 0.003], [1e-5, 0, 2e7]])
def test_a_number_with_an_exponent_is_no_date(saved, form, values):
    series = read_series(saved("".join(f"{form % value}\n" for value in values)))
    assert series.values == pytest.approx(values)


@pytest.mark.parametrize(
    ("first", "row"),
    [
        *((first, "0.{n}") for first in ("O.5", "0.5x", "0..5", "0.x5", "#VALUE!", "#N/A", "OVER")),
        *((first, "{n}.0,0.{n}") for first in ("x,0.5", "0.O,0.5", "1,0.5x", "#DIV/0!,0.5")),
        ("Run 7\n0.5x", "0.{n}"),
        ("soon,0.5", "12:00:0{n},0.{n}"),
    ],
)
def test_a_faulty_first_row_is_not_taken_for_a_header(saved, first, row):
    with pytest.raises(CreepageError, match="not all numbers"):
        read_series(saved("\n".join([first, *(row.format(n=n) for n in range(1, 9))])))


@pytest.mark.parametrize("title", ["Test at 10.5 kV", "31.01.2025", "2025-01-31", "I", "CH1", "e"])
def test_a_title_is_not_taken_for_a_faulty_row(saved, title):
    assert len(read_series(saved(f"{title}\n0.5\n0.7\n0.6\n")).values) == 3
