import numpy as np
import pytest
from skimage.measure import label
from skimage.segmentation import find_boundaries

from ecpn_jax.simulation import fabric, simulate
from ecpn_jax.simulation.beds import BEDS
from ecpn_jax.simulation.surfaces import _unshadowed

SMALL = {"shape": (128, 160), "grain_size_px": 26}


@pytest.mark.parametrize("bed", BEDS)
def test_a_bed_is_one_photo_whose_outlines_lie_where_the_picture_changes(bed):
    photo, again = (simulate(1, rock=bed, **SMALL) for _ in range(2))
    assert not photo.stack.crossed
    np.testing.assert_array_equal(photo.stack.plane, again.stack.plane)
    assert label(photo.labels, connectivity=1).max() == photo.labels.max() > 5
    ratios = []
    for seed in range(4):
        photo = simulate(seed, rock=bed, shape=(128, 160), grain_size_px=45)
        change, outline = (
            np.hypot(*np.gradient(photo.stack.plane.mean(axis=2))),
            find_boundaries(photo.labels),
        )
        ratios.append(change[outline].mean() / change[np.roll(outline, (4, 4), (0, 1))].mean())
    assert np.mean(ratios) > 1.2


def test_leaves_and_rulers_hide_stones_in_some_photos():
    hidden = []
    for seed in range(16):
        labels, bare = (
            simulate(seed, rock="river_gravel", **SMALL).labels,
            fabric(seed, rock="river_gravel", **SMALL),
        )
        assert not labels[bare == 0].any()
        hidden.append(np.mean((labels == 0) & (bare > 0)))
    assert 0 < np.count_nonzero(hidden) < 12


def test_sandy_gravel_has_sand_and_small_grains_between_its_cobbles():
    labels = np.array(
        [fabric(seed, rock="sandy_gravel", shape=(200, 200), grain_size_px=50) for seed in range(4)]
    )
    diameters_px = np.concatenate([np.sqrt(4 / np.pi * np.bincount(one.ravel())[1:]) for one in labels])
    assert 0.25 < np.mean(labels == 0) < 0.8
    assert np.mean(diameters_px < 15) > 0.4


@pytest.mark.parametrize("size_px", [10, 40])
def test_the_grain_size_is_near_the_median_diameter_by_area(size_px):
    labels = fabric(0, rock="river_gravel", shape=(9 * size_px,) * 2, grain_size_px=size_px)
    area = np.bincount(labels.ravel())[labels[labels > 0]]
    assert np.sqrt(4 / np.pi * np.median(area)) == pytest.approx(size_px, rel=0.35)


def test_a_wall_casts_a_shadow_of_its_height_over_the_suns_rise():
    wall = 10.5 * (np.indices((5, 80))[1] >= 60)
    sun = _unshadowed(wall, np.array([0, 1]), rise=0.5, size_px=30, softness=0.01)
    assert np.count_nonzero(sun[2] < 0.5) == pytest.approx(21, abs=2)


def test_any_size_within_the_limits_works():
    rng = np.random.default_rng(0)
    for seed, bed in enumerate([*BEDS] * 12):
        shape = tuple(rng.integers(32, 70, 2).tolist())
        assert (
            simulate(seed, shape=shape, rock=bed, grain_size_px=8 * 125 ** rng.random()).stack.shape == shape
        )
