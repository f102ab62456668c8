import numpy as np
import pytest
import tifffile
from PIL import Image

from ecpn_jax import EcpnError
from ecpn_jax.io.calibration import read_scale, read_world_transform
from ecpn_jax.io.lengths import parse_length_mm
from ecpn_jax.samples.scales import PixelSizes

IMAGE = np.zeros((8, 8, 3), np.uint8)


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


def geotiff(size, keys, north=5_200_000.0):
    directory = [1, 1, 0, len(keys), *(n for key, value in keys.items() for n in (key, 0, 1, value))]
    tiepoint = (0, 0, 0, 400_000.0, north, 0)
    return {
        "extratags": [
            (33550, "d", 3, (size, size, 0)),
            (33922, "d", 6, tiepoint),
            (34735, "H", len(directory), directory),
        ]
    }


@pytest.mark.parametrize(
    ("options", "size_mm", "source"),
    [
        ({"ome": True, "metadata": {"PhysicalSizeX": 2.5, "PhysicalSizeY": 2.5}}, 0.0025, "OME"),
        ({"ome": True, "metadata": {"PhysicalSizeX": 250, "PhysicalSizeXUnit": "nm"}}, 0.00025, "OME"),
        (
            {"imagej": True, "resolution": (0.4, 0.4), "metadata": {"unit": "micron", "spacing": 9}},
            0.0025,
            "ImageJ",
        ),
        ({"imagej": True, "resolution": (0.4, 0.4), "metadata": {"unit": "\\u00B5m"}}, 0.0025, "ImageJ"),
        ({"resolution": (4000, 4000), "resolutionunit": "CENTIMETER"}, 0.0025, "TIFF"),
        (geotiff(0.002, {1024: 1, 3072: 32632}), 2, "GeoTIFF"),
        (geotiff(0.01, {1024: 1, 3072: 2227, 3076: 9002}), 3.048, "GeoTIFF"),
        (geotiff(0.002, {1024: 1, 3072: 3857}, north=8_399_738), 1, "GeoTIFF"),  # Web Mercator at 60 N
    ],
)
def test_scales_in_metadata(tmp_path, options, size_mm, source):
    tifffile.imwrite(tmp_path / "a.tif", IMAGE, **options)
    assert read_scale(tmp_path / "a.tif") == (pytest.approx(size_mm), f"{source} metadata")


@pytest.mark.parametrize(
    "options",
    [
        {},
        *({"resolution": (dpi, dpi), "resolutionunit": "INCH"} for dpi in (72, 96, 220, 300, 1200)),
        {"resolution": (118.11, 118.11), "resolutionunit": "CENTIMETER"},
        {"imagej": True, "resolution": (300, 300), "metadata": {"unit": "inch"}},
        {"imagej": True, "resolution": (1, 1), "metadata": {"unit": "pixel"}},
        {"ome": True, "metadata": {"PhysicalSizeX": 352.7778}},
        geotiff(1e-8, {1024: 2, 2048: 4326}),
    ],
)
def test_screen_and_print_resolutions_and_degrees_are_no_scale(tmp_path, options):
    tifffile.imwrite(tmp_path / "a.tif", IMAGE, **options)
    assert read_scale(tmp_path / "a.tif") == (None, "none")


def test_the_scale_is_the_scans_and_not_its_labels(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif", ome=True) as file:
        file.write(IMAGE[:4, :5], metadata={"Name": "label", "PhysicalSizeX": 40})
        file.write(IMAGE, metadata={"PhysicalSizeX": 2.5})
    assert read_scale(tmp_path / "a.tif").pixel_size_mm == 0.0025


def test_a_resolution_in_an_unknown_unit_is_no_scale(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", IMAGE, resolution=(5000, 5000))
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as file:
        file.pages.first.tags["ResolutionUnit"].overwrite(0)
    assert read_scale(tmp_path / "a.tif") == (None, "none")


def test_a_workbook_or_another_encoding_is_named_as_the_cause(tmp_path):
    with pytest.raises(EcpnError, match="is a workbook"):
        PixelSizes.parse(tmp_path / "sizes.xlsx")
    (tmp_path / "sizes.csv").write_text("photo;mm/px\nRhône;0,4\n", encoding="cp1252")
    with pytest.raises(EcpnError, match="save it as CSV UTF-8"):
        PixelSizes.parse(tmp_path / "sizes.csv").scale_of("Rhône")


def test_a_jpeg_has_no_scale(tmp_path):
    Image.fromarray(IMAGE).save(tmp_path / "a.jpg", dpi=(4800, 4800))
    assert read_scale(tmp_path / "a.jpg") == (None, "none")


def test_oblong_pixels_are_refused(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", IMAGE, ome=True, metadata={"PhysicalSizeX": 1, "PhysicalSizeY": 2})
    with pytest.raises(EcpnError, match="not square"):
        read_scale(tmp_path / "a.tif")


def test_the_place_on_the_map(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", IMAGE, **geotiff(0.5, {1024: 1, 3072: 32632}))
    assert read_world_transform(tmp_path / "a.tif") == (0.5, 0, 400_000, 0, -0.5, 5_200_000)
