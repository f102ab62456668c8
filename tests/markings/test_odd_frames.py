"""Every frame is searched, so no frame may break a search."""

import contextlib

import numpy as np
import pytest

from ecpn_jax.errors import EcpnError
from ecpn_jax.markings.bars import find_bar
from ecpn_jax.markings.imprints import find_imprints
from ecpn_jax.markings.rulers import find_ruler


def odd_frame(seed):
    """Tiny, thin or small, and flat or noisy, with hard-edged blocks that run off it."""
    rng = np.random.default_rng(seed)
    shape = rng.choice([1, 2, 7, 16, 17, 33, 64, 150, 400], 2)
    frame = rng.normal(rng.choice([0, 128, 255]), rng.choice([0, 3, 80]), (*shape, 3)).clip(0, 255)
    for _ in range(rng.choice([0, 2, 12])):
        (top, left), (height, width) = rng.integers(shape), rng.choice([1, 3, 10, 60, 500], 2)
        frame[top : top + height, left : left + width : rng.choice([1, 1, 8])] = rng.choice([0, 255])
    return frame.astype(np.uint8)


@pytest.mark.parametrize("seed", range(24))
def test_an_odd_frame_gives_outlines_within_it_or_a_refusal(seed):
    frame = odd_frame(seed)
    outlines = find_imprints(frame)
    for search in (find_bar, find_ruler):
        with contextlib.suppress(EcpnError):
            sighting = search(frame, 10)
            assert sighting is None or sighting.start != sighting.end
    assert all(np.all((each >= 0) & (each <= frame.shape[1::-1])) for each in outlines)
