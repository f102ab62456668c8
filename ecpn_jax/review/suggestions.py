"""What the model has to offer a sample's editor: outlines for clicks, and gaps that may hold a grain."""

import contextlib
import functools
import threading
import time

import numpy as np

from ecpn_jax.boxes import box_of, limits_of
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.images import read_stored
from ecpn_jax.layout import EDGES
from ecpn_jax.results.records import Record
from ecpn_jax.review.backdrop import Backdrop
from ecpn_jax.review.draft import Draft
from ecpn_jax.review.gaps import Gaps, find_gaps
from ecpn_jax.review.model_edges import edges_round
from ecpn_jax.review.proposals import Proposal, propose_grain

_PATIENCE_S, _USUAL_DIAMETER_PX = 3.0, 50.0


class Suggestions:
    """They come from the edges that ECPN left in the folder. Without those, it runs round each click."""

    def __init__(self, record: Record, draft: Draft, backdrop: Backdrop) -> None:
        self._record, self._draft, self._backdrop = record, draft, backdrop
        self.gaps: Gaps | None = None
        self._reading = threading.Lock()
        self._search = threading.Thread(target=self._find_gaps, daemon=True)
        self._begun_s = time.monotonic()
        self._search.start()

    @property
    def are_instant(self) -> bool:
        return self._edges() is not None

    def wait_for_gaps(self, patience_s: float = _PATIENCE_S) -> None:
        """Until that long after the search began. A slide's take longer, and join the other stops later."""
        self._search.join(max(self._begun_s + patience_s - time.monotonic(), 0))

    def proposal(self, x: int, y: int) -> Proposal | None:
        labels, mask = self._draft.labels, self._draft.mask
        if (edges := self._edges()) is not None:
            return propose_grain(edges, labels, mask, x, y)
        stack = self._backdrop.stack("Drag round the grain to draw it.")
        box, edges = edges_round(stack, x, y, typical_diameter_px(self._draft))
        top, left, _, _ = limits_of(box)
        found = propose_grain(edges, labels[box], None if mask is None else mask[box], x - left, y - top)
        return found and found._replace(box=box_of(*np.add(limits_of(found.box), (top, left, top, left))))

    def _edges(self) -> np.ndarray | None:
        with self._reading:
            return self._stored_edges

    @functools.cached_property
    def _stored_edges(self) -> np.ndarray | None:
        if self._record.settings.get("method") == "ecpn":
            with contextlib.suppress(EcpnError, OSError):
                edges = read_stored(self._record.folder / EDGES)
                return edges if (edges.shape, edges.dtype) == (self._record.shape, np.uint8) else None
        return None

    def _find_gaps(self) -> None:
        if (edges := self._edges()) is not None:
            picture = None
            with contextlib.suppress(EcpnError):
                picture = self._backdrop.stack().backdrop[0]
            self.gaps = find_gaps(edges, self._draft.labels, self._draft.mask, picture)


def typical_diameter_px(draft: Draft) -> float:
    diameters = draft.grains.columns["equivalent_diameter"]
    return float(np.median(diameters)) if len(diameters) else _USUAL_DIAMETER_PX
