"""What is known of a sample's scale without decoding it."""

from dataclasses import replace

import numpy as np

from ecpn_jax.io.affine import undone
from ecpn_jax.io.calibration import read_scale
from ecpn_jax.io.cameras import ground_pixel_mm
from ecpn_jax.io.georeference import read_grid
from ecpn_jax.io.grids import Grid
from ecpn_jax.samples.sample import Sample
from ecpn_jax.scale import Clue, Scale


def stated_scale(sample: Sample) -> Scale | Clue:
    """The given one, or else that of its metadata. Only a bar or a ruler is left as a clue."""
    given, first = sample.scale, sample.frames[0]
    if isinstance(given, Clue) and given.kind == "height":
        return Scale(ground_pixel_mm(first.path, first.part.shape, given.length_mm), given.source)
    if isinstance(given, Scale) and given.quadrat and not sample.grid:
        return on_upright_photo(given, read_grid(first.path, first.part.shape)[0])
    return given or scale_in_metadata(sample)


def scale_in_metadata(sample: Sample) -> Scale:
    """The scale of the frame that sets the grid, or else of the first that has one."""
    first = sample.frames[0]
    if (on_ground := read_grid(first.path, first.part.shape)[1]).pixel_size_mm:
        return on_ground
    scales = (read_scale(frame.path, frame.part) for frame in sample.frames)
    return next((scale for scale in scales if scale.pixel_size_mm), Scale())


def on_upright_photo(scale: Scale, grid: Grid) -> Scale:
    """A quadrat that only fits the photo as it is stored is turned as the photo was."""
    if scale.quadrat is None:
        return scale
    corners = np.array(scale.quadrat.corners)
    fits_upright, fits_stored = (np.all(corners <= shape[::-1]) for shape in (grid.shape, grid.stored.shape))
    if fits_upright or not fits_stored:
        return scale
    upright = tuple(map(tuple, undone(grid.stored.transform, corners).tolist()))
    return scale._replace(quadrat=replace(scale.quadrat, corners=upright))
