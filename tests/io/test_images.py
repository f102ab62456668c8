import struct
import sys
import zlib
from dataclasses import replace

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from skimage import data

from ecpn_jax import EcpnError
from ecpn_jax.io.images import list_parts, read_image, read_orientation, read_parts, read_stored
from ecpn_jax.samples.finding import find_samples
from ecpn_jax.samples.reading import read_sample

CLEAN = np.ascontiguousarray(data.astronaut()[40:136, 160:288])
PHOTO = Image.fromarray(CLEAN)
GREY = np.asarray(PHOTO.convert("L"))
DEEP = CLEAN.astype(np.uint16) * 257
TWELVE_BIT = np.rint(CLEAN * (4095 / 255)).astype(np.uint16)


def tiff(values, **options):
    return lambda path: tifffile.imwrite(path, values, **options)


def pillow(image, kind, **options):
    return lambda path: image.save(path, kind, **options)


def packed_in_12_bits(values):
    """By hand, since older imagecodecs can only unpack."""
    bits = np.unpackbits(values.astype(">u2").reshape(-1, 1).view(np.uint8), axis=1)[:, 4:]
    layout = {"shape": values.shape, "dtype": np.uint16, "bitspersample": 12, "rowsperstrip": len(values)}
    return lambda path: tifffile.imwrite(path, iter([np.packbits(bits).tobytes()]), **layout)


def png(values):
    return lambda path: path.write_bytes(imagecodecs.png_encode(values))


def pyramid(path):
    with tifffile.TiffWriter(path, bigtiff=True) as file:
        file.write(CLEAN, tile=(32, 32), subifds=1)
        file.write(CLEAN[::2, ::2], subfiletype=1)
        file.write(CLEAN[:20, :40], metadata={"name": "label"})


EXACT = {
    "png": pillow(PHOTO, "PNG"),
    "bmp": pillow(PHOTO, "BMP"),
    "opaque rgba": pillow(PHOTO.convert("RGBA"), "PNG"),
    "16-bit png": png(DEEP),
    "12-in-16 png": png(TWELVE_BIT),
    "lzw": pillow(PHOTO, "TIFF", compression="tiff_lzw"),
    "cmyk": pillow(PHOTO.convert("CMYK"), "TIFF"),
    "16-bit": tiff(DEEP, byteorder=">"),
    "12-in-16": tiff(TWELVE_BIT),
    "8-in-16": tiff(CLEAN.astype(np.uint16)),
    "float to 1": tiff((CLEAN / 255).astype(np.float32), photometric="rgb"),
    "float to 255": tiff(CLEAN.astype(float), photometric="rgb"),
    "planar": tiff(np.moveaxis(CLEAN, 2, 0), photometric="rgb", planarconfig="separate"),
    "imagej composite": tiff(np.moveaxis(DEEP, 2, 0), imagej=True, metadata={"axes": "CYX"}),
    "ome channels": tiff(
        np.moveaxis(CLEAN, 2, 0), ome=True, photometric="minisblack", metadata={"axes": "CYX"}
    ),
    "pyramid": pyramid,
    "webp": pillow(PHOTO, "WEBP", lossless=True),
    "jpeg 2000": pillow(PHOTO, "JPEG2000"),
    "12-bit jpeg 2000": lambda path: path.write_bytes(
        imagecodecs.jpeg2k_encode(TWELVE_BIT, bitspersample=12)
    ),
}
GREYS = {
    "png": pillow(Image.fromarray(GREY), "PNG"),
    "with alpha": pillow(Image.fromarray(GREY).convert("LA"), "TIFF"),
    "16-bit png": png(GREY.astype(np.uint16) * 257),
    "white is zero": tiff(255 - GREY, photometric="miniswhite"),
    "packed 12-bit": packed_in_12_bits(np.rint(GREY * (4095 / 255)).astype(np.uint16)),
}
LOSSY = {
    "jpeg": pillow(PHOTO, "JPEG", quality=95, progressive=True),
    "cmyk jpeg": pillow(PHOTO.convert("CMYK"), "JPEG", quality=95),
    "jpeg in tiff": tiff(CLEAN, compression="jpeg", compressionargs={"level": 95}, tile=(32, 32)),
    "pillow's jpeg in tiff": pillow(PHOTO, "TIFF", compression="jpeg", quality=95),
    "ycbcr": pillow(PHOTO.convert("YCbCr"), "TIFF"),
    **{f"palette {kind}": pillow(PHOTO.quantize(), kind) for kind in ("PNG", "BMP", "TIFF", "GIF")},
    "avif": pillow(PHOTO, "AVIF", quality=95),
}


@pytest.fixture
def path(tmp_path):
    """The suffix is often wrong, as it is for files that people rename."""
    return tmp_path / "é 砂.tif"


@pytest.mark.parametrize(
    ("forms", "form", "expected", "tolerance"),
    [(EXACT, form, CLEAN, 0) for form in EXACT]
    + [(GREYS, form, GREY[..., None], 0) for form in GREYS]
    + [(LOSSY, form, CLEAN, 3) for form in LOSSY],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_form_reads_as_the_clean_file(path, forms, form, expected, tolerance):
    forms[form](path)
    rgb, mask = read_image(path)
    assert (rgb.shape, rgb.dtype, mask) == (CLEAN.shape, np.uint8, None)
    assert np.abs(rgb.astype(int) - expected).mean() <= tolerance


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_as_a_viewer_would(path, kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    PHOTO.save(path, kind, exif=exif)
    with Image.open(path) as image:
        np.testing.assert_array_equal(read_image(path)[0], ImageOps.exif_transpose(image))
    assert list_parts(path)[0].shape == read_image(path)[0].shape[:2]


OPAQUE = np.arange(128) < np.full((96, 1), 100)
RGBA = np.dstack([CLEAN, OPAQUE * np.uint8(255)])


@pytest.mark.parametrize(
    "write",
    [
        png(RGBA),
        png(RGBA.astype(np.uint16) * 257),
        pillow(Image.fromarray(RGBA), "TIFF"),
        tiff(np.where(OPAQUE[..., None], CLEAN / 255, np.nan), photometric="rgb"),
        tiff(CLEAN.clip(1) * OPAQUE[..., None], extratags=[(42113, "s", 0, "0")]),
    ],
)
def test_transparent_is_outside_the_sample(path, write):
    write(path)
    np.testing.assert_array_equal(read_sample(find_samples([path])[0]).stack.mask, OPAQUE)


FRAMES = np.stack([CLEAN // (1 + n) for n in range(7)])
CHANNELS = np.moveaxis(FRAMES, 3, 1).reshape(21, 96, 128)


@pytest.mark.parametrize(
    "write",
    [
        pillow(PHOTO, "TIFF", save_all=True, append_images=list(map(Image.fromarray, FRAMES[1:]))),
        tiff(FRAMES.astype(np.uint16) * 257),
        tiff(CHANNELS),
        tiff(CHANNELS, ome=True, metadata={"axes": "CYX"}),
        tiff(CHANNELS, photometric="minisblack", planarconfig="separate"),
        tiff(np.moveaxis(CHANNELS, 0, 2)),
        tiff(np.moveaxis(CHANNELS, 0, 2), photometric="minisblack", planarconfig="contig"),
    ],
)
def test_seven_frames_in_one_tiff(path, write):
    write(path)
    (sample,) = find_samples([path], angles_deg=range(0, 91, 15))
    frames = read_sample(replace(sample, align=False)).stack.crossed
    assert np.abs(np.array(frames, int) - FRAMES).max() <= 1


@pytest.mark.parametrize("share", [0.02, 0.5, 0.97])
@pytest.mark.parametrize(
    "write",
    [
        *(EXACT[form] for form in ("png", "bmp", "16-bit png", "lzw", "16-bit", "webp", "jpeg 2000")),
        tiff(FRAMES),
        *LOSSY.values(),
    ],
)
def test_a_truncated_file_is_named_and_never_half_read(path, write, share):
    write(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(EcpnError, match=f"{path.name}: (cannot be read|not a)"):
        read_sample(find_samples([path])[0])


def test_too_many_pixels_are_refused_from_the_header(path):
    PHOTO.save(path, "PNG")
    content = bytearray(path.read_bytes())
    content[16:24] = struct.pack(">II", 50_000, 40_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    path.write_bytes(content)
    assert "50000 x 40000 pixels is over the limit of 1000 megapixels" in find_samples([path])[0].problem


def test_pillows_own_limit_neither_applies_nor_changes(path, monkeypatch):
    assert Image.MAX_IMAGE_PIXELS
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 3_000_000)
    Image.new("1", (3000, 2500)).save(path, "PNG")
    assert read_image(path)[0].shape == (2500, 3000, 3)


def test_a_raw_photo_is_not_read_as_its_thumbnail(tmp_path):
    tifffile.imwrite(tmp_path / "a.NEF", CLEAN)
    assert "export them as JPEG or TIFF" in find_samples([tmp_path / "a.NEF"])[0].problem


def test_too_many_frames_are_refused_from_the_header(path):
    tifffile.imwrite(path, np.zeros((400, 100, 101), np.uint8), compression="zlib")
    assert "400 frames is over the limit of" in find_samples([path])[0].problem


def test_too_large_an_array_is_refused_from_its_header(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<i4", "fortran_order": False, "shape": (30_000, 40_000)}
        )
    with pytest.raises(EcpnError, match="40000 x 30000 pixels is over the limit"):
        read_stored(tmp_path / "a.npy")


@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_a_heic_photo_is_turned_once(tmp_path, orientation):
    pillow_heif = pytest.importorskip("pillow_heif", reason="the heic extra is not installed")
    exif, turned = Image.Exif(), PHOTO.copy()
    exif[0x0112] = orientation
    turned.info["exif"] = exif.tobytes()
    pillow_heif.from_bytes("RGB", PHOTO.size, PHOTO.tobytes()).save(
        tmp_path / "a.heic", quality=95, exif=exif.tobytes()
    )
    rgb, mask = read_image(tmp_path / "a.heic")
    assert np.abs(rgb.astype(int) - ImageOps.exif_transpose(turned)).mean() < 3
    assert (mask, read_orientation(tmp_path / "a.heic")) == (None, 1)
    assert list_parts(tmp_path / "a.heic")[0].shape == rgb.shape[:2]


def test_an_animation_is_its_frames(path):
    PHOTO.save(
        path, "WEBP", lossless=True, save_all=True, append_images=list(map(Image.fromarray, FRAMES[1:]))
    )
    np.testing.assert_array_equal([picture.rgb for picture in read_parts(path, list_parts(path))], FRAMES)


@pytest.mark.parametrize(
    ("name", "start", "advice"),
    [
        ("a.czi", b"ZISRAWFILE", r'pip install "ecpn-jax\[czi\]"'),
        ("a.heic", b"\0\0\0\x18ftypheic", r'pip install "ecpn-jax\[heic\]"'),
        ("a.vsi", b"II*", "export them as OME-TIFF"),
        ("a.dng", b"II*", "export them as JPEG or TIFF"),
    ],
)
def test_a_format_that_cannot_be_read_has_a_way_forward(tmp_path, monkeypatch, name, start, advice):
    for library in ("pylibCZIrw", "pillow_heif"):
        monkeypatch.setitem(sys.modules, library, None)
    (tmp_path / name).write_bytes(start)
    with pytest.raises(EcpnError, match=f"{name}: .*{advice}"):
        list_parts(tmp_path / name)
