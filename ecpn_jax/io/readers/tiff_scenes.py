"""Which series of a TIFF show the sample, and which of those are different fields of view."""

import math
import re
from typing import Any

import numpy as np
from tifffile import TiffFile

from ecpn_jax.io.parts import Part, scene_names
from ecpn_jax.io.readers.ome import Ome
from ecpn_jax.io.readers.tiff_copies import is_slide, shows_the_same
from ecpn_jax.io.readers.tiff_frames import frames_of
from ecpn_jax.io.readers.tiff_pages import frame_shape
from ecpn_jax.roles import roles_in_labels

_NAME_OF_AN_EXTRA = re.compile(r"(?i)(^|- |\[)(label|macro|thumbnail|overview|preview|map)( image)?\]?$")
_LARGEST_THUMBNAIL_PX = 256
# How far the sides of one field's frames may differ.
_UNNAMED_TOLERANCE, _NAMED_TOLERANCE = 0.02, 0.2


def list_parts(tiff: TiffFile, series: list[Any], ome: Ome, expected: int | None) -> list[Part]:
    """The frames at full size. Series that may be frames of one field share a scene."""
    scenes: list[list[Part]] = []
    for index in _pictured_series(tiff, series, ome):
        frames = frames_of(tiff, series[index], ome, index, expected)
        if scene := next((scene for scene in scenes if _may_be_one_field(scene, frames)), None):
            scene += frames
        else:
            scenes.append(frames)
    names = scene_names([series[scene[0].series].name for scene in scenes])
    return [part._replace(scene=name) for scene, name in zip(scenes, names, strict=True) for part in scene]


def _pictured_series(tiff: TiffFile, series: list[Any], ome: Ome) -> list[int]:
    """Without masks, thumbnails, pyramid levels, and a slide's label and overview."""

    def is_reduced_copy(small: int, large: int) -> bool:
        if not _may_be_reduced_copy(tiff, series, ome, small, large):
            return False
        return is_slide(series[large]) or shows_the_same(series[small], series[large])

    pictured: list[int] = []
    for index in _from_the_largest(series):
        if not any(is_reduced_copy(index, larger) for larger in pictured):
            pictured.append(index)
    return sorted(pictured)


def largest_of(series: list[Any]) -> int:
    return _from_the_largest(series)[0]


def _from_the_largest(series: list[Any]) -> list[int]:
    """Without those that say they are extras."""
    every = range(len(series))
    kept = [index for index in every if not _says_it_is_an_extra(series[index])] or every
    return sorted(kept, key=lambda index: -math.prod(frame_shape(series[index])))


def _says_it_is_an_extra(series: Any) -> bool:
    return (
        series.keyframe.is_mask or series.keyframe.is_reduced or bool(_NAME_OF_AN_EXTRA.search(series.name))
    )


def _may_be_reduced_copy(tiff: TiffFile, series: list[Any], ome: Ome, index: int, larger: int) -> bool:
    """By the header."""
    small, large = (np.array(frame_shape(series[each])) for each in (index, larger))
    factor = large.max() / small.max()
    is_in_proportion = factor > 1.9 and np.allclose(large / factor, small, atol=1.5)
    if not tiff.is_ome:
        return is_in_proportion or (factor > 3 and small.max() <= _LARGEST_THUMBNAIL_PX)
    # Here a small image is a scene, unless its scale shows that it covers the same ground.
    coarse, fine = ome.pixel_size(index), ome.pixel_size(larger)
    if not (is_in_proportion and coarse and fine):
        return False
    return math.isclose(coarse.across_mm, fine.across_mm * factor, rel_tol=0.05)


def _may_be_one_field(known: list[Part], frames: list[Part]) -> bool:
    known_roles, roles = (roles_in_labels([part.label for part in parts]) or [] for parts in (known, frames))
    repeats = [part.label in {other.label for other in known} for part in frames]
    if len(set(roles)) > 1 and all(repeats):  # a second set of the same lights
        return False
    is_another_light = known_roles and roles and not any(repeats)
    tolerance = _NAMED_TOLERANCE if is_another_light else _UNNAMED_TOLERANCE
    return np.allclose(frames[0].shape, known[0].shape, rtol=tolerance)
