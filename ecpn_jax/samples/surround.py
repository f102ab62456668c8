"""Tells the field of view from the black or white round it: an eyepiece's stop, or a clipped map's margin.

A plain backdrop behind loose grains is not such a surround, and nor is an opaque or burnt-out grain at the
frame. They differ in their rim, which follows the grains, where a field's is a circle, a polygon or a sweep.
"""

import functools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage import measure

from ecpn_jax.resizing import resized, zoomed_shape

# The search is made on a copy of this size. Lengths below are in its pixels.
_SIDE_PX, _SMALLEST_SIDE_PX = 768, 64
# In levels: how far from black or white a surround may be, how far a digital one strays from its own value,
# and how far JPEG makes it stray beside the picture.
_FARTHEST_FROM_PURE, _FLAT, _RINGING = 40, 3, 16
_LEAST_SHARE_OF_FRAME, _LEAST_SHARE_OF_AREA = 0.08, 0.002
_SHORTEST_STRAIGHT_PX, _SWEEP_PX = 80, 5


def find_field(frames: Sequence[np.ndarray]) -> np.ndarray | None:
    """(H, W) bool, True on the field that (H, W, 3) uint8 frames share; None if it fills them."""
    shape = frames[0].shape[:2]
    if min(shape) < _SMALLEST_SIDE_PX:
        return None
    for pure in (0, 255):
        if (
            np.mean(_away_from(pure, map(_along_frame, frames)) <= _FARTHEST_FROM_PURE)
            < _LEAST_SHARE_OF_FRAME
        ):
            continue
        small = zoomed_shape(shape, min(_SIDE_PX / max(shape), 1))
        away = _away_from(pure, [resized(frame, small) for frame in frames])
        for field in _candidates(away):
            if field is not None and _has_texture(away, field):
                inner = Image.fromarray(ndimage.minimum_filter(field, 3) * np.uint8(255))
                return np.asarray(inner.resize(shape[::-1], Image.Resampling.BILINEAR)) > 127
    return None


def _candidates(away: np.ndarray) -> Iterator[np.ndarray | None]:
    rim = _along_frame(away)
    level = float(np.median(rim[rim <= max(_FARTHEST_FROM_PURE, rim.min())]))
    yield _round(away, level)
    if level <= _RINGING:
        flat = np.abs(away - level) <= _FLAT
        beside_flat = ndimage.maximum_filter(_outer_parts(flat), 17)
        ringing = beside_flat & (ndimage.median_filter(away, 3) <= level + _RINGING)
        yield from map(_clipped, (flat | ringing, flat, away == level))


def _away_from(pure: int, frames: Iterable[np.ndarray]) -> np.ndarray:
    """By pixel, the farthest that any colour of any frame is from that level."""
    planes = (plane for frame in frames for plane in np.moveaxis(frame, -1, 0))
    return functools.reduce(np.maximum, (np.abs(plane.astype(np.int16) - pure) for plane in planes))


def _along_frame(image: np.ndarray) -> np.ndarray:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def _outer_parts(region: np.ndarray) -> np.ndarray:
    """The sizeable parts that reach the frame, without their narrow arms."""
    parts, count = ndimage.label(_opened(region))
    kept = np.isin(np.arange(count + 1), _along_frame(parts))
    kept &= np.bincount(parts.ravel()) >= _LEAST_SHARE_OF_AREA * region.size
    kept[0] = False
    return kept[parts]


def _opened(region: np.ndarray) -> np.ndarray:
    return ndimage.maximum_filter(ndimage.minimum_filter(region, 5), 5)


def _clipped(flat: np.ndarray) -> np.ndarray | None:
    """The field within a surround of one value, if its rim was drawn with a ruler or in one sweep."""
    surround = _outer_parts(flat)
    parts, count = ndimage.label(~surround)
    if not count or not surround.any():
        return None
    # Lettering on the surround is left out with it. Many islands are loose grains.
    areas = np.bincount(parts.ravel())[1:]
    field = _outer_parts(~surround) | (parts == areas.argmax() + 1)
    if field.sum() < 0.9 * areas.sum():
        return None
    rims = [measure.approximate_polygon(rim, 1.5) @ (1j, 1) for rim in measure.find_contours(field, 0.5)]
    sides_px = np.abs(np.concatenate([np.diff(rim) for rim in rims]))
    if sides_px[sides_px >= min(_SHORTEST_STRAIGHT_PX, min(flat.shape) / 3)].sum() >= 0.75 * sides_px.sum():
        return field
    # Where two grains meet, a rim turns sharply inward.
    turns = np.concatenate([np.angle(np.diff(rim)[1:] / np.diff(rim)[:-1], deg=True) for rim in rims])
    smoothed = ndimage.gaussian_filter(field.astype(np.float32), _SWEEP_PX) > 0.5
    is_sweep = np.count_nonzero(turns < -55) <= 2 and np.count_nonzero(smoothed != field) < sides_px.sum() / 2
    shows_through = np.count_nonzero(_opened(flat) & field) > 0.1 * min(field.sum(), surround.sum())
    return field if is_sweep and not shows_through and _along_frame(field).mean() < 0.6 else None


def _round(away: np.ndarray, level: float) -> np.ndarray | None:
    """A disc, however noisy its surround and soft its rim, and though grains as dark lie along it."""
    surround = _outer_parts(ndimage.uniform_filter(away.astype(np.float32), 3) <= 1.5 * level + 4 * _FLAT)
    points = np.argwhere(surround & ~ndimage.minimum_filter(surround, 3))
    if len(points) < min(away.shape) / 2:
        return None
    centre, radius_px = _likeliest_circle(points, (min(away.shape) / 5, 0.55 * np.hypot(*away.shape)))
    outward_px = np.hypot(*(np.indices(away.shape) - centre[:, None, None])) - radius_px
    beyond, rim = outward_px > 0.02 * radius_px + 1, np.abs(outward_px + 0.02 * radius_px + 2) < 0.5
    if beyond.mean() < 0.01 or not rim.any() or surround[beyond].mean() < 0.96:
        return None
    if surround[rim].mean() > 0.45 or surround[outward_px < 0].mean() > 0.3:
        return None
    # The stop is out of focus. The field ends where half of the light is lost.
    rings = np.rint(-outward_px).clip(0, 0.1 * radius_px).astype(int)
    light = np.bincount(rings.ravel(), (away - level).ravel()) / np.bincount(rings.ravel()).clip(1)
    return outward_px < 1 - np.argmax(light > light[:-1].max() / 2)


def _likeliest_circle(points: np.ndarray, radius_limits_px: tuple[float, float]) -> tuple[np.ndarray, float]:
    """The centre and radius of the circle that most of the (N, 2) points lie on, by RANSAC."""
    terms, squares = (
        np.vstack([2 * points.T, np.ones(len(points))]).T,
        np.square(points, dtype=float).sum(axis=1),
    )
    triples = np.random.default_rng(0).integers(len(points), size=(300, 3))
    circles = (np.linalg.pinv(terms[triples]) @ squares[triples, None])[..., 0]
    radii_px = np.sqrt(np.abs(circles[:, 2] + (circles[:, :2] ** 2).sum(axis=1)))

    def near(at: int) -> np.ndarray:
        """Within 2 px, where a point's squared distance less the squared radius is 4 +- 4 radii."""
        return np.abs(squares - 4 - terms @ circles[at]) < 4 * radii_px[at]

    fitting = np.flatnonzero(radii_px == radii_px.clip(*radius_limits_px)).tolist()
    best = near(max(fitting, key=lambda at: np.count_nonzero(near(at)), default=0))
    *centre, offset = np.linalg.lstsq(terms[best], squares[best])[0]
    return np.array(centre), float(np.sqrt(abs(offset + np.square(centre).sum())).clip(*radius_limits_px))


def _has_texture(away: np.ndarray, field: np.ndarray) -> bool:
    """One smooth stone or disc on a backdrop is no field."""
    inner = ndimage.minimum_filter(field, 25)
    contrast = ndimage.maximum_filter(away, 9) - ndimage.minimum_filter(away, 9)
    return bool(inner.any() and np.quantile(contrast[inner], 0.9) > 5 * _FLAT)
