import contextlib
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from ecpn_jax import EcpnError
from ecpn_jax.io.cameras import ground_pixel_mm
from ecpn_jax.samples.scales import PixelSizes
from ecpn_jax.scale import Clue

CORNERS = ((10, 20), (210, 20), (210, 120), (10, 120))


@pytest.fixture
def table(tmp_path):
    def save(text):
        (tmp_path / "sizes.csv").write_text(text, "utf-8")
        return PixelSizes.parse(tmp_path / "sizes.csv")

    return save


def given(sizes, path):
    return sizes.scale_of(Path(path).stem, [Path("/survey", path)])


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("0.2mm/250px", 0.0008),
        ("200 µm / 250 Pixels", 0.0008),
        ("0,2 mm/250", 0.0008),
        ("1m/1250.5px", 1000 / 1250.5),
        ("bar:200um", Clue("bar", 0.2)),
        ("Scale bar: 0,2 mm", Clue("bar", 0.2)),
        ("RULER = 1 cm", Clue("ruler", 10)),
        ("height:1.5m", Clue("height", 1500)),
    ],
)
def test_a_scale_in_words_is_the_same_typed_or_in_a_cell(table, text, meant):
    for sizes in (PixelSizes.parse(text), table(f"photo;pixel size (cm)\na;{text}\nb;0,04\n")):
        scale = given(sizes, "a.jpg")
        assert scale == meant if isinstance(meant, Clue) else scale.pixel_size_mm == pytest.approx(meant)


@pytest.mark.parametrize(
    "text",
    ["bar:200", "height:1.5", "ruler:", "stick:1m", "1mm/0px", "100/250px", "1m/1,250px", "1,000mm/250px"],
)
def test_doubtful_words_are_refused(table, text):
    with pytest.raises(EcpnError):
        PixelSizes.parse(text)
    with pytest.raises(EcpnError, match="line 2"):
        given(table(f"photo;pixel_size_mm\na;{text}\n"), "a.jpg")


@pytest.mark.parametrize(
    "text",
    [
        "photo,x1,y1,x2,y2,x3,y3,x4,y4,quadrat_size\na,10,20,210,20,210,120,10,120,1x0.5m",
        "photo;Corners;Quadrat (mm)\na;(10,20) (210,20) (210,120) (10,120);1000 \N{MULTIPLICATION SIGN} 500",
        "photo;corners;width (m);height (m);mm/px\na;10 20 210 20 210 120 10 120;1;0,5;9\nb;;;;2",
        "photo,X1,X2,X3,X4,Y1,Y2,Y3,Y4,quadrat_width,quadrat_height\na,10,210,210,10,20,20,120,120,1m,50cm",
    ],
)
def test_a_quadrat_in_a_table(table, text):
    scale = given(table(text), "a.jpg")
    assert (scale.quadrat.corners, scale.quadrat.width_mm, scale.quadrat.height_mm) == (CORNERS, 1000, 500)
    assert (scale.pixel_size_mm, scale.source) == (5, "quadrat in sizes.csv")


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ("10 20 210 20 210 120 10;1x0.5m", "eight numbers"),
        ("10 20 210 20 10 120 210 120;1x0.5m", "go round it in order"),
        ("10 20 210 20 210 120 10 120;0.5x1m", "seem swapped"),
        ("10 20 210 20 210 120 10 120;500", "with a unit"),
        ("10 20 210 20 210 120 10 120;", "must be a size"),
    ],
)
def test_a_doubtful_quadrat_is_refused(table, cells, cause):
    with pytest.raises(EcpnError, match=f"line 2: .*{cause}"):
        given(table(f"photo;corners;quadrat\na;{cells}"), "a.jpg")


def test_the_nearest_row_gives_the_scale_and_the_group(table):
    sizes = table("name,mm/px,group\nsurvey,1,\nNorth/,2,Bar A\nsouth\\pool,3,\nx.jpg,4,\ny.jpg,,Bar B\n")
    paths = ["z.jpg", "north/z.jpg", "south/pool/z.jpg", "east/pool/z.jpg", "north/x.jpg", "north/y.jpg"]
    assert [given(sizes, path).pixel_size_mm for path in paths] == [1, 2, 3, 1, 4, 2]
    groups = [sizes.group_of(Path(path).stem, [Path("/survey", path)]) for path in paths]
    assert groups == [None, "Bar A", None, None, "Bar A", "Bar B"]


def test_a_row_for_a_photo_is_not_for_its_folder(table):
    sizes = table("folder,photo,mm/px\nnorth,a,1\nsouth,a,2\neast,,3\n")
    assert [given(sizes, f"{site}/a.jpg").pixel_size_mm for site in ("north", "south")] == [1, 2]
    assert given(sizes, "east/b.jpg").pixel_size_mm == 3
    with pytest.raises(EcpnError, match="no pixel size"):
        given(sizes, "north/b.jpg")


def test_a_row_of_another_folder_gives_no_scale(table):
    sizes = table("folder,photo,mm/px\nnorth,a,1\nsouth,a,2\n")
    with pytest.raises(EcpnError):
        given(sizes, "east/a.jpg")


def test_a_table_of_groups_alone_gives_no_scale(table):
    sizes = table("sample,group\na,one\n")
    assert (given(sizes, "a.jpg"), given(sizes, "b.jpg"), sizes.group_of("a")) == (None, None, "one")


APS_C = {"FocalLength": 24, "FocalPlaneXResolution": 6000 / 24, "FocalPlaneResolutionUnit": 4}
APS_C |= {"ExifImageWidth": 6000, "ExifImageHeight": 4000}


def photo_with(path, shape, tags):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif).update({ExifTags.Base[name]: value for name, value in tags.items()})
    Image.fromarray(np.zeros(shape, np.uint8)).save(path, exif=exif.tobytes())
    return path


@pytest.mark.parametrize(
    ("name", "shape", "tags", "longer_side_mm"),
    [
        ("a.jpg", (40, 60), APS_C, 1500),
        ("a.png", (60, 40), APS_C | {"FocalLengthIn35mmFilm": 36}, 1500),
        ("a.tif", (40, 60), {"FocalLengthIn35mmFilm": 36}, 1500),
        ("a.jpg", (30, 40), {"FocalLength": 5.1, "FocalLengthIn35mmFilm": 26}, 1500 * 34.613 / 26),
    ],
)
def test_a_height_gives_the_ground_that_the_sensor_sees(tmp_path, name, shape, tags, longer_side_mm):
    size_mm = ground_pixel_mm(photo_with(tmp_path / name, shape, tags), shape, 1500)
    assert size_mm * max(shape) == pytest.approx(longer_side_mm, rel=1e-4)


@pytest.mark.parametrize(
    ("shape", "tags", "height_mm", "cause"),
    [
        ((40, 60), {"FocalLength": 24}, 1500, "no focal length and sensor size"),
        ((40, 60), {"FocalLengthIn35mmFilm": 0}, 1500, "no focal length and sensor size"),
        ((40, 50), APS_C, 1500, "cropped"),
        ((40, 60), APS_C | {"FocalLengthIn35mmFilm": 50}, 1500, "two sizes"),
        ((40, 60), APS_C | {"ExifImageWidth": 3000, "ExifImageHeight": 2000}, 1500, "resized or cropped"),
        ((36, 64), {"FocalLengthIn35mmFilm": 26}, 1500, "not 4:3 or 3:2"),
        ((40, 60), APS_C | {"DigitalZoomRatio": 2}, 1500, "digital zoom"),
        ((40, 60), APS_C, 1.5, "too close"),
    ],
)
def test_a_height_gives_no_doubtful_scale(tmp_path, shape, tags, height_mm, cause):
    with pytest.raises(EcpnError, match=cause):
        ground_pixel_mm(photo_with(tmp_path / "a.jpg", shape, tags), shape, height_mm)


@pytest.mark.parametrize(
    ("text", "path", "size_mm"),
    [
        ("folder,photo,mm/px\nnorth,a,1\nsouth,,2", "south/a.jpg", 2),
        ("folder,mm/px\n2,5", "2/a.jpg", 5),
        ("sample,mm/px\n2/,5", "2/a.jpg", 5),
        ("photo,mm/px,corners\na,3,rounded", "a.jpg", 3),
        ("photo,mm/px,x1,y1,x2,y2,x3,y3,x4,y4,width,height\na,3,0,0,90,0,90,90,0,90,4000,3000", "a.jpg", 3),
        ("photo,mm/px,Group ID,Group\na,3,1,A", "a.jpg", 3),
        ("sample,mm/px\n1,1\n2,5", "2/3.jpg", None),
        ("sample,scale (mm),pixels\nnorth,100,250\na,,500", "north/a.jpg", None),
        ("sample,corners,quadrat\nnorth,0 0 90 0 90 90 0 90,1m\na,,0.5m", "north/a.jpg", None),
        ("sample,corners,quadrat\na,0 0 440 0 440 330 0 330,0.75x1m", "a.jpg", None),
        ("sample;pixel size\nb;0,5mm/266px\na;1.000mm/266px", "a.jpg", None),
        ("sample,pixel size\na,bar:1.000um", "a.jpg", None),
        ("sample,group,px_mm\na,one,0.4", "a.jpg", None),
    ],
)
def test_a_row_is_taken_as_meant_or_refused(table, text, path, size_mm):
    with contextlib.nullcontext() if size_mm else pytest.raises(EcpnError):
        assert given(table(text), path).pixel_size_mm == size_mm
