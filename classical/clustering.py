"""SLIC's local k-means, as dense array operations.

The image is a grid of cells with one centre each, and a pixel chooses among the nine centres around its cell.
Centres settle on a fixed number of samples per cell; only the last assignment visits every pixel. A centre is
(y, x, *features), its position measured in cells from the middle of its own cell.
"""

import functools
import itertools
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from classical.checks import require_shape
from classical.tiles import Array, assemble, crop, neighbours, tiled

SMALLEST_STEP_PX = 4
_SAMPLES_PER_SIDE = 6
_FEW = 3
_TILE_PX = 256
_NEIGHBOURS = [(0, 0), *(step for step in itertools.product((-1, 0, 1), repeat=2) if any(step))]
_FAR = 1e6  # the position of a centre that no pixel may choose

Convert = Callable[[Array], Array]
"""From (K, H, W) planes to (C, H, W) float32 features, pixel by pixel, for NumPy and JAX arrays alike."""


def _as_given(features: Array) -> Array:
    return features


def cluster(
    features: Array,
    n_segments: int,
    *,
    compactness: float = 10.0,
    mask: Array | None = None,
    max_rounds: int = 10,
    convert: Convert = _as_given,
    vote: bool = False,
) -> Array:
    """Each pixel's cluster, (H, W) int32 from 1, and 0 outside the mask. Clusters may be in several pieces.

    Minimises (feature distance / compactness)^2 + (distance / grid step)^2 over (C, H, W) float32 features.
    With `convert` they are made from the given planes as they are needed, which is quicker than making all.
    `vote` is as for `assign_pixels`. Works under `jit` and `vmap` with `n_segments` static.
    """
    xp = features.__array_namespace__()
    grid = grid_shape(features.shape[1:], n_segments)
    samples = sample_cells(features, grid, convert)
    weights = xp.ones(samples.shape[1:], bool) if mask is None else sample_cells(mask, grid)
    seeds = seed_centres(features, grid, convert)
    centres = settle_centres(samples, weights, seeds, compactness=compactness, max_rounds=max_rounds)
    labels = assign_pixels(features, centres, compactness=compactness, convert=convert, vote=vote)
    return labels if mask is None else labels * mask


def grid_shape(shape: tuple[int, ...], n_segments: int) -> tuple[int, int]:
    """Rows and columns of about `n_segments` nearly square cells, of side S = sqrt(pixels / n_segments)."""
    height, width = shape
    step = np.sqrt(height * width / n_segments)
    rows = max(1, min(round(height / step), n_segments, height // SMALLEST_STEP_PX))
    return rows, max(1, min(round(n_segments / rows), width // SMALLEST_STEP_PX))


def sample_cells(planes: Array, grid: tuple[int, int], convert: Convert = _as_given) -> Array:
    """Evenly spread pixels of each cell: (..., H, W) to (..., samples, rows, columns)."""
    y, x = (
        _pixels_at(_sample_offsets()[:, None], cells, size)
        for cells, size in zip(grid, planes.shape[-2:], strict=True)
    )
    samples = _take(planes, y, x, convert)
    return samples.reshape(*samples.shape[:-4], -1, *grid)


def seed_centres(features: Array, grid: tuple[int, int], convert: Convert = _as_given) -> Array:
    """Each cell's centre at the lowest gradient among its middle 3 x 3 pixels, (2 + C, rows, columns).

    The gradient is the sum of squared central differences, in y and x, of the first three features.
    """
    require_shape(("C", "H", "W"), features=features)
    xp = features.__array_namespace__()
    (rows, columns), (height, width) = grid, features.shape[1:]
    reach = np.arange(-2, 3)[:, None]
    y = np.clip(_pixels_at(0, rows, height) + reach, 0, height - 1)
    x = np.clip(_pixels_at(0, columns, width) + reach, 0, width - 1)
    patch = _take(features, y, x, convert)
    down, across = patch[:3, 2:, 1:-1] - patch[:3, :-2, 1:-1], patch[:3, 1:-1, 2:] - patch[:3, 1:-1, :-2]
    dy, dx = np.transpose(_NEIGHBOURS)  # the middle comes first, and so wins ties
    lowest = (down**2 + across**2).sum(axis=0)[dy + 1, dx + 1].argmin(axis=0)
    cell_y, cell_x = np.indices(grid)
    row, column = xp.asarray(dy)[lowest] + 2, xp.asarray(dx)[lowest] + 2
    y, x = xp.asarray(y)[row, cell_y], xp.asarray(x)[column, cell_x]
    position = xp.stack([(y + 0.5) * rows / height - cell_y, (x + 0.5) * columns / width - cell_x]) - 0.5
    return xp.concatenate([position.astype(patch.dtype), patch[:, row, column, cell_y, cell_x]])


@tiled(
    side=32,
    halo=2,
    mode="constant",
    samples=("C", "samples", "rows", "columns"),
    weights=("samples", "rows", "columns"),
    seeds=("2 + C", "rows", "columns"),
)
def settle_centres(
    samples: Array, weights: Array, seeds: Array, *, compactness: float = 10.0, max_rounds: int = 10
) -> Array:
    """Move centres to the mean of their samples until they shift by under 1% of a cell on average.

    Args:
      samples: (C, samples, rows, columns), from `sample_cells`.
      weights: (samples, rows, columns) bool, False for samples to ignore.
      seeds: (2 + C, rows, columns), from `seed_centres`.
    """
    y, x = (jnp.asarray(o.reshape(-1, 1, 1)) for o in np.meshgrid(*[_sample_offsets()] * 2, indexing="ij"))
    points = [y, x, *samples]
    alive = weights.any(axis=0)

    def step(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        centres, _, rounds = state
        candidates = [_shifted(centres, dy, dx, _FAR) for dy, dx in _NEIGHBOURS]
        choice = jnp.where(weights, _nearest(points, candidates, compactness), -1)
        count, *sums = _totals(points, choice)
        moved = jnp.where(alive & (count > 0), jnp.stack(sums) / jnp.maximum(count, 1), centres)
        shift = jnp.hypot(*(moved - centres)[:2]).sum() / jnp.maximum(alive.sum(), 1)
        return moved, shift, rounds + 1

    start = jnp.where(alive, seeds, _FAR), jnp.float32(1), 0
    return jax.lax.while_loop(lambda state: (state[1] > 0.01) & (state[2] < max_rounds), step, start)[0]


def assign_pixels(
    features: Array,
    centres: Array,
    *,
    compactness: float = 10.0,
    convert: Convert = _as_given,
    vote: bool = False,
) -> Array:
    """The number, from 1 in reading order, of each pixel's nearest centre. (H, W) int32.

    With `vote`, a pixel takes a neighbour's centre if more of the 3 x 3 pixels around it are nearest to that.
    This leaves far fewer pieces to connect, but erases the thinnest gaps between grains.
    """
    require_shape(("C", "H", "W"), features=features)
    require_shape(("2 + C", "rows", "columns"), centres=centres)
    xp, shape, (rows, columns) = features.__array_namespace__(), features.shape[1:], centres.shape[1:]
    # Positions in cells. Like the features, they repeat for a pixel beyond each edge.
    y, x = (
        (np.arange(-1, size + _TILE_PX).clip(0, size - 1) + 0.5) * cells / size
        for cells, size in zip((rows, columns), shape, strict=True)
    )
    centres = xp.pad(centres, ((0, 0), (1, 1), (1, 1)), constant_values=_FAR)
    assign = functools.partial(_assign, columns=columns, compactness=compactness, convert=convert, vote=vote)
    if isinstance(features, jax.Array):
        pixels = jnp.pad(features, ((0, 0), (1, 1), (1, 1)), "edge")
        return assign(pixels, centres, y[: shape[0] + 2], x[: shape[1] + 2], 1)

    def tile_at(top: int, left: int) -> Array:
        row, column = int(y[top]), int(x[left])
        window = crop(centres, row, column, _TILE_PX // SMALLEST_STEP_PX + 3, "constant")
        tile_y, tile_x = y[top : top + _TILE_PX] - row, x[left : left + _TILE_PX] - column
        pixels = crop(features, top - 1, left - 1, _TILE_PX, "edge")
        return assign(pixels, window, tile_y, tile_x, 1 + row * columns + column)

    return assemble(tile_at, shape, _TILE_PX - 2)


@functools.partial(jax.jit, static_argnames=("convert", "vote"))
def _assign(
    pixels: Array,
    centres: Array,
    y: Array,
    x: Array,
    first: int,
    columns: int,
    compactness: float,
    convert: Convert,
    vote: bool,
) -> Array:
    """Pixels at `y` and `x`, in cells, against centres. Each has a border of one, which the result lacks."""
    features = jax.lax.optimization_barrier(convert(pixels))
    row, column = y.astype(jnp.int32), x.astype(jnp.int32)
    # Gathering columns first leaves whole rows to look up per pixel row, which vectorises.
    row_starts = jnp.arange(0, centres.size, centres.shape[2]).reshape(*centres.shape[:2], 1)
    by_column = jax.lax.optimization_barrier(
        [centres.ravel().take(row_starts + column + k, mode="clip") for k in range(3)]
    )
    candidates = [
        [jnp.take(plane, row + 1 + dy, 0, mode="clip") for plane in by_column[1 + dx]]
        for dy, dx in _NEIGHBOURS
    ]
    choice = _nearest([(y % 1 - 0.5)[:, None], x % 1 - 0.5, *features], candidates, compactness)
    offset = sum(jnp.where(choice == k, dy * columns + dx, 0) for k, (dy, dx) in enumerate(_NEIGHBOURS))
    labels = jax.lax.optimization_barrier(first + row[:, None] * columns + column + offset)
    return _majority(labels) if vote else labels[1:-1, 1:-1]


def _majority(labels: Array) -> Array:
    """Of each inner pixel's label and the four beside it, the commonest in the 3 x 3 pixels around."""
    at = neighbours(labels)
    most, commonest = jnp.int32(0), at[0, 0]
    for step in ((0, 0), (0, -1), (-1, 0), (0, 1), (1, 0)):
        votes = sum((other == at[step]).astype(jnp.int32) for other in at.values())
        most, commonest = jnp.maximum(votes, most), jnp.where(votes > most, at[step], commonest)
    return commonest


def _nearest(points: list[Array], candidates: list[Array], compactness: float) -> Array:
    """The index into `_NEIGHBOURS` of each point's nearest candidate."""
    best, choice = (
        jnp.float32(_FAR**2),
        jnp.int32(0),
    )  # with no centre in reach, a point stays in its own cell
    for k, ((dy, dx), centre) in enumerate(zip(_NEIGHBOURS, candidates, strict=True)):
        space = (points[0] - dy - centre[0]) ** 2 + (points[1] - dx - centre[1]) ** 2
        distance = compactness**2 * space + sum((points[c] - centre[c]) ** 2 for c in range(2, len(points)))
        best, choice = jnp.minimum(distance, best), jnp.where(distance < best, k, choice)
    return choice


def _totals(points: list[Array], choice: Array) -> Array:
    """For each centre, the count and the sums of the points that chose it, (3 + C, rows, columns)."""
    values = jnp.stack(jnp.broadcast_arrays(1.0, *points), axis=1)
    chosen = jnp.arange(len(_NEIGHBOURS))[:, None, None, None]

    def add(sums: Array, few: tuple[Array, Array]) -> tuple[Array, None]:
        return sums + sum(jnp.where(own == chosen, value, 0) for own, value in zip(*few, strict=True)), None

    # XLA vectorises the sum of a few samples, but not that of many.
    by_few = jax.tree.map(lambda array: array.reshape(-1, _FEW, *array.shape[1:]), (choice, values))
    sums = jax.lax.scan(add, jnp.zeros((len(_NEIGHBOURS), *values.shape[1:])), by_few)[0]
    total = 0
    for part, (dy, dx) in zip(sums, _NEIGHBOURS, strict=True):
        origin = jnp.zeros((len(part), 1, 1)).at[1:3, 0, 0].set(jnp.array([dy, dx], jnp.float32))
        total += _shifted(part - origin * part[0], -dy, -dx, 0.0)
    return total


def _shifted(planes: Array, dy: int, dx: int, fill: float) -> Array:
    """`planes[:, y + dy, x + dx]`."""
    return jax.lax.pad(planes, jnp.float32(fill), [(0, 0, 0), (-dy, dy, 0), (-dx, dx, 0)])


def _sample_offsets() -> np.ndarray:
    return (np.arange(_SAMPLES_PER_SIDE, dtype=np.float32) + 0.5) / _SAMPLES_PER_SIDE - 0.5


def _pixels_at(offsets: Array, cells: int, size: int) -> np.ndarray:
    """Along one axis, the pixel at each offset from each cell's middle."""
    return ((np.arange(cells) + 0.5 + offsets) * size / cells).astype(int)


def _take(planes: Array, y: np.ndarray, x: np.ndarray, convert: Convert) -> Array:
    """The features at (n, rows) `y` and (n, columns) `x`, as (..., n, n, rows, columns)."""
    lattice = convert(planes[..., y.reshape(-1, 1), x.ravel()])
    return lattice.reshape(*lattice.shape[:-2], *y.shape, *x.shape).swapaxes(-3, -2)
