from pathlib import Path

import openpyxl
import pytest

from ecpn_jax import EcpnError
from ecpn_jax.roles import Role
from ecpn_jax.samples.manifest import Listing, find_manifest, read_manifest

ONE, TWO, *_ = IMAGES = [Path(name) for name in ("1.jpg", "2.jpg", "003.jpg", "a.jpg", "a.tif")]
PAIR = Listing({TWO: [Role("plane")], ONE: [Role("crossed", 30)]})


def saved(tmp_path, text):
    (tmp_path / "frames.csv").write_text(text, encoding="utf-8")
    return tmp_path / "frames.csv"


@pytest.mark.parametrize(
    "text",
    [
        "file,light,angle\n2.jpg,ppl\n1.jpg,xpl,30\n",
        "file,light,angle\n2.jpg,ppl,NA\n1.jpg,xpl,30\n",
        "file;light;angle\n;;(deg)\n2;ppl;-\n1;xpl;30,0\n",
        "frame,file,light,angle\n1,2.jpg,ppl,\n2,1.jpg,xpl,30\n",
        "frame,image,light,angle\n7,2,ppl,\n8,1,xpl,30\n",
        "sample,file,light,angle\n,2,ppl,\n,1,xpl,30\n",
    ],
)
def test_tables_as_people_fill_them_in(tmp_path, text):
    assert read_manifest(saved(tmp_path, text), IMAGES) == {"": PAIR}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("frame,image,angle\n1,2,0\n2,1,30\n", "both 'frame' and 'image' could be the file"),
        ("sample id,sample,file,angle\n1,s,1,0\n2,s,2,30\n", "both 'sample id' and 'sample'"),
        ("sample,file,angle\ns,1,0\n,2,30\n", "line 3: names no sample"),
        ("file,angle\na,0\n", r"line 2: 'a' fits both a\.jpg and a\.tif"),
        ("file,angle\n1,22,5\n", "line 2: more cells than headings"),
        ("file,angle\n1,0\n\nfile,angle\n2,0\n", "several tables, so each needs a column headed sample"),
        ("file,angle\n", "needs a row for each frame"),
    ],
)
def test_doubtful_tables_are_refused(tmp_path, text, cause):
    with pytest.raises(EcpnError, match=cause):
        (listing,) = read_manifest(saved(tmp_path, text), IMAGES).values()
        raise EcpnError(listing.problem)


@pytest.mark.parametrize("cells", ["003,xpl,NA", "003,xpl,-", "003,xpl,#DIV/0!", "003,dark,0", "9,xpl,0"])
def test_a_bad_cell_spoils_only_its_sample(tmp_path, cells):
    path = saved(tmp_path, f"sample,file,light,angle\nbad,{cells}\ngood,2,ppl,\ngood,1,xpl,30\n")
    listings = read_manifest(path, IMAGES)
    assert "frames.csv, line 2: " in listings["bad"].problem
    assert listings["good"] == PAIR


def test_a_workbook_with_merged_names_and_numbers_for_files(tmp_path):
    book = openpyxl.Workbook()
    for row in (["sample", "file", "light", "angle"], ["s", 2, "ppl"], [None, 1, "xpl", 30], [7, 3, "ppl"]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "Frames.XLSX")
    assert read_manifest(find_manifest(tmp_path), IMAGES) == {
        "s": PAIR,
        "7": Listing({Path("003.jpg"): [Role()]}),
    }


def test_a_folder_has_one_manifest_at_most(tmp_path):
    (tmp_path / "frames.png").touch()
    assert find_manifest(tmp_path) is None
    assert saved(tmp_path, "") == find_manifest(tmp_path)
    (tmp_path / "frames.ods").touch()
    with pytest.raises(EcpnError, match=r"both frames\.csv and frames\.ods"):
        find_manifest(tmp_path)


def test_each_table_has_its_own_headings(tmp_path):
    text = "file,sample,light\n2,s,ppl\n\nCrossed polars\nsample,angle,light,file\ns,30,xpl,1\n"
    assert read_manifest(saved(tmp_path, text), IMAGES) == {"s": PAIR}
