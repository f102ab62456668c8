import shutil
import subprocess
import sys

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image
from skimage import data

from ecpn_jax import EcpnError
from ecpn_jax.io.images import list_parts, read_image, read_mask, read_parts, read_stored, read_valid

CLEAN = data.astronaut()[:256, 100:420].clip(1, 254)
TWELVE_BIT = np.rint(CLEAN * (4095 / 255)).astype(np.uint16)
INSIDE = np.add(*np.indices(CLEAN.shape[:2])) > 150
RGBA = np.dstack([CLEAN, INSIDE * np.uint8(255)])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "é 砂.tif"


def write_map(path, values, mask=None, **options):
    height, width, count = np.atleast_3d(values).shape
    place = {"crs": "EPSG:32632", "transform": rasterio.Affine(0.001, 0, 5e5, 0, -0.001, 5e6)}
    with rasterio.open(
        path, "w", "GTiff", width, height, count, dtype=values.dtype, **place, **options
    ) as file:
        file.write(np.moveaxis(np.atleast_3d(values), 2, 0))
        if mask is not None:
            file.write_mask(mask)


def assert_is_the_masked_photo(path, tolerance=0):
    rgb, mask = read_image(path)
    np.testing.assert_array_equal(mask, INSIDE)
    assert np.abs(rgb.astype(int) - CLEAN)[INSIDE].mean() <= tolerance


@pytest.mark.parametrize(
    ("values", "no_data"),
    [
        (CLEAN, 255),
        (TWELVE_BIT, 65535),
        (TWELVE_BIT, 4400),
        (TWELVE_BIT.astype(np.int16), -9999),
        (CLEAN / np.float32(255), float(np.finfo(np.float32).max)),
        (CLEAN / np.float32(255), np.nan),
    ],
)
def test_no_data_is_masked_and_sets_no_levels(path, values, no_data):
    write_map(path, np.where(INSIDE[..., None], values, no_data).astype(values.dtype), nodata=no_data)
    assert_is_the_masked_photo(path)


def test_glints_of_the_no_data_value_cut_no_grains(path):
    values = CLEAN.copy()
    values[10::30, 10::30] = values[50:56, 50:56] = 255
    write_map(path, values, nodata=255)
    rgb, mask = read_image(path)
    assert mask is None
    np.testing.assert_array_equal(rgb, values)


@pytest.mark.parametrize("internal", [True, False])
def test_a_mask_in_the_file_or_beside_it(path, internal):
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=internal):
        write_map(path, CLEAN, INSIDE)
    assert_is_the_masked_photo(path)


@pytest.mark.parametrize("suffix", ["tif", "png"])
def test_no_data_in_a_sidecar(tmp_path, suffix):
    Image.fromarray(CLEAN * INSIDE[..., None]).save(tmp_path / f"a.{suffix}")
    bands = "".join(f'<PAMRasterBand band="{n}"><NoDataValue>0</NoDataValue></PAMRasterBand>' for n in "123")
    (tmp_path / f"a.{suffix}.aux.xml").write_text(f"<PAMDataset>{bands}</PAMDataset>")
    assert_is_the_masked_photo(tmp_path / f"a.{suffix}")


def test_each_page_has_its_own_no_data(path):
    insides = np.stack([INSIDE, ~INSIDE])
    with tifffile.TiffWriter(path) as file:
        for inside in insides:
            file.write(CLEAN * inside[..., None], extratags=[(42113, "s", 0, "0")], metadata=None)
    np.testing.assert_array_equal([picture.mask for picture in read_parts(path, list_parts(path))], insides)


@pytest.mark.parametrize("options", [{}, {"photometric": "RGB", "alpha": "YES"}, {"interleave": "band"}])
def test_four_deep_bands_with_alpha_are_a_masked_photo(path, options):
    write_map(path, np.dstack([TWELVE_BIT, INSIDE * np.uint16(65535)]), **options)
    assert_is_the_masked_photo(path)


def test_near_infrared_is_left_out_unless_four_frames_are_expected(path):
    write_map(path, np.dstack([TWELVE_BIT, TWELVE_BIT[::-1, :, 0] * 9]))
    rgb, mask = read_image(path)
    np.testing.assert_array_equal(rgb, CLEAN)
    assert mask is None
    assert len(list_parts(path, expected=4)) == 4


@pytest.mark.skipif(not shutil.which("gdal_translate"), reason="GDAL's programs are not installed")
@pytest.mark.parametrize(
    "options",
    [
        "-of COG -co COMPRESS=JPEG -co QUALITY=95 -co BLOCKSIZE=128",
        "-of COG -co BLOCKSIZE=128",
        "-ot UInt16 -scale 0 255 0 65535",
        "-of JPEG -co QUALITY=95 -b 1 -b 2 -b 3 -mask 4",
    ],
)
def test_what_gdal_makes_of_a_transparent_photo(tmp_path, path, options):
    write_map(tmp_path / "source.tif", RGBA, photometric="RGB", alpha="YES")
    subprocess.run(["gdal_translate", *options.split(), tmp_path / "source.tif", path], check=True)
    assert_is_the_masked_photo(path, tolerance=3)


def test_labels_have_data_wherever_gdal_says(path):
    labels = np.where(INSIDE, 7, 65535).astype(np.uint16)
    labels[200, 200] = 65535
    write_map(path, labels, nodata=65535)
    np.testing.assert_array_equal(read_valid(path), labels == 7)
    write_map(path, labels, INSIDE)
    np.testing.assert_array_equal(read_valid(path), INSIDE)
    np.testing.assert_array_equal(read_stored(path), labels)
    write_map(path, labels, nodata=1)
    assert read_valid(path) is None


def test_a_transparent_file_is_named_but_a_clear_mask_hides_nothing(tmp_path):
    Image.fromarray(RGBA * np.uint8([1, 1, 1, 0])).save(tmp_path / "a.png")
    with pytest.raises(EcpnError, match=r"a\.png: every pixel is transparent"):
        read_image(tmp_path / "a.png")
    assert read_mask(tmp_path / "a.png").all()


def test_an_ordinary_map_loads_no_heavy_library(path):
    write_map(path, CLEAN)
    heavy = "{'rasterio', 'pylibCZIrw', 'pillow_heif'} & sys.modules.keys()"
    check = f"import sys, ecpn_jax.io.images as i; i.read_image(sys.argv[1]); sys.exit(bool({heavy}))"
    assert subprocess.run([sys.executable, "-c", check, path]).returncode == 0
