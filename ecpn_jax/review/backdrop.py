"""A sample's frames as tiles at every zoom. The folder's preview stands in until the images are read."""

import itertools
import math
import threading
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import simplejpeg
from PIL import Image

from ecpn_jax.errors import EcpnError
from ecpn_jax.extinction import max_image
from ecpn_jax.results.records import Record
from ecpn_jax.results.reopening import backdrop_of, sample_of
from ecpn_jax.review.tiles import TILE_PX, Tile
from ecpn_jax.samples.reading import read_sample
from ecpn_jax.stack import Stack
from ecpn_jax.strips import strips

_QUALITY, _NO_PICTURE_GREY = 90, 60
_VERSIONS = itertools.count()


class _Pyramid:
    """A frame, halved as often as tiles ask for."""

    def __init__(self, frame: np.ndarray) -> None:
        self._levels, self._lock = [frame], threading.Lock()

    def level(self, halvings: int) -> np.ndarray:
        with self._lock:
            while len(self._levels) <= halvings:
                self._levels.append(_halved(self._levels[-1]))
            return self._levels[halvings]


class _View(NamedTuple):
    """It shows the brightest of its frames."""

    name: str
    frames: list[_Pyramid]


class Backdrop:
    """`version` is new whenever the tiles are, and `problem` says why the images could not be read."""

    def __init__(self, record: Record, mask: np.ndarray | None) -> None:
        self._record, self.version, self.problem = record, next(_VERSIONS), ""
        self._stack: Stack | None = None
        (preview,) = backdrop_of(record) or [np.full((1, 1, 3), _NO_PICTURE_GREY, np.uint8)]
        self._views = [_View("preview" if record.picture_marks else "no picture", [_Pyramid(preview)])]
        self._reading = threading.Thread(target=self._read_images, args=[mask], daemon=True)
        self._reading.start()

    @property
    def view_names(self) -> list[str]:
        return [view.name for view in self._views]

    @property
    def is_loading(self) -> bool:
        return self._reading.is_alive()

    def stack(self, remedy: str = "") -> Stack:
        self._reading.join()
        if self._stack is None:
            raise EcpnError(f"The model cannot see this sample's images. {remedy}".strip())
        return self._stack

    def _read_images(self, mask: np.ndarray | None) -> None:
        """Slow for a slide or a stack, as the frames are aligned again."""
        if not self._record.frames:
            return
        try:
            self._stack = stack = replace(
                read_sample(replace(sample_of(self._record), mask=mask)).stack, mask=None
            )
        except (EcpnError, OSError, MemoryError) as error:
            self.problem = (
                f"Only a preview is shown. {str(error) or 'There is not enough memory for the images.'}"
            )
            return
        frames = zip(self._record.frames, stack.frames, strict=True)
        views = [_View(str(frame.role).replace(" deg", "°"), [_Pyramid(pixels)]) for frame, pixels in frames]
        if len(stack.backdrop) > 1:
            views.insert(0, _View("brightest", [view.frames[0] for view in views]))
        for frame in views[0].frames:
            frame.level(max(math.ceil(math.log2(max(stack.shape) / TILE_PX)), 0))
        self._views, self.version = views, next(_VERSIONS)

    def jpeg(self, view: int, tile: Tile) -> bytes:
        frames = self._views[view % len(self._views)].frames
        picture = max_image([self._cut(frame, tile) for frame in frames])
        return simplejpeg.encode_jpeg(np.ascontiguousarray(picture), _QUALITY, colorsubsampling="444")

    def _cut(self, frame: _Pyramid, tile: Tile) -> np.ndarray:
        shape, own_shape = self._record.shape, frame.level(0).shape[:2]
        rows, columns = tile.ranges(shape)
        if own_shape == shape:
            return frame.level(tile.level)[rows.start : rows.stop, columns.start : columns.stop]
        halvings = max(tile.level - math.ceil(math.log2(max(shape) / max(own_shape))), 0)
        source = frame.level(halvings)
        down, across = (
            np.minimum(
                (np.array(places) + 0.5) * 2 ** (tile.level - halvings) * own / whole, side - 1
            ).astype(int)
            for places, own, whole, side in zip((rows, columns), own_shape, shape, source.shape, strict=False)
        )
        return source[down][:, across]


def _halved(frame: np.ndarray) -> np.ndarray:
    height, width = (math.ceil(side / 2) for side in frame.shape[:2])
    half = np.empty((height, width, 3), np.uint8)
    for rows in strips((height, 4 * width)):
        half[rows] = Image.fromarray(frame[2 * rows.start : 2 * rows.stop]).reduce(2)
    return half
