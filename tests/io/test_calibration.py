import numpy as np
import pytest
import tifffile
from PIL import Image

from ecpn_jax import EcpnError
from ecpn_jax.io.calibration import read_scale

IMAGE = np.zeros((8, 8, 3), np.uint8)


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
    ],
)
def test_screen_and_print_resolutions_are_no_scale(tmp_path, options):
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


def test_a_jpeg_has_no_scale(tmp_path):
    Image.fromarray(IMAGE).save(tmp_path / "a.jpg", dpi=(4800, 4800))
    assert read_scale(tmp_path / "a.jpg") == (None, "none")


def test_oblong_pixels_are_refused(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", IMAGE, ome=True, metadata={"PhysicalSizeX": 1, "PhysicalSizeY": 2})
    with pytest.raises(EcpnError, match="not square"):
        read_scale(tmp_path / "a.tif")
