"""What lies around each grain: other grains, the frame, and the nodes of a sampling grid.

`label` is always the (N,) ascending labels of the image's grains.
"""

import functools
from dataclasses import dataclass

import numpy as np

from ecpn_jax.strips import adjacent, strips

GRID_NODES = 400
_COARSE_MASK_PIXELS = 250_000


@dataclass(frozen=True, eq=False)
class Border:
    """What cuts grains: the frame of an image of this shape, and the rim of its mask."""

    shape: tuple[int, ...]
    mask: np.ndarray | None = None

    def cuts(self, labels: np.ndarray, label: np.ndarray) -> np.ndarray:
        """Whether each grain touches the frame, or a pixel outside the mask."""
        touching = [labels[0], labels[-1], labels[:, 0], labels[:, -1], labels[self._rim]]
        return tally(np.concatenate(touching), label) > 0

    def edge_weights(self, width: np.ndarray, height: np.ndarray) -> np.ndarray:
        """One over the chance that a grain with this bounding box, dropped at random, lies wholly inside.

        Exact for a rectangular frame (Miles 1974; Lantuejoul 1980). In a mask, the grain is taken as a disc.
        """
        if self._room is None:
            places = np.maximum(self.shape[1] - width - 1, 1) * np.maximum(self.shape[0] - height - 1, 1)
            return self.shape[0] * self.shape[1] / places
        step, depths, deeper = self._room
        room = np.interp(((width + height) / 4 + 0.5) / step, depths, deeper)
        return max(deeper[0], 1) / np.maximum(room, 1)

    @functools.cached_property
    def _rim(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns of the pixels on either side of the mask's outline."""
        found = [np.zeros((2, 0), int)]
        if (mask := self.mask) is not None:
            for rows in strips(self.shape):
                for (one, other), step in zip(adjacent(mask, rows), ([[0], [1]], [[1], [0]]), strict=True):
                    near = np.array(np.unravel_index(np.flatnonzero(one != other), one.shape))
                    near[0] += rows.start
                    found += [near, near + step]
        row, column = np.concatenate(found, axis=1)
        return row, column

    @functools.cached_property
    def _room(self) -> tuple[int, np.ndarray, np.ndarray] | None:
        """The spacing of a coarse grid, depths within the mask on it, and how many nodes lie deeper."""
        if (mask := self.mask) is None or mask.all() or not mask.any():
            return None
        from scipy import ndimage

        step = int(np.ceil(np.sqrt(mask.size / _COARSE_MASK_PIXELS)))
        coarse = np.pad(mask[step // 2 :: step, step // 2 :: step], 1)
        depths, count = np.unique(ndimage.distance_transform_edt(coarse), return_counts=True)
        return step, depths, coarse.size - np.cumsum(count)


def count_neighbours(labels: np.ndarray, label: np.ndarray) -> np.ndarray:
    """How many other grains share a pixel side with each."""
    pairs = []
    for rows in strips(labels.shape):
        for one, other in adjacent(labels, rows):
            differ = one != other
            one, other = one[differ].astype(np.int64), other[differ].astype(np.int64)
            low, high = np.minimum(one, other), np.maximum(one, other)
            pairs.append(_distinct((low << 32 | high)[low > 0]))
    pair = _distinct(np.concatenate(pairs))
    return tally(np.concatenate([pair >> 32, pair & 0xFFFFFFFF]), label)


def lies_flat_on_frame(
    labels: np.ndarray, label: np.ndarray, width: np.ndarray, height: np.ndarray
) -> np.ndarray:
    """Traced outlines often stop a pixel or two short of the border that cuts them.

    They end there in a straight side, longer than the 2 sqrt(2 width) pixels that a whole disc would show.
    """
    flat = np.zeros(len(label), bool)
    for lines, extent in ((labels, width), (labels.T, height)):
        for line in (*lines[1:3], *lines[-3:-1]):
            flat |= tally(line, label) > 3.5 * np.sqrt(extent)
    return flat


def sampling_grid(shape: tuple[int, ...]) -> tuple[slice, slice]:
    """The rows and columns of a centred square grid of about `GRID_NODES`."""
    spacing = max(1, round(np.sqrt(shape[0] * shape[1] / GRID_NODES)))
    top, left = ((size - max(round(size / spacing) - 1, 0) * spacing) // 2 for size in shape)
    return slice(top, None, spacing), slice(left, None, spacing)


def count_grid_nodes(labels: np.ndarray, label: np.ndarray) -> np.ndarray:
    """How many nodes of the sampling grid fall on each grain."""
    return tally(labels[sampling_grid(labels.shape)].ravel(), label)


def tally(values: np.ndarray, label: np.ndarray) -> np.ndarray:
    """How many of the values are each grain's label."""
    return np.bincount(np.searchsorted(label, values[values > 0]), minlength=len(label))


def _distinct(values: np.ndarray) -> np.ndarray:
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) != 0]
