"""JPEG, PNG and the other formats of cameras and the web, whose headers Pillow reads.

Each is opened by its own class, because `Image.open` would refuse a slide scan for its size.
"""

import contextlib
import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, ImageOps

from ecpn_jax.io.parts import Part
from ecpn_jax.io.pixels import Picture, to_picture, upright, upright_shape
from ecpn_jax.io.readers import jpeg
from ecpn_jax.io.readers.no_data import Coverage, has_sidecar, read_coverage
from ecpn_jax.io.readers.reader import Reader
from ecpn_jax.strips import strips

_THUMBNAIL_SERVES_PX = 220  # cameras store one of 160 pixels or more


def camera_tags_of(image: Image.Image) -> dict[int, Any]:
    exif = image.getexif()
    return {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}


class PhotoReader(Reader):
    pillow_class: str

    def __init__(self, path: Path) -> None:
        self.path, self.file = path, resolve_name(self.pillow_class)(path)
        # From the header alone: a PNG's own `getexif` would decode all of it.
        self._orientation = Image.Image.getexif(self.file).get(ExifTags.Base.Orientation, 1)

    def parts(self, expected: int | None) -> list[Part]:
        return [Part(upright_shape(self.file.size[::-1], self._orientation))]

    def pictures(self, parts: Sequence[Part]) -> Iterator[Picture]:
        for part in parts:
            values, coverage = upright(self._decode(part), self._orientation), self._coverage()
            yield to_picture(values, valid=coverage.for_a_photo() if coverage else None)

    def preview(self, part: Part, longest_px: int) -> np.ndarray:
        return to_picture(upright(self._decode_reduced(part, longest_px), self._orientation)).rgb

    def stored(self) -> np.ndarray:
        return upright(np.array(self.file), self._orientation)

    def valid(self) -> np.ndarray | None:
        return coverage.valid if (coverage := self._coverage()) else None

    def orientation(self) -> int:
        return self._orientation

    def camera_tags(self) -> dict[int, Any]:
        return camera_tags_of(self.file)

    def _decode(self, part: Part) -> np.ndarray:
        mode = "RGBA" if self.file.has_transparency_data else "RGB"
        width, height = self.file.size
        values = np.empty((height, width, len(mode)), np.uint8)
        for rows in strips(values.shape):
            values[rows] = self.file.crop((0, rows.start, width, rows.stop)).convert(mode)
        return values

    def _decode_reduced(self, part: Part, longest_px: int) -> np.ndarray:
        return self._decode(part)

    def _draft(self, longest_px: int) -> None:
        self.file.draft("RGB", [max(1, side * longest_px // max(self.file.size)) for side in self.file.size])

    def _coverage(self) -> Coverage | None:
        return read_coverage(self.path, self._orientation) if self._has_map_mask() else None

    def _has_map_mask(self) -> bool:
        return has_sidecar(self.path)


class JpegReader(PhotoReader):
    pillow_class = "PIL.JpegImagePlugin:JpegImageFile"

    def _decode(self, part: Part) -> np.ndarray:
        is_print = self.file.mode == "CMYK"  # only checked here, as Pillow knows Adobe's inks
        rgb = jpeg.decode(self.path.read_bytes(), reduced=is_print)
        return super()._decode(part) if rgb is None or is_print else rgb

    def _decode_reduced(self, part: Part, longest_px: int) -> np.ndarray:
        if longest_px <= _THUMBNAIL_SERVES_PX < max(part.shape) / 4 and (thumbnail := self._thumbnail()):
            return np.asarray(thumbnail.convert("RGB"))
        self._draft(longest_px)
        return super()._decode(part)

    def _thumbnail(self) -> Image.Image | None:
        """The camera's own, without its black bars. It is read some fifty times sooner."""
        tags = self.file.getexif().get_ifd(ExifTags.IFD.IFD1)
        start, length = tags.get(ExifTags.Base.JpegIFOffset), tags.get(ExifTags.Base.JpegIFByteCount)
        if not (start and length):
            return None
        data = self.file.info["exif"].removeprefix(b"Exif\0\0")[start : start + length]
        with contextlib.suppress(OSError), Image.open(io.BytesIO(data), formats=["JPEG"]) as small:
            return ImageOps.fit(small, (small.width, small.width * self.file.height // self.file.width))
        return None

    def _has_map_mask(self) -> bool:
        """GDAL appends its mask to the picture, and then the picture's length."""
        with self.path.open("rb") as file:
            size = file.seek(-4, os.SEEK_END)
            length = int.from_bytes(file.read(), "little")
            file.seek(max(length - 2, 0))
            return (size / 2 < length < size and file.read(2) == b"\xff\xd9") or super()._has_map_mask()


class PngReader(PhotoReader):
    pillow_class = "PIL.PngImagePlugin:PngImageFile"

    def _decode(self, part: Part) -> np.ndarray:
        if any(";16" in str(tile.args) for tile in self.file.tile):  # Pillow would drop the low byte
            return imagecodecs.png_decode(self.path.read_bytes())
        return super()._decode(part)


class BmpReader(PhotoReader):
    pillow_class = "PIL.BmpImagePlugin:BmpImageFile"


class Jpeg2000Reader(PhotoReader):
    pillow_class = "PIL.Jpeg2KImagePlugin:Jpeg2KImageFile"

    def _decode(self, part: Part) -> np.ndarray:
        return imagecodecs.jpeg2k_decode(self.path.read_bytes())  # Pillow would keep only 8 bits


class HeifReader(PhotoReader):
    """Its library turns the picture upright, and resets the EXIF orientation."""

    pillow_class = "pillow_heif:HeifImageFile"

    def _decode_reduced(self, part: Part, longest_px: int) -> np.ndarray:
        self._draft(longest_px)
        return self._decode(part)


class AnimationReader(PhotoReader):
    """For formats that may hold a turn of the stage as an animation."""

    def parts(self, expected: int | None) -> list[Part]:
        (first,) = super().parts(expected)
        return [first._replace(pages=(page,)) for page in range(self.file.n_frames)]

    def _decode(self, part: Part) -> np.ndarray:
        self.file.seek(part.pages[0])
        return super()._decode(part)


class GifReader(AnimationReader):
    pillow_class = "PIL.GifImagePlugin:GifImageFile"


class WebpReader(AnimationReader):
    pillow_class = "PIL.WebPImagePlugin:WebPImageFile"


class AvifReader(AnimationReader):
    pillow_class = "PIL.AvifImagePlugin:AvifImageFile"
