import datetime
from pathlib import Path

import openpyxl
import pytest

from ecpn_jax import EcpnError
from ecpn_jax.io.lengths import parse_length_mm
from ecpn_jax.samples.scales import PixelSizes
from ecpn_jax.scale import Scale


@pytest.mark.parametrize(
    "text", ["2.5um", "2,5 µm", "2.5 μm/px", "2.5 Microns", ".0025MM", "2500nm", "2.5e-6 m"]
)
def test_lengths_as_people_type_them(text):
    assert parse_length_mm(text) == 0.0025


@pytest.mark.parametrize(
    "text", ["2.5", "", "0mm", "-1mm", "nan mm", "1e999mm", "1,250 um", "3 px/mm", "300dpi"]
)
def test_doubtful_lengths_are_refused(text):
    with pytest.raises(EcpnError, match="pixel size"):
        parse_length_mm(text)


@pytest.mark.parametrize(
    "table",
    [
        "sample,pixel_size\na,0.39mm\n",
        "sample,pixel_size_mm\na,0.39\n",
        "\ufeffSurvey 2024\r\n\r\nPhoto;Site;Pixel size (µm)\r\n;;\r\nA.JPG;bar;390,0\r\n",
        "photo,scale\n,(µm/px)\na,390\n,390\n,400\n",
        "mm/px\tfile name\n0,39\tphotos\\a.jpg\n",
        'Image , Scale, Unit\n a ,"0,039",cm\nb,,\n',
        "sep=;\nphoto;mm/px\na;0,39\n",
        "Survey, Rhône, 2024\nBy Ann, Bob\nphoto;mm/px\na;0,39",
        "photo;pixel size, mm;notes, if any\ra;0,39;wet, shaded, steep\rb;0,4\r",
        "photo,mm/px,notes; if any\na,0.39\nb,0.4,wet; shaded; steep\n",
        'photo|"pixel size\n(mm)"\n# a comment\na|0,39\n',
        "sample,pixel_size_mm\na,\na,0.39\na,0.390\n",
        "sample,unit,pixel_size_mm\na,M,0.39\n",
        "sample,unit,pixel_size_mm\na,UM,0.39\n",
        "sample,unit,pixel_size_mm\na,m,0.39\nb,k,0.4\n",
        "sample,unit,pixel_size_mm\na,mm,0.39\n",
        "sample,unit,pixel_size\na,M,0.39mm\n",
        "sample,unit,pixel_size\na,um/px,390\nb,NA,NA\n",
        "sample,scale (mm),pixels\na,97.5,250\n",
        "photo;Scale bar (µm);Scale bar (px)\na;3900;10\n",
        "image,distance in pixels,known distance,unit\na,100,3.9,cm\n",
        'sample,scale (mm),pixels\na,"1,170.0",3 000\n',
        "sample;scale (mm);pixels\na;3,900;10\nb;0,5;20\n",
        "sample,pixel size \uff08mm\uff09\na,0.39\n",
        "sample,scale (mm),pixels,mm/px\na,100,256,0.39\n",
        "sample,pixel_size_mm,pixels\na,0.39,4000\n",
        "sample,scale,width (px)\na,0.39 mm/px,4000\n",
        "sample,pixel_size_mm\nb,0.4\n\nThin sections\nsample,pixel_size_um\na,390\n",
        "sample,pixel_size_mm,depth_m\nb,0.4,3\nsample,depth_m,pixel_size_mm\na,12,0.39\n",
        "sample,pixel_size_mm\na,0.39\n\nphoto,depth\na,12\n",
        "sample,pixel_size_mm,scale from\nb,0.5,a.jpg\na,0.39,\n",
        "sample,pixel_size_mm,scale from\nb,0.5,a.jpg\na,0.39,b.jpg\n",
        "sample,Bild,pixel_size_mm\nbar,a.jpg,0.39\n",
        "sample,pixel_size_mm\nb,no mm scale\na,0.39\n",
        "sample,unit,pixel_size\na,Microns,390\nb,Till,1mm\n",
        "id,photo,scale (mm),porosity,date\n12,a,0.39,0.2,2024-03-01\n",
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, table):
    (tmp_path / "sizes.csv").write_bytes(table.encode())
    sizes = PixelSizes.parse(tmp_path / "sizes.csv")
    assert sizes.scale_of("a", [tmp_path / "photos" / "a.jpg"]) == Scale(0.39, "sizes.csv")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("sample,pixel_size\na,0.39\n", "line 2: .* with a unit"),
        ("sample,pixel_size_mm\na,0,39\n", "line 2: more cells than headings"),
        ("sample,pixel_size_mm\na,1\nA,2\n", "line 3: a second, different"),
        ("sample,scale\n,px/mm\na,2.5\n", "line 3: .* with a unit"),
        ("sample,scale (mm)\n,px/mm\na,2.5\n", "line 3: its size is in 'px/mm'"),
        ("sample,scale (mm)\nunits,pixels per mm\na,2.5\n", "line 3: its size is in 'pixels per mm'"),
        ("sample,resolution (mm),unit\na,300,dpi\n", "line 2: its size is in 'dpi'"),
        ("sample,pixel size (mm),units\na,400,Microns\n", "the unit is 'Microns', but"),
        ("sample,pixel size (mm),size unit\na,400,Um\nb,1,Till\n", "the unit is 'Um', but"),
        ("sample,scale_mm,npix\na,100,250\n", "one pixel, or of those in 'npix'"),
        ("sample,scale (mm),PixelLength\na,100,250.5\n", "one pixel, or of those in 'PixelLength'"),
        ("sample,scale (mm),bar (mm),pixels\na,0.4,100,250\n", "both 'scale .*' and 'bar .*'"),
        ("sample,pixel_size_mm\nb,0.4\nsample,depth_m\na,12\n", "no pixel size for sample 'a'"),
        ("sample,mm/px\nb,0.4\n\ncore,depth_m\na,12\n", "line 5: its size is in 'depth_m'"),
        ("sample,mm/px\nb,0.4\n\ncore,Depth (m)\na,12\n", "line 5: its size is in 'Depth .m.'"),
        ("sample,px per mm\na,2.5\n", "needs a row of headings"),
        ("sample,pixel_size_mm\nb,1\n", "no pixel size for sample 'a'"),
        ("sample,unit,pixel_size_mm\na,um,390\n", "line 2: the unit is 'um', but .* 'pixel_size_mm'"),
        ("sample,unit,pixel_size\na,M,0.4\n", "line 2: .* with a unit"),
        ("sample,scale (mm),width (px)\na,100,250\n", r"one pixel, or of those in 'width \(px\)'"),
        ("sample,scale (mm),pixels\na,100,\n", "line 2: .* must be the number of pixels"),
        ("sample;scale (mm);pixels\na;100;1.250\n", "line 2: .* decimals or thousands"),
        ("sample;µm/px\na;1.420\nb;390,5\n", "line 2: .* decimals or thousands"),
        ('sample,mm/px\na,"1,420"\nb,390.5\n', "line 2: .* decimals or thousands"),
        ("sample,pixel size (um),gsd (mm)\na,4,0.4\n", "both 'pixel size .*' and 'gsd .*'"),
        ("sample,photo,mm/px\na,b,1\nb,a,2\n", "line 3: 'photo' names 'a', but so does 'sample' in line 2"),
    ],
)
def test_doubtful_tables_are_refused(tmp_path, table, cause):
    (tmp_path / "sizes.csv").write_text(table)
    with pytest.raises(EcpnError, match=cause):
        PixelSizes.parse(tmp_path / "sizes.csv").scale_of("a")


def csv_table(tmp_path, text, encoding="utf-8"):
    (tmp_path / "sizes.csv").write_text(text, encoding=encoding)
    return PixelSizes.parse(tmp_path / "sizes.csv")


def size_of(sizes, name):
    return sizes.scale_of(name, [Path(f"{name}.jpg")]).pixel_size_mm


def test_another_encoding_is_named_as_the_cause(tmp_path):
    with pytest.raises(EcpnError, match="save it as CSV UTF-8"):
        csv_table(tmp_path, "photo;mm/px\nRhône;0,4\n", "cp1252").scale_of("Rhône")
    with pytest.raises(EcpnError, match="save it as CSV UTF-8"):
        csv_table(tmp_path, "photo\tmm/px\na\t0,4\n", "utf-16")


@pytest.mark.parametrize(
    ("headings", "suffix"),
    [
        ("id,photo", ".jpg"),
        ("id,photo", ""),
        ("ID,Photo no.", ""),
        ("id,Bild", ".JPG"),
        ("sample,file", ".jpg"),
    ],
)
def test_a_running_number_does_not_name_a_photo(tmp_path, headings, suffix):
    sizes = csv_table(
        tmp_path, f"{headings},pixel_size_mm\n1,3{suffix},0.3\n2,4{suffix},0.4\n3,2{suffix},0.2\n"
    )
    assert [size_of(sizes, name) for name in "234"] == [0.2, 0.3, 0.4]
    with pytest.raises(EcpnError, match=r"sample '1'; line 2 has 1 under .*, but is for 3"):
        size_of(sizes, "1")


@pytest.mark.parametrize(
    "text",
    [
        "id,name,mm/px\n7,Upper bar,0.4",
        "sample,photo,mm/px\n7,IMG_1.jpg,0.4",
        "name,id,mm/px\nUpper bar,7,0.4",
    ],
)
def test_the_column_that_names_the_samples_is_used(tmp_path, text):
    assert size_of(csv_table(tmp_path, text), "7") == 0.4


def test_columns_narrow_each_other_down(tmp_path):
    sizes = csv_table(tmp_path, "sample,file,mm/px\ns1,a.jpg,1\ns1,b.jpg,2\ns2,a.jpg,3\n")
    assert sizes.scale_of("s2", [Path("s2/a.jpg")]).pixel_size_mm == 3
    assert size_of(sizes, "b") == 2


@pytest.mark.parametrize("cell", ["NA", "-", "#DIV/0!", "ask Ann", "", "0", "0,39"])
def test_a_bad_cell_fails_only_its_sample(tmp_path, cell):
    sizes = csv_table(tmp_path, f"sample,pixel_size_mm\na,{cell}\nb,0.4\n")
    assert size_of(sizes, "b") == 0.4
    with pytest.raises(EcpnError, match=f"sizes.csv, line 2: .*({cell or 'is empty'}|decimal comma)"):
        size_of(sizes, "a")


def test_zeros_that_a_spreadsheet_dropped_are_named_as_the_cause(tmp_path):
    with pytest.raises(EcpnError, match=r"'1\.10'; line 2 has '1\.1', so format the names as text"):
        size_of(csv_table(tmp_path, "sample,mm/px\n1.1,0.4\n"), "1.10")


def workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "sizes.xlsx")
    return PixelSizes.parse(tmp_path / "sizes.xlsx")


HEADINGS = ["Sample", "Pixel size (mm)"]


def test_every_sheet_that_shows_is_read(tmp_path):
    sizes = workbook(
        tmp_path,
        notes=[["Measured by Ann"]],
        north=[["Survey"], [], HEADINGS, ["a", 1.25, "a side note"], ["c", "#DIV/0!"], ["d", 1]],
        south=[["µm/px", "photo"], [2.5e-2, "b.jpg"], [2, "d"]],
        hidden=[HEADINGS, ["a", 9]],
    )
    assert [size_of(sizes, name) for name in "ab"] == [1.25, 2.5e-5]
    with pytest.raises(EcpnError, match="sheet 'north', row 5: pixel size '#DIV/0!'"):
        size_of(sizes, "c")
    with pytest.raises(EcpnError, match=r"sheet 'south', row 3: .* sheet 'north', row 6"):
        size_of(sizes, "d")


def test_a_name_as_written_comes_before_a_number_of_the_same_value(tmp_path):
    sizes = workbook(tmp_path, sizes=[["id", *HEADINGS], [1, "a", 1], [2, "001", 2]])
    assert size_of(sizes, "001") == 2


def test_names_that_a_workbook_holds_as_numbers_or_dates(tmp_path):
    rows = [[1, 1], [1.1, 2], ["2.1", 3], ["2.10", 4], [datetime.date(2024, 3, 12), 5], [3.1, 6], [3.10, 7]]
    sizes = workbook(tmp_path, sizes=[HEADINGS, *rows])
    assert [size_of(sizes, name) for name in ("001", "1.10", "2.1", "2.10", "2024-03-12")] == [1, 2, 3, 4, 5]
    with pytest.raises(EcpnError, match="a second, different"):
        size_of(sizes, "3.10")
    with pytest.raises(EcpnError, match="row 6 has the date 2024-03-12, so format the names as text"):
        size_of(sizes, "3-12")


def test_each_table_on_a_sheet_has_its_own_headings(tmp_path):
    rows = [HEADINGS, ["a", 0.4], [], ["Thin sections"], ["depth", "photo", "µm/px"], [12, "b", 2.5]]
    sizes = workbook(tmp_path, sizes=rows)
    assert [size_of(sizes, name) for name in "ab"] == [0.4, 0.0025]


def test_a_note_that_mentions_a_photo_is_not_its_row(tmp_path):
    with pytest.raises(EcpnError, match="no pixel size for sample 'a'"):
        size_of(csv_table(tmp_path, "sample,mm/px,notes\nb,0.5,a.jpg\nc,0.4,\n"), "a")
