"""Gaps among drawn discs, some of which are left unlabelled."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.segmentation import find_boundaries

from ecpn_jax.review import gaps
from ecpn_jax.review.gaps import find_gaps
from ecpn_jax.review.proposals import propose_grain

RADIUS, PITCH, MISSED = 18, 44, [8, 17, 22]


@pytest.fixture(scope="module")
def discs():
    """The truth of 5 x 6 discs, its edges, and labels that lack some."""
    y, x = np.indices((5 * PITCH, 6 * PITCH))
    on_disc = np.hypot(x % PITCH - PITCH / 2, y % PITCH - PITCH / 2) < RADIUS
    truth = on_disc * (1 + y // PITCH * 6 + x // PITCH)
    edges = ndimage.gaussian_filter(255 * find_boundaries(truth).astype(np.uint8), 0.7)
    return truth, edges, truth * ~np.isin(truth, MISSED)


@pytest.mark.parametrize("block_px", [2048, 70])
def test_missed_grains_come_first_and_once_each(discs, block_px, monkeypatch):
    monkeypatch.setattr(gaps, "_BLOCK_PX", block_px)
    truth, edges, labels = discs
    found = find_gaps(edges, labels, None)
    grains = truth[found.y, found.x]
    assert sorted(grains[:3]) == MISSED
    assert not grains[3:].any()
    assert found.area_px[:3] == pytest.approx(np.pi * RADIUS**2, rel=0.1)
    assert found.b_axis_px[:3] == pytest.approx(2 * RADIUS, rel=0.1)
    assert (np.diff(found.chance, prepend=1, append=0) <= 0).all()


def test_a_click_on_a_gap_proposes_its_grain(discs):
    truth, edges, labels = discs
    found = find_gaps(edges, labels, None)
    proposal = propose_grain(edges, labels, None, found.x[0], found.y[0])
    assert np.isin(truth[proposal.box][proposal.pixels], MISSED).mean() > 0.95
    assert proposal.pixels.sum() == pytest.approx(found.area_px[0], rel=0.1)


def test_a_gap_of_the_colour_of_pores_is_less_likely(discs):
    truth, edges, labels = discs
    is_pore = np.isin(truth, [0, MISSED[0]])
    picture = np.where(is_pore[..., None], (40, 90, 220), (220, 210, 190)).astype(np.uint8)
    found = find_gaps(edges, labels, None, picture)
    chances = dict(zip(truth[found.y, found.x], found.chance, strict=True))
    assert min(chances[MISSED[1]], chances[MISSED[2]]) > 5 * chances.get(MISSED[0], 0)


def test_nothing_is_sought_outside_the_mask(discs):
    truth, edges, labels = discs
    mask = np.indices(truth.shape)[0] >= 2 * PITCH
    found = find_gaps(edges, labels * mask, mask)
    assert mask[found.y, found.x].all()
    assert sorted(truth[found.y, found.x][:2]) == MISSED[1:]


def test_gaps_are_found_where_no_grain_was(discs):
    truth, edges, _ = discs
    found = find_gaps(edges, np.zeros_like(truth), None)
    assert len(np.setdiff1d(truth[found.y, found.x], [0])) == truth.max()


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("shape", [(1, 1), (90, 120)])
def test_a_blank_has_no_gaps(shape, label):
    found = find_gaps(np.zeros(shape, np.uint8), np.full(shape, label), None, np.zeros((*shape, 3), np.uint8))
    assert [column.shape for column in found] == [(0,)] * 5
    assert found.x.dtype.kind == "i"
