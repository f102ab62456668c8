"""One-to-one matching of found and true edge pixels within a tolerance."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ecpn_jax.metrics.augmenting import largest_matching

# As in the Berkeley benchmark, leaving a pixel unmatched costs this many times the longest match.
_UNMATCHED_COST = 100


class Matcher:
    """Matches any number of thin edge maps against one thin (H, W) truth."""

    def __init__(self, truth: np.ndarray, tolerance_px: float):
        self.reach = int(tolerance_px)
        padded = np.pad(truth, self.reach)
        self.true_count = int(truth.sum())
        self.numbers = np.full(padded.size, -1, np.int32)
        self.numbers[padded.ravel()] = np.arange(self.true_count)
        dy, dx = np.mgrid[-self.reach : self.reach + 1, -self.reach : self.reach + 1].reshape(2, -1)
        distance_px = np.hypot(dy, dx)
        nearest_first = np.argsort(distance_px, kind="stable")[: (distance_px <= tolerance_px).sum()]
        self.offsets, self.distance_px = (
            (dy * padded.shape[1] + dx)[nearest_first],
            distance_px[nearest_first],
        )

    def count(self, found: np.ndarray) -> int:
        """The size of the largest matching."""
        pixel, true = self._pairs(found)
        partners, is_free = np.full(np.count_nonzero(found), -1, np.int32), np.ones(self.true_count, bool)
        for pixels, trues in zip(pixel, true, strict=True):  # the pairs at one offset have no pixel in common
            both_free = np.flatnonzero((partners.take(pixels) < 0) & is_free.take(trues))
            partners[pixels[both_free]], is_free[trues[both_free]] = trues[both_free], False
        links = np.concatenate(true), np.concatenate(pixel, dtype=np.int32)
        graph = sparse.csr_array((np.ones(len(links[0]), bool), links), (self.true_count, len(partners)))
        return largest_matching(graph, partners)

    def matched(self, found: np.ndarray) -> np.ndarray:
        """Which found pixels, in reading order, take part in the matching of least total distance."""
        pixel, true = self._pairs(found)
        distance_px = self.distance_px.repeat([len(pixels) for pixels in pixel])
        count = int(found.sum())
        own = np.arange(count)
        # Every found pixel may settle for a stand-in of its own. Whole, non-zero costs keep the solver exact.
        unmatched_px = np.full(count, _UNMATCHED_COST * (self.reach + 1))
        cost = 1 + np.round(100 * np.append(distance_px, unmatched_px))
        links = (
            np.concatenate([*pixel, own], dtype=np.int32),
            np.concatenate([*true, self.true_count + own], dtype=np.int32),
        )
        graph = sparse.csr_array((cost, links), shape=(count, self.true_count + count))
        return csgraph.min_weight_full_bipartite_matching(graph)[1] < self.true_count

    def _pairs(self, found: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """For each offset within the tolerance, nearest first, the found and the true pixels so far apart."""
        places = np.flatnonzero(np.pad(found, self.reach))
        pixel, true = [], []
        for offset in self.offsets:
            numbers = self.numbers.take(places + offset)
            pixel.append(np.flatnonzero(numbers >= 0))
            true.append(numbers[pixel[-1]])
        return pixel, true
