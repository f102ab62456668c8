"""One row per grain: size, shape and place."""

from collections.abc import Callable

import numpy as np

from ecpn_jax.boxes import Box, box_of
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains import surroundings
from ecpn_jax.grains.ellipses import fit_ellipses
from ecpn_jax.grains.hulls import measure_hulls
from ecpn_jax.grains.outlines import trace_rings
from ecpn_jax.grains.roundness import wadell_roundness
from ecpn_jax.grains.runs import Runs, groups, run_batches

Table = dict[str, np.ndarray]

_LENGTHS = ("equivalent_diameter", "a_axis", "b_axis", "feret_max", "feret_min", "perimeter")
_LEAST_PIECE_SHARE = 0.1
_SOLIDITY_OF_RAGGED_AND_CONVEX = (0.85, 0.95)


def measure_grains(
    labels: np.ndarray,
    *,
    pixel_size_mm: float | None = None,
    confidence: np.ndarray | None = None,
    mask: np.ndarray | None = None,
) -> Table:
    """Measure every grain. docs/outputs.md defines the columns.

    Args:
      labels: (H, W) integers, one positive value per grain.
      pixel_size_mm: sizes are in `_mm` columns if this is given, and in `_px` columns if not.
      confidence: (N,) one value per grain, in order of label.
      mask: (H, W) bool, True on the sample. Its border cuts grains as the frame does.

    Returns:
      (N,) columns by name, in order of label.
    """
    if labels.ndim != 2 or labels.dtype.kind not in "iu" or not labels.size:
        raise EcpnError(f"labels must be integers of shape (H, W), not {labels.dtype} of {labels.shape}")
    if mask is not None and (mask.dtype != bool or mask.shape != labels.shape):
        raise EcpnError(f"the mask must be bool of shape {labels.shape}")
    if pixel_size_mm is not None and not 0 < pixel_size_mm < np.inf:
        raise EcpnError(f"the pixel size must be positive, not {pixel_size_mm}")
    shapes = measure_in_batches(labels, _measure_shapes)
    label, area = shapes["label"], shapes["area"]
    if confidence is not None and len(confidence) != len(label):
        raise EcpnError(f"{len(confidence)} confidences for {len(label)} grains")
    aspect_ratio = np.full(len(label), np.nan)
    np.divide(shapes["a_axis"], shapes["b_axis"], out=aspect_ratio, where=shapes["b_axis"] > 0)
    return {
        "label": label,
        "x_px": shapes["x"],
        "y_px": shapes["y"],
        **size_columns(shapes, pixel_size_mm),
        "circularity": np.minimum(4 * np.pi * area / shapes["perimeter"] ** 2, 1),
        "solidity": shapes["solidity"],
        "aspect_ratio": aspect_ratio,
        "orientation_deg": shapes["orientation_deg"],
        "roundness": shapes["roundness"],
        "neighbours": surroundings.count_neighbours(labels, label),
        "pieces": shapes["pieces"],
        **sampling_columns(shapes, labels, surroundings.Border(labels.shape, mask)),
        "confidence": np.full(len(label), np.nan) if confidence is None else np.asarray(confidence, float),
    }


def measure_extents(runs: Runs) -> Table:
    """The quickest of the measures that a grain's own pixels decide: its area, box and ellipse, in pixels."""
    area, left, top = (
        runs.total(runs.stop - runs.start),
        np.minimum.reduceat(runs.start, runs.first),
        runs.row[runs.first],
    )
    return {
        "label": runs.label,
        "area": area,
        "left": left,
        "top": top,
        "width": np.maximum.reduceat(runs.stop, runs.first) - left,
        "height": np.maximum.reduceat(runs.row, runs.first) + 1 - top,
        "equivalent_diameter": np.sqrt(4 * area / np.pi),
        **fit_ellipses(runs, area),
    }


def boxes_by_label(labels: np.ndarray) -> dict[int, Box]:
    """In order of label, however large those are."""
    extents = measure_in_batches(labels, measure_extents)
    rows = zip(*(extents[name].tolist() for name in ("label", "top", "left", "height", "width")), strict=True)
    return {label: box_of(top, left, top + height, left + width) for label, top, left, height, width in rows}


def size_columns(shapes: Table, pixel_size_mm: float | None) -> Table:
    """The area, and those lengths that were measured, under names that end in their unit."""
    unit, scale = ("px", 1.0) if pixel_size_mm is None else ("mm", pixel_size_mm)
    lengths = {f"{name}_{unit}": shapes[name] * scale for name in _LENGTHS if name in shapes}
    return {f"area_{unit}2": shapes["area"] * scale**2, **lengths}


def sampling_columns(shapes: Table, labels: np.ndarray, border: surroundings.Border) -> Table:
    """What a grain's weights depend on besides its size. `shapes` is of all the grains in `labels`."""
    label, box = shapes["label"], (shapes["width"], shapes["height"])
    cut = border.cuts(labels, label) | surroundings.lies_flat_on_frame(labels, label, *box)
    return {
        "cut_by_frame": cut,
        "edge_weight": np.where(cut, 0, border.edge_weights(*box)),
        "grid_nodes": surroundings.count_grid_nodes(labels, label),
    }


def measure_in_batches(labels: np.ndarray, measure: Callable[[Runs], Table]) -> Table:
    """In order of label. Without grains, it still has all its columns."""
    batches = list(map(measure, run_batches(labels)))
    if not batches:
        (one_pixel,) = run_batches(np.ones((1, 1), np.int32))
        return {name: column[:0] for name, column in measure(one_pixel).items()}
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def _measure_shapes(runs: Runs) -> Table:
    """All that a grain's own pixels decide, in pixels."""
    extents, hulls, rings = measure_extents(runs), measure_hulls(runs), trace_rings(runs)
    area = extents["area"]
    largest_ring = np.lexsort((-rings.area, rings.grain))[groups(rings.grain)[0]]
    is_piece = rings.area >= _LEAST_PIECE_SHARE * rings.area[largest_ring][rings.grain]
    follows_hull = np.interp(area / hulls.area, _SOLIDITY_OF_RAGGED_AND_CONVEX, (0, 1))
    return {
        **extents,
        "feret_max": hulls.feret_max,
        "feret_min": hulls.feret_min,
        "perimeter": _crofton_perimeter(runs, area) + follows_hull * hulls.perimeter_shortfall,
        "solidity": area / hulls.area,
        "roundness": wadell_roundness(rings, largest_ring),
        "pieces": np.bincount(rings.grain[is_piece]),
    }


def _crofton_perimeter(runs: Runs, area: np.ndarray) -> np.ndarray:
    """Crofton's formula over four directions: a line leaves a grain at each pixel with no successor in it."""
    length = runs.stop - runs.start
    ends = np.stack([runs.raster_position(runs.row, x) for x in (runs.start, runs.stop)], axis=1).ravel()
    covered = np.stack([np.cumsum(length) - length, np.cumsum(length)], axis=1).ravel()
    start, stop = (runs.raster_position(runs.row + 1, x) for x in (runs.start, runs.stop))
    down_left, down, down_right = (
        area - runs.total(np.interp(stop + shift, ends, covered) - np.interp(start + shift, ends, covered))
        for shift in (-1, 0, 1)
    )
    return np.pi / 4 * (np.bincount(runs.grain) + down + (down_left + down_right) / np.sqrt(2))
