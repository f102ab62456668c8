"""The shipped model's edges round a click."""

import subprocess
import sys

import numpy as np
import pytest

from ecpn_jax.review.model_edges import edges_round
from ecpn_jax.review.proposals import propose_grain
from ecpn_jax.stack import Stack

pytestmark = pytest.mark.xdist_group("shipped")


@pytest.mark.parametrize(("enlargement", "x", "y"), [(1, 47, 44), (8, 370, 350), (8, 110, 130)])
def test_a_click_outlines_a_pebble(pebbles, enlargement, x, y):
    photo = np.pad(pebbles(8), [(0, 200), (0, 200), (0, 0)], "edge")
    photo = photo.repeat(enlargement, axis=0).repeat(enlargement, axis=1)
    box, edges = edges_round(Stack(photo), x, y, 20 * enlargement)
    assert (edges.dtype, edges.shape) == (np.uint8, photo[box].shape[:2])
    assert max(edges.shape) < len(photo) / 2
    proposal = propose_grain(edges, np.zeros(edges.shape, int), None, x - box[1].start, y - box[0].start)
    assert (photo[box][proposal.box][proposal.pixels, 0] > 127).mean() > 0.9
    assert proposal.pixels.sum() == pytest.approx(np.pi * (10 * enlargement) ** 2, rel=0.15)


def test_the_box_is_all_of_a_small_image(pebbles):
    box, edges = edges_round(Stack(pebbles(), mask=np.ones((90, 120), bool)), 119, 0, 40)
    assert (box, edges.shape) == ((slice(0, 90), slice(0, 120)), (90, 120))


def test_importing_it_needs_no_jax():
    check = "import sys, ecpn_jax.review.model_edges; sys.exit('jax' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
