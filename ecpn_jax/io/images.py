"""Image files of every ordinary kind, read whole or not at all."""

import contextlib
import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import ExifTags, Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from tifffile import TiffFile

from ecpn_jax.errors import EcpnError
from ecpn_jax.io import tiff
from ecpn_jax.io.parts import Part
from ecpn_jax.io.pixels import Picture, to_picture, upright, upright_shape
from ecpn_jax.strips import strips

SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".btf"})
PHONE_SUFFIXES = frozenset({".heic", ".heif", ".avif", ".webp"})
MOST_FRAME_PIXELS = 1_000_000_000
MOST_SAMPLE_PIXELS = 4_000_000_000
MOST_FRAMES = 96

# Most of these begin as a TIFF does, and would be read as their thumbnail.
_RAW_AND_SCAN_SUFFIXES = frozenset({".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".rw2", ".czi", ".vsi"})
# By a file's first two bytes. `Image.open` would refuse a slide scan for its size.
_READERS: dict[bytes, Callable[[Path], TiffFile | Image.Image]] = {
    b"II": TiffFile,
    b"MM": TiffFile,
    b"\xff\xd8": JpegImageFile,
    b"\x89P": PngImageFile,
    b"BM": BmpImageFile,
}

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # what matters of its log is raised


def read_image(path: Path | str) -> tuple[np.ndarray, np.ndarray | None]:
    """A file's one frame as a viewer shows it, (H, W, 3) uint8, and where it is opaque (None: all over)."""
    parts = list_parts(Path(path))
    if len(parts) > 1:
        raise EcpnError(f"{path}: holds {len(parts)} frames where one image is needed")
    (picture,) = read_parts(Path(path), parts)
    return picture.rgb, picture.mask


def read_mask(path: Path) -> np.ndarray:
    """False where the image is black or transparent. 0 and 1 count as black and white."""
    rgb, opaque = read_image(path)
    level = rgb.max(axis=2)
    keep = level > level.max() // 2
    if opaque is None:
        return keep
    return opaque & keep if keep[opaque].any() else ~opaque  # else it is black paint on a clear layer


def list_parts(path: Path, *, expected: int | None = None) -> list[Part]:
    """The frames in a file, from its header. `expected` settles whether channels are frames or colours."""
    with opened(path) as file:
        if isinstance(file, TiffFile):
            parts = tiff.list_parts(file, expected)
        else:
            parts = [Part(upright_shape(file.size[::-1], _orientation(file)))]
    require_within_limits(path, [part.shape for part in parts])
    return parts


def read_parts(path: Path, parts: Sequence[Part]) -> Iterator[Picture]:
    """Decode frames that `list_parts` found, one at a time."""
    with opened(path) as file:
        if isinstance(file, TiffFile):
            yield from tiff.read_parts(file, parts)
        else:
            yield _decode(file, path)


def read_preview(path: Path, part: Part, longest_px: int) -> np.ndarray:
    """A frame as (H, W, 3) uint8, no longer than `longest_px`, and quickly. Damage may go unnoticed."""
    factor = min(1, longest_px / max(part.shape))
    height, width = (max(1, round(side * factor)) for side in part.shape)
    with opened(path) as file:
        if isinstance(file, TiffFile):
            (picture,) = tiff.read_parts(file, [part])
        else:
            file.draft("RGB", upright_shape((width, height), _orientation(file)))
            picture = _decode(file, path)
    return np.asarray(Image.fromarray(picture.rgb).resize((width, height), Image.Resampling.BILINEAR))


def read_orientation(path: Path) -> int:
    """The EXIF or TIFF code for how the stored pixels are turned upright; 1 if they are so already."""
    with opened(path) as file:
        return tiff.orientation(tiff.largest_page(file)) if isinstance(file, TiffFile) else _orientation(file)


def read_stored(path: Path) -> np.ndarray:
    """The numbers in one image or `.npy` array, upright but not converted: (H, W) or (H, W, C)."""
    if path.suffix.lower() == ".npy":
        try:
            return np.load(path, allow_pickle=False).squeeze()
        except (ValueError, EOFError):
            raise EcpnError(f"{path}: is not a plain array; save it as PNG or TIFF") from None
    list_parts(path)  # refuses what is too large or truncated
    with opened(path) as file:
        if not isinstance(file, TiffFile):
            return upright(np.array(file), _orientation(file))
        page, series = file.pages.first, file.series[0]
        if series.size > page.size:
            raise EcpnError(f"{path}: holds {series.size // page.size} images where one is needed")
        stored = page.asarray()
        return upright(np.moveaxis(stored, 0, -1) if page.axes[0] == "S" else stored, tiff.orientation(page))


def encode_grey_png(levels: np.ndarray) -> bytes:
    """Quickly, for an (H, W) uint8 map or mask."""
    png, levels = imagecodecs.PNG, np.ascontiguousarray(levels)
    return bytes(imagecodecs.png_encode(levels, level=1, strategy=png.STRATEGY.RLE, filter=png.FILTER.UP))


def size_text(shape: tuple[int, ...]) -> str:
    """Width by height, for a message."""
    return " x ".join(map(str, shape[::-1]))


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
        if path.suffix.lower() in PHONE_SUFFIXES | _RAW_AND_SCAN_SUFFIXES:
            raise EcpnError(f"{path}: {path.suffix} files cannot be read; export them as JPEG or TIFF")
        if signature not in _READERS:
            raise EcpnError(f"{path}: not a JPEG, PNG, BMP or TIFF image")
        with _READERS[signature](path) as image:
            yield image
    except (EcpnError, MemoryError):
        raise
    except Exception as error:  # decoders raise all kinds on damaged files
        raise EcpnError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from error


def _orientation(image: Image.Image) -> int:
    """From the header alone: a PNG's own `getexif` would decode all of it."""
    return Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)


def _decode(image: Image.Image, path: Path) -> Picture:
    orientation = _orientation(image)
    if image.format == "PNG" and ";16" in str(image.tile[0].args):  # type: ignore[attr-defined]
        stored = imagecodecs.png_decode(path.read_bytes())  # Pillow would drop the low byte
    else:
        mode = "RGBA" if image.has_transparency_data else "RGB"
        stored = np.empty((image.height, image.width, len(mode)), np.uint8)
        for rows in strips(stored.shape):
            stored[rows] = image.crop((0, rows.start, image.width, rows.stop)).convert(mode)
    image.close()
    return to_picture(upright(stored, orientation))
