"""Clicks on drawn shapes, whose pixels are known."""

import numpy as np
import pytest
from scipy import ndimage
from skimage.segmentation import find_boundaries

from ecpn_jax.review.proposals import propose_grain
from ecpn_jax.simulation import simulate

SHAPE = (120, 160)
EMPTY = np.zeros(SHAPE, np.int32)


def disc(x, y, radius, shape=SHAPE):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return np.hypot(columns - x, rows - y) < radius


def edges_of(labels, level=250):
    lines = ndimage.gaussian_filter(find_boundaries(labels.astype(int)).astype(np.float32), 0.8)
    return (level * lines / lines.max()).astype(np.uint8)


def painted(proposal, shape=SHAPE):
    pixels = np.zeros(shape, bool)
    pixels[proposal.box] = proposal.pixels
    return pixels


def iou(proposal, grain):
    pixels = painted(proposal, grain.shape)
    return (pixels & grain).sum() / (pixels | grain).sum()


@pytest.mark.parametrize(("radius", "least_iou"), [(6, 0.8), (25, 0.95), (120, 0.95), (500, 0.95)])
def test_a_grain_of_any_size_from_a_click_off_its_centre(radius, least_iou):
    middle = radius + 20
    grain = disc(middle, middle, radius, (2 * middle, 2 * middle))
    proposal = propose_grain(edges_of(grain), np.zeros(grain.shape, int), None, middle + radius // 3, middle)
    assert iou(proposal, grain) > least_iou


def test_a_long_grain_with_corners():
    grain = EMPTY > 0
    grain[45:75, 35:125] = True
    assert iou(propose_grain(edges_of(grain), EMPTY, None, 72, 57), grain) > 0.9


def test_a_faint_and_broken_outline_is_closed():
    grain = disc(80, 60, 30)
    edges = edges_of(grain, 50) + np.random.default_rng(0).integers(0, 8, SHAPE, np.uint8)
    edges[45:75, 95:] = 0
    assert iou(propose_grain(edges, EMPTY, None, 75, 64), grain) > 0.9


def test_neighbours_keep_their_pixels():
    grain, neighbour = disc(70, 60, 30), disc(115, 60, 22)
    proposal = propose_grain(edges_of(grain), 10**9 * neighbour, None, 66, 60)
    assert not (painted(proposal) & neighbour).any()
    assert iou(proposal, grain & ~neighbour) > 0.95


def test_a_fragment_that_it_encloses_is_covered():
    grain, fragment = disc(80, 60, 40), disc(100, 60, 6)
    assert painted(propose_grain(edges_of(grain), 3 * fragment, None, 75, 60))[fragment].all()


def test_a_click_on_two_merged_grains_gives_one_of_them():
    left, right = disc(55, 60, 28), disc(105, 60, 28)
    edges = np.maximum(edges_of(left | right), edges_of(left, 80))
    assert iou(propose_grain(edges, 7 * (left | right), None, 50, 62), left) > 0.9


def test_a_grain_that_is_right_is_not_proposed_again():
    grain = disc(80, 60, 30)
    assert propose_grain(edges_of(grain), 7 * grain, None, 84, 58) is None


def test_the_frame_and_the_mask_cut_a_grain():
    grain, mask = disc(12, 60, 35), EMPTY == 0
    mask[80:] = mask[50:54, 30:34] = False
    proposal = propose_grain(edges_of(grain) * mask, EMPTY, mask, 18, 58)
    assert not (painted(proposal) & ~mask).any()
    assert iou(proposal, grain & mask) > 0.9


@pytest.mark.parametrize("shape", [(1, 1), (3, 200), SHAPE])
def test_a_blank_has_no_grain(shape):
    blank = np.zeros(shape, np.uint8)
    assert propose_grain(blank, blank.astype(int), None, shape[1] // 2, shape[0] // 2) is None


@pytest.mark.parametrize(("x", "y"), [(-1, 60), (160, 60), (80, 120), (80, 60)])
def test_a_click_off_the_sample_gives_nothing(x, y):
    assert propose_grain(edges_of(disc(80, 60, 30)), EMPTY, ~disc(80, 60, 3), x, y) is None


def test_a_slide_is_read_only_near_the_click():
    edges, labels = (np.broadcast_to(np.uint8(0), (10**6, 10**6)) for _ in range(2))
    assert propose_grain(edges, labels, None, 500_000, 500_000) is None


def test_grains_taken_out_of_a_simulated_section_come_back():
    truth = simulate(5, shape=(192, 192), rock="quartzite", grain_size_px=36, angles_deg=()).labels
    edges, ious = edges_of(truth), []
    for label in np.flatnonzero(np.bincount(truth.ravel())[1:] > 300) + 1:
        grain = truth == label
        y, x = np.unravel_index(
            ndimage.distance_transform_edt(np.pad(grain, 1))[1:-1, 1:-1].argmax(), grain.shape
        )
        ious.append(iou(propose_grain(edges, truth * ~grain, None, x, y), grain))
    assert len(ious) > 10
    assert np.mean(ious) > 0.9


def test_even_in_noise_a_proposal_is_one_whole_piece_round_the_click():
    rng = np.random.default_rng(1)
    edges = ndimage.uniform_filter(rng.integers(0, 256, SHAPE, np.uint8), 3)
    labels = ndimage.label(ndimage.gaussian_filter(rng.normal(size=SHAPE), 2) > 0.1)[0]
    clicks = [(0, 0), (159, 119), *rng.integers(0, SHAPE[::-1], (40, 2))]
    proposals = [(x, y, found) for x, y in clicks if (found := propose_grain(edges, labels, None, x, y))]
    assert len(proposals) > 20
    for x, y, proposal in proposals:
        pixels = painted(proposal)
        assert pixels[y, x]
        assert ndimage.label(pixels)[1] == 1
        assert (ndimage.binary_fill_holes(pixels) == pixels).all()
        assert ndimage.find_objects(pixels.astype(int)) == [proposal.box]
