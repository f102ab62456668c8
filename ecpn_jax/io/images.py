"""Image files of every ordinary kind, read whole or not at all."""

import contextlib
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from tifffile import TiffFile

from ecpn_jax.errors import EcpnError
from ecpn_jax.io import tiff
from ecpn_jax.io.pixels import Picture, to_picture, upright
from ecpn_jax.io.tiff import Part
from ecpn_jax.strips import strips

SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".btf"})
MOST_FRAME_PIXELS = 1_000_000_000
MOST_SAMPLE_PIXELS = 4_000_000_000
MOST_FRAMES = 96

Image.MAX_IMAGE_PIXELS = None  # Pillow's limit is below a slide scan; `require_within_limits` replaces it.
logging.getLogger("tifffile").addHandler(logging.NullHandler())  # what matters of its log is raised


def read_image(path: Path | str) -> tuple[np.ndarray, np.ndarray | None]:
    """A file's one frame as a viewer shows it, (H, W, 3) uint8, and where it is opaque (None: all over)."""
    parts = list_parts(Path(path))
    if len(parts) > 1:
        raise EcpnError(f"{path}: holds {len(parts)} frames where one image is needed")
    (picture,) = read_parts(Path(path), parts)
    return picture.rgb, picture.mask


def list_parts(path: Path, *, expected: int | None = None) -> list[Part]:
    """The frames in a file, from its header. `expected` settles whether channels are frames or colours."""
    with opened(path) as file:
        parts = tiff.list_parts(file, expected) if isinstance(file, TiffFile) else [Part(file.size[::-1])]
    require_within_limits(path, [part.shape for part in parts])
    return parts


def read_parts(path: Path, parts: Sequence[Part]) -> Iterator[Picture]:
    """Decode frames that `list_parts` found, one at a time."""
    with opened(path) as file:
        if isinstance(file, TiffFile):
            yield from tiff.read_parts(file, parts)
        else:
            yield _decode(file, path)


def require_within_limits(source: object, shapes: Sequence[tuple[int, int]]) -> None:
    height, width = max(shapes, key=lambda shape: shape[0] * shape[1])
    if height * width > MOST_FRAME_PIXELS:
        problem = f"{width} x {height} pixels is over the limit of {MOST_FRAME_PIXELS // 10**6} megapixels"
    elif len(shapes) > MOST_FRAMES:
        problem = f"{len(shapes)} frames is over the limit of {MOST_FRAMES}"
    elif len(shapes) * height * width > MOST_SAMPLE_PIXELS:
        problem = f"its frames together are over the limit of {MOST_SAMPLE_PIXELS // 10**6} megapixels"
    else:
        return
    raise EcpnError(f"{source}: {problem}")


@contextlib.contextmanager
def opened(path: Path) -> Iterator[TiffFile | Image.Image]:
    """The file in the library that suits its content, with any failure inside as one line that names it."""
    try:
        with path.open("rb") as file:
            signature = file.read(2)
        if not signature:
            raise EcpnError(f"{path}: the file is empty")
        is_tiff = signature in (b"II", b"MM")
        with TiffFile(path) if is_tiff else Image.open(path, formats=["JPEG", "PNG", "BMP"]) as image:
            yield image
    except (EcpnError, MemoryError):
        raise
    except UnidentifiedImageError:
        raise EcpnError(f"{path}: not a JPEG, PNG, BMP or TIFF image") from None
    except Exception as error:  # decoders raise all kinds on damaged files
        raise EcpnError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from error


def _decode(image: Image.Image, path: Path) -> Picture:
    if image.format == "PNG" and ";16" in str(image.tile[0].args):  # type: ignore[attr-defined]
        stored = imagecodecs.png_decode(path.read_bytes())  # Pillow would drop the low byte
    else:
        mode = "RGBA" if image.has_transparency_data else "RGB"
        stored = np.empty((image.height, image.width, len(mode)), np.uint8)
        for rows in strips(stored.shape):
            stored[rows] = image.crop((0, rows.start, image.width, rows.stop)).convert(mode)
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    image.close()
    return to_picture(upright(stored, orientation))
