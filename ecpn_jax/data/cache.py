"""Fields decoded once and kept on disk at several scales, so that memory does not grow with the data."""

import json
import math
import secrets
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ecpn_jax.data.canvas import Canvas, median_diameter_px, rescaled, to_canvas
from ecpn_jax.data.fields import Example, Field
from ecpn_jax.data.settings import DataConfig
from ecpn_jax.data.stored import StoredCanvas, store
from ecpn_jax.io.files import write_whole
from ecpn_jax.models import ModelConfig
from ecpn_jax.truth import LabelKind

_LEVELS_PER_OCTAVE = 2
_SMALLEST_SIDE_PX = 110


class CachedField(NamedTuple):
    """A field on disk.

    Attributes:
      levels: its canvases, by the half-octave steps by which they are shrunk.
      zoom: by which `resize_width_px` scaled it. The rest describes it after that, at level 0.
      corrections: the middle of each corrected place, as shares of the height and width.
      kind: what its label file was read as, if it has one.
      has_outlines: False if its labels hold no grain, or one that fills the sample.
    """

    levels: dict[int, StoredCanvas]
    zoom: float
    shape: tuple[int, int]
    grain_size_px: float
    corrections: list[tuple[float, float]]
    kind: LabelKind | None
    has_outlines: bool

    def level_for(self, grain_size_px: float) -> int:
        return min(max(_level(self.grain_size_px, grain_size_px), min(self.levels)), max(self.levels))


def cached(field: Field, cache: Path, config: DataConfig, model: ModelConfig) -> CachedField:
    """Decode the field unless that is done.

    Several processes may do so at once: each writes canvases under names of its own, and then the index that
    names them. No folder is renamed, which a mounted bucket would refuse.
    """
    recipe = config.labels, config.resize_width_px, config.patch_px, config.sampling, config.grain_sizes_px
    layout = Canvas._fields, StoredCanvas._fields, CachedField._fields, model.plane_light, model.angles_deg
    index = cache / f"{field.digest}-{zlib.crc32(repr((recipe, layout)).encode())}.json"
    if found := _read_index(index):
        return found
    written = _write(field.load(), cache, config, model)
    levels = [(level, canvas.path.name, *canvas[1:]) for level, canvas in written.levels.items()]
    write_whole(index, json.dumps([levels, *written[1:]]))
    return written


def _read_index(index: Path) -> CachedField | None:
    """None unless the field is there and whole."""
    try:
        rows, zoom, shape, *rest = json.loads(index.read_text())
        levels = {level: StoredCanvas(index.with_name(name), *facts) for level, name, *facts in rows}
        whole = all(canvas.path.stat().st_size == canvas.size_bytes for canvas in levels.values())
    except (FileNotFoundError, ValueError):
        return None
    return CachedField(levels, zoom, tuple(shape), *rest) if whole else None


def _write(example: Example, cache: Path, config: DataConfig, model: ModelConfig) -> CachedField:
    zoom = config.resize_width_px / example.stack.shape[1] if config.resize_width_px else 1.0
    example = rescaled(example, zoom)
    least, likeliest, greatest = config.grain_sizes_px
    grain_size_px = median_diameter_px(example.truth.labels) or likeliest
    levels = [0]
    if config.sampling == "random":
        last = max(0, min(_level(grain_size_px, least), _level(min(example.stack.shape), _SMALLEST_SIDE_PX)))
        levels = list(range(min(max(_level(grain_size_px, greatest), 0), last), last + 1))
    cache.mkdir(parents=True, exist_ok=True)
    canvases = {
        level: store(
            to_canvas(rescaled(example, 2 ** (-level / _LEVELS_PER_OCTAVE)), model),
            cache / f"{secrets.token_hex(8)}.canvas",
        )
        for level in levels
    }
    facts = _middles(example.corrected), example.truth.kind, _has_outlines(example)
    return CachedField(canvases, zoom, example.stack.shape, grain_size_px, *facts)


def _has_outlines(example: Example) -> bool:
    labels, edges, *_ = example.truth
    sample = np.s_[:] if example.stack.mask is None else example.stack.mask
    values = labels[sample]
    has_lines = edges is not None and edges[sample].any()
    return bool(has_lines or (values.max(initial=0) > 0 and values.min() < values.max()))


def _middles(corrected: np.ndarray | None) -> list[tuple[float, float]]:
    if corrected is None:
        return []
    height, width = corrected.shape
    return [
        ((rows.start + rows.stop) / 2 / height, (columns.start + columns.stop) / 2 / width)
        for rows, columns in ndimage.find_objects(ndimage.label(corrected)[0])
    ]


def _level(size_px: float, wanted_px: float) -> int:
    return round(_LEVELS_PER_OCTAVE * math.log2(size_px / wanted_px))
