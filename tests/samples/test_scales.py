import pytest

from ecpn_jax import EcpnError
from ecpn_jax.io.lengths import parse_length_mm
from ecpn_jax.samples.scales import PixelSizes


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
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, table):
    (tmp_path / "sizes.csv").write_bytes(table.encode())
    sizes = PixelSizes.parse(tmp_path / "sizes.csv")
    assert sizes.scale_of("a", [tmp_path / "photos" / "a.jpg"]) == (0.39, "sizes.csv")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("sample,pixel_size\na,0.39\n", "line 2: .* with a unit"),
        ("sample,pixel_size_mm\na,0,39\n", "line 2: more cells than headings"),
        ("sample,pixel_size_mm\na,1\nA,2\n", "line 3: a second, different"),
        ("sample,scale\n,px/mm\na,2.5\n", "line 3: .* with a unit"),
        ("sample,px per mm\na,2.5\n", "needs a row of headings"),
        ("sample,pixel_size_mm\nb,1\n", "no pixel size for sample 'a'"),
    ],
)
def test_doubtful_tables_are_refused(tmp_path, table, cause):
    (tmp_path / "sizes.csv").write_text(table)
    with pytest.raises(EcpnError, match=cause):
        PixelSizes.parse(tmp_path / "sizes.csv").scale_of("a")


def test_a_workbook_or_another_encoding_is_named_as_the_cause(tmp_path):
    with pytest.raises(EcpnError, match="is a workbook"):
        PixelSizes.parse(tmp_path / "sizes.xlsx")
    (tmp_path / "sizes.csv").write_text("photo;mm/px\nRhône;0,4\n", encoding="cp1252")
    with pytest.raises(EcpnError, match="save it as CSV UTF-8"):
        PixelSizes.parse(tmp_path / "sizes.csv").scale_of("Rhône")
