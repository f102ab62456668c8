"""Image files of every ordinary kind, read whole or not at all."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import Image

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.parts import Part
from ecpn_jax.io.pixels import BlankImageError, Picture
from ecpn_jax.io.readers import formats
from ecpn_jax.io.readers.formats import reading

SUFFIXES = formats.SUFFIXES
UNREADABLE_SUFFIXES = formats.UNREADABLE_SUFFIXES
MOST_FRAME_PIXELS = 1_000_000_000
MOST_SAMPLE_PIXELS = 4_000_000_000
MOST_FRAMES = 96
_MOST_COLOURS = 4


def read_image(path: Path | str) -> tuple[np.ndarray, np.ndarray | None]:
    """A file's one frame as a viewer shows it, (H, W, 3) uint8, and where it is opaque (None: all over)."""
    (picture,) = read_parts(Path(path), [_only_part(Path(path))])
    return picture.rgb, picture.mask


def read_mask(path: Path) -> np.ndarray:
    """False where the image is black or transparent. 0 and 1 count as black and white."""
    if _is_plain_grey_png(path):  # as ours are; a slide's would take seconds as a colour picture
        level = read_stored(path)
        return level > level.max() // 2
    try:
        rgb, opaque = read_image(path)
    except BlankImageError:  # a clear layer with no paint on it
        return np.ones(_only_part(path).shape, bool)
    level = rgb.max(axis=2)
    keep = level > level.max() // 2
    if opaque is None:
        return keep
    return opaque & keep if keep[opaque].any() else ~opaque  # else it is black paint on a clear layer


def list_parts(path: Path, expected: int | None = None) -> list[Part]:
    """Every scene's frames, from the header. `expected` settles whether channels are frames or colours."""
    with reading(path) as reader:
        parts = reader.parts(expected)
    for scene in dict.fromkeys(part.scene for part in parts):
        source = f"{path}, scene {scene}" if scene else path
        require_within_limits(source, [part.shape for part in parts if part.scene == scene])
    return parts


def linked_files(path: Path) -> tuple[Path, ...]:
    """All the files of this one's image, present or not: the same whichever of them is asked."""
    try:
        with reading(path) as reader:
            return reader.linked_files()
    except EcpnError:
        return (path,)  # `list_parts` says what is wrong


def read_parts(path: Path, parts: Sequence[Part]) -> Iterator[Picture]:
    """Decode frames that `list_parts` found, one at a time."""
    with reading(path) as reader:
        yield from reader.pictures(parts)


def read_preview(path: Path, part: Part, longest_px: int) -> np.ndarray:
    """A frame as (H, W, 3) uint8, no longer than `longest_px`, and quickly. Damage may go unnoticed."""
    with reading(path) as reader:
        rgb = reader.preview(part, longest_px)
    factor = min(1, longest_px / max(part.shape))
    height, width = (max(1, round(side * factor)) for side in part.shape)
    return np.array(Image.fromarray(rgb).resize((width, height), Image.Resampling.BILINEAR, reducing_gap=3))


def read_orientation(path: Path) -> int:
    """The EXIF or TIFF code for how the stored pixels are turned upright; 1 if they are so already."""
    with reading(path) as reader:
        return reader.orientation()


def read_stored(path: Path) -> np.ndarray:
    """The numbers in one image or `.npy` array, upright but not converted: (H, W) or (H, W, C)."""
    if path.suffix.lower() == ".npy":
        return _read_array(path)
    _require_one_image(path, list_parts(path))  # and neither too large nor truncated
    with reading(path) as reader:
        return reader.stored()


def read_valid(path: Path) -> np.ndarray | None:
    """Where `read_stored` gives data, by a map's mask or no-data value: (H, W) bool; None if everywhere."""
    if path.suffix.lower() == ".npy":
        return None
    with reading(path) as reader:
        valid = reader.valid()
    return None if valid is None or valid.all() else valid


@contextlib.contextmanager
def opened(path: Path) -> Iterator[Any]:
    """The file as its library's own object, with any failure inside as one line that names it."""
    with reading(path) as reader:
        yield reader.file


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


def _is_plain_grey_png(path: Path) -> bool:
    with opened(path) as file:
        is_png = isinstance(file, Image.Image) and file.format == "PNG"
        return is_png and file.mode == "L" and not file.has_transparency_data


def _only_part(path: Path) -> Part:
    parts = list_parts(path)
    if len(parts) > 1:
        raise EcpnError(f"{path}: holds {len(parts)} frames where one image is needed")
    return parts[0]


def _require_one_image(path: Path, parts: list[Part]) -> None:
    if len(images := {(part.series, part.pages) for part in parts}) > 1:
        raise EcpnError(f"{path}: holds {len(images)} images where one is needed")


def _read_array(path: Path) -> np.ndarray:
    npy = np.lib.format
    try:
        with path.open("rb") as file:
            read_header = (
                npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
            )
            shape = read_header(file)[0]
        height, *others = [side for side in shape if side > _MOST_COLOURS] or [1]
        require_within_limits(path, [(height, math.prod(others))])
        return np.load(path, allow_pickle=False).squeeze()
    except (ValueError, EOFError):
        raise EcpnError(f"{path}: is not a plain array; save it as PNG or TIFF") from None
