"""Grains from outlines, from rings, and from numbers that were used more than once."""

import numpy as np

from ecpn_jax.io.labels.convexity import convex_share
from ecpn_jax.io.labels.shapes import regions
from ecpn_jax.io.labels.tallies import Borders, sample_rows

_HOLLOW = 0.48
_LEAST_SURROUNDING_SHARE = 0.08


def grown_into(labels: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """An outline straddles the grain's border, so each of its pixels joins whatever is nearest."""
    from scipy import ndimage

    return labels[tuple(ndimage.distance_transform_edt(lines, return_distances=False, return_indices=True))]


def has_a_surround(lines: np.ndarray) -> bool:
    """Whether one of the regions between the lines flows round many of the others."""
    cells = grown_into(regions(~lines), lines)
    borders = Borders(sample_rows(cells))
    widest = (cell for cell, _ in borders.lengths.most_common(2))
    return any(
        borders.share(cell) > _LEAST_SURROUNDING_SHARE and _is_hollow(cells == cell) for cell in widest
    )


def inside_rings(lines: np.ndarray) -> np.ndarray:
    """The regions between the lines, but for hollow ones: the surround, and pockets between grains."""
    from scipy import ndimage

    cells = grown_into(regions(~lines), lines)
    borders, boxes = Borders(cells), ndimage.find_objects(cells)
    is_grain = np.ones(len(boxes) + 1, bool)
    beside_background: set[int] = set()
    for cell, _ in borders.lengths.most_common():
        around = tuple(slice(max(side.start - 1, 0), side.stop + 1) for side in boxes[cell - 1])
        if cell not in beside_background and _is_hollow(region := cells[around] == cell):
            is_grain[cell] = False
            beside_background.update(np.unique(cells[around][ndimage.binary_dilation(region)]).tolist())
    return regions(cells * is_grain[cells])


def told_apart(values: np.ndarray) -> np.ndarray:
    """Pieces of one value are one grain only where they lie closer together than they are wide."""
    from scipy import ndimage, sparse, spatial

    pieces = regions(values, connectivity=2)
    boxes = np.array([(y.start, x.start, y.stop, x.stop) for y, x in ndimage.find_objects(pieces)]).reshape(
        -1, 4
    )
    value_of = np.zeros(len(boxes) + 1)
    value_of[pieces] = values
    # Values lie far apart along a third axis, so that a piece's neighbours are those of its own value.
    centres = np.column_stack([(boxes[:, :2] + boxes[:, 2:]) / 2, value_of[1:] * sum(values.shape)])
    widths = 2 * np.sqrt(np.bincount(pieces.ravel())[1:] / np.pi)
    near = spatial.KDTree(centres).query_ball_point(centres, widths)
    links = sparse.lil_array((len(near), len(near)), dtype=bool)
    for piece, others in enumerate(near):
        links[piece, others] = True
    grain_of = sparse.csgraph.connected_components(links, directed=False)[1]
    return np.insert(grain_of + 1, 0, 0).astype(np.int32)[pieces]


def _is_hollow(region: np.ndarray) -> bool:
    share = convex_share(region)
    return share is not None and share < _HOLLOW
