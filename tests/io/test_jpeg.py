import io
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from ecpn_jax import EcpnError
from ecpn_jax.io.images import read_image

PHOTO = Image.open(Path(__file__).parents[1] / "crops/labelled/images/creek.jpg").convert("RGB")
ON_BLACK = ImageOps.expand(PHOTO.resize((64, 64)), 700)


def encoded(image=PHOTO, kind="JPEG", **options):
    file = io.BytesIO()
    image.save(file, kind, quality=92, **options)
    return file.getvalue()


def odd_scan_header(data):
    """As some phones write it."""
    return data.replace(b"\x03\x11\x00\x3f\x00", b"\x03\x11\x00\x00\x00", 1)


def zeroed(data, start, size):
    return data[:start] + bytes(size) + data[start + size :]


KINDS = {
    "plain": encoded(),
    "optimised": encoded(optimize=True, subsampling=0),
    "progressive": encoded(progressive=True),
    "restart markers": encoded(restart_marker_rows=1, subsampling=1),
    "grey": encoded(PHOTO.convert("L")),
    "cmyk": encoded(PHOTO.convert("CMYK")),
    "stored as rgb": encoded(keep_rgb=True),
}
QUIRKS = {
    "none": lambda data: data,
    "trailing bytes": lambda data: data + bytes(5000) + b"\xff\xd8 a video",
    "padding before the end": lambda data: data[:-2] + bytes(3000) + data[-2:],
    "stray bytes before the end": lambda data: data[:-2] + b"stray" * 8 + data[-2:],
    "a filler before the end": lambda data: data[:-2] + b"\x55" * 3000 + data[-2:],
    "a count before the end": lambda data: data[:-2] + bytes(range(200)) + data[-2:],
    "stray bytes in the header": lambda data: data.replace(b"\xff\xdb", b"stray\xff\xdb", 1),
    "odd scan header": odd_scan_header,
}
DAMAGE = {
    "second half zeros": lambda data: zeroed(data, len(data) // 2, len(data) - len(data) // 2),
    "zeros up to the end marker": lambda data: zeroed(data, len(data) // 2, len(data) - len(data) // 2 - 2),
    "32 KB of zeros": lambda data: zeroed(data, len(data) // 3, 32768),
    "one sector of zeros": lambda data: zeroed(data, len(data) // 2, 4096),
    "another file's bytes": lambda data: data[:30000] + np.random.default_rng(0).bytes(4096) + data[34096:],
    "a piece twice": lambda data: data[:30000] + data[20000:],
    "a piece missing": lambda data: data[:30000] + data[40000:],
    "cut and closed": lambda data: data[: len(data) // 2] + data[-2:],
}


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "a.jfif").write_bytes(data)
        return read_image(tmp_path / "a.jfif")[0]

    return read


@pytest.mark.parametrize("quirk", QUIRKS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_sound_jpeg_reads_exactly_as_in_pillow(read, kind, quirk):
    expected = Image.open(io.BytesIO(KINDS[kind])).convert("RGB")
    np.testing.assert_array_equal(read(QUIRKS[quirk](KINDS[kind])), expected)


@pytest.mark.parametrize(
    "data",
    [
        encoded(ON_BLACK, optimize=True),
        encoded(ON_BLACK, progressive=True),
        encoded(comment=bytes(9000)),
        encoded(kind="MPO", save_all=True, append_images=[ON_BLACK]),
    ],
    ids=["optimised", "progressive", "comment", "mpo"],
)
def test_zeros_that_belong_are_no_damage(read, data):
    np.testing.assert_array_equal(read(data), Image.open(io.BytesIO(data)))


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_jpeg_is_refused(read, kind, damage):
    with pytest.raises(EcpnError, match=r"a\.jfif: cannot be read"):
        read(DAMAGE[damage](KINDS[kind]))


@pytest.mark.parametrize("quirk", ["stray bytes in the header", "odd scan header"])
def test_a_quirk_hides_no_damage(read, quirk):
    with pytest.raises(EcpnError, match="damaged"):
        read(DAMAGE["a piece missing"](QUIRKS[quirk](KINDS["plain"])))


def test_a_progressive_jpeg_that_ends_between_scans_is_refused(read):
    with pytest.raises(EcpnError, match="cut short"):
        read(KINDS["progressive"].rpartition(b"\xff\xc4")[0])


@pytest.mark.parametrize(
    "write",
    [
        lambda path: tifffile.imwrite(path, np.array(PHOTO), compression="jpeg", tile=(256, 256)),
        lambda path: PHOTO.save(path, compression="jpeg", quality=95),
    ],
    ids=["tiles", "strips with shared tables"],
)
def test_a_damaged_jpeg_within_a_tiff_is_refused(tmp_path, write):
    write(path := tmp_path / "a.tif")
    with tifffile.TiffFile(path) as file:
        start = file.pages.first.dataoffsets[1] + 2000
    path.write_bytes(zeroed(path.read_bytes(), start, 1024))
    with pytest.raises(EcpnError, match="damaged"):
        read_image(path)
