import struct

import numpy as np
import pytest
import tifffile
from PIL import Image

from ecpn_jax import EcpnError
from ecpn_jax.io.calibration import read_scale
from ecpn_jax.io.images import read_image
from ecpn_jax.scale import Scale

IMAGE = np.zeros((8, 8, 3), np.uint8)


def text_tag(code, *lines):
    return {"extratags": [(code, "s", 0, "\r\n".join(lines).encode("cp1252"))]}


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
        ({"imagej": True, "resolution": (50, 50), "metadata": {"unit": "cm"}}, 0.2, "ImageJ"),
        ({"imagej": True, "resolution": (312.5, 312.5), "metadata": {"unit": "inch"}}, 0.08128, "ImageJ"),
        ({"ome": True, "metadata": {"PhysicalSizeX": 20}}, 0.02, "OME"),
        (text_tag(34682, "[Scan]", "PixelWidth=2.5e-007", "PixelHeight=2.5e-007"), 0.00025, "FEI"),
        (text_tag(34118, "AP_IMAGE_PIXEL_SIZE", "Image Pixel Size = 1.25 µm"), 0.00125, "Zeiss SEM"),
        (text_tag(34118, "AP_WIDTH", "Width = 800.0 nm"), 0.0001, "Zeiss SEM"),
        (
            text_tag(34118, "AP_PIXEL_SIZE", "Pixel Size = 50 nm", "DP_IMAGE_STORE", "Store = 2048 * 1536"),
            0.000025,
            "Zeiss SEM",
        ),
        ({"resolution": (4000, 4000), "resolutionunit": "CENTIMETER"}, 0.0025, "TIFF"),
    ],
)
def test_scales_in_metadata(tmp_path, options, size_mm, source):
    tifffile.imwrite(tmp_path / "a.tif", IMAGE, **options)
    assert read_scale(tmp_path / "a.tif") == Scale(pytest.approx(size_mm), f"{source} metadata")


@pytest.mark.parametrize(
    "options",
    [
        {},
        *({"resolution": (dpi, dpi), "resolutionunit": "INCH"} for dpi in (72, 96, 220, 300, 1200)),
        {"resolution": (118.11, 118.11), "resolutionunit": "CENTIMETER"},
        *({"imagej": True, "resolution": (n, n), "metadata": {"unit": "inch"}} for n in (300, 360, 254, 326)),
        *({"imagej": True, "resolution": (n, n), "metadata": {"unit": "cm"}} for n in (28.35, 141.73)),
        *({"ome": True, "metadata": {"PhysicalSizeX": 25400 / dpi}} for dpi in (220, 360, 1440)),
        {"imagej": True, "resolution": (1, 1), "metadata": {"unit": "pixel"}},
        {"ome": True, "metadata": {"PhysicalSizeX": 352.7778}},
    ],
)
def test_screen_and_print_resolutions_are_no_scale(tmp_path, options):
    tifffile.imwrite(tmp_path / "a.tif", IMAGE, **options)
    assert read_scale(tmp_path / "a.tif") == Scale(None, "none")


def test_the_scale_is_the_scans_and_not_its_labels(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif", ome=True) as file:
        file.write(IMAGE[:4, :5], metadata={"Name": "label", "PhysicalSizeX": 40})
        file.write(IMAGE, metadata={"PhysicalSizeX": 2.5})
    assert read_scale(tmp_path / "a.tif").pixel_size_mm == 0.0025


def test_a_resolution_in_an_unknown_unit_is_no_scale(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", IMAGE, resolution=(5000, 5000))
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as file:
        file.pages.first.tags["ResolutionUnit"].overwrite(0)
    assert read_scale(tmp_path / "a.tif") == Scale(None, "none")


def test_a_jpeg_has_no_scale(tmp_path):
    Image.fromarray(IMAGE).save(tmp_path / "a.jpg", dpi=(4800, 4800))
    assert read_scale(tmp_path / "a.jpg") == Scale(None, "none")


def test_oblong_pixels_are_refused(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", IMAGE, ome=True, metadata={"PhysicalSizeX": 1, "PhysicalSizeY": 2})
    with pytest.raises(EcpnError, match="not square"):
        read_scale(tmp_path / "a.tif")


@pytest.mark.parametrize(("exponent", "size", "expected"), [(-6, 2.5, 0.0025), (0, 1, None)])
def test_an_olympus_scale_unless_it_is_uncalibrated(tmp_path, exponent, size, expected):
    path = tmp_path / "a.tif"
    header = struct.pack("<4s6x5h6x32sHhhI", b"SIS0", 0, 0, 1, 0, 120, b"", 1, 1, 1, 0)
    tifffile.imwrite(path, IMAGE, extratags=[(33560, "B", len(header), header)])
    content = path.read_bytes()
    calibration = struct.pack("<10xhdd8xd2x34s32s", exponent, size, size, 10, b"", b"")
    path.write_bytes(content.replace(header, header[:-4] + struct.pack("<I", len(content))) + calibration)
    assert read_scale(path).pixel_size_mm == expected


def test_an_fei_data_bar_is_outside_the_sample(tmp_path):
    tifffile.imwrite(
        tmp_path / "a.tif", IMAGE, **text_tag(34682, "[Image]", "ResolutionX=8", "ResolutionY=6")
    )
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif")[1], np.indices((8, 8))[0] < 6)
