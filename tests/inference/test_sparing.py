"""Fine grains among coarse ones, with the shipped weights. The fines are simulated."""

import dataclasses
import functools

import numpy as np
import pytest

from ecpn_jax import Stack
from ecpn_jax.inference.tiling import spans
from ecpn_jax.io.images import read_image
from ecpn_jax.metrics import score_instances
from ecpn_jax.metrics.overlaps import best_ious
from ecpn_jax.resizing import resized, resized_labels
from ecpn_jax.segmenters.ecpn import Settings, build
from ecpn_jax.simulation import simulate

pytestmark = pytest.mark.xdist_group("shipped")

SHAPE = (756, 756)  # three tiles each way, with the least overlap


@functools.cache
def shipped():
    return build(Settings())


@pytest.fixture(scope="module")
def hosts(crops):
    section = read_image(crops / "sections/sandstone/ppl.jpg")[0][:200, :200]
    cobbles = read_image(crops / "labelled/images/creek.jpg")[0][:250, :250]
    return {"quartz_sandstone": resized(section, SHAPE), "river_gravel": resized(cobbles, SHAPE)}


def share_found(truth, labels):
    """Of the true grains of over 9 px."""
    return np.mean(best_ious(truth, labels)[0][1:][np.bincount(truth.ravel())[1:] > 64] > 0.5)


def test_a_coarse_section_is_spared_its_tiles_at_full_size():
    section = simulate(123_457, shape=(126, 126), rock="loose_sand", grain_size_px=50, angles_deg=())
    network, tiles = shipped().network, []
    counting = network._replace(run=lambda frames, ramps: tiles.extend(frames) or network.run(frames, ramps))
    found = dataclasses.replace(shipped(), network=counting)(Stack(resized(section.stack.plane, SHAPE)))
    assert score_instances(resized_labels(section.labels, SHAPE), found.labels)["covering"] > 0.8
    assert len(tiles) <= 1 + 1 + 4 + 1 + 2  # the three coarser passes, the probes, and two of nine


@pytest.mark.parametrize(
    ("rock", "top", "left", "side_px"),
    [
        ("quartz_sandstone", 300, 300, 150),
        ("quartz_sandstone", 280, 130, 300),
        ("river_gravel", 540, 40, 180),
    ],
)
def test_a_patch_of_fines_is_found_among_coarse_grains(hosts, rock, top, left, side_px):
    bed = simulate(7, shape=(side_px, side_px), rock=rock, grain_size_px=19, angles_deg=())
    disc = np.hypot(*np.indices(bed.labels.shape) - side_px / 2) < side_px / 2
    picture, box = hosts[rock].copy(), np.s_[top : top + side_px, left : left + side_px]
    picture[box][disc] = bed.stack.plane[disc]
    alone = share_found(bed.labels * disc, shipped()(bed.stack).labels * disc)
    assert share_found(bed.labels * disc, shipped()(Stack(picture)).labels[box]) > 0.6 * alone > 0.3


def test_hidden_pixels_change_nothing(hosts):
    mask = np.zeros(SHAPE, bool)
    mask[:, :400] = mask[700, 700] = True
    noise = np.random.default_rng(0).integers(256, size=(*SHAPE, 3), dtype="u1")
    host = hosts["quartz_sandstone"]
    one, other = (shipped()(Stack(np.where(mask[..., None], host, fill), mask=mask)) for fill in (0, noise))
    assert one.labels.max() > 2
    np.testing.assert_array_equal(one.labels, other.labels)


def test_grains_on_a_seam_are_found_as_well_as_the_others():
    bed = simulate(901, shape=(256, 1006), rock="loose_sand", grain_size_px=32, angles_deg=())
    seams = [place.start + 3 for place, _ in spans(1006, 256, 6)[1:]]
    is_crossed = np.isin(bed.labels, bed.labels[:, seams])
    labels = shipped()(bed.stack).labels
    assert share_found(bed.labels * is_crossed, labels) > share_found(bed.labels * ~is_crossed, labels) - 0.1
