import csv
import datetime

import openpyxl
import pytest

from ecpn_jax import EcpnError
from ecpn_jax.io.sheets import read_rows

ROWS = [
    ["sample", "d50_mm", "d84_mm", "flags"],
    ["Rhône 1", "12,5", "30,25", "few grains; low confidence"],
    ["'-b", "8,5", "", 'a "note",\nin two lines'],
]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("count", [0, 1, 2, 3])
def test_rows_come_back_as_they_were_saved(tmp_path, delimiter, encoding, count):
    with (tmp_path / "a.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(ROWS[:count])
    assert read_rows(tmp_path / "a.csv") == ROWS[:count]


def test_a_workbooks_cells_are_text(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["001", 7, 0.1 + 0.2, datetime.date(2024, 3, 1), None, "#DIV/0!"])
    book.create_sheet("empty")
    book.save(tmp_path / "a.xlsx")
    assert read_rows(tmp_path / "a.xlsx") == [["001", "7", "0.3", "2024-03-01", "", "#DIV/0!"]]


def test_a_damaged_workbook_is_refused(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(b"PK")
    with pytest.raises(EcpnError, match=r"a\.xlsx: cannot be read as a workbook"):
        read_rows(tmp_path / "a.xlsx")
