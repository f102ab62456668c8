import openpyxl
import pytest

from ecpn_jax import EcpnError
from ecpn_jax.classifying.example_tables import Example, read_examples
from ecpn_jax.io.sheets import write_csv


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "a.csv").write_text(text, encoding)
    return read_examples(tmp_path / "a.csv")


@pytest.mark.parametrize(
    "table",
    [
        "sample,label,class\na,12,quartz\nb,3,mica\n",
        "Mineral;Grain ID;Image\nquartz;12,0;a\nmica;3,0;b\n",
        "SAMPLE\tid\tnotes\tClass\na\t12.0\tbig, round\t quartz \nb\t3\t\tmica\n",
        "Examples, by class\n\nsample,label,class\na,12,quartz\n,,\na,13,\na,14,NA\nb,3,mica\nTotal,2,\n",
        "id,sample,file,label,class,type\n1,a,x.png,12,quartz,t\n2,b,y.png,3,mica,t\n",
        "image,grain_id,label\na,12,quartz\nb,3,mica\n",
        "sample,label,class,mineral\na,12,,quartz\nb,3,,mica\n",
        "sample,label,class\na,1,\n,12,quartz\nb,3,mica\n",
        "sample,label,class\na,12,quartz\nsample,label,class\nb,3,mica\nA,12,Quartz\n",
    ],
)
def test_tables_as_users_save_them(tmp_path, table):
    assert [each[:3] for each in read(tmp_path, table)] == [("a", 12, "quartz"), ("b", 3, "mica")]


def test_rows_are_numbered_as_in_a_spreadsheet(tmp_path):
    table = 'Title\n\nlabel,class,notes\n1,quartz,"two\nlines"\n\n2,mica,\n'
    assert read(tmp_path, table) == [Example(None, 1, "quartz", 4), Example(None, 2, "mica", 6)]


def test_our_own_table_of_grains(tmp_path):
    names = ["=1+1", "-", "@a", "+b", "'c", 'ä "石英", x']
    rows = [(label, 1.5, name, 0.9 if label == 2 else None) for label, name in enumerate(names, 1)]
    write_csv(tmp_path / "grains.csv", ["label", "x_px", "class", "class_probability"], rows)
    expected = [
        Example(None, label, name, label + 1, rows[label - 1][3]) for label, name in enumerate(names, 1)
    ]
    assert read_examples(tmp_path / "grains.csv") == expected


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Named grains"], [], ["Sample", "Label", "Class"], ["a", 12.0, "quartz"], [None, 3, "mica"]]:
        book.active.append(row)
    book.active.merge_cells("A4:A5")
    book.save(tmp_path / "a.xlsx")
    assert read_examples(tmp_path / "a.xlsx") == [Example("a", 12, "quartz", 4), Example("a", 3, "mica", 5)]
    sheet = book.create_sheet("b")
    for row in [["Grain", "Mineral"], [12, "chert"]]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read_examples(tmp_path / "a.xlsx")[2:] == [Example("b", 12, "chert", 2)]
    sheet.append([1.5, "chert"])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(EcpnError, match=r"sheet 'b', row 3: the label '1\.5'"):
        read_examples(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (
            "sample,label,class\na,1,quartz\na,1.0,mica\n",
            "row 3: grain 1 is 'mica' here, but 'quartz' in row 2",
        ),
        *((f"label,class\n{label},mica\n", "row 2: the label") for label in ("1.5", "x", "0", "-1", "1.000")),
        ("label,class\n,mica\n", "row 2: has a class but no label"),
        ("Title\nsample,label\na,1\n", "row 2: has no column headed class"),
        ("sample,class\na,mica\n", "row 1: has no column headed label"),
        ("a,1,mica\n", "needs a row of headings"),
        ("", "needs a row of headings"),
        ("sample,label,class\n,1,mica\na,2,mica\n", "row 2: names no sample"),
        ("sample,label,class\na,1,lithic, volcanic\n", "row 2: more cells than headings"),
        ("label,class\n1,#NAME?\n", "row 2: .* formula"),
        ("label,class\n1,Glimmer ä\n", "row 2: .* CSV UTF-8"),
        (f"label,class\n1,{'x' * 99}\n", "row 2: .* 80 letters"),
        ("label,class,class_probability,mineral\n1,mica,0.6,chert\n", "row 1: both 'class' and 'mineral'"),
        ("label,class\n1,mica\nlabel,class\n2,mica\n", "row 2: is in one of several tables"),
    ],
)
def test_faults_name_the_file_and_the_row(tmp_path, table, message):
    with pytest.raises(EcpnError, match=rf"a\.csv\W+{message}"):
        read(tmp_path, table, "cp1252")
