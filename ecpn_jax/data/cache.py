"""Fields decoded once and kept on disk at several scales, so that memory does not grow with the data."""

import json
import math
import threading
import uuid
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ecpn_jax.data.canvas import Canvas, median_diameter_px, rescaled, to_canvas
from ecpn_jax.data.fields import Example, Field
from ecpn_jax.data.settings import DataConfig
from ecpn_jax.models import ModelConfig
from ecpn_jax.truth import LabelKind

_LEVELS_PER_OCTAVE = 2
_SMALLEST_SIDE_PX = 110
# NumPy reads a header with `ast`, which Python 3.11 cannot run in two threads at once.
_OPENING = threading.Lock()


class CachedField(NamedTuple):
    """A field on disk.

    Attributes:
      zoom: by which `resize_width_px` scaled it. The rest describes it after that, at level 0.
      levels: the half-octave steps by which it is kept shrunk.
      corrections: the middle of each corrected place, as shares of the height and width.
      kind: what its label file was read as, if it has one.
    """

    folder: Path
    zoom: float
    shape: tuple[int, int]
    grain_size_px: float
    levels: list[int]
    corrections: list[tuple[float, float]]
    kind: LabelKind | None

    def level_for(self, grain_size_px: float) -> int:
        return min(max(_level(self.grain_size_px, grain_size_px), self.levels[0]), self.levels[-1])

    def open(self, level: int) -> Canvas[np.ndarray]:
        paths = [self.folder / f"{level}-{name}.npy" for name in Canvas._fields]
        with _OPENING:
            return Canvas(*(np.load(path, mmap_mode="r") for path in paths))


def cached(field: Field, cache: Path, config: DataConfig, model: ModelConfig) -> CachedField:
    """Decode the field unless that is done. Several processes may do so at once."""
    recipe = config.labels, config.resize_width_px, config.patch_px, config.sampling, config.grain_sizes_px
    layout = Canvas._fields, CachedField._fields, model.plane_light, model.angles_deg
    folder = cache / f"{field.digest}-{zlib.crc32(repr((recipe, layout)).encode())}"
    if not folder.exists():
        unfinished = cache / f"{uuid.uuid4()}.part"
        _write(field.load(), unfinished, config, model)
        try:
            unfinished.rename(folder)
        except OSError:
            if not folder.exists():
                raise
    zoom, shape, *rest = json.loads((folder / "field.json").read_text())
    return CachedField(folder, zoom, tuple(shape), *rest)


def _write(example: Example, folder: Path, config: DataConfig, model: ModelConfig) -> None:
    zoom = config.resize_width_px / example.stack.shape[1] if config.resize_width_px else 1.0
    example = rescaled(example, zoom)
    least, likeliest, greatest = config.grain_sizes_px
    grain_size_px = median_diameter_px(example.truth.labels) or likeliest
    levels = [0]
    if config.sampling == "random":
        last = max(0, min(_level(grain_size_px, least), _level(min(example.stack.shape), _SMALLEST_SIDE_PX)))
        levels = list(range(min(max(_level(grain_size_px, greatest), 0), last), last + 1))
    folder.mkdir(parents=True)
    for level in levels:
        canvas = to_canvas(rescaled(example, 2 ** (-level / _LEVELS_PER_OCTAVE)), model)
        for name, array in canvas._asdict().items():
            np.save(folder / f"{level}-{name}.npy", array)
    facts = zoom, example.stack.shape, grain_size_px, levels, _middles(example.corrected), example.truth.kind
    (folder / "field.json").write_text(json.dumps(facts))


def _middles(corrected: np.ndarray | None) -> list[list[float]]:
    if corrected is None:
        return []
    boxes = ndimage.find_objects(ndimage.label(corrected)[0])
    return [
        [(span.start + span.stop) / 2 / side for span, side in zip(box, corrected.shape, strict=True)]
        for box in boxes
    ]


def _level(size_px: float, wanted_px: float) -> int:
    return round(_LEVELS_PER_OCTAVE * math.log2(size_px / wanted_px))
