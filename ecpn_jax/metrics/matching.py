"""One-to-one matching of found and true edge pixels within a tolerance."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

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
        """The size of the largest matching, as a maximum flow: SciPy's bipartite matching can stall."""
        pixel, true, _ = self._pairs(found)
        if not len(pixel):
            return 0
        found_count = int(pixel.max()) + 1
        source, sink = found_count + self.true_count, found_count + self.true_count + 1
        tails = np.concatenate([np.full(found_count, source), pixel, np.arange(found_count, source)])
        heads = np.concatenate([np.arange(found_count), found_count + true, np.full(self.true_count, sink)])
        links = (np.ones(len(tails), np.int32), (tails.astype(np.int32), heads.astype(np.int32)))
        network = sparse.csr_array(links, shape=(sink + 1, sink + 1))
        return int(csgraph.maximum_flow(network, source, sink, method="dinic").flow_value)

    def matched(self, found: np.ndarray) -> np.ndarray:
        """Which found pixels, in reading order, take part in the matching of least total distance."""
        pixel, true, distance_px = self._pairs(found)
        count = int(found.sum())
        own = np.arange(count)
        # Every found pixel may settle for a stand-in of its own. Whole, non-zero costs keep the solver exact.
        unmatched_px = np.full(count, _UNMATCHED_COST * (self.reach + 1))
        cost = 1 + np.round(100 * np.append(distance_px, unmatched_px))
        links = (
            np.append(pixel, own).astype(np.int32),
            np.append(true, self.true_count + own).astype(np.int32),
        )
        graph = sparse.csr_array((cost, links), shape=(count, self.true_count + count))
        return csgraph.min_weight_full_bipartite_matching(graph)[1] < self.true_count

    def _pairs(self, found: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The found pixel, the true pixel and the distance of every pair within the tolerance."""
        places = np.flatnonzero(np.pad(found, self.reach))
        pixel, true = [], []
        for offset in self.offsets:
            numbers = self.numbers.take(places + offset)
            pixel.append(np.flatnonzero(numbers >= 0))
            true.append(numbers[pixel[-1]])
        return np.concatenate(pixel), np.concatenate(true), self.distance_px.repeat([len(p) for p in pixel])
