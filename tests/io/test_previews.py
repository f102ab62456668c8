import io
import struct
import tracemalloc

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage import data

from ecpn_jax.io.images import list_parts, read_image, read_preview

PHOTO = Image.fromarray(data.astronaut()[:384])


def assert_previews_the_image(path, longest_px, shape):
    preview = read_preview(path, list_parts(path)[0], longest_px)
    expected = Image.fromarray(read_image(path)[0]).resize(shape[::-1], Image.Resampling.BILINEAR)
    assert (preview.shape, preview.dtype) == ((*shape, 3), np.uint8)
    assert np.abs(preview.astype(int) - expected).mean() < 4


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize(
    ("orientation", "longest_px", "shape"), [(1, 100, (75, 100)), (6, 64, (64, 48)), (3, 600, (384, 512))]
)
def test_a_preview_is_the_upright_image_reduced(tmp_path, suffix, orientation, longest_px, shape):
    exif = Image.Exif()
    exif[0x0112] = orientation
    PHOTO.save(tmp_path / f"a.{suffix}", exif=exif)
    assert_previews_the_image(tmp_path / f"a.{suffix}", longest_px, shape)


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"tile": (112, 112)},
        {"compression": "zlib", "rowsperstrip": 50},
        {"tile": (64, 64), "planarconfig": "separate"},
    ],
)
def test_a_large_tiff_is_previewed_without_being_held(tmp_path, monkeypatch, layout):
    monkeypatch.setattr("ecpn_jax.io.readers.tiff_pages._READ_BUFFER_BYTES", 1 << 18)
    values, path = np.array(PHOTO.resize((2400, 1800))), tmp_path / "a.tif"
    stored = np.moveaxis(values, 2, 0) if "planarconfig" in layout else values
    tifffile.imwrite(path, stored, photometric="rgb", **layout)
    assert_previews_the_image(path, 100, (75, 100))
    tracemalloc.start()
    read_preview(path, list_parts(path)[0], 100)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < values.nbytes / 3


def test_a_tiny_preview_is_the_cameras_thumbnail_without_its_bars(tmp_path):
    thumbnail = Image.new("RGB", (160, 120))
    thumbnail.paste((200, 40, 40), (0, 6, 160, 114))
    thumbnail.save(small := io.BytesIO(), "JPEG", subsampling=0)
    second_ifd = struct.pack("<H" + 2 * "HHII" + "I", 2, 0x201, 4, 1, 44, 0x202, 4, 1, small.tell(), 0)
    exif = b"Exif\0\0II*\0" + struct.pack("<IHI", 8, 0, 14) + second_ifd + small.getvalue()
    Image.new("RGB", (1200, 800), "white").save(path := tmp_path / "a.jpg", exif=exif)
    (part,) = list_parts(path)
    assert np.abs(read_preview(path, part, 180) - np.array([200, 40, 40])).max() < 30
    assert read_preview(path, part, 384).min() == 255
